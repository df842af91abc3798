// The one owner of open calls: it opens and closes them, and takes a snapshot at each change.
import { utimesSync } from "node:fs";
import { attempt } from "../../files/errors";
import type { Coverage } from "../../protocol/undo";
import { coverageOf, leftOutOfNamed } from "../estimate";
import { SandboxFacts } from "../for-sandbox";
import { linkAndTarget } from "../paths";
import { coveredRoots, resolveNamed } from "../snapshot/scope";
import { findNearest } from "../snapshot/tree";
import type { Store } from "../store/store";
import type { CallState, CommandFacts } from "../types";
import { DEATH_GRACE_MS, HEARTBEAT_MS, heartbeatPath, isActive, withState, type Call } from "./calls";
import type { Timeline } from "./timeline";

/** A snapshot that begins this long after a call has ended may show later changes too. */
const LATE_MS = 1000;

export interface BeginRequest extends CommandFacts {
  state: CallState;
  hasSnapshot?: boolean;
  /** When the command stops waiting for the snapshot, and by when large files must therefore be copied. */
  deadline: number;
  copiesBy: number;
}

export interface CallChange {
  /** When the call changed. */
  at: number;
  byItself?: boolean;
  /** `repositoriesAfter` has recorded all that it did. */
  hasSnapshot?: boolean;
}

/** Runs `work` with the lock held and the head loaded. */
export type Locked = <T>(work: () => T | Promise<T>) => Promise<T>;

export class Recorder {
  /** Shows that this process is alive, so that its commands' changes can be told from those made after its death. */
  private readonly heartbeat = setInterval(() => {
    if (this.own().some(isActive))
      attempt(() => utimesSync(heartbeatPath(this.store, this.owner), new Date(), new Date()));
  }, HEARTBEAT_MS).unref();
  private readonly sandboxFacts = new SandboxFacts();

  constructor(
    private readonly store: Store,
    private readonly timeline: Timeline,
    private readonly owner: string,
    private readonly locked: Locked,
  ) {}

  async warm(folders: string[]): Promise<void> {
    const roots = coveredRoots(folders);
    await this.locked(() => this.timeline.snapshot({ roots, isFirst: true }));
  }

  async coverage(folders: string[], paths: string[], takesSnapshot: boolean, copiesBy: number): Promise<Coverage> {
    const { timeline, store } = this;
    const [roots, named] = [coveredRoots(folders), paths.map(resolveNamed)];
    return this.locked(async () => {
      await timeline.snapshot({ roots, named: takesSnapshot ? named : [], copiesBy });
      const { head, leftOut, halfBudget } = timeline;
      const isScanned = takesSnapshot || named.length === 0 || !head;
      const outside = isScanned ? [] : leftOutOfNamed({ ...head, named }, head.trees, store.folder, halfBudget);
      return { ...coverageOf([...leftOut, ...outside], paths), ...(head && this.sandboxFacts.of(head)) };
    });
  }

  async begin(
    id: string,
    folders: string[],
    { state, hasSnapshot, deadline, copiesBy, ...facts }: BeginRequest,
  ): Promise<void> {
    const { timeline, owner } = this;
    const [roots, named] = [coveredRoots(folders), facts.named?.map(resolveNamed) ?? []];
    const callAt = (beganAt: number): Call => {
      // A command that outlived its window goes on from its first snapshot.
      const first = timeline.steps.ofRow(id)[0]?.rows.find((row) => row.id === id);
      const isLate = Date.now() > deadline || undefined;
      return {
        ...facts,
        id,
        owner,
        state,
        roots,
        named,
        beganAt: first?.beganAt ?? beganAt,
        hasSteps: !!first,
        hadNoSnapshot: isLate,
      };
    };
    await this.opening(callAt, async () => {
      const known = timeline.calls.find((call) => call.id === id);
      const { head } = timeline;
      // A snapshot that came in between, for another command, has dropped what only this one names.
      const isCovered =
        head && [...roots, ...named].every((path) => head.trees.has(path) || findNearest(head.trees, path));
      if (known) timeline.setCall({ ...withState(known, state, Date.now()), owner });
      else if (head && (state === "idle" || (hasSnapshot && isCovered))) timeline.setCall(callAt(head.at));
      else return timeline.snapshot({ roots, named, copiesBy, opens: callAt });
      timeline.saveCalls();
    });
  }

  /** Takes the snapshot after a command that has ended, and leaves its call open for what the sandbox's guard may do. */
  async repositoriesAfter(id: string): Promise<string[] | null> {
    const { timeline } = this;
    return this.locked(async () => {
      // Whose changes those of a job are depends on how it ended, which only `change` is told.
      if (!this.own().some((call) => call.id === id && call.state === "active")) return null;
      await timeline.snapshot({ endedNow: id });
      return timeline.head ? this.sandboxFacts.repositories(timeline.head) : null;
    });
  }

  /** A job that ends by itself during a wait was active in it. */
  async change(id: string, state: Call["state"], { at, byItself, hasSnapshot }: CallChange): Promise<void> {
    const { timeline } = this;
    const find = (): Call | undefined => this.own().find((call) => call.id === id);
    const call = find() ?? (await this.locked(find));
    if (!call || call.state === state) return;
    if (state === "active" || state === "waiting") {
      const next = { ...call, state, activeUntil: undefined, hadNoSnapshot: undefined };
      if (call.state === "active") timeline.setCall(withState(call, state, at));
      return this.opening(
        () => next,
        () => timeline.snapshot({ opens: () => next }),
      );
    }
    if (hasSnapshot) {
      timeline.setCall({ ...call, state });
      return this.locked(() => timeline.saveCalls());
    }
    const wasActive = call.state === "active" || (call.state === "waiting" && byItself);
    timeline.setCall(withState(wasActive ? { ...call, state: "active" } : call, state, at));
    await this.locked(async () => {
      if (!find()) return;
      if (!wasActive && state === "idle") return timeline.saveCalls();
      await timeline.snapshot({ endedNow: Date.now() - at < LATE_MS ? id : undefined });
    });
  }

  async separateEdits(): Promise<void> {
    await this.locked(async () => this.timeline.head && this.timeline.snapshot({ endsEdits: true }));
  }

  /** Copies files that the user has just saved, in case a command removes them a moment later. */
  async copySaved(paths: string[]): Promise<void> {
    await this.locked(async () => this.timeline.head && this.timeline.snapshot({ look: paths.flatMap(linkAndTarget) }));
  }

  /** Its commands may go on for a moment, so their ends are left to the next snapshot, as after a kill. */
  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    const { timeline } = this;
    for (const call of this.own()) timeline.setCall(withState(call, "ended", Date.now() + DEATH_GRACE_MS));
    if (this.own().length === 0 && !timeline.isUnchecked) return;
    await this.locked(async () => {
      timeline.saveCalls();
      if (timeline.isUnchecked && !this.own().some(isActive)) await timeline.snapshot({ look: "all" });
    });
  }

  private own(): Call[] {
    return this.timeline.calls.filter(({ owner }) => owner === this.owner);
  }

  /** If the snapshot fails the command runs all the same, so its call is opened without one. */
  private async opening(callAt: (at: number) => Call, open: () => Promise<void> | void): Promise<void> {
    try {
      await this.locked(open);
    } catch (error) {
      const call = callAt(Date.now());
      this.timeline.setCall({ ...call, hadNoSnapshot: call.state === "active" || undefined });
      throw error;
    }
  }
}
