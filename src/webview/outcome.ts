// How a finished command ended and who decided it, in the panel's words.
import type { Decided } from "../protocol/events";
import type { FinishedRow } from "../protocol/panel";

export interface Outcome {
  icon: string;
  tone: "good" | "bad" | "neutral";
  label: string;
}

export function outcomeOf({ decided, ended }: FinishedRow): Outcome {
  if (decided.by === "cancel") return { icon: "dash", tone: "neutral", label: "Withdrawn" };
  if (decided.verdict === "deny") {
    return { icon: "circle-slash", tone: decided.by === "user" ? "neutral" : "bad", label: "Denied" };
  }
  const failure = (label: string, icon = "error"): Outcome => ({ icon, tone: "bad", label });
  if (ended?.status === "failed") return failure("Failed");
  if (decided.kind === "undo") return { icon: "discard", tone: "neutral", label: "Undid" };
  if (decided.kind === "redo") return { icon: "redo", tone: "neutral", label: "Redid" };
  if (!ended && decided.kind === "input") return { icon: "keyboard", tone: "neutral", label: "Typed into a job" };
  if (!ended) return { icon: "question", tone: "neutral", label: "End not known" };
  if (ended.status === "timeout") return failure("Timed out", "watch");
  if (ended.status === "killed") return failure(ended.signal ? `Stopped (${ended.signal})` : "Stopped", "stop-circle");
  return ended.exitCode ? failure(`Exit code ${ended.exitCode}`) : { icon: "check", tone: "good", label: "Succeeded" };
}

export const isReversal = ({ kind }: Decided): boolean => kind === "undo" || kind === "redo";

/** Where there is a rule, its pattern follows these words. */
export function deciderOf(decided: Decided): string {
  const verb = decided.verdict === "allow" ? "Allowed" : "Denied";
  if (isReversal(decided)) return decided.kind === "undo" ? "Your undo" : "Your redo";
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
      return `${verb} as unlisted`;
    case "guard":
      return `${verb} by the policy`;
  }
}

export function isQuietRead(row: FinishedRow): boolean {
  return row.decided.readOnly && row.decided.by !== "user" && outcomeOf(row).tone === "good";
}
