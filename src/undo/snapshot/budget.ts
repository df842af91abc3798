// How much the store may hold, and what is left out of a snapshot that does not fit.
import { statfsSync } from "node:fs";
import { attempt } from "../../files/errors";
import { isWithin, parentsOf } from "../../files/path-names";
import type { LeftOut } from "../../protocol/undo";
import { nameOf, toText } from "../paths";
import { MAX_FILES } from "./scan";
import { bytesIn, folderNode, largestIn, MARK, marksOf, nodesOf, visitMarked } from "./tree";
import type { TreeNode, Trees } from "./tree";

export const BYTES_IN_GB = 2 ** 30;

/** A file is left out by itself only if this many of its size would remove the excess. Otherwise its folder is. */
const MAX_SINGLE_FILES = 100;

/** The setting, or a quarter of what the disk would have free without the store if that is less. */
export function budgetOf(settingBytes: number, storage: string, storedBytes: number): number {
  for (const folder of [storage, ...parentsOf(storage).reverse()]) {
    const disk = attempt(() => statfsSync(folder));
    if (disk) return Math.min(settingBytes, (disk.bavail * disk.bsize + storedBytes) / 4);
  }
  return settingBytes;
}

const largestBy = (nodes: TreeNode[], measure: (node: TreeNode) => number): TreeNode =>
  nodes.reduce((a, b) => (measure(b) > measure(a) ? b : a));

/** The largest file, or if that would hardly help, the deepest folder that holds the excess or most of its parent. */
function nextToLeaveOut(nodes: TreeNode[], excess: number): TreeNode {
  let file = largestBy(nodes, largestIn);
  while (file.type === "folder") file = largestBy(file.children, largestIn);
  if (bytesIn(file) * MAX_SINGLE_FILES >= excess) return file;
  let folder = largestBy(nodes, bytesIn);
  for (let isTop = true; folder.type === "folder"; isTop = false) {
    const part = largestBy(folder.children, bytesIn);
    if (bytesIn(part) < (isTop ? excess / MAX_SINGLE_FILES : Math.min(excess, folder.bytes / 2))) break;
    folder = part;
  }
  return folder;
}

function without(nodes: TreeNode[], gone: TreeNode): TreeNode[] {
  return nodes.flatMap((node) => {
    if (node === gone) return [];
    const holdsIt = node.type === "folder" && isWithin(gone.path, node.path);
    return holdsIt ? folderNode(node.path, node.stamp, without(node.children, gone)) : node;
  });
}

/** The files and folders to leave out so that the rest takes at most `limit` bytes, largest first. */
export function overBudget(trees: TreeNode[], limit: number): string[] {
  const paths: string[] = [];
  for (let rest = trees; ;) {
    const excess = rest.reduce((total, node) => total + bytesIn(node), 0) - limit;
    if (excess <= 0) return paths;
    const node = nextToLeaveOut(rest, excess);
    paths.push(node.path);
    rest = without(rest, node);
  }
}

const TOO_LARGE = "does not fit in Undo's budget, which bashMcp.undoSizeGB sets";
const NOT_COPIED = "has not been copied yet";
const SKIPPED = {
  unreadable: "cannot be read",
  tooMany: `would bring the number of files over ${MAX_FILES.toLocaleString("en")}`,
};

/** All that the trees do not cover, apart from what a build makes again. `areCopied` is false for trees just scanned. */
export function leftOutOf(trees: Trees, tooLarge: Set<string>, roots: string[], areCopied: boolean): LeftOut[] {
  const found: LeftOut[] = [];
  const add = ({ path }: TreeNode, why: string): false => {
    found.push({ path: toText(path), name: nameOf(path, roots), why });
    return false;
  };
  visitMarked(nodesOf(trees), MARK.uncopied | MARK.skipped, (node) => {
    if (tooLarge.has(node.path)) return add(node, TOO_LARGE);
    if (node.type === "file" && areCopied && marksOf(node) & MARK.uncopied) return add(node, NOT_COPIED);
    if (node.type === "skipped" && (node.reason === "unreadable" || node.reason === "tooMany"))
      return add(node, SKIPPED[node.reason]);
    return true;
  });
  return found;
}
