import { setImmediate as nextTurn } from "node:timers/promises";
import { BLOCK } from "./block-file";
import { clean } from "./clean";
import type { Mask } from "./mask/mask";
import { continuesCharacter, KiB, NEWLINE } from "./measure";
import type { Recording } from "./recording";
import { CopyLost, type Spool } from "./spool";

export type Stream = "stdout" | "stderr";

/** Offsets in a stream's raw bytes. */
export interface Range {
  start: number;
  end: number;
}

/** Whole lines, unless a line is longer than a piece. */
export interface Piece extends Range {
  text: string;
}

/** How much is read on each side of a cut, to know a secret that reaches over it. It holds an 8,192-bit key twice. */
const CONTEXT = 16 * KiB;
/** Small enough that its text is short-lived garbage to V8. */
const PIECE = 96 * KiB;
const ESCAPE = 0x1b;
const RETURN = 0x0d;
const REDRAW = /\r+\n?/g;

/** One stream as a reader gets it. All text that leaves comes through `render`, which cleans and masks it. */
export class Transcript {
  readonly stream: Stream;
  readonly spool: Spool;
  readonly #recording: Recording;
  readonly #mask: Mask;

  constructor(stream: Stream, recording: Recording, mask: Mask) {
    this.stream = stream;
    this.spool = recording[stream];
    this.#recording = recording;
    this.#mask = mask;
  }

  get size(): number {
    return this.spool.size;
  }

  get whyGone(): string {
    return this.#recording.whyGone;
  }

  /** What can be read: all, or what lies on each side of the gap. Bytes next to the gap serve only as context. */
  parts(): [Range] | [Range, Range] {
    const { gap, size } = this.spool;
    if (!gap) return [{ start: 0, end: size }];
    const headEnd = Math.max(0, gap.start - CONTEXT);
    const tailStart = Math.min(size, gap.end + CONTEXT);
    const [low, high] = [Math.max(0, headEnd - CONTEXT), Math.min(size, tailStart + CONTEXT)];
    const lastLine = this.spool.read(low, headEnd).lastIndexOf(NEWLINE);
    const firstLine = this.spool.read(tailStart, high).indexOf(NEWLINE);
    const wholeLines = firstLine >= 0 && tailStart + firstLine + 1 < size;
    return [
      { start: 0, end: lastLine >= 0 ? low + lastLine + 1 : this.boundary(headEnd) },
      { start: wholeLines ? tailStart + firstLine + 1 : this.boundary(tailStart), end: size },
    ];
  }

  /** The parts from `offset` on, empty ones left out. */
  partsFrom(offset: number): Range[] {
    return this.parts()
      .map(({ start, end }) => ({ start: Math.max(start, offset), end }))
      .filter(({ start, end }) => start < end);
  }

  /** The nearest offset at or before `offset` that is inside neither a character nor a terminal code. */
  boundary(offset: number): number {
    if (offset >= this.size) return this.size;
    const stored = this.#storedAround(offset);
    if (offset >= stored.end) return offset;
    const low = Math.max(stored.start, offset - 512);
    const bytes = this.spool.read(low, offset + 1);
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
    const bytes = this.spool.read(low, high);
    const open = high === this.size && !this.#recording.ended;
    let text = bytes.toString("utf8", start - low, end - low);
    // The rest of a character may be yet to come.
    if (open && end === high && text.endsWith("\ufffd")) text = text.slice(0, -1);
    const before = low < start ? contextOf(bytes.subarray(0, start - low)) : "";
    const after = end < high ? contextOf(bytes.subarray(end - low)) : "";
    return this.#mask.applyBetween(before, clean(text), after, open);
  }

  *pieces({ start, end }: Range, length = PIECE): Generator<Piece> {
    // A job may go on between two pieces: its screen may shrink, and its gap may grow.
    while (start < (end = Math.min(end, this.size))) {
      const { gap } = this.spool;
      if (gap && start < gap.end + CONTEXT / 2 && Math.min(end, start + length) > gap.start - CONTEXT / 2) {
        throw new CopyLost(
          "The job prints so much that those lines were dropped while they were read. Read its end instead.",
        );
      }
      let stop = end;
      if (end - start > length) {
        const bytes = this.spool.scan(start, start + length);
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
  skipLines({ start, end }: Range, count: number): number {
    if (count <= 0) return start;
    for (let at = start; at < end; at += CONTEXT) {
      const bytes = this.spool.scan(at, Math.min(end, at + CONTEXT));
      for (let index = bytes.indexOf(NEWLINE); index >= 0; index = bytes.indexOf(NEWLINE, index + 1)) {
        if (--count === 0) return at + index + 1;
      }
    }
    return end;
  }

  /** The offset after the `count`th newline from the range's end, or the range's start. */
  backLines({ start, end }: Range, count: number): number {
    for (let at = end; at > start; at -= CONTEXT) {
      const low = Math.max(start, at - CONTEXT);
      const bytes = this.spool.scan(low, at);
      for (let index = bytes.length; index > 0 && (index = bytes.lastIndexOf(NEWLINE, index - 1)) >= 0;) {
        if (--count <= 0) return low + index + 1;
      }
    }
    return start;
  }

  /** The number of the line that holds the byte at `offset`. NaN behind a lost copy that was never counted. */
  lineAt(offset: number): number {
    return this.spool.newlinesBefore(offset) + 1;
  }

  /** Counts all lines without holding up the server, which makes later calls of `lineAt` quick. */
  async countLines(): Promise<void> {
    const size = this.size;
    for (let offset = 16 * BLOCK; offset < Math.min(size, this.size); offset += 16 * BLOCK) {
      const { gap } = this.spool;
      if (gap && offset > gap.start && offset < gap.end) continue;
      this.lineAt(offset);
      await nextTurn();
    }
  }

  /** Where a line starts in `part`: its start for a line before it, its end for a line after it. */
  findLine(part: Range, line: number): number {
    let start = part.start;
    for (let next = start - (start % BLOCK) + BLOCK; next < part.end && this.lineAt(next) < line; next += BLOCK) {
      start = next;
    }
    return this.skipLines({ start, end: part.end }, line - this.lineAt(start) || 0);
  }

  #storedAround(offset: number): Range {
    const { gap, size } = this.spool;
    if (!gap) return { start: 0, end: size };
    return offset < gap.end ? { start: 0, end: gap.start } : { start: gap.end, end: size };
  }
}

/** Context keeps every state of a redrawn line, since the cut may lie in any of them. */
function contextOf(bytes: Buffer): string {
  const text = bytes.toString();
  return clean(text.includes("\r") ? text.replace(REDRAW, "\n") : text);
}
