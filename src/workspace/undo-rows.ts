// Undo as the panel shows it: each row's state, the buttons Undo and Rewind to here, a file's diff, and reviews.
import { messageOf } from "../files/errors";
import type { FinishedRow, RewindState, UndoState } from "../protocol/panel";
import { isReversal } from "../protocol/row-status";
import type { FileVersions, RecordResult, Review, ReviewStart, Undo } from "../undo";
import { Emitter } from "./emitter";
import { hasChanges, type History, type HistoryEntry } from "./history";
import { changedAnything, momentBefore, type UndoActions, type UndoTarget } from "./undo-actions";
import type { UndoSettings } from "./undo-recorder";

const NOTHING_LEFT = "Nothing was changed: what is ticked is already as it was before.";
const NOTHING_TO_REWIND = "There is nothing to rewind: the workspace is as it was before this.";
const OTHER_PLAN = "Nothing was changed, since the workspace changed after this list was made. This is the new list.";

/** Why the last click on a row's Undo did not undo it. It is shown until something is undone or redone. */
type Attempt = Pick<Extract<UndoState, { state: "ready" }>, "obstacles" | "error"> & { lastReversalAt: string };

interface CachedRecord {
  /** The value of `versionOf` when the record was read. */
  version: string;
  result?: RecordResult;
}

export class UndoRows {
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.event;
  readonly #records = new WeakMap<HistoryEntry, CachedRecord>();
  readonly #attempts = new WeakMap<HistoryEntry, Attempt | "working">();
  /** At most one row shows Rewind's list. */
  #rewind: { id: string; state: RewindState } | undefined;

  constructor(
    private readonly engine: Undo,
    private readonly history: History,
    private readonly actions: UndoActions,
    private readonly settings: () => UndoSettings,
  ) {}

  /** A record that is not in memory or is out of date is read now, and `onChange` follows. */
  stateOf(entry: HistoryEntry): UndoState {
    if (!entry.changed) return { state: "none" };
    if (entry.changed.why) return { state: "unavailable", why: entry.changed.why };
    const { changes, why } = this.#recordOf(entry) ?? {};
    if (why) return { state: "unavailable", why };
    if (!changes) return { state: "none" };
    const attempt = this.#attempts.get(entry);
    if (attempt === "working") return { state: "working", changes };
    if (changes.status === "undone") return { state: "undone", changes };
    const { obstacles = [], error } = attempt?.lastReversalAt === this.history.lastReversalAt ? attempt : {};
    return { state: "ready", changes, obstacles, error };
  }

