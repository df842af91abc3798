// The part of the history that the panel shows.
import type { PanelState } from "../protocol/panel";
import type { Activity } from "./activity";
import type { History } from "./history";
import type { Undoing } from "./undoing";

const PAGE = 50;

export class HistoryView {
  #query = "";
  #rows = PAGE;

  constructor(
    private readonly history: History,
    private readonly activity: Activity,
    private readonly undoing: Undoing,
  ) {}

  get state(): PanelState["history"] {
    const matches = this.history.search(this.#query).filter(({ decided }) => !this.activity.find(decided.id));
    const rows = matches.slice(0, this.#rows).map((entry) => {
      return { decided: entry.decided, ended: entry.ended, undo: this.undoing.stateOf(entry) };
    });
    const total = this.#query ? this.history.size : matches.length;
    return { rows, query: this.#query, matches: matches.length, total };
  }

  search(query: string): void {
    this.#query = query;
    this.#rows = PAGE;
  }

  showMore(): void {
    this.#rows += PAGE;
  }
}
