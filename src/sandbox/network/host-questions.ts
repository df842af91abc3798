// Holds connections while the user is asked about their hosts. One question lists all the hosts that a command waits for.
import type { Socket } from "node:net";
import type { PermissionOutcome } from "../../protocol/events";
import { entryFor, type Destination } from "../../settings/hosts";

/** A question is put when no new host has come for this long, and at the latest after `MAX_GATHER_MS`. */
const GATHER_MS = 250;
const MAX_GATHER_MS = 1500;
/** Hosts beyond these are refused, so that a command cannot flood the user. */
const MAX_WAITING_HOSTS = 32;
/** How often to look whether the connections that wait for an answer are still wanted. */
const CHECK_CLOSED_MS = 200;

const CLOSED: PermissionOutcome = { verdict: "deny", by: "cancel" };
const TOO_MANY: PermissionOutcome = {
  verdict: "deny",
  by: "nobody",
  why: `${MAX_WAITING_HOSTS} other hosts wait for an answer`,
};

/** What the server says of one command's connections. */
export interface HostRules {
  chat: string;
  /** The hosts that this chat may connect to unasked, as they are now. */
  allowedHosts(): Promise<readonly string[]>;
  /**
   * It is called once for all of a chat's connections that wait for a host, and not again for a command that was denied
   * it. It may be called after the command has ended, for a process that it left running. `signal` aborts when the question
   * is no longer needed. It is allowed `by: "rule"` as soon as the settings come to list one of the hosts.
   */
  askAboutHosts(destinations: Destination[], signal: AbortSignal): Promise<PermissionOutcome>;
  /** Called with true when the command starts to wait for such an answer, and with false when it no longer waits. */
  onWaiting(waiting: boolean): void;
}

interface Wait {
  client: Socket;
  destination: Destination;
  /** Its entry in `hosts`. */
  host: string;
  question: Question;
  done(outcome: PermissionOutcome): void;
}

interface Question {
  /** Those of the command that it is asked for. */
  rules: HostRules;
  /** The hosts that the user is shown now, and what withdraws that. */
  shown?: { hosts: Set<string>; withdrawal: AbortController };
  gathering?: { timer: NodeJS.Timeout; since: number };
}

export class HostQuestions {
  readonly #waits = new Set<Wait>();
  #nextCheck?: NodeJS.Timeout;

  constructor(private readonly closedAmong: (clients: Socket[]) => Socket[]) {}

  /** A host that the chat is asked about already is not asked about again. */
  wait(destination: Destination, client: Socket, rules: HostRules): Promise<PermissionOutcome> {
    const host = entryFor(destination);
    const waits = [...this.#waits];
    const same = waits.find((one) => one.host === host && one.question.rules.chat === rules.chat);
    if (!same && new Set(waits.map((one) => one.host)).size >= MAX_WAITING_HOSTS) return Promise.resolve(TOO_MANY);
    const question = (same ?? waits.find((one) => one.question.rules === rules))?.question ?? { rules };
    return new Promise((done) => {
      this.#waits.add({ client, destination, host, question, done });
      if (!same && !question.shown?.hosts.has(host)) this.#askSoon(question);
      this.#nextCheck ??= setTimeout(() => this.dropClosed(), CHECK_CLOSED_MS).unref();
    });
  }

  /** Refuses the waiting connections whose program has closed them or has ended, so that what they sent is dropped. */
  dropClosed(): void {
    clearTimeout(this.#nextCheck);
    this.#nextCheck = undefined;
    if (this.#waits.size === 0) return;
    const closed = new Set(this.closedAmong([...this.#waits].map(({ client }) => client)));
    for (const wait of this.#waits) if (closed.has(wait.client)) this.#end(wait, CLOSED);
    this.#nextCheck = setTimeout(() => this.dropClosed(), CHECK_CLOSED_MS).unref();
  }

  #waitsOf(question: Question): Wait[] {
    return [...this.#waits].filter((one) => one.question === question);
  }

  #end(wait: Wait, outcome: PermissionOutcome): void {
    this.#waits.delete(wait);
    if (this.#waitsOf(wait.question).length === 0) wait.question.shown?.withdrawal.abort();
    wait.done(outcome);
  }

  #askSoon(question: Question): void {
    const { timer, since = performance.now() } = question.gathering ?? {};
    clearTimeout(timer);
    const delay = Math.min(GATHER_MS, since + MAX_GATHER_MS - performance.now());
    question.gathering = { since, timer: setTimeout(() => void this.#ask(question), Math.max(delay, 0)) };
  }

  /** A question is never changed under the user's eyes. One with more hosts takes its place. */
  async #ask(question: Question): Promise<void> {
    question.gathering = undefined;
    this.dropClosed();
    const waits = this.#waitsOf(question);
    if (waits.every(({ host }) => question.shown?.hosts.has(host))) return;
    question.shown?.withdrawal.abort();
    const shown = (question.shown = {
      hosts: new Set(waits.map(({ host }) => host)),
      withdrawal: new AbortController(),
    });
    const destinations = waits.map(({ destination }) => destination);
    const outcome = await question.rules.askAboutHosts(destinations, shown.withdrawal.signal);
    // Of a question that has been replaced, only an answer that the user gave at that moment counts.
    if (question.shown === shown) question.shown = undefined;
    else if (outcome.by !== "user") return;
    if (outcome.verdict === "allow") this.dropClosed();
    for (const wait of this.#waitsOf(question)) if (shown.hosts.has(wait.host)) this.#end(wait, outcome);
  }
}
