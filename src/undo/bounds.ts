// Keeps a snapshot within its bounds, before anything is copied.
import { bytesIn, filesIn, leaveOut, type Folder, type Node, type Trees } from "./tree";

export interface Bounds {
  files: number;
  bytes: number;
}

export const BOUNDS: Bounds = { files: 50_000, bytes: 500 * 2 ** 20 };

/** After a command there is room for as much again, so that what it adds does not push out what it changed. */
export const BOUNDS_AFTER: Bounds = { files: 2 * BOUNDS.files, bytes: 2 * BOUNDS.bytes };

export const MAX_NEW_FOLDER_FILES = 5000;

const MAX_PARTS = 100;

type Measure = (node: Node) => number;

const sum = (nodes: Node[], measure: Measure): number => nodes.reduce((total, node) => total + measure(node), 0);

function largest(nodes: Node[], measure: Measure): Folder | undefined {
  let found: Folder | undefined;
  for (const node of nodes) if (node.type === "folder" && (!found || measure(node) > measure(found))) found = node;
  return found;
}

/**
 * Leaves out `folder`, or only its largest subfolder: where that is most of it (`data/raw`, not `data`), or where a few
 * such will do and most of the folder can stay (some packages, not all `packages`).
 */
function shrink(folder: Folder, excess: number, measure: Measure, isRoot: boolean): Node {
  const part = largest(folder.children, measure);
  const half = measure(folder) / 2;
  const enough = isRoot ? 1 : excess < half ? excess / MAX_PARTS : half;
  if (!part || measure(part) < enough) {
    return leaveOut(folder, "crowded");
  }
  const children = folder.children.map((child) => (child === part ? shrink(part, excess, measure, false) : child));
  return { ...folder, children, files: sum(children, filesIn), bytes: sum(children, bytesIn) };
}

/** Leaves out the largest folders until the trees fit. */
export function trim(trees: Trees, bounds: Bounds): void {
  for (const [measure, limit] of [
    [filesIn, bounds.files],
    [bytesIn, bounds.bytes],
  ] as const) {
    for (;;) {
      const roots = [...trees.values()].filter((root) => root !== undefined);
      const excess = sum(roots, measure) - limit;
      const root = largest(roots, measure);
      if (excess <= 0 || !root) break;
      trees.set(root.path, shrink(root, excess, measure, true));
    }
  }
}
