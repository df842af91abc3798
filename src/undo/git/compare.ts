// What changed in each repository between two snapshots.
import { attempt } from "../../files/errors";
import { distinct, groupBy } from "../lists";
import type { GitChange, PathChange, RepositoryChange } from "../store/record";
import type { Copy, Store } from "../store/store";
import { isDamage } from "./files";
import { Git } from "./run";
import { checkoutOf, readIndex, type GitState, type Refs } from "./state";

const NO_CHECKOUT = { head: "", commit: "" };

/** Refs that follow another repository. One that was deleted comes back, and otherwise they stay as they are. */
const FOLLOWS_REMOTE = /^refs\/(remotes|prefetch)\//;

function changesBetween(before: Map<string, string>, after: Map<string, string>): GitChange[] {
  return distinct([...before.keys(), ...after.keys()])
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({ name, before: before.get(name) ?? "", after: after.get(name) ?? "" }));
}

export class GitComparer {
  /** The index that was read last, which is usually the next comparison's first. */
  private lastIndex: { hash: string; entries: Map<string, string> } | undefined;

  constructor(private readonly store: Store) {}

  /** `entries` are the changes to git's own files. */
  compare(before: GitState[], after: GitState[], entries: PathChange[], roots: string[]): RepositoryChange[] {
    const entriesByTop = groupBy(entries, ({ git }) => git?.top);
    // Worktrees share their refs. A change to one is recorded once.
    const recorded = new Set<string>();
    return distinct([...before, ...after].map(({ repository }) => repository.top)).flatMap((top) => {
      const [was, now] = [before, after].map((states) => states.find(({ repository }) => repository.top === top));
      const own = entriesByTop.get(top) ?? [];
      const isComparable = was && now && was.identity === now.identity && was.problem === now.problem;
      const change = isComparable && attempt(() => this.byPlumbing(was, now, recorded, roots));
      if (change) {
        const hasChanged = change.changes.length > 0 || own.some(({ git }) => git?.role === "state") || isDamage(own);
        return hasChanged ? change : [];
      }
      if (own.every(({ git }) => git?.role === "note")) return [];
      const whole = !was ? "added" : !now ? "removed" : "changed";
      return { top, changes: [], before: NO_CHECKOUT, after: NO_CHECKOUT, whole } as const satisfies RepositoryChange;
    });
  }

  /** Throws if git could not read one of the states. */
  private byPlumbing(before: GitState, after: GitState, recorded: Set<string>, roots: string[]): RepositoryChange {
    const { top, commonDir } = after.repository;
    const was = this.refsOf(before);
    const now = after.refs?.hash === before.refs?.hash ? was : this.refsOf(after);
    const isOurs = ({ name, after }: GitChange): boolean => {
      if (FOLLOWS_REMOTE.test(name) && after) return false;
      const isAnotherWorktrees = was.elsewhere.includes(name) && now.elsewhere.includes(name);
      return name === "HEAD" || (!isAnotherWorktrees && !recorded.has(`${commonDir} ${name}`));
    };
    const valuesOf = ({ values }: Refs): Map<string, string> => new Map(Object.entries(values));
    const refs = was === now ? [] : changesBetween(valuesOf(was), valuesOf(now)).filter(isOurs);
    for (const { name } of refs) recorded.add(`${commonDir} ${name}`);
    // Git rewrites its index to refresh cached file times, so only the entries tell whether anything changed.
    const indexOf = ({ index }: GitState): Map<string, string> => this.indexOf(index, new Git(after.repository, roots));
    const index = before.index?.hash === after.index?.hash ? [] : changesBetween(indexOf(before), indexOf(after));
    return {
      top,
      changes: [...refs, ...index],
      before: checkoutOf((name) => was.values[name]),
      after: checkoutOf((name) => now.values[name]),
    };
  }

  private refsOf({ refs, problem }: GitState): Refs {
    const json = refs && this.store.get(refs);
    if (!json) throw new Error(problem);
    return JSON.parse(json.toString()) as Refs;
  }

  private indexOf(copy: Copy | undefined, git: Git): Map<string, string> {
    if (!copy) return new Map();
    if (this.lastIndex?.hash === copy.hash) return this.lastIndex.entries;
    const isIntact = this.store.verifyOrDiscard(copy);
    if (!isIntact) throw new Error("the saved copy of the index is missing");
    this.lastIndex = { hash: copy.hash, entries: this.store.withFileOf(copy, (file) => readIndex(git, file)) };
    return this.lastIndex.entries;
  }
}
