// Keeps the store within its budget and its age, and clears it.
import { copyOf, MARK, nodesOf, visitMarked } from "../snapshot/tree";
import { prune, removeEverything, timeBefore, type PruneLimits } from "../store/prune";
import { statIfExists, type Store } from "../store/store";
import { endIfAbandoned, isActive } from "./calls";
import type { Head } from "./head";
import type { Step } from "./steps";
import type { Timeline } from "./timeline";

/** Pruning reads the whole store, so it leaves some room, and is not done again until that has been used. */
const SPARE_SHARE = 0.1;

function hashesIn(head: Head | undefined): Set<string> {
  const hashes = new Set(head?.git.flatMap(({ refs, index }) => [refs?.hash ?? "", index?.hash ?? ""]));
  visitMarked(head ? nodesOf(head.trees) : [], MARK.copied, (node) => void hashes.add(copyOf(node)?.hash ?? ""));
  return hashes;
}

export class CleanUp {
  private bytesAfterPruning = 0;

  constructor(
    private readonly store: Store,
    private readonly timeline: Timeline,
  ) {}

  /** Removes the oldest rows if the store is over its budget. */
  fitBudget(): void {
    const { head, budget } = this.timeline;
    const stored = head?.storedBytes ?? 0;
    if (stored > budget && stored > this.bytesAfterPruning + SPARE_SHARE * budget) this.removeOlderThan(Infinity);
  }

  removeOlderThan(days: number): void {
    if (!(days >= 0)) throw new Error(`History cannot be kept for ${days} days. Give a number from 0 up.`);
    const { steps, budget } = this.timeline;
    // The latest command can be undone even if it has filled the disk.
    const latest = steps.all.findLast(({ jobs, isShown }) => isShown && !jobs)?.rows[0];
    const since = timeBefore(days);
    const keepsFrom = Math.min(
      this.firstOfActiveCalls(),
      latest && latest.beganAt > since ? this.writtenAt(steps.ofRow(latest.id)) : Infinity,
    );
    this.prune({ since, bytes: (1 - SPARE_SHARE) * budget, keepsFrom });
  }

  /** Removes all but what the open calls need. */
  clear(): void {
    const calls = this.timeline.calls.map((call) => endIfAbandoned(call, this.store));
    const open = calls.filter(({ state }) => state !== "ended");
    if (open.length === 0) return removeEverything(this.store);
    this.prune({ since: Infinity, bytes: 0, keepsFrom: this.firstOfActiveCalls() });
    this.timeline.rewrite({ calls: open.map((call) => (isActive(call) ? call : { ...call, hasSteps: false })) });
  }

  private prune(limits: PruneLimits): void {
    this.bytesAfterPruning = prune(this.store, hashesIn(this.timeline.head), limits);
    this.timeline.rewrite({ storedBytes: this.bytesAfterPruning });
  }

  private firstOfActiveCalls(): number {
    const { calls, steps } = this.timeline;
    return this.writtenAt(calls.filter(isActive).flatMap(({ id }) => steps.ofRow(id)));
  }

  /** When the first of these steps was written, by the disk's clock. */
  private writtenAt(steps: Step[]): number {
    return Math.min(
      ...steps.map(({ number }) => statIfExists(this.timeline.steps.pathOf(number))?.mtimeMs ?? Infinity),
    );
  }
}
