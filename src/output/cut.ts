// Cuts a stream that is too long to its head, its tail and the errors between them.
import { byteLength, clip, describeSize, firstBytes, KiB, lastBytes, MiB, NEWLINE, shorten } from "./bytes";
import type { ByteRange } from "./bytes";
import { findErrors } from "./error-lines";
import type { StreamText } from "./stream-text";

/** The head's and the tail's shares of the room. Error-like lines get the rest, and give back what they do not use. */
const HEAD = 0.2;
const TAIL = 0.35;
/** Room for a line that marks a cut. */
const MARK_BYTES = 48;
const LINE_BYTES = 640;
/** Lines after an error that are shown with it: the place, the source line, what was expected. */
const FOLLOWING = 6;
/** Up to this size, a cut is marked by line numbers. Counting the lines of more takes too long, so it is marked by size. */
const COUNTED = 4 * MiB;

interface ShownText extends ByteRange {
  text: string;
  /** Whether it needs room for a line that marks a cut before it. */
  marked?: boolean;
}

interface Cut {
  text: string;
  summary: string;
  /** The first line that the head does not show whole. */
  from: number;
}

/** `parts` as their head, their tail and the error-like lines between them. `start` is the text that they start with. */
export function cutMiddle(
  source: StreamText,
  parts: ByteRange[],
  start: string,
  maxBytes: number,
  scanBytes: number,
): Cut {
  const nothing = { start: 0, end: 0 };
  const [first, last] = [parts[0] ?? nothing, parts.at(-1) ?? nothing];
  const room = Math.max(0, Math.floor(maxBytes) - MARK_BYTES);
  const end = readEnd(source, last, room);
  const ends = (bytes: number): [ShownText, ShownText] => [
    headOf(source, first, start, (bytes * HEAD) / (HEAD + TAIL)),
    tailOf(source, last, end, (bytes * TAIL) / (HEAD + TAIL)),
  ];

  const [leastHead, leastTail] = ends(room * (HEAD + TAIL));
  const middle = clip(parts, leastHead.end, leastTail.start);
  const { scanned, skipped } = withinBudget(middle, scanBytes);
  const found = findErrors(source, scanned);
  const errors = showErrors(source, found.lines, middle, room * (1 - HEAD - TAIL));
  const [head, tail] = ends(room - errors.reduce((sum, error) => sum + costOf(error), 0));
  const between = errors.filter((error) => error.end > head.end && error.start < tail.start);

  const numbered = between.length > 0 || source.size <= COUNTED;
  let text = head.text;
  let at = head.end;
  for (const next of [...between, tail]) {
    if (next.start > at || next === tail) {
      const mark = markCut(source, at, next.start, numbered, next === tail && between.length > 0);
      if (mark) text += `${text === "" || text.endsWith("\n") ? "" : "\n"}${mark}\n`;
    }
    text += next.text;
    at = next.end;
  }
  let summary = `${describeSize(last.end - first.start)} in all`;
  if (between.length > 0) summary += "; error-like lines from the middle are shown";
  if (skipped || !found.complete) summary += "; not all of it was searched for errors";
  return { text: firstBytes(text, maxBytes), summary, from: source.lineAt(head.end) };
}

/** At least `bytes` of text from the end of `part`, which takes more raw bytes where most of them are terminal codes. */
function readEnd(source: StreamText, part: ByteRange, bytes: number): string {
  for (let length = bytes + KiB; ; length *= 4) {
    const start = part.end - length <= part.start ? part.start : source.boundary(part.end - length);
    let text = "";
    for (const piece of source.pieces({ start, end: part.end })) text = (text + piece.text).slice(-2 * (bytes + KiB));
    if (start <= part.start || byteLength(text) > bytes || length > 4 * MiB) return text;
  }
}

/** Whole lines, unless that would give up more than half of the room. Its range ends where a line starts. */
function headOf(source: StreamText, part: ByteRange, start: string, maxBytes: number): ShownText {
  let text = firstBytes(start, maxBytes);
  const lineEnd = text.lastIndexOf("\n") + 1;
  if (lineEnd > text.length / 2) text = text.slice(0, lineEnd);
  return { text, start: part.start, end: source.skipLines(part, newlinesIn(text)) };
}

