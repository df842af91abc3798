// Decides each connection that leaves the sandbox: finds the command behind it, and asks the user where it must.
import type { Socket } from "node:net";
import type { PermissionOutcome } from "../protocol/events";
import { entryFor, isListed, type Destination } from "../settings/hosts";
import type { Backend } from "./backend";

/** How many commands that have ended are remembered, for the processes that they left running. */
const REMEMBERED_COMMANDS = 64;
/** A command that tries more hosts than this at once is refused the rest, so that it cannot flood the user. */
const MAX_OPEN_QUESTIONS = 16;
/** How often to look whether the connections that wait for an answer are still wanted. */
const CHECK_CLOSED_MS = 200;

/** What the server says of one command's connections. */
export interface HostRules {
  chat: string;
  /** The hosts that this chat may connect to unasked, as they are now. */
  allowedHosts(): Promise<readonly string[]>;
  /**
   * It is called once for all of a chat's connections that wait for a host, and not again for a command that was denied
   * it. It may be called after the command has ended, for a process that it left running. `signal` aborts when nothing
   * waits any more.
   */
  askAboutHost(destination: Destination, signal: AbortSignal): Promise<PermissionOutcome>;
  /** Called with true when the command starts to wait for such an answer, and with false when it no longer waits. */
  onWaiting(waiting: boolean): void;
}

/** A command inside, as the network knows it. */
export class ConnectingCommand {
  /** The leader of its processes. */
  leader?: number;
  running = true;
  /** For each host that it had to be asked about, what came of that last. */
  readonly outcomes = new Map<string, PermissionOutcome>();
  #waits = 0;

  constructor(readonly rules: HostRules) {}

  countWait(change: 1 | -1): void {
    const wasWaiting = this.#waits > 0;
    this.#waits += change;
    if (wasWaiting !== this.#waits > 0) this.rules.onWaiting(!wasWaiting);
  }
}

/** One question serves all of a chat's connections to a host. It is withdrawn when the last of them has gone. */
interface HostQuestion {
  withdrawal: AbortController;
  /** Each connection that waits, with the function that ends its wait. */
  waiting: Map<Socket, (outcome: PermissionOutcome) => void>;
}

const CLOSED: PermissionOutcome = { verdict: "deny", by: "cancel" };
const TOO_MANY: PermissionOutcome = {
  verdict: "deny",
  by: "nobody",
  why: `${MAX_OPEN_QUESTIONS} other hosts wait for an answer`,
};

export class Connections {
  /** Oldest first. */
  #commands: ConnectingCommand[] = [];
  readonly #questions = new Map<string, HostQuestion>();
  #nextCheck?: NodeJS.Timeout;

  constructor(private readonly backend: () => Backend | undefined) {}

  get hasRunningCommand(): boolean {
    return this.#commands.some(({ running }) => running);
  }

  add(command: ConnectingCommand): void {
    const forgotten = this.#commands.length - REMEMBERED_COMMANDS;
    if (forgotten > REMEMBERED_COMMANDS)
      this.#commands = this.#commands.filter((one, i) => one.running || i >= forgotten);
    this.#commands.push(command);
  }

  /** Resolves to whether the connection may go on. Never rejects: one that cannot be decided is refused. */
  decide(destination: Destination, client: Socket): Promise<boolean> {
    return this.#decide(destination, client).catch(() => false);
  }

  /** Refuses the waiting connections whose program has closed them or has ended, so that what they sent is dropped. */
  dropClosed(): void {
    clearTimeout(this.#nextCheck);
    const waiting = new Map([...this.#questions.values()].flatMap(({ waiting }) => [...waiting]));
    if (waiting.size === 0) return;
    for (const client of this.#closedAmong([...waiting.keys()])) waiting.get(client)?.(CLOSED);
    this.#nextCheck = setTimeout(() => this.dropClosed(), CHECK_CLOSED_MS).unref();
  }

  #closedAmong(clients: Socket[]): Socket[] {
    return this.backend()?.closedAmong(clients) ?? clients;
  }

  async #decide(destination: Destination, client: Socket): Promise<boolean> {
    const likely = this.#commands.findLast(({ running }) => running) ?? this.#commands.at(-1);
    if (!likely) return false;
    // Finding the process is slow, and with one chat it makes no difference to a listed host.
    const isOneChat = this.#commands.every(({ rules }) => rules.chat === likely.rules.chat);
    if (isOneChat && isListed(await likely.rules.allowedHosts(), destination)) return true;

    const leader = this.backend()?.leaderBehind(client);
    const command = this.#commands.findLast((one) => leader !== undefined && one.leader === leader) ?? likely;
    if (isListed(await command.rules.allowedHosts(), destination)) return true;
    const earlier = command.outcomes.get(entryFor(destination));
    if (earlier?.verdict === "deny" && earlier.by === "user") return false;

    const { verdict, by } = await this.#waitForAnswer(destination, client, command);
    // A host that was added to the settings meanwhile may be for another connection's port alone.
    return verdict === "allow" && (by === "user" || this.#decide(destination, client));
  }

  #waitForAnswer(destination: Destination, client: Socket, command: ConnectingCommand): Promise<PermissionOutcome> {
    const { chat } = command.rules;
    const host = entryFor(destination);
    const key = JSON.stringify([chat, host]);
    // A command that waits for a server of its own, which waits for the answer, must not time out either.
    const affected = new Set([command, ...this.#commands.filter((one) => one.running && one.rules.chat === chat)]);
    const known = this.#questions.get(key);
    const question: HostQuestion = known ?? { withdrawal: new AbortController(), waiting: new Map() };
    return new Promise((done) => {
      const endWait = (outcome: PermissionOutcome): void => {
        question.waiting.delete(client);
        for (const one of affected) one.outcomes.set(host, outcome);
        for (const one of affected) one.countWait(-1);
        if (question.waiting.size === 0) this.#questions.delete(key);
        if (question.waiting.size === 0 && outcome === CLOSED) question.withdrawal.abort();
        done(outcome);
      };
      for (const one of affected) one.countWait(1);
      if (!known && this.#questions.size >= MAX_OPEN_QUESTIONS) return endWait(TOO_MANY);
      question.waiting.set(client, endWait);
      if (known) return;
      this.#questions.set(key, question);
      this.dropClosed();
      if (question.waiting.size > 0) void this.#ask(question, destination, command.rules);
    });
  }

  async #ask({ withdrawal, waiting }: HostQuestion, destination: Destination, rules: HostRules): Promise<void> {
    const outcome = await rules.askAboutHost(destination, withdrawal.signal);
    if (outcome.verdict === "allow") this.dropClosed();
    for (const endWait of waiting.values()) endWait(outcome);
  }
}
