// Finds repositories and their folders by reading git's files. Starting git would cost as much as a small snapshot.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { realBytePath } from "../../files/disk";
import { lstat, MAX_TEXT_BYTES, readStart } from "../disk";
import { native, parents } from "../paths";

export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** The folder with this working tree's HEAD and index. */
  gitDir: string;
  /** The folder with the refs and objects. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

/** The text of one of git's files, or "" if it cannot be read. Git too goes on without such a file. */
export function readGitFile(path: string): string {
  try {
    return lstat(path) ? readStart(path, MAX_TEXT_BYTES).toString("latin1") : "";
  } catch {
    return "";
  }
}

/** The repository whose `.git` is in `top`. In a worktree or a submodule, `.git` is a file that names the real folder. */
export function repositoryAt(top: string): Repository {
  const gitDir = realBytePath(resolve(top, /^gitdir: (.*)/.exec(readGitFile(`${top}/.git`))?.[1] ?? ".git"));
  return { top, gitDir, commonDir: resolve(gitDir, readGitFile(`${gitDir}/commondir`).trim()) };
}

/** The folders above `folder` that are in its repository, from the top down. None if it is the top, or in none. */
export function foldersAbove(folder: string): string[] {
  const chain = [folder, ...parents(folder)];
  const top = chain.findIndex((path) => existsSync(native(`${path}/.git`)));
  return chain.slice(1, top + 1).reverse();
}
