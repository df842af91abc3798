// Keeps the link on a job's card current. It is the latest printed local address at which something listens.
import { listeningPorts } from "../files/tcp-table";
import type { Subscription } from "./emitter";
import type { LiveCommand, LiveCommands } from "./live-commands";
import { isListening } from "./socket";

const LOCAL_URL =
  /https?:\/\/(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::\d{1,5})?(?:\/[\w\-./?=&%#~+]*)?(?![\w@:-]|\.\w)/g;
const CHECK_MS = 1000;
const MAX_PORTS = 8;

interface Address {
  url: string;
  port: number;
}

/** What has been found in the output of one command. */
interface Printed {
  /** One address for each port, the latest first. */
  addresses: Address[];
  /** The lines that were last searched. */
  lines: string[];
  /** How far the job's whole output has been searched. */
  searchedTo: number;
}

export class JobLinks {
  readonly #printed = new WeakMap<LiveCommand, Printed>();
  readonly #subscription: Subscription;
  readonly #timer = setInterval(() => this.#checkSoon(), CHECK_MS).unref();
  #isChecking = false;

  constructor(private readonly commands: LiveCommands) {
    this.#subscription = commands.onChange((live) => {
      const printed = this.#printedBy(live);
      const fresh = live.lines.filter((line) => !printed.lines.includes(line));
      printed.lines = live.lines;
      if (this.#search(live, fresh.join("\n"))) this.#checkSoon();
    });
  }

  dispose(): void {
    clearInterval(this.#timer);
    this.#subscription.dispose();
  }

  #printedBy(live: LiveCommand): Printed {
    const printed = this.#printed.get(live) ?? { addresses: [], lines: [], searchedTo: 0 };
    this.#printed.set(live, printed);
    return printed;
  }

  /** Returns whether `text` has an address. One on the port of the current link is ignored: it is a logged request. */
  #search(live: LiveCommand, text: string): boolean {
    const printed = this.#printedBy(live);
    const found = (text.match(LOCAL_URL) ?? [])
      .map((url) => url.replace(/0\.0\.0\.0|\[::\]/, "localhost").replace(/\.$/, ""))
      .filter((url) => URL.canParse(url))
      .map((url) => ({ url, port: portOf(url) }))
      .filter(({ port }) => !live.url || port !== portOf(live.url));
    const byPort = new Map<number, Address>();
    for (const address of [...found, ...printed.addresses])
      if (!byPort.has(address.port)) byPort.set(address.port, address);
    printed.addresses = [...byPort.values()].slice(0, MAX_PORTS);
    return found.length > 0;
  }

  #checkSoon(): void {
    if (this.#isChecking) return;
    this.#isChecking = true;
    void this.#check().finally(() => (this.#isChecking = false));
  }

  async #check(): Promise<void> {
    const jobs = this.commands.all.filter(({ job }) => job);
    await Promise.all(jobs.filter(({ url }) => !url).map((live) => this.#searchOutput(live)));
    const ports = jobs.flatMap((live) => this.#printedBy(live).addresses.map(({ port }) => port));
    const listening = ports.length > 0 ? await listeningAmong(ports) : [];
    for (const live of jobs) {
      const url = this.#printedBy(live).addresses.find(({ port }) => listening.includes(port))?.url;
      if (url !== live.url) this.commands.change(live, { url });
    }
  }

  /** A server reports only a job's last lines, and an address may have scrolled past them between two reports. */
  async #searchOutput(live: LiveCommand): Promise<void> {
    const printed = this.#printedBy(live);
    // A process that was started with `&` may have printed its address before its command ended.
    const id = live.decided.leftBy ?? live.decided.id;
    const part = await live.peer?.readOutput({ id, from: printed.searchedTo }).catch(() => undefined);
    if (!part) return;
    printed.searchedTo = part.next;
    this.#search(live, part.text + part.pending);
  }
}

function portOf(url: string): number {
  const { port, protocol } = new URL(url);
  return Number(port || (protocol === "https:" ? 443 : 80));
}

/** Linux lists its listening ports. Elsewhere only a connection tells, and the listener may notice and log that. */
async function listeningAmong(ports: number[]): Promise<number[]> {
  if (process.platform === "linux") return [...listeningPorts("self").keys()].filter((port) => ports.includes(port));
  const accepted = await Promise.all(
    ports.map((port) => isListening({ host: "localhost", port, autoSelectFamily: true })),
  );
  return ports.filter((_, index) => accepted[index]);
}
