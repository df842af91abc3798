import { describeBinary, findBinary } from "./binary";
import { cutMiddle } from "./cut";
import { byteLength, firstBytes, KiB, lastBytes } from "./measure";
import type { Range, Transcript } from "./transcript";

export interface Excerpt {
  stdout: string;
  stderr: string;
  notes: string[];
}

/** One stream from `start` on. `edit` changes the text that it starts with, and keeps the number of lines. */
export interface Passage {
  transcript: Transcript;
  start: number;
  edit?: (text: string) => string;
}

/** What `edit` makes of a line to leave it out. Cleaned text never holds this character. */
export const OMITTED = "\x01";
const OMITTED_LINE = /\x01\n?/g;

/** A passage's start: all of it, if `whole`, or else more than was asked for where there is that much. */
export interface Opening {
  text: string;
  whole: boolean;
  /** What can be read of the passage: all, or what lies on each side of a gap. */
  parts: Range[];
  notes: string[];
}

/** Room for the notes on one stream that is cut. */
const NOTE_BYTES = 280;

export function open({ transcript, start, edit }: Passage, maxBytes: number): Opening {
  const parts = transcript.partsFrom(start);
  const [first, last] = [parts[0], parts.at(-1)];
  const intact = start >= transcript.size || (first?.start === start && first.end === transcript.size);
  const notes = intact ? [] : [`part of ${transcript.stream} is gone: ${transcript.whyGone}`];
  if (!first || !last) return { text: "", whole: true, parts, notes };

  const binary = findBinary(transcript, first, last);
  if (binary) {
    const before = firstBytes(transcript.render(first.start, binary.start), maxBytes / 8);
    const after = lastBytes(transcript.render(binary.end, last.end), maxBytes / 4);
    const text = before === "" || after === "" ? before + after : `${before.trimEnd()}\n[… binary …]\n${after}`;
    return { text, whole: true, parts, notes: [...notes, describeBinary(transcript, binary)] };
  }

  let text = "";
  let bytes = 0;
  for (const piece of transcript.pieces(
    first,
    edit || maxBytes > 32 * KiB ? undefined : Math.ceil(Math.max(0, maxBytes)) + 4 * KiB,
  )) {
    const added = edit && piece.start === start ? edit(piece.text) : piece.text;
    text += added;
    bytes += byteLength(added);
    if (bytes > maxBytes) return { text, whole: piece.end === last.end, parts, notes };
  }
  return { text, whole: first === last, parts, notes };
}

/** Both streams within `maxBytes`, notes included. A short stream stays whole, and the other has the rest of the room. */
export function excerpt(id: string, passages: [Passage, Passage], maxBytes: number, scanBytes: number): Excerpt {
  const openings = [open(passages[0], maxBytes), open(passages[1], maxBytes)] as const;
  const notes = [...openings[0].notes, ...openings[1].notes];
  const [outNeed, errNeed] = [need(openings[0]), need(openings[1])];
  const room = Math.max(0, maxBytes - byteLength(notes.join("")));
  const errRoom = outNeed + errNeed <= room ? errNeed : Math.min(errNeed, Math.max(room / 2, room - outNeed));

  const fit = (index: 0 | 1, needed: number, share: number): string => {
    const { transcript, edit } = passages[index];
    let { text } = openings[index];
    if (needed > share) {
      const cut = cutMiddle(transcript, openings[index], share - NOTE_BYTES, scanBytes);
      const how = `output with id "${id}" and ${cut.from ? `from=${cut.from}` : "from"} or grep`;
      notes.push(`${transcript.stream} was cut, ${cut.summary}; read the rest with ${how}`);
      text = cut.text;
    }
    return (edit ? text.replace(OMITTED_LINE, "") : text).trimEnd();
  };
  const result = { stdout: fit(0, outNeed, room - errRoom), stderr: fit(1, errNeed, errRoom), notes };
  if (notes.length === 0) return result;

  // Only a limit of a few hundred bytes has no room for the notes.
  let left = maxBytes - byteLength(result.stdout) - byteLength(result.stderr);
  result.notes = [];
  for (const note of notes) {
    if (left > 0) result.notes.push(firstBytes(note, left));
    left -= byteLength(note);
  }
  return result;
}

function need({ text, whole }: Opening): number {
  return whole ? byteLength(text.trimEnd()) : Infinity;
}
