// What the policy asks about a path for the sandbox: what the table of paths says, and which folder to ask for.
import { isRebuilt, isWithin, stepsTo } from "../../files/path-names";
import type { Context } from "../context";
import { isGitSetting, isWorkspaceFile } from "../known-paths";
import type { PathResolver } from "../path-resolver";
import { accessOf, isHidden, isOutOfSight, PathTable, readablePaths, rowsFromSettings, rowsOf } from "./path-table";
import type { PathRow } from "./path-table";
import { entryOfTmp } from "./tmp-names";

const SYSTEM_FOLDER =
  /^(\/private)?\/(usr|s?bin|lib\w*|etc|opt|var|run|proc|sys|dev|boot|nix|snap|System|Library|Applications|home\/linuxbrew)(\/|$)/;
/** Folders among the system's in which people also keep their own work. */
const WORK_FOLDER = /^(\/private)?\/var\/(tmp|www)\/./;
/** The sandbox has its own of these, and a command may write to them. */
const WRITABLE_DEVICE = /^\/(dev\/(null|zero|full|tty|std\w+|(fd|shm|pts|tcp|udp)(\/.*)?)|proc\/self\/fd\/.*)$/;

/** Whether the path lies among the system's own files, where people keep nothing of theirs. */
export const isSystemPath = (path: string): boolean => SYSTEM_FOLDER.test(path) && !WORK_FOLDER.test(path);

/** All paths that it is given are resolved already. */
export class Areas {
  readonly home: string | undefined;
  private readonly paths: PathTable;

  constructor(
    private readonly context: Context,
    private readonly resolver: PathResolver,
  ) {
    const { settings, sandbox } = context;
    const resolve = (path: string): string => resolver.resolve(path);
    this.home = sandbox?.paths?.home?.path;
    this.home ??= resolver.home && resolve(resolver.home);
    this.paths =
      sandbox?.paths ??
      new PathTable([
        ...rowsFromSettings(settings, this.home, resolve),
        ...rowsOf("readable", readablePaths(settings, resolve).map(resolve)),
        ...rowsOf("home", this.home ? [this.home] : []),
      ]);
  }

  /** The row that hides the path, if one does. */
  hiddenBy(real: string): PathRow | undefined {
    if (this.resolver.matchesHiddenPattern(real)) return { path: real, reason: "setting" };
    const row = this.paths.rowAt(real);
    return isHidden(row) ? row : undefined;
  }

  holdsHidden(real: string): boolean {
    return this.paths.limitsIn(real).some(isHidden);
  }

  /** Whether the path lies where a sandboxed command can write, locked paths aside. */
  inWritableArea(real: string): boolean {
    if (this.resolver.inWorkspace(real) || WRITABLE_DEVICE.test(real)) return true;
    if (this.resolver.isTemporary(real) && !this.usersEntryInTmp(real)) return true;
    return /writable|locked/.test(accessOf(this.paths.rowAt(real)) ?? "");
  }

  /** The file or folder directly in /tmp that the path is or lies in, if no sandboxed command made it. */
  usersEntryInTmp(real: string): string | undefined {
    const { resolver } = this;
    const tmp = resolver.resolve("/tmp");
    const name = resolver.isTemporary(real) ? entryOfTmp(real, tmp) : undefined;
    if (name === undefined || accessOf(this.paths.rowAt(real)) === "writable") return undefined;
    const isUsers = this.context.sandbox?.isUsersInTmp?.(name) ?? !!resolver.kind(`${tmp}/${name}`);
    return isUsers ? `${tmp}/${name}` : undefined;
  }

  /** As `usersEntryInTmp`, for a file. No folder can be given for it, so it is opened for one command. */
  usersFileInTmp(real: string): string | undefined {
    const entry = this.usersEntryInTmp(real);
    return entry !== undefined && this.resolver.isFile(entry) ? entry : undefined;
  }

  isProtected(real: string): boolean {
    if (/protected|git/.test(this.paths.rowAt(real)?.reason ?? "")) return true;
    // The table has only the repositories and workspace files that exist.
    const below = this.resolver.inWorkspace(real) ? this.resolver.belowWorkspace(real) : "";
    if (below.lastIndexOf("/") === 0 && isWorkspaceFile(below)) return true;
    return isGitSetting(below) && !isRebuilt(below);
  }

  /** The protected paths that exist in a folder. Git's are left out: removing a whole repository leaves no code. */
  protectedIn(real: string): string[] {
    const rows = this.paths.limitsIn(real).filter(({ reason }) => reason === "protected");
    return rows.flatMap(({ path }) => (this.resolver.kind(path) ? path : []));
  }

  /** The rows in or around a path that are read-only because Undo cannot cover them. */
  withoutUndo(real: string): PathRow[] {
    const rows = new Set([this.paths.rowAt(real) ?? [], this.paths.limitsIn(real)].flat());
    return [...rows].filter(({ reason }) => reason === "noUndo" || reason === "hardLinked");
  }

  /** Whether the path is the user's own, outside the workspace, and they have not let commands read it. */
  needsReading(real: string): boolean {
    const row = this.paths.rowAt(real);
    if (
      this.inWritableArea(real) ||
      this.resolver.isTemporary(real) ||
      this.isListedAsReadable(real) ||
      (row && !isOutOfSight(row)) ||
      row?.reason === "cache"
    )
      return false;
    if (row) return !!this.resolver.kind(real) && !this.context.sandbox?.isInPrivateHome?.(real);
    // A word such as `/api/users` is no path at all.
    return !SYSTEM_FOLDER.test(real) && this.resolver.kind(real.replace(/^(\/[^/]*).*/s, "$1")) !== undefined;
  }

  isListedAsReadable(real: string): boolean {
    return this.context.settings.readable.some((path) => isWithin(real, this.resolver.resolve(path)));
  }

  /** What to ask for so that a path can be read, and those that will be read next: its project, its folder, or itself. */
  pathToRead(real: string): string {
    return this.projectOf(real) ?? [this.folderOf(real)].find((folder) => this.isSmallEnough(folder)) ?? real;
  }

  /** The folder that would bring a path into the workspace, if adding it to `folders` is a sound thing to offer. */
  folderToAdd(real: string, { isNewFolder = false } = {}): string | undefined {
    const folder = this.projectOf(real) ?? (isNewFolder && !this.resolver.kind(real) ? real : this.folderOf(real));
    // Programs keep their settings there, and run what those name.
    const isToolState =
      !!this.home && /^\/(\.|Library(\/|$))/.test(isWithin(folder, this.home) ? folder.slice(this.home.length) : "");
    return this.isSmallEnough(folder) && !isToolState && !this.inWritableArea(folder) ? folder : undefined;
  }

  /** The nearest folder that exists, at the path or above it. */
  private folderOf(real: string): string {
    return stepsTo(real).findLast((path) => this.resolver.kind(path) === "folder") ?? "/";
  }

  private projectOf(real: string): string | undefined {
    const top = stepsTo(real).findLast((folder) => this.resolver.kind(`${folder}/.git`));
    return top && this.isSmallEnough(top) ? top : undefined;
  }

  /** A folder that holds the workspace holds the user's other projects too. */
  private isSmallEnough(folder: string): boolean {
    const isSystems = isSystemPath(folder) && !(this.home && isWithin(folder, this.home));
    const holdsMuch = isWithin(this.resolver.root, folder) || isWithin(this.home ?? "/", folder);
    return !isSystems && !holdsMuch && !this.hiddenBy(folder) && !this.holdsHidden(folder);
  }
}
