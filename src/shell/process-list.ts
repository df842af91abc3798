// The process sessions that a server has started and that may still have members. Each is known by its leader's id.
import { endProcessSession, listProcesses, sendSignal } from "./processes";
import type { Reaper } from "./reaper";

const SWEEP_MS = 2000;

export class ProcessList {
  readonly #ownerByLeader = new Map<number, object | undefined>();
  /** Sessions whose leader has ended. When one is empty, the system may give its id to an unrelated process. */
  readonly #leaderless = new Set<number>();
  #sweep?: NodeJS.Timeout;

  constructor(private readonly reaper: Reaper) {}

  /** The process session of `leader` ends with `endAllOf(owner)`, or with the server at the latest. */
  add(leader: number, owner: object | undefined): void {
    this.#ownerByLeader.set(leader, owner);
    this.#leaderless.delete(leader);
    this.reaper.add(leader);
  }

  leaderEnded(leader: number): void {
    this.#leaderless.add(leader);
    this.#sweep ??= setInterval(() => this.#forgetEmptySessions(), SWEEP_MS).unref();
  }

  async endAllOf(owner: object): Promise<void> {
    const owned = [...this.#ownerByLeader].filter(([, itsOwner]) => itsOwner === owner);
    await Promise.all(owned.map(([leader]) => endProcessSession(leader)));
  }

  close(): void {
    clearInterval(this.#sweep);
  }

  #forgetEmptySessions(): void {
    // A session is not empty while its leader's process group has a member, which is much quicker to find out.
    if (this.#leaderless.size > 0 && [...this.#leaderless].every((leader) => sendSignal(-leader, 0))) return;
    const all = listProcesses();
    if (!all) return;
    const live = new Set(all.map(({ session }) => session));
    for (const leader of this.#leaderless) {
      if (live.has(leader)) continue;
      this.#leaderless.delete(leader);
      this.#ownerByLeader.delete(leader);
      this.reaper.remove(leader);
    }
    if (this.#leaderless.size > 0) return;
    clearInterval(this.#sweep);
    this.#sweep = undefined;
  }
}
