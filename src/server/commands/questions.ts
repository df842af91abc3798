// Asks the user about a command, and keeps the question true to the rules for as long as it waits.
// The questions that wait for the user's answer, by the id of their command.
import type { Answer, Question } from "../../protocol/events";
import { type Judgement, withAllowRules } from "../../protocol/verdict";
import { shorten } from "../../output";
import { judgeCommand, type Judged, type Undecided } from "./judge";
import { explainVerdict } from "./decide";

/** Of a command's text, in the log and the history. */
const RECORDED_BYTES = 16_000;
const MAX_WARNED_PATHS = 5;

/** The command and its description as the log and the history may hold them. */
export function maskedTexts({ runtime: { mask }, plan }: Undecided, line: string): NonNullable<Question["masked"]> {
  return {
    command: shorten(mask.apply(line), RECORDED_BYTES),
    description: plan.description && shorten(mask.apply(plan.description), 500),
  };
}

function undoWarnings({ judgement, coverage, settings }: Judged): string[] {
  const { uncovered = [], noSnapshot } = coverage ?? {};
  const warnings = uncovered.slice(0, MAX_WARNED_PATHS).map(({ why }) => why);
  const more = uncovered.length - warnings.length;
  if (more > 0) warnings.push(`Undo cannot bring back ${more} more of the paths that it names.`);
  if (noSnapshot) warnings.push(`This cannot be undone. ${noSnapshot}`);
  if (judgement.pushes && settings.undo) warnings.push("Undo cannot take back a push.");
  return warnings;
}

function questionOf(undecided: Undecided, judged: Judged): Question {
  const { call, id, plan } = undecided;
  const { reasons, suggest, sandbox, leavesSandbox, sandboxWouldAllow } = judged.judgement;
  return {
    id,
    kind: plan.kind === "redo" ? "undo" : plan.kind,
    command: judged.line,
    masked: maskedTexts(undecided, judged.line),
    detail: plan.detail,
    description: plan.description,
    cwd: plan.cwd,
    chat: call.chat,
    client: call.client,
    reasons,
    suggest,
    sandbox: sandbox || undefined,
    leavesSandbox,
    sandboxWouldSpare: sandboxWouldAllow,
    sandboxProblem: judged.sandboxProblem,
    notUndoable: undoWarnings(judged),
  };
}

function asksTheSame(before: Judgement, now: Judgement): boolean {
  return now.verdict === "ask" && !before.sandbox === !now.sandbox;
}

/** Resolves to the user's answer. If the rules change so that the question is outdated, to the new judgement. */
export async function ask(undecided: Undecided, judged: Judged): Promise<Answer | Judged> {
  const { runtime, call, id } = undecided;
  const outdated = new AbortController();
  let replacement: Judged | undefined;
  const judgeWith = async (patterns: string[]): Promise<Judged> => {
    const { policy, ...settings } = await runtime.settings(call.chat);
    return judgeCommand(undecided, judged.line, { ...settings, policy: withAllowRules(policy, patterns) });
  };
  runtime.questions.add(id, {
    async judgeAgain() {
      const now = await judgeWith([]);
      if (asksTheSame(judged.judgement, now.judgement)) return;
      replacement = now;
      outdated.abort();
    },
    async tryRules(patterns) {
      const { judgement } = await judgeWith(patterns);
      return judgement.verdict === "allow"
        ? null
        : `Nothing was saved, since that would not cover this command. ${explainVerdict(judgement, (text) => text)}.`;
    },
  });
  try {
    const signal = AbortSignal.any([call.signal, outdated.signal]);
    const answer = await runtime.supervisor.ask(questionOf(undecided, judged), { ...call, signal });
    // An answer that the user gave at the same moment counts.
    return answer.decision === "unanswered" && replacement ? replacement : answer;
  } finally {
    runtime.questions.remove(id);
  }
}

export interface WaitingQuestion {
  /** Judges the command under the rules as they are now, and withdraws the question if that outdates it. */
  judgeAgain(): Promise<void>;
  /** Why `allow` rules with these patterns would not let the command run unasked, or null if they would. */
  tryRules(patterns: string[]): Promise<string | null>;
}

export class WaitingQuestions {
  readonly #byId = new Map<string, WaitingQuestion>();

  add(id: string, question: WaitingQuestion): void {
    this.#byId.set(id, question);
  }

  remove(id: string): void {
    this.#byId.delete(id);
  }

  judgeAllAgain(): void {
    // If the settings cannot be had, a question stays as it is. It is judged again after its answer in any case.
    for (const question of this.#byId.values()) question.judgeAgain().catch(() => {});
  }

  async tryRules(id: string, patterns: string[]): Promise<string | null> {
    const question = this.#byId.get(id);
    return question ? question.tryRules(patterns) : "The command no longer waits.";
  }
}
