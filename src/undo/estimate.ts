// What Undo could not bring back, worked out with no snapshot and no store. `--check` uses it, since it writes nothing.
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isRebuilt } from "../files/path-names";
import { MAX_NAMED_BYTES, MAX_NAMED_FILES } from "./disk";

/**
 * Those of the named paths that cannot be read, or that are over what is saved for one command. Files that a snapshot
 * would hold anyway count towards that limit here, so a very large tree may be listed though Undo covers it.
 */
export function estimateUncovered(named: readonly string[]): string[] {
  let [files, bytes] = [0, 0];
  const fits = (path: string): boolean => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return ++files <= MAX_NAMED_FILES && (bytes += stats?.size ?? 0) <= MAX_NAMED_BYTES;
    return readdirSync(path).every((name) => name === ".git" || isRebuilt(name) || fits(join(path, name)));
  };
  return named.filter((path) => {
    try {
      return !fits(path);
    } catch {
      return true;
    }
  });
}
