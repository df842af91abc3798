// A file's name need not be UTF-8, so inside src/undo a path is a string with one character for each byte (Latin-1).
import { lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realBytePath } from "../files/disk";
import { attempt } from "../files/errors";
import { isWithin } from "../files/path-names";

const NOT_ASCII = /[\x80-\xff]/;
const NAMES_LISTED = 5;

export const fromText = (text: string): string => Buffer.from(text).toString("latin1");

export const toText = (path: string): string => (NOT_ASCII.test(path) ? Buffer.from(path, "latin1").toString() : path);

/** The path as `node:fs` takes it. */
export const native = (path: string): string | Buffer => (NOT_ASCII.test(path) ? Buffer.from(path, "latin1") : path);

export const isBelow = (path: string, folder: string): boolean => path !== folder && isWithin(path, folder);

/** The folders that hold a path, nearest first, without `/`. */
export function* parents(path: string): Generator<string> {
  for (let folder = dirname(path); folder !== "/"; folder = dirname(folder)) yield folder;
}

/** Whether the path is a `.git`, or lies in one. */
export const isInGitFolder = (path: string): boolean => path.includes("/.git/") || path.endsWith("/.git");

/** The folders that hold any of the paths, at any depth. */
export function parentsOfAll(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let folder = dirname(path); folder !== "/" && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  }
  return folders;
}

/** Whether `paths` has `path`, or a folder that holds it. */
export const isAtOrBelowAny = (path: string, paths: ReadonlySet<string>): boolean =>
  paths.size > 0 && (paths.has(path) || [...parents(path)].some((folder) => paths.has(folder)));

/** Sorts so that a folder comes before what is in it. */
export const sortByPath = <T extends { path: string }>(items: Iterable<T>): T[] =>
  [...items].sort((a, b) => (a.path < b.path ? -1 : 1));

/**
 * Resolves the links that lead to a path. If the path is itself a link, it stays that link. Anything else gets the name
 * that it has on the disk: on macOS, `rm -r DATA` removes `data`.
 */
export function realParent(path: string): string {
  const isLink = attempt(() => lstatSync(native(path)).isSymbolicLink());
  return isLink ? join(realBytePath(dirname(path)), basename(path)) : realBytePath(path);
}

/** A caller's path as a snapshot names it, with every link resolved. */
export const fromCaller = (text: string): string => realBytePath(fromText(resolve(text)));

/** A caller's path that may mean a link or its target: both, or one if it is not a link. */
export const linkAndTarget = (text: string): string[] => [
  ...new Set([realParent(fromText(resolve(text))), fromCaller(text)]),
];

/** For display: relative to the workspace folder, and after that folder's own name where there are several. */
export function nameOf(path: string, roots: string[]): string {
  const outermost = roots.filter((root) => !roots.some((other) => isBelow(root, other)));
  const root = outermost.find((root) => isWithin(path, root));
  if (root === undefined) return toText(path);
  const from = outermost.length > 1 || path === root ? root.lastIndexOf("/") : root.length;
  return toText(path.slice(from + 1));
}

/** The names of the first few items, such as "a, b, c, d, e and 3 more". */
export function listNames<T>(items: T[], nameOfItem: (item: T) => string): string {
  const more = items.length > NAMES_LISTED ? ` and ${items.length - NAMES_LISTED} more` : "";
  return items.slice(0, NAMES_LISTED).map(nameOfItem).join(", ") + more;
}

/** The text with a few of the paths after it, or nothing if there are none. */
export function sentence(text: string, paths: string[], roots: string[]): string[] {
  return paths.length > 0 ? [`${text}: ${listNames(paths, (path) => nameOf(path, roots))}.`] : [];
}

/** The key by which callers refer to a path. Unlike the name on display, it loses no byte. */
export const keyOf = (path: string): string => Buffer.from(path, "latin1").toString("base64url");

export const pathOfKey = (key: string): string => Buffer.from(key, "base64url").toString("latin1");
