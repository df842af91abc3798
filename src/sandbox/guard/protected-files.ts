// Lists the protected files of a workspace: those through which git, the editor or an agent runs code or takes permissions.
import { basename, dirname, join } from "node:path";
import { entriesOf, entryAt } from "../../files/disk";
import { isWithin, isWithinAny } from "../../files/path-names";
import { isWorkspaceFile, PROTECTED_NAMES } from "../../policy";
import { DiskCache } from "../stamps";
import { isBare, topAbove, type Repositories, type Repository } from "./repositories";

/** A file or a folder, which need not exist. */
export interface ProtectedFile {
  path: string;
  /** `pointer` is a `commondir`, or a `.git` that is a file. `program` is the server's own, which no line may change. */
  kind: "settings" | "hooks" | "config" | "pointer" | "program";
  repository?: Repository;
  /** For one of git's own files, the folder that holds it. When that is gone, so is the repository. */
  gitFolder?: string;
  /** It is protected because a setting names it, so what it holds when it is first named is the user's. */
  isNamed?: boolean;
}

/** What the list is made from. All paths are real. */
export interface ProtectedScope {
  folders: readonly string[];
  /** The files that the settings name. */
  named: readonly string[];
  /** What Undo's snapshots have found, as in `Coverage.repositories`, and the repositories that commands have run in. */
  tops: readonly string[];
}

export interface ProtectedList {
  /** Those in the workspace's own repositories come first. */
  files: ProtectedFile[];
  repositories: Repository[];
  /** The repositories that hold a folder of the workspace. */
  own: Repository[];
  /** All that a command can write to: the workspace's folders, and the git folders of `own`. */
  writable: string[];
}

/** The folder that an entry of `ProtectedScope.tops` stands for, if it names a HEAD. */
export const bareFolderOf = (top: string): string | undefined => (basename(top) === "HEAD" ? dirname(top) : undefined);

interface AtTop {
  workspaceFiles: string[];
  repositories: string[];
  bare: string[];
}

function filesOf(repository: Repository): ProtectedFile[] {
  const { top, isRedirected, commonDirs, worktreeDirs, hookFolders, includes } = repository;
  const inFolders = (folders: string[], name: string, kind: ProtectedFile["kind"]): ProtectedFile[] =>
    folders.map((gitFolder) => ({ path: join(gitFolder, name), kind, repository, gitFolder }));
  return [
    ...inFolders(isRedirected ? [top] : [], ".git", "pointer"),
    ...inFolders(commonDirs, "config", "config"),
    ...inFolders(commonDirs, "hooks", "hooks"),
    ...inFolders([...commonDirs, ...worktreeDirs], "commondir", "pointer"),
    ...inFolders([...commonDirs, ...worktreeDirs], "config.worktree", "config"),
    ...hookFolders.map((path): ProtectedFile => ({ path, kind: "hooks", repository, isNamed: true })),
    ...includes.map((path): ProtectedFile => ({ path, kind: "settings", repository, isNamed: true })),
  ];
}

export class ProtectedFiles {
  readonly #tops = new DiskCache<AtTop>();
  /** The git folders that the user's own `.git` files have led to. */
  readonly #namedByUser = new Set<string>();
  #last?: { sources: unknown[]; list: ProtectedList };

  constructor(
    private readonly repositories: Repositories,
    private readonly home: string,
  ) {}

  /**
   * The same object is returned for as long as nothing in it changes. `isUsers` tells whether what a folder holds now is
   * the user's work, and no command's that is yet to be judged.
   */
  list(scope: ProtectedScope, isUsers: (folder: string) => boolean): ProtectedList {
    const { folders, named } = scope;
    const tops = folders.map((folder) => this.#lookAtTop(folder));
    const ownTops = folders.flatMap((folder) => topAbove(folder, this.home) ?? []);
    const repositories = this.repositories.find(
      [...ownTops, ...tops.flatMap((top) => top.repositories), ...scope.tops],
      new Set([...tops.flatMap((top) => top.bare), ...scope.tops.flatMap((top) => bareFolderOf(top) ?? [])]),
    );
    const own = repositories.filter(({ top }) => ownTops.includes(top));
    for (const { gitDir, commonDir } of own.filter(({ top }) => isUsers(top)))
      for (const folder of [commonDir, gitDir]) this.#namedByUser.add(folder);
    const shared = this.repositories.sharedFiles();
    const sources = [scope, shared.join("\0"), this.#namedByUser.size, ...tops, ...repositories];
    const last = this.#last;
    if (last?.sources.length === sources.length && sources.every((one, i) => one === last.sources[i])) return last.list;

    const gitFolders = own.flatMap(({ gitDir, commonDir }) => [commonDir, gitDir].filter(this.#isGitFolder));
    const writable = [...new Set([...folders, ...gitFolders])];
    const atTops = folders.flatMap((folder) => PROTECTED_NAMES.map((name) => join(folder, name)));
    const files: ProtectedFile[] = [
      ...[...atTops, ...tops.flatMap((top) => top.workspaceFiles)].map((path) => ({ path, kind: "settings" as const })),
      ...[...named, ...shared].map((path) => ({ path, kind: "settings" as const, isNamed: true })),
      ...[__dirname, process.execPath].map((path) => ({ path, kind: "program" as const, isNamed: true })),
      ...repositories.flatMap(filesOf),
    ];
    const canBeWritten = ({ path }: ProtectedFile): boolean => isWithinAny(path, writable) && !writable.includes(path);
    const list = { files: files.filter(canBeWritten), repositories, own, writable };
    this.#last = { sources, list };
    return list;
  }

  /** A `.git` file can name any folder. Only the user's can make one writable, and never that of the home folder. */
  readonly #isGitFolder = (folder: string): boolean =>
    this.#namedByUser.has(folder) &&
    !!entryAt(join(folder, "HEAD")) &&
    !isWithin(this.home, folder) &&
    folder !== join(this.home, ".git");

  /** The editor opens the repositories directly in a folder by itself, so those count whether or not Undo is on. */
  #lookAtTop(folder: string): AtTop {
    return this.#tops.get(folder, (stamps) => {
      const entries = entriesOf(stamps.add(folder));
      const inner = entries.flatMap((one) => (one.isDirectory() && one.name !== ".git" ? join(folder, one.name) : []));
      const known = new Set(this.#last?.list.repositories.map(({ top }) => top));
      return {
        workspaceFiles: entries.flatMap(({ name }) => (isWorkspaceFile(name) ? join(folder, name) : [])),
        repositories: inner.filter((top) => known.has(top) || entryAt(stamps.add(join(top, ".git")))),
        bare: [folder, ...inner].filter((one) => isBare(one, stamps)),
      };
    });
  }
}
