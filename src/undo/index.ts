// Undo, as the main thread sees it. This class only enforces time limits: a worker thread does the work.
//
// Several processes may share one storage folder. Nothing is cached here, so every answer reflects what the others did.
// Where a method takes `ids`, they are a run of commands, oldest first, and those that have no record are passed over.
import type { Coverage } from "../protocol/undo";
import { messageOf } from "../files/errors";
import type { RecordRequest } from "./record/recorder";
import { Thread } from "./thread";
import type {
  BeginOptions,
  EndResult,
  FileVersions,
  GitSearch,
  RecordResult,
  Reversal,
  ReverseOptions,
  ReviewedFile,
  Selection,
  UserChange,
} from "./types";

export type * from "./types";

const SLOW_MS = 1000;
const BEGIN_MS = 30_000;
const END_MS = 10_000;
const CLOSE_MS = 3000;
const HEARTBEAT_MS = 1000;
const IDLE_MS = 2000;

export interface UndoOptions {
  /** The built worker file, `dist/undo-worker.js`. */
  worker: string;
  /** The folder that holds this workspace's records and copies. */
  storage: string;
  gitSearch?: () => GitSearch;
  /** Shorter time limits, for tests. */
  limits?: { beginMs?: number; endMs?: number };
}

interface Command {
  /** Resolves when the snapshot before the command is taken, or to why there is none. */
  begun: Promise<{ why?: string }>;
  hasNoSnapshot: boolean;
  /** Whether a command with no snapshot ran at the same time. */
  overlapsUnknown: boolean;
}

/** Resolves to undefined if `work` is not done after `ms`, or when `signal` aborts. The work goes on. */
function waitFor<T>(work: Promise<T>, ms: number, signal?: AbortSignal): Promise<{ value: T } | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    const timer = setTimeout(giveUp, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", giveUp);
    void work
      .then((value) => resolve({ value }), reject)
      .finally(() => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
      });
  });
}

const notRecorded = (error: unknown): RecordResult => ({ why: `The changes were not recorded: ${messageOf(error)}.` });
const ignoreError = (): undefined => undefined;

export class Undo {
  private readonly thread: Thread;
  private readonly limits: { beginMs: number; endMs: number };
  private readonly commands = new Map<string, Command>();
  private readonly heartbeat = setInterval(() => {
    if (this.commands.size > 0) this.thread.call("heartbeat", []).catch(ignoreError);
  }, HEARTBEAT_MS).unref();
  private idleTimer: NodeJS.Timeout | undefined;

  constructor({ worker, storage, gitSearch = () => ({ writable: [] }), limits }: UndoOptions) {
    this.thread = new Thread(worker, storage, gitSearch);
    this.limits = { beginMs: BEGIN_MS, endMs: END_MS, ...limits };
  }

  /** Takes the first snapshot in the background. If that fails, so will `begin`, which says why. */
  warm(roots: string[]): void {
    this.thread.call("warm", [roots]).then(() => this.scheduleIdleWork(), ignoreError);
  }

  /**
   * Says before a command runs whether a snapshot can be taken, and which of the paths that it names for removal or
   * overwriting could not be brought back. A path at which nothing exists is not listed. Never rejects.
   */
  async coverage(roots: string[], named: string[]): Promise<Coverage> {
    try {
      const answer = await waitFor(this.thread.call("coverage", [roots, named]), this.limits.beginMs);
      return answer?.value ?? { noSnapshot: "The first snapshot of this workspace is not ready yet.", uncovered: [] };
    } catch (error) {
      return { noSnapshot: `No snapshot can be taken: ${messageOf(error)}.`, uncovered: [] };
    }
  }

  /**
   * Takes the snapshot before a command, and waits for it for 30 seconds at most. Never rejects. Every `begin` needs
   * its `end`, even one that gave a `why`.
   */
  begin(id: string, roots: string[], options: BeginOptions = {}): Promise<{ why?: string }> {
    const { named, pushes } = options;
    return this.start(id, options, (signal) => this.thread.call("begin", [id, roots, { named, pushes }], signal));
  }

  /**
   * In place of `begin`, for a command that an earlier window began and that turns out to be still running. Its later
   * writes are added to its record, as a job's are. It may be called before or after `recover`.
   */
  resume(id: string): Promise<{ why?: string }> {
    return this.start(id, {}, (signal) => this.thread.call("resume", [id], signal));
  }

  /** Files or folders that the user saved, made, renamed (both names) or removed. They start unticked. */
  noteUserChanges(paths: string[]): void {
    if (this.commands.size > 0) this.thread.call("noteUserChanges", [paths]).catch(ignoreError);
  }

  /**
   * Records what a command has changed so far, and from now on treats it as a job: what other commands change is not
   * taken for its own. Call it when a command becomes a job, and again to bring a running job's record up to date.
   */
  checkpoint(id: string): Promise<EndResult> {
    return this.record(id, "running");
  }

  /**
   * Takes the snapshot after a command or a job has ended, and stores its whole record. Never rejects. A command that
   * is `lost` along with its server may still be running, so it can be resumed, here or in another window.
   */
  end(id: string, state: "ended" | "lost" = "ended"): Promise<EndResult> {
    const result = this.record(id, state);
    this.commands.delete(id);
    return result;
  }

