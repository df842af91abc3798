// A snapshot in memory. Snapshots share the nodes that did not change, so a finished node is never modified.
import type { Stats } from "node:fs";
import { CLOCK_TICK_MS } from "../../files/disk";
import { isWithin } from "../../files/path-names";
import { LARGE_BYTES, modeOf } from "../disk";
import { isInGitFolder } from "../paths";
import { ABSENT, type PathState } from "../store/record";
import { roomFor, type Copy } from "../store/store";

/** The coarsest file times in common use, which are FAT's. */
const COARSE_TICK_MS = 2000;

/** What `lstat` said about a path. While it says the same, a settled path need not be read again. */
export interface Stamp {
  mode: number;
  size: number;
  ino: number;
  mtimeMs: number;
  ctimeMs: number;
  birthtimeMs: number;
  /** False if the path had only just changed, so that another change might leave the same times. */
  settled: boolean;
  /** Whether it is a file with other names, through which it can change with no event in its own folder. */
  hardLinked: boolean;
}

interface BaseNode {
  path: string;
  stamp: Stamp;
}

export interface FileNode extends BaseNode {
  type: "file";
  /** Empty if there is no copy: the file is left out, or the scan has only just found it. */
  hash: string;
}

interface LinkNode extends BaseNode {
  type: "link";
  target: string;
}

export interface FolderNode extends BaseNode {
  type: "folder";
  children: TreeNode[];
  /** For all the files below it: how many they are, the room that they take, and the room that the largest takes. */
  files: number;
  bytes: number;
  largest: number;
  /** The marks of the folder itself, and of all that is below it. */
  marks: number;
}

/**
 * Why a snapshot does not look into something.
 * - `rebuilt`: a build or an install makes it again. `tooMany`: a folder with more files than fit in memory.
 * - `special`: a pipe, a socket or a device.
 * - `other`: our own folder, or the top of another tree.
 */
export const SKIP_REASONS = ["rebuilt", "tooMany", "special", "unreadable", "other"] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

export interface SkippedNode extends BaseNode {
  type: "skipped";
  reason: SkipReason;
}

export type TreeNode = FileNode | LinkNode | FolderNode | SkippedNode;

/** Trees by the path of their top. Undefined means that nothing is at that path. */
export type Trees = Map<string, TreeNode | undefined>;

/** Bits that let a search pass over the folders that hold nothing of a kind. */
export const MARK = {
  copied: 1,
  uncopied: 2,
  skipped: 4,
  /** A `.git`. */
  git: 8,
  /** It can change with no event for a watcher: through another name, or, as a large database may, a memory map. */
  unwatched: 16,
  /** Something that is named HEAD, as in a bare repository. */
  head: 32,
};

/** When a later change to a path can no longer leave its times as they are. */
export const settlesAt = ({ ctimeMs }: Stamp | Stats): number =>
  ctimeMs + (ctimeMs % 10 === 0 ? COARSE_TICK_MS : CLOCK_TICK_MS);

/** `now` is a time before the call of `lstat`. */
export function stampOf(stats: Stats, now: number): Stamp {
  const { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs } = stats;
  const hardLinked = stats.nlink > 1 && stats.isFile();
  return { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs, settled: settlesAt(stats) < now, hardLinked };
}

export const sameStamp = (a: Stamp, b: Stamp | Stats): boolean =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.mode === b.mode;

/** The same for a file or a folder as long as it exists, wherever it is moved. A file system reuses inode numbers. */
export const inodeOf = ({ ino, birthtimeMs }: Stamp | Stats): string => `${ino} ${birthtimeMs}`;

export const sameInode = (a: Stamp, b: Stamp | Stats): boolean => a.ino === b.ino && a.birthtimeMs === b.birthtimeMs;

export const filesIn = (node: TreeNode): number =>
  node.type === "folder" ? node.files : node.type === "skipped" ? 0 : 1;

export const bytesIn = (node: TreeNode): number =>
  node.type === "folder" ? node.bytes : node.type === "file" ? roomFor(node.stamp.size) : 0;

export const largestIn = (node: TreeNode): number => (node.type === "folder" ? node.largest : bytesIn(node));

const gitMark = (path: string): number =>
  path.endsWith("/.git") ? MARK.git : path.endsWith("/HEAD") && !isInGitFolder(path) ? MARK.head : 0;

