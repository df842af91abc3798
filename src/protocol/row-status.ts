// How a finished command ended and who decided it, in the words that the panel shows and that a search finds.
import type { Decided } from "./events";
import type { FinishedRow } from "./panel";

type Outcome = Pick<FinishedRow, "decided" | "ended">;

interface RowStatus {
  icon: string;
  tone: "good" | "bad" | "neutral";
  label: string;
}

/** Whether it is an undo or a redo. */
export const isReversal = ({ kind }: Pick<Decided, "kind">): boolean => kind === "undo" || kind === "redo";

export function statusOf({ decided, ended }: Outcome): RowStatus {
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
  if (decided.kind === "input") return { icon: "keyboard", tone: "neutral", label: "Typed" };
  if (!ended) return { icon: "question", tone: "neutral", label: "End not known" };
  if (ended.moved) return { icon: "multiple-windows", tone: "neutral", label: "Moved to another window" };
  if (ended.status === "timeout") return failure("Timed out", "watch");
  if (ended.status === "killed") return failure(ended.signal ? `Stopped (${ended.signal})` : "Stopped", "stop-circle");
  return ended.exitCode ? failure(`Exit code ${ended.exitCode}`) : { icon: "check", tone: "good", label: "Succeeded" };
}

/** Who or what allowed or denied the command. If it was a rule, the row puts its pattern after these words. */
export function decidedBy({ verdict, by, edited }: Decided): string {
  const verb = verdict === "allow" ? "Allowed" : "Denied";
  switch (by) {
    case "cancel":
      return "Withdrawn";
    case "nobody":
      return "Denied: no one to ask";
    case "user":
      return edited ? `Edited and ${verb.toLowerCase()} by you` : `${verb} by you`;
    case "rule":
      return `${verb} by rule`;
    case "ban":
      return "Banned";
    case "read":
      return "Allowed as a read";
    case "unlisted":
      return verdict === "allow" ? "Ran unasked" : "Denied as unlisted";
    case "guard":
      return `${verb} by the policy`;
  }
}

/** Undefined if the sandbox was off. */
export function placeOf({ sandbox, leftSandbox }: Pick<Decided, "sandbox" | "leftSandbox">): string | undefined {
  return sandbox ? "in the sandbox" : leftSandbox ? "outside the sandbox" : undefined;
}
