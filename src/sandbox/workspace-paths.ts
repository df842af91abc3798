// Fills the table of paths for one command, from the settings and the disk as it is now.
import { mkdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { disk, entriesOf, entryAt, realPath } from "../files/disk";
import { attempt } from "../files/errors";
import { leadsThroughLinkIn } from "../files/links";
import { parseMountInfo, readMountInfo } from "../files/mount-info";
import { stateFolders } from "../files/own-folders";
import { isWithin, isWithinAny } from "../files/path-names";
import {
  accessOf,
  entryOfTmp,
  filesNamedBy,
  isHidden,
  PathTable,
  readablePaths,
  rowsFromSettings,
  rowsOf,
  type PathRow,
} from "../policy";
import { SCRIPT_CORE } from "../protocol/scripts";
import type { Coverage } from "../protocol/undo";
import type { Settings } from "../settings/table";
import { freshState } from "../shell/state";
import { tempFolderParent } from "../shell/temp-folder";
import type { Guard } from "./guard/guard";
import { movedCredentials, PatternMatches, wslFoldersToHide } from "./hidden-paths";
import type { PrivateHome } from "./home/private-home";
import { viewOfHome, type HomeView } from "./home/shown";
import { DiskCache, identify } from "./stamps";
import { OWN_TEMP_PREFIX } from "./tmp/store";
import type { IsReserved, Tmp } from "./tmp/tmp";
import { rowsWithoutUndo } from "./without-undo";

const MAX_KEPT_TABLES = 16;

export interface PathsRequest {
  settings: Settings;
  /** The environment that sessions start with. */
  env: Record<string, string>;
  coverage?: Pick<Coverage, "leftOut" | "hardLinked">;
  /** The read-only paths in the workspace that are writable for this command. */
  unlocked?: readonly string[];
}

export interface Paths extends Pick<HomeView, "filtered" | "variables"> {
  table: PathTable;
  /** The hidden paths that exist in the workspace. */
  hiddenInWorkspace: string[];
  isReservedInTmp: IsReserved;
}

interface WorkspacePathsOptions {
  home: string;
  privateHome: PrivateHome;
  guard: Guard;
  tmp: Tmp;
  /** The server's own temporary folder. */
  ownFolder: string;
  /** Where the server's helper programs are found. */
  searchPath: string;
  holdsSecret: (line: string) => boolean;
}

export class WorkspacePaths {
  /** What `get` returned last. */
  latest?: Paths;
  /** The folders directly in /tmp that hold the workspace, the home or a program. They are the real ones inside. */
  readonly #neededInTmp = new Set<string>();
  readonly #homeViews = new DiskCache<HomeView & { base: PathRow[] }>(MAX_KEPT_TABLES);
  readonly #patterns = new PatternMatches();
  readonly #tables = new Map<string, { view: HomeView; watched: string[]; identities: string; paths: Paths }>();
  #setup?: { key: string; files: string[] };

  constructor(private readonly options: WorkspacePathsOptions) {}

  /** The files that the settings name. They are run or trusted outside the sandbox. */
  namedFiles(settings: Settings): string[] {
    const { setup, env, windowEnv, shell, protectedFiles } = settings;
    const cwd = settings.setupCwd ?? settings.cwd;
    const key = JSON.stringify([setup, cwd, env, windowEnv, shell, protectedFiles]);
    if (this.#setup?.key !== key) {
      const ofSetup = setup ? filesNamedBy(setup, { settings, disk, shell: freshState(cwd, settings) }) : [];
      const cores = protectedFiles.flatMap((file) =>
        /\.(json|code-workspace)$/.test(file) ? [] : join(dirname(file), SCRIPT_CORE),
      );
      const files = [...ofSetup, ...protectedFiles, ...cores, ...(isAbsolute(shell) ? [shell] : [])];
      this.#setup = {
        key,
        files: files.map((file) => join(realPath(dirname(file)), file.slice(dirname(file).length))),
      };
    }
    // A word of `setup` may be any folder, or no path at all.
    return this.#setup.files.filter((path) => entryAt(realPath(path))?.isDirectory() === false);
  }

  /** The same object is returned while the request and the disk stay as they were. */
  get(request: PathsRequest): Paths {
    return (this.latest = this.#get(request));
  }

  #get(given: PathsRequest): Paths {
    const request = { ...given, settings: withoutRedirectedFolders(given.settings) };
    const { settings, env, coverage, unlocked = [] } = request;
    const { guard } = this.options;
    const { workspace, folders, readable, hidden, ownFolders, shell } = settings;
    const homeKey = JSON.stringify([workspace, readable, hidden, ownFolders, shell, guard.list.writable, idOf(env)]);
    const view = this.#homeViews.get(homeKey, (stamps) => {
      const base = this.#baseRows(settings, env, (path) =>
        realPath(isWithin(path, this.options.home) ? path : stamps.add(path)),
      );
      const { home, searchPath, holdsSecret } = this.options;
      const programFolders = [...`${env.PATH ?? ""}:${searchPath}`.split(":"), dirname(shell)].filter(isAbsolute);
      for (const path of [...workspace, ...workspace.map(realPath), home, ...programFolders]) {
        const name = entryOfTmp(path, "/tmp");
        if (name !== undefined) this.#neededInTmp.add(`/tmp/${name}`);
      }
      const pathsWhere = (test: (row: PathRow) => boolean): string[] => base.filter(test).map(({ path }) => path);
      const lists = {
        opened: workspace,
        writable: pathsWhere(({ reason }) => reason === "workspace"),
        hidden: pathsWhere(isHidden),
        readable: readablePaths(settings, realPath),
      };
      return { ...viewOfHome({ home, env, programFolders, holdsSecret, ...lists }, stamps), base };
    });

    const matches = this.#patterns.find(
      guard.list.writable.filter((one) => view.base.some(({ path }) => path === one)),
      hidden,
    );
    const withoutUndo = settings.undo ? coverage : undefined;
    const inTmp = this.options.tmp.rows();
    const key = JSON.stringify([
      homeKey,
      inTmp,
      folders,
      guard.version,
      matches,
      withoutUndo?.leftOut,
      withoutUndo?.hardLinked,
      unlocked,
    ]);
    const known = this.#tables.get(key);
    if (known?.view === view && known.identities === known.watched.map(identify).join()) return known.paths;

    const table = new PathTable([
      ...view.base,
      ...rowsOf("setting", matches),
      ...inTmp,
      ...this.#rowsOnDisk(request, view),
    ]);
    const writable = table.pathsWith("writable");
    // The guard's version tells of the protected paths, and a credential counts only where it could be seen.
    const watched = table.effective.flatMap((row) => {
      const isVisible = isHidden(row) && !/private|absent/.test(accessOf(table.rowAt(dirname(row.path))) ?? "");
      return isVisible || /noUndo|hardLinked|workspace|readable|usersTmp|temporary/.test(row.reason) ? row.path : [];
    });
    const hiddenInWorkspace = table.pathsWith("hidden").filter((path) => isWithinAny(path, writable) && entryAt(path));
    const { filtered, variables } = view;
    const paths = {
      table,
      filtered,
      variables,
      hiddenInWorkspace,
      isReservedInTmp: this.#reservedInTmp(table, settings),
    };
    if (this.#tables.size >= MAX_KEPT_TABLES) this.#tables.clear();
    this.#tables.set(key, { view, watched, identities: watched.map(identify).join(), paths });
    return paths;
  }

  #reservedInTmp(table: PathTable, settings: Settings): IsReserved {
    const tmp = realPath("/tmp");
    // The workspace can be /tmp itself.
    if (table.rowAt(tmp)) return () => true;
    const ofRows = table.rows.flatMap(({ path, reason }) => (reason === "usersTmp" ? [] : path));
    const names = new Set(
      [...ofRows, ...this.#neededInTmp, ...this.namedFiles(settings)].map((path) => entryOfTmp(path, tmp)),
    );
    return (name) => names.has(name);
  }

  /** The rows that follow from the settings and the machine. The protected ones are the guard's to give. */
  #baseRows(settings: Settings, env: NodeJS.ProcessEnv, resolve: (path: string) => string): PathRow[] {
    const { home, privateHome, ownFolder } = this.options;
    const wsl = process.platform === "linux" ? wslFoldersToHide(parseMountInfo(readMountInfo())) : [];
    const system = [env.XDG_RUNTIME_DIR || [], wsl.filter((folder) => !isWithin(home, folder))].flat();
    const readable = settings.readable.map(realPath);
    const moved = [...movedCredentials(process.env), ...movedCredentials(env)].map((path) => resolve(path));
    return [
      ...rowsFromSettings(settings, home, realPath).filter(({ reason }) => reason !== "protected"),
      ...rowsOf(
        "credentials",
        moved.filter((path) => !readable.includes(path)),
      ),
      ...rowsOf("system", system.map(realPath)),
      ...rowsOf("own", [...stateFolders(), dirname(privateHome.store), ownFolder].map(realPath)),
      ...(home === "/" ? [] : [{ path: home, reason: "home", replacement: privateHome.path } as const]),
    ];
  }

  #rowsOnDisk({ settings, coverage, unlocked = [] }: PathsRequest, view: HomeView): PathRow[] {
    const { guard, privateHome } = this.options;
    const folders = settings.workspace.map(realPath);
    const own = guard.list.own.filter(({ top }) => folders.some((folder) => isWithin(folder, top)));
    const gitFolders = own
      .flatMap(({ gitDir, commonDir }) => [gitDir, commonDir])
      .filter((one) => guard.list.writable.includes(one));
    const writable = [...folders, ...gitFolders];
    // An entry of `folders` that lies in the workspace anyway can only be there for what Undo cannot cover.
    const entries = settings.folders
      .map(realPath)
      .filter((one) => folders.some((top) => top !== one && isWithin(one, top)));
    const isGiven = (path: string): boolean =>
      isWithinAny(path, [...entries, ...unlocked]) || (settings.folders.includes(path) && path !== folders[0]);
    const caches = view.movedCaches.filter((path) => attempt(() => mkdirSync(path, { recursive: true }) ?? true));
    const cacheRow = (path: string): PathRow => {
      attempt(() => mkdirSync(privateHome.cacheFor(path), { recursive: true }));
      return { path, reason: "cache", replacement: privateHome.cacheFor(path) };
    };
    return [
      ...view.rows,
      ...caches.map(cacheRow),
      ...rowsOf("workspacePart", gitFolders),
      ...rowsOf("tool", [...own.map(({ top }) => top), ...[...this.#neededInTmp].filter(entryAt)]),
      ...rowsOf("system", this.#tempFolders(folders).map(realPath)),
      ...guard.rows(unlocked).filter(({ path }) => isWithinAny(path, writable)),
      ...(settings.undo && coverage ? rowsWithoutUndo(coverage, writable, isGiven) : []),
    ];
  }

  /** Other servers keep FIFOs and output in the temporary folder. On Linux `/tmp` is private, but for what is needed of it. */
  #tempFolders(workspace: string[]): string[] {
    const folder = realPath(tempFolderParent());
    const isShared = isWithinAny(folder, workspace) || isWithin(this.options.home, folder);
    const isPrivateInside = isWithin(folder, "/tmp") && !isWithinAny(folder, [...workspace, ...this.#neededInTmp]);
    if (process.platform === "linux" && isPrivateInside) return [];
    if (process.platform === "linux" && !isShared) return [folder];
    return entriesOf(folder).flatMap(({ name }) => (name.startsWith(OWN_TEMP_PREFIX) ? join(folder, name) : []));
  }
}

/** A command could lead a folder that lies in another anywhere, by a link in its place. Such a folder is left out. */
export function withoutRedirectedFolders(settings: Settings): Settings {
  const { workspace, folders } = settings;
  if (workspace.length < 2) return settings;
  const real = workspace.map(realPath);
  const isKept = (folder: string): boolean => folder === workspace[0] || !leadsThroughLinkIn(folder, real);
  return { ...settings, workspace: workspace.filter(isKept), folders: folders.filter(isKept) };
}

const ids = new WeakMap<object, number>();
let lastId = 0;

/** A number that stands for an object in a key. */
function idOf(object: object): number {
  if (!ids.has(object)) ids.set(object, ++lastId);
  return ids.get(object)!;
}
