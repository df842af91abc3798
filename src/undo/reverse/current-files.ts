// The workspace as it is now, for an undo to be planned against.
import { basename, dirname } from "node:path";
import { isWithin } from "../../files/path-names";
import { hashFile, list, lstat, modeOf, readLink } from "../disk";
import type { PathState } from "../store/record";

/** A file over `maxBytes` is not read. Throws, with the reason, for what no record could hold. */
export function readState(path: string, maxBytes: number): PathState {
  const stats = lstat(path);
  if (!stats) return { type: "absent" };
  if (stats.isDirectory()) return { type: "folder", mode: modeOf(stats) };
  if (stats.isSymbolicLink()) return { type: "link", target: readLink(path) };
  if (!stats.isFile()) throw new Error("it is now a pipe, a socket or a device");
  const file = { mode: modeOf(stats), size: stats.size, mtimeMs: stats.mtimeMs };
  return file.size > maxBytes
    ? { type: "leftOut", ...file }
    : { type: "file", hash: hashFile(path, file.size), ...file };
}

export class CurrentFiles {
  private readonly listings = new Map<string, Set<string>>();
  private readonly folders = new Map<string, boolean>([["/", true]]);

  constructor(private readonly roots: string[]) {}

  names(folder: string): Set<string> {
    let names = this.listings.get(folder);
    if (!names) this.listings.set(folder, (names = new Set(list(folder))));
    return names;
  }

  /** Whether it is a folder that is reached through no link. */
  isFolder(path: string): boolean {
    let answer = this.folders.get(path);
    if (answer === undefined) this.folders.set(path, (answer = this.has(path) && !!lstat(path)?.isDirectory()));
    return answer;
  }

  /**
   * False for a path that leads through a link. Also false for `a` after `mv a A` on a file system that ignores case,
   * though `lstat` finds it. An undo that took `a` for restored, and then removed `A`, would lose the file.
   */
  has(path: string): boolean {
    const folder = dirname(path);
    if (!this.isFolder(folder)) return false;
    return this.roots.some((root) => isWithin(folder, root))
      ? this.names(folder).has(basename(path))
      : lstat(path) !== undefined;
  }
}
