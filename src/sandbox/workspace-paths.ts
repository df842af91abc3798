// Works out, from the settings and the disk as it is now, what a sandboxed command may do with files.
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { disk, entriesOf, entryAt, existingRealPath, realPath } from "../files/disk";
import { parseMountInfo, readMountInfo } from "../files/mount-info";
import { stateFolders } from "../files/own-folders";
import { isWithin, isWithinAny } from "../files/path-names";
import { findProgram, withoutWritable } from "../files/programs";
import { CREDENTIAL_STORES, filesNamedBy } from "../policy";
import type { Settings } from "../protocol/settings";
import { freshState } from "../shell/state";
import { tempFolderParent } from "../shell/temp-folder";
import { Caches } from "./caches";
import type { FileAccess } from "./confinement";
import { movedCredentials, wslFoldersToHide } from "./hidden-paths";
import { topFolderInTmp } from "./mounts";
import { FolderStamps, ProtectedPaths, type SearchUrgency } from "./protected-paths";

/** The start of the names of Bash MCP's folders in the temporary folder, this server's and others'. */
export const OWN_TEMP_PREFIX = "bash-mcp";

const existing = (paths: Iterable<string>): string[] => [
  ...new Set([...paths].flatMap((path) => existingRealPath(path) ?? [])),
];

export interface Limits {
  access: FileAccess;
  /** The protected paths as they are named, each with a text that changes if a command replaces it. */
  identities: Map<string, string>;
}

export class WorkspaceAccess {
  readonly home = realPath(homedir());
  /** The real paths of the workspace's folders. */
  readonly folders: string[];
  /** The server's own PATH, less what is writable inside. Our helper programs are found on it. */
  readonly searchPath: string;
  readonly protectedPaths: ProtectedPaths;
  readonly caches: Caches;
  readonly movedCredentials = movedCredentials(process.env);
  /** The paths that are hidden whatever the settings say. */
  readonly alwaysHidden: readonly string[];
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

    this.alwaysHidden = [
      ...CREDENTIAL_STORES.map((name) => join(this.home, name)),
      ...this.movedCredentials,
      ...(env.XDG_RUNTIME_DIR ? [env.XDG_RUNTIME_DIR] : []),
      ...(process.platform === "linux" ? wslFoldersToHide(parseMountInfo(readMountInfo())) : []).filter(
        (folder) => !isWithin(this.home, folder),
      ),
      ...stateFolders(),
      dirname(this.caches.store),
      ownFolder,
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
    const { setup, env, windowEnv, shell, policy } = settings;
    const cwd = settings.setupCwd ?? settings.cwd;
    const key = JSON.stringify([setup, cwd, env, windowEnv]);
    if (this.#setup?.key !== key) {
      this.#setup = {
        key,
        files: setup ? filesNamedBy(setup, { policy, disk, shell: freshState(cwd, settings) }) : [],
      };
    }
    return [...this.#setup.files, ...(policy.protectedFiles ?? []), ...(isAbsolute(shell) ? [shell] : [])];
  }

  /** The limits as they are now. The same object is returned while the settings and the disk stay as they were. */
  limits(settings: Settings, cwd: string, urgency: SearchUrgency = "routine"): Limits {
    const named = this.namedFiles(settings);
    const { hidden = [], ownFolders } = settings.policy;
    const key = JSON.stringify([cwd, named, hidden, ownFolders]);
    const searchFoundMore = this.protectedPaths.search(urgency);
    if (!searchFoundMore && this.#last?.key === key && this.#last.stamps.unchanged) return this.#last.limits;

    const readAt = Date.now();
    const identities = this.protectedPaths.list(cwd, named);
    const access = this.#fileAccess(settings, identities.keys());
    const paths = [
      ...[...this.alwaysHidden, ...hidden, ...ownFolders, ...access.hidden],
      ...[...named, ...this.protectedPaths.candidates(), ...access.protected, ...this.caches.candidates()],
    ];
    // Our own temporary folder is not replaced, and the folder that holds it changes all the time.
    const parents = paths.filter((path) => path !== this.ownFolder).map((path) => dirname(path));
    const listed = [...this.protectedPaths.foldersNear(cwd), this.caches.general.path];
    const limits = { access, identities };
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

  #fileAccess({ policy }: Settings, protectedPaths: Iterable<string>): FileAccess {
    const hidden = existing([
      ...this.alwaysHidden,
      ...(policy.hidden ?? []),
      ...policy.ownFolders,
      ...this.#tempFolders(),
    ]);
    const caches = this.caches
      .folders()
      .filter(({ path }) => !isWithinAny(path, [...this.folders, ...(policy.hidden ?? [])]));
    const readable = [
      ...this.neededInTmp().filter(entryAt),
      ...(caches[0] === this.caches.general ? this.caches.readable() : []),
    ];
    // The server runs its own program files again, and they can be in the workspace.
    const own = [__dirname, process.execPath].filter((path) => isWithinAny(path, this.folders));
    return {
      writable: this.folders.filter(entryAt),
      readable,
      protected: existing([...protectedPaths, ...own]).filter((path) => !this.folders.includes(path)),
      hidden,
      caches,
    };
  }

  /** Other servers keep FIFOs and output in the temporary folder. `/tmp` itself is private, unless it is a workspace. */
  #tempFolders(): string[] {
    const folder = realPath(tempFolderParent());
    const isShared = isWithinAny(folder, this.folders) || isWithin(this.home, folder);
    if (process.platform === "linux" && folder === "/tmp" && !isWithinAny(folder, this.folders)) return [];
    if (process.platform === "linux" && !isShared) return [folder];
    return entriesOf(folder).flatMap(({ name }) => (name.startsWith(OWN_TEMP_PREFIX) ? join(folder, name) : []));
  }
}
