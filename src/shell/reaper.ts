// Makes sure that nothing outlives the server. The reaper is a small process (reaper.sh) that cleans up when the server
// ends, even if by `kill -9`.
import { spawn } from "node:child_process";
import { Socket } from "node:net";
import { systemEnvironment } from "../files/programs";
import { endProcessesOf, listProcesses, sendSignal, USES_LINUX_FEATURES } from "./processes";
import REAPER_SCRIPT from "./reaper.sh";

const SWEEP_MS = 2000;

/** Knows the leaders whose processes may still run. Its process starts on first use, and never keeps Node alive. */
export class Reaper {
  #pipe?: Socket;
  readonly #ownerByLeader = new Map<number, object | undefined>();
  /** Leaders that have ended. When the last process of one is gone, the system may give its id to an unrelated process. */
  readonly #endedLeaders = new Set<number>();
  #sweep?: NodeJS.Timeout;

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
    pipe.unref().write([...this.#ownerByLeader.keys()].map((leader) => `+${leader}\n`).join(""));
    this.#pipe = pipe;
  }

  /** The processes of `leader` end with `endAllOf(owner)`, or with the server at the latest. */
  add(leader: number, owner: object | undefined): void {
    this.#ownerByLeader.set(leader, owner);
    this.#endedLeaders.delete(leader);
    this.#pipe?.write(`+${leader}\n`);
  }

  leaderEnded(leader: number): void {
    this.#endedLeaders.add(leader);
    this.#sweep ??= setInterval(() => this.#forgetEnded(), SWEEP_MS).unref();
  }

  async endAllOf(owner: object): Promise<void> {
    const owned = [...this.#ownerByLeader].filter(([, itsOwner]) => itsOwner === owner);
    await Promise.all(owned.map(([leader]) => endProcessesOf(leader)));
  }

  /** Cleans up now. Resolves when the processes and the folder are gone. */
  async close(): Promise<void> {
    clearInterval(this.#sweep);
    const pipe = this.#pipe;
    if (pipe && !pipe.closed) await new Promise((done) => pipe.ref().end().on("close", done));
  }

  #forgetEnded(): void {
    // Whether a leader's process group has a member is much quicker to find out than all its processes.
    if (this.#endedLeaders.size > 0 && [...this.#endedLeaders].every((leader) => sendSignal(-leader, 0))) return;
    const all = listProcesses();
    if (!all) return;
    const live = new Set(all.map(({ leader }) => leader));
    for (const leader of this.#endedLeaders) {
      if (live.has(leader)) continue;
      this.#endedLeaders.delete(leader);
      this.#ownerByLeader.delete(leader);
      this.#pipe?.write(`-${leader}\n`);
    }
    if (this.#endedLeaders.size > 0) return;
    clearInterval(this.#sweep);
    this.#sweep = undefined;
  }
}
