// Walks a root with `lstat`. It reads no file's content, and reuses whatever an earlier tree still has right.
import { constants, type Stats } from "node:fs";
import { BOUNDS_AFTER, MAX_NEW_FOLDER_FILES } from "./bounds";
import { isAbsence } from "../protocol/errors";
import { list, lstat, MAX_FILE_BYTES, readLink } from "./disk";
import { foldersAbove, gitFile, readRepository } from "./repository";
import { ignores, inside, type RuleCache } from "./rules";
import { byPath, bytesIn, filesIn, leaveOut, sameStamp } from "./tree";
import type { Folder, Node, Stamp, Unseen } from "./tree";

/** The coarsest file times in common use, which are FAT's. */
const SETTLE_MS = 2000;

const NO_STAMP: Stamp = { mode: 0, size: 0, ino: 0, mtimeMs: 0, ctimeMs: 0, birthtimeMs: 0, settled: false };

export interface ScanOptions {
  /**
   * `before` a command the rules are read anew. `after` it, the earlier tree's scope holds. `warm` is like `before`,
   * and has the time to count again the folders that were too large.
   */
  moment: "warm" | "before" | "after";
  roots: string[];
  /** Our own folder, which may lie inside the workspace. */
  storage: string;
  ruleCache: RuleCache;
}

type Context = Pick<Folder, "rules" | "head">;

export class Scan {
  private readonly settledBefore = Date.now() - SETTLE_MS;

  constructor(private readonly options: ScanOptions) {}

  root(path: string, earlier: Node | undefined): Node | undefined {
    const above = foldersAbove(path);
    let context: Context = { rules: undefined, head: undefined };
    for (const folder of above) context = this.enter(folder, context, folder === above[0], true);
    return this.visit(path, earlier, context);
  }

  private visit(path: string, earlier: Node | undefined, outer: Context): Node | undefined {
    let stats: Stats | undefined;
    try {
      stats = lstat(path);
      if (!stats) return undefined;
      const unchanged = earlier !== undefined && earlier.stamp.settled && sameStamp(earlier.stamp, stats);
      if (unchanged && (earlier.type === "file" || earlier.type === "link")) return earlier;
      const stamp = unchanged ? earlier.stamp : this.stamp(stats);
      if (path.endsWith("/.git")) return leaveOut({ path, stamp }, "git");
      switch (stats.mode & constants.S_IFMT) {
        case constants.S_IFREG:
          if (stats.size > MAX_FILE_BYTES) return leaveOut({ path, stamp }, "large");
          return { type: "file", path, stamp, hash: "" };
        case constants.S_IFLNK:
          return { type: "link", path, stamp, target: readLink(path) };
        case constants.S_IFDIR: {
          if (path === this.options.storage) return leaveOut({ path, stamp: NO_STAMP }, "ignored");
          const why = this.whyLeftOut(path, stamp, earlier, outer);
          if (why) return leaveOut({ path, stamp }, why);
          return this.folder(path, stamp, earlier?.type === "folder" ? earlier : undefined, outer);
        }
        default:
          return leaveOut({ path, stamp }, "special");
      }
    } catch (error) {
      if (isAbsence(error)) return undefined;
      return leaveOut({ path, stamp: stats ? this.stamp(stats) : NO_STAMP }, "unreadable");
    }
  }

  private stamp({ mode, size, ino, mtimeMs, ctimeMs, birthtimeMs }: Stats): Stamp {
    return { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs, settled: ctimeMs < this.settledBefore };
  }

  private whyLeftOut(path: string, stamp: Stamp, earlier: Node | undefined, outer: Context): Unseen["why"] | undefined {
    const { moment, roots } = this.options;
    if (moment === "after" && earlier?.type === "folder") return undefined;
    const wasCrowded = earlier?.type === "unseen" && earlier.why === "crowded";
    if (moment !== "warm" && wasCrowded && sameStamp(earlier.stamp, stamp)) return "crowded";
    if (moment === "after" && earlier?.type === "unseen") return "as before";
    const ignored = path.endsWith("/node_modules") || ignores(outer.rules, path);
    return ignored && !roots.includes(path) ? "ignored" : undefined;
  }

  /** A repository starts afresh: the rules of one around it do not reach in. */
  private enter(folder: string, outer: Context, isRepository: boolean, hasRules: boolean): Context {
    const { ruleCache } = this.options;
    let { rules, head } = outer;
    if (isRepository) {
      const repository = readRepository(folder);
      head = repository.head;
      rules = ruleCache.add(undefined, `${folder}/.git`, folder, repository.exclude);
    } else {
      rules = inside(rules, folder);
    }
    if (hasRules) rules = ruleCache.add(rules, `${folder}/.gitignore`, folder, gitFile(`${folder}/.gitignore`));
    return { rules, head };
  }

  private folder(path: string, stamp: Stamp, earlier: Folder | undefined, outer: Context): Node {
    const { moment, roots } = this.options;
    // A folder's own times change with its list of names, so the same stamp spares reading that list.
    const known = earlier?.stamp === stamp ? earlier.children : undefined;
    const paths = known?.map((child) => child.path) ?? list(path).map((name) => `${path}/${name}`);
    const moved = known ? undefined : byPath(earlier);

    const entered = this.enter(path, outer, holds(paths, path, ".git"), holds(paths, path, ".gitignore"));
    const rules = moment === "after" && earlier ? earlier.rules : entered.rules;
    const context = { rules, head: undefined };
    const isNew = moment === "after" && !earlier;

    const children: Node[] = [];
    let [files, bytes, same] = [0, 0, true];
    for (let index = 0; index < paths.length; index++) {
      const childPath = paths[index]!;
      const before = known ? known[index] : moved?.get(childPath);
      const child = this.visit(childPath, before, context);
      same &&= child === before;
      if (!child) continue;
      children.push(child);
      files += filesIn(child);
      bytes += bytesIn(child);
      // What makes a new folder too large makes the new folder around it too large as well.
      if (isNew && (files > MAX_NEW_FOLDER_FILES || (child.type === "unseen" && child.why === "new"))) {
        return leaveOut({ path, stamp }, "new");
      }
      // So far over the bounds, counting the rest is not worth the time.
      if (files > BOUNDS_AFTER.files && !roots.includes(path)) return leaveOut({ path, stamp }, "crowded");
    }
    if (earlier && known && same && earlier.rules === rules && earlier.head === entered.head) return earlier;
    return { type: "folder", path, stamp, children, files, bytes, copied: false, rules, head: entered.head };
  }
}

const holds = (paths: string[], folder: string, name: string): boolean =>
  paths.some((path) => path.length === folder.length + 1 + name.length && path.endsWith(name));
