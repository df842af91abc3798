// Owns the output of a server's commands, and keeps all of it together within the limits.
import { join } from "node:path";
import { describeSize, MiB } from "./bytes";
import type { Mask } from "./mask/mask";
import { Output } from "./output";
import { type OutputStorage, StoredOutput } from "./stored-output";
import { TerminalOutput } from "./terminal";

const LIMITS = {
  /** On disk, for one command. */
  commandBytes: 100 * MiB,
  /** On disk, for all commands. */
  totalBytes: 1024 * MiB,
  /** In memory, past which the output of ended commands moves to disk. */
  memoryBytes: 8 * MiB,
};

export class OutputStore {
  readonly #mask: Mask;
  readonly #limits: typeof LIMITS;
  readonly #storage: OutputStorage;
  /** Oldest first. */
  readonly #outputs = new Map<Output, StoredOutput>();
  #memoryBytes = 0;
  #diskBytes = 0;
  #trimming = false;

  constructor(folder: () => string, mask: Mask, limits: Partial<typeof LIMITS> = {}) {
    this.#mask = mask;
    this.#limits = { ...LIMITS, ...limits };
    this.#storage = {
      commandBytes: this.#limits.commandBytes,
      pathOf: (fileName) => join(folder(), fileName),
      addUsage: (memoryBytes, diskBytes) => {
        this.#memoryBytes += memoryBytes;
        this.#diskBytes += diskBytes;
        if (memoryBytes > 0 || diskBytes > 0) this.#trim();
      },
    };
  }

  create(): Output {
    return this.#add((id, stored) => new Output(id, stored, this.#mask));
  }

  async createTerminal(columns: number, rows: number): Promise<TerminalOutput> {
    const { Terminal } = await import("@xterm/headless");
    const terminal = new Terminal({ cols: columns, rows, allowProposedApi: true, logLevel: "off" });
    return this.#add((id, stored) => new TerminalOutput(id, stored, this.#mask, terminal));
  }

  drop(output: Output): void {
    const stored = this.#outputs.get(output);
    if (!stored) return;
    this.#outputs.delete(output);
    output.close();
    stored.removeFiles("the command is too old, and its output was removed", false);
    stored.releaseMemory();
  }

  close(): void {
    for (const output of this.#outputs.keys()) this.drop(output);
  }

  #add<T extends Output>(make: (id: string, stored: StoredOutput) => T): T {
    const id = newId();
    const stored = new StoredOutput(id, this.#storage);
    const output = make(id, stored);
    this.#outputs.set(output, stored);
    return output;
  }

  /** Brings memory and disk back within their limits, oldest command first. */
  #trim(): void {
    const { memoryBytes, totalBytes } = this.#limits;
    if (this.#trimming || (this.#memoryBytes <= memoryBytes && this.#diskBytes <= totalBytes)) return;
    this.#trimming = true;
    const all = [...this.#outputs.values()];
    const ended = all.filter((stored) => stored.ended);
    for (const stored of ended) {
      if (this.#memoryBytes > memoryBytes && stored.memoryBytes > 0) stored.releaseMemory();
    }
    const why = `the stored copy was removed to keep all output within ${describeSize(totalBytes)}`;
    for (const stored of [...ended, ...all]) {
      if (this.#diskBytes > totalBytes && stored.diskBytes > 0) stored.removeFiles(why, !stored.ended);
    }
    this.#trimming = false;
  }
}

/** An id has no digits, which a model could take for a line number, and no vowels, which could spell a word. */
const LETTERS = "bcdfghjkmnpqrstvwxz";
/** About 51 bits, so that ids from all the servers that share a history do not meet. */
const LENGTH = 12;

/** Every letter is random. Ids that are counted up differ in one letter, and a model mixes them up. */
export function newId(): string {
  return Array.from({ length: LENGTH }, () => LETTERS[Math.floor(Math.random() * LETTERS.length)]).join("");
}
