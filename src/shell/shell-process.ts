// One bash process that reads commands from a pipe. It reports each command's end on a descriptor of its own (see
// prologue.sh), so the output needs no marker and the reply no delay.
import type { Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import ENTER from "./enter.sh";
import type { Exit, Place } from "./execution";
import type { OutputPipes } from "./fifo-pool";
import { LaunchError, type Launcher, type LaunchRequest, type PipedProcess, type ShellFiles } from "./launcher";
import type { ProcessTest, ProcessTree } from "./processes";
import PROLOGUE from "./prologue.sh";
import { evalCode, quote, withoutComments } from "./shell-code";
import { largeVariablesNotNamedIn, launchEnvironment, parseState, STATE_FIELDS, type ShellState } from "./state";

/** A report is a line of its own, because after some errors bash drops the rest of the line. */
const REPORT_STATUS = "\n\\__bmcp_done $?\n";
/** DEBUG and RETURN traps are removed, as they would fire on our own steps. prologue.sh explains the `)`. */
const REPORT_STATE = "\n\\__bmcp_save $?;\\builtin trap - DEBUG RETURN\n)\n";
/** See enter.sh. */
const NO_CD_SUFFIX = "/.";
/** A shell that reports more than this at once is ended. A command can write to the descriptor if it tries. */
const MAX_REPORT_BYTES = 256 << 20;

interface ShellOptions {
  shell: string;
  state: ShellState;
  /** The session whose reset also ends this shell and what it leaves behind. */
  owner: object;
  interactive?: boolean;
  place?: Place;
}

interface ShellCommand {
  command: string;
  cwd: string;
  /** Shell code to run first. */
  assignments: string;
  /** The state that the shell is in after that. */
  before: ShellState;
  mayChangeState: boolean;
}

export interface ShellReport {
  exit: Exit;
  /** The state that the command left, with the directory that it ended in. Absent if the shell ended. */
  state?: ShellState;
  /** False if `state` is the one from before, since the command could not change it. */
  wasStateRead?: boolean;
  /** Where the command's `cd` has led. Absent if the command did not move the session. */
  movedTo?: string;
  /** The shell could not enter the command's directory, so the command did not run. */
  wasCwdRefused?: boolean;
}

function notEntered(cwd: string): Exit {
  return { status: "failed", why: `nothing ran, because the shell cannot enter ${cwd}` };
}

/** Whether a command that ran in `cwd` has moved the session. A `cd` to a call's own `cwd` moves it too. */
function hasMoved(before: ShellState, cwd: string, after: ShellState): boolean {
  const previous = after.variables.get("OLDPWD");
  return after.cwd !== cwd || (cwd !== before.cwd && !!previous && !previous.endsWith(NO_CD_SUFFIX));
}

export class ShellProcess {
  readonly #stdin: Socket;
  #exit?: Exit;
  /** Whether the prologue's report has come. A program that never sends it is not bash. */
  #ready = false;
  #fields: string[] = [];
  #unfinishedField = "";
  #reportBytes = 0;
  /** They are removed when the next command has ended. */
  readonly #loadedFiles: string[] = [];
  #onReport?: () => void;
  /** Tells the processes of earlier commands from those of the last one. */
  #isFromEarlierCommand?: ProcessTest;
  /** What commands were seen to leave running. On macOS, start times are too coarse to tell two quick commands apart. */
  #leftRunning: ProcessTree[] = [];

  static async start(launcher: Launcher, options: ShellOptions): Promise<ShellProcess> {
    const { shell, state, owner, interactive, place } = options;
    const args = ["--norc", "--noprofile", ...(interactive ? ["--noediting", "-i", "+H", "+o", "history"] : [])];
    // It starts in "/". The first command enters its own directory, and can report it if that fails.
    const request = { program: shell, args, cwd: "/", env: launchEnvironment(state), owner, place };
    const launched = await launcher.spawn(request, ["pipe", "ignore", place?.confinement ? "pipe" : "ignore", "pipe"]);
    const started = new ShellProcess(request, launcher.filesFor(place), launched);
    if (state.restore) started.#load(state.restore());
    return started;
  }

  private constructor(
    readonly startedAs: LaunchRequest,
    private readonly files: ShellFiles,
    private readonly launched: PipedProcess,
  ) {
    const { child } = launched;
    this.#stdin = child.stdin as Socket;
    const reports = child.stdio[3] as Socket;
    // If the sandbox cannot start the shell, it says why here. The prologue closes this pipe.
    let complaint = "";
    const stderr = child.stderr as Socket | null;
    stderr?.on("error", () => {}).on("data", (text) => (complaint = `${complaint}${String(text)}`.slice(0, 1000)));
    stderr?.unref();
    void launched.exited.then((exit) =>
      // The shell's last report may still be read in this turn of the event loop.
      setImmediate(() => {
        reports.destroy();
        stderr?.destroy();
        const cause = complaint.trim() || "it ended at once, and a persistent shell must be bash";
        const { message } = new LaunchError(startedAs.program, cause);
        this.#exit = this.#ready || exit.status === "killed" ? exit : { status: "failed", why: message };
        this.#onReport?.();
      }),
    );
    reports.setEncoding("latin1").on("data", (text: string) => this.#read(text));
    // An idle shell must not keep Node alive. A running command has a timer that does.
    for (const socket of [this.#stdin, reports]) socket.on("error", () => {}).unref();
    child.unref();
    // Bash reads a pipe one byte at a time, at about a microsecond each. So the long path of the FIFOs is sent only once.
    const fifoFolder = dirname(files.pathInShell(join(files.folder.path, "name")));
    this.#stdin.write(`readonly __bmcp_dir=${quote(`${fifoFolder}/`)}\n${withoutComments(ENTER + PROLOGUE)}`);
  }

  get alive(): boolean {
    const { exitCode, signalCode } = this.launched.child;
    return exitCode === null && signalCode === null;
  }

  /** Whether any process that its commands started is still running. */
  get hasChildren(): boolean {
    return !!this.launched.others();
  }

  /** Whether it has the limits that a command in `place` must have. A running shell's limits cannot be changed. */
  suits(place: Place | undefined): boolean {
    const [own, wanted] = [this.startedAs.place, place].map((one) => one?.confinement);
    const [had, gets] = [this.startedAs.place, place].map((one) => one?.secrets?.withheld.join());
    const coversSockets = (wanted?.coveredSockets ?? []).every((one) => own?.coveredSockets.includes(one));
    return own?.key === wanted?.key && had === gets && coversSockets;
  }

  get leader(): number {
    return this.launched.leader;
  }

  /** `isOlder` picks the processes that were running before this command. */
  run(request: ShellCommand, { stdout, stderr }: OutputPipes, isOlder: ProcessTest): Promise<ShellReport> {
    const { command, cwd, assignments, before } = request;
    this.#leftRunning = this.#leftRunning.filter(({ members }) => members.size > 0);
    const leftEarlier = new Set(this.#leftRunning.flatMap(({ members }) => [...members]));
    this.#isFromEarlierCommand = (one) => isOlder(one) || leftEarlier.has(one.pid);
    const readsState = request.mayChangeState || !before.restore || !!assignments;
    const large = readsState ? largeVariablesNotNamedIn(command, before) : [];
    const measure = large.length > 0 ? `\\__bmcp_measure ${large.join(" ")};` : "";
    const enter = `\\__bmcp_enter ${quote(cwd)}${cwd === before.cwd ? "" : ` ${NO_CD_SUFFIX}`}`;
    const [out, err] = [stdout, stderr].map(({ path }) => `"$__bmcp_dir"${basename(path)}`);
    const redirections = `</dev/null>${out} 2>${err} 31>&-`;
    if (assignments) this.#load(Buffer.from(assignments));
    // The command runs outside any function, so that its `declare` makes global variables.
    this.#stdin.write(
      `${measure}{ ${enter}&&${evalCode(command)};}${redirections}${readsState ? REPORT_STATE : REPORT_STATUS}`,
    );
    const reported = new Promise<ShellReport>((done) => {
      this.#onReport = () => {
        if (this.#fields.length > (readsState ? STATE_FIELDS : 0)) {
          const [status, ...fields] = this.#fields.splice(0);
          this.#reportBytes = 0;
          if (status?.startsWith("!")) return done({ exit: notEntered(cwd), state: before, wasCwdRefused: true });
          const exit: Exit = { status: "exited", exitCode: Number(status) };
          if (!readsState) return done({ exit, state: { ...before, cwd } });
          const after = parseState(fields, before);
          const movedTo = hasMoved(before, cwd, after) ? after.cwd : undefined;
          done({ exit, state: after, wasStateRead: true, movedTo });
        } else if (this.#exit) {
          done({ exit: this.#exit });
        }
      };
      this.#onReport();
    });
    return reported.finally(() => {
      for (const file of this.#loadedFiles.splice(0)) this.files.folder.remove(file);
    });
  }

  /** Finds what the last command has left running, if anything. A later command's timeout spares it. */
  followLeftRunning(): ProcessTree | undefined {
    const left = this.launched.others(this.#isFromEarlierCommand);
    if (left) this.#leftRunning.push(left);
    return left;
  }

  /** Ends the shell and what its last command started. The children of earlier commands stay. */
  async interrupt(): Promise<void> {
    // The shell is paused while its children are found and sent TERM, and then killed. If it got TERM itself, a trap
    // could let it go on to the rest of its line.
    this.launched.signal("SIGSTOP");
    const ending = this.launched.end(this.#isFromEarlierCommand);
    this.close();
    await ending;
  }

  /** See `Place.ownShell`. */
  async endWithDaemons(): Promise<void> {
    await this.launched.endWithDaemons();
    this.#stdin.destroy();
  }

  /** Ends the shell but not its children. */
  close(): void {
    this.launched.signal("SIGKILL");
    this.#stdin.destroy();
  }

  /** A state can be megabytes, and bash reads a pipe one byte at a time. So a file is used, unless the disk is full. */
  #load(code: Buffer): void {
    const { folder, pathInShell } = this.files;
    try {
      const file = folder.write(code);
      this.#loadedFiles.push(file);
      this.#stdin.write(`\\builtin . ${quote(pathInShell(file))}\n`);
    } catch {
      this.#stdin.write(code);
    }
  }

  #read(text: string): void {
    this.#reportBytes += text.length;
    if (this.#reportBytes > MAX_REPORT_BYTES) return this.close();
    const fields = text.split("\0");
    fields[0] = this.#unfinishedField + fields[0];
    this.#unfinishedField = fields.pop() ?? "";
    if (fields.length === 0) return;
    this.#fields.push(...fields.slice(this.#ready ? 0 : 1));
    this.#ready = true;
    this.#onReport?.();
  }
}
