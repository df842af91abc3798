// A command from its start to its end: its time limit, its becoming a job, and the events that report it.
import { messageOf } from "../../files/errors";
import type { Output } from "../../output";
import type { Resume } from "../../protocol/bridge";
import type { Decided, Ended, Event } from "../../protocol/events";
import type { Judgement } from "../../protocol/verdict";
import type { Execution, Place, Terminal } from "../../shell/execution";
import { LaunchError } from "../../shell/launcher";
import type { ResultMeta } from "../call";
import type { Supervisor } from "../supervisors/supervisor";
import { PausableTimer } from "./pausable-timer";

/** How often the last lines are sent to the panel and as progress, and how many. */
const SHOW_LINES_MS = 100;
const SHOWN_LINES = 12;
/** Of its output, in the log and the history. */
const RECORDED_BYTES = 3000;

export const MAX_JOBS = 32;

export type Ending = Pick<Ended, "status" | "exitCode" | "signal" | "why">;

export interface TimeLimit {
  ms: number;
  /** For a command that can become a job: the call gave this limit itself, as `timeout_ms`. */
  fromCall?: boolean;
  onTimeout: "kill" | "background";
}

export interface RunOptions {
  /** Whether it is a job from the start, can become one, or neither. */
  job: "fromStart" | "possible" | "never";
  limit?: TimeLimit;
  judgement?: Judgement;
  startingPath?: string;
  /** All that counts as the workspace for it. */
  folders?: string[];
  /** Whether Undo's snapshot has just been taken, for its verdict. */
  hasSnapshot?: boolean;
  start(): Promise<Execution<Ending>>;
}

/** The fields that every event starts with. */
export function stamp(id: string): { id: string; at: string } {
  return { id, at: new Date().toISOString() };
}

