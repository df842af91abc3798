// Takes the snapshots before and after commands, and keeps track of the commands that are between the two.
import { existsSync } from "node:fs";
import { realBytePath } from "../../files/disk";
import { isWithin } from "../../files/path-names";
import type { Coverage } from "../../protocol/undo";
import { changeTime, explain, lstatIfReadable } from "../disk";
import { GitStates, repositoryTops, type GitState } from "../git/state";
import { linkAndTarget } from "../paths";
import { LeftOutFolders } from "../snapshot/left-out";
import { findUncovered, resolveNamed } from "../snapshot/named";
import { coveredRoots, Snapshots, type Snapshot } from "../snapshot/snapshots";
import { hashesIn } from "../snapshot/tree";
import { isAlive, THIS_PROCESS } from "../store/owner";
import { recordPath, type ChangeRecord } from "../store/record";
import { touch, type Store } from "../store/store";
import type { BeginOptions, UserChange } from "../types";
import { fileDifference } from "./difference";
import { addLateChanges, type UncheckedCommand } from "./late-changes";
import { makeRecord, replaceRecord } from "./make-record";
import { OtherRecords } from "./other-records";
import {
  CLOSED,
  listRunning,
  loadRunning,
  readRunning,
  RECOVERED,
  removeRunning,
  runningPath,
  saveRunning,
  snapshotPath,
  type RunningCommand,
  type StoredCommand,
} from "./running";

/** After this many records that relied on the watcher, the next snapshot looks at every path. */
const MAX_UNCHECKED = 100;

/** A command may go on writing for a moment after its process last showed that it was alive. */
const DEATH_GRACE_MS = 5000;
const AFTER_DEATH_DOUBT = "It may have changed after the window or server that ran this command had closed.";

/** A server whose window has reloaded connects again at its next command, which may be hours later. */
const RESUMABLE_MS = 24 * 60 * 60 * 1000;

export interface RecordRequest {
  /** `running`: the command goes on as a job. `lost`: its server has gone, and may connect to another window. */
  state: "ended" | "running" | "lost";
  /** Whether a command with no snapshot ran at the same time. */
  overlapsUnknown: boolean;
  /** When the caller stops waiting, and so lets other commands run. */
  deadline: number;
}

export class Recorder {
  private readonly snapshots: Snapshots;
  private readonly gitStates: GitStates;
  private readonly leftOut = new LeftOutFolders();
  private readonly running = new Map<string, RunningCommand>();
  private readonly unchecked: UncheckedCommand[] = [];
  /** The records that have grown since `recover` last reported. */
  private readonly amended = new Set<string>();

  constructor(private readonly store: Store) {
    this.gitStates = new GitStates(store);
    this.snapshots = new Snapshots(store, ({ trees }) => {
      for (const id of addLateChanges(store, this.unchecked.splice(0), trees)) this.amended.add(id);
    });
  }

  async warm(folders: string[]): Promise<void> {
    this.readGit(await this.snapshots.before(coveredRoots(folders), "warm", []));
  }

  async coverage(folders: string[], named: string[]): Promise<Coverage> {
    const scope = coveredRoots(folders);
    if (named.length === 0 && this.snapshots.covers(scope.roots)) return { uncovered: [] };
    const paths = named.flatMap(resolveNamed);
    const trees = this.snapshots.scanNamed(paths, await this.snapshots.before(scope, "before", paths));
    return { uncovered: named.flatMap((text) => findUncovered(text, trees, scope.roots)) };
  }

  async begin(id: string, folders: string[], options: Pick<BeginOptions, "named" | "pushes">): Promise<void> {
    const { store, snapshots } = this;
    if (existsSync(recordPath(store, id))) throw new Error("another command has the same id");
    const beganAt = Date.now();
    const otherRecords = new OtherRecords(store, id, beganAt, store.recordsStamp());
    const scope = coveredRoots(folders);
    const named = withLinkedFiles(options.named?.flatMap(resolveNamed) ?? [], scope.roots);
    const before = await snapshots.before(scope, "before", named);
    const namedTrees = snapshots.scanNamed(named, before);
    const lines = { named: snapshots.copyNamed(namedTrees), workspace: snapshots.keepLatest(snapshotPath(store, id)) };
    const command: RunningCommand = {
      id,
      owner: THIS_PROCESS,
      beganAt,
      isJob: false,
      pushes: !!options.pushes,
      ...scope,
      lines,
      named,
      before,
      namedTrees,
      otherRecords,
      userPaths: [],
      git: this.readGit(before),
      surveys: this.leftOut.survey(before.trees),
    };
    saveRunning(store, command);
    this.running.set(id, command);
  }

