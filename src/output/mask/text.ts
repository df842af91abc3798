// Where a secret stands in a text, and the text around it within its line.
import { NUL } from "../clean";

/** A stretch of text that holds a secret, and what to call it. */
export interface Span {
  start: number;
  end: number;
  label: string;
}

/**
 * What kind of text is searched for secrets:
 * - `command`: a value ends where bash ends it, since a mask must never hide what else the line runs;
 * - `output`: it may be source code, which must be left as it is;
 * - `config file`: it is no source code, so `{ password: value }` counts too;
 * - `env file`: it holds only variables, so each value with a secret's name counts.
 */
export type TextKind = "command" | "output" | "config file" | "env file";

const REACH = 256;
/** What may stand before a file's own text: grep's file and line, a diff's sign, `cat -n`, a comment, `export`. */
const LINE_PREFIX =
  /^(?:[^\s=]*[:-]|[^=]*[:-]\d+[:-]|\s*\d+[\t|:])?[-+<>#\s]*(?:(?:export|ENV|ARG|(?:declare|typeset) -\w+) +)?$/;

/** The line's text before `offset`, or its last 256 characters. */
export function textBefore(text: string, offset: number): string {
  const before = text.slice(Math.max(0, offset - REACH), offset);
  return before.slice(Math.max(before.lastIndexOf("\n"), before.lastIndexOf(NUL)) + 1);
}

/** The line's text from `offset` on, or its first 256 characters. */
export function textAfter(text: string, offset: number): string {
  return text.slice(offset, offset + REACH).split("\n", 1)[0] ?? "";
}

/** Whether a name with this text before it starts its line in the file that it came from. */
export function startsOwnLine(before: string): boolean {
  return before.length < REACH && LINE_PREFIX.test(before) && !/(^|\s)--$/.test(before);
}

/** Where the name starts that `offset` is in. */
export function startOfName(text: string, offset: number, nameCharacter: RegExp): number {
  let start = offset;
  while (offset - start <= 128 && nameCharacter.test(text[start - 1] ?? "")) start--;
  return start;
}

/** Where the match of a sticky expression at `offset` ends, or `offset` if there is none. */
export function endOfMatch(sticky: RegExp, text: string, offset: number): number {
  sticky.lastIndex = offset;
  return sticky.test(text) ? sticky.lastIndex : offset;
}

/** The offset of the quote that closes the one at `opening`, or of the line's end. */
export function closingQuote(text: string, opening: number): number {
  const quote = text[opening];
  let end = opening + 1;
  while (end < text.length && text[end] !== quote && text[end] !== "\n") {
    end += quote === '"' && text[end] === "\\" && text[end + 1] !== "\n" ? 2 : 1;
  }
  return Math.min(end, text.length);
}
