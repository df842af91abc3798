// Finds what has a hard link from outside the workspace. A write to it would get out, and Undo could not take that back.
import { basename } from "node:path";
import { attempt } from "../../files/errors";
import { list, lstatIfReadable } from "../disk";
import { groupBy } from "../lists";
import { MARK, nodesOf, visitMarked, type TreeNode, type Trees } from "./tree";

/** How many packages of an install folder are looked into, and how deep. */
const SAMPLED_PACKAGES = 12;
const MAX_DEPTH = 5;

const pathsIn = (folder: string): string[] => (attempt(() => list(folder)) ?? []).map((name) => `${folder}/${name}`);
const isFolder = (path: string): boolean => !!lstatIfReadable(path)?.isDirectory();

/** Where the packages of an install folder are. Empty for any other folder that a build makes again. */
function packageFoldersOf(folder: string): string[] {
  // Tools keep their caches beside `.pnpm`, and those stay writable.
  if (basename(folder) === "node_modules") return [isFolder(`${folder}/.pnpm`) ? `${folder}/.pnpm` : folder];
  if (isFolder(`${folder}/conda-meta`)) return [folder];
  const isVenv = lstatIfReadable(`${folder}/pyvenv.cfg`);
  return isVenv ? pathsIn(`${folder}/lib`).map((python) => `${python}/site-packages`) : [];
}

/** Whether the first file in the folder, or else in its first subfolder, has another name. */
function startsWithLinkedFile(folder: string, depth = 0): boolean {
  const entries = pathsIn(folder)
    .slice(0, SAMPLED_PACKAGES)
    .map((path) => ({ path, stats: lstatIfReadable(path) }));
  const file = entries.find(({ stats }) => stats?.isFile())?.stats;
  const inner = entries.find(({ path, stats }) => stats?.isDirectory() && !/\/(\.[^/]*|__pycache__)$/.test(path));
  return file ? file.nlink > 1 : !!inner && depth < MAX_DEPTH && startsWithLinkedFile(inner.path, depth + 1);
}

export class HardLinks {
  /** For each folder of packages, its change time when it was sampled, and what that found. */
  private readonly sampled = new Map<string, { changedAt: number | undefined; isLinked: boolean }>();

  /** `skip` are the tops of the trees that lie outside the workspace. */
  find(trees: Trees, skip: string[]): string[] {
    const files: TreeNode[] = [];
    const installed: string[] = [];
    const tops = nodesOf(trees).filter(({ path }) => !skip.includes(path));
    visitMarked(tops, MARK.unwatched, (node) => {
      if (node.stamp.hardLinked) files.push(node);
      if (node.type === "skipped" && node.reason === "rebuilt") installed.push(...packageFoldersOf(node.path));
    });
    const linked = [...groupBy(files, ({ stamp }) => stamp.ino).values()].flatMap((names) =>
      (lstatIfReadable(names[0]!.path)?.nlink ?? 0) > names.length ? names.map(({ path }) => path) : [],
    );
    return [...installed.filter((folder) => this.isLinked(folder)), ...linked];
  }

  private isLinked(folder: string): boolean {
    const changedAt = lstatIfReadable(folder)?.ctimeMs;
    const known = this.sampled.get(folder);
    if (known && known.changedAt === changedAt) return known.isLinked;
    const packages = pathsIn(folder).filter((path) => !/^\.|\.dist-info$/.test(basename(path)));
    const step = Math.ceil(packages.length / SAMPLED_PACKAGES);
    const isLinked = packages.some((path, i) => i % step === 0 && isFolder(path) && startsWithLinkedFile(path));
    this.sampled.set(folder, { changedAt, isLinked });
    return isLinked;
  }
}
