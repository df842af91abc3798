// The operations of the worker thread, which index.ts describes. Each runs to its end before the next starts.
import type { Coverage } from "../protocol/undo";
import { Recorder, type RecordRequest } from "./record/recorder";
import { preview, reverse } from "./reverse/reverse";
import { clear, prune } from "./store/prune";
import { loadRecord, loadRecords, recordPath } from "./store/record";
import { Store } from "./store/store";
import { UndoneItems } from "./store/undone";
import type {
  BeginOptions,
  FileVersions,
  RecordResult,
  Reversal,
  ReverseOptions,
  ReviewedFile,
  Selection,
  UserChange,
} from "./types";
import { unifiedDiff } from "./view/diff";
import { recordedVersions, review, reviewedVersions } from "./view/review";
import { changedFileNamed, summarize } from "./view/summary";

export class Engine {
  private readonly store: Store;
  private readonly recorder: Recorder;

  constructor(storage: string) {
    this.store = new Store(storage);
    this.recorder = new Recorder(this.store);
  }

  warm(roots: string[]): Promise<void> {
    return this.recorder.warm(roots);
  }

  coverage(roots: string[], named: string[]): Promise<Coverage> {
    return this.recorder.coverage(roots, named);
  }

  begin(id: string, roots: string[], options: Pick<BeginOptions, "named" | "pushes">): Promise<void> {
    return this.recorder.begin(id, roots, options);
  }

  resume(id: string): void {
    this.recorder.resume(id);
  }

  forget(id: string): void {
    this.recorder.forget(id);
  }

  noteUserChanges(paths: string[]): void {
    this.recorder.noteUserChanges(paths);
  }

  heartbeat(): void {
    this.recorder.heartbeat();
  }

  idle(): Promise<void> {
    return this.recorder.idle();
  }

  async record(id: string, request: RecordRequest): Promise<RecordResult> {
    await this.recorder.record(id, request);
    return this.changes(id, {});
  }

  async recover(userChanges: UserChange[]): Promise<{ id: string; result: RecordResult }[]> {
    const recovered = await this.recorder.recover(userChanges);
    return recovered.map(({ id, why }) => ({ id, result: why ? { why } : this.changes(id, {}) }));
  }

  changes(id: string, ifMissing?: RecordResult): RecordResult {
    const loaded = loadRecord(recordPath(this.store, id));
    if (loaded.record) return { changes: summarize({ id, record: loaded.record }, new UndoneItems(this.store)) };
    return (loaded.problem === "missing" && ifMissing) || { why: loaded.why };
  }

  search(ids: string[], text: string): string[] {
    return ids.filter((id) => changedFileNamed(loadRecord(recordPath(this.store, id)).record, text));
  }

  fileVersions(id: string, key: string): FileVersions {
    return recordedVersions(this.store, id, key);
  }

  async diff(ids: string[], selection: Pick<Selection, "only">): Promise<string> {
    await this.recorder.checkRecords();
    return unifiedDiff(this.store, loadRecords(this.store, ids), selection);
  }

  async review(ids: string[]): Promise<ReviewedFile[]> {
    await this.recorder.checkRecords();
    return review(this.store, loadRecords(this.store, ids));
  }

  reviewedFileVersions(ids: string[], key: string): FileVersions {
    return reviewedVersions(this.store, loadRecords(this.store, ids), key);
  }

  async preview(ids: string[], options: ReverseOptions): Promise<Reversal> {
    await this.recorder.checkRecords();
    return preview(this.store, ids, options);
  }

  async reverse(ids: string[], undoId: string, options: ReverseOptions): Promise<Reversal> {
    await this.recorder.checkRecords();
    return reverse(this.store, ids, undoId, options);
  }

  prune(days: number): void {
    this.recorder.beforePruning();
    prune(this.store, days);
  }

  clear(): void {
    clear(this.store, this.recorder.beforeClearing());
  }

  close(): Promise<void> {
    return this.recorder.close();
  }
}
