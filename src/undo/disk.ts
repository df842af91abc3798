// Reads a workspace that others may be changing, without following a link or waiting on a FIFO.
import { spawnSync } from "node:child_process";
import { createHash, type Hash } from "node:crypto";
import * as fs from "node:fs";
import { attempt, codeOf, isAbsence, messageOf } from "../files/errors";
import { native, toText } from "./paths";

/** A larger file is never read whole: it is neither merged nor shown in a diff. */
export const MAX_TEXT_BYTES = 5 * 2 ** 20;

/** From this size on a file is cloned, and is not copied through memory. */
export const LARGE_BYTES = 2 ** 20;

/** Like git, take a file for binary if it has a zero byte among its first 8,000. */
export const BINARY_TEST_BYTES = 8000;

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE } = fs.constants;
const QUIET = { throwIfNoEntry: false };

export const isDiskFull = (error: unknown): boolean => codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";

export const explain = (error: unknown): string => (isDiskFull(error) ? "the disk is full" : messageOf(error));

export const modeOf = (stats: { mode: number }): number => stats.mode & 0o7777;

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
export const lstatIfReadable = (path: string): fs.Stats | undefined => attempt(() => lstat(path));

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

/** Opens a regular file. The caller has seen one there, so anything else is an error. */
export function withFile<T>(path: string, use: (descriptor: number, size: number) => T): T {
  return withOpen(path, (descriptor) => {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) throw new Error("it changed while it was being read");
    return use(descriptor, stats.size);
  });
}

/** At most the first `limit` bytes of a file. */
export function readStart(path: string, limit: number): Buffer {
  return withFile(path, (descriptor, size) => {
    const buffer = Buffer.allocUnsafe(Math.min(size, limit));
    return buffer.subarray(0, fs.readSync(descriptor, buffer));
  });
}

/** Gives `use` a part of an open file, a piece at a time. The piece's memory is reused. */
export function readPieces(descriptor: number, from: number, to: number, use: (piece: Buffer) => void): void {
  const buffer = Buffer.allocUnsafe(Math.min(to - from, LARGE_BYTES));
  for (let at = from, read = 1; at < to && read > 0; at += read) {
    read = fs.readSync(descriptor, buffer, 0, Math.min(buffer.length, to - at), at);
    use(buffer.subarray(0, read));
  }
}

/** The SHA-256 of the first `size` bytes of an open file, to which more can still be added. */
export function hashStart(descriptor: number, size: number): Hash {
  const hash = createHash("sha256");
  readPieces(descriptor, 0, size, (piece) => hash.update(piece));
  return hash;
}

/** The SHA-256 of a file, or of its first `size` bytes. */
export const hashFile = (path: string, size?: number): string =>
  withFile(path, (descriptor, whole) => hashStart(descriptor, size ?? whole).digest("hex"));

/** Copies a file to a new path, as a clone where the file system can. Node never clones on macOS, and `cp -c` does. */
export function cloneFile(from: string, to: string, size: number): void {
  const isWorthAProcess = process.platform === "darwin" && size >= LARGE_BYTES;
  if (isWorthAProcess && spawnSync("/bin/cp", ["-cn", toText(from), toText(to)], { env: {} }).status === 0) return;
  fs.copyFileSync(native(from), native(to), COPYFILE_EXCL | COPYFILE_FICLONE);
}
