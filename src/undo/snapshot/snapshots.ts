// Takes snapshots of the workspace: scan, trim to the bounds, copy what is new, and save the trees in the lease.
import { homedir } from "node:os";
import { isAbsence } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import { isDiskFull, MAX_FILE_BYTES, readFile } from "../disk";
import { fromCaller, toText } from "../paths";
import type { Store } from "../store/store";
import { boundsFor, trim } from "./bounds";
import { IgnoreRuleCache } from "./ignore-rules";
import { Lease } from "./lease";
import { NamedScan, scanNamed } from "./named";
import { Scan, type ScanOptions } from "./scan";
import { findNearest, folderNode, hashesIn, skipped, type TreeNode, type Trees } from "./tree";
import { Watcher, type WatchedChanges } from "./watcher";

export interface Snapshot {
  roots: string[];
  /** The workspace folders that are never covered: the home folder, and those above it. */
  refused: string[];
  /** A tree for each root that no other tree reaches. */
  trees: Trees;
  /** The watcher's round. A snapshot that starts from this one needs the changes that were reported after it. */
  round: number;
  /** False if every path was looked at, and true if the watcher said which paths to look at. */
  usedWatcher: boolean;
}

/** Splits a caller's workspace folders. Throws if none can be covered. */
export function coveredRoots(folders: string[]): Pick<Snapshot, "roots" | "refused"> {
  const home = fromCaller(homedir());
  const all = [...new Set(folders.map(fromCaller))].sort();
  const roots = all.filter((root) => !isWithin(home, root));
  if (all.length === 0) throw new Error("no folder is open");
  if (roots.length === 0) throw new Error("undo never covers the home folder or one above it. Open a project's folder");
  return { roots, refused: all.filter((root) => !roots.includes(root)) };
}

export class Snapshots {
  private readonly ruleCache = new IgnoreRuleCache();
  private readonly watcher: Watcher;
  private lease: Lease | undefined;
  /** Where the next snapshot starts from, and its line in the lease. */
  private latest: (Snapshot & { line: number }) | undefined;
  private latestNamed: Trees = new Map();

  /** `onWalk` is told of each snapshot that looked at every path. */
  constructor(
    private readonly store: Store,
    private readonly onWalk: (snapshot: Snapshot) => void,
  ) {
    this.watcher = new Watcher(store.folder);
  }

  /** The snapshot before a command. The `named` paths are looked at, whatever the watcher says. */
  async before(
    scope: Pick<Snapshot, "roots" | "refused">,
    purpose: "warm" | "before",
    named: string[],
  ): Promise<Snapshot> {
    const earlier = this.reusableTrees();
    await this.watcher.catchUp(this.latest?.trees);
    const changes =
      purpose === "before" && this.latest ? this.watcher.changesSince(this.latest.round, named) : undefined;
    return this.takeBefore(scope, purpose, earlier, changes);
  }

  /** The snapshot after a command. It skips the same folders as `before`. */
  async after(before: Snapshot, named: string[], mayUseWatcher: boolean): Promise<Snapshot> {
    this.renewLease();
    await this.watcher.catchUp(this.latest?.trees);
    const changes = mayUseWatcher ? this.watcher.changesSince(before.round, named) : undefined;
    const scan = this.scan("after", before.roots, changes);
    const trees: Trees = new Map([...before.trees].map(([root, tree]) => [root, scan.tree(root, tree)]));
    trim(trees, boundsFor(before.trees, "after"));
    // It keeps the round of `before`, so that the next snapshot visits the changed folders again, with their new rules.
    return this.finish({ ...before, trees, usedWatcher: !!changes });
  }

  covers(roots: string[]): boolean {
    return this.latest?.roots.join("\0") === roots.join("\0");
  }

  /** Whether `walkAll` would start the watcher, and so make the next snapshot quick. */
  get needsWatcher(): boolean {
    return this.watcher.wants(this.latest?.trees) && !this.watcher.isActive;
  }

  /** Brings the latest snapshot up to date by looking at every path. */
  async walkAll(): Promise<void> {
    this.renewLease();
    await this.watcher.catchUp(this.latest?.trees);
    if (this.latest) this.takeBefore(this.latest, "before", this.latest.trees, undefined);
  }

  /** Scans, and does not copy, what a snapshot skips of the paths that a command names. */
  scanNamed(paths: string[], { trees, roots }: Snapshot): Trees {
    return scanNamed(paths, trees, roots, this.namedScan(roots), this.latestNamed);
  }

  namedScan(roots: string[]): NamedScan {
    return new NamedScan(this.scan("named", roots, undefined));
  }

  /** Copies the files of trees that `scanNamed` or `namedScan` made. Returns their line in the lease. */
  copyNamed(trees: Trees): number | undefined {
    if (trees.size === 0) return undefined;
    this.copy(trees);
    this.latestNamed = trees;
    return this.lease?.save("named", trees);
  }

