// Works out every step of an undo of files, and all that stands in its way, without writing to the workspace.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { explain, isDiskFull } from "../disk";
import { isBelow, nameOf, native, parents, sortByPath } from "../paths";
import { ABSENT, changesByPath, rootsOf, sameState } from "../store/record";
import type { PathChange, PathState, StoredRecord } from "../store/record";
import type { Store } from "../store/store";
import { CurrentFiles, readState } from "./current-files";
import type { Chosen } from "./selection";
import { NO_COPY, targetOf, type Target } from "./target";

/** For a folder that a restored file needs, and that something else than the command removed. */
const PLAIN_FOLDER: PathState = { type: "folder", mode: 0o755 };

/** Whether a step changes the names in its folder, rather than only a mode. */
export function replaces({ before, after }: PathChange): boolean {
  if (before.type === "file" && after.type === "file") return before.hash !== after.hash;
  return before.type !== "folder" || after.type !== "folder";
}

export class FilePlan {
  /** By path. `before` is what is there now, and `after` what the undo leaves. */
  readonly steps = new Map<string, PathChange>();
  /** Why a path of the record cannot be undone. */
  readonly obstacles = new Map<string, string>();
  /** Added folders that stay, since they hold more than the undo removes. */
  readonly kept: string[] = [];
  /** Steps of the journal that turn out to have been taken, or begun. */
  readonly taken = new Map<string, PathChange>();

  private readonly current: CurrentFiles;
  private readonly roots: string[];
  /** All the changes in the records, chosen or not. */
  private readonly recorded: Map<string, PathChange[]>;
  private readonly journal: Map<string, PathChange>;

  /** `journal` has the steps of an earlier attempt that was interrupted. */
  constructor(
    private readonly store: Store,
    records: StoredRecord[],
    private readonly chosen: Chosen,
    private readonly unsaved: ReadonlySet<string>,
    journal: PathChange[],
  ) {
    this.roots = rootsOf(records);
    this.current = new CurrentFiles(this.roots);
    this.recorded = changesByPath(records);
    this.journal = new Map(journal.map((step) => [step.path, step]));
    const wanted = sortByPath([...chosen.files].map(([path, changes]) => ({ path, changes })));
    this.check(wanted, ({ path, changes }) => this.decide(path, changes));
    // Redo must still reach what was undone before the user unticked it.
    for (const step of journal) if (!chosen.files.has(step.path)) this.taken.set(step.path, step);
    this.check([...this.steps.values()].reverse(), (step) => this.keepIfOccupied(step));
    const ownSteps = [...this.steps.values()];
    this.check(ownSteps, (step) => this.provideFolders(step));
    this.check(ownSteps, (step) => this.whyUnwritable(step));
  }

  /** Notes each item for which `findObstacle` returns a sentence, or throws. */
  private check<T extends { path: string }>(items: T[], findObstacle: (item: T) => string | undefined): void {
    for (const item of items) {
      let why: string | undefined;
      try {
        why = findObstacle(item);
      } catch (error) {
        // Unticking a file would not cure that.
        if (isDiskFull(error)) throw error;
        why = `It cannot be read and copied first: ${explain(error)}.`;
      }
      if (why) this.obstacles.set(item.path, why);
    }
  }

  private decide(path: string, changes: PathChange[]): string | undefined {
    // A folder that went with its files comes back only for one of them.
    if (this.chosen.implied.has(path) && !this.current.isFolder(path)) {
      if (changes[0]?.before.type === "absent") this.resume(path, ABSENT);
      return undefined;
    }
    const now = this.current.has(path) ? readState(path) : ABSENT;
    if (now.type === "file") this.store.backUp(path, now.hash);
    const takeBack = (state: Target, change: PathChange): Target =>
      state.type === "obstacle" ? state : targetOf(change, state, this.store, this.roots);
    const target = this.resume(path, now) ?? changes.reduceRight(takeBack, now);
    if (target.type === "obstacle") return target.why;
    if (sameState(now, target)) return undefined;
    this.steps.set(path, { path, before: now, after: target });
    return this.unsaved.has(path) ? "It has unsaved changes in the editor." : undefined;
  }

  /** A step that was taken is not worked out again: a second merge might find a second block to take out. */
  private resume(path: string, now: PathState): PathState | undefined {
    const step = this.journal.get(path);
    if (!step) return undefined;
    const isHalfSwapped =
      now.type === "absent" && step.before.type !== "absent" && step.before.type !== step.after.type;
    const awaitsMode = now.type === "folder" && step.after.type === "folder";
    if (!sameState(now, step.after) && !isHalfSwapped && !awaitsMode) return undefined;
    this.taken.set(path, step);
    return step.after;
  }

  /** Called for the deepest first, so that what becomes of a folder's contents is known. */
  private keepIfOccupied({ path, before, after }: PathChange): string | undefined {
    if (before.type !== "folder" || after.type === "folder") return undefined;
    const goes = (name: string): boolean => this.steps.get(`${path}/${name}`)?.after.type === "absent";
    if ([...this.current.names(path)].every(goes)) return undefined;
    this.steps.delete(path);
    if (after.type !== "absent") return "It is now a folder, with files in it that this undo does not remove.";
    this.kept.push(path);
    return undefined;
  }

  private provideFolders({ path, after }: PathChange): string | undefined {
    if (after.type === "absent") return undefined;
    for (const folder of parents(path)) {
      if (this.current.isFolder(folder)) return undefined;
      if (this.steps.get(folder)?.after.type === "folder") continue;
      const name = nameOf(folder, this.roots);
      if (this.current.has(folder)) return `It belongs in ${name}, which is no longer a folder.`;
      const was = this.recorded.get(folder)?.find(({ before }) => before.type === "folder")?.before;
      if (was?.type !== "folder" && !this.roots.some((root) => isBelow(folder, root))) {
        return `It belongs in ${name}, which is gone.`;
      }
      this.steps.set(folder, { path: folder, before: ABSENT, after: was?.type === "folder" ? was : PLAIN_FOLDER });
    }
    return undefined;
  }

  private whyUnwritable(step: PathChange): string | undefined {
    if (!replaces(step)) return undefined;
    const hasCopy = step.after.type !== "file" || this.store.verifyOrDiscard(step.after.hash);
    if (!hasCopy) return NO_COPY;
    // Folders that have steps of their own are made writable for as long as the undo takes.
    const folder = [...parents(step.path)].find((parent) => this.current.isFolder(parent)) ?? dirname(step.path);
    if (this.steps.has(folder)) return undefined;
    try {
      fs.accessSync(native(folder), fs.constants.W_OK);
      return undefined;
    } catch {
      return `The folder ${nameOf(folder, this.roots)} is not writable.`;
    }
  }
}
