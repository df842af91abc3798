// A snapshot in memory. Snapshots share the nodes that did not change, so a finished node is never modified.
import { isBelow, isWithin } from "./paths";
import type { State } from "./record";
import type { Rules } from "./rules";

/** What `lstat` said. While it says the same, a settled path need not be read again. */
export interface Stamp {
  mode: number;
  size: number;
  ino: number;
  mtimeMs: number;
  ctimeMs: number;
  birthtimeMs: number;
  /** False if it had just changed, so that another change might leave the same times. */
  settled: boolean;
}

interface Place {
  path: string;
  stamp: Stamp;
}

export interface File extends Place {
  type: "file";
  /** Empty until the file is copied. */
  hash: string;
}

export interface Link extends Place {
  type: "link";
  target: string;
}

export interface Folder extends Place {
  type: "folder";
  children: Node[];
  /** Totals for all that is below it. */
  files: number;
  bytes: number;
  /** Whether every file below it is copied. */
  copied: boolean;
  /** The rules for its subfolders. */
  rules: Rules | undefined;
  /** Set at the top of a repository, and for a root inside one. */
  head: string | undefined;
}

/** Something is there, and the snapshot does not hold it. */
export interface Unseen extends Place {
  type: "unseen";
  why: "git" | "ignored" | "crowded" | "new" | "large" | "special" | "unreadable" | "as before";
}

export type Node = File | Link | Folder | Unseen;

/** A tree for each root that no other tree reaches. Undefined is a root that is gone. */
export type Trees = Map<string, Node | undefined>;

export const sameStamp = (a: Stamp, b: Omit<Stamp, "settled">): boolean =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.mode === b.mode;

export const filesIn = (node: Node): number => (node.type === "folder" ? node.files : node.type === "unseen" ? 0 : 1);

export const bytesIn = (node: Node): number =>
  node.type === "folder" ? node.bytes : node.type === "file" ? node.stamp.size : 0;

export const byPath = (node: Node | undefined): Map<string, Node> =>
  new Map(node?.type === "folder" ? node.children.map((child) => [child.path, child]) : []);

export const leaveOut = ({ path, stamp }: Place, why: Unseen["why"]): Unseen => ({ type: "unseen", path, stamp, why });

export function find(node: Node | undefined, path: string): Node | undefined {
  while (node?.type === "folder" && isBelow(path, node.path)) {
    node = node.children.find((child) => isWithin(path, child.path));
  }
  return node?.path === path ? node : undefined;
}

export function* hashesIn(node: Node | undefined): Generator<string> {
  if (node?.type === "file") yield node.hash;
  if (node?.type === "folder") for (const child of node.children) yield* hashesIn(child);
}

export function stateOf(node: File | Link | Folder | undefined): State {
  if (!node) return { type: "absent" };
  if (node.type === "link") return { type: "link", target: node.target };
  const mode = node.stamp.mode & 0o7777;
  return node.type === "file" ? { type: "file", mode, hash: node.hash } : { type: "folder", mode };
}
