// Undo, as the main thread sees it. This class only enforces time limits: a worker thread does the work, and knows
// which calls are open. Several processes may share one storage folder, and every answer reflects what the others did.
import { existsSync, rmSync } from "node:fs";
import { messageOf } from "../files/errors";
import { orTimeout } from "../files/time-limit";
import type { Coverage, CoverageRequest, DiffPart, LeftOut, ProtectedChange } from "../protocol/undo";
import type { News } from "./engine";
import { fromText } from "./paths";
import { Thread } from "./thread";
import type { CallChange } from "./timeline/recorder";
import type {
  BeginOptions,
  CallState,
  EndResult,
  EngineSettings,
  FileVersions,
  RecordResult,
  Reversal,
  ReverseOptions,
  Review,
  ReviewStart,
  RowInfo,
  Selection,
  Target,
} from "./types";
import { readUserChanges, reportUserChanges } from "./user-changes";

export type * from "./types";

const SLOW_MS = 1000;
const BEGIN_MS = 30_000;
/** A question waits no longer than this to say what is left out, unless its line names a path. */
const WARNING_MS = 2000;
const END_MS = 10_000;
const CLOSE_MS = 3000;
const IDLE_MS = 2000;
const MAX_IDLE_MS = 30_000;

/** Large files are copied for at most this share of the time that a command waits. */
const COPY_SHARE = 0.8;

export interface UndoOptions {
  /** The built worker file, `dist/undo-worker.js`. */
  worker: string;
  /** The folder that holds this workspace's timeline and copies. */
  storage: string;
  /** The file through which the user's changes are reported. */
  userChangesFile: string;
  settings: () => EngineSettings;
  /** Told of each row that a snapshot has recorded changes of. */
  onRows?: (rows: RowInfo[]) => void;
  onLeftOut?: (leftOut: LeftOut[]) => void;
  /** Shorter time limits, for tests. */
  limits?: { beginMs?: number; endMs?: number };
}

const notRecorded = (error: unknown): RecordResult => ({
  why: `The changes are not recorded yet: ${messageOf(error)}.`,
});
const ignoreError = (): undefined => undefined;

