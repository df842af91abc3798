// What a row has changed, and what Undo has made of that, in the panel's words.
import type { FinishedRow } from "../protocol/panel";
import type { Changes } from "../protocol/undo";
import { count } from "./format";

/** Such as "3 files" or "1 file and git’s state". */
export function changedItems({ total, repositories }: Changes): string {
  if (!repositories) return count(total, "file");
  return total ? `${count(total, "file")} and git’s state` : "git’s state";
}

export const changedSummary = (changes: Changes): string => `${changedItems(changes)} changed`;

/** What undos and redos have made of a row's changes. Reversing an undo is a redo, so its row uses the opposite words. */
export function undoStatusOf({ decided, undo }: FinishedRow): string | undefined {
  if (!("changes" in undo)) return undefined;
  const status = undo.state === "undone" ? "undone" : undo.changes.status;
  const words =
    decided.kind === "undo"
      ? { undone: "redone", partlyUndone: "partly redone", redone: "undone again" }
      : { undone: "undone", partlyUndone: "partly undone", redone: "redone" };
  return status && words[status];
}
