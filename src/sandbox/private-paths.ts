// Where the server finds what commands have put into the sandbox's private folders: `/tmp` and the home folder.
import { join, relative } from "node:path";
import { entriesOf, entryAt, realPath } from "../files/disk";
import { isWithin, isWithinAny } from "../files/path-names";
import { isHidden, type PathTable } from "../policy";
import { topFolderInTmp } from "./mounts";
import { TmpFiles } from "./tmp-files";
import { OWN_TEMP_PREFIX } from "./workspace-paths";

interface PrivatePathsOptions {
  /** The private `/tmp`, and the server's own folder. */
  tmp: string;
  ownFolder: string;
  /** Undefined where `/tmp` is the real one. Otherwise the folders in it that are the real ones all the same. */
  realInTmp(): Iterable<string> | undefined;
}

export class PrivatePaths {
  readonly tmpFiles: TmpFiles;
  /** The latest command's. */
  table?: PathTable;

  constructor(private readonly options: PrivatePathsOptions) {
    this.tmpFiles = new TmpFiles("/tmp", options.tmp);
  }

  /** See `Place.hostPath`. In the home folder it holds only for what the user does not have. */
  readonly hostPath = (path: string): string => {
    const inHome = this.#inPrivateHome(path);
    return inHome !== undefined && !entryAt(path) ? inHome : this.hostPathInTmp(path);
  };

  readonly hostPathInTmp = (path: string): string => {
    const inPrivate = this.#existingInPrivateTmp(path);
    return inPrivate === undefined || this.tmpFiles.wasMadeForCopies(inPrivate) ? path : inPrivate;
  };

  /** See `Place.sandboxPath`. */
  readonly sandboxPath = (path: string): string => {
    const { tmp } = this.options;
    const inHome = this.table?.usersPathOf(path) ?? path;
    if (inHome !== path) return inHome;
    return isWithin(path, tmp) ? `/tmp${path.slice(tmp.length)}` : path;
  };

  /** See `SandboxView`. What is empty may be only the place of a mount. Of a folder of the user's, theirs is meant. */
  readonly isInPrivateHome = (path: string): boolean => {
    const inHome = this.#inPrivateHome(path);
    const entry = inHome === undefined ? undefined : entryAt(inHome);
    if (!inHome || !entry || entry.isSymbolicLink()) return false;
    const isToolState = /\/(\.|Library\/)/.test(path.slice(this.table?.rowAt(path)?.path.length));
    return !entryAt(path) || (isToolState && (entry.isDirectory() ? entriesOf(inHome).length : entry.size) > 0);
  };

  /** The part of `path` below /tmp, if inside it leads into the private /tmp. */
  belowPrivateTmp(path: string): string | undefined {
    const [top, real] = [topFolderInTmp(path), this.options.realInTmp()];
    if (top === undefined || !real) return undefined;
    const isOwn = top.startsWith(`/tmp/${OWN_TEMP_PREFIX}`) || isWithin(path, realPath(this.options.ownFolder));
    return isWithinAny(path, [...real]) || isOwn || path.split("/").includes("..")
      ? undefined
      : path.slice("/tmp/".length);
  }

  /** Whether a directory is one of the user's that commands inside do not have. */
  isOnlyOutside(cwd: string): boolean {
    const isInRealTmp = this.belowPrivateTmp(cwd) !== undefined && this.#existingInPrivateTmp(cwd) === undefined;
    return isInRealTmp || isHidden(this.table?.rowAt(cwd));
  }

  #existingInPrivateTmp(path: string): string | undefined {
    const below = this.belowPrivateTmp(path);
    const inPrivate = below === undefined ? undefined : join(this.options.tmp, below);
    return inPrivate !== undefined && entryAt(inPrivate) ? inPrivate : undefined;
  }

  #inPrivateHome(path: string): string | undefined {
    const row = this.table?.rowAt(path);
    const inPrivate = row?.reason === "home" && row.replacement && join(row.replacement, relative(row.path, path));
    return inPrivate && entryAt(inPrivate) ? inPrivate : undefined;
  }
}
