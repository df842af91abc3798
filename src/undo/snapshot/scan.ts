// Walks a folder with `lstat`. It reads no file's content, and reuses each node of an earlier tree that is still right.
import { constants, type Stats } from "node:fs";
import { isAbsence } from "../../files/errors";
import { isRebuilt } from "../../files/path-names";
import { list, lstat, MAX_FILE_BYTES, readLink } from "../disk";
import { foldersAbove, readExcludes, readGitFile } from "../git/locate";
import { relativeToRoot } from "../paths";
import { MAX_FILES, NEW_FOLDER, SMALL_IGNORED_FOLDER, type FolderBounds } from "./bounds";
import { ignores, rulesInside, type IgnoreRuleCache, type IgnoreRules } from "./ignore-rules";
import {
  bytesIn,
  childrenByPath,
  filesIn,
  folderNode,
  mustAlwaysVisit,
  sameInode,
  sameStamp,
  SETTLE_MS,
  skipped,
  stampOf,
  type FolderNode,
  type SkipReason,
  type Stamp,
  type TreeNode,
} from "./tree";
import type { WatchedChanges } from "./watcher";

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

/** Even inside a folder that a command names, these are not copied. */
const INSTALLED_PACKAGES = /\/(node_modules|\.venv)$/;

export interface ScanOptions {
  /**
   * - `before` a command, the ignore rules are read anew.
   * - `after` it, the same folders are skipped as in the earlier tree.
   * - `warm` is like `before`, and also counts again the folders that were too large.
   * - `named` is for a path that a command names. It takes in ignored folders, large files and `.git`.
   */
  purpose: "warm" | "before" | "after" | "named";
  roots: string[];
  /** Our own folder, which may lie inside the workspace. */
  storage: string;
  ruleCache: IgnoreRuleCache;
  /** What has changed since the earlier tree. Without it, every path is looked at. */
  changes?: WatchedChanges;
}

/** What a folder hands down to its children. */
interface ScanContext {
  rules: IgnoreRules | undefined;
  bounds: FolderBounds | undefined;
  /** Whether the watcher would have reported a change to a child. */
  isWatched: boolean;
}

export class Scan {
  private readonly settledBefore = Date.now() - SETTLE_MS;

  constructor(private readonly options: ScanOptions) {}

  tree(path: string, earlier: TreeNode | undefined, bounds?: FolderBounds): TreeNode | undefined {
    const above = foldersAbove(path);
    let rules: IgnoreRules | undefined;
    for (const folder of above) rules = this.rulesIn(folder, rules, folder === above[0], true);
    const { changes } = this.options;
    return this.read(path, earlier, { rules, bounds, isWatched: !!changes && !changes.paths.has(path) });
  }

  private visit(path: string, earlier: TreeNode | undefined, outer: ScanContext): TreeNode | undefined {
    const { changes } = this.options;
    if (!changes || !outer.isWatched) return this.read(path, earlier, outer);
    if (changes.paths.has(path)) return this.read(path, earlier, { ...outer, isWatched: false });
    const isUntouched = earlier && !mustAlwaysVisit(earlier) && !changes.folders.has(path);
    return isUntouched ? earlier : this.read(path, earlier, outer);
  }

  private read(path: string, earlier: TreeNode | undefined, outer: ScanContext): TreeNode | undefined {
    let stats: Stats | undefined;
    try {
      stats = lstat(path);
      if (!stats) return undefined;
      const unchanged = earlier !== undefined && earlier.stamp.settled && sameStamp(earlier.stamp, stats);
      if (unchanged && (earlier.type === "file" || earlier.type === "link")) return earlier;
      const node = this.nodeFor(path, unchanged ? earlier.stamp : stampOf(stats, this.settledBefore), earlier, outer);
      const isSkippedAlike = node.type === "skipped" && earlier?.type === "skipped" && earlier.reason === node.reason;
      return isSkippedAlike && node.stamp === earlier.stamp ? earlier : node;
    } catch (error) {
      if (isAbsence(error)) return undefined;
      return skipped({ path, stamp: stats ? stampOf(stats, this.settledBefore) : NO_STAMP }, "unreadable");
    }
  }

  private nodeFor(path: string, stamp: Stamp, earlier: TreeNode | undefined, outer: ScanContext): TreeNode {
    const { purpose, storage } = this.options;
    if (purpose !== "named" && path.endsWith("/.git")) return skipped({ path, stamp }, "git");
    switch (stamp.mode & constants.S_IFMT) {
      case constants.S_IFREG: {
        const limit = purpose === "named" ? (outer.bounds?.bytes ?? 0) : MAX_FILE_BYTES;
        return stamp.size > limit ? skipped({ path, stamp }, "large") : { type: "file", path, stamp, hash: "" };
      }
      case constants.S_IFLNK:
        return { type: "link", path, stamp, target: readLink(path) };
      case constants.S_IFDIR:
        if (path === storage) return skipped({ path, stamp: NO_STAMP }, "storage");
        return this.folderOrSkipped(path, stamp, earlier, outer);
      default:
        return skipped({ path, stamp }, "special");
    }
  }

