// The operations of the worker thread, which index.ts describes. Each runs to its end before the next starts.
import { attempt, messageOf } from "../files/errors";
import type { Coverage, DiffPart, LeftOut, ProtectedChange } from "../protocol/undo";
import { explain } from "./disk";
import { Reverser } from "./reverse/reverse";
import { BYTES_IN_GB } from "./snapshot/budget";
import { Lock } from "./store/lock";
import { NO_RECORD, type ChangeRecord } from "./store/record";
import { Store } from "./store/store";
import { UndoneItems } from "./store/undone";
import type { Call } from "./timeline/calls";
import { CleanUp } from "./timeline/clean-up";
import { Recorder, type BeginRequest, type CallChange } from "./timeline/recorder";
import { partsOf, rowInfosOf, Rows } from "./timeline/rows";
import { Timeline } from "./timeline/timeline";
import type {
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
import { trimUserChanges } from "./user-changes";
import { unifiedDiff } from "./view/diff";
import { recordedVersions, review, reviewedVersions } from "./view/review";
import { changedFileNamed, summarize } from "./view/summary";

export interface EngineOptions {
  storage: string;
  userChangesFile: string;
  /** Names this engine as the owner of the lock and of its calls. */
  owner: string;
}

/** What an operation has found out beside its own result. */
export interface News {
  /** The rows that it has recorded changes of. */
  rows: RowInfo[];
  /** Present if it has changed. */
  leftOut?: LeftOut[];
  hasIdleWork: boolean;
}

export class Engine {
  private readonly store: Store;
  private readonly lock: Lock;
  private readonly timeline: Timeline;
  private readonly recorder: Recorder;
  private readonly rows: Rows;
  private readonly reverser: Reverser;
  private readonly cleanUp: CleanUp;
  private toldLeftOut = "[]";
  /** The row whose changes are the present operation's own result. */
  private answeredRow: string | undefined;

  constructor(private readonly options: EngineOptions) {
    const { storage, owner, userChangesFile } = options;
    const store = (this.store = new Store(storage));
    const timeline = (this.timeline = new Timeline(store, userChangesFile));
    this.lock = new Lock(storage, owner);
    this.recorder = new Recorder(store, timeline, owner, (work) => this.locked(work));
    this.rows = new Rows(store, timeline);
    this.reverser = new Reverser({ store, timeline, rows: this.rows });
    this.cleanUp = new CleanUp(store, timeline);
  }

  /** Called before each operation. */
  prepare(sizeGB: number): void {
    this.timeline.sizeBytes = sizeGB * BYTES_IN_GB;
  }

  /** Called after each operation. */
  takeNews(): News {
    const { steps, written, leftOut, hasIdleWork } = this.timeline;
    const json = JSON.stringify(leftOut);
    const isTold = json === this.toldLeftOut;
    this.toldLeftOut = json;
    steps.release();
    const rows = rowInfosOf(written.splice(0)).filter(({ id }) => id !== this.answeredRow);
    this.answeredRow = undefined;
    return { rows, leftOut: isTold ? undefined : leftOut, hasIdleWork };
  }

  warm(roots: string[]): Promise<void> {
    return this.recorder.warm(roots);
  }

  coverage(roots: string[], named: string[], takesSnapshot: boolean, copiesBy: number): Promise<Coverage> {
    return this.recorder.coverage(roots, named, takesSnapshot, copiesBy);
  }

  begin(id: string, roots: string[], request: BeginRequest): Promise<void> {
    return this.recorder.begin(id, roots, request);
  }

  repositoriesAfter(id: string): Promise<string[] | null> {
    // The command's changes are given by `change`, which follows.
    this.answeredRow = id;
    return this.recorder.repositoriesAfter(id);
  }

  explainedByCommits(changes: ProtectedChange[]): Promise<string[]> {
    return this.upToDate(() => {
      const { head, usersCommits } = this.timeline;
      return head ? usersCommits.explained(changes, head.git, head.roots).map(({ path }) => path) : [];
    });
  }

  /** Gives the command's changes if this has added to them. A sandboxed command's may have been recorded just before. */
  async change(id: string, state: Call["state"], how: CallChange): Promise<RecordResult> {
    const { timeline } = this;
    const wasRecorded = timeline.calls.some(
      (call) => call.id === id && call.sandbox && call.state === "active" && call.hasSteps,
    );
    await this.recorder.change(id, state, how);
    const hasNew = timeline.written.some(({ rows }) => rows.some((row) => row.id === id));
    this.answeredRow = id;
    return hasNew || (wasRecorded && state === "ended") ? this.locked(() => this.changesOf(id) ?? {}) : {};
  }

  separateEdits(): Promise<void> {
    return this.recorder.separateEdits();
  }

  copySaved(paths: string[]): Promise<void> {
    return this.recorder.copySaved(paths);
  }

  idle(): Promise<void> {
    return this.locked(async () => {
      if (this.timeline.hasIdleWork) await this.timeline.snapshot({ look: "all", isIdle: true });
    });
  }

  catchUp(): Promise<RowInfo[]> {
    const { timeline } = this;
    return this.locked(async () => {
      if (timeline.hasUnrecordedCalls || timeline.isUnchecked) await timeline.snapshot({ look: "all" }).catch(() => {});
      return rowInfosOf(timeline.steps.all);
    });
  }

  changes(id: string): Promise<RecordResult> {
    return this.locked(() => this.changesOf(id) ?? { why: NO_RECORD });
  }

  search(ids: string[], text: string): Promise<string[]> {
    const matches = (id: string): boolean => {
      this.timeline.steps.release();
      return changedFileNamed(
        attempt(() => this.rows.find(id)),
        text,
      );
    };
    return this.locked(() => ids.filter(matches));
  }

  fileVersions(id: string, key: string): Promise<FileVersions> {
    return this.locked(() => recordedVersions(this.store, this.rows.find(id), key));
  }

  diff(target: Target, selection: Selection): Promise<DiffPart[]> {
    return this.upToDate(() => {
      const rows = "ids" in target ? this.rows.findAll(target.ids) : [this.rows.since(target.rewindTo).all];
      return unifiedDiff(this.store, partsOf(rows), selection);
    });
  }

  review(start: ReviewStart): Promise<Review> {
    return this.upToDate(() => {
      const found = review(this.store, this.partsSince(start));
      const isWhole = this.rows.isCompleteSince(this.rows.timeOf(start)) || this.timeline.steps.get(1);
      return isWhole ? found : { ...found, lost: ["The earliest changes may no longer be kept.", ...found.lost] };
    });
  }

  reviewedFileVersions(start: ReviewStart, key: string): Promise<FileVersions> {
    return this.locked(() => reviewedVersions(this.store, this.partsSince(start), key));
  }

  preview(target: Target, options: ReverseOptions): Promise<Reversal> {
    return this.upToDate(() => this.reverser.preview(target, options));
  }

  reverse(target: Target, undoId: string, options: ReverseOptions): Promise<Reversal> {
    return this.upToDate(async () => {
      const { result, written } = this.reverser.reverse(target, undoId, options);
      this.timeline.steps.release();
      // If this fails, the next snapshot records the same changes as edits.
      if (written && this.timeline.head)
        await this.timeline.snapshot({ undo: { id: undoId, paths: written } }).catch(() => {});
      return result;
    });
  }

  prune(days: number): Promise<void> {
    return this.locked(() => {
      this.cleanUp.removeOlderThan(days);
      this.timeline.usersCommits.trim();
      if (!this.timeline.calls.some(({ state }) => state === "active")) trimUserChanges(this.options.userChangesFile);
    });
  }

  clear(): Promise<void> {
    return this.locked(() => this.cleanUp.clear());
  }

  close(): Promise<void> {
    return this.recorder.close().finally(() => this.timeline.close());
  }

  private locked<T>(work: () => T | Promise<T>): Promise<T> {
    return this.lock.hold(async () => {
      this.timeline.load();
      const result = await work();
      // What the operation did stands, even if this fails.
      if (this.timeline.written.length > 0) attempt(() => this.cleanUp.fitBudget());
      return result;
    });
  }

  /** First records all that has changed up to now. */
  private upToDate<T>(work: () => T | Promise<T>): Promise<T> {
    const { timeline } = this;
    return this.locked(async () => {
      try {
        if (timeline.head) await timeline.snapshot({ look: timeline.isUnchecked ? "all" : undefined });
      } catch (cause) {
        throw new Error(`Nothing was changed, since no snapshot can be taken first: ${explain(cause)}.`, { cause });
      }
      return work();
    });
  }

  private changesOf(id: string): RecordResult | undefined {
    try {
      const row = this.rows.find(id);
      return row && { changes: summarize(row, new UndoneItems(this.store)) };
    } catch (error) {
      return { why: messageOf(error) };
    }
  }

  /** The records that earlier releases kept of the commands come before the timeline's steps. */
  private partsSince(start: ReviewStart): ChangeRecord[] {
    const older = start.ids.filter((id) => this.timeline.steps.ofRow(id).length === 0);
    return [
      ...this.rows.findAll(older).flatMap(({ parts }) => parts),
      ...this.rows.partsSince(this.rows.timeOf(start)),
    ];
  }
}
