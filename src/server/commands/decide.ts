// Decides whether a command runs: by the policy, and where that asks, by the user.
import type { Decided } from "../../protocol/events";
import type { Settings } from "../../protocol/settings";
import type { Judgement } from "../../protocol/verdict";
import { shorten } from "../../output";
import { ask, maskedTexts } from "./ask";
import { stamp } from "./command";
import { judgeCommand, secretSources, type Judged, type Undecided } from "./judge";
import type { Approved } from "./plan";
import { decidingReasons, deniedByPolicy, deniedByUser, rejectedByBash, unanswered } from "./refusals";
import { syntaxErrorIn } from "./syntax-check";

interface Refusal {
  text: string;
  /** `failed` is for a command that is wrong in itself, whatever the rules say. */
  status: "denied" | "failed";
}

export type Decision = { decided: Decided } & ({ approved: Approved } | { refusal: Refusal });

/** Who or what decided, as the log and the history record it. */
type Decider = Pick<Decided, "by" | "why" | "rule" | "lift">;

/** Of the parts that allow a line, one that a rule allowed tells the user more than one that only reads. */
function deciderOf(judgement: Judgement): Decider {
  const deciding = decidingReasons(judgement);
  const mostTelling =
    judgement.verdict === "allow"
      ? (deciding.find(({ rule }) => rule) ?? deciding.find(({ by }) => by !== "read"))
      : undefined;
  const { by = "guard", why, rule, lift } = mostTelling ?? deciding[0] ?? {};
  return { by, why, rule, lift };
}

function decidedEvent(undecided: Undecided, { line, judgement }: Judged, runs: boolean, decider: Decider): Decided {
  const { runtime, call, id, plan } = undecided;
  return {
    type: "decided",
    ...stamp(id),
    kind: plan.kind,
    ...maskedTexts(undecided, line),
    cwd: plan.cwd,
    chat: call.chat,
    client: call.client,
    sandbox: (runs && judgement.sandbox) || undefined,
    leftSandbox: (runs && !!judgement.leavesSandbox) || undefined,
    verdict: runs ? "allow" : "deny",
    ...decider,
    why: decider.why && shorten(runtime.mask.apply(decider.why), 1000),
    edited: line !== plan.command || undefined,
    reverses: runs ? plan.reverses : undefined,
    readOnly: judgement.readOnly,
  };
}

/** The user's yes does not cover leaving the sandbox, or a variable that was set in it, unless the question said so. */
function isStillApproved(shown: Judgement, now: Judgement): boolean {
  if (now.sandbox) return true;
  return !shown.sandbox && !now.shownVariables?.length;
}

export async function decide(undecided: Undecided, settings: Settings): Promise<Decision> {
  const { runtime, call, plan, notes, approvedVariables } = undecided;
  const mask = (text: string): string => runtime.mask.apply(text);
  let judged = await judgeCommand(undecided, plan.command, settings);
  /** The judgement that the user saw when they allowed the command. */
  let allowedAs: Judgement | undefined;

  const run = (decider: Decider): Decision => ({
    decided: decidedEvent(undecided, judged, true, decider),
    approved: { ...judged, byUser: decider.by === "user" ? { variables: approvedVariables } : undefined },
  });
  const refuse = (decider: Decider, text: string, status: Refusal["status"] = "denied"): Decision => ({
    decided: decidedEvent(undecided, judged, false, decider),
    refusal: { text, status },
  });
  const withdrawn = (): Decision => refuse({ by: "cancel" }, "The call was withdrawn, and nothing ran.");

  for (;;) {
    const { line, judgement } = judged;
    // A line that is allowed as it is goes to the shell, which reports a syntax error itself.
    const isHeldBack = judgement.verdict === "ask" ? !allowedAs : judgement.verdict === "deny" && judgement.syntaxError;
    const mayNotParse = plan.kind === "command" && isHeldBack;
    const syntaxError = mayNotParse && (await syntaxErrorIn(line, judged.settings.shell, runtime.launcher));
    if (call.signal.aborted) return withdrawn();
    if (syntaxError) return refuse({ by: "guard", why: syntaxError }, rejectedByBash(syntaxError, mask), "failed");
    if (judgement.verdict === "deny") return refuse(deciderOf(judgement), deniedByPolicy(judgement, mask));
    const writesMask =
      !judgement.readOnly && !plan.reverses && runtime.mask.whyNotWrite(...secretSources(plan, judged));
    if (writesMask)
      return refuse({ by: "guard", why: "would write a mask over the secret that it stands for" }, writesMask);
    if (allowedAs && isStillApproved(allowedAs, judgement)) return run({ by: "user" });
    if (judgement.verdict === "allow") return run(deciderOf(judgement));

    const answer = await ask(undecided, judged);
    if (call.signal.aborted) return withdrawn();
    if ("judgement" in answer) {
      judged = answer;
    } else if (answer.decision === "unanswered") {
      return refuse({ by: "nobody", why: answer.why }, unanswered(answer.why, judgement, mask));
    } else if (answer.decision === "deny") {
      return refuse({ by: "user", why: answer.note }, deniedByUser(line, answer.note, mask));
    } else {
      const allowedLine = plan.kind === "command" ? (answer.command ?? line) : line;
      allowedAs = judgement;
      approvedVariables.push(...(judgement.shownVariables ?? []));
      // A rule may have changed while the question waited.
      judged = await judgeCommand(undecided, allowedLine, await runtime.settings(call.chat));
      if (allowedLine !== line) notes.push(`the user edited the command to: ${mask(allowedLine)}`);
    }
  }
}
