// A workspace's private copies of the package managers' caches. They outlive the server, and their size is bounded.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, utimesSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { entriesOf, entryAt, existingRealPath, realPath } from "../files/disk";
import { attempt } from "../files/errors";
import { shortHash } from "../files/hashes";
import { isWithin } from "../files/path-names";
import { findProgram } from "../files/programs";
import { DOWNLOAD_CACHES, type PathRow } from "../policy";

const CACHE_LIMITS = { workspaceBytes: 8 * 2 ** 30, totalBytes: 20 * 2 ** 30, unusedDays: 30 };

/**
 * A mount needs a folder to lie on, so a missing cache is made, empty, if its program is installed. `movedBy` lists the
 * variables that move the cache, each with the path below the variable's value.
 */
const OWNERS: Record<string, { program: string; movedBy?: Record<string, string> }> = {
  ".npm": { program: "npm", movedBy: { npm_config_cache: "", NPM_CONFIG_CACHE: "" } },
  ".yarn/berry": { program: "yarn" },
  ".local/share/pnpm/store": { program: "pnpm", movedBy: { PNPM_HOME: "store", XDG_DATA_HOME: "pnpm/store" } },
  ".bun/install/cache": { program: "bun", movedBy: { BUN_INSTALL: "install/cache" } },
  ".cargo/registry": { program: "cargo", movedBy: { CARGO_HOME: "registry" } },
  ".cargo/git": { program: "cargo", movedBy: { CARGO_HOME: "git" } },
  "go/pkg": { program: "go", movedBy: { GOPATH: "pkg" } },
  ".m2/repository": { program: "java" },
  ".m2/wrapper": { program: "java" },
  ".gradle/caches": { program: "gradle", movedBy: { GRADLE_USER_HOME: "caches" } },
  ".nuget/packages": { program: "dotnet", movedBy: { NUGET_PACKAGES: "" } },
};
/** Variables that name a cache which is otherwise under `~/.cache`, or under another cache. */
const CACHE_VARIABLES = ["PIP_CACHE_DIR", "UV_CACHE_DIR", "YARN_CACHE_FOLDER", "GOCACHE", "GOMODCACHE", "DENO_DIR"];

export class Caches {
  /** `~/.cache`, in which new folders are private and most that exist stay readable. */
  readonly general: Required<PathRow>;
  /** The folder of all workspaces' caches. */
  readonly store: string;
  /** This workspace's folder in the store. */
  readonly own: string;
  readonly #downloads: { path: string; wanted: boolean }[];

  constructor(
    workspace: readonly string[],
    home: string,
    env: NodeJS.ProcessEnv,
    private readonly searchPath: string,
  ) {
    const absolute = (name: string): string | undefined => (isAbsolute(env[name] ?? "") ? env[name] : undefined);
    const general = realPath(absolute("XDG_CACHE_HOME") ?? join(home, ".cache"));
    this.store = join(general, "bash-mcp", "sandbox");
    this.own = join(this.store, shortHash(`${workspace[0]}`));
    this.general = { path: general, reason: "cache", replacement: join(this.own, "cache") };

    const pathOf = (name: string): string => {
      const moved = Object.entries(OWNERS[name]?.movedBy ?? {}).find(([variable]) => absolute(variable));
      if (moved) return join(env[moved[0]] ?? "", moved[1]);
      return name.startsWith(".cache/") ? join(general, name.slice(".cache/".length)) : join(home, name);
    };
    const isInstalled = (program?: string): boolean => !!program && !!findProgram(program, searchPath);
    this.#downloads = [
      ...DOWNLOAD_CACHES.map((name) => ({ path: pathOf(name), wanted: isInstalled(OWNERS[name]?.program) })),
      ...CACHE_VARIABLES.flatMap((name) => absolute(name) ?? []).map((path) => ({ path, wanted: true })),
    ]
      .map(({ path, wanted }) => ({ path: realPath(path), wanted }))
      .filter(({ path }) => !isWithin(home, path) && !workspace.some((folder) => isWithin(path, folder)));
  }

  /** Makes the folders that the mounts need. Where the home folder is read-only there are no private caches. */
  prepare(): void {
    const wanted = this.#downloads.flatMap(({ path, wanted }) => (wanted ? path : []));
    for (const folder of [this.general.replacement, ...wanted]) makeFolder(folder);
    if (entryAt(this.own)) utimesSync(this.own, new Date(), new Date());
  }

  /** The paths whose coming or going changes the rows. */
  candidates(): string[] {
    return [this.general.replacement, ...this.#downloads.map(({ path }) => path)];
  }

  /** Makes the replacements that are missing, and returns the rows of the caches that have one. `general` is first. */
  makeReplacements(): PathRow[] {
    const downloads = this.#downloads
      .filter(({ path }) => join(path, "..") !== this.general.path && existingRealPath(path) === path)
      .map(({ path }) => ({
        path,
        reason: "cache" as const,
        replacement: join(this.own, path.slice(1).replaceAll("/", "-")),
      }));
    const rows = [this.general, ...downloads];
    for (const { replacement } of rows) makeFolder(replacement);
    return rows.filter(({ replacement }) => entryAt(replacement));
  }

  /** What stays readable in `~/.cache`: all but the download caches, such as browsers and models. */
  readable(): string[] {
    return entriesOf(this.general.path)
      .filter((entry) => entry.name !== "bash-mcp" && (entry.isDirectory() || entry.isFile() || entry.isSymbolicLink()))
      .map(({ name }) => join(this.general.path, name))
      .filter((path) => !this.#downloads.some((download) => download.path === path));
  }

  /** Removes the caches that are too large or long unused, then the oldest until the rest fit. */
  async prune(isInUse: () => boolean, limits = CACHE_LIMITS): Promise<void> {
    const folders = entriesOf(this.store)
      .map(({ name }) => join(this.store, name))
      .map((path) => ({ path, usedAt: entryAt(path)?.mtimeMs ?? 0 }))
      .sort((a, b) => b.usedAt - a.usedAt);
    let total = 0;
    for (const { path, usedAt } of folders) {
      const bytes = (parseInt(await this.#run("du", "-sk", path)) || 0) * 1024;
      const isOld = Date.now() - usedAt > limits.unusedDays * 86_400_000;
      const fits = bytes <= limits.workspaceBytes && total + bytes <= limits.totalBytes;
      if ((fits && !isOld && !path.endsWith(".removed")) || (path === this.own && isInUse())) total += bytes;
      else await this.#remove(path);
    }
  }

  /** The system's `rm` is not misled by a link that replaces a folder while it works. Go makes its folders read-only. */
  async #remove(path: string): Promise<void> {
    const removed = join(this.store, `${randomUUID()}.removed`);
    renameSync(path, removed);
    await this.#run("chmod", "-R", "u+rwX", removed);
    await this.#run("rm", "-rf", removed);
  }

  /** What the program printed. `du` fails for one unreadable file, and still prints the size of the rest. */
  async #run(program: string, ...args: string[]): Promise<string> {
    const running = promisify(execFile)(program, args, { cwd: "/", env: { PATH: this.searchPath } });
    return (await running.catch((error: { stdout?: string }) => error)).stdout ?? "";
  }
}

function makeFolder(path: string): void {
  attempt(() => mkdirSync(path, { recursive: true, mode: 0o700 }));
}