  /**
   * Finishes the records of commands whose process closed or died before their `end`. It also returns the records to
   * which late changes have been added. Call it on opening, and before choosing a command to undo.
   */
  recover(userChanges: UserChange[] = []): Promise<{ id: string; result: RecordResult }[]> {
    return this.thread.call("recover", [userChanges]);
  }

  /** The changes in a stored record and whether they are undone now, or why the record cannot be read. */
  changes(id: string): Promise<RecordResult> {
    return this.thread
      .call("changes", [id])
      .catch((error) => ({ why: `The changes were not read: ${messageOf(error)}.` }));
  }

  /** Those of `ids` that changed a file whose name holds `text`, in any case. */
  search(ids: string[], text: string): Promise<string[]> {
    return this.thread.call("search", [ids, text]);
  }

  /** One file before and after one command. */
  fileVersions(id: string, key: string): Promise<FileVersions> {
    return this.thread.call("fileVersions", [id, key]);
  }

  /** What the commands changed, as a unified diff, with git's changes as lines of text. Neither masked nor cut. */
  diff(ids: string[], selection: Pick<Selection, "only"> = {}): Promise<string> {
    return this.thread.call("diff", [ids, selection]);
  }

  /** The files that the commands changed and that still differ from what they were before. */
  review(ids: string[]): Promise<ReviewedFile[]> {
    return this.thread.call("review", [ids]);
  }

  /** One file of `review`: before the first of the commands that changed it, and now. */
  reviewedFileVersions(ids: string[], key: string): Promise<FileVersions> {
    return this.thread.call("reviewedFileVersions", [ids, key]);
  }

  /** What `reverse` would answer. It changes nothing. */
  preview(ids: string[], options: ReverseOptions = {}): Promise<Reversal> {
    return this.thread.call("preview", [ids, options]);
  }

  /**
   * Undoes the commands as one step, and records that under `undoId`, which must be new. Reversing `undoId` in turn is
   * Redo. What is already undone is passed over. Rejects, with a message for the user, if no command has a record, if
   * one's record is damaged, or if `only` names a path that they did not change.
   */
  reverse(ids: string | string[], undoId: string, options: ReverseOptions = {}): Promise<Reversal> {
    return this.thread.call("reverse", [[ids].flat(), undoId, options]);
  }

  /** Removes the records that are older than `days`, and the copies that nothing needs. */
  prune(days: number): Promise<void> {
    return this.thread.call("prune", [days]);
  }

  /** Removes all records and copies, except what the commands that are running need. */
  clear(): Promise<void> {
    return this.thread.call("clear", []);
  }

  /** Waits a moment for work in progress. A command that has not ended is left for the next `recover`. */
  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    clearTimeout(this.idleTimer);
    await waitFor(this.thread.call("close", []), CLOSE_MS).catch(ignoreError);
    await this.thread.stop();
  }

  private scheduleIdleWork(): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => void this.thread.call("idle", []).catch(ignoreError), IDLE_MS).unref();
  }

  private start(
    id: string,
    { onSlow, signal }: BeginOptions,
    takeSnapshot: (signal: AbortSignal) => Promise<void>,
  ): Promise<{ why?: string }> {
    if (this.commands.has(id))
      return Promise.resolve({ why: "No snapshot was taken: another command has the same id." });
    clearTimeout(this.idleTimer);
    const request = new AbortController();
    const slow = setTimeout(() => onSlow?.(), SLOW_MS);
    const fail = (reason: string): { why: string } => {
      // A snapshot that finishes after the command has started does not show the files as they were before it.
      request.abort();
      this.thread.call("forget", [id]).catch(ignoreError);
      command.hasNoSnapshot = true;
      for (const other of this.commands.values()) other.overlapsUnknown = true;
      return { why: `No snapshot was taken: ${reason}.` };
    };
    const { beginMs } = this.limits;
    const whyLate = (): string =>
      signal?.aborted ? "the wait for it was cancelled" : `it was not ready within ${beginMs / 1000} seconds`;
    const command: Command = {
      hasNoSnapshot: false,
      overlapsUnknown: [...this.commands.values()].some(({ hasNoSnapshot }) => hasNoSnapshot),
      begun: waitFor(takeSnapshot(request.signal), beginMs, signal)
        .then(
          (done) => (done ? {} : fail(whyLate())),
          (error) => fail(messageOf(error)),
        )
        .finally(() => clearTimeout(slow)),
    };
    this.commands.set(id, command);
    return command.begun;
  }

  private async record(id: string, state: RecordRequest["state"]): Promise<EndResult> {
    const command = this.commands.get(id);
    if (!command) return { why: "No snapshot was taken before this command." };
    const { why } = await command.begun;
    if (why) return { why };
    const { endMs } = this.limits;
    const ending = { state, overlapsUnknown: command.overlapsUnknown, deadline: Date.now() + endMs };
    const result = this.thread.call("record", [id, ending]).catch(notRecorded);
    void result.then(() => this.scheduleIdleWork());
    return (await waitFor(result, endMs))?.value ?? { late: result };
  }
}
