import { BLOCK, type BlockFile } from "./block-file";
import { countNewlines, KiB } from "./measure";

/** How much of a stream stays in memory at most, and how much of that is kept of each end in case the disk fails. */
const WINDOW = 512 * KiB;
const EDGE = 128 * KiB;
/** A flood is written in pieces of half a pipe, so that its command fills the pipe meanwhile rather than waiting. */
const WRITE = 32 * KiB;
const EMPTY: Buffer = Buffer.alloc(0);

/** The bytes of a stream that are gone. `newlines` counts from the stream's start to `end`, and is NaN if unknown. */
export interface Gap {
  start: number;
  end: number;
  newlines: number;
}

/** What a spool needs of the command that it belongs to. */
export interface Keeper {
  /** Undefined once the stored copy is lost. */
  readonly file: BlockFile | undefined;
  /** One block of memory that all spools share. */
  readonly scratch: Buffer;
  makeRoomForBlock(): void;
  lose(cause: unknown): void;
}

/** Thrown by a read that found the stored copy gone. The spool knows by then, so the reader can start again. */
export class CopyLost extends Error {}

/** The raw bytes of one stream, by their offset in it: the newest in memory, the rest on disk, less one gap. */
export class Spool {
  /** Follows what was appended, and may be replaced: a terminal's screen. */
  draft = EMPTY;
  gap?: Gap;
  readonly #keeper: Keeper;
  /** The file's slot for each block that is on disk. */
  readonly #slots = new Map<number, number>();
  /** Newlines before each block. They are counted only when asked for: most long output is never paged. */
  readonly #newlines = new Map<number, number>();
  #first = EMPTY;
  #window = EMPTY;
  #windowStart = 0;
  #length = 0;
  #flushed = 0;

  constructor(keeper: Keeper) {
    this.#keeper = keeper;
  }

  /** Without the draft. */
  get length(): number {
    return this.#length;
  }

  get size(): number {
    return this.#length + this.draft.length;
  }

  get memoryBytes(): number {
    return this.#first.length + this.#window.length;
  }

  get diskBytes(): number {
    return this.#keeper.file ? this.#flushed - (this.gap ? this.gap.end - this.gap.start : 0) : 0;
  }

