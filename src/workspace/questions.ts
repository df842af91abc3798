// The questions that wait for the user, and the ways to answer them. The panel only draws them: it may be closed.
import { patternProblem } from "../policy";
import { messageOf } from "../files/errors";
import type { Answer, Question } from "../protocol/events";
import type { WaitingCard } from "../protocol/panel";
import type { Chats } from "./chats";
import { Emitter } from "./emitter";
import type { History } from "./history";
import type { Peer } from "./peer";

const WITHDRAWN: Answer = { decision: "unanswered", why: "the question was withdrawn" };

interface WaitingQuestion {
  question: Question;
  peer: Peer;
  resolve: (answer: Answer) => void;
  problem?: string;
}

/**
 * What became of "Always allow". `notSaved` says why the rule or host could not be saved: the command then runs once.
 * If `answered` is false the question is gone, or its card now says what is wrong with the patterns.
 */
export interface AlwaysAllowResult {
  answered: boolean;
  notSaved?: string;
}

/** Connections of one chat to one host share a card. */
const shareCard = (a: Question, b: Question): boolean =>
  a === b || (a.kind === "host" && b.kind === "host" && a.host === b.host && a.chat === b.chat);

export class Questions {
  readonly #changed = new Emitter<"asked" | "changed" | "gone">();
  readonly onChange = this.#changed.event;
  readonly #byId = new Map<string, WaitingQuestion>();

  constructor(
    private readonly history: History,
    private readonly chats: Chats,
  ) {}

  /** Oldest first. */
  get waiting(): WaitingCard[] {
    const all = [...this.#byId.values()];
    return all
      .filter((one) => one === all.find((other) => shareCard(other.question, one.question)))
      .map(({ question, problem }) => ({ ...question, chat: this.chats.nameOf(question.chat), problem }));
  }

  find(id: string): Question | undefined {
    return this.#byId.get(id)?.question;
  }

  ask(peer: Peer, question: Question, withdrawal: AbortSignal): Promise<Answer> {
    const { id } = question;
    // A second question under one id could change what a card says just before the click.
    if (this.#byId.has(id) || withdrawal.aborted) return Promise.resolve(WITHDRAWN);
    return new Promise((resolve) => {
      const waiting = { question, peer, resolve };
      this.#byId.set(id, waiting);
      withdrawal.addEventListener("abort", () => this.#settle([waiting], WITHDRAWN));
      this.#record(question);
      this.#changed.fire("asked");
    });
  }

  /** Answers the question `id`, and the others that share its card. */
  answer(id: string, answer: Answer): void {
    const question = this.find(id);
    if (question) this.#answerCard(question, answer);
  }

  /** Says on a card why the last click did not answer it. */
  showProblem(id: string, problem: string): void {
    const waiting = this.#byId.get(id);
    if (!waiting) return;
    waiting.problem = problem;
    this.#changed.fire("changed");
  }

  /**
   * Saves `allow` rules and runs the command, unless the rules would not cover it.
   * `save` writes them to the settings. Without it they hold for the question's chat.
   */
  async alwaysAllow(
    id: string,
    typed: string[],
    save?: (patterns: string[], question: Question) => unknown,
  ): Promise<AlwaysAllowResult> {
    const waiting = this.#byId.get(id);
    if (!waiting) return { answered: false };
    const { question, peer } = waiting;
    const patterns = typed.map((pattern) => pattern.trim()).filter(Boolean);
    const problem = syntaxProblem(patterns) ?? (await peer.tryRules({ id, patterns }).catch(messageOf));
    if (problem) this.showProblem(id, problem);
    if (problem || this.#byId.get(id) !== waiting) return { answered: false };
    return this.#saveAndRun(question, () =>
      save ? save(patterns, question) : this.chats.allow(question.chat, { rules: patterns }),
    );
  }

  /** Lets the sandbox connect. `save` writes the host to the settings. Without it the host is allowed for the chat. */
  async allowHost(id: string, save?: (host: string, question: Question) => unknown): Promise<AlwaysAllowResult> {
    const question = this.find(id);
    const host = question?.host;
    if (!question || !host) return { answered: false };
    const result = await this.#saveAndRun(question, () =>
      save ? save(host, question) : this.chats.allow(question.chat, { hosts: [host] }),
    );
    const ofOtherChats = [...this.#byId.values()].filter((one) => one.question.host === host);
    if (save && !result.notSaved) this.#settle(ofOtherChats, { decision: "run" });
    return result;
  }

  /** For a server that has gone, and so cannot report what became of its questions. Returns how many there were. */
  withdrawAllOf(peer: Peer): number {
    const lost = [...this.#byId.values()].filter((waiting) => waiting.peer === peer);
    for (const { question } of lost) this.history.withdraw(question.id);
    this.#settle(lost, WITHDRAWN);
    return lost.length;
  }

  /** While `save` works, the server may replace the question with another under the same id. That one gets no answer. */
  async #saveAndRun(question: Question, save: () => unknown): Promise<AlwaysAllowResult> {
    try {
      await save();
      return { answered: true };
    } catch (error) {
      return { answered: true, notSaved: messageOf(error) };
    } finally {
      this.#answerCard(question, { decision: "run" });
    }
  }

  #answerCard(question: Question, answer: Answer): void {
    const onCard = [...this.#byId.values()].filter((one) => shareCard(one.question, question));
    this.#settle(onCard, answer);
  }

  #settle(questions: WaitingQuestion[], answer: Answer): void {
    const current = questions.filter((waiting) => this.#byId.get(waiting.question.id) === waiting);
    for (const { question, resolve } of current) {
      this.#byId.delete(question.id);
      resolve(answer);
    }
    if (current.length > 0) this.#changed.fire("gone");
  }

  /** Stores the row to show if the question is never answered. A question about a host gets none: its command has one. */
  #record({ id, kind, masked, cwd, chat, client }: Question): void {
    if (kind === "host" || !masked) return;
    const at = new Date().toISOString();
    const about = { id, at, kind, ...masked, cwd, chat: this.chats.nameOf(chat), chatId: chat, client };
    const why = "its window or its server ended before it was answered";
    const withdrawn = { type: "decided", ...about, verdict: "deny", by: "cancel", why, readOnly: false } as const;
    this.history.add({ type: "asked", id, at, pid: process.pid, withdrawn });
  }
}

function syntaxProblem(patterns: string[]): string | undefined {
  if (patterns.length === 0) return "Give a pattern to allow.";
  const invalid = patterns.find(patternProblem);
  return invalid && `${JSON.stringify(invalid)} is not a pattern: ${patternProblem(invalid)}.`;
}
