// A workspace's one sequence of snapshots, and the calls that are open in it. Use it only while the lock is held.
import { runsInSandbox } from "../../files/running-sandboxes";
import type { LeftOut } from "../../protocol/undo";
import { UsersCommits } from "../git/users-commits";
import { distinct } from "../lists";
import { toText } from "../paths";
import { budgetOf } from "../snapshot/budget";
import { bytesIn, nodesOf, totalOf, type TreeNode } from "../snapshot/tree";
import { changedPaths, Watcher } from "../snapshot/watcher";
import type { Store } from "../store/store";
import { readUserChanges } from "../user-changes";
import { authorsBy, type Evidence, type UncheckedStep } from "./authors";
import { afterSnapshot, endIfAbandoned, isActive, type Call } from "./calls";
import { HeadFile, type Head } from "./head";
import { makeRecords } from "./make-records";
import { SnapshotTaker } from "./snapshot";
import { Steps, type Step } from "./steps";
import { migrateVersion2 } from "./version-2";
import { writeSteps } from "./write-steps";

/** The time for copying large files: those that are new or changed, and those that an earlier snapshot had none for. */
const CHANGED_MS = 20_000;
const LEFT_OVER_MS = 2000;

/** After this many steps that relied on the watcher, the next snapshot looks at every path. */
const MAX_UNCHECKED = 100;

export interface SnapshotOptions {
  /** This process's workspace folders. Without them, the snapshot covers what the last one did. */
  roots?: string[];
  /** More paths to cover, beside those that the open calls name. */
  named?: string[];
  /** Look at only these paths, or at every path whatever the watcher says. */
  look?: string[] | "all";
  /** Do not start the watcher, which takes a while. */
  isFirst?: boolean;
  /** Take as long as one large file needs that has not been copied yet. */
  isIdle?: boolean;
  /** When large files must be copied by, since a command waits. */
  copiesBy?: number;
  /** Later edits go into a new row. */
  endsEdits?: boolean;
  endedNow?: Evidence["endedNow"];
  undo?: Evidence["undo"];
  /** The call as it is from this snapshot on, given the snapshot's time. */
  opens?: (at: number) => Call;
}

export class Timeline {
  readonly steps: Steps;
  readonly usersCommits: UsersCommits;
  head: Head | undefined;
  leftOut: LeftOut[] = [];
  /** The setting that the budget comes from. */
  sizeBytes = 0;
  /** The steps that the present operation has written. */
  written: Step[] = [];
  private hasLeftOver = false;
  private readonly file: HeadFile;
  private readonly taker: SnapshotTaker;
  private readonly watcher: Watcher;
  /** This process's calls as they are, where the head does not say so yet. A full disk can keep them here for long. */
  private readonly unsaved = new Map<string, Call>();
  private lastCalls: Call[] = [];
  private unchecked: UncheckedStep[] = [];
  private ownRoots: string[] | undefined;

  constructor(
    private readonly store: Store,
    private readonly userChangesFile: string,
  ) {
    this.file = new HeadFile(store);
    this.steps = new Steps(store);
    this.usersCommits = new UsersCommits(store);
    this.taker = new SnapshotTaker(store);
    this.watcher = new Watcher(store.folder);
  }

  /** The open calls of all processes. */
  get calls(): Call[] {
    return [...new Map([...this.lastCalls.map((call) => [call.id, call] as const), ...this.unsaved]).values()];
  }

  get budget(): number {
    return budgetOf(this.sizeBytes, this.store.folder, this.head?.storedBytes ?? 0);
  }

  /** The room for the workspace as it is now. A disk that fills up is no reason to give up the copies that are there. */
  get halfBudget(): number {
    const copied = this.head ? Math.min(totalOf(this.head.trees, bytesIn), this.head.storedBytes) : 0;
    return Math.max(this.budget / 2, Math.min(copied, this.sizeBytes / 2));
  }

  /** Whether the watcher has been relied on since every path was last looked at. */
  get isUnchecked(): boolean {
    return this.unchecked.length > 0;
  }

