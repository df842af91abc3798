// Tells what a build or an install makes again, which is all that Undo does not cover. A name alone is not enough.
import { basename, dirname } from "node:path";
import ignore, { type Ignore } from "ignore";
import { attempt } from "../../files/errors";
import { foldersAbove, readGitFile, repositoryAt } from "../git/locate";
import { Git, GitNotFound } from "../git/run";
import { parentsOfAll } from "../paths";

/** A folder is explained by one of these names, */
const OWN_NAME = /^(node_modules|__pycache__)$/;
/** by one of these files in it, */
const MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", "conda-meta"];
/** or by its name together with a file beside it. */
const BESIDE: [folder: RegExp, files: string[]][] = [
  [/^(dist|build|out|coverage|\.(next|nuxt|output|svelte-kit|turbo|vite|parcel-cache|angular))$/, ["package.json"]],
  [/^target$/, ["Cargo.toml", "pom.xml", "build.sbt"]],
  [/^(build|\.gradle)$/, ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]],
  [/^(dist|build|htmlcov|\.tox|\.nox|.+\.egg-info)$/, ["pyproject.toml", "setup.py"]],
  [/^\.build$/, ["Package.swift"]],
  [/^Pods$/, ["Podfile"]],
];

/** A build's record of what is up to date, and the folders beside it that are its output. */
const BUILD_RECORD = { name: ".tsbuildinfo", outputs: /\/(dist|build|out|\.next)$/ };

export const isBuildRecord = (path: string): boolean => path.endsWith(BUILD_RECORD.name);

export const isBuildOutput = (folder: string): boolean => BUILD_RECORD.outputs.test(folder);

/** Whether a change to this file may alter which paths are ignored or tracked. */
export const affectsIgnoring = (path: string): boolean => /\/(\.gitignore|\.git\/(.*\/)?(index|exclude))$/.test(path);

/** `inside` and `beside` are the paths in the folder, and in the folder above it. */
export function isExplained(folder: string, inside: string[], beside: string[]): boolean {
  const name = basename(folder);
  if (OWN_NAME.test(name) || MARKERS.some((marker) => inside.includes(`${folder}/${marker}`))) return true;
  const files = BESIDE.flatMap(([pattern, files]) => (pattern.test(name) ? files : []));
  return files.some((file) => beside.includes(`${dirname(folder)}/${file}`));
}

/** Answers for one snapshot, and reads each of git's files at most once. */
export class IgnoredPaths {
  private readonly rules = new Map<string, Ignore>();
  private readonly tracked = new Map<string, Set<string> | undefined>();

  constructor(private readonly roots: string[]) {}

  /**
   * Whether git ignores the path and tracks nothing in it. That holds for any path that is in no repository. Undefined
   * if git fails to tell.
   */
  has(path: string, isFolder: boolean): boolean | undefined {
    const above = foldersAbove(path);
    const [top] = above;
    if (top === undefined) return true;
    if (!this.isIgnored(isFolder ? `${path}/` : path, above)) return false;
    if (!this.tracked.has(top)) this.tracked.set(top, this.trackedIn(top));
    const tracked = this.tracked.get(top);
    return tracked && !tracked.has(path);
  }

  /** Whether the rules ignore a folder of a repository, whatever is tracked in it. */
  isIgnoredFolder(folder: string): boolean {
    return this.isIgnored(`${folder}/`, foldersAbove(folder));
  }

  private isIgnored(path: string, above: string[]): boolean {
    // Tools such as uv and pytest put a rule for everything into the folder that they make.
    if (path.endsWith("/") && /^\*\r?$/m.test(readGitFile(`${path}.gitignore`))) return true;
    const [top = ""] = above;
    const files = above.map((folder) => ({ folder, file: `${folder}/.gitignore` })).reverse();
    for (const { folder, file } of [...files, { folder: top, file: `${repositoryAt(top).commonDir}/info/exclude` }]) {
      // A pattern that will not compile must not stop the snapshot.
      const result = attempt(() => this.rulesIn(file).test(path.slice(folder.length + 1)));
      if (result?.ignored || result?.unignored) return result.ignored;
    }
    return false;
  }

  private rulesIn(file: string): Ignore {
    let rules = this.rules.get(file);
    if (!rules) {
      rules = ignore({ ignorecase: false, allowRelativePaths: true });
      this.rules.set(file, rules.add(readGitFile(file).replace(/^\xef\xbb\xbf/, "")));
    }
    return rules;
  }

  /** The folders that hold a tracked file, and the tracked records of builds. Someone with no git tracks none. */
  private trackedIn(top: string): Set<string> | undefined {
    try {
      const listing = new Git(repositoryAt(top), this.roots).read(["ls-files", "-z"]);
      const paths = listing.split("\0").map((name) => `${top}/${name}`);
      return new Set([...parentsOfAll(paths), ...paths.filter(isBuildRecord)]);
    } catch (error) {
      return error instanceof GitNotFound ? new Set() : undefined;
    }
  }
}