  resume(id: string): void {
    if (!this.find(id) && !existsSync(recordPath(this.store, id))) throw new Error("none is kept from before it");
    this.makeJob(id);
  }

  forget(id: string): void {
    const wasRunning = this.running.delete(id);
    if (wasRunning) removeRunning(this.store, id);
  }

  noteUserChanges(paths: string[]): void {
    for (const command of this.running.values()) {
      const count = command.userPaths.length;
      command.userPaths = [...new Set([...command.userPaths, ...paths.flatMap(linkAndTarget)])];
      if (command.userPaths.length > count) saveRunning(this.store, command);
    }
  }

  /** Shows that this process is alive, so that its commands' changes can be told from those made after its death. */
  heartbeat(): void {
    for (const id of this.running.keys()) touch(runningPath(this.store, id));
  }

  /** Stores what a command has changed so far. */
  async record(id: string, { state, overlapsUnknown, deadline }: RecordRequest): Promise<void> {
    const command = this.find(id);
    const isCheckpoint = state === "running";
    if (!command && existsSync(recordPath(this.store, id))) return;
    if (!command) throw new Error("the snapshot from before it is no longer kept");
    try {
      if (isCheckpoint) this.makeJob(id);
      const record = await this.recordOf(command, isCheckpoint);
      if (overlapsUnknown)
        record?.caveats.push("A command with no snapshot ran at the same time. Its changes may be among these.");
      if (Date.now() > deadline)
        record?.caveats.push("The snapshot after this command was late. Later changes may be among these.");
      if (state !== "lost" || this.owns(id)) replaceRecord(this.store, id, record);
    } finally {
      if (state === "ended") this.forget(id);
      if (state === "lost") this.release(command);
    }
  }

  /** Finishes the records that other processes left. Returns their ids, and those of records that have grown. */
  async recover(userChanges: UserChange[]): Promise<{ id: string; why?: string }[]> {
    await this.checkRecords();
    const results: { id: string; why?: string }[] = [...this.amended].map((id) => ({ id }));
    this.amended.clear();
    for (const stored of listRunning(this.store, this.running.keys())) {
      const { id, owner, aliveAt } = stored;
      if (owner === RECOVERED && Date.now() - aliveAt > RESUMABLE_MS) removeRunning(this.store, id);
      if (owner === RECOVERED || isAlive(owner)) continue;
      try {
        await this.finishAbandoned(stored, userChanges);
        results.push({ id });
      } catch (error) {
        removeRunning(this.store, id);
        if (existsSync(recordPath(this.store, id))) continue;
        results.push({
          id,
          why: `The changes were not recorded after its window or server closed: ${explain(error)}.`,
        });
      }
    }
    return results;
  }

  /** Looks at every path if a record has relied on the watcher. */
  async checkRecords(): Promise<void> {
    if (this.unchecked.length > 0) await this.snapshots.walkAll();
  }

  /** For when no command has run for a while: checks the records, or starts the watcher. */
  async idle(): Promise<void> {
    if (this.unchecked.length > 0 || this.snapshots.needsWatcher) await this.snapshots.walkAll();
  }

  /** Lets go of the copies that only older snapshots need. */
  beforePruning(): void {
    for (const { otherRecords } of this.running.values()) otherRecords.refresh();
    this.snapshots.replaceLease();
  }

  /** The copies that the running commands of all processes need. */
  beforeClearing(): Set<string> {
    this.unchecked.length = 0;
    const commands = [...this.running.values()];
    for (const { otherRecords } of commands) otherRecords.refresh();
    for (const stored of listRunning(this.store, this.running.keys())) {
      if (isAlive(stored.owner) && existsSync(snapshotPath(this.store, stored.id)))
        commands.push(loadRunning(this.store, stored));
      else removeRunning(this.store, stored.id);
    }
    const trees = commands.flatMap(({ before, namedTrees }) => [...before.trees.values(), ...namedTrees.values()]);
    const indexes = commands.flatMap(({ git }) => git.flatMap(({ index }) => index ?? []));
    return new Set([...trees.flatMap((tree) => [...hashesIn(tree)]), ...indexes]);
  }

