// What Undo cannot cover is read-only inside: what it has no copy of, and what has a hard link from outside the workspace.
import { constants } from "node:fs";
import { dirname } from "node:path";
import { entryAt } from "../files/disk";
import { attempt } from "../files/errors";
import { isWithin, isWithinAny } from "../files/path-names";
import { rowsOf, type PathRow } from "../policy";
import type { Coverage } from "../protocol/undo";
import { readRegularFile } from "./guard/git-files";
import { putBack } from "./guard/versions";

/** Each path needs a mount. With more than this, their folders are made read-only instead. */
const MAX_PATHS = 100;
const GIT_OBJECT = /\.git\/(.*\/)?objects\/([0-9a-f]{2}|pack|info)\//;
const MAX_COPIED_BYTES = 2 ** 24;

/**
 * A local clone shares its objects with its source by hard links. Their folders must stay writable, and git never changes
 * an object, so each gets a copy of its own. Returns the other paths.
 */
export function unshareGitObjects(hardLinked: string[], writable: readonly string[]): string[] {
  const unshare = (path: string): boolean => {
    const [root, entry] = [writable.find((folder) => isWithin(path, folder)), entryAt(path)];
    if (root === undefined || !entry || entry.nlink === 1) return true;
    const content = readRegularFile(path, MAX_COPIED_BYTES, constants.O_NOFOLLOW);
    if (content) putBack(path, { content, mode: entry.mode, names: 1, changedAt: 0 }, root);
    return !!content;
  };
  return hardLinked.filter((path) => !GIT_OBJECT.test(path) || !attempt(() => unshare(path)));
}

function fewer(paths: string[], writable: readonly string[]): string[] {
  const depthOf = (path: string): number => (writable.includes(path) ? 0 : path.split("/").length);
  const deepest = paths.reduce((depth, path) => Math.max(depth, depthOf(path)), 0);
  if (paths.length <= MAX_PATHS || deepest === 0) return paths;
  return fewer([...new Set(paths.map((path) => (depthOf(path) === deepest ? dirname(path) : path)))], writable);
}

/** `given` are the paths that the user has let commands write to, knowing that there is no Undo. */
export function rowsWithoutUndo(
  { leftOut, hardLinked = [] }: Pick<Coverage, "leftOut" | "hardLinked">,
  writable: readonly string[],
  given: (path: string) => boolean,
): PathRow[] {
  const rowsFor = (reason: "noUndo" | "hardLinked", all: string[]): PathRow[] => {
    const paths = all.filter((path) => isWithinAny(path, writable) && !given(path));
    return rowsOf(
      reason,
      fewer(paths, writable).filter((path) => !given(path)),
    );
  };
  return [
    ...rowsFor(
      "noUndo",
      leftOut.map(({ path }) => path),
    ),
    ...rowsFor("hardLinked", hardLinked),
  ];
}
