// The real disk as the policy sees it, and lookups that give undefined in place of an error.
import { accessSync, constants, lstatSync, readdirSync, readlinkSync, statSync, type Stats } from "node:fs";
import type { Disk } from "../policy";
import { attempt } from "../protocol/errors";

/** What the path leads to, or undefined if there is nothing that we can reach. */
export function statOf(path: string): Stats | undefined {
  return attempt(() => statSync(path, { throwIfNoEntry: false }));
}

export const disk: Disk = {
  kind(path) {
    const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
    if (!stats) return undefined;
    if (stats.isFile()) return stats.mode & 0o111 ? "program" : "file";
    return stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : "other";
  },
  readLink: (path) => attempt(() => readlinkSync(path)),
  list: (folder) => attempt(() => readdirSync(folder)) ?? [],
};

/** Why a command cannot run in `path`. */
export function cwdProblem(path: string): string | undefined {
  const stats = statOf(path);
  if (!stats) return `cwd does not exist: ${path}`;
  if (!stats.isDirectory()) return `cwd is not a directory: ${path}`;
  try {
    accessSync(path, constants.X_OK);
    return undefined;
  } catch {
    return `cwd cannot be entered (permission denied): ${path}`;
  }
}
