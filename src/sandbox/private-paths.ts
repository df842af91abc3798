// Where the server finds what commands have put into the sandbox's private folders: `/tmp` and the home folder.
import { join, relative } from "node:path";
import { entriesOf, entryAt } from "../files/disk";
import { isWithin } from "../files/path-names";
import type { PathTable } from "../policy";
import type { Tmp } from "./tmp/tmp";

export class PrivatePaths {
  /** The latest command's. */
  table?: PathTable;

  constructor(private readonly tmp: Tmp) {}

  /** See `Place.hostPath`. In the home folder it holds only for what the user does not have. */
  readonly hostPath = (path: string): string => {
    const inHome = this.#inPrivateHome(path);
    return inHome !== undefined && !entryAt(path) ? inHome : this.hostPathInTmp(path);
  };

  readonly hostPathInTmp = (path: string): string => this.tmp.hostPath(path);

  /** See `Place.sandboxPath`. */
  readonly sandboxPath = (path: string): string => {
    const { privateFolder } = this.tmp;
    const inHome = this.table?.usersPathOf(path) ?? path;
    if (inHome !== path) return inHome;
    return isWithin(path, privateFolder) ? `/tmp${path.slice(privateFolder.length)}` : path;
  };

  /** See `SandboxView`. What is empty may be only the place of a mount. Of a folder of the user's, theirs is meant. */
  readonly isInPrivateHome = (path: string): boolean => {
    const inHome = this.#inPrivateHome(path);
    const entry = inHome === undefined ? undefined : entryAt(inHome);
    if (!inHome || !entry || entry.isSymbolicLink()) return false;
    const isToolState = /\/(\.|Library\/)/.test(path.slice(this.table?.rowAt(path)?.path.length));
    return !entryAt(path) || (isToolState && (entry.isDirectory() ? entriesOf(inHome).length : entry.size) > 0);
  };

  #inPrivateHome(path: string): string | undefined {
    const row = this.table?.rowAt(path);
    const inPrivate = row?.reason === "home" && row.replacement && join(row.replacement, relative(row.path, path));
    return inPrivate && entryAt(inPrivate) ? inPrivate : undefined;
  }
}
