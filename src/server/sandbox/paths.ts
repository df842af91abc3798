// Questions about paths that the parts of the sandbox share.
import {
  accessSync,
  constants,
  lstatSync,
  readdirSync,
  realpathSync,
  statSync,
  type Dirent,
  type Stats,
} from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { attempt } from "../../protocol/errors";
import { isWithin } from "../../protocol/paths";

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** What is at the path itself, or undefined if there is nothing that we can reach. */
export function entryAt(path: string): Stats | undefined {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false }));
}

export function entriesOf(folder: string): Dirent[] {
  return attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** The path with its links resolved, or undefined if it leads to nothing. */
export function existingRealPath(path: string): string | undefined {
  return attempt(() => entryAt(path) && realpathSync.native(path));
}

/** The path with its links resolved as far as it exists. */
export function realPath(path: string): string {
  return existingRealPath(path) ?? (path === "/" ? path : join(realPath(dirname(path)), basename(path)));
}

/** The folders above `path`, outermost first, without the root. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "/" ? [] : [...parentsOf(parent), parent];
}

/** A PATH without the entries in which a sandboxed command could put a program, or which it could point elsewhere. */
export function withoutWritable(searchPath: string, writable: readonly string[]): string {
  const isSafe = (entry: string): boolean =>
    isAbsolute(entry) && ![...parentsOf(entry), entry].some((step) => isWithinAny(realPath(step), writable));
  // An empty PATH would stand for the current directory.
  return searchPath.split(":").filter(isSafe).join(":") || "/usr/bin:/bin";
}

export function findProgram(name: string, searchPath: string): string | undefined {
  const isProgram = (path: string): boolean => {
    try {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile();
    } catch {
      return false;
    }
  };
  return searchPath
    .split(":")
    .map((folder) => join(folder, name))
    .find(isProgram);
}
