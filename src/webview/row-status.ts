// How a finished command ended and who decided it, in the panel's words.
import type { Decided } from "../protocol/events";
import type { FinishedRow } from "../protocol/panel";
import type { Changes } from "../protocol/undo";
import { count, truncate } from "./format";

interface RowStatus {
  icon: string;
  tone: "good" | "bad" | "neutral";
  label: string;
}

export function statusOf({ decided, ended }: FinishedRow): RowStatus {
  if (decided.by === "cancel") return { icon: "dash", tone: "neutral", label: "Withdrawn" };
  if (decided.verdict === "deny") {
    return { icon: "circle-slash", tone: decided.by === "user" ? "neutral" : "bad", label: "Denied" };
  }
  const failure = (label: string, icon = "error"): RowStatus => ({ icon, tone: "bad", label });
  if (ended?.status === "failed") return failure("Failed");
  if (isReversal(decided) && ended?.exitCode) return failure("Refused");
  if (decided.kind === "edits") return { icon: "edit", tone: "neutral", label: "Edits" };
  if (decided.rewind) return { icon: "history", tone: "neutral", label: "Rewound to before" };
  if (decided.kind === "undo") return { icon: "discard", tone: "neutral", label: "Undid" };
  if (decided.kind === "redo") return { icon: "redo", tone: "neutral", label: "Redid" };
  if (!ended && decided.kind === "input") return { icon: "keyboard", tone: "neutral", label: "Typed into a job" };
  if (!ended) return { icon: "question", tone: "neutral", label: "End not known" };
  if (ended.status === "timeout") return failure("Timed out", "watch");
  if (ended.status === "killed") return failure(ended.signal ? `Stopped (${ended.signal})` : "Stopped", "stop-circle");
  return ended.exitCode ? failure(`Exit code ${ended.exitCode}`) : { icon: "check", tone: "good", label: "Succeeded" };
}

export const isReversal = ({ kind }: Decided): boolean => kind === "undo" || kind === "redo";

/** Who or what allowed or denied the command. If it was a rule, the row puts its pattern after these words. */
export function decidedBy({ decided, answers = [] }: FinishedRow): string {
  const askedAbout = new Set(answers.flatMap(({ permissions }) => permissions.map(({ value }) => value)));
  const verb = decided.verdict === "allow" ? "Allowed" : "Denied";
  switch (decided.by) {
    case "cancel":
      return "Withdrawn";
    case "nobody":
      return "Denied: no one to ask";
    case "user":
      return decided.edited ? `Edited and ${verb.toLowerCase()} by you` : `${verb} by you`;
    case "rule":
      return `${verb} by rule`;
    case "ban":
      return "Banned";
    case "read":
      return "Allowed as a read";
    case "unlisted":
      if (askedAbout.size > 0) return `Asked about ${truncate([...askedAbout].join(", "), 80)}`;
      return decided.sandbox ? "Ran unasked" : `${verb} as unlisted`;
    case "guard":
      return `${verb} by the policy`;
  }
}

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

export function isUnaskedRead(row: FinishedRow): boolean {
  return (
    row.decided.readOnly &&
    row.decided.by !== "user" &&
    !row.answers &&
    !row.ended?.warnings?.length &&
    statusOf(row).tone === "good"
  );
}
