// A command from its start to its end: its time limit, its becoming a job, and what the supervisor is told of it.
import type { Resume } from "../protocol/bridge";
import { messageOf } from "../protocol/errors";
import type { Decided, Ended, Event } from "../protocol/events";
import { MAX_DELAY_MS } from "../protocol/settings";
import type { Facts } from "./call";
import type { Output } from "./output";
import type { Execution, Exit, Terminal } from "./shell/execution";
import type { Supervisor } from "./supervisors/supervisor";

const WATCH_MS = 100;
const WATCHED_LINES = 12;
const RECORDED_BYTES = 3000;

export type Ending = Pick<Ended, "status" | "exitCode" | "signal" | "why">;

export interface TimeLimit {
  ms: number;
  /** Whether it goes on as a job then, rather than being killed. */
  detaches: boolean;
}

export const MAX_JOBS = 32;

/** How to run a command. */
export interface Launch {
  /** Whether it is a job from the start, may become one, or neither. */
  job: "is" | "may" | "no";
  limit?: TimeLimit;
  start(): Promise<Execution>;
}

export function stamp(id: string): { id: string; at: string } {
  return { id, at: new Date().toISOString() };
}

export function seconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(ms < 10_000 ? 2 : 0))} s`;
}

export class Command {
  /** For the next reply about it. */
  readonly notes: string[] = [];
  ending?: Ending;
  isJob = false;
  cwd: string;
  /** Settles when it has ended and that has been recorded. */
  ended: Promise<void> = Promise.resolve();
  /** Gets the last lines whenever they change. */
  onLines?: (lines: string[]) => void;
  #startedAt = Date.now();
  #execution?: Execution;
  #stopped?: Pick<Ending, "status" | "why">;
  #events: Event[] = [];
  #release?: () => void;
  #limit?: NodeJS.Timeout;
  #seenBytes = 0;

  constructor(
    readonly decided: Decided,
    readonly output: Output,
    private readonly supervisor: Supervisor,
    private readonly jobs: { hasRoomForJob(): boolean },
  ) {
    this.cwd = decided.cwd;
  }

  get id(): string {
    return this.output.id;
  }

  get terminal(): Terminal | undefined {
    return this.#execution?.terminal;
  }

  get facts(): Facts {
    const { status = "running", exitCode, signal } = this.ending ?? {};
    return {
      id: this.id,
      status,
      ...(exitCode !== undefined && { exitCode }),
      ...(signal && { signal }),
      cwd: this.cwd,
    };
  }

  get resume(): Resume {
    return { decided: this.decided, events: this.#events };
  }

  /** Resolves when its call can be answered: it has ended, or has become a job. */
  run(launch: Launch): Promise<void> {
    const released = new Promise<void>((done) => (this.#release = done));
    this.ended = this.#execute(launch).then((exit) => this.#record(exit));
    return Promise.race([released, this.ended]);
  }

  stop(why: string, status: "killed" | "timeout" = "killed"): Promise<void> {
    if (!this.ending) {
      this.#stopped ??= { status, why };
      this.#execution?.stop();
    }
    return this.ended;
  }

  /** Whether it could. */
  continueAsJob(why: string): boolean {
    if (this.ending || this.#stopped || this.isJob || !this.#execution?.detach || !this.jobs.hasRoomForJob())
      return false;
    clearTimeout(this.#limit);
    this.#execution.detach();
    this.notes.push(why);
    void this.#becomeJob();
    return true;
  }

  async #execute(launch: Launch): Promise<Exit> {
    const { job, limit } = launch;
    if (job === "is" && !this.jobs.hasRoomForJob()) {
      return { status: "failed", why: `${MAX_JOBS} jobs are running, which is the limit. Stop one with the job tool` };
    }
    this.isJob = job === "is";
    // Also keeps Node alive for as long as the command runs.
    const watch = setInterval(() => this.#showLines(), WATCH_MS);
    try {
      await this.#report(() => ({ type: "started", ...stamp(this.id), detachable: job === "may" }));
      if (this.#stopped) return { status: "failed", why: "it never started" };
      this.#startedAt = Date.now();
      const execution = (this.#execution = await launch.start());
      if (this.#stopped) execution.stop();
      if (limit) this.#limit = setTimeout(() => this.#timeOut(limit), Math.min(limit.ms, MAX_DELAY_MS));
      if (job === "is") await this.#becomeJob();
      return await execution.ended;
    } catch (error) {
      return { status: "failed", why: `the command could not be started: ${messageOf(error)}` };
    } finally {
      clearInterval(watch);
      clearTimeout(this.#limit);
    }
  }

  #timeOut({ ms, detaches }: TimeLimit): void {
    if (detaches && this.continueAsJob(`still running after ${seconds(ms)}`)) return;
    void this.stop(`timed out after ${seconds(ms)} and was killed`, "timeout");
  }

  async #becomeJob(): Promise<void> {
    this.isJob = true;
    await this.#report(() => ({ type: "job", ...stamp(this.id), terminal: !!this.terminal }));
    this.#release?.();
  }

  async #record(exit: Exit): Promise<void> {
    const signal = exit.status === "killed" ? exit.signal : undefined;
    const ending = (this.ending = this.#stopped ? { ...this.#stopped, signal } : exit);
    this.output.end();
    if (this.onLines) this.#showLines();
    await this.#report(() => {
      const { stdout, stderr } = this.output.excerpt(RECORDED_BYTES);
      const output = [stdout, stderr].filter(Boolean).join("\n");
      return { type: "ended", ...stamp(this.id), ...ending, durationMs: Date.now() - this.#startedAt, output };
    });
    // A finished command is kept for a long time, and should hold on to little.
    this.#events = [];
    this.#execution = this.#release = this.onLines = this.#limit = undefined;
  }

  #showLines(): void {
    if (this.output.bytes === this.#seenBytes || !(this.onLines || this.supervisor.watches)) return;
    this.#seenBytes = this.output.bytes;
    const lines = this.output.lastLines(WATCHED_LINES);
    this.onLines?.(lines);
    if (!this.supervisor.watches) return;
    const event: Event = { type: "output", ...stamp(this.id), lines };
    this.#events = [...this.#events.filter(({ type }) => type !== "output"), event];
    void this.supervisor.report(event);
  }

  async #report(make: () => Event): Promise<void> {
    if (!this.supervisor.listens) return;
    const event = make();
    this.#events.push(event);
    this.notes.push(...(await this.supervisor.report(event)));
  }
}
