// Turns the difference between two snapshots into records: one for each author, with its doubts and its caveats.
import { CLOCK_TICK_MS } from "../../files/disk";
import { splitNewRefs } from "../git/new-refs";
import { PUSH_CAVEAT } from "../git/plan";
import { onlyInStash } from "../git/stash";
import { distinct, groupBy } from "../lists";
import { isBelow, isInGitFolder, listNames, nameOf, parentsOfAll, sentence, sortByPath } from "../paths";
import type { Change, Difference, Gap } from "../snapshot/compare";
import type { ChangeRecord, PathChange, RepositoryChange } from "../store/record";
import type { Store } from "../store/store";
import type { Author, Suspect } from "./authors";

const SHARED_DOUBT = "Another command was running when it changed.";
const NO_SNAPSHOT_DOUBT = "There was no snapshot just before this command, so the change may not be its own.";
const MOVED_IN_DOUBT =
  "It seems to have been moved here from a place that Undo does not cover, so it may be the only copy.";
const EDITED_DOUBT = "It was edited a while before it was moved, perhaps by you, and is the only copy of that edit.";
const STASH_DOUBT = "Its new stash holds the only copy of changes that Undo cannot bring back, to";

/** A command's own edit and move follow each other more quickly than this. */
const EDIT_AND_MOVE_MS = 300;

const BEYOND_CAVEAT = "The repository reaches beyond the workspace. Its files out there are not put back.";

const GAP_CAVEATS: Partial<Record<Gap["reason"], string>> = {
  leftOut: "These were left out, and their changes are not undone",
  tooMany: "These hold too many files, and their changes are not undone",
  unreadable: "These could not be read, and their changes are not undone",
  special: "Pipes, sockets and devices are not undone",
};

export interface AuthoredRecord {
  author: Author;
  record: ChangeRecord;
  changedAt: number;
  /** Whether its row would show anything. */
  isShown: boolean;
}

interface Context extends Pick<ChangeRecord, "roots" | "outside" | "beganAt"> {
  store: Store;
  /** When all of the workspace was last looked at. The snapshot at `beganAt` may have looked at one saved file alone. */
  fullAt: number;
  authorOf(change: Suspect): Author;
  /** The authors that get a record even if nothing changed. */
  always: Author[];
}

const latestOf = (items: { at: number }[]): number => items.reduce((latest, { at }) => Math.max(latest, at), 0);

function kindOf({ entry: { before, after }, arrived }: Change): Suspect["kind"] {
  if (after.type === "absent") return "removal";
  return before.type === "file" && after.type === "file" && !arrived ? "inPlace" : "other";
}

export function makeRecords(
  difference: Difference,
  repositories: RepositoryChange[],
  context: Context,
): AuthoredRecord[] {
  // All the changes to a repository have one author.
  const ofGit = groupBy(difference.changes, ({ entry }) => entry.git?.top);
  const authorOfRepository = (top: string): Author => {
    const changes = ofGit.get(top) ?? [];
    const isRemoval = changes.length > 0 && changes.every((change) => kindOf(change) === "removal");
    return context.authorOf({ path: `${top}/.git/`, at: latestOf(changes), kind: isRemoval ? "removal" : "other" });
  };
  const gitAuthors = new Map([...ofGit.keys()].map((top) => [top, top && authorOfRepository(top)]));
  const authors = new Map<string, Author>();
  for (const change of difference.changes) {
    const { path, git } = change.entry;
    authors.set(path, gitAuthors.get(git?.top) || context.authorOf({ path, at: change.at, kind: kindOf(change) }));
  }
  giveFoldersToUser(difference.changes, authors);

  const changes = groupBy(difference.changes, ({ entry }) => authors.get(entry.path)!);
  const gaps = groupBy(difference.gaps.filter(isWorthTelling), ({ path, at, change }) =>
    context.authorOf({ path, at, kind: change === "removed" ? "removal" : "other" }),
  );
  const git = groupBy(repositories, ({ top }) => authorOfRepository(top));
  return distinct([...changes.keys(), ...gaps.keys(), ...git.keys(), ...context.always]).map((author) =>
    makeRecord(author, changes.get(author) ?? [], gaps.get(author) ?? [], git.get(author) ?? [], context),
  );
}

/** A folder that was made for a file of the user's, such as `.vscode` for a saved rule, is the user's too. */
function giveFoldersToUser(changes: Change[], authors: Map<string, Author>): void {
  const reported = [...authors].filter(([, { isReported }]) => isReported);
  const folders = parentsOfAll(reported.map(([path]) => path));
  for (const { entry } of changes)
    if (entry.before.type === "absent" && folders.has(entry.path)) authors.set(entry.path, reported[0]![1]);
}

function isWorthTelling({ path, reason, change }: Gap): boolean {
  if (reason === "rebuilt") return change === "removed";
  if (isInGitFolder(path)) return reason === "leftOut" && change !== "added" && !/\.lock$/.test(path);
  return reason !== "special" || change !== "changed";
}

