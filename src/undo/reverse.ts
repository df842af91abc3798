// Takes back one record: plan, note the plan in a journal, write, and keep the journal as the undo's own record.
import * as fs from "node:fs";
import type { Obstacle } from "../protocol/changes";
import { apply, removeTemporary } from "./apply";
import { sentence } from "./caveats";
import { explain } from "./disk";
import { fromEditor } from "./paths";
import { Plan } from "./plan";
import { journalPath, loadRecord, recordPath, saveRecord, type ChangeRecord, type Entry } from "./record";
import type { Store } from "./store";
import { entryName, FILES_SHOWN } from "./summary";

export interface ReverseOptions {
  /** Keys of files to leave as they are. */
  skip: string[];
  /** Absolute paths of editors with unsaved changes. */
  unsaved: string[];
}

const inOrder = (steps: Iterable<Entry>): Entry[] => [...steps].sort((a, b) => (a.path < b.path ? -1 : 1));

export function entryAt({ entries }: ChangeRecord, key: string): Entry {
  const entry = /^\d+$/.test(key) ? entries[Number(key)] : undefined;
  if (!entry) throw new Error("That file is not among this command's changes.");
  return entry;
}

export function reverse(
  store: Store,
  id: string,
  undoId: string,
  options: ReverseOptions,
): { done: ChangeRecord } | { obstacles: Obstacle[] } {
  const { record, why } = loadRecord(recordPath(store, id));
  if (!record) throw new Error(why);
  if (fs.existsSync(recordPath(store, undoId))) throw new Error("This undo's id is taken. Nothing was undone.");
  const { roots } = record;
  const skip = new Set(options.skip.map((key) => entryAt(record, key).path));
  const unsaved = new Set(options.unsaved.map(fromEditor));
  const journalFile = journalPath(store, id);
  const journal = new Map(loadRecord(journalFile).record?.entries.map((step) => [step.path, step]));

  let plan: Plan;
  let done: ChangeRecord;
  try {
    for (const path of journal.keys()) removeTemporary(path);
    plan = new Plan(record, { skip, unsaved, journal }, store);
    if (plan.obstacles.size > 0) return { obstacles: listObstacles(record, plan.obstacles) };
    const caveats = sentence("Folders that hold other files were kept", plan.kept.toReversed(), roots);
    done = { roots, entries: inOrder(new Map([...plan.steps, ...plan.taken]).values()), caveats };
    saveRecord(store, journalFile, done);
  } catch (cause) {
    throw new Error(`Nothing was undone: ${explain(cause)}.`, { cause });
  }
  try {
    apply(inOrder(plan.steps.values()), roots, store);
    fs.renameSync(journalFile, recordPath(store, undoId));
  } catch (cause) {
    throw new Error(`The undo stopped part way (${explain(cause)}). Nothing is lost. Run it again to finish.`, {
      cause,
    });
  }
  return { done };
}

function listObstacles({ entries, roots }: ChangeRecord, obstacles: Map<string, string>): Obstacle[] {
  return [...entries.entries()]
    .flatMap(([index, entry]) => {
      const why = obstacles.get(entry.path);
      return why ? [{ index, entry, why }] : [];
    })
    .slice(0, FILES_SHOWN)
    .map(({ index, entry, why }) => ({ key: String(index), name: entryName(entry, roots), why }));
}
