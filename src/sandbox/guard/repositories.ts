// The repositories whose hooks and configuration are protected, and the files in which each keeps those.
import { basename, dirname, isAbsolute, join } from "node:path";
import { entriesOf, entryAt, realPath } from "../../files/disk";
import { isWithin, stepsTo } from "../../files/path-names";
import { DiskCache, type Stamps } from "../stamps";
import { pathOfSetting, readRegularFile, sharedConfigurationFiles, type GitFiles } from "./git-files";

const MAX_POINTER_BYTES = 8192;
const MAX_MODULE_DEPTH = 8;

export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** The folder with this working tree's HEAD and index. */
  gitDir: string;
  /** The folder with the configuration and the hooks. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
  /** Whether its `.git` is a file or a link, which names `gitDir`. */
  isRedirected: boolean;
  /** The folders with a configuration and hooks: `commonDir`, and those that it keeps for submodules. */
  commonDirs: string[];
  /** The folders that those keep for worktrees. */
  worktreeDirs: string[];
  /** The folders of hooks and the included files that its configuration names. */
  hookFolders: string[];
  includes: string[];
  /** The tops of its submodules. They need not exist. */
  submodules: string[];
}

/** The path that a file names, as it is written. Folding a `..` in it would miss a link before that. */
const pathFrom = (folder: string, text: string): string => (isAbsolute(text) ? text : `${folder}/${text}`);

/** The path that a `.git` or a `commondir` with this content names, with no link resolved. */
export function pathInPointer(file: string, content: Buffer): string {
  const text = content.toString().replace(/^gitdir: /, "");
  return pathFrom(dirname(file), text.replace(/[\r\n]+$/, ""));
}

/** Resolves a path to a folder, and stamps it so that a change to any link on the way is noticed. */
const resolveFolder = (path: string, stamps: Stamps): string => realPath(stamps.add(`${path}/.`));

function follow(file: string, stamps: Stamps): string | undefined {
  const content = readRegularFile(file, MAX_POINTER_BYTES);
  return content && resolveFolder(pathInPointer(stamps.add(file), content), stamps);
}

/** Whether git could take the folder itself for a repository. It does so wherever it finds no working `.git`. */
export function isBare(folder: string, stamps: Stamps): boolean {
  const has = (name: string): boolean => !!entryAt(stamps.add(join(folder, name)));
  return has("HEAD") && (has("commondir") || (has("objects") && has("refs")));
}

/** The top of the repository that holds `folder`, unless that is the home folder's. */
export function topAbove(folder: string, home: string): string | undefined {
  return stepsTo(folder).findLast((one) => !isWithin(home, one) && entryAt(join(one, ".git")));
}

export class Repositories {
  readonly #byDotGit = new DiskCache<Repository | undefined>();
  readonly #shared = new DiskCache<ReturnType<GitFiles["read"]>>();

  constructor(private readonly git: GitFiles) {}

  /** Those of `tops` that have a `.git`, their submodules, and the repositories that the folders `bare` are. */
  find(tops: Iterable<string>, bare: Iterable<string> = []): Repository[] {
    const hooksPaths = this.#readShared().settings.flatMap(([key, value]) => (key === "core.hookspath" ? value : []));
    const read = (top: string, dotGit: string): Repository | undefined =>
      this.#byDotGit.get([dotGit, ...hooksPaths].join("\0"), (stamps) => this.#read(top, dotGit, hooksPaths, stamps));
    const all = new Set(tops);
    const found: Repository[] = [];
    for (const top of all) {
      const repository = read(top, join(top, ".git"));
      if (repository) found.push(repository);
      for (const inner of repository?.submodules ?? []) if (realPath(inner) === inner) all.add(inner);
    }
    return [...found, ...[...bare].flatMap((folder) => read(folder, folder) ?? [])];
  }

