// The reaper is a small process (reaper.sh) that cleans up when the server ends, even if by `kill -9`.
import { spawn } from "node:child_process";
import { Socket } from "node:net";
import { USES_LINUX_FEATURES } from "./platform";
import REAPER_SCRIPT from "./reaper.sh";
import { systemEnvironment } from "../files/programs";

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
