// Where a git repository keeps what must stay read-only (its history, configuration and hooks), and in which repositories
// git may therefore run outside the sandbox unasked.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { entryAt, existingRealPath, realPath } from "../files/disk";
import { sha256 } from "../files/hashes";
import { isWithin, isWithinAny, parentsOf } from "../files/path-names";

const MAX_POINTER_BYTES = 8192;
const GIT_TIMEOUT_MS = 2000;

/** The path that a file such as `.git` or `commondir` holds. A sandboxed command may have put anything there. */
function pathIn(file: string): string | undefined {
  const real = existingRealPath(file);
  const entry = real === undefined ? undefined : entryAt(real);
  if (!entry?.isFile() || entry.size > MAX_POINTER_BYTES) return undefined;
  try {
    const text = readFileSync(file, "utf8");
    return resolve(dirname(file), text.replace(/^gitdir: /, "").trim());
  } catch {
    return undefined;
  }
}

/** The `.git` of the repository that holds `folder`. */
export function repositoryAbove(folder: string): string | undefined {
  return parentsOf(folder)
    .map((parent) => join(parent, ".git"))
    .findLast(entryAt);
}

/** The folder of hooks, the files that the configuration includes, and the submodules' `.git` files. */
function configuredPaths(dotGit: string, git: string): string[] {
  const top = dirname(dotGit);
  const query = (options: string[], keys: string): string[] => {
    try {
      const args = ["config", ...options, "-z", "--show-origin", "--get-regexp", keys];
      return execFileSync(git, args, { cwd: top, encoding: "utf8", timeout: GIT_TIMEOUT_MS, stdio: "pipe" }).split(
        "\0",
      );
    } catch {
      return []; // No key matches, or this is no repository.
    }
  };
  const fields = query([], String.raw`^(core\.hookspath|include(if\..*)?\.path)$`);
  if (entryAt(join(top, ".gitmodules"))?.isFile()) {
    fields.splice(-1, 1, ...query(["--file", ".gitmodules"], String.raw`^submodule\..*\.path$`));
  }
  const paths: string[] = [];
  for (let i = 0; i + 1 < fields.length; i += 2) {
    const origin = resolve(top, (fields[i] ?? "").replace(/^file:/, ""));
    const [key = "", written = ""] = (fields[i + 1] ?? "").split("\n");
    const value = written.replace(/^~(?=\/)/, homedir());
    if (!value) continue;
    if (key.startsWith("submodule.")) paths.push(resolve(top, value, ".git"));
    else paths.push(resolve(key === "core.hookspath" ? top : dirname(origin), value));
  }
  return paths;
}

/** The configuration that git reads for every repository. */
function sharedConfigurationFiles(): string[] {
  const { GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, XDG_CONFIG_HOME } = process.env;
  const inConfigFolder = join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git/config");
  const files = [GIT_CONFIG_SYSTEM || "/etc/gitconfig", GIT_CONFIG_GLOBAL || join(homedir(), ".gitconfig")];
  return [...files, inConfigFolder].map((file) => resolve(file));
}

const changeTimesOf = (files: string[]): string => files.map((file) => entryAt(realPath(file))?.ctimeMs).join();

/** Reads repositories, and runs git again only for one whose configuration has changed. */
export class RepositoryReader {
  readonly #known = new Map<string, { files: string[]; stamp: string; paths: string[] }>();

