// What a command changed in git's state, and what must be said about the parts that Undo does not take back.
import { messageOf } from "../../files/errors";
import { isBelow, nameOf } from "../paths";
import type { GitChange, RepositoryChange } from "../store/record";
import type { Store } from "../store/store";
import { Git } from "./run";
import { checkoutOf, readIndex, type GitState } from "./state";

export const PUSH_CAVEAT = "A push is not taken back, and remote-tracking branches stay as they are.";

export interface GitDifference {
  repositories: RepositoryChange[];
  caveats: string[];
  /** Whether git's state changed in a way that could not be recorded, so that a stash may be lost. */
  hasUnrecordedChange: boolean;
}

/** "git" for the repository of the only workspace folder, and "git in lib" for any other. */
export function repositoryName(top: string, roots: string[]): string {
  const isMain = roots.every((root) => root === top || isBelow(root, top));
  return isMain ? "git" : `git in ${nameOf(top, roots)}`;
}

export const halfDoneCaveat = (operation: string, name: string): string =>
  `A ${operation} is half done (${name}), and Undo does not end it. After undoing, run \`git ${operation} --quit\`.`;

function changesBetween(before: Map<string, string>, after: Map<string, string>): GitChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({ name, before: before.get(name) ?? "", after: after.get(name) ?? "" }));
}

/** Git rewrites its index file to refresh cached file times, so only the entries tell whether anything changed. */
function indexChanges(before: GitState, after: GitState, roots: string[], store: Store): GitChange[] {
  if (before.index === after.index) return [];
  const entries = (hash: string | undefined): Map<string, string> => {
    if (hash === undefined) return new Map();
    const isIntact = store.verifyOrDiscard(hash);
    if (!isIntact) throw new Error("the saved copy of the index is missing");
    return readIndex(new Git(after.repository, roots), store.copyPath(hash));
  };
  return changesBetween(entries(before.index), entries(after.index));
}

/** `pairs` has each repository before and after the command. */
export function compareGit(pairs: [GitState, GitState][], roots: string[], store: Store): GitDifference {
  const difference: GitDifference = { repositories: [], caveats: [], hasUnrecordedChange: false };
  // Worktrees share their refs. A change to one is recorded once.
  const recorded = new Set<string>();
  for (const [before, after] of pairs) {
    const { top, commonDir } = before.repository;
    const name = repositoryName(top, roots);
    try {
      if (before.identity && after.identity && before.identity !== after.identity) {
        throw new Error("the repository was replaced");
      }
      if (!before.refs || !after.refs) {
        if (before.stamps.refs === after.stamps.refs && before.stamps.index === after.stamps.index) continue;
        throw new Error(before.error ?? after.error);
      }
      const [was, now] = [before.refs, after.refs];
      const isOurs = ({ name }: GitChange): boolean =>
        name === "HEAD" || (!was.elsewhere.includes(name) && !recorded.has(`${commonDir} ${name}`));
      const refChanges =
        was === now
          ? []
          : changesBetween(new Map(Object.entries(was.values)), new Map(Object.entries(now.values))).filter(isOurs);
      for (const change of refChanges) recorded.add(`${commonDir} ${change.name}`);
      const changes = [...refChanges, ...indexChanges(before, after, roots, store)];

      if (was.remotes !== now.remotes) difference.caveats.push(PUSH_CAVEAT);
      if (after.operation && (changes.length > 0 || !before.operation)) {
        difference.caveats.push(halfDoneCaveat(after.operation, name));
      } else if (before.operation && before.operation !== after.operation) {
        difference.caveats.push(`This ended a half-done ${before.operation} (${name}). Undo does not resume it.`);
      }
      if (changes.length === 0) continue;
      const checkouts = {
        before: checkoutOf((name) => was.values[name]),
        after: checkoutOf((name) => now.values[name]),
      };
      difference.repositories.push({ top, changes, ...checkouts });
      if (
        checkouts.before.commit !== checkouts.after.commit &&
        roots.some((root) => isBelow(root, top)) &&
        !roots.includes(top)
      ) {
        difference.caveats.push("The repository reaches beyond the workspace. Its files out there are not put back.");
      }
    } catch (error) {
      difference.hasUnrecordedChange = true;
      difference.caveats.push(`Changes to ${name} are not undone: ${messageOf(error)}.`);
    }
  }
  return difference;
}
