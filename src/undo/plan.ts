// Works out every step of an undo, and all that stands in its way, without writing to the workspace.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { explain, isDiskFull } from "./disk";
import { isBelow, nameOf, native, parents } from "./paths";
import { Present, readState } from "./present";
import { sameState, type ChangeRecord, type Entry, type State } from "./record";
import type { Store } from "./store";
import { impliedFolders } from "./summary";
import { NO_COPY, targetOf } from "./target";

const ABSENT: State = { type: "absent" };

/** For a folder that a restored file needs, and that something else than the command removed. */
const PLAIN_FOLDER: State = { type: "folder", mode: 0o755 };

export interface Wishes {
  /** Paths to leave as they are. */
  skip: Set<string>;
  unsaved: Set<string>;
  /** The steps of an earlier attempt that was cut short. */
  journal: Map<string, Entry>;
}

/** Whether a step changes the names in its folder, rather than only a mode. */
export function replaces({ before, after }: Entry): boolean {
  if (before.type === "file" && after.type === "file") return before.hash !== after.hash;
  return before.type !== "folder" || after.type !== "folder";
}

export class Plan {
  /** By path. `before` is what is there now, and `after` what the undo leaves. */
  readonly steps = new Map<string, Entry>();
  /** Why a path of the record cannot be undone. */
  readonly obstacles = new Map<string, string>();
  /** Added folders that stay, since they hold more than the undo removes. */
  readonly kept: string[] = [];
  /** Steps of the journal that turn out to have been taken, or begun. */
  readonly taken = new Map<string, Entry>();

  private readonly present: Present;
  private readonly implied: Set<string>;
  private readonly entries: Map<string, Entry>;

  constructor(
    private readonly record: ChangeRecord,
    private readonly wishes: Wishes,
    private readonly store: Store,
  ) {
    this.present = new Present(record.roots);
    this.implied = impliedFolders(record.entries);
    this.entries = new Map(record.entries.map((entry) => [entry.path, entry]));
    const wanted = record.entries.filter(({ path }) => !wishes.skip.has(path));
    this.each(wanted, (entry) => this.decide(entry));
    // Redo must still reach what was undone before the user unticked it.
    for (const [path, step] of wishes.journal) if (wishes.skip.has(path)) this.taken.set(path, step);
    this.each([...this.steps.values()].reverse(), (step) => this.keepIfOccupied(step));
    this.each([...this.steps.values()], (step) => this.provideFolders(step));
    const listed = wanted.flatMap(({ path }) => this.steps.get(path) ?? []);
    this.each(listed, (step) => this.checkMeans(step));
  }

  private each(entries: Entry[], check: (entry: Entry) => string | undefined): void {
    for (const entry of entries) {
      let why: string | undefined;
      try {
        why = check(entry);
      } catch (error) {
        // Unticking a file would not cure that.
        if (isDiskFull(error)) throw error;
        why = `It cannot be read and copied first: ${explain(error)}.`;
      }
      if (why) this.obstacles.set(entry.path, why);
    }
  }

  private decide(entry: Entry): string | undefined {
    const { path } = entry;
    // A folder that went with its files comes back only for one of them.
    if (this.implied.has(path) && !this.present.isFolder(path)) {
      if (entry.before.type === "absent") this.resume(path, ABSENT);
      return undefined;
    }
    const now = this.present.has(path) ? readState(path, (content) => this.store.secure(content)) : ABSENT;
    const target = this.resume(path, now) ?? targetOf(entry, now, this.store);
    if (target.type === "obstacle") return target.why;
    if (sameState(now, target)) return undefined;
    this.steps.set(path, { path, before: now, after: target });
    return this.wishes.unsaved.has(path) ? "It has unsaved changes in the editor." : undefined;
  }

  /** A step that was taken is not worked out again: a second merge might find a second block to take out. */
  private resume(path: string, now: State): State | undefined {
    const step = this.wishes.journal.get(path);
    if (!step) return undefined;
    const swapping = now.type === "absent" && step.before.type !== "absent" && step.before.type !== step.after.type;
    const opened = now.type === "folder" && step.after.type === "folder";
    if (!sameState(now, step.after) && !swapping && !opened) return undefined;
    this.taken.set(path, step);
    return step.after;
  }

  /** Called for the deepest first, so that what becomes of a folder's contents is known. */
  private keepIfOccupied({ path, before, after }: Entry): string | undefined {
    if (before.type !== "folder" || after.type === "folder") return undefined;
    const goes = (name: string): boolean => this.steps.get(`${path}/${name}`)?.after.type === "absent";
    if ([...this.present.names(path)].every(goes)) return undefined;
    this.steps.delete(path);
    if (after.type !== "absent") return "It is now a folder, with files in it that this undo does not remove.";
    this.kept.push(path);
    return undefined;
  }

  private provideFolders({ path, after }: Entry): string | undefined {
    if (after.type === "absent") return undefined;
    for (const folder of parents(path)) {
      if (this.present.isFolder(folder)) return undefined;
      if (this.steps.get(folder)?.after.type === "folder") continue;
      const name = nameOf(folder, this.record.roots);
      if (this.present.has(folder)) return `It belongs in ${name}, which is no longer a folder.`;
      const was = this.entries.get(folder)?.before;
      if (was?.type !== "folder" && !this.record.roots.some((root) => isBelow(folder, root))) {
        return `It belongs in ${name}, which is gone.`;
      }
      this.steps.set(folder, { path: folder, before: ABSENT, after: was?.type === "folder" ? was : PLAIN_FOLDER });
    }
    return undefined;
  }

  private checkMeans(step: Entry): string | undefined {
    if (!replaces(step)) return undefined;
    if (step.after.type === "file" && !this.store.get(step.after.hash)) return NO_COPY;
    // Folders that have steps of their own are made writable for as long as the undo takes.
    const folder = [...parents(step.path)].find((parent) => this.present.isFolder(parent)) ?? dirname(step.path);
    if (this.steps.has(folder)) return undefined;
    try {
      fs.accessSync(native(folder), fs.constants.W_OK);
      return undefined;
    } catch {
      return `The folder ${nameOf(folder, this.record.roots)} is not writable.`;
    }
  }
}
