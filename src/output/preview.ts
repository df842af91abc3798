import { describeBinary, findBinary } from "./binary";
import { byteLength, firstBytes, KiB, lastBytes } from "./bytes";
import type { ByteRange, StreamText } from "./stream-text";

/** One stream from `start` on. `edit` removes what was already read from its first piece, and keeps the line count. */
export interface Selection {
  source: StreamText;
  start: number;
  edit?: (text: string) => string;
}

/** `edit` replaces a line with this to leave it out. Cleaned text never holds this character. */
export const OMITTED = "\x01";

/** The start of a selection. `whole` says that `text` is all of it. */
export interface Preview {
  text: string;
  whole: boolean;
  /** What can be read of the selection: all, or what lies on each side of a gap. */
  parts: ByteRange[];
  notes: string[];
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