  append(chunk: Uint8Array): void {
    for (let done = 0; done < chunk.length;) {
      if (this.#length - this.#windowStart === WINDOW) this.#slide();
      const used = this.#length - this.#windowStart;
      const count = Math.min(chunk.length - done, WINDOW - used);
      if (used + count > this.#window.length) {
        const grown = Buffer.allocUnsafe(Math.min(WINDOW, Math.max(used + count, 4 * used)));
        if (used > 0) this.#window.copy(grown, 0, 0, used);
        this.#window = grown;
      }
      this.#window.set(count === chunk.length ? chunk : chunk.subarray(done, done + count), used);
      this.#length += count;
      done += count;
    }
    if (this.#windowStart > 0 && this.#length - this.#flushed >= WRITE) this.#flush();
  }

  /** Bytes on one side of the gap. They are valid until the next append. */
  read(start: number, end: number, scratch?: Buffer): Buffer {
    if (start >= end) return EMPTY;
    if (start >= this.#windowStart && end <= this.#length) {
      return this.#window.subarray(start - this.#windowStart, end - this.#windowStart);
    }
    if (end <= this.#first.length) return this.#first.subarray(start, end);
    const bytes = scratch?.subarray(0, end - start) ?? Buffer.allocUnsafe(end - start);
    for (let at = start; at < end;) at += this.#readSome(at, bytes.subarray(at - start));
    return bytes;
  }

  /** Reads a block at most into shared memory, so that a pass over a long output makes no garbage. */
  scan(start: number, end: number): Buffer {
    return this.read(start, end, this.#keeper.scratch);
  }

  newlinesBefore(offset: number): number {
    let { end: at, newlines: count } = this.gap && offset >= this.gap.end ? this.gap : { end: 0, newlines: 0 };
    for (let block = Math.floor(offset / BLOCK); block * BLOCK > at; block--) {
      const known = this.#newlines.get(block);
      if (known !== undefined) [at, count] = [block * BLOCK, known];
    }
    while (at < offset) {
      const end = Math.min(offset, at - (at % BLOCK) + BLOCK);
      count += countNewlines(this.scan(at, end));
      if (end % BLOCK === 0 && end <= this.#length) this.#newlines.set(end / BLOCK, count);
      at = end;
    }
    return count;
  }

  /** Frees the block next to the gap, on its longer side. */
  dropBlock(): void {
    const middle = Math.floor(this.#flushed / BLOCK / 2) * BLOCK;
    const { start, end } = this.gap ?? { start: middle, end: middle };
    const fromHead = start > this.#flushed - end + BLOCK;
    const block = fromHead ? start / BLOCK - 1 : end / BLOCK;
    const newEnd = fromHead ? end : end + BLOCK;
    this.gap = { start: fromHead ? start - BLOCK : start, end: newEnd, newlines: this.newlinesBefore(newEnd) };
    const slot = this.#slots.get(block);
    if (slot !== undefined) this.#keeper.file?.freeSlot(slot);
    this.#slots.delete(block);
    this.#newlines.delete(block);
  }

  /** Counts the lines on disk while it can still be read, so that later ones keep their numbers. */
  countBeforeLoss(): number {
    return this.newlinesBefore(this.#windowStart);
  }

  /** Leaves only what is in memory. */
  forgetDisk(newlines: number): void {
    if (this.#windowStart > 0) this.gap = { start: this.#first.length, end: this.#windowStart, newlines };
    this.#slots.clear();
    this.#newlines.clear();
  }

  /** Leaves only what is on disk. */
  releaseMemory(): void {
    this.#first = EMPTY;
    this.#moveWindow(this.#length);
    this.#window = EMPTY;
  }

  #slide(): void {
    if (this.#windowStart === 0) this.#first = Buffer.from(this.#window.subarray(0, EDGE));
    this.#moveWindow(this.#length - EDGE);
    this.#window.copyWithin(0, WINDOW - EDGE);
  }

  #moveWindow(start: number): void {
    this.#flush();
    if (!this.#keeper.file && start > 0) {
      this.gap = { start: this.#first.length, end: start, newlines: this.newlinesBefore(start) };
      this.#newlines.clear();
    }
    this.#windowStart = start;
  }

  #flush(): void {
    const file = this.#keeper.file;
    try {
      while (file && this.#flushed < this.#length) {
        const [block, offset] = [Math.floor(this.#flushed / BLOCK), this.#flushed % BLOCK];
        let slot = this.#slots.get(block);
        if (slot === undefined) {
          this.#keeper.makeRoomForBlock();
          this.#slots.set(block, (slot = file.takeSlot()));
        }
        const end = Math.min(this.#length, (block + 1) * BLOCK);
        file.write(slot, offset, this.read(this.#flushed, end));
        this.#flushed = end;
      }
    } catch (error) {
      this.#keeper.lose(error);
    }
  }

  #readSome(at: number, into: Buffer): number {
    if (at >= this.size) throw new RangeError(`Offset ${at} is past the end of the output.`);
    if (at >= this.#length) return this.draft.copy(into, 0, at - this.#length);
    if (at >= this.#windowStart) {
      return this.#window.copy(into, 0, at - this.#windowStart, this.#length - this.#windowStart);
    }
    const [file, slot] = [this.#keeper.file, this.#slots.get(Math.floor(at / BLOCK))];
    if (!file || slot === undefined) throw new CopyLost("That part of the output is no longer stored.");
    const length = Math.min(into.length, BLOCK - (at % BLOCK), this.#windowStart - at);
    try {
      file.read(slot, at % BLOCK, into.subarray(0, length));
    } catch (error) {
      this.#keeper.lose(error);
      throw new CopyLost("The stored copy of the output was lost.", { cause: error });
    }
    return length;
  }
}