export function marksOf(node: TreeNode): number {
  if (node.type === "folder") return node.marks;
  if (node.type === "skipped") return MARK.skipped | MARK.unwatched;
  if (node.type === "link") return gitMark(node.path);
  const isUnwatched = node.stamp.hardLinked || node.stamp.size >= LARGE_BYTES;
  return (node.hash ? MARK.copied : MARK.uncopied) | (isUnwatched ? MARK.unwatched : 0) | gitMark(node.path);
}

export const nodesOf = (trees: Trees): TreeNode[] => [...trees.values()].filter((tree) => tree !== undefined);

export const totalOf = (trees: Trees, measure: (node: TreeNode) => number): number =>
  nodesOf(trees).reduce((total, tree) => total + measure(tree), 0);

export function folderNode(path: string, stamp: Stamp, children: TreeNode[]): FolderNode {
  const folder: FolderNode = { type: "folder", path, stamp, children, files: 0, bytes: 0, largest: 0, marks: 0 };
  folder.marks = gitMark(path);
  for (const child of children) {
    folder.files += filesIn(child);
    folder.bytes += bytesIn(child);
    folder.largest = Math.max(folder.largest, largestIn(child));
    folder.marks |= marksOf(child);
  }
  return folder;
}

export const skipped = ({ path, stamp }: BaseNode, reason: SkipReason): SkippedNode => ({
  type: "skipped",
  path,
  stamp,
  reason,
});

export const childrenByPath = (node: TreeNode | undefined): Map<string, TreeNode> =>
  new Map(node?.type === "folder" ? node.children.map((child) => [child.path, child]) : []);

/** A folder with more children is searched through a map, which is made when it is first needed. */
const MAX_SEARCHED_CHILDREN = 32;
const childMaps = new WeakMap<FolderNode, Map<string, TreeNode>>();

function childAt(folder: FolderNode, path: string): TreeNode | undefined {
  if (folder.children.length <= MAX_SEARCHED_CHILDREN) return folder.children.find((child) => child.path === path);
  const byPath = childMaps.get(folder) ?? childrenByPath(folder);
  childMaps.set(folder, byPath);
  return byPath.get(path);
}

/** The node at `path`, or else the deepest node above it. */
export function findNearest(trees: Trees, path: string): TreeNode | undefined {
  const top = [...trees.keys()].filter((top) => isWithin(path, top)).sort((a, b) => b.length - a.length)[0];
  let node = top === undefined ? undefined : trees.get(top);
  while (node?.type === "folder" && node.path !== path) {
    const end = path.indexOf("/", node.path.length + 1);
    const child = childAt(node, end < 0 ? path : path.slice(0, end));
    if (!child) break;
    node = child;
  }
  return node;
}

export function findNode(trees: Trees, path: string): TreeNode | undefined {
  const node = findNearest(trees, path);
  return node?.path === path ? node : undefined;
}

/** Calls `visit` for each node that has the mark, or holds one that does. It goes into a folder unless told `false`. */
export function visitMarked(nodes: TreeNode[], mark: number, visit: (node: TreeNode) => boolean | void): void {
  for (const node of nodes) {
    if (marksOf(node) & mark && visit(node) !== false && node.type === "folder")
      visitMarked(node.children, mark, visit);
  }
}

export function skippedIn(nodes: TreeNode[], reason: SkipReason): SkippedNode[] {
  const found: SkippedNode[] = [];
  visitMarked(nodes, MARK.skipped, (node) => {
    if (node.type === "skipped" && node.reason === reason) found.push(node);
  });
  return found;
}

export const copyOf = (node: TreeNode | undefined): Required<Copy> | undefined =>
  node?.type === "file" && node.hash ? { hash: node.hash, size: node.stamp.size } : undefined;

export function stateOf(node: FileNode | LinkNode | FolderNode | undefined): PathState {
  if (!node) return ABSENT;
  if (node.type === "link") return { type: "link", target: node.target };
  const [mode, { size, mtimeMs }] = [modeOf(node.stamp), node.stamp];
  if (node.type === "folder") return { type: "folder", mode };
  return node.hash ? { type: "file", mode, hash: node.hash, size, mtimeMs } : { type: "leftOut", mode, size, mtimeMs };
}
