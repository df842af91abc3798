// Matching a connection's host against the `hosts` setting. An entry that cannot be parsed matches nothing.
import { parseHost } from "../protocol/settings";

export interface Destination {
  /** In lower case, with an IPv6 address in brackets. Every name of the loopback is `localhost`. */
  name: string;
  port: number;
}

const NAME = /^(?:[\w-]+(?:\.[\w-]+)*\.?|\[[\da-f:.]+\])$/i;
const LOOPBACK = /^(?:127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|\[::ffff:7f00:1\]|(?:.*\.)?localhost)$/;

const withOneLoopbackName = (name: string): string => (LOOPBACK.test(name) ? "localhost" : name);

/** Undefined if `host` is neither a name nor an address. */
export function destinationOf(host: string, port: number): Destination | undefined {
  const written = host.includes(":") && !host.startsWith("[") ? `[${host}]` : host;
  if (!NAME.test(written) || !URL.canParse(`http://${written}`)) return undefined;
  // The URL parser gives one spelling to an address that has many, such as `127.1` and `0x7f000001`.
  return { name: withOneLoopbackName(new URL(`http://${written}`).hostname.replace(/\.$/, "")), port };
}

export function isListed(hosts: readonly string[], { name, port }: Destination): boolean {
  return hosts.map(parseHost).some((entry) => {
    if ("problem" in entry || (entry.port ?? port) !== port) return false;
    return entry.subdomains ? name.endsWith(`.${entry.name}`) : name === withOneLoopbackName(entry.name);
  });
}

/** The entry of `hosts` that a question about this destination offers. */
export function entryFor({ name, port }: Destination): string {
  return name !== "localhost" && (port === 80 || port === 443) ? name : `${name}:${port}`;
}
