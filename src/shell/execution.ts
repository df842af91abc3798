// A running command as its caller sees it, whether it runs in a session, a one-shot shell or a job, and where it runs.
import type { SandboxNote } from "../protocol/sandbox-note";

export type Stream = "stdout" | "stderr";

export type Exit =
  { status: "exited"; exitCode: number } | { status: "killed"; signal: string } | { status: "failed"; why: string };

export interface OutputSink {
  /** The chunk's memory is reused after the call, so a sink copies what it keeps. */
  write(stream: Stream, chunk: Uint8Array): void;
}

export interface Terminal {
  type(data: string): void;
  resize(columns: number, rows: number): void;
  /** Sends the listener recent output and all that follows. It replaces an earlier listener. */
  watch(listener: ((data: string) => void) | undefined): void;
}

export interface Execution<Result = Exit> {
  /** Never rejects. When it resolves, all of the command's output is in the sink. */
  ended: Promise<Result>;
  /** Ends the command's processes. `ended` resolves once they are gone. */
  stop(): void;
  /** Lets the command run on, and frees its session for the next command. */
  detach?(): void;
  terminal?: Terminal;
  /** The process that leads the command's processes. */
  leader?: number;
  /** When it has ended: the directory that it has moved its session to, if it has. */
  movedTo?(): string | undefined;
}

/** What a session, a one-shot shell and a job all need to run a command. */
export interface ShellCommand {
  shell: string;
  command: string;
  /** The directory for this command alone. */
  cwd: string;
  /** Inside or outside the sandbox. Absent when the sandbox is off. */
  place?: Place;
}

export interface ProgramCall {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The highest descriptor that the program is meant to get. It is 2 if absent. */
  lastDescriptor?: number;
}

export interface WrappedCall extends ProgramCall {
  /** For when the program has ended. */
  cleanUp?: () => void;
  /** The processes that still run and that the program has started, also those that have left it as daemons do. */
  findDaemons?: () => number[];
}

/** What the sandbox gives the launcher to wrap one command in. Its limits are fixed when the command starts. */
export interface Confinement {
  /** Equal for two commands that one shell may run. */
  readonly key: string;
  /** Sockets that are out of reach. A shell may run a command if it was started with all of these, or more. */
  readonly coveredSockets: readonly string[];
  /** The sandbox's own variables, such as the proxy's. They never leave it. */
  readonly variables: Readonly<Record<string, string>>;
  /** How many forks lie between the process that `wrap` starts and the program. */
  readonly forks: number;
  /** A call that runs `call` inside. */
  wrap(call: ProgramCall, onTerminal: boolean): WrappedCall;
  /** The folder for the FIFOs and scripts of the shells inside, which can read them and can write to the FIFOs. */
  readonly shellFiles: string;
  /** What a process inside calls a file in `shellFiles`. */
  pathInside(path: string): string;
}

/** Where one command runs while the sandbox is on. With it off, a command has no place. */
export interface Place {
  /** Present if it runs inside. */
  readonly confinement?: Confinement;
  /** For a command inside: the user's secret variables that it does not get, and those that it does. */
  readonly secrets?: { withheld: readonly string[]; given: Readonly<Record<string, string>> };
  /**
   * It may write to protected files. So it gets a shell of its own, and all its processes end with it. This is called if
   * one was still running then.
   */
  readonly ownShell?: { onEndedOthers(): void };
  /** Tells the sandbox which leader's processes run the command, so that it knows whose a connection is. */
  onStarted?(leader: number): void;
  /**
   * Present if the user approved this very line. It names the variables that were set inside and that the question
   * showed. Without it, a line that runs outside gets only `safePath`.
   */
  readonly approved?: { variables: readonly string[] };
  /** The starting PATH, less the folders that are writable inside. */
  readonly safePath: string;
  /** Where the server finds a path that a command names. It differs only for what is in a private folder, such as `/tmp`. */
  hostPath(path: string): string;
  /** The reverse of `hostPath`: what a command inside calls a path of the server's. */
  sandboxPath(path: string): string;
  /**
   * Call it once, when the command has ended or could not start. It never rejects. It resolves to whether Undo's snapshot
   * after the command has been taken.
   */
  finish(): Promise<boolean>;
  /** Call it before a reply about a command that still runs, so that nothing planted is left. It never rejects. */
  beforeReply?(): Promise<void>;
  /** Notes on the limits that the command has met and on what the guard did, each given once. A job can be asked while it runs. */
  takeNotes(result: CommandOutcome): SandboxNote[];
}

export interface CommandOutcome {
  /** An excerpt of what it printed. */
  stdout: string;
  stderr: string;
  /** Undefined while it runs. */
  failed: boolean | undefined;
  /** The directory that it has left its shell in. The next call's `access` starts from there. */
  cwd: string;
}

/** What a shell in `place` calls a directory. It differs outside, for one in the sandbox's own /tmp. */
export function directoryIn(place: Place | undefined, cwd: string): string {
  return place && !place.confinement ? place.hostPath(cwd) : cwd;
}
