// What is at a path, and where it really leads. A path that cannot be looked at counts as missing.
import { lstatSync, readdirSync, realpathSync, type Dirent, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../protocol/errors";
import { isWithin } from "../protocol/paths";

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
