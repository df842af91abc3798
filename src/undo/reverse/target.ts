// What one path should become when a command is taken back, given what has happened to it since.
import { mergeConfig } from "../git/config";
import { merge } from "./merge";
import { sameState, type FileState, type PathChange, type PathState } from "../store/record";
import type { Store } from "../store/store";

export type TargetState = PathState | { type: "obstacle"; why: string };

const obstacle = (why: string): TargetState => ({ type: "obstacle", why });

export const NO_COPY = "Its saved copy is missing or damaged.";

/** Puts back the bits that the command changed, and keeps those changed since. */
function revertMode(before: number, after: number, now: number): number {
  const changed = before ^ after;
  return (now & ~changed) | (before & changed);
}

const sameButForMode = (a: PathState, b: PathState): boolean =>
  a.type === "file" && b.type === "file"
    ? a.hash === b.hash
    : a.type === "folder"
      ? b.type === "folder"
      : sameState(a, b);

/** If `now` is a file, the store must have a copy of it. */
export function targetOf(change: PathChange, now: PathState, store: Store, roots: string[]): TargetState {
  const { path, before, after, git } = change;
  if (sameState(now, after) || sameState(now, before)) return before;
  if (before.type === "file" && after.type === "file" && now.type === "file")
    return revertFile(
      { before, after, now },
      store,
      roots,
      git && /\/config(\.worktree)?$/.test(path) ? mergeConfig : merge,
    );
  if (before.type === "folder" && after.type === "folder" && now.type === "folder") {
    return { type: "folder", mode: revertMode(before.mode, after.mode, now.mode) };
  }
  if (sameButForMode(now, before)) return now;
  if (sameButForMode(now, after)) return before;
  // What the command put at this path is gone, perhaps through an undo that was interrupted.
  if (now.type === "absent" && before.type !== after.type && after.type !== "leftOut") return before;
  if (now.type === "absent") return obstacle("It has been removed since.");
  if (after.type === "absent") return obstacle("Something else has been put there since.");
  return obstacle(
    now.type === after.type || ("size" in now && "size" in after)
      ? "It has been changed since."
      : `It has since become a ${now.type === "leftOut" ? "file" : now.type}.`,
  );
}

function revertFile(
  versions: Record<"before" | "after" | "now", FileState>,
  store: Store,
  roots: string[],
  mergeEdits: typeof merge,
): TargetState {
  const { before, after, now } = versions;
  const mode = revertMode(before.mode, after.mode, now.mode);
  if (before.hash === after.hash) return { ...now, mode };
  if (now.hash === after.hash || now.hash === before.hash) return { ...before, mode };
  const areIntact = [before, after, now].every((copy) => store.verifyOrDiscard(copy));
  if (!areIntact) return obstacle(NO_COPY);
  const merged = mergeEdits(store, versions, roots);
  return "why" in merged ? obstacle(merged.why) : { type: "file", mode, ...store.put(merged) };
}