export class Undo {
  private readonly thread: Thread;
  private readonly limits: { beginMs: number; endMs: number };
  /** For how long each command has waited for a slow snapshot before it began. */
  private readonly waitedMs = new Map<string, number>();
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly options: UndoOptions) {
    const { worker, storage, userChangesFile, settings, limits } = options;
    this.thread = new Thread(worker, { storage, userChangesFile }, settings, (news) => this.takeNews(news));
    this.limits = { beginMs: BEGIN_MS, endMs: END_MS, ...limits };
  }

  /** Takes the first snapshot in the background. If that fails, so will `begin`, which says why. */
  warm(roots: string[]): void {
    this.thread.call("warm", [roots]).catch(ignoreError);
  }

  /** Says before a command runs whether a snapshot can be taken, and what it leaves out. Never rejects. */
  async coverage({ id, folders, paths, takesSnapshot }: CoverageRequest): Promise<Coverage> {
    const isNeeded = takesSnapshot || paths.length > 0;
    const [began, ms] = [Date.now(), isNeeded ? this.timeLeftFor(id) : WARNING_MS];
    const nothing = { leftOut: [], uncovered: [] };
    try {
      const asked = this.thread.call("coverage", [folders, paths, takesSnapshot, began + COPY_SHARE * ms]);
      const late = isNeeded
        ? { ...nothing, noSnapshot: "The first snapshot of this workspace is not ready yet." }
        : nothing;
      const answer = await orTimeout(asked, ms);
      // Once the snapshot is ready after all, the command has its time again, as it is then asked about.
      if (!answer) void asked.catch(ignoreError).then(() => this.waitedMs.delete(id));
      return answer ?? late;
    } catch (error) {
      return { ...nothing, noSnapshot: `No snapshot can be taken: ${messageOf(error)}.` };
    } finally {
      if (Date.now() - began > SLOW_MS) this.waitedMs.set(id, (this.waitedMs.get(id) ?? 0) + Date.now() - began);
    }
  }

  /**
   * Opens a command's call, and waits for the snapshot before it: for 30 seconds at most, together with `coverage`.
   * Never rejects. Every `begin` needs its `end`, even one that gave a `why`. It also serves for a command that an
   * earlier window began, and in the state `idle` for processes that a command has left running.
   */
  async begin(id: string, roots: string[], options: BeginOptions = {}): Promise<{ why?: string }> {
    const { onSlow, state = "active", ...facts } = options;
    const ms = this.timeLeftFor(id);
    this.waitedMs.delete(id);
    const slow = setTimeout(() => onSlow?.(), SLOW_MS);
    const deadlines = { deadline: Date.now() + ms, copiesBy: Date.now() + COPY_SHARE * ms };
    try {
      const begun = this.thread.call("begin", [id, roots, { ...facts, state, ...deadlines }]).then(() => ({}));
      const late = { why: `No snapshot was taken: it was not ready within ${this.limits.beginMs / 1000} seconds.` };
      return (await orTimeout(begun, ms)) ?? late;
    } catch (error) {
      return { why: `No snapshot was taken: ${messageOf(error)}.` };
    } finally {
      clearTimeout(slow);
    }
  }

  /** A call to a job has begun or ended. Gives the job's changes if they have grown. Never rejects. */
  setState(id: string, state: CallState): Promise<EndResult> {
    return this.change(id, state, { byItself: false });
  }

  /** Takes the snapshot after a command or a job has ended. `byItself` is false if it was stopped. Never rejects. */
  end(id: string, { byItself = true, hasSnapshot = false } = {}): Promise<EndResult> {
    return this.change(id, "ended", { byItself, hasSnapshot });
  }

  /** See `UndoService`. Call `end` after it, with `hasSnapshot` if nothing has changed in between. Never rejects. */
  async repositoriesAfter(id: string): Promise<string[] | null> {
    return (await orTimeout(this.thread.call("repositoriesAfter", [id]), this.limits.endMs).catch(ignoreError)) ?? null;
  }

  /** See `UndoService`. With `withCommits` false, no snapshot is taken. Never rejects. */
  async usersChanges(changes: ProtectedChange[], { withCommits }: { withCommits: boolean }): Promise<string[]> {
    const isReported = readUserChanges(this.options.userChangesFile, Math.min(...changes.map((one) => one.changedAt)));
    const saved = changes.filter(({ path, changedAt }) => isReported(fromText(path), changedAt));
    const others = withCommits ? changes.filter((one) => !saved.includes(one) && one.content !== undefined) : [];
    const explained = others.length > 0 && (await this.thread.call("explainedByCommits", [others]).catch(ignoreError));
    return [...saved.map(({ path }) => path), ...(explained || [])];
  }

  /**
   * Files or folders that the user saved, made, renamed (both names) or removed, or with `isAhead` is about to. They
   * belong to no command, and are copied at once. Throws if the report cannot be written.
   */
  noteUserChanges(paths: string[], isAhead = false): void {
    if (!this.hasStore) return;
    this.noteWithoutCopy(paths, isAhead);
    this.thread.call("copySaved", [paths]).catch(ignoreError);
  }

  /** As `noteUserChanges`, for while Undo is off. The sandbox's guard must still know of them. */
  noteWithoutCopy(paths: string[], isAhead: boolean): void {
    reportUserChanges(this.options.userChangesFile, paths, isAhead);
  }

  /** Takes a snapshot in the background, so that Rewind can tell the edits before this moment from those after it. */
  separateEdits(): void {
    if (this.hasStore) this.thread.call("separateEdits", []).catch(ignoreError);
  }

  /** Records what the commands of closed or killed processes did. Resolves to all the rows of the timeline. */
  catchUp(): Promise<RowInfo[]> {
    return this.hasStore ? this.thread.call("catchUp", []) : Promise.resolve([]);
  }

  /** A row's changes and whether they are undone now, or why they cannot be read. */
  changes(id: string): Promise<RecordResult> {
    return this.thread
      .call("changes", [id])
      .catch((error) => ({ why: `The changes were not read: ${messageOf(error)}.` }));
  }

  /** Those of `ids` that changed a file whose name holds `text`, in any case. */
  search(ids: string[], text: string): Promise<string[]> {
    return this.thread.call("search", [ids, text]);
  }

  /** One file before and after one row. */
  fileVersions(id: string, key: string): Promise<FileVersions> {
    return this.thread.call("fileVersions", [id, key]);
  }

  /** What would be taken back, as a unified diff, with git's changes as lines of text. Neither masked nor cut. */
  diff(target: Target, selection: Selection = {}): Promise<DiffPart[]> {
    return this.thread.call("diff", [target, selection]);
  }

  /** All that differs now from what it was at a moment. */
  review(start: ReviewStart): Promise<Review> {
    return this.thread.call("review", [start]);
  }

  /** One file of `review`: at that moment, and now. */
  reviewedFileVersions(start: ReviewStart, key: string): Promise<FileVersions> {
    return this.thread.call("reviewedFileVersions", [start, key]);
  }

  /** What `reverse` would do. It changes nothing. */
  preview(target: Target, options: ReverseOptions = {}): Promise<Reversal> {
    return this.thread.call("preview", [target, options]);
  }

  /**
   * Takes the target back as one step, and records that under `undoId`, which must be new. Reversing `undoId` in turn
   * is Redo. What is already undone is passed over, and so are ids that have no changes. Rejects, with a message for
   * the user, if no row has changes, if a record is damaged, or if `only` names a path that did not change.
   */
  reverse(target: Target, undoId: string, options: ReverseOptions = {}): Promise<Reversal> {
    return this.thread.call("reverse", [target, undoId, options]);
  }

  /** Removes the rows that are older than `days` or over the budget, and the copies that nothing needs. */
  prune(days: number): Promise<void> {
    return this.hasStore ? this.thread.call("prune", [days]) : Promise.resolve();
  }

  /** Removes all rows, copies and reports of the user's changes, except what the commands that are running need. */
  async clear(): Promise<void> {
    await this.thread.call("clear", []);
    rmSync(this.options.userChangesFile, { force: true });
  }

  /** Waits a moment for work in progress. What a command that has not ended did is left to the next `catchUp`. */
  async close(): Promise<void> {
    if (this.thread.hasStarted) await orTimeout(this.thread.call("close", []), CLOSE_MS).catch(ignoreError);
    clearTimeout(this.idleTimer);
    await this.thread.stop();
  }

  /** False in a workspace in which no agent has worked, and for which nothing should be stored. */
  private get hasStore(): boolean {
    return existsSync(this.options.storage);
  }

  private timeLeftFor(id: string): number {
    return Math.max(0, this.limits.beginMs - (this.waitedMs.get(id) ?? 0));
  }

  private async change(id: string, state: CallState | "ended", how: Omit<CallChange, "at">): Promise<EndResult> {
    const result = this.thread.call("change", [id, state, { at: Date.now(), ...how }]).catch(notRecorded);
    return (await orTimeout(result, this.limits.endMs)) ?? { late: result };
  }

  /** Work that fails, as on a full disk, is tried again less often. */
  private workWhenIdle(ms: number): void {
    clearTimeout(this.idleTimer);
    const work = (): void =>
      void this.thread.call("idle", []).catch(() => this.workWhenIdle(Math.min(2 * ms, MAX_IDLE_MS)));
    if (!this.thread.isStopped) this.idleTimer = setTimeout(work, ms).unref();
  }

  private takeNews({ rows, leftOut, hasIdleWork }: News): void {
    clearTimeout(this.idleTimer);
    if (hasIdleWork) this.workWhenIdle(IDLE_MS);
    if (rows.length > 0) this.options.onRows?.(rows);
    if (leftOut) this.options.onLeftOut?.(leftOut);
  }
}
