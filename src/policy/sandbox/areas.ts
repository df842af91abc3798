// What the policy asks about a path for the sandbox: what the table of paths says, and whether it is the user's own.
import { posix } from "node:path";
import { isRebuilt, isWithin, isWithinAnyCase } from "../../files/path-names";
import type { Context } from "../context";
import { DOWNLOAD_CACHES, INSTALLED_TOOLS, isProtectedName } from "../known-paths";
import type { PathResolver } from "../path-resolver";
import { isHidden, PathTable, rowsFromSettings } from "./path-table";

const SYSTEM_FOLDER =
  /^(\/private)?\/(usr|s?bin|lib\w*|etc|opt|var|run|proc|sys|dev|boot|nix|snap|System|Library|Applications|home\/linuxbrew)(\/|$)/;
/** Folders among the system's in which people also keep their own work. */
const WORK_FOLDER = /^(\/private)?\/var\/(tmp|www)\/./;
/** The sandbox has its own of these, and a command may write to them. */
const WRITABLE_DEVICE = /^\/(dev\/(null|zero|full|tty|std\w+|(fd|shm|pts|tcp|udp)(\/.*)?)|proc\/self\/fd\/.*)$/;

/** All paths that it is given are resolved already. */
export class Areas {
  private readonly home: string | undefined;
  private readonly paths: PathTable;

  constructor(
    private readonly context: Context,
    private readonly resolver: PathResolver,
  ) {
    const { settings, sandbox } = context;
    const resolve = (path: string): string => resolver.resolve(path);
    this.home = resolver.home && resolve(resolver.home);
    this.paths = sandbox?.paths ?? new PathTable(rowsFromSettings(settings, this.home, resolve));
  }

  isHidden(real: string): boolean {
    return isHidden(this.paths.rowAt(real));
  }

  holdsHidden(real: string): boolean {
    return this.paths.limitsIn(real).some(isHidden);
  }

  /** Whether the path lies where a sandboxed command can write, protected paths aside. */
  inWritableArea(real: string): boolean {
    return this.resolver.inWorkspace(real) || this.resolver.isTemporary(real) || WRITABLE_DEVICE.test(real);
  }

  isProtected(real: string): boolean {
    if (this.paths.rowAt(real)?.reason === "protected") return true;
    // The table has only what exists and has been found.
    const below = this.resolver.inWorkspace(real) ? this.resolver.belowWorkspace(real) : "";
    return !isRebuilt(below) && below.split("/").some(isProtectedName);
  }

  holdsProtected(real: string): boolean {
    return this.paths.limitsIn(real).some(({ reason }) => reason === "protected");
  }

  /** Whether a `.git` folder or file is one that no sandboxed command can have written. */
  isTrustedRepository(dotGit: string): boolean {
    if (!this.inWritableArea(dotGit)) return true;
    const known = this.context.sandbox?.trustedRepositories?.();
    return known ? known.includes(dotGit) : this.resolver.inWorkspace(dotGit);
  }

  /** Whether the path is outside the workspace and is no system folder, cache, installed tool or temporary file. */
  isUsersOwn(real: string): boolean {
    if (this.inWritableArea(real)) return false;
    const { home } = this;
    if (home && isWithin(real, home))
      return ![...DOWNLOAD_CACHES, ...INSTALLED_TOOLS].some((path) => isWithinAnyCase(real, `${home}/${path}`));
    // A word such as `/api/users` is no path at all.
    return !SYSTEM_FOLDER.test(real) && this.resolver.kind(real.replace(/^(\/[^/]*).*/s, "$1")) !== undefined;
  }

  /** The folder that would bring a path into the workspace, if adding it to `folders` is a sound thing to offer. */
  folderToAdd(real: string): string | undefined {
    const folder = this.resolver.kind(real) === "folder" ? real : posix.dirname(real);
    const isSound =
      (this.isUsersOwn(folder) || WORK_FOLDER.test(folder)) && !this.isHidden(folder) && !this.holdsHidden(folder);
    return isSound && this.resolver.kind(folder) === "folder" && folder !== "/" ? folder : undefined;
  }
}
