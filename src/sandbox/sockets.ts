// The user's Unix sockets. A read-only mount does not stop a connection to one, so each must be covered.
import { readFileSync } from "node:fs";
import { entryAt, existingRealPath } from "../files/disk";

/** A socket that was passed into a container is not in the kernel's list there. */
const SOCKET_VARIABLES = ["SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST"];

/** The sockets that are bound in the server's network namespace. Those of sandboxed commands are in another. */
export function userSockets(isOutOfSight: (path: string) => boolean): string[] {
  const listed = readFileSync("/proc/net/unix", "utf8").match(/(?<= \d+ )\/.*/g) ?? [];
  const named = SOCKET_VARIABLES.flatMap((name) => /^(?:unix:\/\/)?(\/.*)/.exec(process.env[name] ?? "")?.[1] ?? []);
  return [...new Set([...listed, ...named])]
    .filter((path) => !isOutOfSight(path))
    .flatMap((path) => existingRealPath(path) ?? [])
    .filter((path) => entryAt(path)?.isSocket());
}
