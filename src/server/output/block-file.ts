import { closeSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { KiB } from "./measure";

export const BLOCK = 256 * KiB;

/** One command's file: numbered slots of one block each, used again once freed. It is made at the first write. */
export class BlockFile {
  readonly #folder: () => string;
  readonly #name: string;
  readonly #free: number[] = [];
  #slots = 0;
  #path?: string;
  #descriptor?: number;
  #resting = false;

  constructor(folder: () => string, name: string) {
    this.#folder = folder;
    this.#name = name;
  }

  get usedSlots(): number {
    return this.#slots - this.#free.length;
  }

  takeSlot(): number {
    return this.#free.pop() ?? this.#slots++;
  }

  freeSlot(slot: number): void {
    this.#free.push(slot);
  }

  write(slot: number, offset: number, bytes: Buffer): void {
    for (let done = 0; done < bytes.length;) {
      done += writeSync(this.#open(), bytes, done, bytes.length - done, slot * BLOCK + offset + done);
    }
  }

  read(slot: number, offset: number, into: Buffer): void {
    const length = readSync(this.#open(), into, 0, into.length, slot * BLOCK + offset);
    if (length < into.length) throw new Error("its file was cut short");
  }

  /** From now on the file is open only for the turn of the event loop in which it is used. */
  rest(): void {
    this.#resting = true;
    if (this.#descriptor !== undefined) this.#closeSoon();
  }

  remove(): void {
    this.#close();
    try {
      if (this.#path) rmSync(this.#path, { force: true });
    } catch {
      // It goes with the server's folder.
    }
    this.#path = undefined;
  }

  #open(): number {
    if (this.#descriptor !== undefined) return this.#descriptor;
    const path = this.#path ?? join(this.#folder(), `${this.#name}.out`);
    this.#descriptor = openSync(path, this.#path ? "r+" : "wx+", 0o600);
    this.#path = path;
    if (this.#resting) this.#closeSoon();
    return this.#descriptor;
  }

  #closeSoon(): void {
    setImmediate(() => this.#close());
  }

  #close(): void {
    try {
      if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    } catch {
      // A network disk reports a failed write this late. Reading then finds the file short.
    }
    this.#descriptor = undefined;
  }
}
