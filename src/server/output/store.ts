import { BLOCK, BlockFile } from "./block-file";
import type { Mask } from "./mask/mask";
import { describeSize, MiB } from "./measure";
import { Output } from "./output";
import { Recording, type Shelf } from "./recording";
import { TerminalOutput } from "./terminal";

export interface Limits {
  /** On disk, for one command. */
  commandBytes: number;
  /** On disk, for all commands. */
  totalBytes: number;
  /** In memory, past which the output of ended commands moves to disk. */
  memoryBytes: number;
}

const LIMITS: Limits = { commandBytes: 100 * MiB, totalBytes: 1024 * MiB, memoryBytes: 8 * MiB };
/** No digit, which could pass for a line number, and no vowel, which could spell a word. */
const LETTERS = "bcdfghjkmnpqrstvwxz";

/** Owns the output of a server's commands, and keeps all of it together within the limits. */
export class OutputStore {
  readonly #folder: () => string;
  readonly #mask: Mask;
  readonly #limits: Limits;
  readonly #shelf: Shelf;
  /** Oldest first. */
  readonly #recordings = new Map<Output, Recording>();
  readonly #prefix = Array.from({ length: 7 }, () => LETTERS[Math.floor(Math.random() * LETTERS.length)]).join("");
  #created = 0;
  #memoryBytes = 0;
  #diskBytes = 0;
  #trimming = false;

  constructor(folder: () => string, mask: Mask, limits: Partial<Limits> = {}) {
    this.#folder = folder;
    this.#mask = mask;
    this.#limits = { ...LIMITS, ...limits };
    this.#shelf = {
      commandBytes: this.#limits.commandBytes,
      scratch: Buffer.allocUnsafe(BLOCK),
      charge: (memoryBytes, diskBytes) => {
        this.#memoryBytes += memoryBytes;
        this.#diskBytes += diskBytes;
        if (memoryBytes > 0 || diskBytes > 0) this.#trim();
      },
    };
  }

  create(): Output {
    return this.#add((id, recording) => new Output(id, recording, this.#mask));
  }

  async createTerminal(columns: number, rows: number): Promise<TerminalOutput> {
    const { Terminal } = await import("@xterm/headless");
    const terminal = new Terminal({ cols: columns, rows, allowProposedApi: true, logLevel: "off" });
    return this.#add((id, recording) => new TerminalOutput(id, recording, this.#mask, terminal));
  }

  drop(output: Output): void {
    const recording = this.#recordings.get(output);
    if (!recording) return;
    this.#recordings.delete(output);
    output.close();
    recording.discard("the command is too old, and its output was removed", false);
    recording.releaseMemory();
  }

  close(): void {
    for (const output of this.#recordings.keys()) this.drop(output);
  }

  #add<T extends Output>(make: (id: string, recording: Recording) => T): T {
    let id = this.#prefix;
    for (let rest = ++this.#created; rest > 0; rest = Math.floor(rest / LETTERS.length)) {
      id += LETTERS[rest % LETTERS.length];
    }
    const recording = new Recording(new BlockFile(this.#folder, id), this.#shelf);
    const output = make(id, recording);
    this.#recordings.set(output, recording);
    return output;
  }

  #trim(): void {
    const { memoryBytes, totalBytes } = this.#limits;
    if (this.#trimming || (this.#memoryBytes <= memoryBytes && this.#diskBytes <= totalBytes)) return;
    this.#trimming = true;
    const all = [...this.#recordings.values()];
    const ended = all.filter((recording) => recording.ended);
    for (const recording of ended) {
      if (this.#memoryBytes > memoryBytes && recording.memoryBytes > 0) recording.releaseMemory();
    }
    const why = `the stored copy was removed to keep all output within ${describeSize(totalBytes)}`;
    for (const recording of [...ended, ...all]) {
      if (this.#diskBytes > totalBytes && recording.diskBytes > 0) recording.discard(why, !recording.ended);
    }
    this.#trimming = false;
  }
}
