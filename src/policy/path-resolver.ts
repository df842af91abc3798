// Where does a path really lead, and is that in the workspace?
import { foldCase, isWithin, isWithinAnyCase } from "../files/path-names";
import { isPattern, patternTest } from "../files/path-patterns";
import type { Context, Disk } from "./context";
import { TooComplex } from "./syntax/tree";

const MAX_LOOKUPS = 30_000;
const MAX_LINKS = 40;
export const MAX_PATH = 4096;
/** How many names are searched for a link that leads out, before giving up. */
const MAX_SEARCH = 2000;
/** On macOS, /Users and all else that can be written is found under this folder too, through no link. */
const MACOS_DATA_VOLUME = "/system/volumes/data";
const MAX_DESCRIBED = 80;

/** Joins a relative path to its folder. `path.join` would wrongly shorten `link/..` to nothing. */
export function under(folder: string, path: string): string {
  return path.startsWith("/") ? path : `${folder}/${path}`;
}

/** As `under`, for a folder that may be unknown. A relative path is then unknown too. */
export function absolute(folder: string | undefined, path: string): string | undefined {
  return folder === undefined && !path.startsWith("/") ? undefined : under(folder ?? "/", path);
}

/** Looks at the disk for one judgement. It remembers each answer, and gives up after too many lookups. */
export class PathResolver {
  private readonly kinds = new Map<string, ReturnType<Disk["kind"]>>();
  private readonly lists = new Map<string, string[]>();
  private readonly resolved = new Map<string, string>();
  private hiddenPatterns?: (relative: string) => boolean;

  constructor(private readonly context: Context) {}

  get home(): string | undefined {
    return this.context.shell.variables.get("HOME");
  }

  /** Where relative `> PATH` patterns start. */
  get root(): string {
    return this.resolve(this.context.settings.workspace[0] ?? this.context.shell.cwd);
  }

  kind(path: string): ReturnType<Disk["kind"]> {
    if (!this.kinds.has(path)) {
      if (this.kinds.size > MAX_LOOKUPS) throw new TooComplex("names too many files");
      this.kinds.set(path, path.length > MAX_PATH ? undefined : this.context.disk.kind(path));
    }
    return this.kinds.get(path);
  }

  list(folder: string): string[] {
    const names = this.lists.get(folder) ?? this.context.disk.list(folder).toSorted();
    this.lists.set(folder, names);
    return names;
  }

  isFolder(path: string): boolean {
    return this.kind(this.resolve(path)) === "folder";
  }

  /** An absolute path with its links and `..` resolved as the kernel would. What is missing is taken as written. */
  resolve(path: string): string {
    const real = this.resolved.get(path) ?? this.follow(path);
    this.resolved.set(path, real);
    return real;
  }

  /** As `resolve`, but a link at the end is not followed, since `rm` and `mv` act on the link itself. */
  resolveParent(path: string): string {
    const [, parent = "", name = ""] = /^(.*)\/([^/]*)$/s.exec(path) ?? [];
    return /^\.{0,2}$/.test(name) ? this.resolve(path) : `${this.resolve(parent || "/").replace(/\/$/, "")}/${name}`;
  }

  isFile(real: string): boolean {
    return this.kind(real) === "file" || this.kind(real) === "program";
  }

  /** Whether a path is under `/tmp`, and is neither the workspace's nor in the home folder. */
  isTemporary(real: string): boolean {
    if (!isWithin(real, this.resolve("/tmp")) || this.inWorkspace(real)) return false;
    return !this.home || !isWithin(real, this.resolve(this.home));
  }

  /** Whether the path is a workspace folder as the settings write it. This common case needs no look at the disk. */
  isWorkspaceFolder(path: string): boolean {
    return this.context.settings.workspace.includes(path);
  }

  /** Whether the path is one of the workspace's folders, and lies in none of the others. */
  isWorkspaceTop(real: string): boolean {
    return this.inWorkspace(real) && !this.inWorkspace(real.slice(0, real.lastIndexOf("/")));
  }

