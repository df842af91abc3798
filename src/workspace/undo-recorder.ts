// Takes the snapshots around commands, and writes to the history what each command changed.
import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { statOf } from "../files/disk";
import { isAbsence } from "../files/errors";
import { parseJson } from "../files/whole-files";
import type { Event } from "../protocol/events";
import type { Settings } from "../settings/table";
import type { EndResult, RecordResult, Undo, UserChange } from "../undo";
import { isReversal, type History } from "./history";
import type { DecidedLine } from "./history-files";
import { oneLine, summarize, UNDO_IS_OFF } from "./undo-text";

/** Snapshots cover `workspace`. */
export type UndoSettings = Pick<Settings, "workspace" | "undo">;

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
    const { undo, workspace } = this.settings();
    if (undo) this.engine.warm(workspace);
  }

  /** Takes the snapshot before a command. `onSlow` is called if that takes long enough to show progress. */
  async begin(decided: DecidedLine, started: Event & { type: "started" }, onSlow: () => void): Promise<void> {
    const { id } = decided;
    const { undo, workspace } = this.settings();
    this.startingPath = started.startingPath ?? this.startingPath;
    if (!needsSnapshots(decided) || this.#recording.has(id)) return;
    if (!undo) return this.record(id, { why: UNDO_IS_OFF });
    const signal = this.#startRecording(id);
    const { overwrites: named, pushes } = started;
    this.record(id, await this.engine.begin(id, workspace, { named, pushes, onSlow, signal }));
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

const VERSION = 1;
const MAX_BYTES = 2 ** 18;

const Line = z.object({ v: z.literal(VERSION), at: z.number(), paths: z.array(z.string()) });

/**
 * The files that the user changed in an editor. They go through a file in the shared storage, since the command that
 * runs meanwhile may belong to another window of this workspace, or to a standalone server.
 */
export class UserChanges {
  /** How much of the file `takeNew` has given. */
  #takenBytes = 0;

  /** `onError` gets each failure to read or write the file. */
  constructor(
    private readonly file: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  add(paths: string[]): void {
    try {
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      appendFileSync(this.file, `${JSON.stringify({ v: VERSION, at: Date.now(), paths })}\n`, { mode: 0o600 });
    } catch (error) {
      this.onError(error);
    }
  }

  /** What any process has added since the last call. */
  takeNew(): UserChange[] {
    if (this.#size() === this.#takenBytes) return [];
    const bytes = this.#readWholeLines();
    const from = bytes.length < this.#takenBytes ? 0 : this.#takenBytes;
    this.#takenBytes = bytes.length;
    return parseChanges(bytes.subarray(from));
  }

  all(): UserChange[] {
    return parseChanges(this.#readWholeLines());
  }

  prune(): void {
    if (this.#size() > MAX_BYTES) rmSync(this.file, { force: true });
  }

  /** 0 if the file is missing, or out of reach. */
  #size(): number {
    return statOf(this.file)?.size ?? 0;
  }

  #readWholeLines(): Buffer {
    try {
      const bytes = readFileSync(this.file);
      return bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    } catch (error) {
      if (!isAbsence(error)) this.onError(error);
      return Buffer.alloc(0);
    }
  }
}

function parseChanges(bytes: Buffer): UserChange[] {
  const lines = bytes.toString().split("\n");
  return lines.flatMap((text) => {
    const line = Line.safeParse(parseJson(text)).data;
    return line ? line.paths.map((path) => ({ path, at: line.at })) : [];
  });
}
