// The storage folder, and the copies of files in it. Several processes may share it. There are no locks: a file is
// written under a temporary name and then renamed. docs/undo.md describes the layout.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, isAbsence } from "../../files/errors";
import { sha256 } from "../../files/hashes";
import { writeAtomically } from "../../files/whole-files";
import { hashFile, MAX_FILE_BYTES, MAX_NAMED_BYTES, readFile, withFile } from "../disk";
import { fromText, native } from "../paths";

export type StorePart = "records" | "undone" | "running" | "snapshots" | "copies" | "tmp";

/** The newest version of the stored formats. */
export const VERSION = 2;

/** Every stored format starts with its version, whatever follows. NaN if the text does not. */
export const versionOf = (text: string): number => Number(/^\s*\{\s*"v":\s*(\d+)/.exec(text)?.[1]);

export const statIfExists = (path: string): fs.Stats | undefined => fs.statSync(path, { throwIfNoEntry: false });

export const touch = (path: string): void => fs.utimesSync(path, new Date(), new Date());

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
  /** Counts this process's writes, since two within one tick of the clock leave the folder's time the same. */
  recordsSaved = 0;

  constructor(readonly folder: string) {}

  path(part: StorePart, name = ""): string {
    return join(this.folder, part, name);
  }

  /** An id comes from another process, so only its hash goes into a path. */
  pathFor(part: StorePart, id: string, extension = ".json"): string {
    return this.path(part, sha256(id) + extension);
  }

  /** Differs after any process has stored a record. */
  recordsStamp(): string {
    return `${this.recordsSaved} ${statIfExists(this.path("records"))?.mtimeMs}`;
  }

  copyPath(hash: string): string {
    return `${this.folder}/copies/${hash.slice(0, 2)}/${hash.slice(2)}`;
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
  }

  writeJson(path: string, value: object): void {
    this.write(path, `${JSON.stringify({ v: VERSION, ...value })}\n`);
  }

  /** Runs `write`, and makes the folder of `path` first if need be: another process may remove it at any time. */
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

  /** Stores content and returns its hash. An existing copy gets a new mtime, so that pruning spares it for a day. */
  put(content: Uint8Array, hash = sha256(content)): string {
    const path = this.copyPath(hash);
    if (statIfExists(path)?.size === content.length) touch(path);
    else this.write(path, content);
    return hash;
  }

  /** Stores a workspace file of any size up to the limit, as a clone where the file system can. Returns its hash. */
  putLargeFile(path: string): string {
    const temporary = this.path("tmp", randomUUID());
    try {
      return withFile(path, MAX_NAMED_BYTES, () => {
        this.withFolder(temporary, () => fs.copyFileSync(native(path), temporary, fs.constants.COPYFILE_FICLONE));
        fs.chmodSync(temporary, 0o600);
        const hash = hashFile(fromText(temporary));
        this.withFolder(this.copyPath(hash), () => fs.renameSync(temporary, this.copyPath(hash)));
        return hash;
      });
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  }

  /** Makes sure of an intact copy of a file that is about to be removed or overwritten, and whose hash is `hash`. */
  backUp(path: string, hash: string): void {
    const hasCopy = fs.existsSync(this.copyPath(hash)) && this.verifyOrDiscard(hash);
    if (hasCopy) return touch(this.copyPath(hash));
    const isLarge = fs.lstatSync(native(path)).size > MAX_FILE_BYTES;
    const stored = isLarge ? this.putLargeFile(path) : this.put(readFile(path));
    if (stored !== hash) throw new Error("it changed while it was being read");
  }

  sizeOf(hash: string): number | undefined {
    return statIfExists(this.copyPath(hash))?.size;
  }

  /** Returns whether a copy matches its name. A damaged one is removed, so that an intact one can take its place. */
  verifyOrDiscard(hash: string): boolean {
    try {
      if (hashFile(fromText(this.copyPath(hash))) === hash) return true;
      fs.rmSync(this.copyPath(hash), { force: true });
    } catch (error) {
      if (!isAbsence(error)) throw error;
    }
    this.hasLostCopy = true;
    return false;
  }

  /** Undefined if the copy is missing or damaged. */
  get(hash: string): Buffer | undefined {
    const isIntact = this.verifyOrDiscard(hash);
    return isIntact ? fs.readFileSync(this.copyPath(hash)) : undefined;
  }
}
