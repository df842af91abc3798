// Gives each name that is looked up inside a loopback address of its own, and listens there. The address that a program
// then connects to tells which name it meant.
import type { Server, Socket } from "node:net";
import { noteOf, type SandboxNote } from "../../protocol/sandbox-note";
import { listedPorts, WEB_PORTS } from "../../settings/hosts";
import type { NetworkRules } from "../backend";

/** Each costs the server at least two descriptors. */
const MAX_NAMES = 512;
/** 127.64.0.0, far from the addresses that programs choose for themselves. */
const FIRST_ADDRESS = 0x7f400000;
const ADDRESSES = 2 ** 22;
/**
 * SQL Server, Oracle, MySQL, PostgreSQL, AMQP, Redis, Supabase's pool and MongoDB. While a listener is open, no command can
 * bind its port on all addresses. So these are open for only `TRIAL_MS` after a lookup, and close at once for a website.
 */
const DATABASE_PORTS = [1433, 1521, 3306, 5432, 5671, 5672, 6379, 6380, 6543, 27017];
const TRIAL_MS = 5000;
/** Each takes a reading of the table of sockets. */
const MAX_CHECKED_NAMES = 4;

interface Name {
  address: string;
  /** A listener is undefined if its port was taken. */
  listeners: Map<number, Promise<Server | undefined>>;
  /** The ports of `DATABASE_PORTS` that are open on trial. */
  onTrial: Set<number>;
  trialEnd?: NodeJS.Timeout;
  /** The ports on which the server has taken a connection. */
  reached: Set<number>;
  /** Whether a connection has followed the latest lookup. */
  wasReached: boolean;
}

interface NamesOptions {
  rules: Pick<NetworkRules, "allowedHosts" | "onLookup" | "note">;
  listen(address: string, port: number): Promise<Server>;
  portsInUseAt(address: string): number[];
  hadServerLately(): boolean;
  onConnection(name: string, port: number, client: Socket): void;
}

export class Names {
  readonly #names = new Map<string, Name>();
  #addressesGiven = 0;

  constructor(private readonly options: NamesOptions) {}

  get isListening(): boolean {
    return [...this.#names.values()].some(({ listeners }) => listeners.size > 0);
  }

  nameAt(address: string): string | undefined {
    return [...this.#names].find(([, one]) => one.address === address)?.[0];
  }

  /** Resolves once the name's ports listen. Undefined if too many names are in use. */
  async addressOf(name: string): Promise<string | undefined> {
    const { rules } = this.options;
    const known = this.#names.get(name) ?? this.#add(name);
    if (!known) return undefined;
    rules.onLookup(name);
    for (const port of WEB_PORTS) this.#listen(name, known, port);
    const listed = listedPorts(await rules.allowedHosts(), name);
    for (const port of listed) this.#listen(name, known, port);
    for (const port of listed) known.onTrial.delete(port);
    known.wasReached = false;
    this.#startTrial(name, known);
    await Promise.all(known.listeners.values());
    return known.address;
  }

  /** Call it when no program runs that could have kept an address. */
  stopListening(): void {
    for (const known of this.#names.values()) this.#close(known, known.listeners.keys());
  }

  /** See `Backend.notesOnNames`. */
  notesOn(names: string[], errors: string): SandboxNote[] {
    const isRefusal = /connection refused|ECONNREFUSED|(can.t|couldn.t|could not|failed to) connect/i.test(errors);
    const ofNames = names.slice(-MAX_CHECKED_NAMES).flatMap((name) => {
      const known = this.#names.get(name);
      if (!known) return [];
      const isOurs = (port: number): boolean => known.reached.has(port) || known.listeners.has(port);
      // Reading the table is slow, so it needs a sign.
      const mayBeAstray = !known.wasReached || this.options.hadServerLately();
      const astray = mayBeAstray ? this.options.portsInUseAt(known.address).find((port) => !isOurs(port)) : undefined;
      if (astray !== undefined)
        return noteOf(
          `the connection to ${name}:${astray} did not leave the sandbox. It reached a server in there that listens on that port of all addresses`,
          "Have that server listen on 127.0.0.1",
        );
      return isRefusal && (!known.wasReached || errors.includes(name) || errors.includes(known.address))
        ? noteOf(
            `in the sandbox a connection to ${name} is refused on a port that is not expected for it`,
            `The user can add ${name}:PORT to bashMcp.hosts, or you can run the command with outside: true, which asks them`,
          )
        : [];
    });
    const ports = /EADDRINUSE|address already in use/i.test(errors) ? this.#portsTaken() : [];
    const ofPorts = `in the sandbox these ports are kept for connections to other hosts just now: ${ports.join(", ")}. A server can have one of them on 127.0.0.1, but not on all addresses`;
    return ports.length > 0 ? [...ofNames, noteOf(ofPorts)] : ofNames;
  }

  #portsTaken(): number[] {
    const all = [...this.#names.values()].flatMap(({ listeners }) => [...listeners.keys()]);
    return [...new Set(all)].filter((port) => !WEB_PORTS.includes(port));
  }

  #add(name: string): Name | undefined {
    if (this.#names.size >= MAX_NAMES)
      for (const [other, { listeners }] of this.#names) if (listeners.size === 0) this.#names.delete(other);
    if (this.#names.size >= MAX_NAMES) {
      this.options.rules.note(
        `in the sandbox ${MAX_NAMES} names have been looked up, which is the limit. Lookups of others fail until nothing runs there`,
      );
      return undefined;
    }
    const number = FIRST_ADDRESS + 1 + (this.#addressesGiven++ % (ADDRESSES - 2));
    const address = [24, 16, 8, 0].map((shift) => (number >> shift) & 255).join(".");
    const known: Name = { address, listeners: new Map(), onTrial: new Set(), reached: new Set(), wasReached: false };
    this.#names.set(name, known);
    return known;
  }

  #startTrial(name: string, known: Name): void {
    for (const port of DATABASE_PORTS.filter((one) => !known.listeners.has(one))) {
      known.onTrial.add(port);
      this.#listen(name, known, port);
    }
    clearTimeout(known.trialEnd);
    known.trialEnd = setTimeout(() => this.#close(known, known.onTrial), TRIAL_MS).unref();
  }

  #listen(name: string, known: Name, port: number): void {
    if (known.listeners.has(port)) return;
    const accept = (client: Socket): void => {
      known.wasReached = true;
      known.reached.add(port);
      known.onTrial.delete(port);
      if (WEB_PORTS.includes(port)) this.#close(known, known.onTrial);
      this.options.onConnection(name, port, client);
    };
    const listening = this.options.listen(known.address, port).then(
      (server) => Object.assign(server, { allowHalfOpen: true }).on("connection", accept),
      () => void known.listeners.delete(port),
    );
    known.listeners.set(port, listening);
  }

  #close({ listeners, onTrial }: Name, ports: Iterable<number>): void {
    for (const port of [...ports]) {
      void listeners.get(port)?.then((server) => server?.close());
      listeners.delete(port);
      onTrial.delete(port);
    }
  }
}
