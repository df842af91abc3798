// A server's private temporary folder, and the reaper that removes it and ends every process that the server started.
import { spawn } from "node:child_process";
import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isPrivate } from "../../protocol/bridge";
import { endProcesses, listProcesses } from "./processes";
import REAPER from "./reaper.sh";

const SWEEP_MS = 2000;

/** Our own small programs must be found whatever the user's PATH is. */
export function systemEnvironment(): NodeJS.ProcessEnv {
  return { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}`, LC_ALL: "C" };
}

/** Starts nothing until it is used, and never keeps Node alive. */
export class Scratch {
  readonly path = resolve(tmpdir(), `bash-mcp-${Math.random().toString(36).slice(2)}`);
  #reaper?: Socket;
  #closed = false;
  #names = 0;
  /** The process sessions that may have members, each with its owner. */
  readonly #sessions = new Map<number, object>();
  /** Those whose leader has ended. Once one is empty its id may go to a stranger, so it must be forgotten. */
  readonly #leaderless = new Set<number>();
  #sweep?: NodeJS.Timeout;

  /** Makes the folder, again if the temporary folder was emptied. */
  folder(): string {
    if (this.#closed) throw new Error("the server is closing");
    this.#startReaper();
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    if (!isPrivate(lstatSync(this.path), process.getuid?.())) {
      throw new Error(`${this.path} is open to other users. Remove it, or set TMPDIR`);
    }
    return this.path;
  }

  newPath(suffix = ""): string {
    return join(this.folder(), `${++this.#names}${suffix}`);
  }

  write(content: string | Uint8Array): string {
    const path = this.newPath();
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  remove(path: string): void {
    try {
      rmSync(path, { force: true });
    } catch {
      // It goes with the folder.
    }
  }

  /** Sees to it that the process session of `leader` ends with `owner`, or with the server at the latest. */
  adopt(leader: number, owner: object): void {
    this.#sessions.set(leader, owner);
    this.#leaderless.delete(leader);
    this.#startReaper().write(`+${leader}\n`);
  }

  leaderEnded(leader: number): void {
    this.#leaderless.add(leader);
    this.#sweep ??= setInterval(() => this.#forgetEmpty(), SWEEP_MS).unref();
  }

  async endAllOf(owner: object): Promise<void> {
    const leaders = [...this.#sessions].flatMap(([leader, its]) => (its === owner ? [leader] : []));
    await Promise.all(leaders.map((leader) => endProcesses(leader)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#sweep);
    const reaper = this.#reaper;
    if (reaper && !reaper.closed) await new Promise((done) => reaper.ref().end().on("close", done));
  }

  #forgetEmpty(): void {
    const live = new Set(listProcesses().map(({ session }) => session));
    for (const leader of this.#leaderless) {
      if (live.has(leader)) continue;
      this.#leaderless.delete(leader);
      if (this.#sessions.delete(leader)) this.#reaper?.write(`-${leader}\n`);
    }
    if (this.#leaderless.size > 0) return;
    clearInterval(this.#sweep);
    this.#sweep = undefined;
  }

  #startReaper(): Socket {
    if (this.#reaper?.writable) return this.#reaper;
    const child = spawn("/bin/sh", ["-c", REAPER, "bash-mcp-reaper", this.path], {
      cwd: "/",
      env: systemEnvironment(),
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    });
    child.on("error", () => {}).unref();
    const reaper = child.stdio[3];
    if (!(reaper instanceof Socket)) throw new Error("/bin/sh could not be started");
    // If it is killed, the next use starts another and tells it all again.
    reaper.on("error", () => {}).resume();
    reaper.unref().write([...this.#sessions.keys()].map((leader) => `+${leader}\n`).join(""));
    return (this.#reaper = reaper);
  }
}
