// The paths that a command names for removal or overwriting. What the snapshot of the workspace skips of them, such as
// ignored folders and large files, is scanned into trees of its own.
import { dirname } from "node:path";
import { realBytePath } from "../../files/disk";
import { isRebuilt, isWithin } from "../../files/path-names";
import type { UncoveredPath } from "../../protocol/undo";
import { list, lstatIfReadable, MAX_NAMED_BYTES, MAX_NAMED_FILES } from "../disk";
import { fromText, isWithinAny, nameOf, realParent, relativeToRoot } from "../paths";
import type { FolderBounds } from "./bounds";
import type { Scan } from "./scan";
import { bytesIn, filesIn, findNearest, skipped, skippedIn, stampOf } from "./tree";
import type { SkipReason, TreeNode, Trees } from "./tree";

const WILDCARD = /[*?[]/;

/** Matches every name that the shell pattern does, and perhaps more: any bracket or `?` stands for any character. */
function patternToRegExp(pattern: string): RegExp {
  const parts = pattern.split(/(\*+|\?|\[(?:\[:\w+:\]|[^\]])+\])/);
  const source = parts.map((part, index) => {
    if (index % 2 === 0) return part.replace(/[^\w]/g, "\\$&");
    return part.startsWith("*") ? ".*" : "(?:[\\xc0-\\xff][\\x80-\\xbf]+|.)";
  });
  return new RegExp(`^${pattern.startsWith(".") ? "" : "(?!\\.)"}${source.join("")}$`, "s");
}

function expand(path: string): string[] {
  if (!WILDCARD.test(path) || lstatIfReadable(path)) return [path];
  const pattern = patternToRegExp(path.slice(path.lastIndexOf("/") + 1));
  return expand(dirname(path)).flatMap((folder) => {
    try {
      return list(folder).flatMap((name) => (pattern.test(name) ? [`${folder}/${name}`] : []));
    } catch {
      return [];
    }
  });
}

/** What a caller's path or pattern stands for. A link is given as itself, unless the text ends with a slash. */
export const resolveNamed = (text: string): string[] =>
  expand(fromText(text).replace(/(?<=.)\/+$/, "")).map(text.endsWith("/") ? realBytePath : realParent);

/** Scans paths whole, until the budget of one command is used up. */
export class NamedScan {
  private readonly left: FolderBounds = { files: MAX_NAMED_FILES, bytes: MAX_NAMED_BYTES, reason: "overLimit" };

  constructor(private readonly scan: Scan) {}

  tree(path: string, earlier?: TreeNode): TreeNode | undefined {
    const node = this.scan.tree(path, earlier, { ...this.left });
    this.left.files -= node ? filesIn(node) : 0;
    this.left.bytes -= node ? bytesIn(node) : 0;
    return node;
  }
}

/** A node that only notes a path's stamp, so that a change to it can be reported. */
export function stampOnly(path: string, reason: SkipReason): TreeNode | undefined {
  const stats = lstatIfReadable(path);
  return stats && (stats.isFile() || stats.isDirectory())
    ? skipped({ path, stamp: stampOf(stats, 0) }, reason)
    : undefined;
}

/** A path that the workspace's trees do not hold. With a reason, it cannot be covered. */
interface MissingPart {
  path: string;
  reason?: SkipReason;
}

/** What the workspace's trees do not hold at or below `path`. */
function missingParts(path: string, trees: Trees, roots: string[]): MissingPart[] {
  if (!roots.some((root) => isWithin(path, root))) return [{ path, reason: "outside" }];
  const nearest = findNearest(trees, path);
  const parts =
    nearest?.path === path ? [...skippedIn(nearest)] : nearest?.type === "skipped" ? [{ ...nearest, path }] : [];
  return parts.flatMap(({ path: part, reason }): MissingPart[] => {
    if (reason === "git") {
      // `git checkout .` names a workspace folder, and does not remove its repository.
      if (part !== path && roots.includes(dirname(part))) return [];
      return [part.endsWith("/.git") ? { path: part } : { path: part, reason }];
    }
    if (reason === "special" || reason === "storage") return [];
    const isRebuiltPart = reason === "rebuilt" || (reason === "large" && isRebuilt(relativeToRoot(part, roots)));
    return [isRebuiltPart ? { path: part, reason: "rebuilt" } : { path: part }];
  });
}

/** Trees for what `trees` skips of the named paths. Files that are as they were in `earlier` keep their hashes. */
export function scanNamed(paths: string[], trees: Trees, roots: string[], scan: NamedScan, earlier: Trees): Trees {
  const parts = paths.flatMap((path) => missingParts(path, trees, roots));
  const covered = new Set(parts.filter(({ reason }) => !reason).map(({ path }) => path));
  const named: Trees = new Map();
  for (const { path, reason } of parts) {
    if (named.has(path) || isWithinAny(dirname(path), covered)) continue;
    const node = reason ? stampOnly(path, reason) : scan.tree(path, earlier.get(path));
    if (node || !reason) named.set(path, node);
  }
  return named;
}

const UNCOVERED: Partial<Record<SkipReason, [UncoveredPath["reason"], string]>> = {
  outside: ["outside", "is outside the workspace"],
  git: ["git", "is git's own data"],
  unreadable: ["unreadable", "cannot be read"],
  large: ["tooLarge", "is over the 1 GiB that is saved for one command"],
  overLimit: ["tooLarge", "is over the 1 GiB or 50,000 files that are saved for one command"],
  rebuilt: ["regenerated", "is made by a build or an install"],
};

/** Why the named path `text` cannot be brought back whole. The gravest reason is given: the table is in that order. */
export function findUncovered(text: string, named: Trees, roots: string[]): UncoveredPath[] {
  const paths = new Set(resolveNamed(text));
  const nodes = [...named.values()]
    .flatMap((tree) => [...skippedIn(tree)])
    .filter(({ path }) => isWithinAny(path, paths) || [...paths].some((one) => isWithin(one, path)));
  for (const [skipReason, [reason, phrase]] of Object.entries(UNCOVERED)) {
    const node = nodes.find((node) => node.reason === skipReason);
    if (node) return [{ path: text, reason, why: `Undo cannot bring back ${nameOf(node.path, roots)}: it ${phrase}.` }];
  }
  return [];
}
