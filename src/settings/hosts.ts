// The entries of the `hosts` setting: reading one, and matching a connection against them.

interface HostPattern {
  /** As a URL would hold it: lower case, in ASCII, and an IPv6 address in brackets. */
  name: string;
  /** Whether it was written `*.name`, which stands for the names below `name` and not for `name` itself. */
  subdomains: boolean;
  port?: number;
}

/** The entry that stands for any host but the user's own machine. */
const ANY_HOST = "*";
export const WEB_PORTS = [80, 443];

const HOST = /^(\*\.)?(\[[\da-f:.]+\]|[\p{L}\p{M}\p{N}_.-]+)(?::(\d+))?$/iu;
const HOST_EXAMPLES = "example.com, *.example.com or localhost:5432";

export function parseHost(text: string): HostPattern | { problem: string } {
  if (text.includes("/")) return { problem: `give a host with no scheme or path, such as ${HOST_EXAMPLES}` };
  const [, star, written, digits] = HOST.exec(text) ?? [];
  if (!written || !URL.canParse(`http://${written}`)) return { problem: `give one host, such as ${HOST_EXAMPLES}` };

  const name = new URL(`http://${written}`).hostname.replace(/\.$/, "");
  if (name.split(".").includes("")) return { problem: "a part of the name is empty" };
  const isIPv4 = /^[\d.]+$/.test(name);
  // A URL reads `5432` and `010.0.0.1` as other addresses than they seem to be.
  if (isIPv4 && name !== written) return { problem: "write an address as four numbers, and a port as HOST:PORT" };
  if (star && (isIPv4 || name.startsWith("["))) return { problem: "*. goes before a name, not before an address" };

  const port = digits === undefined ? undefined : Number(digits);
  if (port !== undefined && (port < 1 || port > 65535)) return { problem: "a port is a number from 1 to 65535" };
  return { name, subdomains: star !== undefined, port };
}

/** Why an entry of `hosts` cannot be understood, if it cannot. */
export function hostProblem(text: string): string | undefined {
  if (text === ANY_HOST) return undefined;
  const entry = parseHost(text);
  return "problem" in entry ? entry.problem : undefined;
}

export interface Destination {
  /** In lower case, with an IPv6 address in brackets. Every name of the loopback is `localhost`. */
  name: string;
  port: number;
  /** Whether it is the user's own machine, or a link-local address. */
  isLocal: boolean;
}

const NAME = /^(?:[\w-]+(?:\.[\w-]+)*\.?|\[[\da-f:.]+\])$/i;
const LOOPBACK = /^(?:127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|\[::ffff:7f00:1\]|(?:.*\.)?localhost)$/;

const withOneLoopbackName = (name: string): string => (LOOPBACK.test(name) ? "localhost" : name);

/** The `name` of a destination. Undefined if `host` is neither a name nor an address. */
export function normalHostName(host: string): string | undefined {
  const written = host.includes(":") && !host.startsWith("[") ? `[${host}]` : host;
  if (!NAME.test(written) || !URL.canParse(`http://${written}`)) return undefined;
  // The URL parser gives one spelling to an address that has many, such as `127.1` and `0x7f000001`.
  return withOneLoopbackName(new URL(`http://${written}`).hostname.replace(/\.$/, ""));
}

/** An entry that cannot be parsed is left out, and so is `*`. */
function parsed(hosts: readonly string[]): HostPattern[] {
  return hosts.map(parseHost).flatMap((entry) => ("problem" in entry ? [] : entry));
}

function entriesFor(hosts: readonly string[], name: string): HostPattern[] {
  return parsed(hosts).filter((entry) =>
    entry.subdomains ? name.endsWith(`.${entry.name}`) : name === withOneLoopbackName(entry.name),
  );
}

export function isListed(hosts: readonly string[], { name, port, isLocal }: Destination): boolean {
  if (!isLocal && hosts.includes(ANY_HOST)) return true;
  return entriesFor(hosts, name).some((entry) => (entry.port ?? port) === port);
}

/** The ports that entries give for this name. */
export function listedPorts(hosts: readonly string[], name: string): number[] {
  return [...new Set(entriesFor(hosts, name).flatMap(({ port }) => port ?? []))];
}

/** The entry of `hosts` that a question about this destination offers. */
export function entryFor({ name, port }: Destination): string {
  return name !== "localhost" && WEB_PORTS.includes(port) ? name : `${name}:${port}`;
}

/** Whether an entry is likely to be for a database. One with no port is most often for a website. */
export function mayReachDatabase(hosts: readonly string[]): boolean {
  const mayReach = ({ name, port = 443 }: HostPattern): boolean =>
    withOneLoopbackName(name) === "localhost" || !WEB_PORTS.includes(port);
  return hosts.includes(ANY_HOST) || parsed(hosts).some(mayReach);
}

/** The entries, with those that have no port narrowed to the web's. */
export function withoutAnyPort(hosts: readonly string[]): string[] {
  return hosts.flatMap((host) => (/:\d+$/.test(host) ? host : WEB_PORTS.map((port) => `${host}:${port}`)));
}
