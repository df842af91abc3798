// The system's files about names, as they are inside: each lookup must go to the sandbox's own resolver.
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { attempt } from "../../files/errors";

/** Where resolvers ask if no file names a server, so it also holds where `/etc/resolv.conf` is missing. */
export const RESOLVER = { host: "127.0.0.1", port: 53 };

/** Of `hosts`, the names of the loopback stay. Java looks up the machine's own name, which must lead there too. */
export function hostsInside(hosts: string, ownName: string): string {
  const ofLoopback = hosts.split("\n").filter((line) => /^\s*(127\.[\d.]+|0\.0\.0\.0|::1?)\s/.test(line));
  return [...ofLoopback, `127.0.0.1 localhost ${ownName}`, ""].join("\n");
}

const readHosts = (): string => attempt(() => readFileSync("/etc/hosts", "latin1")) ?? "";

/** The names that the user has given to the loopback. A list of blocked sites can have thousands, so only the first count. */
export function loopbackNames(): string[] {
  const lines = [...readHosts().matchAll(/^[ \t]*127\.0\.0\.1\s([^#\n]*)/gm)];
  return lines.flatMap(([, names = ""]) => names.match(/[\w.-]+/g) ?? []).slice(0, 50);
}

/** Each file's path, with the text that it has inside. */
export function nameFiles(): [string, string][] {
  return [
    ["/etc/resolv.conf", `nameserver ${RESOLVER.host}\n`],
    ["/etc/hosts", hostsInside(readHosts(), hostname())],
  ];
}
