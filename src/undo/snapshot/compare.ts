// The difference between two snapshots: what can be undone, and what cannot.
import { dirname } from "node:path";
import { sameState, type PathChange } from "../store/record";
import { childrenByPath, copyOf, findNode, inodeOf, sameInode, sameStamp, stateOf } from "./tree";
import type { SkipReason, TreeNode, Trees } from "./tree";

export interface Change {
  entry: PathChange;
  /** When the path last changed, by the disk's times. For a removal, that is when its folder last changed. */
  at: number;
  /** The file that is there now, if its inode is new to the path. */
  arrived?: TreeNode;
  /** Whether that file was moved here from a covered place, with other content than the snapshot had of it. */
  wasEditedAndMoved?: boolean;
}

/** A change to a path of which there is no copy from before. */
export interface Gap {
  path: string;
  reason: SkipReason | "leftOut";
  change: "added" | "changed" | "shrunk" | "removed";
  at: number;
}

export class Difference {
  readonly changes: Change[] = [];
  readonly gaps: Gap[] = [];
  /** The files and folders that left a path. A move shows here, and in the `arrived` of a change. */
  readonly departed: TreeNode[] = [];
  private readonly arrivedFolders: TreeNode[] = [];

  /** A tree that only one of the snapshots has is not compared. */
  constructor(before: Trees, after: Trees) {
    for (const [top, tree] of after) {
      const earlier = before.has(top) ? before.get(top) : findNode(before, top);
      if (before.has(top) || (earlier && earlier.type !== "skipped")) this.add(top, earlier, tree, 0, Date.now());
    }
  }

  /** `movedAt` is when a folder above was put in its place, and `parentAt` when the nearest one last changed. */
  add(path: string, before: TreeNode | undefined, after: TreeNode | undefined, movedAt = 0, parentAt = 0): void {
    if (before === after) return;
    const at = Math.max(movedAt, after?.stamp.ctimeMs ?? parentAt);
    const isReplaced = !before || !after || !sameInode(before.stamp, after.stamp);
    if (before && isReplaced) this.departed.push(before);
    if (after?.type === "folder" && isReplaced) this.arrivedFolders.push(after);
    if (before?.type === "skipped") return this.addGap(before.reason, before, after, at);
    if (after?.type === "skipped") return this.addGap(after.reason, before, after, at);

    const entry = { path, before: stateOf(before), after: stateOf(after) };
    if (entry.before.type === "leftOut" || (entry.after.type === "leftOut" && !before)) {
      this.addGap("leftOut", before, after, at);
    } else if (!sameState(entry.before, entry.after)) {
      this.changes.push({ entry, at, arrived: isReplaced && after?.type === "file" ? after : undefined });
    }
    if (before?.type !== "folder" && after?.type !== "folder") return;
    const [current, placedAt] = [childrenByPath(after), isReplaced ? at : movedAt];
    for (const child of before?.type === "folder" ? before.children : []) {
      this.add(child.path, child, current.get(child.path), placedAt, at);
      current.delete(child.path);
    }
    for (const child of current.values()) this.add(child.path, undefined, child, placedAt, at);
  }

  /** Gives each change whose file came from another covered path its `movedFrom`. */
  noteMoves(): void {
    const arrivals = this.changes.filter(({ arrived }) => arrived);
    const origins = new Map(arrivals.length > 0 ? this.departed.map((node) => [inodeOf(node.stamp), node]) : []);
    const moved = this.arrivedFolders.filter(({ stamp }) => origins.has(inodeOf(stamp)));
    const movedFolders = new Set(moved.map(({ path }) => path));
    for (const change of arrivals) {
      const { entry, arrived } = change;
      const origin = arrived && origins.get(inodeOf(arrived.stamp));
      if (origin?.type === "file" && origin.hash) entry.movedFrom = origin.path;
      change.wasEditedAndMoved = origin
        ? copyOf(origin)?.hash !== copyOf(arrived)?.hash
        : movedFolders.has(dirname(entry.path));
    }
  }

  private addGap(reason: Gap["reason"], before: TreeNode | undefined, after: TreeNode | undefined, at: number): void {
    const path = (before ?? after)?.path ?? "";
    if (reason === "other" || (before && after && sameStamp(before.stamp, after.stamp))) return;
    if (!before || !after) this.gaps.push({ path, reason, change: before ? "removed" : "added", at });
    else this.gaps.push({ path, reason, change: after.stamp.size < before.stamp.size ? "shrunk" : "changed", at });
  }
}
