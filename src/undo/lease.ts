// A window's snapshots live in its memory. Its lease lists their copies on disk, where another window's pruning looks.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { isAbsence } from "../protocol/errors";
import { sha256, type Store } from "./store";

const HEADER = '{"v":1}\n';

const lines = (hashes: Iterable<string>): string => Array.from(hashes, (hash) => `${hash}\n`).join("");

export class Lease {
  private readonly path: string;
  private held = new Set<string>();
  private unlisted: string[] = [];

  constructor(private readonly store: Store) {
    this.path = store.path("snapshots", randomUUID());
    store.write(this.path, HEADER);
  }

  /** False if the store was cleared, or the lease pruned as abandoned: its copies can no longer be counted on. */
  renew(): boolean {
    try {
      fs.utimesSync(this.path, new Date(), new Date());
      return true;
    } catch (error) {
      if (isAbsence(error)) return false;
      throw error;
    }
  }

  /** Sees to it that the store has a copy, and gives its name. */
  hold(content: Buffer): string {
    const hash = sha256(content);
    if (!this.held.has(hash)) {
      this.store.put(content, hash);
      this.held.add(hash);
      this.unlisted.push(hash);
    }
    return hash;
  }

  flush(): void {
    if (this.unlisted.length === 0) return;
    // Without O_CREAT: a lease that was cleared away must stay away.
    const descriptor = fs.openSync(this.path, fs.constants.O_WRONLY | fs.constants.O_APPEND);
    try {
      fs.writeFileSync(descriptor, lines(this.unlisted));
    } finally {
      fs.closeSync(descriptor);
    }
    this.unlisted = [];
  }

  /** From here on, `hold` looks for each copy again. */
  distrust(): void {
    this.held.clear();
  }

  narrow(hashes: Set<string>): void {
    if (!this.renew()) return;
    this.held = new Set([...hashes].filter((hash) => this.held.has(hash)));
    this.unlisted = [];
    this.store.write(this.path, HEADER + lines(hashes));
  }

  /** Keeps the copies for the next window, in place of those that the last one to close left. */
  handOn(): void {
    if (this.renew()) fs.renameSync(this.path, this.store.path("snapshots", "last"));
  }
}
