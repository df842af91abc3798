// Puts changes to git's state into words.
import { dirname } from "node:path";
import { isBelow, listNames, nameOf, toText } from "../paths";
import type { GitChange, PathChange, RepositoryChange } from "../store/record";
import { isDamage } from "./files";
import { branchOf } from "./state";

const REFS_SHOWN = 10;

export const isIndexEntry = ({ name }: GitChange): boolean => name.startsWith("index:");

export const indexPath = ({ name }: GitChange): string => name.slice("index:".length);

export const linesOf = (value: string): string[] => (value ? value.split("\n") : []);

/** The stashes that are in the list `other` and not in `list`. */
export function stashesMissingFrom(list: string, other: string): string[] {
  const present = new Set(linesOf(list));
  return linesOf(other).filter((line) => !present.has(line));
}

/** The stashes that a change added. */
export const newStashes = ({ changes }: RepositoryChange): string[] =>
  changes.flatMap(({ name, before, after }) => (name === "stash" ? stashesMissingFrom(before, after) : []));

/** "git" for the repository of the only workspace folder, and "git in lib" for any other. */
export function repositoryName({ top, isNew }: Pick<RepositoryChange, "top" | "isNew">, roots: string[]): string {
  const isMain = roots.every((root) => root === top || isBelow(root, top));
  return `git${isMain ? "" : ` in ${nameOf(top, roots)}`}${isNew ? ", new refs" : ""}`;
}

const shortId = (id: string): string => id.slice(0, 7);

/** What a piece of git's state is called in a sentence. */
export function labelOf(name: string): string {
  if (name === "stash") return "the stash list";
  if (name.startsWith("index:")) return `the index entry of ${toText(name.slice("index:".length))}`;
  return toText(name.replace(/^refs\/heads\//, "branch ").replace(/^refs\/tags\//, "tag "));
}

export const describeHead = (head: string): string =>
  toText(branchOf(head)?.replace(/^refs\/heads\//, "") ?? shortId(head));

function describeStash({ before, after }: GitChange): string[] {
  const missingFrom = (list: string, other: string, verb: string): string[] =>
    stashesMissingFrom(list, other).map((line) => `stash "${toText(line.slice(line.indexOf(" ") + 1))}" ${verb}`);
  const phrases = [...missingFrom(after, before, "dropped"), ...missingFrom(before, after, "added")];
  return phrases.length > 0 ? phrases : ["stash list reordered"];
}

function describeRef(change: GitChange): string[] {
  const { name, before, after } = change;
  if (name === "stash") return describeStash(change);
  if (name === "HEAD") return [`HEAD moved from ${describeHead(before)} to ${describeHead(after)}`];
  if (!before) return [`${labelOf(name)} created at ${shortId(after)}`];
  if (!after) return [`${labelOf(name)} deleted (was ${shortId(before)})`];
  return [`${labelOf(name)} moved from ${shortId(before)} to ${shortId(after)}`];
}

const WHOLE = {
  added: "the repository was made",
  removed: "the repository was removed",
  changed: "the repository's own files changed",
};

/** A phrase for each change. `entries` are the changes to the repository's own files. */
export function describeRepository({ changes, whole, isNew }: RepositoryChange, entries: PathChange[]): string[] {
  if (whole) return [WHOLE[whole]];
  const refs = changes.filter((change) => !isIndexEntry(change));
  const staged = changes.filter(isIndexEntry).map(indexPath);
  const own = isNew ? [] : entries;
  // A folder that came or went, such as `rebase-merge`, stands for all that is in it.
  const paths = new Set(own.flatMap(({ path, git }) => (git?.role === "state" ? path : [])));
  const state = [...paths].filter((path) => !paths.has(dirname(path)));
  return [
    ...refs.slice(0, REFS_SHOWN).flatMap(describeRef),
    ...(refs.length > REFS_SHOWN ? [`${refs.length - REFS_SHOWN} more refs changed`] : []),
    ...(staged.length > 0 ? [`index changed for ${listNames(staged, toText)}`] : []),
    ...(state.length > 0 ? [`${listNames(state, (path) => toText(path.replace(/.*\/\.git\//s, "")))} changed`] : []),
    ...(isDamage(own) ? ["objects were removed or damaged"] : []),
  ];
}
