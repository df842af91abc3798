// Which repositories git may run in outside the sandbox, unasked. A repository's hooks and configuration run programs,
// so it must have been read-only before any sandboxed command could write to it.
import { createHash } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entryAt, existingRealPath, realPath } from "../files/disk";
import { isWithin, isWithinAny } from "../files/path-names";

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
    return join(this.records, createHash("sha256").update(dotGit).digest("hex"));
  }
}