function tailOf(source: StreamText, part: ByteRange, end: string, maxBytes: number): ShownText {
  let text = lastBytes(end, maxBytes);
  const lineStart = text.indexOf("\n") + 1;
  const wholeLines = lineStart > 0 && lineStart < text.length / 2;
  if (wholeLines) text = text.slice(lineStart);
  const newlines = newlinesIn(text);
  if (wholeLines) return { text, start: source.backLines(part, newlines + 1), end: part.end };
  // Inside a line, text and raw bytes do not line up exactly. This is only used to size the cut.
  return { text, start: Math.max(part.start, part.end - byteLength(text)), end: part.end };
}

/** As many of `lines` as fit, then the lines that follow them, in the order of the output. */
function showErrors(source: StreamText, lines: ByteRange[], middle: ByteRange[], maxBytes: number): ShownText[] {
  const shown = new Map<number, ShownText>();
  let left = maxBytes;
  const show = (range: ByteRange, marked: boolean): ShownText | undefined => {
    const [start, end] = [startsLine(source, range.start) ? range.start : source.boundary(range.start), range.end];
    const whole = end >= source.size || source.raw.read(end, end + 1)[0] === NEWLINE;
    const text = shorten(source.render(start, whole ? end : source.boundary(end)), LINE_BYTES);
    const line = { start, end: whole ? end + 1 : end, text: `${text}${whole ? "" : "…"}\n`, marked };
    if (costOf(line) > left) return undefined;
    left -= costOf(line);
    shown.set(start, line);
    return line;
  };

  let growing: ShownText[] = [];
  for (const range of lines) {
    const line = show(range, true);
    if (!line) break;
    growing.push(line);
  }
  for (let round = 0; round < FOLLOWING; round++) {
    growing = growing.slice(0, 10).flatMap(({ end: start }) => {
      const [reach] = clip(middle, start, start + LINE_BYTES);
      if (reach?.start !== start || shown.has(start) || !startsLine(source, start)) return [];
      const length = source.raw.read(start, reach.end).indexOf(NEWLINE);
      return (length >= 0 && show({ start, end: start + length }, false)) || [];
    });
  }
  return [...shown.values()].sort((a, b) => a.start - b.start);
}

function costOf(line: ShownText): number {
  return byteLength(line.text) + (line.marked ? MARK_BYTES : 0);
}

function markCut(source: StreamText, start: number, end: number, numbered: boolean, afterErrors: boolean): string {
  if (start >= end) return afterErrors ? "" : "[… cut …]";
  if (numbered && (!afterErrors || source.size <= COUNTED)) {
    const [from, next] = [source.lineAt(start), source.lineAt(end)];
    if (next > from && startsLine(source, end)) {
      return next - from === 1 ? `[… line ${from} cut …]` : `[… lines ${from}-${next - 1} cut …]`;
    }
  }
  return `[… ${describeSize(end - start)} cut …]`;
}

/** Limits `ranges` to `bytes` by keeping their start and their end, where a log's first and last errors are. */
function withinBudget(ranges: ByteRange[], bytes: number): { scanned: ByteRange[]; skipped: boolean } {
  const [start, end] = [ranges[0]?.start ?? 0, ranges.at(-1)?.end ?? 0];
  if (ranges.reduce((sum, range) => sum + range.end - range.start, 0) <= bytes)
    return { scanned: ranges, skipped: false };
  const half = Math.floor(bytes / 2);
  return { scanned: [...clip(ranges, start, start + half), ...clip(ranges, end - half, end)], skipped: true };
}

function startsLine({ raw }: StreamText, offset: number): boolean {
  return offset === 0 || raw.read(offset - 1, offset)[0] === NEWLINE;
}

function newlinesIn(text: string): number {
  return text.split("\n").length - 1;
}
