// The part of the history that the panel shows: a page of rows, narrowed by a search.
import type { ChatChanges, FinishedRow, PanelState } from "../protocol/panel";
import { decidedBy, isReversal, placeOf, statusOf } from "../protocol/row-status";
import { isUndoable, type LeftOut } from "../protocol/undo";
import type { Undo } from "../undo";
import { Emitter } from "./emitter";
import { hasChanges, isEdits, type History, type HistoryEntry } from "./history";
import type { UndoRows } from "./undo-rows";

const ROWS_PER_PAGE = 50;

interface SearchWord {
  text: string;
  pattern: RegExp;
  atWordStart: RegExp;
  /** For each undo record that has been searched, by `recordKey`: whether the name of a file in it holds the word. */
  inFileNames: Map<string, boolean>;
}

/** A job's record grows, and must then be searched again. */
const recordKey = ({ decided, changed }: HistoryEntry): string => `${decided.id} ${changed?.at}`;

function isInText({ decided, ended }: HistoryEntry, { pattern, atWordStart }: SearchWord): boolean {
  const { command, description, job, chat, client, rule } = decided;
  const status = isEdits(decided) ? [] : [statusOf({ decided, ended }).label, decidedBy(decided), placeOf(decided)];
  const texts = [command, description, job, chat, client, rule?.pattern, ended?.output];
  // These words are in very many rows, so "box" must not find "sandbox".
  return texts.some((text) => text && pattern.test(text)) || status.some((text) => text && atWordStart.test(text));
}

/** A word, or several that count as one: each of "Chat 2" or "by you" alone is in almost every row. */
const SEARCH_WORD = /chat +\d+(?!\S)|by +(?:you|rule)(?!\S)|\S+/gi;

function searchWordOf(text: string): SearchWord {
  const escaped = text.replace(/[^\w ]/g, "\\$&").replace(/ +/, " ");
  const source = text.includes(" ") ? `${escaped}\\b` : escaped;
  return {
    text,
    pattern: new RegExp(source, "i"),
    atWordStart: new RegExp(`\\b${source}`, "i"),
    inFileNames: new Map(),
  };
}

export class HistoryView {
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.event;
  #query = "";
  #words: SearchWord[] = [];
  #rowCount = ROWS_PER_PAGE;
  #isSearchingRecords = false;
  #leftOut: PanelState["history"]["leftOut"];

  constructor(
    private readonly history: History,
    private readonly undoRows: UndoRows,
    private readonly engine: Undo,
    /** A command that runs or waits for approval has a card, and so no row. */
    private readonly isActive: (id: string) => boolean,
  ) {
    history.onChange(() => this.#changed.fire());
    history.onClear(() => this.search(""));
    undoRows.onChange(() => this.#changed.fire());
  }

  /** Also starts the search of the undo records that have not been searched yet. */
  read(): PanelState["history"] {
    // Edits that have cancelled out leave no row.
    const finished = this.history
      .newestFirst()
      .filter(({ decided, changed }) => (isEdits(decided) ? changed : !this.isActive(decided.id)));
    this.#searchRecords(finished);
    const matches = finished.filter((entry) =>
      this.#words.every((word) => word.inFileNames.get(recordKey(entry)) || isInText(entry, word)),
    );
    const shown = matches.slice(0, this.#rowCount);
    const counts = { matches: matches.length, total: finished.length };
    return {
      rows: this.#rowsOf(shown),
      query: this.#query,
      ...counts,
      chats: chatsOf(shown, finished),
      leftOut: this.#leftOut,
    };
  }

  /** Every word must be in something that the row shows, open or closed, or in the name of a file that it changed. */
  search(query: string): void {
    const known = new Map(this.#words.map((word) => [word.text, word]));
    this.#query = query;
    this.#words = (query.match(SEARCH_WORD) ?? []).map((text) => known.get(text) ?? searchWordOf(text));
    this.#rowCount = ROWS_PER_PAGE;
    this.#changed.fire();
  }

  showLeftOut(paths: LeftOut[]): void {
    this.#leftOut = paths.length > 0 ? { paths: paths.slice(0, ROWS_PER_PAGE), total: paths.length } : undefined;
    this.#changed.fire();
  }

  showMore(): void {
    this.#rowCount += ROWS_PER_PAGE;
    this.#changed.fire();
  }

  /** A search may hide later commands, so the rows that it finds do not offer "Undo from here". */
  #rowsOf(entries: HistoryEntry[]): FinishedRow[] {
    const laterByChat = new Map<string, number>();
    return entries.map((entry) => {
      const { decided, ended } = entry;
      const undo = this.undoRows.stateOf(entry);
      const jobs = entry.changed?.jobs?.flatMap((id) => this.history.find(id)?.decided.command ?? []);
      const answers = this.history.answersFor(decided.id);
      const row = { decided, ended, undo, answers, jobs, ...this.undoRows.rewindOf(entry) };
      if (!decided.chatId || isReversal(decided) || this.#words.length > 0) return row;
      const laterChanges = laterByChat.get(decided.chatId) ?? 0;
      if ("changes" in undo && isUndoable(undo.changes)) laterByChat.set(decided.chatId, laterChanges + 1);
      return { ...row, laterChanges };
    });
  }

  /** Searches the undo records for one word at a time. Each result fires `onChange`, so `read` is called again. */
  #searchRecords(entries: HistoryEntry[]): void {
    for (const word of this.#words) {
      if (this.#isSearchingRecords) return;
      const unsearched = entries.filter((entry) => hasChanges(entry) && !word.inFileNames.has(recordKey(entry)));
      if (unsearched.length > 0) void this.#searchRecordsFor(word, unsearched);
    }
  }

  async #searchRecordsFor({ text, inFileNames }: SearchWord, entries: HistoryEntry[]): Promise<void> {
    this.#isSearchingRecords = true;
    const keysById = new Map(entries.map((entry) => [entry.decided.id, recordKey(entry)]));
    const found = new Set(await this.engine.search([...keysById.keys()], text).catch(() => []));
    for (const [id, key] of keysById) inFileNames.set(key, found.has(id));
    this.#isSearchingRecords = false;
    this.#changed.fire();
  }
}

/** The chats of the `shown` rows that changed files, the latest first. */
function chatsOf(shown: HistoryEntry[], all: HistoryEntry[]): ChatChanges[] {
  const wanted = new Set(shown.map(({ decided }) => decided.chatId));
  const chats = new Map<string, ChatChanges>();
  for (const { decided, changed } of all) {
    const { id, chatId, chat, client } = decided;
    if (!chatId || !wanted.has(chatId) || !changed || changed.why || isReversal(decided)) continue;
    const known = chats.get(chatId) ?? { id, chat, client, commands: 0 };
    chats.set(chatId, { ...known, commands: known.commands + 1 });
  }
  return [...chats.values()];
}
