// Reads a workspace that others may be changing, without following a link or waiting on a FIFO.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { codeOf, isAbsence, messageOf } from "../files/errors";
import { native, parents } from "./paths";

/** A larger file is covered only if a command names it, and is never merged or shown in a diff. */
export const MAX_FILE_BYTES = 5 * 2 ** 20;

/** The most that is copied for the paths that one command names. */
export const MAX_NAMED_BYTES = 2 ** 30;
/** Copying more named files than this would keep a command waiting too long. */
export const MAX_NAMED_FILES = 50_000;

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const QUIET = { throwIfNoEntry: false };
const CHUNK_BYTES = 2 ** 20;

export const isDiskFull = (error: unknown): boolean => codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";

export const explain = (error: unknown): string => (isDiskFull(error) ? "the disk is full" : messageOf(error));

export const modeOf = (stats: fs.Stats): number => stats.mode & 0o7777;

/** Undefined means that nothing is there. Any other failure throws, so that an unreadable path never seems absent. */
export function lstat(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(native(path), QUIET);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

/** Undefined also if the path cannot be read. Only for callers that never take that for a removal. */
export function lstatIfReadable(path: string): fs.Stats | undefined {
  try {
    return lstat(path);
  } catch {
    return undefined;
  }
}

/** When a path last changed. For a removed path, that is when the nearest folder above it last changed. */
export function changeTime(path: string): number {
  for (const candidate of [path, ...parents(path)]) {
    const stats = lstatIfReadable(candidate);
    if (stats) return stats.ctimeMs;
  }
  return Infinity;
}

export const list = (folder: string): string[] => fs.readdirSync(native(folder), "latin1");

export const readLink = (path: string): string => fs.readlinkSync(native(path), "latin1");

export function withOpen<T>(path: string, use: (descriptor: number) => T): T {
  const descriptor = fs.openSync(native(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    return use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Opens a regular file of at most `limit` bytes. The caller has seen such a file there, so anything else is an error. */
export function withFile<T>(path: string, limit: number, use: (descriptor: number, size: number) => T): T {
  return withOpen(path, (descriptor) => {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile() || stats.size > limit) throw new Error("it changed while it was being read");
    return use(descriptor, stats.size);
  });
}

export const readFile = (path: string, limit = MAX_FILE_BYTES): Buffer =>
  withFile(path, limit, (descriptor) => fs.readFileSync(descriptor));

/** The SHA-256 of a file, read a piece at a time. */
export function hashFile(path: string): string {
  return withFile(path, Infinity, (descriptor, size) => {
    const hash = createHash("sha256");
    const chunk = Buffer.allocUnsafe(Math.min(size + 1, CHUNK_BYTES));
    for (let read = fs.readSync(descriptor, chunk); read > 0; read = fs.readSync(descriptor, chunk))
      hash.update(chunk.subarray(0, read));
    return hash.digest("hex");
  });
}
