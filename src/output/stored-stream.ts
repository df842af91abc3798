// The raw bytes of one stream, in memory and on disk.
import { closeSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { attempt } from "../files/errors";
import { type ByteRange, countNewlines, KiB } from "./bytes";

/** The number of newlines is remembered at each multiple of this offset. It is also the most that `scan` reads. */
export const BLOCK = 256 * KiB;
/** The most of a stream's end that is held in memory. */
const MAX_TAIL = 512 * KiB;
/** This much of its start and of its end always stays in memory, so that a reply has both even if the disk fails. */
const ALWAYS_KEPT = 128 * KiB;
/** Half of a pipe's capacity: a command that prints fast can fill the other half while we write. */
const WRITE_BYTES = 32 * KiB;
const EMPTY: Buffer = Buffer.alloc(0);
const SCAN_BUFFER = Buffer.allocUnsafe(BLOCK);

/** The bytes of a stream that are gone. `newlines` counts from the stream's start to `end`, and is NaN if unknown. */
interface Gap extends ByteRange {
  newlines: number;
}

/** What a stream needs from the command's output that it is part of. */
export interface StreamOwner {
  makeRoomForSegment(): void;
  onDiskError(error: unknown): void;
}

/** Thrown by a read that found the files gone. The gap is up to date by then, so the reader can start again. */
export class StoredCopyLost extends Error {}

/**
 * The raw bytes of one stream, read by their offset in it. The newest are in memory and the rest on disk. Where a limit
 * is passed or the disk fails, one range in the middle is dropped: the gap.
 */
export class StoredStream {
  /** What a job's terminal shows now. It is read as if it followed the appended bytes, and is replaced as it changes. */
  screen = EMPTY;
  gap?: Gap;
  readonly #owner: StreamOwner;
  /** Undefined once the stored copy is lost. */
  #files?: SegmentFiles;
  /** The newlines before each block. They are counted only when asked for, since most long output is never paged. */
  readonly #newlines = new Map<number, number>();
  #head = EMPTY;
  #tail = EMPTY;
  #tailStart = 0;
  #length = 0;
  #writtenToDisk = 0;

  constructor(files: SegmentFiles, owner: StreamOwner) {
    this.#files = files;
    this.#owner = owner;
  }

  /** The bytes that were appended, which cannot change. */
  get length(): number {
    return this.#length;
  }

  /** The bytes that were appended, and the screen. */
  get size(): number {
    return this.#length + this.screen.length;
  }

  get memoryBytes(): number {
    return this.#head.length + this.#tail.length;
  }

  get diskBytes(): number {
    return this.#files ? this.#writtenToDisk - (this.gap ? this.gap.end - this.gap.start : 0) : 0;
  }

  get segmentCount(): number {
    return this.#files?.count ?? 0;
  }

  append(chunk: Uint8Array): void {
    for (let done = 0; done < chunk.length;) {
      if (this.#length - this.#tailStart === MAX_TAIL) this.#shortenTail();
      const used = this.#length - this.#tailStart;
      const count = Math.min(chunk.length - done, MAX_TAIL - used);
      if (used + count > this.#tail.length) {
        const grown = Buffer.allocUnsafe(Math.min(MAX_TAIL, Math.max(used + count, 4 * used)));
        if (used > 0) this.#tail.copy(grown, 0, 0, used);
        this.#tail = grown;
      }
      this.#tail.set(count === chunk.length ? chunk : chunk.subarray(done, done + count), used);
      this.#length += count;
      done += count;
    }
    if (this.#tailStart > 0 && this.#length - this.#writtenToDisk >= WRITE_BYTES) this.#flush();
  }

  /** The range must lie on one side of the gap. The result is valid until the next append. */
  read(start: number, end: number, into?: Buffer): Buffer {
    if (start >= end) return EMPTY;
    if (start >= this.#tailStart && end <= this.#length) {
      return this.#tail.subarray(start - this.#tailStart, end - this.#tailStart);
    }
    if (end <= this.#head.length) return this.#head.subarray(start, end);
    const bytes = into?.subarray(0, end - start) ?? Buffer.allocUnsafe(end - start);
    for (let at = start; at < end;) at += this.#readSome(at, bytes.subarray(at - start));
    return bytes;
  }

  /** Like `read`, for a block at most and valid until the next scan. A pass over a long output then allocates nothing. */
  scan(start: number, end: number): Buffer {
    return this.read(start, end, SCAN_BUFFER);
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

  /** Widens the gap by one segment, taken from the longer of the stored start and the stored end. */
  dropSegment(): void {
    if (!this.#files) return;
    const size = this.#files.segmentBytes;
    const middle = Math.floor(this.#writtenToDisk / size / 2) * size;
    const { start, end } = this.gap ?? { start: middle, end: middle };
    const dropped = start > this.#writtenToDisk - end + size ? start - size : end;
    const newEnd = Math.max(end, dropped + size);
    this.gap = { start: Math.min(start, dropped), end: newEnd, newlines: this.newlinesBefore(newEnd) };
    this.#files.remove(dropped / size);
    for (let at = dropped; at < dropped + size; at += BLOCK) this.#newlines.delete(at / BLOCK);
  }

  /** Leaves only what is in memory. With `countLines` the files are read first, so that later lines keep their numbers. */
  removeFiles(countLines: boolean): void {
    if (this.#tailStart > 0) {
      const newlines = countLines ? this.#newlinesOnDisk() : NaN;
      this.gap = { start: this.#head.length, end: this.#tailStart, newlines };
    }
    this.#newlines.clear();
    this.#files?.removeAll();
    this.#files = undefined;
  }

  /** Frees the file descriptor. A later write opens the file again. */
  closeFile(): void {
    this.#files?.close();
  }

  /** Leaves only what is on disk. */
  releaseMemory(): void {
    this.#head = EMPTY;
    this.#moveTailStart(this.#length);
    this.#tail = EMPTY;
  }

  #newlinesOnDisk(): number {
    try {
      return this.newlinesBefore(this.#tailStart);
    } catch (error) {
      if (error instanceof StoredCopyLost) return NaN;
      throw error;
    }
  }

  #shortenTail(): void {
    if (this.#tailStart === 0) this.#head = Buffer.from(this.#tail.subarray(0, ALWAYS_KEPT));
    this.#moveTailStart(this.#length - ALWAYS_KEPT);
    this.#tail.copyWithin(0, MAX_TAIL - ALWAYS_KEPT);
  }

  #moveTailStart(start: number): void {
    this.#flush();
    if (!this.#files && start > 0) {
      this.gap = { start: this.#head.length, end: start, newlines: this.newlinesBefore(start) };
      this.#newlines.clear();
    }
    this.#tailStart = start;
  }

  #flush(): void {
    const files = this.#files;
    try {
      while (files && this.#writtenToDisk < this.#length) {
        const index = Math.floor(this.#writtenToDisk / files.segmentBytes);
        if (this.#writtenToDisk % files.segmentBytes === 0) this.#owner.makeRoomForSegment();
        const end = Math.min(this.#length, (index + 1) * files.segmentBytes);
        files.append(index, this.read(this.#writtenToDisk, end));
        this.#writtenToDisk = end;
      }
    } catch (error) {
      this.#owner.onDiskError(error);
    }
  }

  #readSome(at: number, into: Buffer): number {
    if (at >= this.size) throw new RangeError(`Offset ${at} is past the end of the output.`);
    if (at >= this.#length) return this.screen.copy(into, 0, at - this.#length);
    if (at >= this.#tailStart) return this.#tail.copy(into, 0, at - this.#tailStart, this.#length - this.#tailStart);
    if (!this.#files || (this.gap && at >= this.gap.start && at < this.gap.end)) {
      throw new StoredCopyLost("That part of the output is no longer stored.");
    }
    try {
      return this.#files.read(at, into.subarray(0, this.#tailStart - at));
    } catch (error) {
      this.#owner.onDiskError(error);
      throw new StoredCopyLost("The stored copy of the output was lost.", { cause: error });
    }
  }
}

/**
 * One stream on disk, as numbered files of equal size. Segment `n` holds the bytes from `n * segmentBytes` on, so the
 * middle of a long stream is dropped by removing files.
 */
export class SegmentFiles {
  readonly #paths = new Map<number, string>();
  /** The segment that was written last stays open until `close`. */
  #writing?: { index: number; descriptor: number };

  constructor(
    readonly segmentBytes: number,
    private readonly pathOf: (index: number) => string,
  ) {}

  get count(): number {
    return this.#paths.size;
  }

  /** Appends to a segment, and makes its file if it is new. */
  append(index: number, bytes: Buffer): void {
    if (this.#writing?.index !== index) {
      this.close();
      const existing = this.#paths.get(index);
      const path = existing ?? this.pathOf(index);
      this.#writing = { index, descriptor: openSync(path, existing ? "a" : "ax", 0o600) };
      this.#paths.set(index, path);
    }
    for (let done = 0; done < bytes.length;) done += writeSync(this.#writing.descriptor, bytes, done);
  }

  /** Fills `into` from an offset in the stream, or up to the end of that segment. Returns how much it read. */
  read(offset: number, into: Buffer): number {
    const path = this.#paths.get(Math.floor(offset / this.segmentBytes));
    if (!path) throw new RangeError(`Offset ${offset} of the output is not on disk.`);
    const position = offset % this.segmentBytes;
    const length = Math.min(into.length, this.segmentBytes - position);
    const descriptor = openSync(path, "r");
    try {
      if (readSync(descriptor, into, 0, length, position) < length) throw new Error("its file was cut short");
      return length;
    } finally {
      closeSync(descriptor);
    }
  }

  remove(index: number): void {
    const path = this.#paths.get(index);
    this.#paths.delete(index);
    // If this fails, the file is removed later, with the server's temporary folder.
    if (path) attempt(() => rmSync(path, { force: true }));
  }

  removeAll(): void {
    this.close();
    for (const index of this.#paths.keys()) this.remove(index);
  }

  close(): void {
    const writing = this.#writing;
    // A network disk may report a failed write only now. A later read then finds the file too short.
    if (writing) attempt(() => closeSync(writing.descriptor));
    this.#writing = undefined;
  }
}
