import { closeSync, openSync, readSync, rmSync, writeSync } from "node:fs";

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
    try {
      if (path) rmSync(path, { force: true });
    } catch {
      // The file is removed later, with the server's temporary folder.
    }
  }

  removeAll(): void {
    this.close();
    for (const index of this.#paths.keys()) this.remove(index);
  }

  close(): void {
    try {
      if (this.#writing) closeSync(this.#writing.descriptor);
    } catch {
      // A network disk may report a failed write only now. A later read then finds the file too short.
    }
    this.#writing = undefined;
  }
}
