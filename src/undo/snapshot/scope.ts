// Scans all that a snapshot covers: the workspace, its repositories' folders, and the paths that commands name.
import { homedir } from "node:os";
import { isWithin } from "../../files/path-names";
import { lstatIfReadable } from "../disk";
import { foldersAbove, repositoryAt, type Repository } from "../git/locate";
import { distinct } from "../lists";
import { fromCaller, fromText, realParent, toText } from "../paths";
import { overBudget } from "./budget";
import { Scan, type ScanOptions } from "./scan";
import { findNearest, findNode, MARK, nodesOf, skipped, stampOf, visitMarked, type TreeNode, type Trees } from "./tree";
import type { ChangedPaths } from "./watcher";

export interface Scope {
  /** The workspace's folders. */
  roots: string[];
  /** Data that lies in a folder that a build makes again. */
  movedData: string[];
  /** The paths that commands name for removal or overwriting. */
  named: string[];
}

export interface Scanned {
  trees: Trees;
  /** The tops of the trees that are there only because a command names them. */
  namedTops: string[];
  repositories: Repository[];
}

const holdsHome = (path: string): boolean => isWithin(fromCaller(homedir()), path);

/** A caller's workspace folders as a snapshot names them. Throws if none can be covered. */
export function coveredRoots(folders: string[]): string[] {
  if (folders.length === 0) throw new Error("no folder is open");
  const roots = distinct(folders.map(fromCaller)).filter((root) => !holdsHome(root));
  if (roots.length === 0) throw new Error("undo never covers the home folder or one above it. Open a project's folder");
  return roots.sort();
}

/** A named link stands for itself. */
export const resolveNamed = (text: string): string => realParent(fromText(text));

/** By the node of a `.git` folder. While that node is reused, the repository's files need not be read again. */
const knownRepositories = new WeakMap<TreeNode, Repository>();

/** The repositories in the trees, and those that hold a root. Never the home folder's. */
function repositoriesOf(trees: Trees, roots: string[]): Repository[] {
  const tops = roots.flatMap((root) => foldersAbove(root).slice(0, 1));
  const byTop = new Map(tops.map((top) => [top, repositoryAt(top)]));
  visitMarked(nodesOf(trees), MARK.git, (node) => {
    if (!node.path.endsWith("/.git")) return true;
    const repository = knownRepositories.get(node) ?? repositoryAt(node.path.slice(0, -"/.git".length));
    if (node.type === "folder") knownRepositories.set(node, repository);
    byTop.set(repository.top, repository);
    return false;
  });
  const home = fromCaller(homedir());
  return [...byTop.values()].filter(({ top }) => !isWithin(home, top)).sort((a, b) => (a.top < b.top ? -1 : 1));
}

/** `changes` holds for all but the named paths, which are always looked at. */
export function scanScope(
  { roots, movedData, named }: Scope,
  earlier: Trees,
  options: Omit<ScanOptions, "roots" | "excluded"> & { storage: string; changes?: ChangedPaths },
): Scanned {
  const excluded = new Set([fromCaller(options.storage)]);
  const scan = new Scan({ ...options, roots, excluded });
  const trees: Trees = new Map();
  const isReached = (top: string): boolean => {
    const nearest = findNearest(trees, top);
    return trees.has(top) || (!!nearest && nearest.type !== "skipped" && (nearest.path === top || !earlier.get(top)));
  };
  const addTree = (top: string, changes: ChangedPaths | undefined): void => {
    trees.set(top, holdsHome(top) ? unscanned(top) : scan.tree(top, findNode(earlier, top), changes));
    excluded.add(top);
  };

  for (const top of [...roots, ...movedData]) if (!isReached(top)) addTree(top, options.changes);
  if (!roots.some((root) => trees.get(root)?.type === "folder" || earlier.has(root)))
    throw new Error(roots.map((root) => `${toText(root)} is not a folder that can be read`).join("; "));
  const ofRoots = new Set(trees.keys());
  const isRepository = (folder: string): boolean => earlier.has(folder) || !!lstatIfReadable(`${folder}/HEAD`);
  for (const folder of new Set(repositoriesOf(trees, roots).flatMap(({ gitDir, commonDir }) => [commonDir, gitDir])))
    if (!isReached(folder) && isRepository(folder)) addTree(folder, options.changes);
  const ofWorkspace = new Set(trees.keys());
  const gitFolders = new Set([...ofWorkspace].filter((top) => !ofRoots.has(top)));
  for (const path of named.toSorted()) if (!trees.has(path) && !findNearest(trees, path)) addTree(path, undefined);
  const namedTops = [...trees.keys()].filter((top) => !ofWorkspace.has(top));
  // A `.git` that leads to no folder is a file like any other.
  const workingTrees: Trees = new Map([...trees].filter(([top]) => !gitFolders.has(top)));
  const repositories = repositoriesOf(workingTrees, roots).filter(
    ({ gitDir }) => findNode(trees, gitDir)?.type === "folder",
  );
  return { trees, namedTops, repositories };
}

/** The home folder, and any above it, hold too much to look at. */
function unscanned(path: string): TreeNode | undefined {
  const stats = lstatIfReadable(path);
  return stats && skipped({ path, stamp: stampOf(stats, Date.now()) }, "tooMany");
}

/** The workspace has half of the budget. What commands name outside it has the other half, as older rows give way. */
export function tooLargeIn({ trees, namedTops }: Scanned, halfBudget: number): Set<string> {
  const isNamed = (node: TreeNode): boolean => namedTops.includes(node.path);
  const groups = [nodesOf(trees).filter((node) => !isNamed(node)), nodesOf(trees).filter(isNamed)];
  return new Set(groups.flatMap((nodes) => overBudget(nodes, halfBudget)));
}
