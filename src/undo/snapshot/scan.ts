// Walks a folder with `lstat`. It reads no file's content, and reuses each node of an earlier tree that is still right.
import { constants, type Stats } from "node:fs";
import { isAbsence } from "../../files/errors";
import { list, lstat, readLink } from "../disk";
import { isLooseObjects } from "../git/files";
import { distinct } from "../lists";
import { isInGitFolder } from "../paths";
import { IgnoredPaths, isBuildOutput, isBuildRecord, isExplained } from "./rebuilt";
import { childrenByPath, filesIn, folderNode, MARK, marksOf, sameInode, sameStamp, skipped, stampOf } from "./tree";
import type { FolderNode, Stamp, TreeNode } from "./tree";
import type { ChangedPaths } from "./watcher";

/** More would take too much memory, and too long to look at. */
export const MAX_FILES = 400_000;

const NO_STAMP: Stamp = {
  mode: 0,
  size: 0,
  ino: 0,
  mtimeMs: 0,
  ctimeMs: 0,
  birthtimeMs: 0,
  settled: true,
  hardLinked: false,
};

export interface ScanOptions {
  roots: string[];
  /** Paths not to look into. */
  excluded: ReadonlySet<string>;
  /** Whether what is ignored or tracked may have changed since the earlier tree. */
  rechecksIgnoring?: boolean;
  /**
   * Git never changes an object's file. So if no command has run since the earlier tree, the files in a folder of
   * objects need not be looked at unless that folder has changed.
   */
  trustsObjects?: boolean;
}

/** What a folder hands down to its children. */
interface Place {
  /** The paths in that folder. */
  beside: string[];
  /** What has changed. Without it, every path is looked at. */
  changes: ChangedPaths | undefined;
  /** Whether the folder is data whatever is in it: it was moved here, or is git's own. */
  isData: boolean;
}

export class Scan {
  private readonly now = Date.now();
  private readonly ignored: IgnoredPaths;

  constructor(private readonly options: ScanOptions) {
    this.ignored = new IgnoredPaths(options.roots);
  }

  /** The top of a tree is looked into, whatever it is called. */
  tree(path: string, earlier: TreeNode | undefined, changes?: ChangedPaths): TreeNode | undefined {
    const place = { beside: [], changes: changes?.paths.has(path) ? undefined : changes, isData: true };
    return this.read(path, earlier?.type === "skipped" && earlier.reason !== "tooMany" ? undefined : earlier, place);
  }

  private visit(path: string, earlier: TreeNode | undefined, place: Place): TreeNode | undefined {
    const { changes } = place;
    if (!changes) return this.read(path, earlier, place);
    if (changes.paths.has(path)) return this.read(path, earlier, { ...place, changes: undefined });
    const mayHaveChanged =
      changes.folders.has(path) || (!changes.isOnly && earlier && marksOf(earlier) & MARK.unwatched);
    return mayHaveChanged || (!earlier && !changes.isOnly) ? this.read(path, earlier, place) : earlier;
  }

  private read(path: string, earlier: TreeNode | undefined, place: Place): TreeNode | undefined {
    let stats: Stats | undefined;
    try {
      stats = lstat(path);
      if (!stats) return undefined;
      const unchanged = earlier !== undefined && earlier.stamp.settled && sameStamp(earlier.stamp, stats);
      if (unchanged && (earlier.type === "file" || earlier.type === "link")) return earlier;
      const node = this.nodeFor(path, unchanged ? earlier.stamp : stampOf(stats, this.now), earlier, place);
      const isSkippedAlike = node.type === "skipped" && earlier?.type === "skipped" && earlier.reason === node.reason;
      return isSkippedAlike && node.stamp === earlier.stamp ? earlier : node;
    } catch (error) {
      if (isAbsence(error)) return undefined;
      const stamp = stats ? stampOf(stats, this.now) : NO_STAMP;
      const isAsBefore = earlier?.type === "skipped" && sameStamp(earlier.stamp, stamp);
      return isAsBefore ? earlier : skipped({ path, stamp }, "unreadable");
    }
  }