  configurationFiles(): string[] {
    return [...this.#known.values()].flatMap(({ files }) => files);
  }

  /** The other paths that belong to the repository of `dotGit`. They need not exist. */
  pathsOf(dotGit: string, git: string | undefined): string[] {
    const gitFolder = pathIn(dotGit) ?? dotGit;
    const common = pathIn(join(gitFolder, "commondir")) ?? gitFolder;
    const own = [join(common, "config"), join(gitFolder, "config.worktree"), join(dirname(dotGit), ".gitmodules")];
    let known = this.#known.get(dotGit);
    // The configured paths are among the files, since an included file can name others.
    const files = [...own, ...sharedConfigurationFiles(), ...(known?.paths ?? [])];
    const stamp = changeTimesOf(files);
    if (known?.stamp !== stamp) {
      const paths = git === undefined ? [] : configuredPaths(dotGit, git);
      known = { files: [...new Set([...files, ...paths])], stamp, paths };
      this.#known.set(dotGit, known);
    }
    // Hooks are often links to scripts in the workspace. Only the folder of hooks is protected, not those scripts.
    const hooks = entryAt(join(common, "hooks"))?.isSymbolicLink() ? [join(common, "hooks")] : [];
    return [gitFolder, common, ...hooks, ...known.paths];
  }
}

export interface Repository {
  /** Its `.git`, which can be a folder, a file or a link. */
  dotGit: string;
  /** That, and all else from which git takes hooks and configuration. They need not exist. */
  paths: readonly string[];
}

/** For a path that exists, a text that changes if the path is removed and made again, or leads somewhere else. */
function stampOf(path: string): string | undefined {
  const real = existingRealPath(path);
  const entry = real === undefined ? undefined : entryAt(real);
  return entry && `${path}\0${real}\0${entry.ino}\0${entry.birthtimeMs}`;
}

export function stampsOf(repositories: readonly Repository[]): string[] {
  return repositories.flatMap(({ paths }) => paths.flatMap((path) => stampOf(path) ?? []));
}

/** Hooks and configuration run programs, so they must have been read-only before a sandboxed command could write there. */
export class RepositoryTrust {
  /** The folders that sandboxed commands have been able to write to. */
  readonly #exposed: string[] = [];
  /** The stamps of the paths in those folders that were protected in time. */
  readonly #safeStamps = new Set<string>();
  /** The repositories that this server has recorded. It does not record one again after the user has approved it. */
  readonly #recorded = new Set<string>();

  /** `records` is a hidden folder that all servers share. It has a file for each repository that one found unsafe. */
  constructor(private readonly records: string) {}

  /** Call it before a command runs inside. `find` is called only if one of its `folders` is new. */
  expose(folders: readonly string[], find: () => Repository[]): void {
    const fresh = folders.filter((folder) => !isWithinAny(folder, this.#exposed));
    if (fresh.length === 0) return;
    const paths = find().flatMap(({ paths }) => paths.filter((path) => !this.#isExposed(path)));
    this.accept(paths.flatMap((path) => stampOf(path) ?? []));
    this.#exposed.push(...fresh);
  }

  /** For paths that no sandboxed command can have made. */
  accept(stamps: readonly string[]): void {
    for (const stamp of stamps) this.#safeStamps.add(stamp);
  }

  /** Tells later servers of the repositories that were not protected in time, which they could not tell themselves. */
  record(repositories: readonly Repository[]): void {
    for (const { dotGit } of repositories.filter((one) => !this.#recorded.has(one.dotGit) && !this.#isSafe(one))) {
      try {
        mkdirSync(this.records, { recursive: true, mode: 0o700 });
        writeFileSync(this.#recordOf(dotGit), `${dotGit}\n`);
        this.#recorded.add(dotGit);
      } catch {
        // The home folder is read-only or full. This server still does not trust the repository.
      }
    }
  }

  /** The user has let git run in the repository whose `.git` is really at `approved`. Later servers do not ask again. */
  approve(approved: string, repositories: readonly Repository[]): void {
    for (const { dotGit } of repositories) {
      if (isWithin(dotGit, dirname(approved))) rmSync(this.#recordOf(dotGit), { force: true });
    }
  }

  /** The real paths of the trusted repositories' `.git`. Git also runs in nested ones, so those must be trusted too. */
  trusted(repositories: readonly Repository[]): string[] {
    const unsafe = repositories.filter((one) => !this.#isSafe(one) || entryAt(this.#recordOf(one.dotGit)));
    const isAffected = (dotGit: string): boolean =>
      unsafe.some((other) => isWithin(other.dotGit, dirname(dotGit)) || realPath(other.dotGit) === realPath(dotGit));
    return repositories.flatMap(({ dotGit }) => (isAffected(dotGit) ? [] : realPath(dotGit)));
  }

  #isSafe({ paths }: Repository): boolean {
    return paths.every((path) => {
      const stamp = this.#isExposed(path) ? stampOf(path) : undefined;
      return stamp === undefined || this.#safeStamps.has(stamp);
    });
  }

  #isExposed(path: string): boolean {
    return isWithinAny(path, this.#exposed) || isWithinAny(realPath(path), this.#exposed);
  }

  #recordOf(dotGit: string): string {
    return join(this.records, sha256(dotGit));
  }
}
