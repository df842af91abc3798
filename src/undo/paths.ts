// A file's name need not be UTF-8, so a path in this part is a string with one character for each byte.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const NOT_ASCII = /[\x80-\xff]/;

const fromText = (text: string): string => Buffer.from(text).toString("latin1");

export const toText = (path: string): string => (NOT_ASCII.test(path) ? Buffer.from(path, "latin1").toString() : path);

/** The path as `node:fs` takes it. */
export const native = (path: string): string | Buffer => (NOT_ASCII.test(path) ? Buffer.from(path, "latin1") : path);

export const isBelow = (path: string, folder: string): boolean =>
  path !== folder && path.startsWith(folder === "/" ? folder : `${folder}/`);

export const isWithin = (path: string, folder: string): boolean => path === folder || isBelow(path, folder);

/** The folders that hold a path, nearest first, without `/`. */
export function* parents(path: string): Generator<string> {
  for (let folder = dirname(path); folder !== "/"; folder = dirname(folder)) yield folder;
}

/** Resolves the links in as much of a path as exists. */
export function real(path: string): string {
  try {
    return realpathSync.native(native(path), "latin1");
  } catch {
    return path === "/" ? path : join(real(dirname(path)), basename(path));
  }
}

/** A path from the editor, as a snapshot names it. */
export const fromEditor = (text: string): string => real(fromText(resolve(text)));

/** For display: relative to the workspace, after the folder's own name where there are several. */
export function nameOf(path: string, roots: string[]): string {
  const outermost = roots.filter((root) => !roots.some((other) => isBelow(root, other)));
  const root = outermost.find((root) => isWithin(path, root));
  if (root === undefined) return toText(path);
  const from = outermost.length > 1 || path === root ? root.lastIndexOf("/") : root.length;
  return toText(path.slice(from + 1));
}
