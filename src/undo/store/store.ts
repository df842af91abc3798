// The storage folder, and the copies of files in it. Only the holder of its lock uses it.
// docs/internals/undo-store.md has the layout.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { attempt, codeOf, isAbsence } from "../../files/errors";
import { sha256 } from "../../files/hashes";
import { writeAtomically } from "../../files/whole-files";
import { cloneFile, hashFile, hashStart, LARGE_BYTES, readPieces, withFile } from "../disk";
import { fromText, native } from "../paths";

export type StorePart = "records" | "undone" | "running" | "snapshots" | "copies" | "large" | "locks" | "tmp";

/** The newest version of the stored formats. */
export const VERSION = 3;

const BLOCK_BYTES = 4096;
const { O_WRONLY, O_NOFOLLOW } = fs.constants;

/** A file's content in the store. Records before version 3 do not give the size. */
export interface Copy {
  hash: string;
  size?: number;
}

/** What a file of that size takes of the disk, and so of the budget. */
export const roomFor = (size: number): number => Math.max(size, BLOCK_BYTES);

/** Every stored format starts with its version, whatever follows. NaN if the text does not. */
export const versionOf = (text: string): number => Number(/^\s*\{\s*"v":\s*(\d+)/.exec(text)?.[1]);

export const statIfExists = (path: string): fs.Stats | undefined => fs.statSync(path, { throwIfNoEntry: false });

export function readIfExists(path: string, encoding: "utf8" | "latin1" = "utf8"): string | undefined {
  try {
    return fs.readFileSync(path, encoding);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

export class Store {
  /** Set when a copy turns out to be missing or damaged. The next snapshot then checks every file's copy. */
  hasLostCopy = false;
  /** What has been written since the timeline last added this to its total. */
  addedBytes = 0;

  constructor(readonly folder: string) {}

  path(part: StorePart, name = ""): string {
    return join(this.folder, part, name);
  }

  /** An id comes from another process, so only its hash goes into a path. */
  pathFor(part: StorePart, id: string, extension = ".json"): string {
    return this.path(part, sha256(id) + extension);
  }

  /** A large copy is the first `size` bytes of this file, which a later version of it may have been added to. */
  copyPath({ hash, size = 0 }: Copy): string {
    return `${this.folder}/${size < LARGE_BYTES ? `copies/${hash.slice(0, 2)}/${hash.slice(2)}` : `large/${hash}`}`;
  }

  list(part: StorePart, subfolder = ""): string[] {
    try {
      return fs.readdirSync(this.path(part, subfolder));
    } catch (error) {
      if (isAbsence(error)) return [];
      throw error;
    }
  }

  write(path: string, data: Uint8Array | string): void {
    const temporary = this.path("tmp", randomUUID());
    this.withFolder(temporary, () =>
      this.withFolder(path, () => writeAtomically(path, data, { mode: 0o600, temporary })),
    );
    this.addedBytes += roomFor(data.length);
  }

  writeJson(path: string, value: object): void {
    this.write(path, `${JSON.stringify({ v: VERSION, ...value })}\n`);
  }

  /** Runs `write`, and makes the folder of `path` first if need be. */
  withFolder(path: string, write: () => void): void {
    try {
      write();
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      fs.chmodSync(this.folder, 0o700);
      write();
    }
  }

  put(content: Uint8Array): Required<Copy> {
    const copy = { hash: sha256(content), size: content.length };
    if (!this.has(copy)) this.write(this.copyPath(copy), content);
    return copy;
  }

  /** Stores a file of the workspace. If it has only grown since `earlier`, just its new end takes room. */
  putFile(path: string, earlier?: Copy): Required<Copy> {
    return withFile(path, (descriptor, size) => {
      if (size < LARGE_BYTES) return this.put(fs.readFileSync(descriptor));
      return (earlier && this.extend(earlier, descriptor, size)) ?? this.clone(path, size);
    });
  }

  /** Makes sure of an intact copy of a file that is about to be removed or overwritten. */
  backUp(path: string, copy: Copy): void {
    if (this.has(copy) && this.verifyOrDiscard(copy)) return;
    if (this.putFile(path).hash !== copy.hash) throw new Error("it changed while it was being read");
  }

  has(copy: Copy): boolean {
    return (statIfExists(this.copyPath(copy))?.size ?? -1) >= (copy.size ?? 0);
  }

  sizeOf(copy: Copy): number {
    return copy.size ?? statIfExists(this.copyPath(copy))?.size ?? 0;
  }

  /** Returns whether a copy matches its name. A damaged one is removed, so that an intact one can take its place. */
  verifyOrDiscard(copy: Copy): boolean {
    try {
      if (hashFile(fromText(this.copyPath(copy)), copy.size) === copy.hash) return true;
      fs.rmSync(this.copyPath(copy), { force: true });
    } catch (error) {
      if (!isAbsence(error)) throw error;
    }
    this.hasLostCopy = true;
    return false;
  }

  /** Undefined if the copy is missing or damaged. */
  get(copy: Copy): Buffer | undefined {
    const isIntact = this.verifyOrDiscard(copy);
    return isIntact ? fs.readFileSync(this.copyPath(copy)).subarray(0, copy.size) : undefined;
  }

  /** Writes a copy's content to a new file, and gives `finish` that file while it is open. */
  restore(copy: Copy, path: string, finish: (descriptor: number) => void = () => {}): void {
    const [source, size] = [this.copyPath(copy), this.sizeOf(copy)];
    if (size >= LARGE_BYTES) cloneFile(fromText(source), path, size);
    const descriptor = fs.openSync(native(path), size >= LARGE_BYTES ? O_WRONLY | O_NOFOLLOW : "wx", 0o600);
    try {
      if (size >= LARGE_BYTES) fs.ftruncateSync(descriptor, size);
      else fs.writeFileSync(descriptor, fs.readFileSync(source));
      finish(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Runs `use` with a file that holds exactly the copy's content, for a program to read. */
  withFileOf<T>(copy: Copy, use: (file: string) => T): T {
    const path = this.copyPath(copy);
    return statIfExists(path)?.size === this.sizeOf(copy) ? use(path) : this.withScratchFileOf(copy, use);
  }

  /** The same, with a file that may be changed. */
  withScratchFileOf<T>(copy: Copy, use: (file: string) => T): T {
    return this.withTemporary((temporary) => {
      this.withFolder(temporary, () => this.restore(copy, fromText(temporary)));
      return use(temporary);
    });
  }

  /** Gives `use` an unused path in the store, and removes whatever it leaves there. */
  withTemporary<T>(use: (path: string) => T): T {
    const temporary = this.path("tmp", randomUUID());
    try {
      return use(temporary);
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  }

  /** The clone is hashed, and not the file, which may be changing. */
  private clone(path: string, size: number): Required<Copy> {
    return this.withTemporary((temporary) => {
      this.withFolder(temporary, () => cloneFile(path, fromText(temporary), size));
      fs.chmodSync(temporary, 0o600);
      const copy = { hash: hashFile(fromText(temporary)), size: fs.statSync(temporary).size };
      if (this.has(copy)) return copy;
      this.withFolder(this.copyPath(copy), () => fs.renameSync(temporary, this.copyPath(copy)));
      this.addedBytes += copy.size;
      return copy;
    });
  }

  /** Without this, a large log that a job appends to would fill the store within a few commands. */
  private extend(earlier: Copy, descriptor: number, size: number): Required<Copy> | undefined {
    const [path, start] = [this.copyPath(earlier), earlier.size ?? 0];
    if (start < LARGE_BYTES || start >= size || statIfExists(path)?.size !== start) return undefined;
    const hash = hashStart(descriptor, start);
    if (hash.copy().digest("hex") !== earlier.hash) return undefined;
    readPieces(descriptor, start, size, (piece) => {
      hash.update(piece);
      fs.appendFileSync(path, piece);
    });
    this.addedBytes += size - start;
    const copy = { hash: hash.digest("hex"), size: fs.statSync(path).size };
    // Where the file system has no hard links, the file is cloned after all.
    attempt(() => fs.linkSync(path, this.copyPath(copy)));
    return this.has(copy) ? copy : undefined;
  }
}
