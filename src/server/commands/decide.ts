// Decides whether a command runs: by the policy, and where that asks, by the user. If it does not run, the model is told
// which part was refused, by which rule or person, and what to do instead.
import { shorten } from "../../output";
import type { Decided } from "../../protocol/events";
import type { Settings } from "../../protocol/settings";
import type { BanKind, Judgement, Reason } from "../../protocol/verdict";
import { syntaxErrorIn } from "../../shell/one-shot";
import { stamp } from "./command";
import { judgeCommand, secretSources, type Judged, type Undecided } from "./judge";
import type { Approved } from "./plan";
import { ask, maskedTexts } from "./questions";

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

type Masker = (text: string) => string;

const MAX_NAMED_REASONS = 3;
const ASK_THE_USER = "or ask the user to run it or to change the rules.";
const NO_OTHER_WAY = "Do not try to get around this.";

const ADVICE_ON_BANS: Partial<Record<BanKind, string>> = {
  pager: "Run it again without the pager. Long output is cut for you, and the output tool pages the rest.",
  editor: "There is no terminal for an editor. Change the file with your other tools, or with a command such as sed.",
  alias: "Run the command itself, or define a function.",
  network: `${NO_OTHER_WAY} Use your other tools to fetch it, ${ASK_THE_USER}`,
};

export function decidingReasons({ verdict, reasons }: Judgement): Reason[] {
  return reasons.filter((reason) => reason.verdict === verdict);
}

export function explainVerdict(judgement: Judgement, mask: Masker): string {
  const explain = ({ part, why }: Reason): string => `\`${shorten(mask(part), 200)}\`: ${shorten(mask(why), 300)}`;
  return decidingReasons(judgement).slice(0, MAX_NAMED_REASONS).map(explain).join("; ");
}

/** Advice to try again holds only if the ban is all that is wrong with the line. */
function adviceOn(judgement: Judgement): string {
  const [ban, ...others] = new Set(decidingReasons(judgement).map((reason) => reason.ban));
  const forBan = ban && others.length === 0 ? ADVICE_ON_BANS[ban] : undefined;
  return forBan ?? `${NO_OTHER_WAY} Do the task another way, ${ASK_THE_USER}`;
}

export function deniedByPolicy(judgement: Judgement, mask: Masker): string {
  return `Denied, and no part of it ran. ${explainVerdict(judgement, mask)}. ${adviceOn(judgement)}`;
}

export function deniedByUser(line: string, note: string | undefined, mask: Masker): string {
  const next = note ? `Their note: ${shorten(note, 4000)}` : "Do not retry it; ask what they want instead.";
  return `The user denied \`${shorten(mask(line), 200)}\`, and nothing ran. ${next}`;
}

export function unanswered(why: string, judgement: Judgement, mask: Masker): string {
  return (
    `Denied, and nothing ran: it needs the user's approval, but ${why}. ${explainVerdict(judgement, mask)}. ` +
    "Ask the user to run it, or to allow it with a rule."
  );
}

export function rejectedByBash(error: string, mask: Masker): string {
  return `Nothing ran, because bash cannot parse the command. Mend it and send it again.\n${shorten(mask(error), 1000)}`;
}
