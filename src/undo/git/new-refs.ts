// During a line that names no git write, a new commit, stash or branch may be the user's, made from a terminal.
import { attempt } from "../../files/errors";
import type { GitChange, PathChange, RepositoryChange } from "../store/record";
import { isIndexEntry, linesOf, stashesMissingFrom } from "./describe";
import { needsFilesBack } from "./files";
import { repositoryAt } from "./locate";
import { Git } from "./run";
import { branchOf } from "./state";

const NEW_DOUBT = "The line names no git write, so you may have made this yourself while it ran.";
const HELD_DOUBT = "It is in a new commit, which you may have made yourself while this ran.";

/** Each moved ref takes a start of git. The others count as new. */
const MAX_CHECKED_REFS = 10;

/**
 * Splits a repository's change into what was new, which starts unticked, and the rest. It also unticks those of the
 * step's `entries` that the new commits added.
 */
export function splitNewRefs(change: RepositoryChange, entries: PathChange[], roots: string[]): RepositoryChange[] {
  const { top, changes, before, after } = change;
  if (change.whole) return [change];
  const read = (...args: string[]): string | undefined => attempt(() => new Git(repositoryAt(top), roots).read(args));
  let checked = 0;
  const addsCommits = (from: string, to: string): boolean =>
    !!to && (!from || ++checked > MAX_CHECKED_REFS || read("rev-list", "-1", to, `^${from}`, "--") !== "");

  const added = new Set(changes.filter((one) => one.name.startsWith("refs/") && addsCommits(one.before, one.after)));
  const branch = branchOf(after.head);
  const isCheckoutNew = branch
    ? [...added].some(({ name }) => name === branch)
    : !branchOf(before.head) && addsCommits(before.commit, after.commit);
  const hasNewCommit = isCheckoutNew && before.commit !== after.commit;
  const isNew = (one: GitChange): boolean =>
    added.has(one) || (one.name === "HEAD" ? isCheckoutNew : hasNewCommit && isIndexEntry(one));

  const [fresh, rest]: [GitChange[], GitChange[]] = [[], []];
  for (const one of changes) {
    if (one.name !== "stash") (isNew(one) ? fresh : rest).push(one);
    else {
      const pushed = stashesMissingFrom(one.before, one.after);
      const older = linesOf(one.after).filter((line) => !pushed.includes(line));
      if (older.join("\n") !== one.before) rest.push({ ...one, after: older.join("\n") });
      if (pushed.length > 0) fresh.push({ ...one, before: older.join("\n") });
    }
  }
  if (fresh.length === 0) return [change];

  const committed = (hasNewCommit && read("ls-tree", "-r", "-z", "--name-only", after.commit)) || "";
  const held = new Set(committed.split("\0").map((name) => `${top}/${name}`));
  for (const entry of entries) if (entry.before.type === "absent" && held.has(entry.path)) entry.doubt ??= HELD_DOUBT;
  const own = entries.filter(({ git }) => git?.top === top);
  const hasRest = rest.length > 0 || needsFilesBack(own);
  return [
    ...(hasRest ? [{ ...change, changes: rest }] : []),
    { ...change, changes: fresh, isNew: true, doubt: NEW_DOUBT },
  ];
}
