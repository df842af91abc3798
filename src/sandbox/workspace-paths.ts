// Fills the table of paths for one workspace, from the settings and the disk as it is now.
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { disk, entriesOf, entryAt, existingRealPath, realPath } from "../files/disk";
import { parseMountInfo, readMountInfo } from "../files/mount-info";
import { stateFolders } from "../files/own-folders";
import { isWithin, isWithinAny } from "../files/path-names";
import { findProgram, withoutWritable } from "../files/programs";
import { filesNamedBy, PathTable, rowsFromSettings, rowsOf, type PathRow } from "../policy";
import type { Settings } from "../settings/table";
import { freshState } from "../shell/state";
import { tempFolderParent } from "../shell/temp-folder";
import { Caches } from "./caches";
import { movedCredentials, wslFoldersToHide } from "./hidden-paths";
import { topFolderInTmp } from "./mounts";
import { FolderStamps, linkTargetOf, ProtectedPaths, type SearchUrgency } from "./protected-paths";

/** The start of the names of Bash MCP's folders in the temporary folder, this server's and others'. */
export const OWN_TEMP_PREFIX = "bash-mcp";

export interface Limits {
  paths: PathTable;
  /** The rows that can be enforced: those whose path exists. */
  existing: PathTable;
  /** The protected paths as they are named, each with a text that changes if a command replaces it. */
  identities: Map<string, string>;
}

export class WorkspacePaths {
  readonly home = realPath(homedir());
  /** The real paths of the workspace's folders. */
  readonly folders: string[];
  /** The server's own PATH, less what is writable inside. Our helper programs are found on it. */
  readonly searchPath: string;
  readonly protectedPaths: ProtectedPaths;
  readonly caches: Caches;
  /** What is hidden on this machine whatever the settings say. The links in these paths are not resolved. */
  readonly #machineRows: PathRow[];
  readonly #safePaths = new Map<string, string>();
  #setup?: { key: string; files: string[] };
  #last?: { key: string; limits: Limits; stamps: FolderStamps };

