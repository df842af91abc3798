// A running command as its caller sees it, whether it runs in a session, a one-shot shell or a job, and where it runs.
import type { Stream } from "../output";
import type { Settings } from "../protocol/settings";
import type { Judgement } from "../protocol/verdict";
import type { Confinement, SandboxFolders } from "../sandbox/confinement";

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
}

/** One command that is about to start. */
export interface PlaceRequest {
  inside: boolean;
  settings: Settings;
  chat: string;
  /** The directory that it starts in. */
  cwd: string;
  /** The environment that sessions start with. It has the starting PATH and the user's own proxy settings. */
  startingEnv: Record<string, string>;
  judgement: Pick<Judgement, "readOnly" | "tmpPaths" | "untrustedRepositories">;
  /**
   * Present if the user approved this very line. It names the variables that were set inside and that the question
   * showed. Without it, a line that runs outside gets only the part of the starting PATH that is read-only inside.
   */
  approved?: { variables: readonly string[] };
  /** The hosts that this chat may connect to unasked, as they are now. */
  allowedHosts(): Promise<readonly string[]>;
  /**
   * Asks the user about a host, given as `hosts` would list it. It is called once for all of a chat's connections that
   * wait for that host, and not again for a command that was refused. It may be called after the command has ended, for
   * a process that it left running. `signal` aborts when nothing waits any more.
   */
  askAboutHost(host: string, signal: AbortSignal): Promise<boolean>;
  /** Called with true when the command starts to wait for such an answer, and with false when it no longer waits. */
  onWaiting(waiting: boolean): void;
}

/** Where one command runs. Sessions, jobs and one-shot shells take it as their `place`. */
export interface Place {
  readonly inside: boolean;
  /** For a command that runs inside: what the launcher needs to start it there. */
  readonly confined?: {
    confinement: Confinement;
    folders: SandboxFolders;
    /** Tells the sandbox which process session runs the command, so that it knows whose a connection is. */
    onStarted(session: number): void;
  };
  readonly approved?: PlaceRequest["approved"];
  /** The starting PATH, less the folders that are writable inside. */
  readonly safePath: string;
  hostPath: SandboxService["hostPath"];
  /** The reverse of `hostPath`: what a command inside calls a path of the server's. */
  sandboxPath(path: string): string;
  /** Call it once, when the command has ended or could not start. It never rejects. */
  finish(): Promise<void>;
  /**
   * Notes on the limits that the command has met and the protected paths that it has made, each given once. `output` is
   * an excerpt of what it printed. A job can be asked while it runs.
   */
  takeNotes(output: string): string[];
}

export interface SandboxService {
  /**
   * Starts the sandbox if need be, and has it prove itself. Quick once it has. Call it before each line is judged.
   * If the sandbox cannot be used, it resolves to sentences that say what is wrong and how to mend it.
   */
  check(settings: Settings): Promise<string | undefined>;
  /** What is read-only inside, for the policy's context. Call it after `check` has found no problem. */
  protectedPaths(settings: Settings, cwd: string): string[];
  /** The credentials that variables have moved from their usual places, for the policy's context. */
  movedCredentials(settings: Settings): string[];
  /** The repositories in which git may run outside unasked. It searches the workspace, so it is slow. */
  trustedRepositories(settings: Settings, cwd: string): string[];
  /** Where the server finds a path that a command names. It differs only for what is in the private `/tmp`. */
  hostPath(path: string): string;
  /** Rejects if the command is to run inside and cannot. It must then not run at all. */
  place(request: PlaceRequest): Promise<Place>;
  close(): Promise<void>;
}