  inWorkspace(real: string): boolean {
    return this.workspaceOf(real) !== undefined;
  }

  /** The part of a path that lies below its workspace folder, so that the folder's own name counts for nothing. */
  belowWorkspace(real: string): string {
    return real.slice(this.workspaceOf(real)?.length ?? 0);
  }

  /** A resolved path as reasons write it. A long one loses its middle, since its end says most. */
  describe(real: string): string {
    const path = real === this.root ? real : this.asPattern(real);
    return path.length > MAX_DESCRIBED ? `${path.slice(0, 19)}…${path.slice(20 - MAX_DESCRIBED)}` : path;
  }

  /** A resolved path as patterns write it. */
  asPattern(real: string): string {
    if (real === this.root) return ".";
    return isWithin(real, this.root) ? real.slice(this.root.length).replace(/^\//, "") : real;
  }

  /** With `holding`, a folder that holds one of ours counts too. */
  isOwnFolder(real: string, holding: boolean): boolean {
    const folders = this.context.settings.ownFolders.map((folder) => this.resolve(folder));
    return folders.some((folder) => isWithinAnyCase(real, folder) || (holding && isWithinAnyCase(folder, real)));
  }

  /** Whether the path is, or lies in, one that the `hidden` setting names. */
  isHiddenBySettings(real: string): boolean {
    const isIn = (entry: string): boolean => !isPattern(entry) && isWithinAnyCase(real, this.resolve(entry));
    return this.context.settings.hidden.some(isIn) || this.matchesHiddenPattern(real);
  }

  matchesHiddenPattern(real: string): boolean {
    this.hiddenPatterns ??= patternTest(this.context.settings.hidden);
    return this.inWorkspace(real) && this.hiddenPatterns(this.belowWorkspace(real).slice(1));
  }

  /** The window's folder whose rules bind a command that runs in `cwd`. */
  windowFolder(cwd: string): string | undefined {
    const { windowFolders } = this.context.settings;
    const holding = windowFolders.filter((folder) => isWithin(this.resolve(cwd), this.resolve(folder)));
    return holding.sort((a, b) => this.resolve(b).length - this.resolve(a).length)[0] ?? windowFolders[0];
  }

  /** Whether a search that follows links is sure to stay in the workspace. */
  linksStayInside(start: string): boolean {
    const seen = new Set([start]);
    for (const folder of seen) {
      for (const name of this.kind(folder) === "folder" ? this.list(folder) : []) {
        const real = this.resolve(`${folder}/${name}`);
        seen.add(real);
        if (!this.inWorkspace(real) || seen.size > MAX_SEARCH) return false;
      }
    }
    return true;
  }

  private workspaceOf(real: string): string | undefined {
    for (const folder of this.context.settings.workspace) {
      if (isWithin(real, this.resolve(folder))) return this.resolve(folder);
    }
    return undefined;
  }

  private follow(path: string): string {
    const ahead = path.split("/").reverse();
    /** The real path of each step so far. */
    const behind: string[] = [];
    let links = 0;
    let missingFrom = Infinity;
    for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        behind.pop();
        if (behind.length < missingFrom) missingFrom = Infinity;
        continue;
      }
      const here = `${behind.at(-1) ?? ""}/${name}`;
      behind.push(here);
      if (behind.length > missingFrom) continue;
      // These links lead to a different place for each process, so the server cannot follow them for the command.
      if (/^\/(proc|dev\/(fd|std(in|out|err)))$/.test(here)) return [here, ...ahead.reverse()].join("/");
      const kind = this.kind(here);
      if (kind === undefined) missingFrom = behind.length;
      if (kind === "folder" && behind.length === 3 && foldCase(here) === MACOS_DATA_VOLUME) behind.length = 0;
      if (kind !== "link") continue;
      const target = this.context.disk.readLink(here);
      links++;
      if (target === undefined || links > MAX_LINKS) return `/proc/unresolved${here}`;
      behind.length = target.startsWith("/") ? 0 : behind.length - 1;
      ahead.push(...target.split("/").reverse());
    }
    return behind.at(-1) ?? "/";
  }
}
