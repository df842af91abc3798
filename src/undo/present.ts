// The workspace as it is now, for an undo to be planned against.
import { basename, dirname } from "node:path";
import { list, lstat, MAX_FILE_BYTES, modeOf, readFile, readLink } from "./disk";
import { isWithin } from "./paths";
import type { State } from "./record";

/** Throws, with the reason, for what no record could hold. `keep` is given a file's content and returns its hash. */
export function readState(path: string, keep: (content: Buffer) => string): State {
  const stats = lstat(path);
  if (!stats) return { type: "absent" };
  if (stats.isDirectory()) return { type: "folder", mode: modeOf(stats) };
  if (stats.isSymbolicLink()) return { type: "link", target: readLink(path) };
  if (!stats.isFile()) throw new Error("it is now a pipe, a socket or a device");
  if (stats.size > MAX_FILE_BYTES) throw new Error("it is now over 5 MiB");
  return { type: "file", mode: modeOf(stats), hash: keep(readFile(path)) };
}

export class Present {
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
   * What lies behind a link is not there. Nor is `a` after `mv a A` where names ignore case, though `lstat` finds it:
   * taking it for restored, and then removing `A`, would lose the file.
   */
  has(path: string): boolean {
    const folder = dirname(path);
    if (!this.isFolder(folder)) return false;
    return this.roots.some((root) => isWithin(folder, root))
      ? this.names(folder).has(basename(path))
      : lstat(path) !== undefined;
  }
}