export function seconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(ms < 10_000 ? 2 : 0))} s`;
}

export class Command {
  /** For the next reply about it. */
  readonly notes: string[] = [];
  /** What Undo last said that it had changed. These are among `notes` too. */
  changeNotes: string[] = [];
  ending?: Ending;
  isJob = false;
  /** Its call was answered while it ran, though it is no job. */
  outlivedCall = false;
  /** For a job, or one that has outlived its call: whether a reply has told the model that it ended. */
  endWasTold = false;
  hasStarted = false;
  cwd: string;
  /** Inside or outside the sandbox, while it runs. Absent when the sandbox is off. */
  place?: Place;
  /** Resolves when it has ended and that has been recorded. */
  ended: Promise<void> = Promise.resolve();
  /** Gets its last lines whenever they change. */
  onLines?: (lines: string[]) => void;
  #startedAt = Date.now();
  #execution?: Execution<Ending>;
  #stopped?: Pick<Ending, "status" | "why">;
  /** What a window that connects later needs, to show the command as it is now. */
  #events: Event[] = [];
  #onBecameJob?: () => void;
  #onStop?: () => void;
  #timeLimit?: PausableTimer;
  #hasOwnTimeLimit = false;
  #canBecomeJob = false;
  #isPaused = false;
  readonly #warnings: string[] = [];
  #shownBytes = 0;
  /** The calls that are about it just now. At first that is the one that started it. */
  readonly #calls = { active: 1, waiting: 0 };

  constructor(
    readonly decided: Decided,
    readonly output: Output,
    private readonly supervisor: Pick<Supervisor, "wantsEvents" | "usesWindow" | "report">,
    private readonly jobs: { hasRoomForJob(): boolean },
  ) {
    this.cwd = decided.cwd;
  }

  /** Stands for text that the server made itself, so that the output tool can read it. No one is told of it. */
  static finished(output: Output, about: Pick<Decided, "chat" | "cwd" | "command">): Command {
    const allowed = { kind: "command", verdict: "allow", by: "read", readOnly: true } as const;
    const decided: Decided = { type: "decided", ...stamp(output.id), ...about, ...allowed };
    const nobody = { wantsEvents: false, usesWindow: false, report: () => Promise.resolve([]) };
    const command = new Command(decided, output, nobody, { hasRoomForJob: () => false });
    command.ending = { status: "exited", exitCode: 0 };
    output.end();
    return command;
  }

  get id(): string {
    return this.decided.id;
  }

  get terminal(): Terminal | undefined {
    return this.#execution?.terminal;
  }

  get meta(): ResultMeta {
    const { status = "running", exitCode, signal } = this.ending ?? {};
    return {
      id: this.id,
      status,
      ...(exitCode !== undefined && { exitCode }),
      ...(signal && { signal }),
      cwd: this.cwd,
      ...(this.decided.sandbox && { sandbox: true }),
    };
  }

  get resumeMessage(): Resume {
    return { decided: this.decided, events: this.#events };
  }

  /** Resolves when its call can be answered: it has ended, or has become a job. */
  run(options: RunOptions): Promise<void> {
    const becameJob = new Promise<void>((done) => (this.#onBecameJob = done));
    this.ended = this.#execute(options).then((exit) => this.#record(exit));
    return Promise.race([becameJob, this.ended]);
  }

  stop(why: string, status: "killed" | "timeout" = "killed"): Promise<void> {
    if (!this.ending) {
      this.#stopped ??= { status, why };
      this.#execution?.stop();
      this.#onStop?.();
    }
    return this.ended;
  }

  /** Does nothing if it cannot become a job. A job has no time limit, unless it keeps the one that its call gave. */
  continueAsJob(why: string, { keepsOwnTimeLimit = false } = {}): void {
    const isRunningInShell = this.#canBecomeJob && !this.ending && !this.#stopped && !this.isJob;
    if (!isRunningInShell || !this.#execution?.detach || !this.jobs.hasRoomForJob()) return;
    if (!(keepsOwnTimeLimit && this.#hasOwnTimeLimit)) this.#endTimeLimit();
    this.#execution.detach();
    this.notes.push(why);
    this.isJob = true;
    void this.endCall("active").then(() => this.#becomeJob());
  }

  /** A call begins that types into this job, or that waits for it. Undo takes a snapshot first. */
  beginCall(kind: "active" | "waiting"): Promise<void> {
    return this.#countCall(kind, 1);
  }

  /** For each `beginCall`, and for the call that started it as a job. What it changed is then among its `notes`. */
  async endCall(kind: "active" | "waiting"): Promise<void> {
    if (!this.ending) await this.place?.beforeReply?.();
    return this.#countCall(kind, -1);
  }

  /** While it waits for the user to answer about a host, its time limit stands still. */
  pauseTimeLimit(paused: boolean): void {
    this.#isPaused = paused;
    if (paused) this.#timeLimit?.pause();
    else this.#timeLimit?.resume();
  }

  /** Sends keys to its terminal, if it has one. Its output sees them first, so that an answer which is a secret is masked. */
  type(keys: string): void {
    if (!this.terminal) return;
    this.output.noteTyped(keys);
    this.terminal.type(keys);
  }

  /** Adds to `notes` the limits of the sandbox that it has met since this was last called. */
  noteSandboxLimits(): void {
    if (!this.place) return;
    const { stdout, stderr } = this.output.excerpt(RECORDED_BYTES);
    const failed = this.ending && this.ending.exitCode !== 0;
    const met = this.place.takeNotes({ stdout, stderr, failed, cwd: this.cwd });
    this.notes.push(...met.map(({ forModel }) => forModel));
    this.#warnings.push(...met.flatMap(({ forUser }) => forUser ?? []));
  }

  async #execute(options: RunOptions): Promise<Ending> {
    const { job, limit, judgement, startingPath, folders, hasSnapshot } = options;
    if (job === "fromStart" && !this.jobs.hasRoomForJob()) {
      return { status: "failed", why: `${MAX_JOBS} jobs are running, which is the limit. Stop one with the job tool` };
    }
    this.isJob = job === "fromStart";
    this.#canBecomeJob = job === "possible";
    this.#hasOwnTimeLimit = !!limit?.fromCall;
    // This timer also keeps Node alive for as long as the command runs.
    const showLines = setInterval(() => this.#showLines(), SHOW_LINES_MS);
    try {
      const stopped = new Promise<void>((done) => (this.#onStop = done));
      const reported = this.#report(() => ({
        type: "started",
        ...stamp(this.id),
        detachable: job === "possible",
        overwrites: judgement?.removedOrOverwritten,
        pushes: judgement?.pushes,
        writesGit: judgement?.writesGit,
        folders,
        hasSnapshot,
        startingPath,
      }));
      // The report waits for Undo's snapshot, and a workspace's first one can take many seconds.
      await Promise.race([reported, stopped]);
      if (this.#stopped) return { status: "failed", why: "it never started" };
      this.#startedAt = Date.now();
      const execution = (this.#execution = await options.start());
      this.hasStarted = true;
      if (this.#stopped) execution.stop();
      if (limit) this.#timeLimit = new PausableTimer(limit.ms, () => this.#timeOut(limit));
      this.pauseTimeLimit(this.#isPaused);
      if (job === "fromStart") await this.#becomeJob();
      return await execution.ended;
    } catch (error) {
      if (error instanceof LaunchError) return { status: "failed", why: error.message };
      return { status: "failed", why: `the command could not be started: ${messageOf(error)}` };
    } finally {
      clearInterval(showLines);
      this.#endTimeLimit();
    }
  }

  #endTimeLimit(): void {
    this.#timeLimit?.pause();
    this.#timeLimit = undefined;
  }

  #timeOut({ ms, onTimeout }: TimeLimit): void {
    const wasJob = this.isJob;
    if (onTimeout === "background") this.continueAsJob(`still running after ${seconds(ms)}`);
    if (this.isJob === wasJob) void this.stop(`timed out after ${seconds(ms)} and was killed`, "timeout");
  }

  async #becomeJob(): Promise<void> {
    const { terminal, leader } = this.#execution ?? {};
    if (!this.ending) await this.#report(() => ({ type: "job", ...stamp(this.id), terminal: !!terminal, leader }));
    if (!this.ending) this.#onBecameJob?.();
  }

  async #countCall(kind: "active" | "waiting", change: 1 | -1): Promise<void> {
    const calls = this.#calls;
    const stateNow = (): "active" | "waiting" | "idle" =>
      calls.active ? "active" : calls.waiting ? "waiting" : "idle";
    const before = stateNow();
    calls[kind] += change;
    if (this.ending) return this.ended;
    if (stateNow() === before || this.decided.readOnly) return;
    this.#events = this.#events.filter(({ type }) => type !== "call");
    await this.#report(() => ({ type: "call", ...stamp(this.id), state: stateNow() }));
  }

  async #record(exit: Ending): Promise<void> {
    const ending = (this.ending = this.#stopped ? { ...this.#stopped, signal: exit.signal } : exit);
    this.output.end();
    if (!this.isJob) this.cwd = this.#execution?.movedTo?.() ?? this.cwd;
    const hasSnapshot = (await this.place?.finish()) || undefined;
    this.noteSandboxLimits();
    if (this.onLines) this.#showLines();
    await this.#report(() => {
      const { stdout, stderr } = this.output.excerpt(RECORDED_BYTES);
      const output = [stdout, stderr].filter(Boolean).join("\n");
      const warnings = this.#warnings.length > 0 ? this.#warnings : undefined;
      return {
        type: "ended",
        ...stamp(this.id),
        ...ending,
        durationMs: Date.now() - this.#startedAt,
        output,
        warnings,
        hasSnapshot,
      };
    });
    // A finished command is kept for a long time, so it lets go of what it no longer needs.
    this.#events = [];
    this.#execution = this.#onBecameJob = this.onLines = this.place = undefined;
  }

  #showLines(): void {
    // A terminal draws a moment after it is written to. Until then its lines are the earlier ones.
    const bytes = this.output.bytes - this.output.backlog;
    if (bytes === this.#shownBytes || !(this.onLines || this.supervisor.usesWindow)) return;
    this.#shownBytes = bytes;
    const lines = this.output.lastLines(SHOWN_LINES);
    this.onLines?.(lines);
    if (!this.supervisor.usesWindow) return;
    const event: Event = { type: "output", ...stamp(this.id), lines };
    this.#events = [...this.#events.filter(({ type }) => type !== "output"), event];
    void this.supervisor.report(event);
  }

  async #report(makeEvent: () => Event): Promise<void> {
    if (!this.supervisor.wantsEvents) return;
    const event = makeEvent();
    this.#events.push(event);
    const notes = await this.supervisor.report(event);
    // Undo's notes tell all that it has changed so far, so they replace those that no reply has carried yet.
    if (notes.length > 0 && event.type !== "job") {
      this.notes.splice(0, Infinity, ...this.notes.filter((note) => !this.changeNotes.includes(note)));
      this.changeNotes = notes;
    }
    this.notes.push(...notes);
  }
}