  private nodeFor(path: string, stamp: Stamp, earlier: TreeNode | undefined, place: Place): TreeNode {
    if (this.options.excluded.has(path)) return skipped({ path, stamp: NO_STAMP }, "other");
    switch (stamp.mode & constants.S_IFMT) {
      case constants.S_IFREG:
        return isRebuilt(earlier) && earlier.stamp === stamp ? earlier : { type: "file", path, stamp, hash: "" };
      case constants.S_IFLNK:
        return { type: "link", path, stamp, target: readLink(path) };
      case constants.S_IFDIR:
        return this.folderOrSkipped(path, stamp, earlier, place);
      default:
        return skipped({ path, stamp }, "special");
    }
  }

  private folderOrSkipped(path: string, stamp: Stamp, earlier: TreeNode | undefined, place: Place): TreeNode {
    const { rechecksIgnoring, trustsObjects } = this.options;
    if (earlier?.type === "folder") {
      // What was data stays data. Only node_modules is often installed before anyone has thought of ignoring it.
      if (rechecksIgnoring && !place.isData && path.endsWith("/node_modules") && this.ignored.has(path, true))
        return skipped({ path, stamp }, "rebuilt");
      if (trustsObjects && earlier.stamp === stamp && isLooseObjects(path)) return earlier;
      // A folder's own times change with its list of names, so with the same stamp that list need not be read.
      return this.folder(path, stamp, earlier.stamp === stamp ? undefined : pathsIn(path), earlier, place.changes);
    }
    if (earlier?.type === "skipped" && earlier.reason === "tooMany" && earlier.stamp === stamp) return earlier;
    const isSameRebuilt = isRebuilt(earlier) && sameInode(earlier.stamp, stamp);
    if (isSameRebuilt && !rechecksIgnoring) return skipped({ path, stamp }, "rebuilt");
    const inside = pathsIn(path);
    const mayBeRebuilt = isSameRebuilt || (!place.isData && isExplained(path, inside, place.beside));
    if (mayBeRebuilt && (this.ignored.has(path, true) ?? isSameRebuilt)) return skipped({ path, stamp }, "rebuilt");
    return this.folder(path, stamp, inside, undefined, undefined);
  }

  /** With no `listed`, the folder has the same names as `earlier`. */
  private folder(
    path: string,
    stamp: Stamp,
    listed: string[] | undefined,
    earlier: FolderNode | undefined,
    changes: ChangedPaths | undefined,
  ): TreeNode {
    const known = listed ? undefined : earlier?.children;
    const byPath = known ? undefined : childrenByPath(earlier);
    const beside = listed ?? known?.map((child) => child.path) ?? [];
    const isWatched = earlier && sameInode(earlier.stamp, stamp);
    const place = { beside, changes: isWatched ? changes : undefined, isData: isInGitFolder(path) };
    // A look at only some paths leaves the others as they were, and the folder's list to be read again.
    const isPartial = !!listed && !!place.changes?.isOnly;
    const paths = isPartial ? distinct([...beside, ...(byPath?.keys() ?? [])]) : beside;

    const children: TreeNode[] = [];
    let [files, same] = [0, true];
    for (let index = 0; index < paths.length; index++) {
      const before = known ? known[index] : byPath?.get(paths[index]!);
      const child = this.visit(paths[index]!, before, place);
      same &&= child === before;
      if (!child) continue;
      children.push(child);
      files += filesIn(child);
      if (files <= MAX_FILES) continue;
      const largest = children.reduce((a, b) => (filesIn(b) > filesIn(a) ? b : a));
      if (filesIn(largest) < MAX_FILES / 100) return skipped({ path, stamp }, "tooMany");
      children[children.indexOf(largest)] = skipped(largest, "tooMany");
      files -= filesIn(largest);
    }
    if (earlier && known && same) return earlier;
    return folderNode(path, isPartial ? { ...stamp, settled: false } : stamp, this.withoutBuildRecords(children));
  }

  /** If only a build's record went back and not its output, the next build would do nothing. */
  private withoutBuildRecords(children: TreeNode[]): TreeNode[] {
    if (!children.some((child) => isRebuilt(child) && isBuildOutput(child.path))) return children;
    const isLeftOut = (child: TreeNode): boolean =>
      child.type === "file" && isBuildRecord(child.path) && !!this.ignored.has(child.path, false);
    return children.map((child) => (isLeftOut(child) ? skipped(child, "rebuilt") : child));
  }
}

const pathsIn = (folder: string): string[] => list(folder).map((name) => `${folder}/${name}`);

const isRebuilt = (node: TreeNode | undefined): node is TreeNode & { type: "skipped"; reason: "rebuilt" } =>
  node?.type === "skipped" && node.reason === "rebuilt";
