// A snapshot in memory. Snapshots share the nodes that did not change, so a finished node is never modified.
import type { Stats } from "node:fs";
import { isWithin } from "../../files/path-names";
import { isBelow } from "../paths";
import { ABSENT, type PathState } from "../store/record";
import type { IgnoreRules } from "./ignore-rules";

/** The coarsest file times in common use, which are FAT's. */
export const SETTLE_MS = 2000;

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
  /** Empty until the file is copied. */
  hash: string;
}

interface LinkNode extends BaseNode {
  type: "link";
  target: string;
}

export interface FolderNode extends BaseNode {
  type: "folder";
  children: TreeNode[];
  /** Totals for all that is below it. */
  files: number;
  bytes: number;
  /** Whether something below it is skipped or hard-linked, and so must be looked at in every snapshot. */
  alwaysVisit: boolean;
  /** Whether every file below it is copied. */
  copied: boolean;
  /** The ignore rules for its subfolders. They are not stored, so a folder that was loaded has "unknown". */
  rules: IgnoreRules | undefined | "unknown";
}

/**
 * Why a snapshot does not hold something.
 * - `ignored`: an ignored folder that is not small. `rebuilt`: one that a build or an install makes again.
 * - `overLimit`: a folder that does not fit in a snapshot. `new`: a folder of very many files that the command made.
 * - `large`: a file. `special`: a pipe, a socket or a device. `storage`: our own folder.
 */
export const SKIP_REASONS = [
  "git",
  "ignored",
  "rebuilt",
  "overLimit",
  "new",
  "large",
  "special",
  "unreadable",
  "outside",
  "storage",
] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

/** Something is there, and the snapshot does not hold it. */
export interface SkippedNode extends BaseNode {
  type: "skipped";
  reason: SkipReason;
}

export type TreeNode = FileNode | LinkNode | FolderNode | SkippedNode;

/** Trees by the path of their top. Undefined means that nothing is at that path. */
export type Trees = Map<string, TreeNode | undefined>;

export function stampOf(stats: Stats, settledBefore: number): Stamp {
  const { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs } = stats;
  const hardLinked = stats.nlink > 1 && stats.isFile();
  return { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs, settled: ctimeMs < settledBefore, hardLinked };
}

export const sameStamp = (a: Stamp, b: Stamp | Stats): boolean =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.mode === b.mode;

/** Whether two stamps are of the same file or folder, changed or not. A file system reuses inode numbers. */
export const sameInode = (a: Stamp, b: Stamp | Stats): boolean => a.ino === b.ino && a.birthtimeMs === b.birthtimeMs;

export const filesIn = (node: TreeNode): number =>
  node.type === "folder" ? node.files : node.type === "skipped" ? 0 : 1;

export const bytesIn = (node: TreeNode): number =>
  node.type === "folder" ? node.bytes : node.type === "file" ? node.stamp.size : 0;

export const mustAlwaysVisit = (node: TreeNode): boolean =>
  node.type === "folder" ? node.alwaysVisit : node.type === "skipped" || node.stamp.hardLinked;

export const totalOf = (trees: Trees, measure: (node: TreeNode) => number): number =>
  [...trees.values()].reduce((total, tree) => total + (tree ? measure(tree) : 0), 0);

export function folderNode(path: string, stamp: Stamp, children: TreeNode[], rules: FolderNode["rules"]): FolderNode {
  let [files, bytes, alwaysVisit, copied] = [0, 0, false, true];
  for (const child of children) {
    files += filesIn(child);
    bytes += bytesIn(child);
    alwaysVisit ||= mustAlwaysVisit(child);
    copied &&= child.type === "folder" ? child.copied : child.type !== "file" || child.hash !== "";
  }
  return { type: "folder", path, stamp, children, files, bytes, alwaysVisit, copied, rules };
}

export const skipped = ({ path, stamp }: BaseNode, reason: SkipReason): SkippedNode => ({
  type: "skipped",
  path,
  stamp,
  reason,
});

export const childrenByPath = (node: TreeNode | undefined): Map<string, TreeNode> =>
  new Map(node?.type === "folder" ? node.children.map((child) => [child.path, child]) : []);

/** The node at `path`, or else the deepest node above it. */
export function findNearest(trees: Trees, path: string): TreeNode | undefined {
  const top = [...trees.keys()].filter((top) => isWithin(path, top)).sort((a, b) => b.length - a.length)[0];
  let node = top === undefined ? undefined : trees.get(top);
  while (node?.type === "folder" && isBelow(path, node.path)) {
    const child = node.children.find((child) => isWithin(path, child.path));
    if (!child) break;
    node = child;
  }
  return node;
}

export function* skippedIn(node: TreeNode | undefined): Generator<SkippedNode> {
  if (node?.type === "skipped") yield node;
  if (node?.type !== "folder") return;
  for (const child of node.children) if (mustAlwaysVisit(child)) yield* skippedIn(child);
}

export function* hashesIn(node: TreeNode | undefined): Generator<string> {
  if (node?.type === "file") yield node.hash;
  if (node?.type === "folder") for (const child of node.children) yield* hashesIn(child);
}

export function stateOf(node: FileNode | LinkNode | FolderNode | undefined): PathState {
  if (!node) return ABSENT;
  if (node.type === "link") return { type: "link", target: node.target };
  const mode = node.stamp.mode & 0o7777;
  return node.type === "file" ? { type: "file", mode, hash: node.hash } : { type: "folder", mode };
}
