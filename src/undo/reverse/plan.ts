// Works out every step of an undo of files, and all that stands in its way, without writing to the workspace.
import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import type { ObstacleReason } from "../../protocol/undo";
import { databaseOf, filesOfDatabase, isDatabase, isSharedMemory } from "../databases";
import { BINARY_TEST_BYTES, explain, hashFile, isDiskFull, lstat, readStart } from "../disk";
import { fromText, isBelow, nameOf, native, parents, parentsOfAll } from "../paths";
import { ABSENT, sameState, type PathChange, type PathState } from "../store/record";
import type { Store } from "../store/store";
import type { ReverseOptions } from "../types";
import { CurrentFiles, readState } from "./current-files";
import { findWriters, REMOVED, type Writer } from "./open-files";
import { NO_COPY, targetOf, type TargetState } from "./target";

/** For a folder that a restored file needs, and that something else than the command removed. */
const PLAIN_FOLDER: PathState = { type: "folder", mode: 0o755 };

const TOO_LARGE = "It is too large to copy first.";
const PART_OF_DATABASE = "A file of this database was left out, and the others cannot go back without it.";
const GROWN_LOG = "It is a log that only grew, and a process is still writing to it.";

/** Whether a step changes the names in its folder, rather than only a mode. */
export function replaces({ before, after }: PathChange): boolean {
  if (before.type === "file" && after.type === "file") return before.hash !== after.hash;
  return before.type !== "folder" || after.type !== "folder";
}

export interface FilePlanOptions extends Pick<ReverseOptions, "jobs"> {
  /** The paths to take back, each with its changes, oldest first. */
  files: Map<string, PathChange[]>;
  /** The same for the folders that only follow their content. */
  folders: Map<string, PathChange[]>;
  roots: string[];
  /** All the folders that were covered, the roots among them. */
  covered: string[];
  isRewind: boolean;
  unsaved: ReadonlySet<string>;
  /** The steps of an earlier attempt that was interrupted. */
  journal: PathChange[];
  /** The largest file that can be copied. */
  maxBytes: number;
  /** For each path, its change from before the undone rows up to now, whoever made it. */
  changesSince(): PathChange[];
  /** The files that have changed since then while they were left out. */
  leftOutSince(): ReadonlySet<string>;
}

export class FilePlan {
  /** By path. `before` is what is there now, and `after` what the undo leaves. */
  readonly steps = new Map<string, PathChange>();
  /** Why a path cannot be undone. */
  readonly obstacles = new Map<string, ObstacleReason>();
  /** Why a path stays as it is, while the rest goes back. */
  readonly leftAlone = new Map<string, string>();
  /** Added folders that stay, since they hold more than the undo removes. */
  readonly kept: string[] = [];
  /** Steps of the journal that turn out to have been taken, or begun. */
  readonly taken = new Map<string, PathChange>();

  private readonly current: CurrentFiles;
  private readonly journal: Map<string, PathChange>;
  private knownWriters: Map<string, Writer> | undefined;

  constructor(
    private readonly store: Store,
    private readonly options: FilePlanOptions,
  ) {
    const { files, folders, journal } = options;
    this.current = new CurrentFiles(options.covered);
    this.journal = new Map(journal.map((step) => [step.path, step]));
    const holders = parentsOfAll(files.keys());
    const paths = [...files.keys(), ...[...folders.keys()].filter((path) => holders.has(path))].sort();
    this.check(paths, (path) => this.decide(path));
    // Redo must still reach what was undone before the user unticked it.
    for (const step of journal) if (!files.has(step.path) && !holders.has(step.path)) this.taken.set(step.path, step);
    this.check([...this.steps.keys()].reverse(), (path) => this.keepIfOccupied(this.steps.get(path)!));
    const ownSteps = [...this.steps.keys()];
    this.check(ownSteps, (path) => this.provideFolders(this.steps.get(path)!));
    this.check(ownSteps, (path) => this.whyUnwritable(this.steps.get(path)!));
  }

