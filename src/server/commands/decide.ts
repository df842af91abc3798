// Decides whether a command runs, and whether a running one gets a permission: by the policy, and where that asks, by
// the user.
import { messageOf } from "../../files/errors";
import { pathsOverlap } from "../../files/path-names";
import { newId, shorten } from "../../output";
import type { Decided, PermissionOutcome, Question } from "../../protocol/events";
import type { LeftOut } from "../../protocol/undo";
import { Scope, type Judgement, type Permission } from "../../protocol/verdict";
import { withPermissions } from "../../settings/merge";
import type { Settings } from "../../settings/table";
import { syntaxErrorIn } from "../../shell/one-shot";
import { stamp } from "./command";
import { judgeCommand, secretSources, type Judged, type Undecided } from "./judge";
import type { Approved } from "./plan";
import { decidingReasons, deniedByPolicy, deniedByUser, explainVerdict, rejectedByBash, unanswered } from "./refusals";
import type { PermissionNeed } from "./host-need";

/** Of a command's text, in the log and the history. */
const RECORDED_BYTES = 16_000;
const MAX_WARNED_PATHS = 3;

interface Refusal {
  text: string;
  /** `failed` is for a command that is wrong in itself, whatever the rules say. */
  status: "denied" | "failed";
}

type Decision = { decided: Decided } & ({ approved: Approved } | { refusal: Refusal });

/** Who or what decided, as the log and the history record it. */
type DecidedBy = Pick<Decided, "by" | "why" | "rule" | "lift">;

/** Of the parts that allow a line, one that a rule allowed tells the user more than one that only reads. */
function decidedByOf(judgement: Judgement): DecidedBy {
  const deciding = decidingReasons(judgement);
  const mostTelling =
    judgement.verdict === "allow"
      ? (deciding.find(({ rule }) => rule) ?? deciding.find(({ by }) => by !== "read"))
      : undefined;
  const { by = "guard", why, rule, lift } = mostTelling ?? deciding[0] ?? {};
  return { by, why, rule, lift };
}

/** The command and its description as the log and the history may hold them. */
function maskedTexts(
  { runtime: { mask }, plan: { description } }: Undecided,
  line: string,
): NonNullable<Question["masked"]> {
  return {
    command: shorten(mask.apply(line), RECORDED_BYTES),
    description: description && shorten(mask.apply(description), 500),
  };
}

function undoWarnings({ judgement, coverage, settings }: Judged): string[] {
  const { leftOut = [], noSnapshot } = coverage ?? {};
  const isNamed = ({ path }: LeftOut): boolean => !!coverage?.uncovered.some((one) => pathsOverlap(path, one));
  const given = [...(judgement.opens ?? []), ...(judgement.needs ?? []).map(({ value }) => value)];
  // In the sandbox the rest is read-only.
  const atStake = leftOut.filter(({ path }) => !judgement.sandbox || given.some((one) => pathsOverlap(path, one)));
  const namedFirst = atStake.toSorted((a, b) => Number(isNamed(b)) - Number(isNamed(a)));
  const warnings = namedFirst
    .slice(0, MAX_WARNED_PATHS)
    .map(({ name, why }) => `Undo cannot bring back ${name}: it ${why}.`);
  const more = atStake.length - warnings.length;
  if (more > 0) warnings.push(`Undo leaves out ${more} more files or folders.`);
  if (noSnapshot) warnings.push(`This cannot be undone. ${noSnapshot}`);
  if (judgement.pushes && settings.undo) warnings.push("Undo cannot take back a push.");
  return warnings;
}

function questionOf(undecided: Undecided, judged: Judged): Question {
  const { call, id, plan } = undecided;
  const { reasons, suggest, suggestsOutside, sandbox, leavesSandbox, sandboxWouldAllow } = judged.judgement;
  const others = new Map(reasons.flatMap(({ settledBy = [] }) => settledBy).map((one) => [JSON.stringify(one), one]));
  const rules = suggest.map((value): Permission => ({ kind: suggestsOutside ? "outsideRule" : "rule", value }));
  // All that stands in the line's way is what a permission gives.
  const isAboutAccess =
    sandbox && plan.kind === "command" && decidingReasons(judged.judgement).every(({ settledBy }) => settledBy);
  return {
    id,
    kind: isAboutAccess ? "permission" : plan.kind === "redo" ? "undo" : plan.kind,
    command: judged.line,
    masked: maskedTexts(undecided, judged.line),
    detail: plan.detail,
    description: plan.description,
    cwd: plan.cwd,
    chat: call.chat,
    client: call.client,
    reasons,
    offers: [...(isAboutAccess ? [] : rules), ...others.values()],
    noRulesIn: Scope.options.filter((scope) => judged.settings.allowRulesHeldBack?.includes(scope)),
    sandbox: sandbox || undefined,
    leavesSandbox,
    sandboxWouldSpare: sandboxWouldAllow,
    sandboxProblem: judged.sandboxProblem,
    rewind: plan.rewind,
    redo: plan.kind === "redo" || undefined,
    notUndoable: plan.warnings ?? undoWarnings(judged),
  };
}

function decidedEvent(undecided: Undecided, { line, judgement }: Judged, runs: boolean, decidedBy: DecidedBy): Decided {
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
    job: plan.kind === "input" ? plan.detail && shorten(plan.detail, 500) : undefined,
    verdict: runs ? "allow" : "deny",
    ...decidedBy,
    why: decidedBy.why && shorten(runtime.mask.apply(decidedBy.why), 1000),
    edited: line !== plan.command || undefined,
    reverses: runs ? plan.reverses : undefined,
    rewind: plan.rewind,
    readOnly: judgement.readOnly,
  };
}

