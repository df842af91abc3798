// Forwards loopback ports between the user's network and the sandbox's, in both directions.
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { listeningPorts, socketCount } from "../../files/tcp-table";
import { listed } from "../../protocol/permissions";
import { openIdleConnections } from "./idle-connections";
import type { Relay } from "./relay";
import { forward } from "./sockets";

const POLL_MS = 100;
/** A socket that opens while another closes leaves the count as it was, so the tables are read this often anyway. */
const RESCAN_MS = 3000;
/** A command can listen on any number of ports, and each costs the server two descriptors. */
const MAX_PORTS = 256;
const MAX_NAMED_PORTS = 5;

async function listenOutside(host: string, port: number): Promise<Server> {
  const server = createServer().listen({ host, port, ipv6Only: true });
  await once(server, "listening");
  return server.on("error", () => {}).unref();
}

/** The ports of one side that the server listens on at the other. */
class Forwarder {
  /** The wanted ports that are not forwarded, since there are too many. */
  #leftOut: number[] = [];
  readonly #forwarded = new Map<number, { host: string; servers: Server[] }>();

  constructor(
    private readonly listen: (host: string, port: number) => Promise<Server>,
    private readonly connect: (host: string, port: number, client: Socket) => Promise<Socket>,
    /** Called when a port is left out that was not before, with all that are. */
    private readonly onLeftOut: (ports: number[]) => void,
  ) {}

  has(port: number): boolean {
    return this.#forwarded.has(port);
  }

  /** `wanted` gives each port with the address at which it really listens. */
  async update(wanted: Map<number, string>): Promise<void> {
    for (const [port, { host, servers }] of this.#forwarded) {
      if (wanted.get(port) === host) continue;
      for (const server of servers) server.close();
      this.#forwarded.delete(port);
    }
    const leftOut: number[] = [];
    for (const [port, host] of wanted) {
      if (this.has(port)) continue;
      if (this.#forwarded.size >= MAX_PORTS) {
        leftOut.push(port);
        continue;
      }
      // `localhost` can mean either address. One may be missing or taken, and a low port may be forbidden.
      const serving = ["127.0.0.1", "::1"].map(async (address) => {
        const server = Object.assign(await this.listen(address, port), { allowHalfOpen: true });
        return server.on("connection", (client) => void forward(client, () => this.connect(host, port, client)));
      });
      const servers = (await Promise.allSettled(serving)).flatMap((one) =>
        one.status === "fulfilled" ? one.value : [],
      );
      if (servers.length > 0) this.#forwarded.set(port, { host, servers });
    }
    if (leftOut.some((port) => !this.#leftOut.includes(port))) this.onLeftOut(leftOut);
    this.#leftOut = leftOut;
  }
}

function limitNote(ports: number[], whose: string, reach: string): string {
  const numbers = listed(ports.sort((a, b) => a - b).map(String), MAX_NAMED_PORTS);
  return `${MAX_PORTS} ports ${whose} are forwarded, which is the limit. So ${reach} ${numbers} until others close`;
}

interface PortsOptions {
  relay: Relay;
  holderPid: number;
  /** It listens inside, and is not for the user. */
  proxyPort: number;
  /** Connects to a port of the user's for a program inside, if that is allowed. */
  connectOutside(host: string, port: number, client: Socket): Promise<Socket>;
  note(text: string): void;
  /** Whether anything runs inside that could open a port or connect to one. */
  isBusy(): boolean;
}

export class Ports {
  /** Ports that listen inside, offered on the user's loopback. */
  readonly #published: Forwarder;
  /** The user's ports, offered inside. A connection to one is filtered like one to any other host. */
  readonly #mirrored: Forwarder;
  readonly #timer = setInterval(() => this.#poll(), POLL_MS).unref();
  #counts = { inside: "", outside: "" };
  #usersPortsAtLastScan = new Map<number, string>();
  #scannedAt = 0;
  #serverSeenAt = -Infinity;
  #scanning?: Promise<void>;
  #closed = false;
  #idleConnections?: Promise<() => void>;

  constructor(private readonly options: PortsOptions) {
    const { relay } = options;
    this.#published = new Forwarder(
      listenOutside,
      (host, port) => relay.connect(host, port),
      (ports) => options.note(limitNote(ports, "of the sandbox", "the user's browser cannot reach")),
    );
    this.#mirrored = new Forwarder(
      (host, port) => relay.listen(host, port),
      (...args) => options.connectOutside(...args),
      (ports) => options.note(limitNote(ports, "of the user's", "commands in the sandbox cannot reach")),
    );
  }

  /** Whether a program inside listens, or did in the last minute. */
  get hadServerLately(): boolean {
    return performance.now() - this.#serverSeenAt < 60_000;
  }

  isPublished(port: number): boolean {
    return this.#published.has(port);
  }

  /**
   * Before a command: a port that the user has just opened or closed must be so inside too. A command may try to
   * connect only once, so this compares the ports themselves, and not the count of sockets.
   */
  async refresh(): Promise<void> {
    if (this.#usersPortsAtLastScan.size > 0) await (this.#idleConnections ??= openIdleConnections());
    await this.#scanning;
    await (isDeepStrictEqual(this.#usersPorts(), this.#usersPortsAtLastScan) ? this.#scanning : this.#scan());
  }

  /** Publishes at once what has begun to listen inside. */
  async publish(): Promise<void> {
    await this.#scanning;
    if (socketCount(this.options.holderPid) !== this.#counts.inside) await this.#scan();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    void this.#idleConnections?.then((close) => close());
    void Promise.resolve(this.#scanning).then(() => this.#scan());
  }

  /** What listens on the user's loopback, less the ports that are published there. */
  #usersPorts(): Map<number, string> {
    const isUsers = (port: number): boolean => port !== this.options.proxyPort && !this.#published.has(port);
    return new Map([...listeningPorts("self")].filter(([port]) => isUsers(port)));
  }

  #poll(): void {
    const isStale = (): boolean =>
      socketCount("self") !== this.#counts.outside || performance.now() - this.#scannedAt > RESCAN_MS;
    if (socketCount(this.options.holderPid) !== this.#counts.inside || (this.options.isBusy() && isStale())) {
      void this.#scan();
    }
  }

  /** One scan runs at a time, so a port of our own is never taken for the other side's. */
  #scan(): Promise<void> {
    return (this.#scanning ??= this.#update().finally(() => (this.#scanning = undefined)));
  }

  async #update(): Promise<void> {
    const { holderPid, proxyPort } = this.options;
    // While those are opened, the server itself listens on two ports.
    await this.#idleConnections;
    this.#counts = { inside: socketCount(holderPid), outside: socketCount("self") };
    this.#scannedAt = performance.now();
    const none = new Map<number, string>();
    const [inside, outside] = this.#closed ? [none, none] : [listeningPorts(holderPid), this.#usersPorts()];
    this.#usersPortsAtLastScan = new Map(outside);
    for (const port of inside.keys()) if (port === proxyPort || this.#mirrored.has(port)) inside.delete(port);
    if (inside.size > 0) this.#serverSeenAt = performance.now();
    // Where both sides listen on a port, each keeps its own.
    for (const port of [...inside.keys()].filter((one) => outside.has(one)))
      for (const side of [inside, outside]) side.delete(port);
    await Promise.all([this.#published.update(inside), this.#mirrored.update(outside)]);
  }
}