  /** The real paths of the configuration that all repositories share. It can lie in a workspace of dotfiles. */
  sharedFiles(): string[] {
    return this.#readShared().files;
  }

  #readShared(): ReturnType<GitFiles["read"]> {
    return this.#shared.get("", (stamps) => {
      const { files, settings } = this.git.read(sharedConfigurationFiles(), stamps);
      return { files: files.map(realPath), settings };
    });
  }

  #read(top: string, dotGit: string, sharedHooksPaths: string[], stamps: Stamps): Repository | undefined {
    const entry = entryAt(stamps.add(dotGit));
    if (!entry || (dotGit === top && !isBare(top, stamps))) return undefined;
    const gitDir = entry.isDirectory() ? dotGit : (follow(dotGit, stamps) ?? resolveFolder(dotGit, stamps));
    const commonDir = follow(join(gitDir, "commondir"), stamps) ?? gitDir;
    // Until it has a HEAD, the folder that a pointer names may be any of the user's.
    const isGits = basename(commonDir) === ".git" || entryAt(join(gitDir, "HEAD"));
    const commonDirs = isGits ? withModules(commonDir, stamps) : [];
    const worktreeDirs = commonDirs.flatMap((folder) => foldersIn(join(folder, "worktrees"), stamps));
    const own = [join(commonDir, "config"), join(gitDir, "config.worktree")].filter(entryAt);
    const { files, settings } = this.git.read(own, stamps);
    const hooksPaths = settings.flatMap(([key, value]) => (key === "core.hookspath" ? value : []));
    // A worktree's commands can write to the main worktree's index too.
    const main = gitDir !== commonDir && basename(commonDir) === ".git" ? [dirname(commonDir), commonDir] : undefined;
    return {
      ...{ top, gitDir, commonDir, commonDirs, isRedirected: !entry.isDirectory() },
      worktreeDirs: [...new Set([...worktreeDirs, ...(isGits && gitDir !== commonDir ? [gitDir] : [])])],
      hookFolders: [...sharedHooksPaths, ...hooksPaths].flatMap((value) => (value ? pathOfSetting(top, value) : [])),
      includes: files.filter((file) => !own.includes(file)),
      submodules: [
        ...this.#submodulesOf(top, gitDir, own, stamps),
        ...(main ? this.#submodulesOf(main[0]!, main[1]!, own, stamps) : []),
      ],
    };
  }

  /** The configuration may name another folder as the working tree. */
  #submodulesOf(top: string, gitDir: string, configuration: string[], stamps: Stamps): string[] {
    const names = entryAt(join(gitDir, "index")) ? this.git.submodulesOf(top, gitDir, stamps) : [];
    const { settings = [] } = names.length > 0 ? this.git.read(configuration, stamps, false) : {};
    const others = settings.flatMap(([key, value]) =>
      key === "core.worktree" ? resolveFolder(pathFrom(gitDir, value), stamps) : [],
    );
    return [...new Set([top, ...others])].flatMap((folder) => names.map((name) => join(folder, name)));
  }
}

function foldersIn(folder: string, stamps: Stamps): string[] {
  if (!entryAt(folder)?.isDirectory()) return [];
  return entriesOf(stamps.add(folder)).flatMap((entry) => (entry.isDirectory() ? join(folder, entry.name) : []));
}

/** A submodule's name may hold slashes, so its folder can lie several levels below `modules`. */
function withModules(commonDir: string, stamps: Stamps, depth = 0): string[] {
  const hasHead = (folder: string): boolean => !!entryAt(join(stamps.add(folder), "HEAD"));
  const modulesIn = (folder: string, level: number): string[] =>
    (level > MAX_MODULE_DEPTH ? [] : foldersIn(folder, stamps)).flatMap((inner) =>
      hasHead(inner) ? withModules(inner, stamps, level + 1) : modulesIn(inner, level + 1),
    );
  return [commonDir, ...modulesIn(join(commonDir, "modules"), depth)];
}
