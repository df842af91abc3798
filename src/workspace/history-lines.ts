// The lines of a history file. docs/history.md describes the format.
import * as z from "zod";
import { Decided, Ended } from "../protocol/events";
import { parseJson } from "../files/whole-files";

/** Version 2 only added fields and the `asked` line, so one schema reads both versions. */
const HISTORY_VERSION = 2;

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
  id: z.string(),
  at: z.iso.datetime(),
  pid: z.int().positive(),
  withdrawn: DecidedLine,
});
export type AskedLine = z.infer<typeof AskedLine>;

/** What a command changed. With neither `files` nor `why` it changed nothing, whatever an earlier line said. */
const ChangedLine = z.object({
  type: z.literal("changed"),
  id: z.string(),
  at: z.iso.datetime(),
  /** The number of changed files that Undo covers. */
  files: z.number().optional(),
  /** The number of repositories in which git's state changed. */
  repositories: z.number().optional(),
  /** The changes in a few words. */
  summary: z.string().optional(),
  /** Why the command has no undo. */
  why: z.string().optional(),
});
export type ChangedLine = z.infer<typeof ChangedLine>;

const HistoryLine = z.discriminatedUnion("type", [AskedLine, DecidedLine, Ended, ChangedLine]);
export type HistoryLine = z.infer<typeof HistoryLine>;

const Versioned = z.object({ v: z.int().positive() });

/** Gives "newer" for a line of a later release, and undefined for one that is empty or damaged. */
export function parseLine(text: string): HistoryLine | "newer" | undefined {
  const json = parseJson(text);
  const version = Versioned.safeParse(json).data?.v;
  if (version === undefined) return undefined;
  return version > HISTORY_VERSION ? "newer" : HistoryLine.safeParse(json).data;
}

export function formatLine(line: HistoryLine): string {
  return JSON.stringify({ v: HISTORY_VERSION, ...line });
}