  constructor(
    private readonly workspace: readonly string[],
    private readonly ownFolder: string,
  ) {
    const { env } = process;
    this.folders = [...new Set(workspace.map(realPath))];
    this.searchPath = this.safePath(`${env.PATH ?? ""}:/usr/bin:/bin`);
    this.protectedPaths = new ProtectedPaths(this.folders, findProgram("git", this.searchPath, this.folders));
    this.caches = new Caches(this.folders, this.home, env, this.searchPath);

    const wsl = process.platform === "linux" ? wslFoldersToHide(parseMountInfo(readMountInfo())) : [];
    this.#machineRows = [
      ...rowsOf("credentials", movedCredentials(env)),
      ...rowsOf("system", [env.XDG_RUNTIME_DIR || [], wsl.filter((folder) => !isWithin(this.home, folder))].flat()),
      ...rowsOf("own", [...stateFolders(), dirname(this.caches.store), ownFolder]),
    ];
  }

  /** A PATH less the folders that are writable inside. */
  safePath(searchPath: string): string {
    const safe = this.#safePaths.get(searchPath) ?? withoutWritable(searchPath, this.folders);
    this.#safePaths.set(searchPath, safe);
    return safe;
  }

  /** The files that the settings name. They are run or trusted outside the sandbox. */
  namedFiles(settings: Settings): string[] {
    const { setup, env, windowEnv, shell, protectedFiles } = settings;
    const cwd = settings.setupCwd ?? settings.cwd;
    const key = JSON.stringify([setup, cwd, env, windowEnv]);
    if (this.#setup?.key !== key) {
      this.#setup = {
        key,
        files: setup ? filesNamedBy(setup, { settings, disk, shell: freshState(cwd, settings) }) : [],
      };
    }
    return [...this.#setup.files, ...protectedFiles, ...(isAbsolute(shell) ? [shell] : [])];
  }

  /** The limits as they are now. The same object is returned while the settings and the disk stay as they were. */
  limits(settings: Settings, cwd: string, urgency: SearchUrgency = "routine"): Limits {
    const named = this.namedFiles(settings);
    const { hidden, ownFolders } = settings;
    const key = JSON.stringify([cwd, named, hidden, ownFolders]);
    const searchFoundMore = this.protectedPaths.search(urgency);
    if (!searchFoundMore && this.#last?.key === key && this.#last.stamps.unchanged) return this.#last.limits;

    const readAt = Date.now();
    const identities = this.protectedPaths.list(cwd, named);
    // A path is watched under the name that it was given and where that leads, since either may be replaced.
    const watched = [...named, ...this.protectedPaths.candidates(), ...this.caches.candidates()];
    const paths = this.#table(settings, [...identities.keys()], (path) => (watched.push(path), realPath(path)));
    watched.push(...paths.hidden, ...paths.pathsOf("protected"));
    // Our own temporary folder and the workspace are not replaced, and the folders that hold them change all the time.
    const stable = [this.ownFolder, ...this.workspace];
    const parents = watched.filter((path) => !stable.includes(path)).map((path) => dirname(path));
    const listed = [...this.protectedPaths.foldersNear(cwd), this.caches.general.path];
    const canBeEnforced = ({ path, reason }: PathRow): boolean =>
      reason === "needed" ||
      (existingRealPath(path) === path && !(reason === "protected" && this.folders.includes(path)));
    const limits = { paths, existing: new PathTable(paths.rows.filter(canBeEnforced)), identities };
    this.#last = {
      key,
      limits,
      stamps: new FolderStamps([...parents, ...listed, ...this.protectedPaths.configurationFiles()], readAt),
    };
    return limits;
  }

  /**
   * The folders directly in /tmp that hold the workspace, the home or a folder of the PATH. Those that exist are the real
   * ones inside. No file is copied to any of them from the private /tmp.
   */
  neededInTmp(): string[] {
    const searchPaths = [this.searchPath, ...this.#safePaths.values()];
    const needed = [...this.workspace, ...this.folders, this.home, ...searchPaths.flatMap((one) => one.split(":"))];
    return [...new Set(needed.flatMap((path) => topFolderInTmp(path) ?? []))];
  }

  #table(settings: Settings, found: string[], resolve: (path: string) => string): PathTable {
    const caches = this.caches
      .makeReplacements()
      .filter(({ path }) => !isWithinAny(path, [...this.folders, ...settings.hidden]));
    const needed = [
      ...this.neededInTmp().filter(entryAt),
      ...(caches[0] === this.caches.general ? this.caches.readable() : []),
    ];
    // The server runs its own program files again, and they can be in the workspace.
    const own = [__dirname, process.execPath].filter((path) => isWithinAny(path, this.folders));
    // A write through a link makes its missing target.
    const protectedPaths = [...found, ...found.flatMap((path) => linkTargetOf(path) ?? []), ...own];
    return new PathTable([
      ...rowsFromSettings(settings, this.home, resolve),
      ...this.#machineRows.map((row) => ({ ...row, path: resolve(row.path) })),
      ...rowsOf("system", this.#tempFolders().map(realPath)),
      ...rowsOf("protected", protectedPaths.map(realPath)),
      ...rowsOf("needed", needed),
      ...caches,
    ]);
  }

  /** Other servers keep FIFOs and output in the temporary folder. On Linux `/tmp` is private, but for what is needed of it. */
  #tempFolders(): string[] {
    const folder = realPath(tempFolderParent());
    const isShared = isWithinAny(folder, this.folders) || isWithin(this.home, folder);
    const isPrivateInside = isWithin(folder, "/tmp") && !isWithinAny(folder, [...this.folders, ...this.neededInTmp()]);
    if (process.platform === "linux" && isPrivateInside) return [];
    if (process.platform === "linux" && !isShared) return [folder];
    return entriesOf(folder).flatMap(({ name }) => (name.startsWith(OWN_TEMP_PREFIX) ? join(folder, name) : []));
  }
}
