// The rows of the history, as they follow from the timeline's steps.
import { distinct, groupBy } from "../lists";
import { sortByPath } from "../paths";
import { listedEntries, loadRecord, netChanges, NO_RECORD, recordPath } from "../store/record";
import type { ChangeRecord, Effect, PathChange, RepositoryChange } from "../store/record";
import type { Store } from "../store/store";
import type { Moment, RowInfo } from "../types";
import type { Step } from "./steps";
import type { Timeline } from "./timeline";

const TOO_OLD = "Undo no longer has all that has changed since then, so it cannot go back that far.";

export interface Row {
  id: string;
  /** The records of its steps, oldest first. Rows that share a step share the same object. */
  parts: ChangeRecord[];
  /** Set for an undo or a redo. */
  effects?: Effect[];
}

/** An item is a line with a tick box. A file's item is its path. This is a repository's, which no file can have. */
export const repositoryItem = ({ top, isNew }: Pick<RepositoryChange, "top" | "isNew">): string =>
  `${top}/.git/${isNew ? "new/" : ""}`;

export const isRepositoryItem = (item: string): boolean => item.endsWith("/");

export interface Items {
  /** For each path, its change over the whole row. */
  entries: PathChange[];
  /** Those of `entries` that have a tick box. */
  files: PathChange[];
  /** By item, oldest first. */
  repositories: Map<string, RepositoryChange[]>;
}

export function itemsOf({ parts }: Pick<Row, "parts">): Items {
  const net = netChanges(parts.map(({ entries }) => entries));
  const entries = parts.length > 1 ? sortByPath(net) : net;
  const repositories = parts.flatMap((part) => part.repositories);
  return { entries, files: listedEntries(entries), repositories: groupBy(repositories, repositoryItem) };
}

/** The items that have a tick box. */
export const listItems = ({ files, repositories }: Items): string[] => [
  ...files.map(({ path }) => path),
  ...repositories.keys(),
];

/** The records of several rows, each once, oldest first. */
export const partsOf = (rows: Row[]): ChangeRecord[] =>
  distinct(rows.flatMap(({ parts }) => parts)).sort((a, b) => a.beganAt - b.beganAt);

/** The workspace folders of several records together. */
export const rootsOf = (parts: ChangeRecord[]): string[] => distinct(parts.flatMap(({ roots }) => roots)).sort();

export function rowInfosOf(steps: Step[]): RowInfo[] {
  const infos = steps
    .filter(({ isShown }) => isShown)
    .flatMap(({ rows, jobs, endedAt, changedAt }) =>
      rows.map(({ id }): RowInfo => ({
        id,
        recordedAt: endedAt,
        edits: jobs && { at: Math.min(changedAt, endedAt), jobs },
      })),
    );
  return [...new Map(infos.map((info) => [info.id, info])).values()];
}

export class Rows {
  constructor(
    private readonly store: Store,
    private readonly timeline: Timeline,
  ) {}

  /** Undefined if nothing is recorded under that id. Throws, with a sentence for the user, if it cannot be read whole. */
  find(id: string): Row | undefined {
    // An undo's record says exactly what it wrote. Before version 3, each command had a record too.
    const record = loadRecord(recordPath(this.store, id));
    const steps = this.timeline.steps.ofRow(id);
    if (record && (record.effects || steps.length === 0)) return { id, parts: [record], effects: record.effects };
    if (steps.length > 0 && steps.every(({ rows }) => rows.some((row) => row.id === id && row.continues)))
      throw new Error(NO_RECORD);
    return steps.some(({ isShown }) => isShown) ? { id, parts: this.recordsOf(steps) } : undefined;
  }

  /** The rows of those ids that have one. */
  findAll(ids: string[]): Row[] {
    return distinct(ids).flatMap((id) => this.find(id) ?? []);
  }

  /** A row with no steps may lie within one. That step counts if anything in it changed later. */
  timeOf({ id, at }: Moment): number {
    const { steps } = this.timeline;
    const [first] = steps.ofRow(id);
    if (first) return Math.min(first.beganAt, ...first.rows.flatMap((row) => (row.id === id ? row.beganAt : [])));
    return steps.all.find(({ beganAt, changedAt }) => beganAt < at && changedAt >= at + 1)?.beganAt ?? at;
  }

  isCompleteSince(at: number): boolean {
    const { head, steps } = this.timeline;
    return !!head && at >= steps.completeSince(head);
  }

  /** The records of the steps that are kept from a time on, oldest first. */
  partsSince(at: number): ChangeRecord[] {
    return this.recordsOf(this.timeline.steps.since(at));
  }

  /** All that has changed since a moment as one row, and each step of that under the rows that it shows in. */
  since(moment: Moment): { all: Row; rows: Row[] } {
    const at = this.timeOf(moment);
    const isOfEarlierRelease = this.timeline.steps.ofRow(moment.id).length === 0 && this.find(moment.id);
    if (!this.isCompleteSince(at) || isOfEarlierRelease) throw new Error(TOO_OLD);
    const steps = this.timeline.steps.since(at);
    const owned = steps.flatMap((step) => step.rows.map(({ id }) => ({ id, step })));
    const rows = [...groupBy(owned, ({ id }) => id)].map(([id, own]) => {
      const effects = loadRecord(recordPath(this.store, id))?.effects;
      return { id, parts: this.recordsOf(own.map(({ step }) => step)), effects };
    });
    return { all: { id: "", parts: this.recordsOf(steps) }, rows };
  }

  private recordsOf(steps: Step[]): ChangeRecord[] {
    return steps.map((step) => this.timeline.steps.recordOf(step));
  }
}
