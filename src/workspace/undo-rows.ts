// Undo as the panel shows it: each row's state, the Undo button, a file's diff, and the review of a chat.
import { messageOf } from "../files/errors";
import type { UndoState } from "../protocol/panel";
import type { FileVersions, RecordResult, ReviewedFile, Undo } from "../undo";
import { Emitter } from "./emitter";
import { hasChanges, type History, type HistoryEntry } from "./history";
import { changedAnything, type UndoActions } from "./undo-actions";

const NOTHING_LEFT = "Nothing was changed: what is ticked is already as it was before.";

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

  constructor(
    private readonly engine: Undo,
    private readonly history: History,
    private readonly actions: UndoActions,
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
      const unticked = await this.#untickedIn(target.ids.filter((other) => other !== id));
      const reversal = await this.actions.reverseByHand(target, { skip: [...skip, ...unticked] });
      if ("obstacles" in reversal) attempt = { obstacles: reversal.obstacles };
      else attempt = { obstacles: [], error: changedAnything(reversal) ? undefined : NOTHING_LEFT };
    } catch (error) {
      attempt = { obstacles: [], error: messageOf(error) };
    }
    await this.#read(entry);
    this.#attempts.set(entry, { ...attempt, lastReversalAt: this.history.lastReversalAt });
    this.#changed.fire();
  }

  /** One file before and after one command. */
  versions(id: string, key: string): Promise<FileVersions> {
    return this.engine.fileVersions(id, key);
  }

  /** The files that the chat of the command `id` changed, and that still differ from what they were before. */
  async review(id: string): Promise<ReviewedFile[]> {
    await this.actions.catchUp();
    return this.engine.review(this.#idsInChatOf(id));
  }

  /** One file of `review`: before the chat first changed it, and now. */
  reviewVersions(id: string, key: string): Promise<FileVersions> {
    return this.engine.reviewedFileVersions(this.#idsInChatOf(id), key);
  }

  #idsInChatOf(id: string): string[] {
    const entry = this.history.find(id);
    return (entry ? this.actions.chatOf(entry) : []).filter(hasChanges).map(({ decided }) => decided.id);
  }

  /** "Undo from here" shows the ticks of one row only. In the later commands, what starts unticked stays so. */
  async #untickedIn(ids: string[]): Promise<string[]> {
    const records = await Promise.all(ids.map((id) => this.engine.changes(id)));
    const items = records.flatMap(({ changes }) => [...(changes?.files ?? []), ...(changes?.repositories ?? [])]);
    return items.filter(({ doubt }) => doubt).map(({ key }) => key);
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
