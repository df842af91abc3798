// Decides each connection that leaves the sandbox: finds the command behind it, and asks the user where it must.
import type { Socket } from "node:net";
import { entryFor, isListed, type Destination } from "./hosts";
import type { PlaceRequest } from "../shell/execution";

/** How many commands that have ended are remembered, for the processes that they left running. */
const REMEMBERED_COMMANDS = 64;
/** A command that tries more hosts than this at once is refused the rest, so that it cannot flood the user. */
const MAX_OPEN_QUESTIONS = 16;

/** A command inside, as the network knows it. */
export class NetworkUser {
  /** The process session that it runs in. */
  session?: number;
  running = true;
  /** Whether the user has been asked about a host, and has allowed it. */
  gotApproval = false;
  readonly refusedHosts = new Set<string>();
  #waits = 0;

  constructor(readonly request: Pick<PlaceRequest, "chat" | "allowedHosts" | "askAboutHost" | "onWaiting">) {}

  async waitFor(answer: Promise<boolean>): Promise<boolean> {
    if (this.#waits++ === 0) this.request.onWaiting(true);
    try {
      const allowed = await answer;
      this.gotApproval ||= allowed;
      return allowed;
    } finally {
      if (--this.#waits === 0) this.request.onWaiting(false);
    }
  }
}

interface HostQuestion {
  answer: Promise<boolean>;
  withdraw: AbortController;
  clients: Set<Socket>;
}

export class Connections {
  /** Oldest first. */
  #users: NetworkUser[] = [];
  readonly #questions = new Map<string, HostQuestion>();

  constructor(private readonly sessionBehind: (client: Socket) => number | undefined) {}

  get hasRunningCommand(): boolean {
    return this.#users.some(({ running }) => running);
  }

  add(user: NetworkUser): void {
    const forgotten = this.#users.length - REMEMBERED_COMMANDS;
    if (forgotten > REMEMBERED_COMMANDS) this.#users = this.#users.filter((one, i) => one.running || i >= forgotten);
    this.#users.push(user);
  }

  /** Never rejects: a connection that cannot be decided is refused. */
  allows(destination: Destination, client: Socket): Promise<boolean> {
    return this.#decide(destination, client).catch(() => false);
  }

  async #decide(destination: Destination, client: Socket): Promise<boolean> {
    const likely = this.#users.findLast(({ running }) => running) ?? this.#users.at(-1);
    if (!likely) return false;
    // Finding the process is slow, and with one chat it makes no difference to a listed host.
    const isOneChat = this.#users.every(({ request }) => request.chat === likely.request.chat);
    if (isOneChat && isListed(await likely.request.allowedHosts(), destination)) return true;

    const session = this.sessionBehind(client);
    const user = this.#users.findLast((one) => session !== undefined && one.session === session) ?? likely;
    if (isListed(await user.request.allowedHosts(), destination)) return true;
    const host = entryFor(destination);
    if (user.refusedHosts.has(host) || client.destroyed) return false;

    // A command that waits for a server of its own, which waits for the answer, must not time out either.
    const waiting = new Set([
      user,
      ...this.#users.filter((one) => one.running && one.request.chat === user.request.chat),
    ]);
    const question = this.#questionAbout(host, user, client);
    const answer = question?.answer ?? Promise.resolve(false);
    const [allowed = false] = await Promise.all([...waiting].map((one) => one.waitFor(answer)));
    if (!allowed && !question?.withdraw.signal.aborted) for (const one of waiting) one.refusedHosts.add(host);
    return allowed;
  }

  /** One question serves all of a chat's connections to a host. It is withdrawn when the last of them has gone. */
  #questionAbout(host: string, { request }: NetworkUser, client: Socket): HostQuestion | undefined {
    const key = JSON.stringify([request.chat, host]);
    let question = this.#questions.get(key);
    if (!question || question.withdraw.signal.aborted) {
      if (this.#questions.size >= MAX_OPEN_QUESTIONS) return undefined;
      const withdraw = new AbortController();
      const answer = request.askAboutHost(host, withdraw.signal).finally(() => {
        if (this.#questions.get(key)?.withdraw === withdraw) this.#questions.delete(key);
      });
      this.#questions.set(key, (question = { answer, withdraw, clients: new Set() }));
    }
    const { clients, withdraw, answer } = question;
    const leave = (): void => {
      if (clients.delete(client) && clients.size === 0) withdraw.abort();
    };
    const forget = (): void => void client.off("close", leave);
    clients.add(client);
    client.once("close", leave);
    answer.then(forget, forget);
    return question;
  }
}
