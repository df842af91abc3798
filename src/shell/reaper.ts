// Makes sure that nothing outlives the server. The reaper is a small process (reaper.sh) that cleans up when the server
// ends, even if by `kill -9`.
import { spawn } from "node:child_process";
import { Socket } from "node:net";
import { systemEnvironment } from "../files/programs";
import { endProcessSession, listProcesses, sendSignal, USES_LINUX_FEATURES } from "./processes";
import REAPER_SCRIPT from "./reaper.sh";

/** Starts on first use, and never keeps Node alive. */
export class Reaper {
  #pipe?: Socket;
  readonly #leaders = new Set<number>();

  /** `folder` is removed at the end. */
  constructor(private readonly folder: string) {}

  /** Starts the reaper process unless it is running. If someone has killed it, a new one takes over its list. */
  ensureRunning(): void {
    if (this.#pipe?.writable) return;
    const lister = USES_LINUX_FEATURES ? "proc" : "ps";
    const child = spawn("/bin/sh", ["-c", REAPER_SCRIPT, "bash-mcp-reaper", this.folder, lister], {
      cwd: "/",
      env: systemEnvironment(),
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    });
    child.on("error", () => {}).unref();
    const pipe = child.pid === undefined ? undefined : child.stdio[3];
    if (!(pipe instanceof Socket)) throw new Error("/bin/sh could not be started");
    pipe.on("error", () => {}).resume();
    pipe.unref().write([...this.#leaders].map((leader) => `+${leader}\n`).join(""));
    this.#pipe = pipe;
  }

  /** The processes in the process session of `leader` are ended at the end. */
  add(leader: number): void {
    this.#leaders.add(leader);
    this.#pipe?.write(`+${leader}\n`);
  }

  remove(leader: number): void {
    if (this.#leaders.delete(leader)) this.#pipe?.write(`-${leader}\n`);
  }

  /** Cleans up now. Resolves when the processes and the folder are gone. */
  async close(): Promise<void> {
    const pipe = this.#pipe;
    if (pipe && !pipe.closed) await new Promise((done) => pipe.ref().end().on("close", done));
  }
}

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
