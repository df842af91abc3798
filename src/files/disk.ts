// What is at a path, and where it really leads. A path that cannot be looked at counts as missing.
import { accessSync, constants, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import type { Dirent, Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "./errors";

/** A file's times advance in ticks, so a second change this soon after the first may leave them as they were. */
export const CLOCK_TICK_MS = 20;

/** What is at the path itself. */
export function entryAt(path: string): Stats | undefined {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** The path if something is there, and otherwise the nearest above it that exists. */
export const nearestExisting = (path: string): string => (entryAt(path) ? path : nearestExisting(dirname(path)));

/** What the path leads to. */
export function statOf(path: string): Stats | undefined {
  return attempt(() => statSync(path, { throwIfNoEntry: false }));
}

export function entriesOf(folder: string): Dirent[] {
  return attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** `mode` is `W_OK` or `X_OK`. */
export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** The path with its links resolved, or undefined if it leads to nothing. */
export function existingRealPath(path: string): string | undefined {
  return attempt(() => entryAt(path) && realpathSync.native(path));
}

function resolveAsFarAsItExists(path: string, lookUp: (path: string) => string | undefined): string {
  const parent = dirname(path);
  return lookUp(path) ?? (parent === path ? path : join(resolveAsFarAsItExists(parent, lookUp), basename(path)));
}

/** The absolute path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  return resolveAsFarAsItExists(path, existingRealPath);
}

/** As `realPath`, for a path that need not be UTF-8 and is held with one character for each byte. */
export function realBytePath(path: string): string {
  const lookUp = (one: string): string => realpathSync.native(Buffer.from(one, "latin1"), "latin1");
  return resolveAsFarAsItExists(path, (one) => attempt(() => lookUp(one)));
}

/** The disk as the policy takes it. */
export const disk = {
  kind(path: string): "file" | "program" | "folder" | "link" | "other" | undefined {
    const stats = entryAt(path);
    if (!stats) return undefined;
    if (stats.isFile()) return stats.mode & 0o111 ? "program" : "file";
    return stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : "other";
  },
  readLink: (path: string): string | undefined => attempt(() => readlinkSync(path)),
  list: (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [],
};

/** Why a command cannot run in `path`. */
export function cwdProblem(path: string): string | undefined {
  const stats = statOf(path);
  if (!stats) return `cwd does not exist: ${path}`;
  if (!stats.isDirectory()) return `cwd is not a directory: ${path}`;
  return mayAccess(path, constants.X_OK) ? undefined : `cwd cannot be entered (permission denied): ${path}`;
}