/** The user's yes does not cover leaving the sandbox, or a variable that was set in it, unless the question said so. */
function isStillApproved(shown: Judgement, now: Judgement): boolean {
  if (now.sandbox) return true;
  return !shown.sandbox && !now.shownVariables?.length;
}

/** Whether the snapshot that was taken after the user's yes lacks something that the question did not warn of. */
function coversLess({ coverage: shown }: Judged, { coverage: now }: Judged): boolean {
  if (!now || shown?.noSnapshot) return false;
  return !!now.noSnapshot || now.uncovered.some((path) => !shown?.uncovered.includes(path));
}

export async function decide(undecided: Undecided, settings: Settings): Promise<Decision> {
  const { runtime, call, plan, notes, approvedVariables } = undecided;
  const mask = (text: string): string => runtime.mask.apply(text);
  let judged = await judgeCommand(undecided, plan.command, settings);
  /** The judgement that the user saw when they allowed the command. */
  let allowedAs: Judgement | undefined;
  /** What the user has permitted in answer. It holds for this command even if it could not be saved. */
  const permitted: Permission[] = [];
  const judgeAgain = async (
    line: string,
    options: Parameters<typeof judgeCommand>[3],
    more: Permission[] = [],
  ): Promise<Judged> => {
    const settings = withPermissions(await runtime.refreshSettings(call.chat), [...permitted, ...more]);
    return judgeCommand(undecided, line, settings, options);
  };

  const run = (decidedBy: DecidedBy): Decision => ({
    decided: decidedEvent(undecided, judged, true, decidedBy),
    approved: {
      ...judged,
      // It has been allowed, so it must not then fail on what it was asked about.
      settings: withPermissions(judged.settings, judged.judgement.needs ?? []),
      byUser: decidedBy.by === "user" && allowedAs ? { variables: approvedVariables } : undefined,
    },
  });
  const refuse = (decidedBy: DecidedBy, text: string, status: Refusal["status"] = "denied"): Decision => ({
    decided: decidedEvent(undecided, judged, false, decidedBy),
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
    if (judgement.verdict === "deny") return refuse(decidedByOf(judgement), deniedByPolicy(judgement, mask));
    const writesMask =
      !judgement.readOnly && !plan.reverses && runtime.mask.whyNotWrite(...secretSources(plan, judged));
    if (writesMask)
      return refuse({ by: "guard", why: "would write a mask over the secret that it stands for" }, writesMask);
    if (allowedAs && isStillApproved(allowedAs, judgement)) return run({ by: "user" });
    if (judgement.verdict === "allow") return run(permitted.length > 0 ? { by: "user" } : decidedByOf(judgement));

    const judge = async (more: Permission[]): Promise<Judgement> => (await judgeAgain(line, {}, more)).judgement;
    const answer = await runtime.questions.ask(undecided, questionOf(undecided, judged), judge);
    if (call.signal.aborted) return withdrawn();
    if (answer?.decision === "unanswered")
      return refuse({ by: "nobody", why: answer.why }, unanswered(answer.why, judgement, mask));
    if (answer?.decision === "deny")
      return refuse({ by: "user", why: answer.note }, deniedByUser(line, answer.note, mask));
    if (answer?.decision === "permit") permitted.push(...answer.permissions);
    if (answer?.decision === "run" && !(await plan.refresh?.())) {
      allowedAs = judgement;
      approvedVariables.push(...(judgement.shownVariables ?? []));
    }
    const nextLine = (answer?.decision === "run" && plan.kind === "command" ? answer.command : undefined) ?? line;
    // Also after a yes, since a rule may have changed while the question waited.
    const shown = judged;
    judged = await judgeAgain(nextLine, { isApproved: !!allowedAs });
    if (nextLine === line && coversLess(shown, judged)) allowedAs = undefined;
    if (nextLine !== line) notes.push(`the user edited the command to: ${mask(nextLine)}`);
  }
}

/** Asks for a permission that the running command `line` needs. A command that a rule has come to deny gets none. */
export async function decidePermission(
  undecided: Undecided,
  line: string,
  need: PermissionNeed,
): Promise<PermissionOutcome> {
  const { runtime, id, plan } = undecided;
  const { isGiven, signal, ...asked } = need;
  const { reasons } = asked;
  const { chat, client } = undecided.call;
  const about = { command: maskedTexts(undecided, line).command, cwd: plan.cwd, chat, client };
  const question: Question = { id: `${id}-${newId()}`, kind: "permission", ...about, ...asked };
  let isPermitted = false;
  const judge = async (more: Permission[]): Promise<Pick<Judgement, "verdict" | "reasons">> => {
    const settings = withPermissions(await runtime.refreshSettings(chat), more);
    const { judgement } = await judgeCommand(undecided, line, settings, { withUndo: false });
    return judgement.verdict === "deny"
      ? judgement
      : { verdict: isPermitted || isGiven(settings) ? "allow" : "ask", reasons };
  };
  try {
    for (;;) {
      const judgement = await judge([]);
      if (judgement.verdict === "allow") return { verdict: "allow", by: isPermitted ? "user" : "rule" };
      if (judgement.verdict === "deny")
        return { verdict: "deny", by: "rule", why: explainVerdict(judgement, (text) => runtime.mask.apply(text)) };
      signal.throwIfAborted();
      const answer = await runtime.questions.ask(
        { ...undecided, call: { ...undecided.call, signal } },
        question,
        judge,
      );
      if (answer?.decision === "unanswered") return { verdict: "deny", by: "nobody", why: answer.why };
      if (answer?.decision === "deny")
        return { verdict: "deny", by: "user", why: answer.note && runtime.mask.apply(answer.note) };
      isPermitted = answer !== undefined;
    }
  } catch (error) {
    return { verdict: "deny", by: "nobody", why: messageOf(error) };
  }
}
