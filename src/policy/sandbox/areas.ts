// What the sandbox does with a path: whether it is hidden, read-only, free to read, or the user's own.
import { posix } from "node:path";
import { foldCase, isRebuilt, isWithin, isWithinAnyCase } from "../../files/path-names";
import type { Context } from "../context";
import { CREDENTIAL_STORES, DOWNLOAD_CACHES, INSTALLED_TOOLS, isTrustedName } from "../known-paths";
import type { PathResolver } from "../path-resolver";

const SYSTEM_FOLDER =
  /^(\/private)?\/(usr|s?bin|lib\w*|etc|opt|var|run|proc|sys|dev|boot|nix|snap|System|Library|Applications|home\/linuxbrew)(\/|$)/;
/** Folders among the system's in which people also keep their own work. */
const WORK_FOLDER = /^(\/private)?\/var\/(tmp|www)\/./;
/** The sandbox has its own of these, and a command may write to them. */
const WRITABLE_DEVICE = /^\/(dev\/(null|zero|full|tty|std\w+|(fd|shm|pts|tcp|udp)(\/.*)?)|proc\/self\/fd\/.*)$/;

/** All paths that it is given are resolved already. */
export class Areas {
  private readonly home: string | undefined;
  private readonly hidden: string[];
  private readonly protectedPaths: string[];

  constructor(
    private readonly context: Context,
    private readonly resolver: PathResolver,
  ) {
    const { policy, sandbox } = context;
    const resolve = (path: string): string => resolver.resolve(path);
    this.home = resolver.home && resolve(resolver.home);
    this.hidden = [...(policy.hidden ?? []), ...policy.ownFolders, ...(sandbox?.movedCredentials ?? [])].map(resolve);
    this.protectedPaths = [...(policy.protectedFiles ?? []), ...(sandbox?.protectedPaths ?? [])].map(resolve);
  }

  isHidden(real: string): boolean {
    return this.hidden.some((path) => isWithinAnyCase(real, path)) || this.inHome(real, CREDENTIAL_STORES);
  }

  holdsHidden(real: string): boolean {
    const stores = CREDENTIAL_STORES.map((store) => `${this.home}/${store}`);
    return [...this.hidden, ...stores].some((path) => isWithinAnyCase(path, real));
  }

  /** Whether the path lies where a sandboxed command can write, protected paths aside. */
  inWritableArea(real: string): boolean {
    return this.resolver.inWorkspace(real) || this.resolver.isTemporary(real) || WRITABLE_DEVICE.test(real);
  }

  isProtected(real: string): boolean {
    if (this.protectedPaths.some((path) => isWithinAnyCase(real, path))) return true;
    const below = this.resolver.inWorkspace(real) ? this.resolver.belowWorkspace(real) : "";
    return !isRebuilt(below) && below.split("/").some((name) => foldCase(name) === ".git" || isTrustedName(name));
  }

  holdsProtected(real: string): boolean {
    return this.protectedPaths.some((path) => isWithinAnyCase(path, real));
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
    if (this.home && isWithin(real, this.home)) return !this.inHome(real, [...DOWNLOAD_CACHES, ...INSTALLED_TOOLS]);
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

  private inHome(real: string, paths: readonly string[]): boolean {
    const { home } = this;
    return Boolean(
      home && isWithinAnyCase(real, home) && paths.some((path) => isWithinAnyCase(real, `${home}/${path}`)),
    );
  }
}