  /** Whether a snapshot would do some good though nobody waits for one. */
  get hasIdleWork(): boolean {
    const needsWatcher = this.watcher.wants(this.watchedTrees()) && !this.watcher.isActive;
    const isQuiet = !this.calls.some(({ state }) => state === "active");
    const isUseful = this.unsaved.size > 0 || (isQuiet && (this.isUnchecked || this.hasLeftOver || needsWatcher));
    return !!this.head && isUseful;
  }

  /** Whether a call has ended, or its process has died, and no snapshot has recorded what it did. */
  get hasUnrecordedCalls(): boolean {
    return this.calls.some((call) => endIfAbandoned(call, this.store).activeUntil !== undefined);
  }

  /** Takes in what other processes have done. */
  load(): void {
    this.head = this.file.read();
    if (!this.head) migrateVersion2(this.store, (head) => this.save(head));
    this.lastCalls = this.head?.calls ?? [];
    // Another window has taken over a command that outlived this one's connection to its server.
    for (const { id, owner } of this.lastCalls) if (this.unsaved.get(id)?.owner !== owner) this.unsaved.delete(id);
    // With no snapshot from before them, there is nothing to record of the calls that have ended.
    for (const { id, state } of this.unsaved.values()) if (!this.head && state === "ended") this.unsaved.delete(id);
    this.steps.refresh(this.head, this.file.identity);
  }

  /** The call counts as changed at once, also without the lock. The next snapshot, or `saveCalls`, stores that. */
  setCall(call: Call): void {
    this.unsaved.set(call.id, call);
  }

  saveCalls(): void {
    if (!this.head || this.unsaved.size === 0) return;
    const calls = this.calls.filter((call) => call.state !== "ended" || isActive(call));
    this.save({ ...this.head, calls, canExtendEdits: this.head.canExtendEdits && !calls.some(isActive) });
    this.unsaved.clear();
  }

  /** Stores the head anew, with no trace of earlier snapshots. */
  rewrite(changed: Partial<Head>): void {
    if (!this.head) return;
    this.file.rewrite({ ...this.head, ...changed });
    this.store.addedBytes = 0;
    this.load();
  }

