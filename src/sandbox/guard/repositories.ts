// The repositories whose hooks and configuration are protected, and the files in which each keeps those.
import { basename, dirname, join, resolve } from "node:path";
import { entriesOf, entryAt, realPath } from "../../files/disk";
import { isWithin, parentsOf } from "../../files/path-names";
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

/** The path that a `.git` or a `commondir` with this content leads to. */
export function pathInPointer(file: string, content: Buffer): string {
  const text = content
    .toString()
    .replace(/^gitdir: /, "")
    .replace(/[\r\n]+$/, "");
  return realPath(resolve(dirname(file), text));
}

function follow(file: string): string | undefined {
  const content = readRegularFile(file, MAX_POINTER_BYTES);
  return content && pathInPointer(file, content);
}

/** The top of the repository that holds `folder`, unless that is the home folder's. */
export function topAbove(folder: string, home: string): string | undefined {
  return [...parentsOf(folder), folder].findLast((one) => !isWithin(home, one) && entryAt(join(one, ".git")));
}

export class Repositories {
  readonly #byTop = new DiskCache<Repository | undefined>();
  readonly #shared = new DiskCache<ReturnType<GitFiles["read"]>>();

  constructor(private readonly git: GitFiles) {}

  /** Those of `tops` that have a `.git`, and their submodules. */
  find(tops: Iterable<string>): Repository[] {
    const shared = this.#shared.get("", (stamps) => this.git.read(sharedConfigurationFiles(), stamps));
    const hooksPaths = shared.settings.flatMap(([key, value]) => (key === "core.hookspath" ? value : []));
    const all = new Set(tops);
    const found: Repository[] = [];
    for (const top of all) {
      const repository = this.#byTop.get([top, ...hooksPaths].join("\0"), (stamps) =>
        this.#read(top, hooksPaths, stamps),
      );
      if (repository) found.push(repository);
      for (const inner of repository?.submodules ?? []) if (realPath(inner) === inner) all.add(inner);
    }
    return found;
  }

  #read(top: string, sharedHooksPaths: string[], stamps: Stamps): Repository | undefined {
    const dotGit = stamps.add(join(top, ".git"));
    const entry = entryAt(dotGit);
    if (!entry) return undefined;
    const gitDir = stamps.add(follow(dotGit) ?? realPath(dotGit));
    const commonDir = stamps.add(follow(join(gitDir, "commondir")) ?? gitDir);
    // Until it has a HEAD, the folder that a pointer names may be any of the user's.
    const isGits = basename(commonDir) === ".git" || entryAt(join(gitDir, "HEAD"));
    const commonDirs = isGits ? withModules(commonDir, stamps) : [];
    const worktreeDirs = commonDirs.flatMap((folder) => foldersIn(join(folder, "worktrees"), stamps));
    const own = [join(commonDir, "config"), join(gitDir, "config.worktree")].filter(entryAt);
    const { files, settings } = this.git.read(own, stamps);
    const hooksPaths = settings.flatMap(([key, value]) => (key === "core.hookspath" ? value : []));
    if (entryAt(join(gitDir, "index"))) stamps.add(join(gitDir, "index"));
    return {
      ...{ top, gitDir, commonDir, commonDirs, isRedirected: !entry.isDirectory() },
      worktreeDirs: [...new Set([...worktreeDirs, ...(isGits && gitDir !== commonDir ? [gitDir] : [])])],
      hookFolders: [...sharedHooksPaths, ...hooksPaths].flatMap((value) => (value ? pathOfSetting(top, value) : [])),
      includes: files.filter((file) => !own.includes(file)),
      submodules: this.git.submodulesOf(top, gitDir),
    };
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
