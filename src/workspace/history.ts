// What has run in this workspace, whether in this process or in another that shares its storage.
import { setImmediate as nextTurn } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { codeOf } from "../files/errors";
import type { Answered, Ended } from "../protocol/events";
import { isReversal } from "../protocol/row-status";
import { Emitter } from "./emitter";
import { HistoryFiles, type AskedLine, type ChangedLine, type DecidedLine, type HistoryLine } from "./history-files";

/** How many commands are held in memory, and so can be shown and searched. */
const MAX_ENTRIES = 20_000;

export interface HistoryEntry {
  decided: DecidedLine;
  ended?: Ended;
  changed?: ChangedLine;
  /** The latest undo of it that succeeded. */
  reversedBy?: HistoryEntry;
}

/** Whether it is a row of edits between commands. */
export const isEdits = ({ kind }: Pick<DecidedLine, "kind">): boolean => kind === "edits";

/** Whether it has an undo record with files or git's state in it. */
export const hasChanges = ({ changed }: HistoryEntry): boolean => !!(changed?.files || changed?.repositories);

/** Whether an undo of it succeeded and was not redone. The undo records of the first release do not say this. */
export function isUndone({ reversedBy }: HistoryEntry): boolean {
  return !!reversedBy && !isUndone(reversedBy);
}

interface HistoryOptions {
  folder: string;
  /** For how many days a command is kept. */
  days: () => number;
  /** Whether a command runs or waits for approval in this process. Such a command outlasts Clear History. */
  isActive: (id: string) => boolean;
  /** Gets each failure to read or write the files. The history then goes on in memory. */
  onError: (error: unknown) => void;
}

export class History {
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.event;
  readonly #cleared = new Emitter();
  /** Fires when the history has been cleared, here or in another process. */
  readonly onClear = this.#cleared.event;
  readonly #files: HistoryFiles;
  #entries = new HistoryEntries();

  constructor(private readonly options: HistoryOptions) {
    this.#files = new HistoryFiles(options.folder);
  }

  /** The name of each chat that has a line here, by its id. */
  get chatNames(): ReadonlyMap<string, string> {
    return this.#entries.chatNames;
  }

  /** Changes whenever something is undone or redone. */
  get lastReversalAt(): string {
    return this.#entries.lastReversalAt;
  }

  find(id: string): HistoryEntry | undefined {
    return this.#entries.byId.get(id);
  }

  /** What the user has said to the permissions that a command needed, oldest first. */
  answersFor(id: string): Answered[] | undefined {
    return this.#entries.answers.get(id);
  }

  newestFirst(): HistoryEntry[] {
    // The lines are nearly always in order already. Those that were moved from the former storage may not be.
    const byTime = (a: HistoryEntry, b: HistoryEntry): number =>
      Number(a.decided.at > b.decided.at) - Number(a.decided.at < b.decided.at);
    return [...this.#entries.byId.values()].sort(byTime).reverse();
  }

  /** The line is on disk when this returns, so that it outlives a kill. */
  add(line: HistoryLine): void {
    this.#entries.apply(line);
    this.#onDisk(() => this.#files.append(line));
    this.#changed.fire();
  }

  /** Gives a question that was never decided its row. */
  withdraw(id: string): void {
    const asked = this.#entries.asked.get(id);
    if (asked) this.add(asked.withdrawn);
  }

  /** Reads the files for the first time, and lets other work run between them. Call nothing else until it resolves. */
  async load(): Promise<void> {
    try {
      for (const lines of this.#files.readNew(this.options.days())) {
        this.#applyAll(lines);
        await nextTurn();
      }
    } catch (error) {
      this.options.onError(error);
    }
    this.#withdrawAbandoned();
  }

  /** Takes in what other processes have added or cleared. */
  refresh(): void {
    this.#onDisk(() => {
      if (this.#files.wereRemoved()) this.#startEmpty();
      for (const lines of this.#files.readNew(this.options.days())) this.#applyAll(lines);
    });
    this.#withdrawAbandoned();
  }

  /** Removes the files of the days that are no longer kept. */
  prune(): void {
    this.#onDisk(() => this.#files.removeOld(this.options.days()));
  }

  clear(): void {
    this.#onDisk(() => {
      this.#files.removeAll();
      this.#startEmpty();
    });
  }

  #onDisk(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.options.onError(error);
    }
  }

  #applyAll(lines: HistoryLine[]): void {
    for (const line of lines) this.#entries.apply(line);
    if (lines.length > 0) this.#changed.fire();
  }

  /** After the files were removed: forgets all but the active commands, and writes their lines again. */
  #startEmpty(): void {
    const { byId, asked, answers } = this.#entries;
    const lines = [...byId.values()].flatMap(({ decided, ended, changed }) => [decided, ended ?? [], changed ?? []]);
    this.#entries = new HistoryEntries();
    this.#files.rewind();
    for (const line of [...lines.flat(), ...asked.values(), ...[...answers.values()].flat()])
      if (this.options.isActive(line.id)) this.add(line);
    this.#cleared.fire();
    this.#changed.fire();
  }

  /** A process that was killed could not withdraw its questions itself. */
  #withdrawAbandoned(): void {
    for (const { id, pid } of this.#entries.asked.values()) if (!isRunning(pid)) this.withdraw(id);
  }
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 sends nothing.
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

/** A process reads its own lines back from the files, so applying a series of lines twice gives the same entries. */
class HistoryEntries {
  readonly byId = new Map<string, HistoryEntry>();
  /** The questions that have no decision yet. */
  readonly asked = new Map<string, AskedLine>();
  /** By command. They are not part of its entry, since the first may come before its decision. */
  readonly answers = new Map<string, Answered[]>();
  readonly chatNames = new Map<string, string>();
  /** When the changes of an undo or a redo were last recorded. */
  lastReversalAt = "";

  apply(line: HistoryLine): void {
    const entry = this.byId.get(line.id);
    if (line.type === "asked" || line.type === "decided") {
      const { chatId, chat } = line.type === "asked" ? line.withdrawn : line;
      if (chatId) this.chatNames.set(chatId, chat);
    }
    if (line.type === "asked" && !entry) this.asked.set(line.id, line);
    if (line.type === "answered") {
      const isSame = ({ at, permissions }: Answered): boolean =>
        at === line.at && isDeepStrictEqual(permissions, line.permissions);
      const known = this.answers.get(line.id) ?? [];
      if (!known.some(isSame)) this.answers.set(line.id, [...known, line]);
    }
    if (line.type === "decided") this.#applyDecided(line, entry);
    if (line.type === "ended" && entry) {
      entry.ended = line;
      const reversed = this.byId.get(entry.decided.reverses ?? "");
      if (reversed && line.exitCode === 0 && reversed.decided.at <= entry.decided.at && reversed !== entry)
        reversed.reversedBy = entry;
    }
    if (line.type === "changed" && entry) {
      entry.changed = line.files === undefined && !line.why ? undefined : line;
      if (isReversal(entry.decided) && line.at > this.lastReversalAt) this.lastReversalAt = line.at;
    }
  }

  #applyDecided(decided: DecidedLine, known?: HistoryEntry): void {
    this.asked.delete(decided.id);
    // A question that one window counted as withdrawn may have been answered after all, or asked again in the next.
    if (known?.decided.by === "cancel") known.decided = decided;
    if (known) return;
    this.byId.set(decided.id, { decided });
    for (const id of this.byId.keys()) {
      if (this.byId.size <= MAX_ENTRIES) break;
      this.byId.delete(id);
      this.answers.delete(id);
    }
  }
}
