// Decides each connection that leaves the sandbox: finds the command behind it, and asks the user where it must.
import type { Socket } from "node:net";
import type { PermissionOutcome } from "../../protocol/events";
import { entryFor, isListed, type Destination } from "../../settings/hosts";
import type { Backend, NetworkRules } from "../backend";
import { HostQuestions, type HostRules } from "./host-questions";
import { isBrowsersOwnTraffic } from "./telemetry";

/** How many commands that have ended are remembered, for the processes that they left running. */
const REMEMBERED_COMMANDS = 64;

/** A command inside, as the network knows it. */
export class ConnectingCommand {
  /** The leader of its processes. */
  leader?: number;
  running = true;
  /** For each host that it had to be asked about, what came of that last. */
  readonly outcomes = new Map<string, PermissionOutcome>();
  /** The allowed hosts that could not be reached, each with the reason. */
  readonly unreachable = new Map<string, string>();
  /** Each name that it has looked up, and whether a connection to that has followed. */
  readonly lookups = new Map<string, boolean>();
  /** The hosts that were refused unasked, as a browser's own traffic. */
  readonly refusedUnasked = new Set<string>();
  #waits = 0;

  constructor(
    readonly rules: HostRules,
    /** Whether it is a job, or has outlived its call. */
    readonly isInBackground: () => boolean,
  ) {}

  countWait(change: 1 | -1): void {
    const wasWaiting = this.#waits > 0;
    this.#waits += change;
    if (wasWaiting !== this.#waits > 0) this.rules.onWaiting(!wasWaiting);
  }
}

export class Connections implements NetworkRules {
  /** Oldest first. */
  #commands: ConnectingCommand[] = [];
  readonly #questions = new HostQuestions((clients) => this.backend()?.closedAmong(clients) ?? clients);
  readonly #untold = new Set<string>();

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

  end(command: ConnectingCommand): void {
    this.#questions.dropClosed();
    command.running = false;
  }

  decide(destination: Destination, client: Socket): Promise<boolean> {
    for (const { lookups } of this.#commands) if (lookups.has(destination.name)) lookups.set(destination.name, true);
    return this.#decide(destination, client).catch(() => false);
  }

  async allowedHosts(): Promise<string[]> {
    const byChat = new Map(this.#commands.map(({ rules }) => [rules.chat, rules]));
    return (await Promise.all([...byChat.values()].map((rules) => rules.allowedHosts()))).flat();
  }

  onLookup(name: string): void {
    const { lookups } = this.#likely ?? {};
    if (!lookups?.has(name)) lookups?.set(name, false);
  }

  onUnreachable(destination: Destination, why: string): void {
    this.#likely?.unreachable.set(entryFor(destination), why);
  }

  note(text: string): void {
    this.#untold.add(text);
  }

  /** The notes that are about no one command, and that no reply has told yet. */
  takeNotes(): string[] {
    const notes = [...this.#untold];
    this.#untold.clear();
    return notes;
  }

  /** The command that a connection is most likely from. */
  get #likely(): ConnectingCommand | undefined {
    return this.#commands.findLast(({ running }) => running) ?? this.#commands.at(-1);
  }

  async #decide(destination: Destination, client: Socket): Promise<boolean> {
    const likely = this.#likely;
    if (!likely) return false;
    // Finding the process is slow, and with one chat it makes no difference to a listed host.
    const isOneChat = this.#commands.every(({ rules }) => rules.chat === likely.rules.chat);
    if (isOneChat && isListed(await likely.rules.allowedHosts(), destination)) return true;

    const { leader, program = "" } = this.backend()?.processBehind(client) ?? {};
    const command = this.#commands.findLast((one) => leader !== undefined && one.leader === leader) ?? likely;
    if (isListed(await command.rules.allowedHosts(), destination)) return true;
    const host = entryFor(destination);
    if (isBrowsersOwnTraffic(program, host)) {
      command.refusedUnasked.add(host);
      return false;
    }
    const earlier = command.outcomes.get(host);
    if (earlier?.verdict === "deny" && earlier.by === "user") return false;

    // A call that waits for a server of its own, which waits for the answer, must not time out, and should know why.
    const isAwaited = (one: ConnectingCommand): boolean =>
      one.running && !one.isInBackground() && one.rules.chat === command.rules.chat;
    const affected = new Set([command, ...this.#commands.filter(isAwaited)]);
    for (const one of affected) one.countWait(1);
    const outcome = await this.#questions.wait(destination, client, command.rules);
    for (const one of affected) one.outcomes.set(host, outcome);
    for (const one of affected) one.countWait(-1);
    // What was added to the settings meanwhile may be for another of the hosts.
    return outcome.verdict === "allow" && (outcome.by === "user" || this.#decide(destination, client));
  }
}
