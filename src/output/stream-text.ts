import { setImmediate as nextTurn } from "node:timers/promises";
import type { Stream } from "../shell/execution";
import { type ByteRange, clip, continuesCharacter, KiB, NEWLINE } from "./bytes";
import { clean } from "./clean";
import type { Mask } from "./mask/mask";
import type { StoredOutput } from "./stored-output";
import { BLOCK, StoredCopyLost, type StoredStream } from "./stored-stream";

/** Whole lines, unless a line is longer than a piece. */
interface TextPiece extends ByteRange {
  text: string;
}

/** This much is read on each side of a range, to find a secret that crosses its edge. An 8,192-bit key fits twice. */
const CONTEXT = 16 * KiB;
/** Long output is read in pieces of this size. V8 frees strings this small quickly, so memory stays flat. */
export const PIECE = 96 * KiB;
/** Of an unfinished line that is longer than this, the start is treated as finished. */
const MAX_UNFINISHED = 4 * KiB;
const ESCAPE = 0x1b;
const RETURN = 0x0d;
const REDRAW = /\r+\n?/g;

/** One stream as text, by lines. All text that leaves the store goes through `render`, which cleans and masks it. */
export class StreamText {
  readonly raw: StoredStream;

  constructor(
    readonly stream: Stream,
    private readonly stored: StoredOutput,
    private readonly mask: Pick<Mask, "applyBetween">,
  ) {
    this.raw = stored[stream];
  }

  get size(): number {
    return this.raw.size;
  }

  get whyGone(): string {
    return this.stored.whyGone;
  }

  /**
   * The ranges that can be read: the whole stream, or what lies on each side of its gap. The bytes next to the gap are
   * left out, since half of a secret there could not be recognised.
   */
  parts(): [ByteRange] | [ByteRange, ByteRange] {
    const { gap, size } = this.raw;
    if (!gap) return [{ start: 0, end: size }];
    const headEnd = Math.max(0, gap.start - CONTEXT);
    const tailStart = Math.min(size, gap.end + CONTEXT);
    const [low, high] = [Math.max(0, headEnd - CONTEXT), Math.min(size, tailStart + CONTEXT)];
    const lastLine = this.raw.read(low, headEnd).lastIndexOf(NEWLINE);
    const firstLine = this.raw.read(tailStart, high).indexOf(NEWLINE);
    const wholeLines = firstLine >= 0 && tailStart + firstLine + 1 < size;
    return [
      { start: 0, end: lastLine >= 0 ? low + lastLine + 1 : this.boundary(headEnd) },
      { start: wholeLines ? tailStart + firstLine + 1 : this.boundary(tailStart), end: size },
    ];
  }

  /** The parts from `offset` on, empty ones left out. */
  partsFrom(offset: number): ByteRange[] {
    return clip(this.parts(), offset, Infinity);
  }

  /** The nearest offset at or before `offset` that is inside neither a character nor a terminal code. */
  boundary(offset: number): number {
    if (offset >= this.size) return this.size;
    const stored = this.#storedAround(offset);
    if (offset >= stored.end) return offset;
    const low = Math.max(stored.start, offset - 512);
    const bytes = this.raw.read(low, offset + 1);
    let at = offset - low;
    const escape = bytes.lastIndexOf(ESCAPE, at);
    if (escape > bytes.lastIndexOf(NEWLINE, at)) {
      const endsLink = escape > 0 && bytes[escape + 1] === 0x5c;
      return low + (endsLink ? Math.max(0, bytes.lastIndexOf(ESCAPE, escape - 1)) : escape);
    }
    for (let steps = 0; steps < 3 && at > 0 && continuesCharacter(bytes[at]); steps++) at--;
    return low + at;
  }

  render(start: number, end: number): string {
    if (start >= end) return "";
    const stored = this.#storedAround(start);
    const low = Math.max(stored.start, start - CONTEXT);
    const high = Math.min(stored.end, end + CONTEXT);
    const bytes = this.raw.read(low, high);
    const mayGoOn = high === this.size && !this.stored.ended;
    let text = bytes.toString("utf8", start - low, end - low);
    // The rest of a character may be yet to come.
    if (mayGoOn && end === high && text.endsWith("\ufffd")) text = text.slice(0, -1);
    const before = low < start ? contextOf(bytes.subarray(0, start - low)) : "";
    const after = end < high ? contextOf(bytes.subarray(end - low)) : "";
    return this.mask.applyBetween(before, clean(text), after, mayGoOn);
  }

