// The difference between two snapshots: what can be undone, and what cannot.
import { sameState, type Entry } from "./record";
import { byPath, sameStamp, stateOf, type File, type Node, type Trees, type Unseen } from "./tree";

/** A path that one of the snapshots, or both, did not hold. */
export interface Gap {
  path: string;
  why: Unseen["why"];
  /** As far as the path's own stamp tells, which says little of the depths of a folder. */
  change: "added" | "changed" | "removed" | undefined;
}

export interface Difference {
  /** A folder comes before what is in it. */
  entries: Entry[];
  gaps: Gap[];
  /** Folders whose repository's HEAD moved. */
  moved: string[];
  /** Files whose inode is new to their path, and the inodes that left one. A move shows in both. */
  arrived: File[];
  departed: Set<number>;
}

export function compare(before: Trees, after: Trees): Difference {
  const difference: Difference = { entries: [], gaps: [], moved: [], arrived: [], departed: new Set() };
  for (const [root, tree] of before) if (after.has(root)) visit(root, tree, after.get(root), difference);
  return difference;
}

function visit(path: string, before: Node | undefined, after: Node | undefined, difference: Difference): void {
  // An unseen node is never shared, so no gap hides in a part that both snapshots share.
  if (before === after) return;
  if (before?.type === "unseen") return void difference.gaps.push(gap(before, before, after));
  if (after?.type === "unseen") return void difference.gaps.push(gap(after, before, after));

  const entry = { path, before: stateOf(before), after: stateOf(after) };
  if (!sameState(entry.before, entry.after)) difference.entries.push(entry);
  if (before?.stamp.ino !== after?.stamp.ino) {
    if (before) difference.departed.add(before.stamp.ino);
    if (after?.type === "file" && !sameState(entry.before, entry.after)) difference.arrived.push(after);
  }
  if (before?.type !== "folder" && after?.type !== "folder") return;
  if (
    before?.type === "folder" &&
    after?.type === "folder" &&
    before.head &&
    after.head &&
    before.head !== after.head
  ) {
    difference.moved.push(path);
  }
  const [old, current] = [byPath(before), byPath(after)];
  const differing = [...new Set([...old.keys(), ...current.keys()])].filter((key) => old.get(key) !== current.get(key));
  for (const child of differing.sort()) visit(child, old.get(child), current.get(child), difference);
}

function gap({ path, why }: Unseen, before: Node | undefined, after: Node | undefined): Gap {
  if (!before || !after) return { path, why, change: before ? "removed" : "added" };
  return { path, why, change: sameStamp(before.stamp, after.stamp) ? undefined : "changed" };
}
