// The questions that wait for the user, and the ways to answer them. The panel only draws them: it may be closed.
import { messageOf } from "../files/errors";
import { patternProblem } from "../policy";
import type { Answer, Question } from "../protocol/events";
import type { WaitingCard } from "../protocol/panel";
import { isRule } from "../protocol/permissions";
import type { Permission, Scope } from "../protocol/verdict";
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
  /** The user has answered, and their permissions are being saved. The change of the settings must not withdraw it. */
  isSaving?: boolean;
}

/** Writes the permissions to the user's or the workspace's settings. It throws if it cannot. */
export type SaveInSettings = (scope: Exclude<Scope, "chat">, question: Question) => unknown;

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
    return [...this.#byId.values()].map(({ question, problem }) => ({
      ...question,
      chat: this.chats.nameOf(question.chat),
      problem,
    }));
  }

  find(id: string): Question | undefined {
    return this.#byId.get(id)?.question;
  }

  ask(peer: Peer, question: Question, withdrawal: AbortSignal): Promise<Answer> {
    const { id } = question;
    // A second question under one id could change what a card says just before the click.
    if (this.#byId.has(id) || withdrawal.aborted) return Promise.resolve(WITHDRAWN);
    return new Promise((resolve) => {
      const waiting: WaitingQuestion = { question, peer, resolve };
      this.#byId.set(id, waiting);
      withdrawal.addEventListener("abort", () => waiting.isSaving || this.#settle(waiting, WITHDRAWN));
      this.#record(question);
      this.#changed.fire("asked");
    });
  }

  answer(id: string, answer: Extract<Answer, { decision: "run" | "deny" }>): void {
    const waiting = this.#byId.get(id);
    if (waiting && !waiting.isSaving) this.#settle(waiting, answer);
  }

  /** Says on a card why the last click did not answer it. */
  showProblem(id: string, problem: string): void {
    const waiting = this.#byId.get(id);
    if (!waiting) return;
    waiting.problem = problem;
    this.#changed.fire("changed");
  }

  /**
   * Saves permissions in a scope, and has the server judge the question again with them. If they cannot be saved, they
   * hold this once, and it resolves to why. If they would not settle the question, it goes on waiting and its card says so.
   */
  async permit(id: string, permissions: Permission[], scope: Scope, save: SaveInSettings): Promise<string | undefined> {
    const waiting = this.#byId.get(id);
    const problem = waiting && (await whyNotPermitted(waiting, permissions, scope));
    if (problem) this.showProblem(id, problem);
    if (problem || !waiting || waiting.isSaving || this.#byId.get(id) !== waiting) return undefined;
    waiting.isSaving = true;
    try {
      await (scope === "chat" ? this.chats.permit(waiting.question.chat, permissions) : save(scope, waiting.question));
      this.#settle(waiting, { decision: "permit", permissions, scope });
      return undefined;
    } catch (error) {
      this.#settle(waiting, { decision: "permit", permissions });
      return messageOf(error);
    }
  }

  /** For a server that has gone, and so cannot report what became of its questions. Returns how many there were. */
  withdrawAllOf(peer: Peer): number {
    const lost = [...this.#byId.values()].filter((waiting) => waiting.peer === peer);
    for (const waiting of lost) {
      this.history.withdraw(waiting.question.id);
      this.#settle(waiting, WITHDRAWN);
    }
    return lost.length;
  }

  #settle(waiting: WaitingQuestion, answer: Answer): void {
    if (this.#byId.get(waiting.question.id) !== waiting) return;
    this.#byId.delete(waiting.question.id);
    waiting.resolve(answer);
    this.#changed.fire("gone");
  }

  /** Stores the row to show if the question is never answered. One from a running command gets none: that has one. */
  #record({ id, kind, masked, cwd, chat, client }: Question): void {
    const name = this.chats.assignName(chat);
    if (!masked) return;
    const at = new Date().toISOString();
    const about = {
      id,
      at,
      kind: kind === "permission" ? "command" : kind,
      ...masked,
      cwd,
      chat: name,
      chatId: chat,
      client,
    };
    const why = "its window or its server ended before it was answered";
    const withdrawn = { type: "decided", ...about, verdict: "deny", by: "cancel", why, readOnly: false } as const;
    this.history.add({ type: "asked", id, at, pid: process.pid, withdrawn });
  }
}

/** A rule may be as the user edited it, so the server tries it. Any other permission must be as it was offered. */
async function whyNotPermitted(
  { question, peer }: WaitingQuestion,
  permissions: Permission[],
  scope: Scope,
): Promise<string | undefined> {
  if (permissions.length === 0) return "Give a pattern to allow.";
  for (const { kind, value } of permissions) {
    const isOffered = question.offers.some((offer) => offer.kind === kind && (isRule(kind) || offer.value === value));
    if (kind !== "rule" && !isOffered) return "This question does not offer that.";
    const problem = isRule(kind) && patternProblem(value);
    if (problem) return `${JSON.stringify(value)} is not a pattern: ${problem}.`;
  }
  if (permissions.every(({ kind }) => !isRule(kind))) return undefined;
  if (question.noRulesIn?.includes(scope)) return "A rule that is saved there would not count for this command.";
  return peer.tryPermissions({ id: question.id, permissions }).catch(messageOf);
}
