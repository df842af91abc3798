import { opendirSync, type Dirent } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { realPath, statOf } from "../../files/disk";
import { attempt } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import { versionOf } from "./read-file";

const ENV_FILE = /(?:^|\/)(?:\.env(?:rc|[._-][^/]*)?|[^/]+\.env|\.dev\.vars|\.flaskenv|\.secrets)$/i;
const EXAMPLE_FILE = /[._-](?:example|sample|template|dist|defaults|d\.ts|js|ts)$/i;
const NOT_A_PROJECT = /^(?:\.|node_modules$|vendor$|venv$|dist$|build$|target$)/;

const MAX_ENTRIES = 1000;
const MAX_LISTINGS = 256;
/** The search for projects inside a workspace folder, such as `apps/api`. */
const NESTED = { depth: 2, folders: 64, repeatAfterMs: 10_000 };

interface FolderListing {
  version?: string;
  envFiles: string[];
  subfolders: string[];
}

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(path) && !EXAMPLE_FILE.test(path);
}

/** Finds the env files that a program may load without being told to. A folder is listed again only if it changed. */
export class EnvFileFinder {
  readonly #home = realPath(homedir());
  readonly #listings = new Map<string, FolderListing>();
  readonly #nested = new Map<string, { at: number; envFiles: string[] }>();

  /** Those in `directories`, in their parents within the workspace, and near the top of the workspace. */
  find(directories: readonly string[], workspace: readonly string[]): string[] {
    // A folder often has two names on macOS, where /tmp and /var are links.
    const tops = workspace.map(realPath);
    const folders = new Set([...directories.map(realPath), ...tops]);
    for (const folder of folders) {
      if (tops.some((top) => isWithin(dirname(folder), top))) folders.add(dirname(folder));
    }
    return [
      ...[...folders].flatMap((folder) => this.#list(folder).envFiles),
      ...tops.flatMap((top) => this.#findNested(top)),
    ];
  }

  #findNested(top: string): string[] {
    // These hold no one project, and macOS asks the user before a program may list some of their folders.
    if (isWithin(this.#home, top)) return [];
    const last = this.#nested.get(top);
    if (last && performance.now() - last.at < NESTED.repeatAfterMs) return last.envFiles;
    const envFiles: string[] = [];
    let level = this.#list(top).subfolders;
    for (let depth = 0, left = NESTED.folders; depth < NESTED.depth; depth++) {
      const listings = level.slice(0, left).map((folder) => this.#list(folder));
      left -= listings.length;
      envFiles.push(...listings.flatMap((listing) => listing.envFiles));
      level = listings.flatMap((listing) => listing.subfolders);
    }
    this.#nested.set(top, { at: performance.now(), envFiles });
    return envFiles;
  }

  #list(folder: string): FolderListing {
    const stats = statOf(folder);
    if (!stats?.isDirectory()) return { envFiles: [], subfolders: [] };
    const version = versionOf(stats);
    const last = this.#listings.get(folder);
    if (version && last?.version === version) return last;

    const entries = attempt(() => firstEntries(folder)) ?? [];
    const names = entries.filter(({ name }) => isEnvFile(name)).map(({ name }) => name);
    if (entries.length === MAX_ENTRIES) names.push(".env", ".env.local");
    const projects = entries.filter((entry) => entry.isDirectory() && !NOT_A_PROJECT.test(entry.name));
    const listing = {
      version,
      envFiles: names.map((name) => join(folder, name)),
      subfolders: projects.slice(0, NESTED.folders).map(({ name }) => join(folder, name)),
    };
    if (this.#listings.size >= MAX_LISTINGS) this.#listings.clear();
    this.#listings.set(folder, listing);
    return listing;
  }
}

function firstEntries(folder: string): Dirent[] {
  const directory = opendirSync(folder);
  try {
    const entries: Dirent[] = [];
    for (let entry; entries.length < MAX_ENTRIES && (entry = directory.readSync());) entries.push(entry);
    return entries;
  } finally {
    directory.closeSync();
  }
}
