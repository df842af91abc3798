// The storage folder, and the copies in it. Two windows may share it: every write is a rename, so there are no locks.
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, isAbsence } from "../protocol/errors";

const PARTS = ["records", "snapshots", "copies", "tmp"] as const;
type Part = (typeof PARTS)[number];

export const sha256 = (data: Uint8Array | string): string => createHash("sha256").update(data).digest("hex");

export class Store {
  /** Set when a copy turns out to be missing or damaged, which puts the others in doubt. */
  suspect = false;

  constructor(readonly folder: string) {}

  path(part: Part, name = ""): string {
    return join(this.folder, part, name);
  }

  copyPath(hash: string): string {
    return this.path("copies", `${hash.slice(0, 2)}/${hash.slice(2)}`);
  }

  list(part: Part, subfolder = ""): string[] {
    try {
      return fs.readdirSync(this.path(part, subfolder));
    } catch (error) {
      if (isAbsence(error)) return [];
      throw error;
    }
  }

  write(path: string, data: Uint8Array | string): void {
    const temporary = this.path("tmp", randomUUID());
    try {
      this.making(temporary, () => fs.writeFileSync(temporary, data, { mode: 0o600 }));
      this.making(path, () => fs.renameSync(temporary, path));
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw error;
    }
  }

  /** Folders are made on demand, since another window may clear them away at any time. */
  private making(path: string, write: () => void): void {
    try {
      write();
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      fs.chmodSync(this.folder, 0o700);
      write();
    }
  }

  /** A copy that is already there is made young again, so that no pruning takes it before something names it. */
  put(content: Uint8Array, hash = sha256(content)): string {
    const path = this.copyPath(hash);
    if (fs.statSync(path, { throwIfNoEntry: false })?.size !== content.length) this.write(path, content);
    else fs.utimesSync(path, new Date(), new Date());
    return hash;
  }

  /** Like `put`, for content that is about to have no other home: a copy that is already there is read back first. */
  secure(content: Uint8Array): string {
    const hash = sha256(content);
    if (fs.existsSync(this.copyPath(hash))) this.get(hash);
    return this.put(content, hash);
  }

  /** Undefined if the copy is missing or damaged. A damaged one is dropped, to make way for a sound one. */
  get(hash: string): Buffer | undefined {
    try {
      const content = fs.readFileSync(this.copyPath(hash));
      if (sha256(content) === hash) return content;
      fs.rmSync(this.copyPath(hash), { force: true });
    } catch (error) {
      if (!isAbsence(error)) throw error;
    }
    this.suspect = true;
    return undefined;
  }

  clear(): void {
    for (const part of PARTS) fs.rmSync(this.path(part), { recursive: true, force: true, maxRetries: 3 });
    // A snapshot that another window took meanwhile has lost copies, and finds that out by losing its lease.
    fs.rmSync(this.path("snapshots"), { recursive: true, force: true, maxRetries: 3 });
  }
}
