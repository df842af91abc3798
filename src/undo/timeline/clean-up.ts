// Keeps the store within its budget and its age, and clears it.
import { copyOf, MARK, nodesOf, visitMarked } from "../snapshot/tree";
import { prune, removeEverything, timeBefore, type PruneLimits } from "../store/prune";
import { recordPath } from "../store/record";
import type { Store } from "../store/store";
import { endIfAbandoned, isActive } from "./calls";
import type { Head } from "./head";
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
    const keeps = this.recordsOf([...this.activeIds(), ...(latest && latest.beganAt > since ? [latest.id] : [])]);
    this.prune({ since, bytes: (1 - SPARE_SHARE) * budget, keeps });
  }

  /** Removes all but what the open calls need. */
  clear(): void {
    const calls = this.timeline.calls.map((call) => endIfAbandoned(call, this.store));
    const open = calls.filter(({ state }) => state !== "ended");
    if (open.length === 0) return removeEverything(this.store);
    this.prune({ since: Infinity, bytes: 0, keeps: this.recordsOf(this.activeIds()) });
    this.timeline.rewrite({ calls: open.map((call) => (isActive(call) ? call : { ...call, hasSteps: false })) });
  }

  private prune(limits: PruneLimits): void {
    this.bytesAfterPruning = prune(this.store, hashesIn(this.timeline.head), limits);
    this.timeline.rewrite({ storedBytes: this.bytesAfterPruning });
  }

  private activeIds(): string[] {
    return this.timeline.calls.filter(isActive).map(({ id }) => id);
  }

  /** The paths of the files that hold these rows. */
  private recordsOf(ids: string[]): Set<string> {
    const { steps } = this.timeline;
    const ofSteps = ids.flatMap((id) => steps.ofRow(id)).map(({ number }) => steps.pathOf(number));
    return new Set([...ofSteps, ...ids.map((id) => recordPath(this.store, id))]);
  }
}
