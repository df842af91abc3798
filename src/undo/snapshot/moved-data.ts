// Finds data that was moved into a folder that a build makes again, so that it can keep its cover there.
import * as fs from "node:fs";
import { attempt } from "../../files/errors";
import { lstatIfReadable } from "../disk";
import { native } from "../paths";
import { inodeOf, skippedIn, type TreeNode } from "./tree";

/** Such folders are huge, so the search is bounded: it lists this many folders, and looks at this many paths. */
const MAX_FOLDERS = 200;
const MAX_PATHS = 5000;

/** The paths at or in the rebuilt folders of `trees` that one of the `departed` has come to since the time `since`. */
export function findMovedData(departed: TreeNode[], trees: TreeNode[], since: number): string[] {
  const data = departed.filter(({ type }) => type !== "skipped");
  const queue = data.length > 0 ? skippedIn(trees, "rebuilt").map(({ path }) => path) : [];
  const inodes = new Set(queue.length > 0 ? data.map(({ stamp }) => inodeOf(stamp)) : []);
  const found: string[] = [];
  let listed = 0;
  for (let index = 0; index < Math.min(queue.length, MAX_PATHS); index++) {
    const path = queue[index]!;
    const stats = lstatIfReadable(path);
    if (stats && inodes.has(inodeOf(stats))) found.push(path);
    else if (stats?.isDirectory() && (stats.ctimeMs >= since || listed < MAX_FOLDERS)) {
      listed++;
      // A folder that something was moved into has changed. Any other can only lead to such a folder.
      const entries = attempt(() => fs.readdirSync(native(path), { withFileTypes: true, encoding: "latin1" })) ?? [];
      const next = entries.filter((entry) => stats.ctimeMs >= since || entry.isDirectory());
      for (const { name } of next.slice(0, MAX_PATHS)) queue.push(`${path}/${name}`);
    }
  }
  return found;
}