  /** Takes the next snapshot, and stores the steps that lead to it. If it fails, the next one records them. */
  async snapshot(options: SnapshotOptions = {}): Promise<void> {
    const { look, opens } = options;
    const isPartial = Array.isArray(look);
    const mayWatch = !isPartial && (!options.isFirst || this.watcher.isActive);
    const reported = mayWatch ? await this.watcher.catchUp(this.watchedTrees()) : undefined;
    const isWalk = !isPartial && (!reported || look === "all" || this.unchecked.length >= MAX_UNCHECKED);
    const at = Math.max(Date.now(), (this.head?.at ?? 0) + 0.001);
    const head = this.head ?? this.emptyHead(at);
    const calls = this.calls.map((call) => endIfAbandoned(call, this.store));
    const active = calls.filter(isActive);
    const roots = this.rootsWith(options.roots, calls, head);
    const named = distinct([...calls.flatMap((call) => call.named), ...(options.named ?? [])]);

    const { difference, repositories, leftOut, hasLeftOver, ...taken } = this.taker.take(head, {
      scope: { roots, movedData: head.movedData, named: isPartial ? head.namedTops : named },
      changes: isPartial ? { ...changedPaths(new Set(look)), isOnly: true } : isWalk ? undefined : reported,
      halfBudget: this.halfBudget,
      isAfterCommand: active.length > 0,
      changedBy: Math.min(at + CHANGED_MS, options.copiesBy ?? Infinity),
      leftOverBy: isPartial ? 0 : Math.min(at + LEFT_OVER_MS, options.copiesBy ?? Infinity),
      atLeastOne: options.isIdle && this.hasLeftOver,
    });

    const hasSandboxRun = (): boolean => calls.some(({ sandbox }) => sandbox) || runsInSandbox(roots.map(toText));
    const hasFetched = active.some(({ writesGit }) => writesGit) && !active.some(({ sandbox }) => sandbox);
    if (this.head && taken.git !== head.git && hasSandboxRun())
      this.usersCommits.noteSandboxed(head.git, taken.git, roots, hasFetched);

    const hasChanges = difference.changes.length + difference.gaps.length > 0;
    const authorOf = authorsBy({
      calls: active,
      endedNow: options.endedNow,
      undo: options.undo,
      isReported: hasChanges ? readUserChanges(this.userChangesFile, head.fullAt) : () => false,
      check: isWalk && reported ? { steps: this.unchecked, reported: reported.paths } : undefined,
    });
    // A line that pushes gets a row that says so, also if it changed nothing here.
    const pushed = active.some((call) => call.pushes && !call.hasSteps && call.state !== "active");
    const always = pushed && !isPartial ? [authorOf({ path: "/", at: 0, kind: "removal" })] : [];
    const outside = [...taken.trees.keys()].filter((top) => !roots.includes(top));
    const context = { roots, outside, beganAt: head.at, fullAt: head.fullAt, store: this.store, authorOf, always };
    const jobs = calls.filter((call) => !isActive(call)).map(({ id }) => id);
    const steps = writeSteps(this.steps, makeRecords(difference, repositories, context), head, at, jobs);

    const recorded = new Set(steps.flatMap(({ rows }) => rows.map(({ id }) => id)));
    const opened = opens?.(at);
    const stillOpen = (isPartial ? calls : afterSnapshot(calls)).filter(({ id }) => id !== opened?.id);
    const next = stillOpen
      .concat(opened ?? [])
      .map((call) => (recorded.has(call.id) ? { ...call, hasSteps: true } : call));
    const last = steps.at(-1);
    const facts = { at, fullAt: isPartial ? head.fullAt : at, lastStep: last?.number ?? head.lastStep, roots };
    const canExtendEdits =
      !options.endsEdits && opened?.state !== "active" && (last ? !!last.jobs : head.canExtendEdits);
    this.save({ ...head, ...taken, ...facts, calls: next, canExtendEdits });

    this.unsaved.clear();
    this.written.push(...steps);
    [this.leftOut, this.hasLeftOver, this.ownRoots] = [leftOut, hasLeftOver, options.roots ?? this.ownRoots];
    if (mayWatch) this.watcher.forgetChanges();
    if (isWalk) this.unchecked = [];
    else if (!isPartial && active.length > 0) this.unchecked.push({ beganAt: head.at, endedAt: at, calls: active });
  }

  close(): void {
    this.watcher.close();
  }

  private save(head: Head): void {
    const saved = { ...head, storedBytes: head.storedBytes + this.store.addedBytes };
    this.file.write(saved);
    this.store.addedBytes = 0;
    [this.head, this.lastCalls] = [saved, saved.calls];
    this.steps.refresh(saved, this.file.identity);
  }

  /** If steps are left of a head that was lost, a number is left out, so that nobody rewinds across the gap. */
  private emptyHead(at: number): Head {
    const lastStep = (this.steps.numbers().at(-1) ?? -1) + 1;
    const lists = { roots: [], movedData: [], namedTops: [], git: [], calls: [] };
    return { at, fullAt: at, startedAt: at, lastStep, storedBytes: 0, trees: new Map(), ...lists };
  }

  /** The folders of other processes stay, until a process starts that does not have them. */
  private rootsWith(own: string[] | undefined, calls: Call[], head: Head): string[] {
    const others = own ? head.roots.filter((root) => !(this.ownRoots ?? head.roots).includes(root)) : head.roots;
    return distinct([...(own ?? []), ...others, ...calls.flatMap(({ roots }) => roots)]).sort();
  }

  private watchedTrees(): TreeNode[] {
    const { trees, namedTops } = this.head ?? {};
    return trees ? nodesOf(trees).filter(({ path }) => !namedTops?.includes(path)) : [];
  }
}