  *pieces({ start, end }: ByteRange, length = PIECE): Generator<TextPiece> {
    // A job may go on between two pieces: its screen may shrink, and its gap may grow.
    for (end = Math.min(end, this.size); start < end; end = Math.min(end, this.size)) {
      const { gap } = this.raw;
      if (gap && start < gap.end + CONTEXT / 2 && Math.min(end, start + length) > gap.start - CONTEXT / 2) {
        throw new StoredCopyLost(
          "The job prints so much that those lines were dropped while they were read. Read its end instead.",
        );
      }
      let stop = end;
      if (end - start > length) {
        const bytes = this.raw.scan(start, start + length);
        const newline = bytes.lastIndexOf(NEWLINE);
        const redraw = newline < 0 ? bytes.lastIndexOf(RETURN, -KiB) : -1;
        if (redraw >= 0) {
          // A progress bar longer than a piece: only its last state counts.
          start += redraw + 1;
          continue;
        }
        stop = newline >= 0 ? start + newline + 1 : this.boundary(start + length);
      }
      yield { start, end: stop, text: this.render(start, stop) };
      start = stop;
    }
  }

  /** Where the line starts that is `count` lines further on, or the range's end. */
  skipLines({ start, end }: ByteRange, count: number): number {
    if (count <= 0) return start;
    for (let at = start; at < end; at += CONTEXT) {
      const bytes = this.raw.scan(at, Math.min(end, at + CONTEXT));
      for (let index = bytes.indexOf(NEWLINE); index >= 0; index = bytes.indexOf(NEWLINE, index + 1)) {
        count--;
        if (count === 0) return at + index + 1;
      }
    }
    return end;
  }

  /** The offset after the `count`th newline from the range's end, or the range's start. */
  backLines({ start, end }: ByteRange, count: number): number {
    for (let at = end; at > start; at -= CONTEXT) {
      const low = Math.max(start, at - CONTEXT);
      const bytes = this.raw.scan(low, at);
      for (
        let index = bytes.lastIndexOf(NEWLINE);
        index >= 0;
        index = index > 0 ? bytes.lastIndexOf(NEWLINE, index - 1) : -1
      ) {
        count--;
        if (count <= 0) return low + index + 1;
      }
    }
    return start;
  }

  /** Like `backLines`, but it goes back 4 KiB at most, and so may stop inside a long line. */
  startOfLastLines({ start, end }: ByteRange, count: number): number {
    const floor = end - MAX_UNFINISHED > start ? Math.max(start, this.boundary(end - MAX_UNFINISHED)) : start;
    return this.backLines({ start: floor, end }, count);
  }

  /** The number of the line that holds the byte at `offset`. NaN if earlier lines were lost before they were counted. */
  lineAt(offset: number): number {
    return this.raw.newlinesBefore(offset) + 1;
  }

  /** Counts all lines without holding up the server, which makes later calls of `lineAt` quick. */
  async countLines(): Promise<void> {
    const size = this.size;
    for (let offset = 16 * BLOCK; offset < Math.min(size, this.size); offset += 16 * BLOCK) {
      const { gap } = this.raw;
      if (gap && offset > gap.start && offset < gap.end) continue;
      this.lineAt(offset);
      await nextTurn();
    }
  }

  /** Where a line starts in `part`: its start for a line before it, its end for a line after it. */
  findLine(part: ByteRange, line: number): number {
    let start = part.start;
    for (let next = start - (start % BLOCK) + BLOCK; next < part.end && this.lineAt(next) < line; next += BLOCK) {
      start = next;
    }
    return this.skipLines({ start, end: part.end }, line - this.lineAt(start) || 0);
  }

  #storedAround(offset: number): ByteRange {
    const { gap, size } = this.raw;
    if (!gap) return { start: 0, end: size };
    return offset < gap.end ? { start: 0, end: gap.start } : { start: gap.end, end: size };
  }
}

/** The text beside a range. It keeps every state of a redrawn line, since the range may start or end in any of them. */
function contextOf(bytes: Buffer): string {
  const text = bytes.toString();
  return clean(text.includes("\r") ? text.replace(REDRAW, "\n") : text);
}
