// The text of a reply about a command.
import { shorten, type Excerpt } from "../../output";
import type { Reply } from "../call";
import type { Command, Ending } from "./command";

const NOTE_BYTES = 700;
/** For the stderr heading, the newlines between blocks, and the brackets of an excerpt's own notes. */
const FRAME_BYTES = 48;

/** No block, or one with a line for each note. */
export function inBrackets(notes: string[]): string[] {
  const lines = notes.map((note) => `[${shorten(note, NOTE_BYTES).replaceAll("\n", "\\n")}]`);
  return lines.length ? [lines.join("\n")] : [];
}

export function describeEnding({ status, exitCode, signal, why }: Ending): string {
  return why ?? (status === "exited" ? `exit code ${exitCode}` : `killed by signal ${signal}`);
}

export function describeState({ id, ending, isJob }: Command): string {
  if (!ending) return isJob ? `job ${id} is running` : `${id} is running`;
  return `${isJob ? `job ${id} ended: ` : ""}${describeEnding(ending)}`;
}

/** Describes the state for a reply, so that no later reply tells of the same end again. */
export function tellState(command: Command): string {
  command.endWasTold = !!command.ending;
  return describeState(command);
}

export function hasFailed({ ending }: Command): boolean {
  return !!ending && ending.exitCode !== 0;
}

/** The reply of the call that started `command`. */
export function replyAbout(command: Command, blocks: string[]): Reply {
  return { blocks, isError: hasFailed(command), meta: command.meta };
}

/** What is left of `bytes` for output, beside these notes. */
export function roomBeside(notes: string[], bytes: number): number {
  return Math.max(0, bytes - FRAME_BYTES - Buffer.byteLength(inBrackets(notes).join("")));
}

/** stdout, stderr and notes, within `bytes`. `read` gets the room that the notes leave. Those in `last` end the reply. */
export function outputBlocks(
  read: (bytes: number) => Excerpt,
  notes: string[],
  bytes: number,
  last: string[] = [],
): string[] {
  const excerpt = read(roomBeside(notes, bytes));
  const stderr = excerpt.stderr && `--- stderr ---\n${excerpt.stderr}`;
  const ordered = [...notes, ...excerpt.notes].sort((a, b) => Number(last.includes(a)) - Number(last.includes(b)));
  const blocks = [excerpt.stdout, stderr, ...inBrackets(ordered)].filter(Boolean);
  return blocks.length ? blocks : ["(no output)"];
}

/** The reply of the call that started `command`, with as much of its output as fits in `bytes`. */
export function replyWithExcerpt(command: Command, notes: string[], bytes: number): Reply {
  const blocks = outputBlocks((room) => command.output.excerpt(room), notes, bytes, command.changeNotes);
  return replyAbout(command, blocks);
}

/** Cuts a reply's end. This is needed only where the limit is so small that the notes or a refusal alone exceed it. */
export function cutToFit(reply: Reply, bytes: number): Reply {
  let room = bytes;
  const blocks = reply.blocks.flatMap((block) => {
    const kept = room > 3 ? [shorten(block, room)] : [];
    room -= Buffer.byteLength(kept[0] ?? "") + 1;
    return kept;
  });
  return { ...reply, blocks };
}