  /** Keeps the latest snapshot at `path` for as long as a command runs. Returns its line in that file. */
  keepLatest(path: string): number {
    if (!this.lease || !this.latest) throw new Error("there is no snapshot to keep");
    this.lease.linkTo(path);
    return this.latest.line;
  }

  /** Starts a new lease with only the latest snapshot in it, so that pruning can remove the copies of older ones. */
  replaceLease(): void {
    const old = this.lease;
    if (!old?.renew() || !this.latest) return;
    this.lease = new Lease(this.store);
    this.latest.line = this.lease.save("workspace", this.latest.trees);
    this.latestNamed = new Map();
    // If the store was cleared meanwhile, the new lease names copies that are gone.
    if (!old.renew()) this.lease.remove();
    old.remove();
  }

  close(): void {
    this.watcher.close();
    this.lease?.close();
  }

  private forgetLatest(): void {
    this.latest = undefined;
    this.latestNamed = new Map();
  }

  /** Makes sure of a lease. Without one, the copies of the latest snapshot may be gone, so that snapshot is dropped. */
  private renewLease(): Lease {
    if (!this.lease?.renew()) {
      this.forgetLatest();
      return (this.lease = new Lease(this.store));
    }
    if (this.latest && this.lease.hasOutgrown(this.latest.trees)) this.replaceLease();
    return this.lease;
  }

  /** The trees whose hashes a snapshot before a command may reuse. The first time, those of an earlier process. */
  private reusableTrees(): Trees | undefined {
    const isFirst = !this.lease;
    const lease = this.renewLease();
    const trees = isFirst ? lease.inherit() : this.latest?.trees;
    // One copy stands for all: this notices that someone has removed the copies and left the leases.
    const [sample] = hashesIn([...(trees?.values() ?? [])][0]);
    if (!this.store.hasLostCopy && (sample === undefined || this.store.sizeOf(sample) !== undefined)) return trees;
    this.forgetLatest();
    this.store.hasLostCopy = false;
    return undefined;
  }

  private takeBefore(
    { roots, refused }: Pick<Snapshot, "roots" | "refused">,
    purpose: "warm" | "before",
    earlier: Trees | undefined,
    changes: WatchedChanges | undefined,
  ): Snapshot {
    const scan = this.scan(purpose, roots, changes);
    const trees: Trees = new Map();
    for (const root of roots) {
      if (findNearest(trees, root)?.path !== root) trees.set(root, scan.tree(root, earlier?.get(root)));
    }
    trim(trees, boundsFor(trees, "before"));
    if (![...trees.values()].some((tree) => tree?.type === "folder")) throw new Error(whyNothingIsCovered(trees));
    return this.finish({ roots, refused, trees, round: this.watcher.round, usedWatcher: !!changes });
  }

  private finish(snapshot: Snapshot): Snapshot {
    if (!this.lease) throw new Error("there is no lease");
    this.copy(snapshot.trees);
    this.latest = { ...snapshot, line: this.lease.save("workspace", snapshot.trees) };
    if (!snapshot.usedWatcher) this.onWalk(snapshot);
    return snapshot;
  }

  private scan(purpose: ScanOptions["purpose"], roots: string[], changes: WatchedChanges | undefined): Scan {
    return new Scan({ purpose, roots, storage: fromCaller(this.store.folder), ruleCache: this.ruleCache, changes });
  }

  private copy(trees: Trees): void {
    for (const [top, tree] of trees) trees.set(top, tree && this.copyNode(tree));
  }

  /** Gives a hash to the files that the scan has just found. The nodes that it reused have one already. */
  private copyNode(node: TreeNode): TreeNode | undefined {
    if (node.type === "folder" && !node.copied) {
      const children = node.children.map((child) => this.copyNode(child)).filter((child) => child !== undefined);
      return folderNode(node.path, node.stamp, children, node.rules);
    }
    if (node.type !== "file" || node.hash) return node;
    let content: Buffer | undefined;
    try {
      if (node.stamp.size > MAX_FILE_BYTES) node.hash = this.store.putLargeFile(node.path);
      else content = readFile(node.path);
    } catch (error) {
      // A large file for which the disk has no room is left out. The rest of the snapshot may still fit.
      return isAbsence(error) ? undefined : skipped(node, isDiskFull(error) ? "large" : "unreadable");
    }
    if (content) node.hash = this.store.put(content);
    return node;
  }
}

function whyNothingIsCovered(trees: Trees): string {
  const describe = ([root, tree]: [string, TreeNode | undefined]): string =>
    tree?.type === "skipped" && tree.reason === "overLimit"
      ? `${toText(root)} is too large for a snapshot`
      : `${toText(root)} is not a folder that can be read`;
  return [...trees].map(describe).join("; ");
}
