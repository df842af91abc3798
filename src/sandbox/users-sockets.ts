// The user's Unix sockets, which are those in the server's network namespace. A read-only mount does not stop a connection
// to one, so each must be covered.
import { readFileSync } from "node:fs";
import { entryAt, existingRealPath } from "../files/disk";
import { otherNamesOf, type SystemMount } from "../files/mount-info";
import { isReachable, type MountTable } from "./mounts";

/** A socket that was passed into a container is not in the kernel's list there. */
const SOCKET_VARIABLES = ["SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST"];

/** Each path by which a command could reach one. For `isShared`, see `Tmp`. */
export function socketsToCover(
  table: MountTable,
  systemMounts: SystemMount[],
  isShared: (path: string) => boolean,
): string[] {
  const listed = readFileSync("/proc/net/unix", "utf8").match(/(?<= \d+ )\/.*/g) ?? [];
  const named = SOCKET_VARIABLES.flatMap((name) => /^(?:unix:\/\/)?(\/.*)/.exec(process.env[name] ?? "")?.[1] ?? []);
  const isInSight = (path: string): boolean => !table.isOutOfSight(path) || isShared(path);
  // A shared entry of /tmp can be a link outside, which is not there inside.
  const asInside = (path: string): string | [] => (isShared(path) ? path : (existingRealPath(path) ?? []));
  return [...new Set([...listed, ...named])]
    .filter(isInSight)
    .flatMap(asInside)
    .filter((path) => entryAt(path)?.isSocket())
    .flatMap((path) => [path, ...otherNamesOf(path, systemMounts)])
    .filter((path) => isInSight(path) && isReachable(path));
}