  private folderOrSkipped(path: string, stamp: Stamp, earlier: TreeNode | undefined, outer: ScanContext): TreeNode {
    const { purpose, roots } = this.options;
    const skip = (reason: SkipReason): TreeNode => skipped({ path, stamp }, reason);
    const walk = (bounds = outer.bounds): TreeNode =>
      this.folder(path, stamp, earlier?.type === "folder" ? earlier : undefined, { ...outer, bounds });

    if (purpose === "named") return INSTALLED_PACKAGES.test(path) ? skip("rebuilt") : walk();
    if (purpose === "after" && earlier?.type === "folder") return walk();
    if (purpose === "after" && earlier?.type === "skipped") {
      // An unsettled stamp makes the next snapshot count the folder again.
      return skipped({ path, stamp: stamp === earlier.stamp ? stamp : { ...stamp, settled: false } }, earlier.reason);
    }
    // A folder that was too large is not counted again until its own entries change.
    const knownReason = purpose !== "warm" && earlier?.type === "skipped" && earlier.stamp === stamp && earlier.reason;
    if (knownReason === "overLimit") return skip(knownReason);
    if (!roots.includes(path) && (path.endsWith("/node_modules") || ignores(outer.rules, path))) {
      if (isRebuilt(relativeToRoot(path, roots))) return skip("rebuilt");
      return knownReason === "ignored" ? skip(knownReason) : walk(SMALL_IGNORED_FOLDER);
    }
    return walk(outer.bounds ?? (purpose === "after" && !earlier ? NEW_FOLDER : undefined));
  }

  /** The rules of a repository do not reach into another repository inside it. */
  private rulesIn(
    folder: string,
    outer: IgnoreRules | undefined,
    isRepository: boolean,
    hasIgnoreFile: boolean,
  ): IgnoreRules | undefined {
    const { ruleCache, purpose } = this.options;
    if (purpose === "named") return undefined;
    const rules = isRepository
      ? ruleCache.add(undefined, `${folder}/.git`, folder, readExcludes(folder))
      : rulesInside(outer, folder);
    const file = `${folder}/.gitignore`;
    return hasIgnoreFile ? ruleCache.add(rules, file, folder, readGitFile(file)) : rules;
  }

  private folder(path: string, stamp: Stamp, earlier: FolderNode | undefined, outer: ScanContext): TreeNode {
    const { purpose, roots } = this.options;
    // A folder's own times change with its list of names, so with the same stamp that list need not be read.
    const known = earlier?.stamp === stamp ? earlier.children : undefined;
    const paths = known?.map((child) => child.path) ?? list(path).map((name) => `${path}/${name}`);
    const byPath = known ? undefined : childrenByPath(earlier);

    const rules =
      purpose === "after" && earlier && earlier.rules !== "unknown"
        ? earlier.rules
        : this.rulesIn(path, outer.rules, holds(paths, path, ".git"), holds(paths, path, ".gitignore"));
    const isWatched = outer.isWatched && !!earlier && earlier.rules === rules && sameInode(earlier.stamp, stamp);
    const { bounds } = outer;
    const context = { rules, bounds, isWatched };

    const children: TreeNode[] = [];
    let [files, bytes, same] = [0, 0, true];
    for (let index = 0; index < paths.length; index++) {
      const childPath = paths[index]!;
      const before = known ? known[index] : byPath?.get(childPath);
      const child = this.visit(childPath, before, context);
      same &&= child === before;
      if (!child) continue;
      children.push(child);
      files += filesIn(child);
      bytes += bytesIn(child);
      if (bounds) {
        const childIsOver = child.type === "skipped" && child.reason === bounds.reason;
        if (childIsOver || files > bounds.files || bytes > bounds.bytes) return skipped({ path, stamp }, bounds.reason);
      }
      // This far over the limit, counting the rest is not worth the time and the memory.
      if (files > 2 * MAX_FILES && !roots.includes(path)) return skipped({ path, stamp }, "overLimit");
    }
    if (earlier?.rules === "unknown" && known && same) earlier.rules = rules;
    return earlier && known && same && earlier.rules === rules ? earlier : folderNode(path, stamp, children, rules);
  }
}

const holds = (paths: string[], folder: string, name: string): boolean =>
  paths.some((path) => path.length === folder.length + 1 + name.length && path.endsWith(name));
