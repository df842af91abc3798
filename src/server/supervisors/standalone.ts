// Away from the editor: settings from flags, questions through the client, and perhaps a log.
import { appendFileSync } from "node:fs";
import { messageOf } from "../../protocol/errors";
import { LOG_VERSION, type Answer, type Event, type Question } from "../../protocol/events";
import type { Settings } from "../../protocol/settings";
import type { Call } from "../call";
import type { Supervisor } from "./supervisor";

export class Standalone implements Supervisor {
  readonly listens: boolean;
  readonly watches = false;
  readonly #inputEnded = new AbortController();

  constructor(
    private readonly fixed: Settings,
    private readonly log?: string,
  ) {
    this.listens = !!log;
  }

  settings(): Promise<Settings> {
    return Promise.resolve(this.fixed);
  }

  async ask(question: Question, { elicit, signal }: Call): Promise<Answer> {
    if (!elicit) return { decision: "unanswered", why: "this client cannot ask its user" };
    const ended = this.#inputEnded.signal;
    try {
      return await elicit(question, AbortSignal.any([signal, ended]));
    } catch (error) {
      const why = ended.aborted ? "the input ended before an answer came" : `asking failed: ${messageOf(error)}`;
      return { decision: "unanswered", why };
    }
  }

  /** No answer can come now, to the questions that wait or to later ones. */
  endInput(): void {
    this.#inputEnded.abort();
  }

  report(event: Event): Promise<string[]> {
    try {
      if (this.log && (event.type === "decided" || event.type === "ended")) {
        appendFileSync(this.log, `${JSON.stringify({ v: LOG_VERSION, ...event })}\n`, { mode: 0o600 });
      }
    } catch (error) {
      this.problem(`a line of the log was lost: ${messageOf(error)}`);
    }
    return Promise.resolve([]);
  }

  problem(text: string): void {
    process.stderr.write(`bash-mcp: ${text}\n`);
  }

  close(): void {
    this.endInput();
  }
}
