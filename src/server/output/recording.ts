import { BLOCK, type BlockFile } from "./block-file";
import { describeSize } from "./measure";
import { CopyLost, type Keeper, Spool } from "./spool";

/** What a recording needs of the store. */
export interface Shelf {
  readonly commandBytes: number;
  readonly scratch: Buffer;
  /** Tells how much more memory and disk a recording takes than when it last told. */
  charge(memoryBytes: number, diskBytes: number): void;
}

const CAUSES: Partial<Record<string, string>> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "its file passed the size limit",
  ENOENT: "its temporary file was removed",
};

/** Both streams of one command as they were written, within the limit for one command. */
export class Recording implements Keeper {
  readonly stdout: Spool = new Spool(this);
  readonly stderr: Spool = new Spool(this);
  file: BlockFile | undefined;
  ended = false;
  memoryBytes = 0;
  diskBytes = 0;
  readonly #shelf: Shelf;
  #loss?: string;
  #losing = false;

  constructor(file: BlockFile, shelf: Shelf) {
    this.file = file;
    this.#shelf = shelf;
  }

  get scratch(): Buffer {
    return this.#shelf.scratch;
  }

  /** Why a stream has a gap, as a clause. */
  get whyGone(): string {
    return (
      this.#loss ??
      `only the start and end of a command's output are stored, ${describeSize(this.#shelf.commandBytes)} in all`
    );
  }

  append(spool: Spool, chunk: Uint8Array): void {
    spool.append(chunk);
    this.#account();
  }

  end(): void {
    this.ended = true;
    this.file?.rest();
  }

  makeRoomForBlock(): void {
    // Under eight blocks, the block to drop could be one that is still being filled.
    if ((this.file?.usedSlots ?? 0) < Math.max(8, this.#shelf.commandBytes / BLOCK)) return;
    (this.stdout.diskBytes >= this.stderr.diskBytes ? this.stdout : this.stderr).dropBlock();
  }

  lose(cause: unknown): void {
    const { code = "", message } = cause as NodeJS.ErrnoException;
    this.discard(
      `the stored copy was lost, as ${CAUSES[code] ?? `it could not be kept on disk (${code || message})`}`,
      true,
    );
  }

  /** Gives up the file. `keepNumbers` spends a pass over it on the line numbers of what is left. */
  discard(why: string, keepNumbers: boolean): void {
    if (!this.file || this.#losing) return;
    this.#losing = true;
    for (const spool of [this.stdout, this.stderr]) spool.forgetDisk(keepNumbers ? linesOnDisk(spool) : NaN);
    this.file.remove();
    this.file = undefined;
    this.#loss = why;
    this.#account();
  }

  releaseMemory(): void {
    this.stdout.releaseMemory();
    this.stderr.releaseMemory();
    this.#account();
  }

  #account(): void {
    const memory = this.stdout.memoryBytes + this.stderr.memoryBytes - this.memoryBytes;
    const disk = this.stdout.diskBytes + this.stderr.diskBytes - this.diskBytes;
    this.memoryBytes += memory;
    this.diskBytes += disk;
    if (memory !== 0 || disk !== 0) this.#shelf.charge(memory, disk);
  }
}

function linesOnDisk(spool: Spool): number {
  try {
    return spool.countBeforeLoss();
  } catch (error) {
    if (error instanceof CopyLost) return NaN;
    throw error;
  }
}
