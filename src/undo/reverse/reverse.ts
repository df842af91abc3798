// Takes back a run of records: plan, note the plan in a journal, write, and keep the journal as the undo's own record.
import * as fs from "node:fs";
import type { Obstacle } from "../../protocol/undo";
import { explain, isDiskFull } from "../disk";
import { applyIndex, applyRefs } from "../git/apply";
import { repositoryName } from "../git/compare";
import { planGit, type GitPlan } from "../git/plan";
import { keyOf, linkAndTarget, sortByPath, toText } from "../paths";
import { sentence } from "../record/caveats";
import {
  journalPath,
  listedEntries,
  loadRecord,
  loadRecords,
  NO_RECORD,
  recordPath,
  repositoryItem,
  rootsOf,
  saveRecord,
  type ChangeRecord,
  type StoredRecord,
} from "../store/record";
import type { Store } from "../store/store";
import { UndoneItems } from "../store/undone";
import type { Reversal, ReverseOptions } from "../types";
import { entryName, FILES_SHOWN, summarize } from "../view/summary";
import { apply, removeTemporary } from "./apply";
import { FilePlan } from "./plan";
import { choose, type Chosen } from "./selection";

interface Plan {
  files: FilePlan;
  git: GitPlan[];
  /** The record that the undo will have. */
  record: ChangeRecord;
  /** With this undo's effects, not yet saved. */
  undoneItems: UndoneItems;
  result: Reversal;
}

export function preview(store: Store, ids: string[], options: ReverseOptions): Reversal {
  const plan = makePlan(store, ids, options, loadRecord(journalPath(store, ids)).record);
  return "obstacles" in plan ? plan : plan.result;
}

export function reverse(store: Store, ids: string[], undoId: string, options: ReverseOptions): Reversal {
  if (fs.existsSync(recordPath(store, undoId))) throw new Error("This undo's id is taken. Nothing was undone.");
  const journalFile = journalPath(store, ids);
  const journal = loadRecord(journalFile).record;
  for (const { path } of journal?.entries ?? []) removeTemporary(path);
  const plan = makePlan(store, ids, options, journal);
  if ("obstacles" in plan) return plan;
  const { files, git, record, undoneItems } = plan;
  beforeAnyWrite(() => saveRecord(store, journalFile, record));
  try {
    git.forEach(applyRefs);
    apply(sortByPath(files.steps.values()), record.roots, store);
    git.forEach(applyIndex);
    saveRecord(store, recordPath(store, undoId), { ...record, endedAt: Date.now() });
    undoneItems.save();
    fs.rmSync(journalFile, { force: true });
  } catch (cause) {
    throw new Error(`The undo stopped part way (${explain(cause)}). Nothing is lost. Run it again to finish.`, {
      cause,
    });
  }
  return plan.result;
}

function beforeAnyWrite<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new Error(`Nothing was undone: ${explain(cause)}.`, { cause });
  }
}

/** `journal` is the plan of an interrupted attempt at the same undo. */
function makePlan(
  store: Store,
  ids: string[],
  options: ReverseOptions,
  journal: ChangeRecord | undefined,
): Plan | { obstacles: Obstacle[] } {
  const beganAt = Date.now();
  const records = loadRecords(store, ids);
  if (records.length === 0) throw new Error(NO_RECORD);
  const roots = rootsOf(records);
  const undoneItems = new UndoneItems(store);
  const chosen = choose(records, options, undoneItems);

  const unsaved = new Set(options.unsaved?.flatMap(linkAndTarget));
  const files = beforeAnyWrite(() => new FilePlan(store, records, chosen, unsaved, journal?.entries ?? []));
  const { plans: git, obstacles: gitObstacles } = beforeAnyWrite(() => planRepositories(chosen, journal, roots));
  const obstacles = [...gitObstacles, ...fileObstacles(files, chosen, roots)];
  if (obstacles.length > 0) return { obstacles };

  markReversed(records, chosen, files.kept, undoneItems);
  const unplanned = journal?.repositories.filter(({ top }) => !chosen.repositories.has(top)) ?? [];
  const record: ChangeRecord = {
    roots,
    beganAt,
    endedAt: beganAt,
    isJob: false,
    named: [],
    entries: sortByPath(new Map([...files.steps, ...files.taken]).values()),
    repositories: [...git.map(({ change }) => change).filter(({ changes }) => changes.length > 0), ...unplanned],
    gitFolders: records.flatMap(({ record }) => record.gitFolders),
    caveats: sentence("Folders that hold other files were kept", files.kept.toReversed(), roots),
    effects: undoneItems.effects(),
  };
  const ofCommands = records.flatMap(({ record }) => (record.effects ? [] : record.caveats));
  const caveats = [...new Set([...record.caveats, ...ofCommands, ...git.flatMap(({ caveats }) => caveats)])];
  const done = { ...summarize({ id: "", record }), caveats };
  const result = { done, leftAlone: chosen.leftAlone, paths: [...files.steps.keys()].map(toText) };
  return { files, git, record, undoneItems, result };
}

function planRepositories(
  { repositories }: Chosen,
  journal: ChangeRecord | undefined,
  roots: string[],
): { plans: GitPlan[]; obstacles: Obstacle[] } {
  const [plans, obstacles]: [GitPlan[], Obstacle[]] = [[], []];
  for (const [top, changes] of repositories) {
    let plan: GitPlan | string;
    try {
      plan = planGit(
        top,
        changes,
        journal?.repositories.find((one) => one.top === top),
        roots,
      );
    } catch (error) {
      if (isDiskFull(error)) throw error;
      plan = `Its state cannot be read: ${explain(error)}.`;
    }
    if (typeof plan !== "string") plans.push(plan);
    else obstacles.push({ key: keyOf(repositoryItem({ top })), name: repositoryName(top, roots), why: plan });
  }
  return { plans, obstacles };
}

function fileObstacles({ obstacles }: FilePlan, { files }: Chosen, roots: string[]): Obstacle[] {
  return sortByPath([...obstacles].map(([path, why]) => ({ path, why })))
    .slice(0, FILES_SHOWN)
    .map(({ path, why }) => ({ key: keyOf(path), name: entryName(files.get(path)![0]!, roots), why }));
}

function markReversed(records: StoredRecord[], chosen: Chosen, kept: string[], undoneItems: UndoneItems): void {
  const keptFolders = new Set(kept);
  const isReversed = (item: string): boolean => chosen.includes(item) && !keptFolders.has(item);
  for (const stored of records.toReversed()) {
    const { entries, repositories } = stored.record;
    const items = [...listedEntries(entries).map(({ path }) => path), ...repositories.map(repositoryItem)];
    undoneItems.markReversed(stored, items.filter(isReversed), isReversed);
  }
}
