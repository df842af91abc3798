// The text of a reply about a command.
import type { Reply } from "../call";
import type { Command, Ending } from "./command";
import { shorten, type Excerpt } from "../../output";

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

/** stdout, stderr and notes, within `bytes`. `read` gets the room that the notes leave. */
export function outputBlocks(read: (bytes: number) => Excerpt, notes: string[], bytes: number): string[] {
  const excerpt = read(roomBeside(notes, bytes));
  const stderr = excerpt.stderr && `--- stderr ---\n${excerpt.stderr}`;
  const blocks = [excerpt.stdout, stderr, ...inBrackets([...notes, ...excerpt.notes])].filter(Boolean);
  return blocks.length ? blocks : ["(no output)"];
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

const WANTED_INPUT = [
  /\/dev\/tty|inappropriate ioctl|terminal prompts disabled|could not read (Username|Password)/i,
  /not an? (interactive )?(tty|terminal)|(tty|terminal) is required|requires an? (interactive )?(tty|terminal)/i,
  /\bEOFError: EOF when reading a line|raw mode is not supported|EOF on (stdin|standard input)/i,
  /[[(]y(es)?[/,]no?\b[^\n]*$/i,
  /(\?|(password|passphrase|username|enter|choose|select)\b[^\n]*:) $/i,
];
/** `read` prints its prompt only on a terminal, so it fails with no output. */
const READS_WITH_PROMPT = /(^|[\n;&|(])\s*read\s+(-\w+\s+)*-\w*p\b/;
const EMPTY_GIT_MESSAGE = /Aborting commit due to empty commit message|no tag message\?|did not edit the message/;
const INTERACTIVE_REBASE = /\bgit\b[^\n;&|]*\brebase\b[^\n;&|]* (-i|--interactive)\b/;
const PICKS_HUNKS = /\bgit\b[^\n;&|]*\b(add|checkout|restore|reset|stash|commit)\b[^\n;&|"']* (-p|--patch)(\s|$)/;

const PROMPT_HINT =
  "it seems to have asked for input, and this shell has none. Give the answer as a flag such as --yes or through a " +
  "pipe, or run it with background: true and type with the job tool";

/**
 * A command in the shell has no terminal and no input. Where one seems to have wanted them, this note says what to do.
 * Programs have no code for that, so it goes by the `lastLines` of the output, and a wrong guess costs only a note.
 */
export function inputHint(line: string, failed: boolean, lastLines: () => string[]): string | undefined {
  if (INTERACTIVE_REBASE.test(line.slice(0, 2000)) && !/EDITOR=|\.editor=|--autosquash/.test(line)) {
    return "git opens no editor here, so the rebase's list was taken as it is. Set GIT_SEQUENCE_EDITOR to a command that edits it";
  }
  if (PICKS_HUNKS.test(line.slice(0, 2000)) && !/[|<]/.test(line)) return PROMPT_HINT;
  if (!failed) return undefined;
  const printed = lastLines().map((one) => one.slice(-300));
  if (printed.some((one) => EMPTY_GIT_MESSAGE.test(one)))
    return "git opens no editor here. Give the message with -m or -F";
  const asked = printed.some((one) => WANTED_INPUT.some((pattern) => pattern.test(one)));
  return asked || (READS_WITH_PROMPT.test(line.slice(0, 2000)) && !/[|<]/.test(line)) ? PROMPT_HINT : undefined;
}
