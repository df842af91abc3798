// Takes snapshots: scan, trim to the bounds, then copy what is new.
import { homedir } from "node:os";
import { BOUNDS, BOUNDS_AFTER, trim } from "./bounds";
import { isAbsence } from "../protocol/errors";
import { readFile } from "./disk";
import { Lease } from "./lease";
import { fromEditor, isWithin, toText } from "./paths";
import { RuleCache } from "./rules";
import { Scan, type ScanOptions } from "./scan";
import type { Store } from "./store";
import { find, hashesIn, leaveOut, type Node, type Trees } from "./tree";

export interface Snapshot {
  at: number;
  roots: string[];
  /** Roots that are never walked. */
  refused: string[];
  trees: Trees;
  lease: Lease;
}

export class Snapshots {
  private readonly ruleCache = new RuleCache();
  private lease: Lease | undefined;
  private latest: Trees | undefined;

  constructor(private readonly store: Store) {}

  before(folders: string[], moment: "warm" | "before"): Snapshot {
    const at = Date.now();
    const home = fromEditor(homedir());
    const all = [...new Set(folders.map(fromEditor))].sort();
    const refused = all.filter((root) => isWithin(home, root));
    const roots = all.filter((root) => !refused.includes(root));
    if (all.length === 0) throw new Error("no folder is open");
    if (roots.length === 0)
      throw new Error("undo never covers the home folder or one above it. Open a project's folder");

    const lease = this.currentLease();
    const scan = this.scan(moment, roots);
    const trees: Trees = new Map();
    for (const root of roots) {
      const reached = [...trees.values()].some((tree) => find(tree, root));
      if (!reached) trees.set(root, scan.root(root, this.latest?.get(root)));
    }
    trim(trees, BOUNDS);
    this.copy(trees, lease);
    if (![...trees.values()].some((tree) => tree?.type === "folder")) throw new Error(whyNothing(trees));
    return { at, roots, refused, trees, lease };
  }

  after(before: Snapshot): Snapshot {
    if (!before.lease.renew()) throw new Error("the history was cleared while the command ran");
    const at = Date.now();
    const scan = this.scan("after", before.roots);
    const trees: Trees = new Map([...before.trees].map(([root, tree]) => [root, scan.root(root, tree)]));
    trim(trees, BOUNDS_AFTER);
    this.copy(trees, before.lease);
    return { ...before, at, trees };
  }

  /** Lets go of every copy that neither the latest snapshot nor one of `inUse` names. */
  release(inUse: Snapshot[]): void {
    const roots = [this.latest, ...inUse.map(({ trees }) => trees)].flatMap((trees) => [...(trees?.values() ?? [])]);
    this.lease?.narrow(new Set(roots.flatMap((root) => [...hashesIn(root)])));
  }

  close(): void {
    this.release([]);
    this.lease?.handOn();
  }

  private currentLease(): Lease {
    if (!this.lease?.renew()) {
      this.latest = undefined;
      this.lease = new Lease(this.store);
    }
    if (this.store.suspect) {
      this.store.suspect = false;
      this.latest = undefined;
      this.lease.distrust();
    }
    return this.lease;
  }

  private scan(moment: ScanOptions["moment"], roots: string[]): Scan {
    return new Scan({ moment, roots, storage: fromEditor(this.store.folder), ruleCache: this.ruleCache });
  }

  private copy(trees: Trees, lease: Lease): void {
    for (const [root, tree] of trees) trees.set(root, tree && copy(tree, lease));
    lease.flush();
    this.latest = trees;
  }
}

/** Fills in the nodes that the scan has just made. Those that it shares with earlier snapshots need nothing. */
function copy(node: Node, lease: Lease): Node | undefined {
  if (node.type === "folder" && !node.copied) {
    node.children = node.children.map((child) => copy(child, lease)).filter((child) => child !== undefined);
    node.copied = true;
  } else if (node.type === "file" && !node.hash) {
    let content: Buffer;
    try {
      content = readFile(node.path);
    } catch (error) {
      return isAbsence(error) ? undefined : leaveOut(node, "unreadable");
    }
    node.hash = lease.hold(content);
  }
  return node;
}

function whyNothing(trees: Trees): string {
  const describe = ([root, tree]: [string, Node | undefined]): string =>
    tree?.type === "unseen" && tree.why === "crowded"
      ? `${toText(root)} is over the bounds of a snapshot`
      : `${toText(root)} is not a folder that can be read`;
  return [...trees].map(describe).join("; ");
}
