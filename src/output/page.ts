// Lists the lines of a command's streams by their numbers. A search lists its matches in the same frame.
import { describeBinary, findBinary } from "./binary";
import { byteLength, type ByteRange, firstBytes, KiB, shorten } from "./bytes";
import type { StreamText } from "./stream-text";

export interface PageRequest {
  from?: number;
  lines?: number;
}

/** The result of paging or searching one stream. The notes get their brackets later. */
export interface Listing {
  lines: string[];
  notes: string[];
}

/** Lines of one stream as they are, with a note on which they are and how to go on. */
export async function page(
  source: StreamText,
  { from = 1, lines = Infinity }: PageRequest,
  maxBytes: number,
): Promise<Listing> {
  await source.countLines();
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

  const { shown, shortened } = firstLines(source, { start: part.start, end: textEnd }, lines, maxBytes);
  const last = first + shown.length - 1;
  if (shortened) notes.push(`that line is too long to show whole; grep shows the text around a match in it`);
  if (Number.isNaN(first)) return { lines: shown, notes };
  const which = `${stream} ${first >= last ? `line ${first}` : `lines ${first}-${last}`}${total ? ` of ${total}` : ""}`;
  notes.push(last >= total ? which : `${which}; go on with stream="${stream}" from=${last + 1}`);
  return { lines: shown, notes };
}

function firstLines(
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
      if (left >= 0) shown.push(line);
      if (left < 0 || shown.length >= count) return { shown, shortened: false };
    }
  }
  return { shown, shortened: false };
}

export type ListStream = (source: StreamText, maxBytes: number) => Promise<Listing>;

/** Room for the heading and the notes of one stream. */
const FRAME_BYTES = 360;

/** Lists the smaller stream first, so that the larger has the room that it leaves. */
export async function listStreams(sources: readonly StreamText[], maxBytes: number, list: ListStream): Promise<string> {
  const written = sources.filter((source) => source.size > 0);
  const smallestFirst = written.toSorted((a, b) => a.size - b.size);
  const texts = new Map<StreamText, string>();
  let left = maxBytes;
  for (const [index, source] of smallestFirst.entries()) {
    const share = left / (written.length - index);
    const { lines, notes } = await list(source, Math.max(share / 2, share - FRAME_BYTES));
    const heading = source.stream === "stderr" && sources.length > 1 && lines.length > 0 ? ["--- stderr ---"] : [];
    const text = [...heading, ...lines, ...notes.map((note) => `[${note}]`)].join("\n");
    texts.set(source, text);
    left -= byteLength(text) + 1;
  }
  const nothing = sources.length > 1 ? "(no output)" : `(no output on ${sources[0]?.stream})`;
  return firstBytes(written.map((source) => texts.get(source)).join("\n") || nothing, maxBytes);
}

/** The parts of a stream from line `from` on, which counts from the end if negative. */
export function partsFromLine(source: StreamText, from: number): ByteRange[] {
  const parts = source.parts();
  const last = parts.at(-1) ?? parts[0];
  let line = from;
  if (from < 0) {
    const start = source.backLines({ start: last.start, end: Math.max(last.start, last.end - 1) }, -from);
    if (start > last.start || parts.length === 1) return [{ start, end: last.end }];
    line = lineCount(source) + from + 1;
    if (Number.isNaN(line)) return source.partsFrom(last.start);
  }
  return parts
    .map((part) => ({ start: source.findLine(part, line), end: part.end }))
    .filter(({ start, end }) => start < end);
}

/** How many lines a stream has; NaN if they were lost uncounted. */
function lineCount(source: StreamText): number {
  const { size, raw } = source;
  return raw.gap?.end === size ? raw.gap.newlines : source.lineAt(size - 1);
}

/** Says which lines are gone and why, if any are. */
export function goneNotes(source: StreamText): string[] {
  const [head, tail] = source.parts();
  if (!tail) return [];
  const { stream, whyGone } = source;
  if (head.end === 0 && tail.start === tail.end) return [`all of ${stream} is gone: ${whyGone}`];
  const [first, next] = [source.lineAt(head.end), source.lineAt(tail.start)];
  if (Number.isNaN(next)) return [`${stream} is gone from line ${first} to near its end: ${whyGone}`];
  const what = next > first ? `lines ${first}-${next - 1} of ${stream} are` : `part of line ${first} of ${stream} is`;
  return [`${what} gone: ${whyGone}`];
}
