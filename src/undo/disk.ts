// Reading a workspace that others may be changing, without following a link or waiting on a FIFO.
import * as fs from "node:fs";
import { codeOf, isAbsence, messageOf } from "../protocol/errors";
import { native } from "./paths";

export const MAX_FILE_BYTES = 5 * 2 ** 20;

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const QUIET = { throwIfNoEntry: false };

export const isDiskFull = (error: unknown): boolean => codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";

export function explain(error: unknown): string {
  return isDiskFull(error) ? "the disk is full" : messageOf(error);
}

export const modeOf = (stats: fs.Stats): number => stats.mode & 0o7777;

/** Undefined means that nothing is there. Any other failure throws: not seen is never taken for absent. */
export function lstat(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(native(path), QUIET);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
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

export function readFile(path: string, limit = MAX_FILE_BYTES): Buffer {
  return withOpen(path, (descriptor) => {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile() || stats.size > limit) throw new Error("it changed while it was being read");
    return fs.readFileSync(descriptor);
  });
}
