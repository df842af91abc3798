// Where a git repository keeps what must stay read-only: its history, its configuration and its hooks.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { entryAt, existingRealPath, realPath } from "../files/disk";
import { parentsOf } from "../files/path-names";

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

const stampOf = (files: string[]): string => files.map((file) => entryAt(realPath(file))?.ctimeMs).join();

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
    const stamp = stampOf(files);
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
