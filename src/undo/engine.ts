// What the worker thread does. Each operation runs to its end before the next starts.
import { existsSync } from "node:fs";
import type { Changes, Obstacle } from "../protocol/changes";
import { caveatsOf, isWorthRecording, sentence } from "./caveats";
import { compare } from "./compare";
import { fromEditor } from "./paths";
import { prune } from "./prune";
import { loadRecord, recordPath, saveRecord, type Entry, type State } from "./record";
import { entryAt, reverse, type ReverseOptions } from "./reverse";
import { Snapshots, type Snapshot } from "./snapshot";
import { Store } from "./store";
import { entryName, summarize } from "./summary";

/** Neither field: nothing changed. */
export interface Outcome {
  changes?: Changes;
  why?: string;
}

export interface Sides {
  name: string;
  before: Uint8Array;
  after: Uint8Array;
}

export type Reversal = { done: Changes } | { obstacles: Obstacle[] };

interface Running {
  before: Snapshot;
  /** Paths in the records of the commands and undos that ended while this one ran. */
  shared: Set<string>;
}

export interface Ending {
  savedInEditor: string[];
  /** Whether a command with no snapshot ran at the same time. */
  overlapsUnknown: boolean;
  /** When the caller stops waiting, and so lets other commands run. */
  deadline: number;
}

export class Engine {
  private readonly store: Store;
  private readonly snapshots: Snapshots;
  private readonly running = new Map<string, Running>();

  constructor(storage: string) {
    this.store = new Store(storage);
    this.snapshots = new Snapshots(this.store);
  }

  warm(roots: string[]): void {
    this.snapshots.before(roots, "warm");
  }

  begin(id: string, roots: string[]): void {
    if (existsSync(recordPath(this.store, id))) throw new Error("another command has the same id");
    this.running.set(id, { before: this.snapshots.before(roots, "before"), shared: new Set() });
  }

  forget(id: string): void {
    this.running.delete(id);
  }

  end(id: string, { savedInEditor, overlapsUnknown, deadline }: Ending): Outcome {
    const command = this.running.get(id);
    if (!command) throw new Error("the snapshot before it was lost when undo restarted");
    this.running.delete(id);
    const { before, shared } = command;
    const after = this.snapshots.after(before);
    const difference = compare(before.trees, after.trees);
    if (!isWorthRecording(difference)) return {};

    // A command that is still running will list all that has changed since it began.
    for (const other of this.running.values()) {
      for (const { path } of compare(other.before.trees, after.trees).entries) shared.add(path);
    }
    const saved = new Set(savedInEditor.map(fromEditor));
    const { entries } = difference;
    for (const entry of entries) {
      if (saved.has(entry.path)) entry.doubt = "It was saved in the editor while this ran.";
      else if (shared.has(entry.path)) entry.doubt = "Another command or an undo was running when it changed.";
    }
    this.share(entries);

    const caveats = [
      ...caveatsOf(difference, before),
      ...sentence("The saved copies of these are missing", this.withoutCopy(entries), before.roots),
    ];
    if (overlapsUnknown)
      caveats.push("A command with no snapshot ran at the same time. Its changes may be among these.");
    if (Date.now() > deadline)
      caveats.push("The snapshot after this command was late. Later changes may be among these.");
    const record = { roots: before.roots, entries, caveats };
    saveRecord(this.store, recordPath(this.store, id), record);
    return { changes: summarize(record) };
  }

  changes(id: string): Outcome {
    const { record, why } = loadRecord(recordPath(this.store, id));
    return record ? { changes: summarize(record) } : { why };
  }

  sides(id: string, key: string): Sides {
    const { record, why } = loadRecord(recordPath(this.store, id));
    if (!record) throw new Error(why);
    const entry = entryAt(record, key);
    const name = entryName(entry, record.roots);
    const side = (state: State): Uint8Array => {
      if (state.type !== "file")
        return new Uint8Array(Buffer.from(state.type === "link" ? state.target : "", "latin1"));
      const content = this.store.get(state.hash);
      if (!content) throw new Error(`The saved copy of ${name} is missing or damaged.`);
      return new Uint8Array(content);
    };
    return { name, before: side(entry.before), after: side(entry.after) };
  }

  reverse(id: string, undoId: string, options: ReverseOptions): Reversal {
    const result = reverse(this.store, id, undoId, options);
    if ("obstacles" in result) return result;
    this.share(result.done.entries);
    return { done: summarize(result.done) };
  }

  prune(days: number): void {
    this.snapshots.release([...this.running.values()].map(({ before }) => before));
    prune(this.store, days);
  }

  clear(): void {
    this.store.clear();
  }

  close(): void {
    this.snapshots.close();
  }

  private share(entries: Entry[]): void {
    for (const { shared } of this.running.values()) for (const { path } of entries) shared.add(path);
  }

  private withoutCopy(entries: Entry[]): string[] {
    const isLost = ({ before }: Entry): boolean =>
      before.type === "file" && !existsSync(this.store.copyPath(before.hash));
    const paths = entries.filter(isLost).map(({ path }) => path);
    if (paths.length > 0) this.store.suspect = true;
    return paths;
  }
}
