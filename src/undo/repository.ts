// The little that a snapshot needs of git, read from its files: starting git would cost as much as the snapshot.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { lstat, readFile } from "./disk";
import { native, parents } from "./paths";

const MAX_BYTES = 64 * 2 ** 20;

export interface Repository {
  /** The text of `info/exclude`. */
  exclude: string;
  /** Differs after a commit, a reset or a change of branch. */
  head: string;
}

/** One of git's files, or "" where git too would go on without it. */
export function gitFile(path: string): string {
  try {
    return lstat(path) ? readFile(path, MAX_BYTES).toString("latin1") : "";
  } catch {
    return "";
  }
}

/** Reads the repository whose `.git` is in `top`. In a worktree or a submodule, that is a file that points to it. */
export function readRepository(top: string): Repository {
  const own = resolve(top, /^gitdir: (.*)/.exec(gitFile(`${top}/.git`))?.[1] ?? ".git");
  const common = resolve(own, gitFile(`${own}/commondir`).trim());
  const head = gitFile(`${own}/HEAD`).trim();
  const branch = /^ref: (.*)/.exec(head)?.[1];
  return {
    exclude: gitFile(`${common}/info/exclude`),
    head: branch === undefined ? head : `${branch} ${commitOf(branch, common)}`,
  };
}

function commitOf(branch: string, repository: string): string {
  const loose = gitFile(`${repository}/${branch}`).trim();
  if (loose) return loose;
  const packed = gitFile(`${repository}/packed-refs`);
  const end = packed.indexOf(` ${branch}\n`);
  return end < 0 ? "" : packed.slice(packed.lastIndexOf("\n", end) + 1, end);
}

/** The folders above `folder` that are in its repository, from the top down. None if it is the top, or in none. */
export function foldersAbove(folder: string): string[] {
  const chain = [folder, ...parents(folder)];
  const top = chain.findIndex((path) => existsSync(native(`${path}/.git`)));
  return chain.slice(1, top + 1).reverse();
}
