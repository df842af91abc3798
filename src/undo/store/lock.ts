// The lock on a store. It is a folder that holds one name, its owner's, and it is taken by renaming such a folder into
// place. That fails while it holds a name. The name of a dead owner can be removed at once, with no risk to a live one's.
//
// Libraries such as proper-lockfile go by the lock's age instead. They would keep a dead process's lock for seconds,
// and break a live one's during a long copy.
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, codeOf } from "../../files/errors";
import { isAlive } from "./owner";

const MAX_WAIT_MS = 120_000;
const RETRY_MS = 4;

export class Lock {
  private readonly held: string;
  /** Where this owner's folder is while it is not the lock. Taking the lock then needs no room on the disk. */
  private readonly own: string;

  constructor(
    private readonly storage: string,
    private readonly owner: string,
  ) {
    this.held = join(storage, "locks", "held");
    this.own = join(storage, "locks", owner);
  }

  /** True from its owner's first use of the lock until `abandon`. */
  get isInUse(): boolean {
    return fs.existsSync(join(this.held, this.owner)) || fs.existsSync(this.own);
  }

  async hold<T>(work: () => T | Promise<T>): Promise<T> {
    for (const deadline = Date.now() + MAX_WAIT_MS; !this.take(); await sleep(RETRY_MS)) {
      if (Date.now() > deadline) throw new Error("another window or server has kept Undo busy for two minutes");
    }
    try {
      return await work();
    } finally {
      // The storage folder may have been removed meanwhile.
      attempt(() => fs.renameSync(this.held, this.own));
    }
  }

  /** For when this owner's worker thread has ended, perhaps with the lock. */
  abandon(): void {
    for (const path of [join(this.held, this.owner), this.own])
      attempt(() => fs.rmSync(path, { recursive: true, force: true }));
  }

  private take(): boolean {
    if (!fs.existsSync(this.own)) {
      fs.mkdirSync(join(this.own, this.owner), { recursive: true, mode: 0o700 });
      fs.chmodSync(this.storage, 0o700);
    }
    try {
      fs.renameSync(this.own, this.held);
      return true;
    } catch (error) {
      if (codeOf(error) !== "ENOTEMPTY" && codeOf(error) !== "EEXIST") throw error;
    }
    for (const holder of attempt(() => fs.readdirSync(this.held)) ?? []) {
      if (!isAlive(holder)) fs.rmSync(join(this.held, holder), { recursive: true, force: true });
    }
    return false;
  }
}
