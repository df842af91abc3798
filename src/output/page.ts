import { describeBinary, findBinary } from "./binary";
import { lineCount, goneNotes, type Listing, partsFromLine } from "./listing";
import { byteLength, KiB, shorten } from "./bytes";
import type { ByteRange, StreamText } from "./stream-text";

export interface PageRequest {
  from?: number;
  lines?: number;
}

/** Lines of one stream as they are, with a note on which they are and how to go on. */
export function page(source: StreamText, { from = 1, lines = Infinity }: PageRequest, maxBytes: number): Listing {
  const { stream } = source;
  const notes = goneNotes(source);
  const total = lineCount(source);
  const [part] = partsFromLine(source, from);
  if (!part) {
    if (from > total) notes.push(`${stream} ends at line ${total}`);
    return { lines: [], notes };
  }
  const first = source.lineAt(part.start);
  const goneAtFrom = notes.length > 0 && from > 0 && !(first <= from);
  if (goneAtFrom) return { lines: [], notes: [...notes, `go on with stream="${stream}" from=${first || -100}`] };

  const preview = { start: part.start, end: Math.min(part.end, part.start + 8 * KiB) };
  const textEnd = findBinary(source, preview, preview)?.start ?? part.end;
  if (textEnd === part.start) return { lines: [], notes: [...notes, describeBinary(source, part)] };

  const { shown, shortened } = take(source, { start: part.start, end: textEnd }, lines, maxBytes);
  const last = first + shown.length - 1;
  if (shortened) notes.push(`that line is too long to show whole; grep shows the text around a match in it`);
  if (Number.isNaN(first)) return { lines: shown, notes };
  const which = `${stream} ${first >= last ? `line ${first}` : `lines ${first}-${last}`}${total ? ` of ${total}` : ""}`;
  notes.push(last >= total ? which : `${which}; go on with stream="${stream}" from=${last + 1}`);
  return { lines: shown, notes };
}

function take(
  source: StreamText,
  part: ByteRange,
  count: number,
  maxBytes: number,
): { shown: string[]; shortened: boolean } {
  const shown: string[] = [];
  let left = maxBytes;
  let unfinished = "";
  for (const piece of source.pieces(part)) {
    const lines = (unfinished + piece.text).split("\n");
    unfinished = lines.pop() ?? "";
    if (unfinished !== "" && (piece.end === part.end || unfinished.length > maxBytes)) lines.push(unfinished);
    for (const line of lines) {
      left -= byteLength(line) + 1;
      if (left < 0 && shown.length === 0) return { shown: [shorten(line, maxBytes)], shortened: true };
      if (left < 0 || shown.push(line) >= count) return { shown, shortened: false };
    }
  }
  return { shown, shortened: false };
}
