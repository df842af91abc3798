// Decides each connection that leaves the sandbox: finds the command behind it, and asks the user where it must.
import type { Socket } from "node:net";
import type { PermissionOutcome } from "../../protocol/events";
import { entryFor, isListed, type Destination } from "../../settings/hosts";
import type { Backend, NetworkRules } from "../backend";
import { HostQuestions, type HostRules } from "./host-questions";
import { isChromium, isChromiumsHost } from "./telemetry";

/** At least this many commands that have ended are remembered, for the processes that they left running. */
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
  readonly lookedUp = new Set<string>();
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
    return this.#decide(destination, client).catch(() => false);
  }

  async allowedHosts(): Promise<string[]> {
    return (await Promise.all(this.#likelySources.map(({ rules }) => rules.allowedHosts()))).flat();
  }

  /** Finding out whose a query is would take longer than answering it. */
  onLookup(name: string): void {
    for (const { running, lookedUp } of this.#commands) if (running) lookedUp.add(name);
  }

  onUnreachable(destination: Destination, client: Socket, why: string): void {
    this.#sourcesOf(client).commands[0]?.unreachable.set(entryFor(destination), why);
  }

  isClosed(client: Socket): boolean {
    return this.backend()?.closedAmong([client]).length !== 0;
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

  /** The commands that run, and each chat's latest, which stands for what the chat has left running. */
  get #likelySources(): ConnectingCommand[] {
    const latest = new Map(this.#commands.map((one) => [one.rules.chat, one]));
    return [...new Set([...this.#commands.filter(({ running }) => running), ...latest.values()])];
  }

  /** The commands that a connection may be from, the likeliest first. A daemon works for whichever runs. */
  #sourcesOf(client: Socket): { commands: ConnectingCommand[]; program?: string } {
    const { leaders = [], program } = this.backend()?.processBehind(client) ?? {};
    const latestFirst = this.#commands.toReversed();
    const owner = latestFirst.find(({ leader }) => leader !== undefined && leaders.includes(leader));
    const running = latestFirst.filter((one) => one.running);
    return { commands: owner ? [owner] : running.length > 0 ? running : latestFirst.slice(0, 1), program };
  }

  async #decide(destination: Destination, client: Socket): Promise<boolean> {
    const firstNotAllowed = async (commands: ConnectingCommand[]): Promise<ConnectingCommand | undefined> => {
      const hosts = await Promise.all(commands.map(({ rules }) => rules.allowedHosts()));
      return commands.find((_, i) => !isListed(hosts[i] ?? [], destination));
    };
    // Finding the process is slow, and makes no difference to a host that all may reach.
    if (!(await firstNotAllowed(this.#likelySources))) return this.#commands.length > 0;

    const { commands, program } = this.#sourcesOf(client);
    const command = await firstNotAllowed(commands);
    if (!command) return true;
    const host = entryFor(destination);
    // A connection that is closed already has no program any more.
    if (isChromiumsHost(host) && (program === undefined ? this.isClosed(client) : isChromium(program))) {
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
    if (outcome.verdict === "deny") return false;
    // What was added to the settings meanwhile may be for another of the hosts.
    return outcome.by === "user" ? true : this.#decide(destination, client);
  }
}
