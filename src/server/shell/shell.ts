// One bash process that reads commands from a pipe. It reports on a descriptor of its own, so there is no marker in
// the output and no delay.
import { spawn, type ChildProcess } from "node:child_process";
import { Socket } from "node:net";
import ENTER from "./enter.sh";
import { exitOf, launchFailure, quote, withoutComments, type Exit } from "./execution";
import type { Pair } from "./pipes";
import { endProcesses, markMoment, type Process } from "./processes";
import PROLOGUE from "./prologue.sh";
import type { Scratch } from "./scratch";
import { launchEnvironment, parseState, STATE_FIELDS, type State } from "./state";

/** The report is a line of its own, since some errors drop the rest of a line. */
const THEN_DONE = "\n\\__bash_mcp_done $?\n";
/** Traps that would fire on our own steps end with their call. The prologue explains the `)`. */
const THEN_SAVE = "\n\\__bash_mcp_save $?;\\builtin trap - DEBUG RETURN\n)\n";

export interface ShellOptions {
  program: string;
  state: State;
  scratch: Scratch;
  /** Whose end also ends what this shell leaves behind. */
  owner: object;
  interactive?: boolean;
}

export interface Outcome {
  exit: Exit;
  /** The state that the command left. Absent if the shell ended. */
  state?: State;
}

export class Shell {
  #state: State;
  readonly #child: ChildProcess;
  #exit?: Exit;
  /** The prologue reports one empty field. A program that never does is not bash. */
  #ready = false;
  #fields: string[] = [];
  #partial = "";
  #onNews?: () => void;
  #wasThereBefore?: (process: Process) => boolean;

  constructor({ program, state, scratch, owner, interactive }: ShellOptions) {
    this.#state = state;
    const flags = interactive ? ["--noediting", "-i", "+H", "+o", "history"] : [];
    const child = (this.#child = spawn(program, ["--norc", "--noprofile", ...flags], {
      // The first command enters its directory, and can say so if it cannot.
      cwd: "/",
      env: launchEnvironment(state),
      detached: true,
      stdio: ["pipe", "ignore", "ignore", "pipe"],
    }));
    child.on("error", (error) => this.#end(launchFailure(program, error)));
    const { pid, stdin } = child;
    const reports = child.stdio[3];
    if (!pid || !(stdin instanceof Socket) || !(reports instanceof Socket)) return;

    scratch.adopt(pid, owner);
    child.on("exit", (code, signal) => {
      scratch.leaderEnded(pid);
      // What it wrote last may be read in this same turn of the event loop.
      setImmediate(() => {
        reports.destroy();
        const notBash = launchFailure(program, "it ended at once, and a persistent shell must be bash");
        this.#end(this.#ready || signal ? exitOf(code, signal) : notBash);
      });
    });
    reports.setEncoding("latin1").on("data", (text: string) => this.#read(text));
    // An idle shell keeps no program alive. A running command has a timer that does.
    for (const socket of [stdin, reports]) socket.on("error", () => {}).unref();
    child.unref();
    stdin.write(withoutComments(ENTER + PROLOGUE));
    if (state.restore) this.#load(state.restore(), scratch);
  }

  get alive(): boolean {
    return !this.#exit && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Without `readState` the caller vouches that the command leaves the shell as it is. */
  run(command: string, cwd: string, { stdout, stderr }: Pair, readState: boolean): Promise<Outcome> {
    const before = this.#state;
    const isOlder = markMoment();
    this.#wasThereBefore = (one) => isOlder(one) || before.children.includes(one.pid);
    const wantsState = readState || !before.restore;
    // At the top level, so that `declare` makes globals.
    this.#child.stdin?.write(
      `{ \\__bash_mcp_enter ${quote(cwd)} && \\builtin eval -- ${quote(command)};} </dev/null` +
        ` >${quote(stdout.path)} 2>${quote(stderr.path)} 31>&-${wantsState ? THEN_SAVE : THEN_DONE}`,
    );
    return new Promise((done) => {
      this.#onNews = () => {
        if (this.#fields.length > (wantsState ? STATE_FIELDS : 0)) {
          const [status, ...fields] = this.#fields.splice(0);
          this.#state = wantsState ? parseState(fields, before) : before;
          done({
            exit: { status: "exited", exitCode: Number(status) },
            state: wantsState ? this.#state : { ...before, cwd },
          });
        } else if (this.#exit) {
          done({ exit: this.#exit });
        }
      };
      this.#onNews();
    });
  }

  /** Ends the shell and what its last command started. The children of earlier commands stay. */
  async interrupt(): Promise<void> {
    if (this.#child.pid) await endProcesses(this.#child.pid, { spare: this.#wasThereBefore, killLeader: true });
  }

  /** Ends the shell alone. */
  close(): void {
    this.#child.kill("SIGKILL");
  }

  /** Bash reads a pipe a byte at a time, and a state can be megabytes. On a full disk that slow way still works. */
  #load(code: Buffer, scratch: Scratch): void {
    try {
      const file = scratch.write(code);
      this.#child.on("exit", () => scratch.remove(file)).stdin?.write(`. ${quote(file)}\n`);
    } catch {
      this.#child.stdin?.write(code);
    }
  }

  #read(text: string): void {
    const fields = text.split("\0");
    fields[0] = this.#partial + fields[0];
    this.#partial = fields.pop() ?? "";
    if (fields.length === 0) return;
    this.#fields.push(...fields.slice(this.#ready ? 0 : 1));
    this.#ready = true;
    this.#onNews?.();
  }

  #end(exit: Exit): void {
    this.#exit ??= exit;
    this.#onNews?.();
  }
}
