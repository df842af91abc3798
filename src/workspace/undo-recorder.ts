// Tells Undo when commands begin and end, and writes to the history what each row of its timeline changed.
import type { Ended, Event } from "../protocol/events";
import { isReversal } from "../protocol/row-status";
import type { Settings } from "../settings/table";
import type { BeginOptions, CallState, EndResult, RecordResult, RowInfo, Undo } from "../undo";
import { type History } from "./history";
import type { DecidedLine } from "./history-files";
import { oneLine, UNDO_IS_OFF } from "./undo-text";

/** Snapshots cover `workspace`. */
export type UndoSettings = Pick<Settings, "workspace" | "undo" | "undoSizeGB">;

type Started = Event & { type: "started" };

const EDITS_TITLE = "Edits between commands";

/** A read after a pause this long may begin an agent's turn, which the user may want to rewind without their own edits. */
const PAUSE_MS = 5000;

/** An undo makes its own record, and what is typed into a job counts as that job's. */
const needsSnapshots = (decided: DecidedLine): boolean =>
  !decided.readOnly && decided.kind !== "input" && !isReversal(decided);

export class UndoRecorder {
  /** The PATH that sessions start with, as the latest command's server gave it. */
  startingPath?: string;
  #lastBeganAt = 0;
  /** Resolves when all that the timeline has reported so far is in the history. */
  #recorded: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly engine: Undo,
    private readonly history: History,
    private readonly settings: () => UndoSettings,
  ) {}

  /** Starts the first snapshot, so that the first command need not wait for it. */
  warm(): void {
    const { undo, workspace } = this.settings();
    if (undo) this.engine.warm(workspace);
  }

  /** Takes the snapshot before a command. `onSlow` is called if that takes long enough to show progress. */
  async begin(decided: DecidedLine, started: Started, onSlow: () => void): Promise<void> {
    this.startingPath = started.startingPath ?? this.startingPath;
    const isAfterPause = Date.now() - this.#lastBeganAt > PAUSE_MS;
    this.#lastBeganAt = Date.now();
    if (decided.readOnly && isAfterPause && this.settings().undo) this.engine.separateEdits();
    if (!needsSnapshots(decided)) return;
    const { why } = await this.#open(decided, started, { onSlow, hasSnapshot: started.hasSnapshot });
    if (why && !decided.leftBy && !this.history.find(decided.id)?.ended) this.record(decided.id, { why });
  }

  /** Goes on recording a command that began under an earlier window. `events` are those that made it what it is. */
  resume(decided: DecidedLine, events: Event[]): void {
    const state = events.findLast((event) => event.type === "call")?.state;
    if (this.#isRecorded(decided))
      void this.#open(
        decided,
        events.find((event) => event.type === "started"),
        { state },
      );
  }

  /** A call to a job has begun or ended. Resolves to notes for the model. */
  async setState(decided: DecidedLine, state: CallState): Promise<string[]> {
    return this.#isRecorded(decided)
      ? this.#recordAndDescribe(decided.id, this.engine.setState(decided.id, state))
      : [];
  }

  /** Records what a command or a job changed up to its end. Resolves to notes for the model. */
  async end(decided: DecidedLine, { status, why }: Ended, hasSnapshot?: boolean): Promise<string[]> {
    if (!this.#isRecorded(decided)) return [];
    const result = this.engine.end(decided.id, { byItself: status === "exited" || !why, hasSnapshot });
    return this.#recordAndDescribe(decided.id, result);
  }

  /** Writes the lines of rows that a snapshot has recorded changes of, unless they are up to date. */
  recordRows(rows: RowInfo[]): Promise<unknown> {
    const results = rows.flatMap((row) => {
      const { decided, changed } = this.history.find(row.id) ?? {};
      const isKnown = decided
        ? isReversal(decided) || (changed && Date.parse(changed.at) > row.recordedAt)
        : !row.edits;
      return isKnown ? [] : this.engine.changes(row.id).then((result) => this.#recordRow(row, result));
    });
    return this.#waitFor(Promise.all(results));
  }

  /** Brings the history up to date: a process may have ended between a snapshot and its line. */
  async catchUp(): Promise<void> {
    await this.#recorded;
    await this.recordRows(await this.engine.catchUp().catch(() => []));
  }

  /** Writes a `changed` line, unless the row changed nothing and no earlier line says otherwise. */
  record(id: string, { changes, why }: RecordResult, jobs?: string[]): void {
    const hasAny = changes && (changes.summary || changes.caveats.length > 0 || changes.onlyRebuilt);
    if (!hasAny && !why && !this.history.find(id)?.changed) return;
    const counts = hasAny && {
      files: changes.total,
      repositories: changes.repositories?.length,
      summary: oneLine(changes.summary),
    };
    this.history.add({ type: "changed", id, at: new Date().toISOString(), ...counts, jobs, why });
  }

  async close(): Promise<void> {
    await this.engine.close();
    await this.#recorded;
  }

  #isRecorded(decided: DecidedLine): boolean {
    const wasOff = decided.leftBy ? !this.settings().undo : this.history.find(decided.id)?.changed?.why === UNDO_IS_OFF;
    return needsSnapshots(decided) && !wasOff;
  }

  async #open(
    { id, leftBy, sandbox }: DecidedLine,
    started: Started | undefined,
    options: BeginOptions,
  ): Promise<RecordResult> {
    const { undo, workspace } = this.settings();
    if (!undo) return { why: UNDO_IS_OFF };
    const { overwrites: named, pushes, writesGit, folders = [] } = started ?? {};
    // The processes that a command left running have no call, and so are never active.
    const state = leftBy ? "idle" : options.state;
    return this.engine.begin(id, [...workspace, ...folders], { ...options, named, pushes, writesGit, sandbox, state });
  }

  #recordRow({ id, edits }: RowInfo, result: RecordResult): void {
    // A row whose changes cannot be read just now is tried again by `catchUp`.
    if (!result.changes) return;
    if (edits && !this.history.find(id)) {
      const about = {
        id,
        at: new Date(edits.at).toISOString(),
        command: EDITS_TITLE,
        cwd: this.settings().workspace[0] ?? "",
      };
      this.history.add({
        type: "decided",
        ...about,
        kind: "edits",
        chat: "",
        verdict: "allow",
        by: "user",
        readOnly: false,
      });
    }
    this.record(id, result, edits?.jobs);
  }

  #waitFor(work: Promise<unknown>): Promise<unknown> {
    this.#recorded = Promise.all([this.#recorded, work]).then(() => undefined);
    return work;
  }

  async #recordAndDescribe(id: string, pending: Promise<EndResult>): Promise<string[]> {
    const recordIfAny = (result: RecordResult): void =>
      void ((result.changes ?? result.why) && this.record(id, result));
    // If the snapshot before it is still being taken, this one would be waited for in vain.
    if (this.history.find(id)?.changed?.why) {
      void this.#waitFor(
        pending
          .then(async (result) => (await result.late) ?? result)
          .then((result) => result.changes && recordIfAny(result)),
      );
      return [];
    }
    const { changes, why, late } = await pending;
    if (late) void this.#waitFor(late.then(recordIfAny));
    recordIfAny({ changes, why });
    if (why) return [`this command cannot be undone for now. ${oneLine(why)}`];
    const caveats = changes?.caveats.map((caveat) => `undo: ${oneLine(caveat)}`) ?? [];
    return changes?.summary ? [...caveats, `${id} ${oneLine(changes.summary)}`] : caveats;
  }
}
