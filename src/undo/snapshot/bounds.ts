// The limits on a snapshot's size, and how a snapshot is cut down to them before anything is copied.
import { bytesIn, filesIn, folderNode, skipped, totalOf } from "./tree";
import type { FolderNode, SkipReason, TreeNode, Trees } from "./tree";

interface Bounds {
  files: number;
  bytes: number;
}

/** Bounds on one folder. A folder that is over them is skipped, for this reason. */
export interface FolderBounds extends Bounds {
  reason: SkipReason;
}

export const MAX_FILES = 250_000;
const MIN_BYTES = 500 * 2 ** 20;
const BYTES_PER_FILE = 10 * 2 ** 10;

export const SMALL_IGNORED_FOLDER: FolderBounds = { files: 1000, bytes: 20 * 2 ** 20, reason: "ignored" };
export const NEW_FOLDER: FolderBounds = { files: 5000, bytes: Infinity, reason: "new" };

/** After a command there is room for as much again, so that what it adds does not push out what it changed. */
export function boundsFor(trees: Trees, moment: "before" | "after"): Bounds {
  const factor = moment === "after" ? 2 : 1;
  const bytes = Math.max(MIN_BYTES, BYTES_PER_FILE * Math.min(totalOf(trees, filesIn), MAX_FILES));
  return { files: factor * MAX_FILES, bytes: factor * bytes };
}

/** A subfolder is skipped in place of its parent only if this many of its size would remove the excess. */
const MAX_SUBFOLDERS = 100;

type Measure = (node: TreeNode) => number;

function largestFolder(nodes: Iterable<TreeNode | undefined>, measure: Measure): FolderNode | undefined {
  let found: FolderNode | undefined;
  for (const node of nodes) if (node?.type === "folder" && (!found || measure(node) > measure(found))) found = node;
  return found;
}

/**
 * Skips `folder`, or only its largest subfolder. The subfolder is chosen if it is most of the folder (`data/raw`, not
 * `data`), or if skipping a few like it lets most of the folder stay (some packages, not all of `packages`).
 */
function shrink(folder: FolderNode, excess: number, measure: Measure, isRoot: boolean): TreeNode {
  const part = largestFolder(folder.children, measure);
  const half = measure(folder) / 2;
  const enough = isRoot ? 1 : excess < half ? excess / MAX_SUBFOLDERS : half;
  if (!part || measure(part) < enough) return skipped(folder, "overLimit");
  const children = folder.children.map((child) => (child === part ? shrink(part, excess, measure, false) : child));
  return folderNode(folder.path, folder.stamp, children, folder.rules);
}

/** Skips the largest folders until the trees fit. */
export function trim(trees: Trees, bounds: Bounds): void {
  for (const [measure, limit] of [
    [filesIn, bounds.files],
    [bytesIn, bounds.bytes],
  ] as const) {
    for (;;) {
      const excess = totalOf(trees, measure) - limit;
      const root = largestFolder(trees.values(), measure);
      if (excess <= 0 || !root) break;
      trees.set(root.path, shrink(root, excess, measure, true));
    }
  }
}