function makeRecord(
  author: Author,
  changes: Change[],
  gaps: Gap[],
  changedRepositories: RepositoryChange[],
  { roots, outside, store, ...context }: Context,
): AuthoredRecord {
  const { calls, beganAt = context.beganAt } = author;
  const entries = sortByPath(changes.map(({ entry }) => entry));
  const mayBeUsers = calls.length > 0 && !calls.some(({ writesGit }) => writesGit);
  const repositories = changedRepositories.flatMap((one) => (mayBeUsers ? splitNewRefs(one, entries, roots) : one));

  const withoutCopy = entries.filter(({ before, git }) => !git && before.type === "file" && !store.has(before));
  if (withoutCopy.length > 0) store.hasLostCopy = true;
  const lost = [...gaps.filter(isLoss), ...withoutCopy];
  const lostDoubt = `It may be the only copy of what Undo cannot bring back: ${listNames(lost, ({ path }) => nameOf(path, roots))}.`;
  const since = Math.min(beganAt, context.fullAt, ...calls.map((call) => call.beganAt));
  const doubt = calls.length > 1 ? SHARED_DOUBT : calls[0]?.hadNoSnapshot ? NO_SNAPSHOT_DOUBT : undefined;
  for (const change of author.undoId ? [] : changes) {
    const { entry } = change;
    if (entry.git) continue;
    const holdsLost = lost.length > 0 && isNewContent(entry) && !entry.movedFrom;
    const onlyCopy = isMovedIn(change, since) ? MOVED_IN_DOUBT : holdsLost ? lostDoubt : undefined;
    if (onlyCopy) Object.assign(entry, { doubt: onlyCopy, isOnlyCopy: true });
    else if (doubt) entry.doubt ??= doubt;
    else if (calls.length > 0 && wasEditedLongBeforeMove(change)) entry.doubt ??= EDITED_DOUBT;
  }
  // After a move, a repository's left-out pack stays under the new name. The rest must not go back without it.
  const hasArrived =
    gaps.some(({ change }) => change === "added") || repositories.some(({ whole }) => whole === "added");
  const hasMovedObjects = hasArrived && lost.some(({ path }) => isInGitFolder(path));
  for (const repository of author.undoId ? [] : repositories) {
    const stashed = onlyInStash(repository, entries, roots);
    const onlyCopy = hasMovedObjects && repository.whole ? lostDoubt : sentence(STASH_DOUBT, stashed, roots)[0];
    if (onlyCopy) Object.assign(repository, { doubt: onlyCopy, isOnlyCopy: true });
    else if (doubt) repository.doubt ??= doubt;
  }

  const pathsOf = (reason: string): string[] => gaps.flatMap((gap) => (gap.reason === reason ? gap.path : []));
  const reachesBeyond = ({ top, before, after }: RepositoryChange): boolean =>
    before.commit !== after.commit && !roots.includes(top) && roots.some((root) => isBelow(root, top));
  const missing = withoutCopy.map(({ path }) => path);
  const caveats = [
    ...(calls.some(({ pushes }) => pushes) ? [PUSH_CAVEAT] : []),
    ...(repositories.some(reachesBeyond) ? [BEYOND_CAVEAT] : []),
    ...Object.entries(GAP_CAVEATS).flatMap(([reason, text]) => sentence(text, pathsOf(reason).sort(), roots)),
    ...sentence("The saved copies of these are missing", missing, roots),
  ];
  const rebuilt = pathsOf("rebuilt");
  const hasItems = repositories.length > 0 || entries.some(({ git }) => !git);
  return {
    author,
    record: { roots, outside, beganAt, entries, repositories, caveats, rebuilt, leftOut: pathsOf("leftOut") },
    changedAt: latestOf([...changes, ...gaps]),
    // A large file that a job keeps writing to would otherwise make a row after every command.
    isShown: hasItems || (calls.length > 0 ? caveats.length + rebuilt.length > 0 : gaps.some(isRemoval)),
  };
}

/** Shrinking counts, as after `gzip <big.log >big.gz; : >big.log`. */
const isLoss = ({ reason, change }: Gap): boolean =>
  reason !== "rebuilt" && reason !== "special" && (change === "removed" || change === "shrunk");

const isRemoval = (gap: Gap): boolean => isLoss(gap) && gap.change === "removed";

const isNewContent = ({ before, after }: PathChange): boolean =>
  after.type === "leftOut" || (after.type === "file" && before.type !== "file");

const wasEditedLongBeforeMove = ({ wasEditedAndMoved, arrived, at }: Change): boolean =>
  !!wasEditedAndMoved && !!arrived && at - arrived.stamp.mtimeMs > EDIT_AND_MOVE_MS;

/** Whether the file is older than the command, and came from no path that the snapshot held. */
function isMovedIn({ entry, arrived }: Change, since: number): boolean {
  // The time of birth is 0 where the file system does not keep one.
  const bornAt = arrived?.stamp.birthtimeMs ?? 0;
  return !entry.movedFrom && bornAt > 0 && bornAt < since - CLOCK_TICK_MS;
}
