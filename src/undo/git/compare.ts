// What changed in each repository between two snapshots.
import { attempt } from "../../files/errors";
import { distinct, groupBy } from "../lists";
import { wholeChange, type GitChange, type PathChange, type RepositoryChange } from "../store/record";
import type { Copy, Store } from "../store/store";
import { isIndexEntry } from "./describe";
import { needsFilesBack } from "./files";
import { Git } from "./run";
import { branchOf, checkoutOf, readIndex, type GitState, type Refs } from "./state";

/** Refs that follow another repository. One that was deleted comes back, and otherwise they stay as they are. */
const FOLLOWS_REMOTE = /^refs\/(remotes|prefetch)\//;

function changesBetween(before: Map<string, string>, after: Map<string, string>): GitChange[] {
  return distinct([...before.keys(), ...after.keys()])
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({ name, before: before.get(name) ?? "", after: after.get(name) ?? "" }));
}

/** Worktrees share their refs. A ref's change stays with the one that has it checked out, or else with the first. */
function giveSharedRefsToOne(worktrees: { commonDir: string; change: RepositoryChange }[]): void {
  for (const group of groupBy(worktrees, ({ commonDir }) => commonDir).values()) {
    const owners = new Map<string | undefined, RepositoryChange>();
    for (const { change } of group)
      for (const { head } of [change.before, change.after]) owners.set(branchOf(head), change);
    for (const { change } of group) {
      const shared = change.changes.filter((one) => one.name !== "HEAD" && !isIndexEntry(one));
      for (const { name } of shared) if (!owners.has(name)) owners.set(name, change);
      change.changes = change.changes.filter(({ name }) => (owners.get(name) ?? change) === change);
    }
  }
}

export class GitComparer {
  /** The index that was read last, which is usually the next comparison's first. */
  private lastIndex: { hash: string; entries: Map<string, string> } | undefined;

  constructor(private readonly store: Store) {}

  /** `entries` are the changes to git's own files. */
  compare(before: GitState[], after: GitState[], entries: PathChange[], roots: string[]): RepositoryChange[] {
    const entriesByTop = groupBy(entries, ({ git }) => git?.top);
    const pairs = distinct([...before, ...after].map(({ repository }) => repository.top)).map((top) => {
      const [was, now] = [before, after].map((states) => states.find(({ repository }) => repository.top === top));
      const isSame = was && now && was.identity === now.identity && was.repository.gitDir === now.repository.gitDir;
      const change =
        isSame && was.problem === now.problem ? attempt(() => this.byPlumbing(was, now, roots)) : undefined;
      return { top, was, now, change };
    });
    giveSharedRefsToOne(
      pairs.flatMap(({ now, change }) => (now && change ? { commonDir: now.repository.commonDir, change } : [])),
    );
    return pairs.flatMap(({ top, was, now, change }) => {
      const own = entriesByTop.get(top) ?? [];
      if (change) return change.changes.length > 0 || needsFilesBack(own) ? change : [];
      // If git could read the refs and still cannot compare, the index is damaged.
      const counts = ({ path, git }: PathChange): boolean =>
        git?.role !== "note" || (!!was?.refs && path.endsWith("/index"));
      if (!own.some(counts)) return [];
      return wholeChange(top, !was ? "added" : !now ? "removed" : "changed");
    });
  }

  /** Throws if git could not read one of the states. */
  private byPlumbing(before: GitState, after: GitState, roots: string[]): RepositoryChange {
    const { top } = after.repository;
    const was = this.refsOf(before);
    const now = after.refs?.hash === before.refs?.hash ? was : this.refsOf(after);
    const isOurs = ({ name, after }: GitChange): boolean => {
      if (FOLLOWS_REMOTE.test(name) && after) return false;
      return !was.elsewhere.includes(name) || !now.elsewhere.includes(name);
    };
    const valuesOf = ({ values }: Refs): Map<string, string> => new Map(Object.entries(values));
    const refs = was === now ? [] : changesBetween(valuesOf(was), valuesOf(now)).filter(isOurs);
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
