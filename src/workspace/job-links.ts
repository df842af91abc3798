// Keeps the link on a job's card current. It is the latest printed local address at which something listens.
import { listeningPorts } from "../files/tcp-table";
import type { Subscription } from "./emitter";
import type { LiveCommand, LiveCommands } from "./live-commands";
import { addressesIn, couldBe, hasGaps } from "./local-addresses";
import { isListening } from "./socket";

const CHECK_MS = 1000;
const MAX_PORTS = 8;
/** A job may print faster than its output is read. */
const MAX_SEARCH_MS = 5000;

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
      // The link's line may have been reported while it was still being printed.
      const last = printed.lines.at(-1) ?? "";
      const hasGrown =
        !live.lines.includes(last) &&
        fresh.some((line) => couldBe(last, line)) &&
        addressesIn(last).includes(live.url ?? "");
      printed.lines = live.lines;
      if (this.#search(live, fresh.join("\n"), hasGrown)) this.#checkSoon();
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
  #search(live: LiveCommand, text: string, hasGrown = false): boolean {
    const printed = this.#printedBy(live);
    const found = addressesIn(text)
      .map((url) => ({ url, port: portOf(url) }))
      .filter(({ url, port }) => !live.url || port !== portOf(live.url) || (hasGrown && couldBe(live.url, url)));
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
    const part = await live.peer?.readOutput({ id: outputIdOf(live), from: printed.searchedTo }).catch(() => undefined);
    if (!part) return;
    printed.searchedTo = part.next;
    this.#search(live, part.text + part.pending);
  }
}

/** A process that was started with `&` may have printed its address before its command ended. */
function outputIdOf({ decided }: LiveCommand): string {
  return decided.leftBy ?? decided.id;
}

/**
 * The address that a job printed, for the `link` on its card, which may be masked or cut. It is only for the browser, since
 * it may hold a secret. Of those that fit, a longer one is a logged request, and an earlier one has an outdated token.
 */
export async function wholeAddress(live: LiveCommand, link: string): Promise<string> {
  let best: string | undefined;
  const deadline = Date.now() + MAX_SEARCH_MS;
  for (let from = 0; best !== link && Date.now() < deadline;) {
    const part = await live.peer?.readOutput({ id: outputIdOf(live), from, unmasked: true }).catch(() => undefined);
    if (!part) break;
    for (const url of addressesIn(part.text + part.pending)) {
      if (portOf(url) === portOf(link) && couldBe(link, url) && url.length <= (best ?? url).length) best = url;
    }
    if (part.next === from) break;
    from = part.next;
  }
  if (!hasGaps(best ?? link)) return best ?? link;
  throw new Error("the whole address is no longer in the job's output. Start the job again to get it");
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