  async close(): Promise<void> {
    for (const command of this.running.values()) saveRunning(this.store, { ...command, owner: CLOSED });
    this.running.clear();
    await this.checkRecords().finally(() => this.snapshots.close());
  }

  /** A command that is not in memory was begun by an earlier window, or by a worker thread that crashed. */
  private find(id: string): RunningCommand | undefined {
    const stored = this.running.has(id) ? undefined : readRunning(runningPath(this.store, id));
    if (stored) this.running.set(id, { ...loadRunning(this.store, stored), isJob: false });
    return this.running.get(id);
  }

  /** False once another window has resumed the command. */
  private owns(id: string): boolean {
    return readRunning(runningPath(this.store, id))?.owner === THIS_PROCESS;
  }

  /** Leaves the snapshot from before a command on disk, for the window that may resume it. */
  private release(command: RunningCommand): void {
    this.running.delete(command.id);
    if (this.owns(command.id)) saveRunning(this.store, { ...command, owner: RECOVERED });
  }

  private makeJob(id: string): void {
    const command = this.running.get(id);
    if (!command || command.isJob) return;
    command.isJob = true;
    saveRunning(this.store, command);
  }

  private readGit({ trees, roots }: Snapshot, tops = repositoryTops(trees)): GitState[] {
    return tops.flatMap((top) => this.gitStates.read(top, roots) ?? []);
  }

  private async recordOf(command: RunningCommand, isCheckpoint: boolean): Promise<ChangeRecord | undefined> {
    const { id, roots, beganAt, before, named } = command;
    const endedAt = Date.now();
    const after = await this.snapshots.after(before, named, !command.isJob && this.unchecked.length < MAX_UNCHECKED);
    const { trees } = after;
    if (after.usedWatcher) this.unchecked.push({ id, roots, beganAt, endedAt, trees });
    const moment = {
      trees,
      isCheckpoint,
      git: this.readGit(
        after,
        command.git.map(({ repository }) => repository.top),
      ),
      runningHere: [...this.running.values()].filter((other) => other !== command),
      runningElsewhere: listRunning(this.store, this.running.keys()).filter(({ owner }) => isAlive(owner)),
    };
    return makeRecord(command, fileDifference(command, trees, this.snapshots), moment, this.store);
  }

  /** Anything may have happened since the owner died. So the command counts as a job, and later changes are in doubt. */
  private async finishAbandoned(stored: StoredCommand, userChanges: UserChange[]): Promise<void> {
    const changedByUser = userChanges
      .filter(({ at }) => at >= stored.beganAt)
      .flatMap(({ path }) => linkAndTarget(path));
    const command = {
      ...loadRunning(this.store, stored),
      isJob: true,
      userPaths: [...stored.userPaths, ...changedByUser],
    };
    const record = await this.recordOf(command, false);
    const diedBy = stored.aliveAt + DEATH_GRACE_MS;
    for (const entry of record?.entries ?? []) if (changeTime(entry.path) > diedBy) entry.doubt ??= AFTER_DEATH_DOUBT;
    for (const repository of record?.repositories ?? []) {
      const { refs = 0, index = 0 } = this.gitStates.read(repository.top, stored.roots)?.times ?? {};
      if (Math.max(refs, index) > diedBy) repository.doubt ??= AFTER_DEATH_DOUBT;
    }
    replaceRecord(this.store, stored.id, record);
    saveRunning(this.store, { ...command, owner: RECOVERED });
  }
}

/** `echo >link` overwrites the file that the link leads to. */
function withLinkedFiles(paths: string[], roots: string[]): string[] {
  const isWorkspaceFile = (path: string): boolean =>
    roots.some((root) => isWithin(path, root)) && !!lstatIfReadable(path)?.isFile();
  return [...new Set([...paths, ...paths.map(realBytePath).filter(isWorkspaceFile)])];
}
