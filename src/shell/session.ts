// A chat's persistent shell. The session owns the shell's state, so the state outlives any one bash process.
import { followBackground, type BackgroundProcesses } from "./background";
import { directoryIn, type ShellCommand, type Execution, type OutputSink } from "./execution";
import type { Launcher } from "./launcher";
import { startedBeforeNow } from "./processes";
import { sideOf, type SessionState, type Side } from "./session-state";
import { ShellProcess, type ShellReport } from "./shell-process";

export interface SessionRequest extends ShellCommand {
  /** The state to start from, if the session has none yet. */
  initialState: SessionState;
  /** False if the command is known to leave the state as it is, which saves reading the state back. */
  mayChangeState: boolean;
  interactive?: boolean;
}

export interface CommandResult extends ShellReport {
  /** The processes that the command has left running, if any. */
  background?: BackgroundProcesses;
}

/** An `&` that is not part of `&&`, `|&` or a redirection. It may also be quoted text. */
const BACKGROUND_OPERATOR = /(?<![&|<>])&(?![&>])/;

export class Session {
  readonly queue = new Queue();
  #state?: SessionState;
  /** `own` is the shell of a command that has one for itself, while that runs. */
  readonly #shells = new Map<Side | "own", ShellProcess>();

  constructor(private readonly launcher: Launcher) {}

  /** Absent until the first command, and after `reset`. */
  get state(): SessionState | undefined {
    return this.#state;
  }

  get hasShell(): boolean {
    return [...this.#shells.values()].some((shell) => shell.alive);
  }

  get hasChildren(): boolean {
    return [...this.#shells.values()].some((shell) => shell.hasChildren);
  }

  /** Call it from `queue`: a session runs one command at a time. */
  async start(request: SessionRequest, sink: OutputSink): Promise<Execution<CommandResult>> {
    const { mayChangeState, interactive, place } = request;
    const state = (this.#state ??= request.initialState);
    const side = place?.ownShell ? "own" : sideOf(place);
    const runningShell = side === "own" ? undefined : this.#keepOrCloseShell(request);
    const { saved, assignments, before } = state.prepare(place, !runningShell);
    const options = { shell: request.shell, state: saved, interactive, owner: this, place };
    const shell = runningShell ?? (await ShellProcess.start(this.launcher, options));
    this.#shells.set(side, shell);
    place?.onStarted?.(shell.leader);
    const command = await this.launcher.commandFor(shell.startedAs, request.command);
    const isOlder = startedBeforeNow();
    const pipes = await this.launcher.filesFor(place).fifos.open(sink);

    let stopping: Promise<void> | undefined;
    let running = true;
    const isCurrent = (): boolean => shell === this.#shells.get(side);
    const finish = async (): Promise<CommandResult> => {
      const cwd = directoryIn(place, request.cwd);
      const report = await shell.run({ command, cwd, assignments, before, mayChangeState }, pipes, isOlder);
      running = false;
      if (report.state && isCurrent()) state.record(place, before, report.state, report.movedTo);
      else shell.close();
      if (report.wasCwdRefused) state.refusedDirectory = request.cwd;
      await stopping;
      if (side === "own") await shell.endWithDaemons();
      const hasWriters = await pipes.finish();
      // Listing processes takes longer than most commands do, so it needs a sign that one may be left.
      const hasNewJobs = report.state?.children.some((pid) => !before.children.includes(pid));
      const mayHaveLeft = hasWriters || hasNewJobs || BACKGROUND_OPERATOR.test(command);
      const left = mayHaveLeft && !stopping && side !== "own" ? shell.followLeftRunning() : undefined;
      return { ...report, background: left && followBackground(left, pipes) };
    };
    const detach = (): void => {
      if (running && isCurrent()) this.#shells.delete(side);
    };
    const stop = (): void => {
      detach();
      if (running) stopping ??= shell.interrupt();
    };
    return { ended: finish(), stop, detach, leader: shell.leader };
  }

  /** Ends the bash processes but not their children. The next command gets a new one, with the saved state. */
  closeShells(): void {
    for (const shell of this.#shells.values()) shell.close();
    this.#shells.clear();
  }

  /** Ends the session's shells and all that they started, and forgets the state. */
  async reset(): Promise<void> {
    this.#shells.clear();
    this.#state = undefined;
    await this.launcher.endAllOf(this);
  }

  /** Returns the running shell for a command. One that no longer suits it is ended. */
  #keepOrCloseShell({ shell: program, place }: ShellCommand): ShellProcess | undefined {
    const shell = this.#shells.get(sideOf(place));
    if (shell?.alive && shell.startedAs.program === program && shell.suits(place)) return shell;
    shell?.close();
    this.#shells.delete(sideOf(place));
    return undefined;
  }
}

const MAX_IDLE_SHELLS = 16;

/** One session for each chat. */
export class Sessions {
  /** Least recently used first. */
  readonly #byChat = new Map<string, Session>();

  constructor(private readonly launcher: Launcher) {}

  has(chat: string): boolean {
    return this.#byChat.has(chat);
  }

  /** Makes the session if the chat has none, and counts it as the latest used. */
  use(chat: string): Session {
    const session = this.#byChat.get(chat) ?? new Session(this.launcher);
    this.#byChat.delete(chat);
    this.#byChat.set(chat, session);
    return session;
  }

  async resetAll(): Promise<void> {
    await Promise.all([...this.#byChat.values()].map((session) => session.reset()));
  }

  /** Ends the oldest idle shells that have no live child, when there are too many. Their sessions keep their state. */
  closeSpareShells(): void {
    if (this.#byChat.size <= MAX_IDLE_SHELLS) return;
    const idle = [...this.#byChat.values()].filter((session) => session.hasShell && session.queue.idle);
    let tooMany = idle.length - MAX_IDLE_SHELLS;
    for (const session of idle) {
      if (tooMany <= 0) break;
      if (session.hasChildren) continue;
      session.closeShells();
      tooMany--;
    }
  }
}

/** Runs work one piece at a time, in the order in which it was added. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();
  #length = 0;

  get idle(): boolean {
    return this.#length === 0;
  }

  add<T>(work: () => Promise<T>): Promise<T> {
    this.#length++;
    const result = this.#last.then(work).finally(() => this.#length--);
    this.#last = result.then(
      () => {},
      () => {},
    );
    return result;
  }
}
