// Judges the changes that a process inside may have made to protected files, and puts back what is not accepted.
import { attempt, messageOf } from "../../files/errors";
import type { ActivityFile } from "../../files/running-sandboxes";
import type { ProtectedChange } from "../../protocol/undo";
import type { GitFiles } from "./git-files";
import type { GuardedFile, Reading } from "./guarded-file";
import { judgeChange } from "./harmless";
import type { KnownVersions } from "./known-versions";
import type { ProtectedList } from "./protected-files";
import {
  canBeRestored,
  changesBetween,
  keepRejected,
  newRejectedFolder,
  putBack,
  type Change,
  type Version,
} from "./versions";

/** What the guard did about one path. */
export type GuardEvent = { path: string } & (
  | {
      type: "rejected";
      change: "made" | "changed" | "removed";
      keys?: string[];
      keptAt?: string;
      wasInGitLine: boolean;
    }
  /** It was left as it is, since it may be the user's. */
  | { type: "unclear" }
  /** `git stash` took it away, and it has been put back. */
  | { type: "stashed" }
  | { type: "failed"; why: string }
);

export interface ReviewContext {
  git: GitFiles;
  known: KnownVersions;
  activity: ActivityFile;
  list: ProtectedList;
  /** Whether a command that the user allowed runs outside, and may have made any change. */
  hasOutsideWriter: boolean;
  /** See `UndoService.usersChanges`. */
  usersChanges(changes: ProtectedChange[]): Promise<string[]>;
}

interface Suspect extends Change {
  guarded: GuardedFile;
  restore: Version | undefined;
  keys?: string[];
}

function suspectsIn(guarded: GuardedFile, now: Reading, { git, list }: ReviewContext): Suspect[] {
  const { file, copy, writers, isNew } = guarded;
  const isOwn = list.own.some(({ top }) => top === file.repository?.top);
  // Another repository has taken the place of a nested one.
  const isReplaced = file.gitFolder !== undefined && !isOwn && now.folderIdentity !== copy.folderIdentity;
  const where = { git, writable: list.writable, isOwn, isNew: isNew || isReplaced };
  return changesBetween(isReplaced ? new Map() : copy.versions, now.versions).flatMap((change) => {
    if ([...writers].some((command) => guarded.isOpenedBy(command, change.path))) return [];
    // Git removes a file and makes it empty before it writes it, and moves HEAD last. Neither runs anything meanwhile.
    if (guarded.isBeingWritten && (!change.after || change.after.content?.length === 0)) return [];
    const rejection = judgeChange(file, change, where);
    return rejection ? { ...change, ...rejection, guarded } : [];
  });
}

function asProtectedChange({ path, before, after }: Suspect): ProtectedChange {
  const version = after ?? before;
  const canBeCommitted = !/\/\.git(\/|$)/.test(path) && (after?.names ?? 1) <= (before?.names ?? 1);
  const content = version?.linkTo === undefined ? version?.content : Buffer.from(version.linkTo);
  const changedAt = after?.changedAt ?? Date.now() - REMOVAL_SEEN_WITHIN_MS;
  return { path, changedAt, isRemoval: !after, content: canBeCommitted ? content?.toString("base64") : undefined };
}

/** A removal leaves no time behind. */
const REMOVAL_SEEN_WITHIN_MS = 1000;

export async function review(changed: [GuardedFile, Reading][], context: ReviewContext): Promise<GuardEvent[]> {
  const all = changed.flatMap(([guarded, now]) => suspectsIn(guarded, now, context));
  if (all.length === 0) return [];
  const isOpenedElsewhere = context.activity.isOpenedByOthers();
  const wasUsers = context.known.test();
  const isKnown = ({ path, before, after, guarded }: Suspect): boolean =>
    !!after && canBeRestored(after) && after.names <= (before?.names ?? 1) && wasUsers(guarded.namesOf(path), after);
  const unknown = [...new Map(all.filter((one) => !isKnown(one)).map((one) => [one.path, one])).values()];
  const users = new Set(unknown.length > 0 ? await context.usersChanges(unknown.map(asProtectedChange)) : []);
  // What is in the way of an earlier file is removed first.
  const suspects = unknown
    .filter(({ path }) => !users.has(path))
    .sort((a, b) => Number(!!a.restore) - Number(!!b.restore));
  let keepIn: string | undefined;
  return suspects.flatMap((suspect): GuardEvent | [] => {
    const { path, after, guarded } = suspect;
    const mayBeAllowed = (context.hasOutsideWriter || isOpenedElsewhere(path)) && !guarded.wasRejected;
    if (mayBeAllowed && !after) return [];
    return guarded.isUnclear || mayBeAllowed
      ? { type: "unclear", path }
      : reject(suspect, (keepIn ??= newRejectedFolder()));
  });
}

function reject(suspect: Suspect, keepIn: string): GuardEvent {
  const { path, before, after, restore, keys, guarded } = suspect;
  guarded.wasRejected = true;
  // What cannot be read must go all the same.
  const { lastKept } = guarded;
  const isKept = lastKept?.path === path && !!lastKept.content && !!after?.content?.equals(lastKept.content);
  const keptAt = isKept ? lastKept.keptAt : attempt(() => keepRejected(suspect, guarded.root, keepIn));
  guarded.lastKept = { path, content: after?.content, keptAt };
  try {
    putBack(path, restore, guarded.root);
    return {
      type: "rejected",
      path,
      change: !after ? "removed" : before || restore ? "changed" : "made",
      keys,
      keptAt,
      wasInGitLine: guarded.writers.size > 0 && guarded.file.gitFolder === undefined,
    };
  } catch (error) {
    return { type: "failed", path, why: messageOf(error) };
  }
}
