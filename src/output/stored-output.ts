import type { Stream } from "../shell/execution";
import { describeSize } from "./bytes";
import { BLOCK, SegmentFiles, StoredStream, type StreamOwner } from "./stored-stream";

/** What a command's stored output needs from the store. */
export interface OutputStorage {
  /** The limit on disk for one command. */
  readonly commandBytes: number;
  pathOf(fileName: string): string;
  /** Reports by how much the command's use of memory and of disk has changed. */
  addUsage(memoryBytes: number, diskBytes: number): void;
}

/** The limit for one command is divided into this many files, so each is 4 MiB. */
const SEGMENTS = 25;
/** With fewer, the segment to drop could be one that is still being written. */
const MIN_SEGMENTS = 8;

const DISK_ERRORS: Partial<Record<string, string>> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "its file passed the size limit",
  ENOENT: "its temporary file was removed",
};

/** Both streams of one command as they were written, within the limit for one command. */
export class StoredOutput implements StreamOwner {
  readonly stdout: StoredStream;
  readonly stderr: StoredStream;
  ended = false;
  memoryBytes = 0;
  diskBytes = 0;
  readonly #storage: OutputStorage;
  readonly #maxSegments: number;
  #whyFilesRemoved?: string;

  constructor(id: string, storage: OutputStorage) {
    this.#storage = storage;
    const segmentBytes = BLOCK * Math.max(1, Math.floor(storage.commandBytes / SEGMENTS / BLOCK));
    this.#maxSegments = Math.max(MIN_SEGMENTS, Math.floor(storage.commandBytes / segmentBytes));
    const filesOf = (stream: Stream): SegmentFiles =>
      new SegmentFiles(segmentBytes, (index) => storage.pathOf(`${id}.${stream}.${index}`));
    this.stdout = new StoredStream(filesOf("stdout"), this);
    this.stderr = new StoredStream(filesOf("stderr"), this);
  }

  /** Why a stream has a gap, as a clause. */
  get whyGone(): string {
    const limit = describeSize(this.#storage.commandBytes);
    return this.#whyFilesRemoved ?? `only the start and end of a command's output are stored, ${limit} in all`;
  }

  append(stream: Stream, chunk: Uint8Array): void {
    this[stream].append(chunk);
    this.#afterChange();
  }

  end(): void {
    this.ended = true;
    this.#afterChange();
  }

  makeRoomForSegment(): void {
    if (this.stdout.segmentCount + this.stderr.segmentCount < this.#maxSegments) return;
    (this.stdout.diskBytes >= this.stderr.diskBytes ? this.stdout : this.stderr).dropSegment();
  }

  onDiskError(error: unknown): void {
    const { code = "", message } = error as NodeJS.ErrnoException;
    const cause = DISK_ERRORS[code] ?? `it could not be kept on disk (${code || message})`;
    this.removeFiles(`the stored copy was lost, as ${cause}`, true);
  }

  /** Leaves only what is in memory. `why` is told to whoever asks for the rest. */
  removeFiles(why: string, countLines: boolean): void {
    if (this.#whyFilesRemoved) return;
    this.#whyFilesRemoved = why;
    this.stdout.removeFiles(countLines);
    this.stderr.removeFiles(countLines);
    this.#afterChange();
  }

  /** Leaves only what is on disk. */
  releaseMemory(): void {
    this.stdout.releaseMemory();
    this.stderr.releaseMemory();
    this.#afterChange();
  }

  #afterChange(): void {
    // Ended commands are many, so they hold no file open.
    if (this.ended) for (const stream of [this.stdout, this.stderr]) stream.closeFile();
    const memory = this.stdout.memoryBytes + this.stderr.memoryBytes - this.memoryBytes;
    const disk = this.stdout.diskBytes + this.stderr.diskBytes - this.diskBytes;
    this.memoryBytes += memory;
    this.diskBytes += disk;
    if (memory !== 0 || disk !== 0) this.#storage.addUsage(memory, disk);
  }
}
