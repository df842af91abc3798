// What a reply shows of a command's two streams, within the room that it has.
import { describeBinary, findBinary } from "./binary";
import { byteLength, type ByteRange, firstBytes, KiB, lastBytes } from "./bytes";
import { cutMiddle } from "./cut";
import type { StreamText } from "./stream-text";

export interface Excerpt {
  stdout: string;
  stderr: string;
  notes: string[];
}

/** One stream from `start` on. `edit` removes what was already read from its first piece, and keeps the line count. */
export interface Selection {
  source: StreamText;
  start: number;
  edit?: (text: string) => string;
}

/** `edit` replaces a line with this to leave it out. Cleaned text never holds this character. */
export const OMITTED = "\x01";
const OMITTED_LINE = new RegExp(`${OMITTED}\n?`, "g");

/** The start of a selection. `whole` says that `text` is all of it. */
interface Preview {
  text: string;
  whole: boolean;
  /** What can be read of the selection: all, or what lies on each side of a gap. */
  parts: ByteRange[];
  notes: string[];
}

/** Room for the notes on one stream that is cut. */
const NOTE_BYTES = 280;

/**
 * Both streams within `maxBytes`, notes included. A short stream stays whole, and the other has the rest of the room.
 * At most `scanBytes` of a cut are searched for errors. With an `id`, the note on a cut says how to read the rest.
 */
export function excerpt(out: Selection, err: Selection, maxBytes: number, scanBytes: number, id?: string): Excerpt {
  const [outPreview, errPreview] = [readPreview(out, maxBytes), readPreview(err, maxBytes)];
  const notes = [...outPreview.notes, ...errPreview.notes];
  const [outNeed, errNeed] = [bytesNeeded(outPreview), bytesNeeded(errPreview)];
  const room = Math.max(0, maxBytes - byteLength(notes.join("")));
  const errRoom = outNeed + errNeed <= room ? errNeed : Math.min(errNeed, Math.max(room / 2, room - outNeed));

  const fit = ({ source, edit }: Selection, preview: Preview, needed: number, share: number): string => {
    let { text } = preview;
    if (needed > share) {
      const cut = cutMiddle(source, preview.parts, text, share - NOTE_BYTES, scanBytes);
      const how = `; read the rest with output with id "${id}" and ${cut.from ? `from=${cut.from}` : "from"} or grep`;
      notes.push(`${source.stream} was cut, ${cut.summary}${id ? how : ""}`);
      text = cut.text;
    }
    return (edit ? text.replace(OMITTED_LINE, "") : text).trimEnd();
  };
  const stdout = fit(out, outPreview, outNeed, room - errRoom);
  const stderr = fit(err, errPreview, errNeed, errRoom);
  if (notes.length === 0) return { stdout, stderr, notes };

  // Only a limit of a few hundred bytes has no room for the notes.
  let left = maxBytes - byteLength(stdout) - byteLength(stderr);
  const fitting: string[] = [];
  for (const note of notes) {
    if (left > 0) fitting.push(firstBytes(note, left));
    left -= byteLength(note);
  }
  return { stdout, stderr, notes: fitting };
}

function bytesNeeded({ text, whole }: Preview): number {
  return whole ? byteLength(text.trimEnd()) : Infinity;
}

/** Reads until it has more than `maxBytes` of text, or all of it. Binary data is described in a note instead. */
export function readPreview({ source, start, edit }: Selection, maxBytes: number): Preview {
  const parts = source.partsFrom(start);
  const [first, last] = [parts[0], parts.at(-1)];
  const intact = start >= source.size || (first?.start === start && first.end === source.size);
  const notes = intact ? [] : [`part of ${source.stream} is gone: ${source.whyGone}`];
  if (!first || !last) return { text: "", whole: true, parts, notes };

  const binary = findBinary(source, first, last);
  if (binary) {
    const before = firstBytes(source.render(first.start, binary.start), maxBytes / 8);
    const after = lastBytes(source.render(binary.end, last.end), maxBytes / 4);
    const text = before === "" || after === "" ? before + after : `${before.trimEnd()}\n[… binary …]\n${after}`;
    return { text, whole: true, parts, notes: [...notes, describeBinary(source, binary)] };
  }

  let text = "";
  let bytes = 0;
  // A small limit needs only a small piece. `edit` needs a whole screen in its first piece.
  const pieceBytes = edit || maxBytes > 32 * KiB ? undefined : Math.ceil(Math.max(0, maxBytes)) + 4 * KiB;
  for (const piece of source.pieces(first, pieceBytes)) {
    const added = edit && piece.start === start ? edit(piece.text) : piece.text;
    text += added;
    bytes += byteLength(added);
    if (bytes > maxBytes) return { text, whole: piece.end === last.end, parts, notes };
  }
  return { text, whole: first === last, parts, notes };
}
