// Takes the snapshots around commands, and writes to the history what each command changed.
import type { Event } from "../protocol/events";
import type { EndResult, RecordResult, Undo } from "../undo";
import type { History } from "./history";
import { isReversal } from "./history-entries";
import type { DecidedLine } from "./history-lines";
import { oneLine, summarize, UNDO_IS_OFF } from "./undo-text";
import type { UserChanges } from "./user-changes";

export interface UndoSettings {
  /** The folders that snapshots cover. */
  folders: string[];
  undo: boolean;
}

/** An undo makes its own record, and what is typed into a job is covered by that job's. */
const needsSnapshots = (decided: DecidedLine): boolean =>
  !decided.readOnly && decided.kind !== "input" && !isReversal(decided);

export class UndoRecorder {
  /** The PATH that sessions start with, as the latest command's server gave it. */
  startingPath?: string;
  /** The commands between their two snapshots, by id, each with the way to end the wait for its first. */
  readonly #recording = new Map<string, AbortController>();
  /** Resolves when the snapshots that were too slow for their command's reply have been recorded. */
  #lateSnapshots: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly engine: Undo,
    private readonly history: History,
    private readonly userChanges: UserChanges,
    private readonly settings: () => UndoSettings,
  ) {}

  /** Starts the first snapshot, so that the first command need not wait for it. */
  warm(): void {
    const { undo, folders } = this.settings();
    if (undo) this.engine.warm(folders);
  }

  /** Takes the snapshot before a command. `onSlow` is called if that takes long enough to show progress. */
  async begin(decided: DecidedLine, started: Event & { type: "started" }, onSlow: () => void): Promise<void> {
    const { id } = decided;
    const { undo, folders } = this.settings();
    this.startingPath = started.startingPath ?? this.startingPath;
    if (!needsSnapshots(decided) || this.#recording.has(id)) return;
    if (!undo) return this.record(id, { why: UNDO_IS_OFF });
    const signal = this.#startRecording(id);
    const { overwrites: named, pushes } = started;
    this.record(id, await this.engine.begin(id, folders, { named, pushes, onSlow, signal }));
  }

  /** Goes on recording a command that began under an earlier window. */
  resume(decided: DecidedLine): void {
    const { undo } = this.settings();
    const hadNoSnapshot = this.history.find(decided.id)?.changed?.why;
    if (!undo || hadNoSnapshot || !needsSnapshots(decided) || this.#recording.has(decided.id)) return;
    this.#startRecording(decided.id);
    void this.engine.resume(decided.id);
  }

  /** Records what a job has changed so far. Resolves to notes for the model. */
  async checkpoint(id: string): Promise<string[]> {
    if (!this.#recording.has(id)) return [];
    this.passOnUserChanges();
    return this.#recordAndDescribe(id, await this.engine.checkpoint(id));
  }

  /** Records all that a command or a job changed. Resolves to notes for the model. `state` is as in `Undo.end`. */
  async end(id: string, state: "ended" | "lost"): Promise<string[]> {
    const firstSnapshot = this.#recording.get(id);
    if (!firstSnapshot) return [];
    // A command can be stopped while it waits for a slow first snapshot.
    firstSnapshot.abort();
    this.#recording.delete(id);
    this.passOnUserChanges();
    return this.#recordAndDescribe(id, await this.engine.end(id, state));
  }

  /** Tells the engine what the user has changed since the last call. It counts for the commands that run now. */
  passOnUserChanges(): void {
    const paths = this.userChanges.takeNew().map(({ path }) => path);
    if (paths.length > 0) this.engine.noteUserChanges([...new Set(paths)]);
  }

  /**
   * Finishes the records of commands that have ended: those whose snapshot is late, and those whose window or server
   * ended while they ran. If that fails, the next call tries again.
   */
  async finishRecords(): Promise<void> {
    await this.#lateSnapshots;
    const recovered = await this.engine.recover(this.userChanges.all()).catch(() => []);
    for (const { id, result } of recovered) this.record(id, result);
  }

  /** Writes a `changed` line, unless the command changed nothing and no earlier line says otherwise. */
  record(id: string, { changes, why }: RecordResult): void {
    if (!changes && !why && !this.history.find(id)?.changed) return;
    const counts = changes && {
      files: changes.total,
      repositories: changes.repositories?.length,
      summary: summarize(changes),
    };
    this.history.add({ type: "changed", id, at: new Date().toISOString(), ...counts, why });
  }

  #startRecording(id: string): AbortSignal {
    // So that what the user changed before this command does not count for it.
    this.passOnUserChanges();
    const firstSnapshot = new AbortController();
    this.#recording.set(id, firstSnapshot);
    return firstSnapshot.signal;
  }

  #recordAndDescribe(id: string, { changes, why, late }: EndResult): string[] {
    if (late) {
      this.#lateSnapshots = Promise.all([this.#lateSnapshots, late.then((result) => this.record(id, result))]);
      return [];
    }
    this.record(id, { changes, why });
    if (why) return [`this command cannot be undone. ${oneLine(why)}`];
    if (!changes) return [];
    const summary = summarize(changes);
    return [...(summary ? [`files: ${summary}`] : []), ...changes.caveats.map((caveat) => `undo: ${oneLine(caveat)}`)];
  }
}
