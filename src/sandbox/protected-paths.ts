// Finding the paths in a workspace that are read-only inside the sandbox.
import { basename, dirname, join, resolve } from "node:path";
import { CLOCK_TICK_MS, disk, entriesOf, entryAt, existingRealPath, realPath, statOf } from "../files/disk";
import { isRebuilt, isWithinAny, parentsOf } from "../files/path-names";
import { isProtectedName } from "../policy";
import { repositoryAbove, RepositoryReader, type Repository } from "./repositories";

/** A search goes through the folders nearest to the top, and stops after this many. */
const MAX_SEARCHED_FOLDERS = 3000;
/** A search is followed by a pause this many times as long as it took, so that searching costs 2% of the time. */
const SEARCH_PAUSE_FACTOR = 50;
/** How much of that pause a search may skip. Skipped time is added to the next pause. */
const SKIPPED_PAUSE_MS = { routine: 0, afterWrites: 10_000, always: Infinity };

/** Linux follows no longer chain of links. */
const MAX_LINKS = 40;

export type SearchUrgency = keyof typeof SKIPPED_PAUSE_MS;

/** What a path is and leads to. It changes when the path is made, or when a link on the way to it is replaced. */
function identityOf(path: string): string | undefined {
  if (!entryAt(path)) return undefined;
  const target = linkTargetOf(path);
  return target === undefined ? realPath(path) : `link to ${target}`;
}

/** The path that a link names, which need not exist. Undefined if `path` is no link. */
export function linkTargetOf(path: string): string | undefined {
  const target = disk.readLink(path);
  return target === undefined ? undefined : resolve(realPath(dirname(path)), target);
}

export class ProtectedPaths {
  readonly #reader = new RepositoryReader();
  /** What the last search found, and what belongs to the repositories among that. */
  #found = new Set<string>();
  #repositories: Repository[] = [];
  #searched?: FolderStamps;
  #pauseEndsAt = 0;

  constructor(
    private readonly folders: readonly string[],
    private readonly git: string | undefined,
  ) {}

  /** Searches the workspace if it has changed, and if a search is due. Returns whether that found something new. */
  search(urgency: SearchUrgency): boolean {
    const began = performance.now();
    if (began < this.#pauseEndsAt - SKIPPED_PAUSE_MS[urgency]) return false;
    const earlier = this.#found;
    const paths = urgency !== "always" && this.#searched?.unchanged ? undefined : this.#walk();
    const pause = (performance.now() - began) * SEARCH_PAUSE_FACTOR;
    if (urgency !== "always") this.#pauseEndsAt = Math.max(began, this.#pauseEndsAt) + pause;
    if (!paths) return false;
    this.#found = new Set();
    this.#repositories = [];
    for (const path of paths) this.#add(path);
    return [...this.#found].some((path) => !earlier.has(path));
  }

  /** Between searches, these folders are still looked at for each command. */
  foldersNear(cwd: string): string[] {
    const near = [...parentsOf(cwd), cwd].filter((folder) => isWithinAny(folder, this.folders));
    return [...new Set([...this.folders, ...near])];
  }

  /** The paths that are protected if they exist. */
  candidates(): Iterable<string> {
    return this.#found;
  }

  /** The files of git's configuration that decide which paths belong to a repository. */
  configurationFiles(): string[] {
    return this.#reader.configurationFiles();
  }

  get repositories(): Repository[] {
    return this.#repositories;
  }

  /** Each protected path that exists, with its identity. `named` are files that the settings name. */
  list(cwd: string, named: readonly string[]): Map<string, string> {
    for (const folder of this.foldersNear(cwd)) {
      for (const { name } of entriesOf(folder)) if (isProtectedName(name)) this.#add(join(folder, name));
    }
    // A repository's configuration may have changed since the search.
    for (const { dotGit } of this.#repositories.splice(0)) this.#addRepository(dotGit);
    const files = named.filter((path) => entryAt(existingRealPath(path) ?? path)?.isDirectory() === false);
    const identities = new Map<string, string>();
    for (const path of [...this.#found, ...files]) {
      const identity = identityOf(path);
      if (identity !== undefined) identities.set(path, identity);
    }
    return identities;
  }

  #add(path: string): void {
    if (basename(path).toLowerCase() === ".git") return this.#addRepository(path);
    if (this.#found.has(path)) return;
    this.#addWithTargets(path);
    if (!isProtectedName(basename(path))) return;
    // A link in `.vscode` leads to a file that the editor trusts just as much.
    for (const entry of entriesOf(path)) if (entry.isSymbolicLink()) this.#addWithTargets(join(path, entry.name));
  }

  /** A command that makes a link's missing target, or replaces a link further on, changes what the link leads to. */
  #addWithTargets(path: string): void {
    let next: string | undefined = path;
    for (let links = 0; next !== undefined && links <= MAX_LINKS; links++, next = linkTargetOf(next))
      this.#found.add(next);
  }

  #addRepository(dotGit: string): void {
    this.#found.add(dotGit);
    if (!entryAt(dotGit) || this.#repositories.some((known) => known.dotGit === dotGit)) return;
    const others = this.#reader.pathsOf(dotGit, this.git);
    this.#repositories.push({ dotGit, paths: [dotGit, ...others] });
    for (const path of others) this.#add(path);
  }

  /** The paths that have a protected name. */
  #walk(): string[] {
    const readAt = Date.now();
    const earlier = [...this.#found].filter((path) => isProtectedName(basename(path)) && entryAt(path));
    const found = [...earlier, ...this.folders.flatMap((folder) => repositoryAbove(folder) ?? [])];
    const queue = [...this.folders];
    for (const folder of queue) {
      for (const entry of entriesOf(folder)) {
        if (isProtectedName(entry.name)) found.push(join(folder, entry.name));
        else if (entry.isDirectory() && queue.length < MAX_SEARCHED_FOLDERS && !isRebuilt(entry.name)) {
          queue.push(join(folder, entry.name));
        }
      }
    }
    this.#searched = new FolderStamps([...queue, ...found.map((path) => dirname(path)), ...found], readAt);
    return found;
  }
}

const changeTimeOf = (folder: string): number | undefined => statOf(folder)?.ctimeMs;

/** A quick test of whether any of many paths may have been made, removed or replaced: their folders' times tell. */
export class FolderStamps {
  readonly #times = new Map<string, number | undefined>();
  readonly #isReliable: boolean;

  /** For what was read from `folders` from the time `readAt` on. A missing folder is watched through its parent. */
  constructor(folders: Iterable<string>, readAt: number) {
    for (let folder of new Set(folders)) {
      let time = changeTimeOf(folder);
      while (time === undefined && folder !== "/") {
        folder = dirname(folder);
        time = changeTimeOf(folder);
      }
      this.#times.set(folder, time);
    }
    this.#isReliable = [...this.#times.values()].every((time = 0) => time < readAt - CLOCK_TICK_MS);
  }

  get unchanged(): boolean {
    if (!this.#isReliable) return false;
    for (const [folder, time] of this.#times) if (changeTimeOf(folder) !== time) return false;
    return true;
  }
}