  /** Notes each path for which `findObstacle` returns one, or throws. */
  private check(paths: string[], findObstacle: (path: string) => ObstacleReason | undefined): void {
    for (const path of paths) {
      let obstacle: ObstacleReason | undefined;
      try {
        obstacle = findObstacle(path);
      } catch (error) {
        // Unticking a file would not cure that.
        if (isDiskFull(error)) throw error;
        obstacle = { why: `It cannot be read and copied first: ${explain(error)}.` };
      }
      if (obstacle) this.obstacles.set(path, obstacle);
    }
  }

  private decide(path: string): ObstacleReason | undefined {
    const { files, folders, maxBytes, isRewind, roots, unsaved } = this.options;
    const changes = files.get(path) ?? folders.get(path)!;
    const [{ before, git }, last] = [changes[0]!, changes.at(-1)!];
    // A folder that went with its files comes back only for one of them.
    if (!files.has(path) && !this.current.isFolder(path)) {
      if (before.type === "absent") this.resume(path, ABSENT);
      return undefined;
    }
    const isThere = this.current.has(path);
    const database = git ? undefined : this.databaseWith(path, isThere, before);
    if (database && this.isPartlyLeftOut(database)) return void this.leftAlone.set(path, PART_OF_DATABASE);
    const writer =
      (isThere || database) &&
      this.writerOf(database ? filesOfDatabase(database).flatMap((one) => [one, one + REMOVED]) : [path]);
    if (writer && !database && !last.movedFrom && isGrownLog(path, before))
      return void this.leftAlone.set(path, GROWN_LOG);

    const now = isThere ? readState(path, maxBytes) : ABSENT;
    // A file that is too large to copy is replaced only if all that it holds is what the command wrote.
    const mayReplaceUncopied = sameState(now, last.after) && !last.doubt;
    if (now.type === "leftOut" && !mayReplaceUncopied) return void this.leftAlone.set(path, TOO_LARGE);
    const isForced = isRewind || (git ? followsRepository(changes[0]!) : !!database && isSharedMemory(path));
    if (now.type === "file" && !writer) this.store.backUp(path, now);
    const takeBack = (state: TargetState, change: PathChange): TargetState =>
      state.type === "obstacle" ? state : targetOf(change, state, this.store, roots);
    const target = this.resume(path, now) ?? (isForced || writer ? before : changes.reduceRight(takeBack, now));
    if (target.type === "obstacle") return { why: target.why, isLaterWork: target.why !== NO_COPY };
    if (database && !isRewind && !writer && this.wasWrittenSince(database))
      return { why: "The database has been written to since.", isLaterWork: true };
    if (sameState(now, target)) return undefined;
    if (target.type === "leftOut") return void this.leftAlone.set(path, "It was too large to copy.");
    const step = { path, before: now, after: target, ...(git && { git }) };
    this.steps.set(path, step);
    if (writer && replaces(step)) return { why: this.advice(writer) };
    return unsaved.has(path) ? { why: "It has unsaved changes in the editor." } : undefined;
  }

  /** The database that the path is a file of. */
  private databaseWith(path: string, isThere: boolean, before: PathState): string | undefined {
    const database = databaseOf(path);
    const stats = database !== path || isThere ? lstat(database) : undefined;
    if (stats)
      return isDatabase(database, stats.size) || (database !== path && stats.size === 0) ? database : undefined;
    const was = database === path ? before : this.options.files.get(database)?.[0]?.before;
    const wasOne = was?.type === "file" && isDatabase(fromText(this.store.copyPath(was)), this.store.sizeOf(was));
    return wasOne || (database !== path && this.options.leftOutSince().has(database)) ? database : undefined;
  }

  private isPartlyLeftOut(database: string): boolean {
    const { files, maxBytes } = this.options;
    return filesOfDatabase(database).some((path) => {
      const changes = files.get(path);
      const lacksCopy = changes?.some(({ before, after }) => before.type === "leftOut" || after.type === "leftOut");
      return lacksCopy || (changes && (lstat(path)?.size ?? 0) > maxBytes) || this.options.leftOutSince().has(path);
    });
  }

