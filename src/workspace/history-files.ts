// The history on disk: one file of JSON lines a day. Files are only appended to, so several processes can share them.
// docs/internals/history.md describes the format.
import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readdirSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isAbsence } from "../files/errors";
import { parseJson } from "../files/whole-files";
import { Answered, Decided, Ended, stampFields } from "../protocol/events";

/** Versions 2 and 3 only added fields, kinds and types of lines, so one schema reads all. */
const HISTORY_VERSION = 3;

/** A `decided` event as it is stored. Its `chat` is the name to show, such as "Chat 2". */
export const DecidedLine = Decided.extend({
  /** The id that the server has for the chat. Version 1 did not store it. */
  chatId: z.string().optional(),
  /** Present on an undo or a redo that the user made, in the panel or on the command line. */
  manual: z.literal(true).optional(),
});
export type DecidedLine = z.infer<typeof DecidedLine>;

/** A question began to wait in the process `pid`. If that process ends with no decision, `withdrawn` is its row. */
const AskedLine = z.object({
  type: z.literal("asked"),
  ...stampFields,
  pid: z.int().positive(),
  withdrawn: DecidedLine,
});
export type AskedLine = z.infer<typeof AskedLine>;

/** What a command changed. With neither `files` nor `why` it changed nothing, whatever an earlier line said. */
const ChangedLine = z.object({
  type: z.literal("changed"),
  ...stampFields,
  /** The number of changed files that Undo covers. */
  files: z.number().optional(),
  /** The number of repositories in which git's state changed. */
  repositories: z.number().optional(),
  /** The changes in a few words. */
  summary: z.string().optional(),
  /** For edits between commands: the ids of the jobs that ran meanwhile. */
  jobs: z.array(z.string()).optional(),
  /** Why the command has no undo. */
  why: z.string().optional(),
});
export type ChangedLine = z.infer<typeof ChangedLine>;

const HistoryLine = z.discriminatedUnion("type", [AskedLine, Answered, DecidedLine, Ended, ChangedLine]);
export type HistoryLine = z.infer<typeof HistoryLine>;

const Versioned = z.object({ v: z.int().positive() });

/** Gives "newer" for a line of a later release, and undefined for one that is empty or damaged. */
function parseLine(text: string): HistoryLine | "newer" | undefined {
  const json = parseJson(text);
  const version = Versioned.safeParse(json).data?.v;
  if (version === undefined) return undefined;
  return version > HISTORY_VERSION ? "newer" : HistoryLine.safeParse(json).data;
}

export const DAY_MS = 86_400_000;
const TAIL_BYTES = 4096;

/** How far a file has been read. */
interface Position {
  end: number;
  /** The bytes just before `end`. They differ once the history has been cleared and a new file has taken the name. */
  tail: Buffer;
}

/** The UTC date of `days` ago. A file's name starts with its date, so the two can be compared. */
const dateBefore = (days: number): string =>
  new Date(Math.max(0, Date.now() - days * DAY_MS)).toISOString().slice(0, 10);

export class HistoryFiles {
  readonly #positions = new Map<string, Position>();
  /** The files of earlier dates have been read whole, and nothing is appended to a day that is over. */
  #firstOpenDate = "";

  constructor(private readonly folder: string) {}

  append(line: HistoryLine): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const text = JSON.stringify({ v: HISTORY_VERSION, ...line });
    // The newline comes first, so that the line is never joined to a half-written one.
    appendFileSync(join(this.folder, `${dateBefore(0)}.jsonl`), `\n${text}`, { mode: 0o600 });
  }

  /** The lines of the last `days` that have not been read yet, a file at a time. */
  *readNew(days: number): Generator<HistoryLine[]> {
    const [oldest, yesterday] = [dateBefore(days), dateBefore(1)];
    for (const name of this.#names()) if (name >= oldest && name >= this.#firstOpenDate) yield this.#readNewIn(name);
    this.#firstOpenDate = yesterday;
  }

  /** Whether the files that were read have been removed since. Only the newest tells, since old ones go with age. */
  wereRemoved(): boolean {
    const newest = [...this.#positions].at(-1);
    if (!newest) return false;
    const [name, { end, tail }] = newest;
    return !this.#readBytes(name, end - tail.length, end).equals(tail);
  }

  /** The next `readNew` starts from the beginning. */
  rewind(): void {
    this.#positions.clear();
    this.#firstOpenDate = "";
  }

  /** Removes the files that are older than `days`, except those that hold a line of a later release. */
  removeOld(days: number): void {
    for (const name of this.#names().filter((name) => name < dateBefore(days))) {
      const lines = this.#readBytes(name, 0).toString().split("\n");
      if (!lines.some((text) => parseLine(text) === "newer")) rmSync(join(this.folder, name), { force: true });
    }
  }

  removeAll(): void {
    for (const name of this.#names()) rmSync(join(this.folder, name), { force: true });
  }

  #names(): string[] {
    try {
      return readdirSync(this.folder)
        .filter((name) => /^\d{4}-\d\d-\d\d\.jsonl$/.test(name))
        .sort();
    } catch (error) {
      if (isAbsence(error)) return [];
      throw error;
    }
  }

  /** A line that cannot be parsed is passed over. */
  #readNewIn(name: string): HistoryLine[] {
    const from = this.#positions.get(name)?.end ?? 0;
    const bytes = this.#readBytes(name, from);
    if (bytes.length === 0) return [];
    const lines = bytes.toString().split("\n").map(parseLine);
    // Another process may be writing the last line just now. If it does not parse, it is read again next time.
    const read = lines.at(-1) ? bytes : bytes.subarray(0, Math.max(0, bytes.lastIndexOf("\n")));
    const position = { end: from + read.length, tail: Buffer.from(read.subarray(-TAIL_BYTES)) };
    if (read.length > 0) this.#positions.set(name, position);
    return lines.filter((line) => typeof line === "object");
  }

  /** Empty if the file is gone. */
  #readBytes(name: string, start: number, end = Infinity): Buffer {
    let file: number | undefined;
    try {
      file = openSync(join(this.folder, name), "r");
      const buffer = Buffer.alloc(Math.max(0, Math.min(end, fstatSync(file).size) - start));
      return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, start));
    } catch (error) {
      if (isAbsence(error)) return Buffer.alloc(0);
      throw error;
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }
}
