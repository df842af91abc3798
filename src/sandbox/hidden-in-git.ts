// Keeps git working in a repository that has hidden files. Git would fail to read them, or take them for removed.
//
// A tracked file gets a stand-in that cannot be read, with the size and the time that the index has for it, and git is told
// to compare only those. An untracked one is ignored.
import {
  chmodSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { disk, entryAt } from "../files/disk";
import { attempt } from "../files/errors";
import { sha256 } from "../files/hashes";
import { isWithin } from "../files/path-names";
import type { SandboxFolders } from "./backend";
import { pathOfSetting, readRegularFile, sharedConfigurationFiles, type GitFiles } from "./guard/git-files";
import type { Repository } from "./guard/repositories";
import { fileWith } from "./text-files";
import { DiskCache } from "./stamps";

/** An entry of the index. */
interface Tracked {
  path: string;
  mode: number;
  size: number;
  seconds: number;
  nanoseconds: number;
}

export interface GitAroundHidden {
  /** By hidden path. */
  standIns: Map<string, string>;
  /** A file for `core.excludesFile`, if there are hidden paths at all. */
  excludesFile?: string;
}

const ENTRY = /(\d{6}) \w+ \d\t([^\0]+)\0[^\0]*?mtime: (\d+):(\d+)[^\0]*?size: (\d+)\s+flags: \w+\n/g;

export class HiddenInGit {
  readonly #tracked = new DiskCache<Tracked[]>();
  readonly #usersExcludes = new DiskCache<string>();

  constructor(
    private readonly git: GitFiles,
    private readonly folders: SandboxFolders,
  ) {}

  /** `hidden` are paths that exist. */
  async prepare(hidden: string[], repositories: Repository[]): Promise<GitAroundHidden> {
    const standIns = new Map<string, string>();
    const ignored: string[] = [];
    for (const repository of repositories) {
      const names = hidden
        .filter((path) => isWithin(path, repository.top))
        .map((path) => relative(repository.top, path));
      if (names.length === 0) continue;
      const tracked = this.#tracked.get([repository.top, ...names].join("\0"), (stamps) => {
        stamps.add(join(repository.gitDir, "index"));
        return this.#list(repository, names);
      });
      await this.#letIndexSettle(repository, tracked);
      ignored.push(...names.map((name) => `/${name.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`));
      for (const path of names.map((name) => join(repository.top, name))) {
        const inside = tracked.filter((one) => isWithin(one.path, path));
        if (inside.length > 0) standIns.set(path, this.#standInFor(path, inside));
      }
    }
    const excludes =
      ignored.length > 0 && `${this.#readUsersExcludes()}\n${Buffer.from(ignored.join("")).toString("latin1")}`;
    return { standIns, excludesFile: excludes ? fileWith(excludes, this.folders.shellFiles) : undefined };
  }

  #list({ top, gitDir }: Repository, names: string[]): Tracked[] {
    const listing = this.git.listFiles(top, gitDir, ["--stage", "--debug", "--", ...names]);
    return Array.from(listing.matchAll(ENTRY), ([, mode = "", name = "", seconds, nanoseconds, size]) => ({
      ...{ path: join(top, name), mode: parseInt(mode, 8), size: Number(size) },
      ...{ seconds: Number(seconds), nanoseconds: Number(nanoseconds) },
    }));
  }

  /**
   * Git reads a file that was written in the same second as the index, since it may have changed unseen. So the index gets
   * a later time, as git's own next write would give it, unless a file has really changed in that second.
   */
  async #letIndexSettle(repository: Repository, hidden: Tracked[]): Promise<void> {
    const index = join(repository.gitDir, "index");
    const secondOfIndex = Math.floor((entryAt(index)?.mtimeMs ?? 0) / 1000);
    if (!hidden.some(({ seconds }) => seconds === secondOfIndex)) return;
    await sleep(Math.max(0, Math.min(1000, (secondOfIndex + 1) * 1000 - Date.now())));
    const hasChangedUnseen = ({ path, seconds, nanoseconds, size }: Tracked): boolean => {
      const now = seconds === secondOfIndex ? attempt(() => lstatSync(path, { bigint: true })) : undefined;
      const isSameSecond = !!now && Number(now.size) === size && Number(now.mtimeNs / 10n ** 9n) === seconds;
      return isSameSecond && nanoseconds > 0 && Number(now.mtimeNs % 10n ** 9n) !== nanoseconds;
    };
    if (!this.#list(repository, []).some(hasChangedUnseen)) attempt(() => lutimesSync(index, new Date(), new Date()));
  }

  #standInFor(hidden: string, tracked: Tracked[]): string {
    const top = join(this.folders.root, `stand-in-${sha256(JSON.stringify(tracked)).slice(0, 16)}`);
    if (entryAt(top)) return top;
    for (const { path, mode, size, seconds, nanoseconds } of tracked) {
      const standIn = join(top, relative(hidden, path));
      const linkTo = path === hidden ? undefined : disk.readLink(path);
      mkdirSync(dirname(standIn), { recursive: true });
      if (linkTo !== undefined) attempt(() => symlinkSync(linkTo, standIn));
      else if (mode === 0o160000) mkdirSync(standIn, { recursive: true });
      else if (!entryAt(standIn)) {
        writeFileSync(standIn, "");
        truncateSync(standIn, size);
        utimesSync(standIn, seconds, seconds + nanoseconds / 1e9);
        chmodSync(standIn, mode & 0o100);
      }
    }
    return top;
  }

  /** Our file takes the place of the user's. */
  #readUsersExcludes(): string {
    return this.#usersExcludes.get("", (stamps) => {
      const { settings } = this.git.read(sharedConfigurationFiles(), stamps, false);
      const named = settings.findLast(([key]) => key === "core.excludesfile")?.[1] ?? "~/.config/git/ignore";
      return readRegularFile(stamps.add(pathOfSetting(homedir(), named)))?.toString("latin1") ?? "";
    });
  }
}
