// The questions that wait for the user. They live here, since the panel may not exist.
import * as vscode from "vscode";
import type { CancellationToken } from "vscode-jsonrpc/node";
import type { Answer, Question } from "../protocol/events";
import type { Peer } from "./peer";

export class Questions {
  readonly #changed = new vscode.EventEmitter<"asked" | "gone">();
  readonly onChange = this.#changed.event;
  readonly #byId = new Map<string, { question: Question; peer: Peer; answer: (answer: Answer) => void }>();

  /** Oldest first. */
  get waiting(): Question[] {
    return [...this.#byId.values()].map(({ question }) => question);
  }

  find(id: string): Question | undefined {
    return this.#byId.get(id)?.question;
  }

  ask(peer: Peer, question: Question, withdrawal: CancellationToken): Promise<Answer> {
    const { id } = question;
    const withdrawn: Answer = { decision: "unanswered", why: "the question was withdrawn" };
    // A second question under one id could change what a card says just before the click.
    if (this.#byId.has(id) || withdrawal.isCancellationRequested) return Promise.resolve(withdrawn);
    return new Promise((answer) => {
      this.#byId.set(id, { question, peer, answer });
      withdrawal.onCancellationRequested(() => this.answer(id, withdrawn));
      this.#changed.fire("asked");
    });
  }

  answer(id: string, answer: Answer): void {
    this.#byId.get(id)?.answer(answer);
    if (this.#byId.delete(id)) this.#changed.fire("gone");
  }

  /** Returns how many there were. */
  dropAllOf(peer: Peer): number {
    const ids = [...this.#byId].flatMap(([id, waiting]) => (waiting.peer === peer ? [id] : []));
    for (const id of ids) this.answer(id, { decision: "unanswered", why: "its server ended" });
    return ids.length;
  }
}
