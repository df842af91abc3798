// Every question to the user goes through here: about a command, or about a permission that a running command needs. It
// is kept true to the settings for as long as it waits, and what the user permits or denies is recorded.
import { shorten, type Mask } from "../../output";
import type { PermissionTrial } from "../../protocol/bridge";
import type { Answer, Question } from "../../protocol/events";
import type { Judgement, Permission } from "../../protocol/verdict";
import type { Call } from "../call";
import type { Supervisor } from "../supervisors/supervisor";
import { stamp } from "./command";
import { explainVerdict } from "./refusals";

/** Judges what a question is about, under the settings as they are now and these permissions more. */
type Judge = (permissions: Permission[]) => Promise<Pick<Judgement, "verdict" | "reasons" | "sandbox">>;

/** The command that a question is for. */
export interface AskingCommand {
  id: string;
  call: Call;
  /** `WaitingQuestions.settingsChanges` just before the command first fetched its settings. */
  settingsChanges: number;
}

interface WaitingQuestion {
  question: Question;
  judge: Judge;
  outdated: AbortController;
}

export class WaitingQuestions {
  /** How often the settings have changed so far. */
  settingsChanges = 0;
  readonly #byId = new Map<string, WaitingQuestion>();

  constructor(
    private readonly supervisor: Supervisor,
    private readonly mask: Mask,
  ) {}

  /** Resolves to the answer, or to undefined if a change of the settings has outdated the question. */
  async ask(
    { id, call, settingsChanges }: AskingCommand,
    question: Question,
    judge: Judge,
  ): Promise<Answer | undefined> {
    const outdated = new AbortController();
    const waiting = { question, judge, outdated };
    this.#byId.set(question.id, waiting);
    // A change may have come after the judging, when there was no question yet to withdraw.
    if (settingsChanges !== this.settingsChanges) withdrawIfOutdated(waiting);
    const signal = AbortSignal.any([call.signal, outdated.signal]);
    const answer = await this.supervisor
      .ask(question, { ...call, signal })
      .finally(() => this.#byId.delete(question.id));
    // An answer that the user gave at the same moment counts.
    if (answer.decision === "unanswered") return outdated.signal.aborted ? undefined : answer;
    const asked = question.kind === "permission" ? question.offers : [];
    const permissions = answer.decision === "permit" ? answer.permissions : asked;
    if (permissions.length > 0) this.#record(id, permissions, answer);
    return answer;
  }

  onSettingsChange(): void {
    this.settingsChanges++;
    for (const waiting of this.#byId.values()) withdrawIfOutdated(waiting);
  }

  /** Why these permissions would not settle the question, or null if they would. */
  async tryPermissions({ id, permissions }: PermissionTrial): Promise<string | null> {
    const judgement = await this.#byId.get(id)?.judge(permissions);
    if (!judgement) return "The command no longer waits.";
    const why = explainVerdict(judgement, (text) => text);
    return judgement.verdict === "allow" ? null : `Nothing was saved, since that would not cover this command. ${why}.`;
  }

  #record(id: string, permissions: Permission[], answer: Answer): void {
    void this.supervisor.report({
      type: "answered",
      ...stamp(id),
      verdict: answer.decision === "deny" ? "deny" : "allow",
      permissions: permissions.map(({ kind, value }) => ({ kind, value: this.mask.apply(value) })),
      scope: answer.decision === "permit" ? answer.scope : undefined,
      note: answer.decision === "deny" ? answer.note && shorten(this.mask.apply(answer.note), 1000) : undefined,
    });
  }
}

/** A question is outdated if its subject is now allowed or refused, or would run in another place. */
function withdrawIfOutdated({ question, judge, outdated }: WaitingQuestion): void {
  judge([]).then(
    ({ verdict, sandbox }) => (verdict !== "ask" || !sandbox !== !question.sandbox) && outdated.abort(),
    // If the settings cannot be had, the question stays. It is judged again after its answer in any case.
    () => {},
  );
}