  /** `skip` holds the keys of the unticked files. What refuses the undo is shown on the row. */
  async undo(id: string, { skip, andLater }: { skip: string[]; andLater?: boolean }): Promise<void> {
    const entry = this.history.find(id);
    if (!entry || this.#attempts.get(entry) === "working") return;
    this.#attempts.set(entry, "working");
    this.#changed.fire();
    let attempt: Omit<Attempt, "lastReversalAt">;
    try {
      await this.actions.catchUp();
      const target = await this.actions.targetOf(id, andLater ? "andLater" : "alone");
      const reversal = await this.actions.reverseByHand(target, { skip });
      const { obstacles, leftAlone } = reversal;
      const [staying] = leftAlone;
      const whyNothing = staying ? `${staying.name} stays. ${staying.why}` : NOTHING_LEFT;
      attempt = { obstacles, error: obstacles.length > 0 || changedAnything(reversal) ? undefined : whyNothing };
    } catch (error) {
      attempt = { obstacles: [], error: messageOf(error) };
    }
    await this.#read(entry);
    this.#attempts.set(entry, { ...attempt, lastReversalAt: this.history.lastReversalAt });
    this.#changed.fire();
  }

  rewindOf({ decided, changed }: HistoryEntry): Pick<FinishedRow, "canRewind" | "rewind"> {
    const ran = decided.verdict === "allow" && decided.kind !== "input" && !isReversal(decided);
    const rewind = this.#rewind?.id === decided.id ? this.#rewind.state : undefined;
    return { canRewind: ran && !changed?.why && this.settings().undo, rewind };
  }

  /** Shows the list of what Rewind to here would change. */
  planRewind(id: string): Promise<void> {
    return this.#stepOfRewind(id, (target) => this.#plan(target));
  }

  cancelRewind(): void {
    this.#rewind = undefined;
    this.#changed.fire();
  }

  /** Carries out the list with that `plan`, less the unticked items whose keys are in `skip`. */
  rewind(id: string, { skip, plan }: { skip: string[]; plan: string }): Promise<void> {
    const { planned } = this.#rewind?.state ?? {};
    return this.#stepOfRewind(id, async (target) => {
      const reversal = await this.actions.reverseByHand(target, { skip, plan });
      if (reversal.obstacles.length > 0) return { planned, obstacles: reversal.obstacles };
      if (reversal.hasOtherPlan) return { error: OTHER_PLAN, ...(await this.#plan(target)) };
      return changedAnything(reversal) ? undefined : { planned, obstacles: [], error: NOTHING_LEFT };
    });
  }

  /** One file before and after one row. */
  versions(id: string, key: string): Promise<FileVersions> {
    return this.engine.fileVersions(id, key);
  }

  /** The id of the first command of the chat of the command `id`. */
  firstOfChat(id: string): string {
    const entry = this.history.find(id);
    return (entry && this.actions.chatOf(entry)[0]?.decided.id) ?? id;
  }

  /** All that differs now from what it was before the row `id`. */
  async review(id: string): Promise<Review> {
    await this.actions.catchUp();
    return this.engine.review(this.#startAt(id));
  }

  /** One file of `review`: before that row, and now. */
  reviewVersions(id: string, key: string): Promise<FileVersions> {
    return this.engine.reviewedFileVersions(this.#startAt(id), key);
  }

  #startAt(id: string): ReviewStart {
    const entry = this.history.find(id);
    if (!entry) throw new Error("That command is no longer in the history.");
    const chat = this.actions.chatOf(entry);
    const ids = chat
      .slice(chat.indexOf(entry))
      .filter(hasChanges)
      .map(({ decided }) => decided.id);
    return { ...momentBefore(entry), ids };
  }

  async #plan(target: UndoTarget): Promise<RewindState> {
    const { changes, leftAlone, plan, obstacles } = await this.actions.preview(target, {});
    const isEmpty = changes.total + leftAlone.length + obstacles.length === 0 && !changes.repositories;
    return isEmpty ? { obstacles, error: NOTHING_TO_REWIND } : { planned: { changes, leftAlone, plan }, obstacles };
  }

  /** `step` resolves to what the row shows next. */
  async #stepOfRewind(id: string, step: (target: UndoTarget) => Promise<RewindState | undefined>): Promise<void> {
    if (this.#rewind?.state.isWorking) return;
    const shown = this.#rewind?.id === id ? this.#rewind.state.planned : undefined;
    const working = (this.#rewind = { id, state: { planned: shown, obstacles: [], isWorking: true } });
    this.#changed.fire();
    const state = await this.actions
      .catchUp()
      .then(async () => step(await this.actions.targetOf(id, "rewind")))
      .catch((error): RewindState => ({ planned: shown, obstacles: [], error: messageOf(error) }));
    if (this.#rewind === working) this.#rewind = state && { id, state };
    this.#changed.fire();
  }

  /** Differs whenever the record may: after a job's later writes, and after any undo or redo. */
  #versionOf(entry: HistoryEntry): string {
    return `${entry.changed?.at} ${this.history.lastReversalAt}`;
  }

  #recordOf(entry: HistoryEntry): RecordResult | undefined {
    const known = this.#records.get(entry);
    if (known?.version !== this.#versionOf(entry)) void this.#read(entry).then(() => this.#changed.fire());
    return known?.result;
  }

  /** The earlier result stays meanwhile, so that the row does not flicker. */
  async #read(entry: HistoryEntry): Promise<void> {
    const record = { version: this.#versionOf(entry), result: this.#records.get(entry)?.result };
    this.#records.set(entry, record);
    record.result = await this.actions.read(entry);
  }
}
