// The text of a reply about a command.
import type { Reply } from "./call";
import type { Command, Ending } from "./command";
import type { Excerpt } from "./output";

const NOTE_BYTES = 700;
/** For the stderr heading, the newlines between blocks, and the brackets of an excerpt's own notes. */
const FRAME_BYTES = 48;

/** Cuts text to `bytes` of UTF-8, between characters. */
export function clip(text: string, bytes: number): string {
  if (text.length * 3 <= bytes || Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes - 3)));
  return `${text.slice(0, read)}…`;
}

/** No block, or one with a line for each note. */
export function inBrackets(notes: string[]): string[] {
  const lines = notes.map((note) => `[${clip(note, NOTE_BYTES).replaceAll("\n", "\\n")}]`);
  return lines.length ? [lines.join("\n")] : [];
}

export function describeEnding({ status, exitCode, signal, why }: Ending): string {
  return why ?? (status === "exited" ? `exit code ${exitCode}` : `killed by signal ${signal}`);
}

export function describeState({ id, ending, isJob }: Command): string {
  if (!ending) return isJob ? `job ${id} is running` : `${id} is running`;
  return `${isJob ? `job ${id} ended: ` : ""}${describeEnding(ending)}`;
}

export function failed({ ending }: Command): boolean {
  return !!ending && ending.exitCode !== 0;
}

/** What is left of `bytes` for output, beside these notes. */
export function roomBeside(notes: string[], bytes: number): number {
  return Math.max(0, bytes - FRAME_BYTES - Buffer.byteLength(inBrackets(notes).join("")));
}

/** stdout, stderr and notes, within `bytes`. `read` gets the room that the notes leave. */
export function blocksOf(read: (bytes: number) => Excerpt, notes: string[], bytes: number): string[] {
  const excerpt = read(roomBeside(notes, bytes));
  const stderr = excerpt.stderr && `--- stderr ---\n${excerpt.stderr}`;
  const blocks = [excerpt.stdout, stderr, ...inBrackets([...notes, ...excerpt.notes])].filter(Boolean);
  return blocks.length ? blocks : ["(no output)"];
}

/** The last resort, for a limit so small that notes or a refusal alone pass it. */
export function within(reply: Reply, bytes: number): Reply {
  let room = bytes;
  const blocks = reply.blocks.flatMap((block) => {
    const kept = room > 3 ? [clip(block, room)] : [];
    room -= Buffer.byteLength(kept[0] ?? "") + 1;
    return kept;
  });
  return { ...reply, blocks };
}