  /** Whether a file of the database that does not go back has changed. An empty side file is as good as none. */
  private wasWrittenSince(database: string): boolean {
    const others = filesOfDatabase(database).filter((path) => !isSharedMemory(path) && !this.options.files.has(path));
    const hasContent = (state: PathState): boolean => "size" in state && state.size !== 0;
    return this.options
      .changesSince()
      .some(({ path, before, after }) => others.includes(path) && (hasContent(before) || hasContent(after)));
  }

  private writerOf(paths: string[]): Writer | undefined {
    const { files } = this.options;
    this.knownWriters ??= findWriters((name) => {
      const path = name.endsWith(REMOVED) ? name.slice(0, -REMOVED.length) : name;
      return filesOfDatabase(databaseOf(path)).some((one) => files.has(one));
    });
    return paths.map((path) => this.knownWriters?.get(path)).find(Boolean);
  }

  private advice({ pid, program, lineage }: Writer): string {
    const job = this.options.jobs?.find(({ leader }) => lineage.includes(leader));
    const who = job ? `The job ${job.id} (${program})` : `The process ${pid} (${program})`;
    return `${who} has it open for writing, and would lose what it writes next. Stop that first.`;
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
  private keepIfOccupied({ path, before, after }: PathChange): ObstacleReason | undefined {
    if (before.type !== "folder" || after.type === "folder") return undefined;
    const goes = (name: string): boolean => this.steps.get(`${path}/${name}`)?.after.type === "absent";
    if ([...this.current.names(path)].every(goes)) return undefined;
    this.steps.delete(path);
    if (after.type === "absent") return void this.kept.push(path);
    return { why: "It is now a folder, with files in it that this undo does not remove." };
  }

  private provideFolders({ path, after, git }: PathChange): ObstacleReason | undefined {
    if (after.type === "absent") return undefined;
    const { folders, roots, covered } = this.options;
    const missing: PathChange[] = [];
    for (const folder of parents(path)) {
      if (this.current.isFolder(folder) || this.steps.get(folder)?.after.type === "folder") break;
      const name = nameOf(folder, roots);
      if (this.current.has(folder)) return { why: `It belongs in ${name}, which is no longer a folder.` };
      const was = folders.get(folder)?.find(({ before }) => before.type === "folder")?.before;
      if (!was && !covered.some((top) => isBelow(folder, top))) return { why: `It belongs in ${name}, which is gone.` };
      missing.push({
        path: folder,
        before: ABSENT,
        after: was ?? PLAIN_FOLDER,
        ...(git && folder.includes("/.git") && { git }),
      });
    }
    for (const step of missing) this.steps.set(step.path, step);
    return undefined;
  }

  private whyUnwritable(step: PathChange): ObstacleReason | undefined {
    if (!replaces(step)) return undefined;
    const hasCopy = step.after.type !== "file" || this.store.verifyOrDiscard(step.after);
    if (!hasCopy) return { why: NO_COPY };
    // Folders that have steps of their own are made writable for as long as the undo takes.
    const folder = dirname(step.path);
    if (this.steps.has(folder) || !this.current.isFolder(folder)) return undefined;
    try {
      fs.accessSync(native(folder), fs.constants.W_OK);
      return undefined;
    } catch {
      return { why: `The folder ${nameOf(folder, this.options.roots)} is not writable.` };
    }
  }
}

/** Git changes these by itself, so a later change to one is nobody's work. */
const followsRepository = ({ path, git }: PathChange): boolean =>
  git?.role === "object" || git?.role === "note" || basename(path) === "index";

/** Whether it is a text file that starts with all that it held before. */
function isGrownLog(path: string, before: PathState): boolean {
  if (readStart(path, BINARY_TEST_BYTES).includes(0)) return false;
  return before.type === "absent" || (before.type === "file" && hashFile(path, before.size) === before.hash);
}
