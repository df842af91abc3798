// The folder that takes the place of the home folder inside. Each workspace has one. It outlives the server, and its size
// is bounded.
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { entriesOf, entryAt, realPath } from "../../files/disk";
import { attempt } from "../../files/errors";
import { shortHash } from "../../files/hashes";
import { bytesIn, removeFolder } from "../../files/untrusted-folder";
import { sendSignal } from "../../shell/processes";

const LIMITS = { workspaceBytes: 8 * 2 ** 30, totalBytes: 20 * 2 ** 30, unusedDays: 30 };
/** In a workspace's folder: a file for each server that uses it, named by its process id. */
const SERVERS = "servers";
/** Also there: says that it is over a limit, and is to go as soon as no server uses it. */
const TOO_LARGE = "too-large";

const isInUse = (folder: string): boolean =>
  entriesOf(join(folder, SERVERS)).some(({ name }) => Number(name) > 0 && sendSignal(Number(name), 0));

export class PrivateHome {
  /** The folder of all workspaces' homes. */
  readonly store: string;
  /** This workspace's folder in the store. */
  #own: string;

  constructor(workspace: string, home: string, env: NodeJS.ProcessEnv) {
    const caches = isAbsolute(env.XDG_CACHE_HOME ?? "") ? env.XDG_CACHE_HOME! : join(home, ".cache");
    this.store = join(realPath(caches), "bash-mcp", "sandbox");
    this.#own = join(this.store, `home-${shortHash(workspace)}`);
  }

  get path(): string {
    return join(this.#own, "home");
  }

  /** The private copy of a cache that a variable has moved out of the home folder. */
  cacheFor(path: string): string {
    return join(this.#own, "caches", shortHash(path));
  }

  /** Makes the folder, and marks it as used. Where the user's home is read-only, it is made in `fallback`. */
  open(fallback: string): void {
    if (entryAt(join(this.#own, TOO_LARGE)) && !isInUse(this.#own)) attempt(() => this.#moveAside(this.#own));
    const make = (): true => {
      for (const folder of [this.path, join(this.#own, SERVERS)]) mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.#own, SERVERS, `${process.pid}`), "");
      utimesSync(this.#own, new Date(), new Date());
      return true;
    };
    if (attempt(make)) return;
    this.#own = fallback;
    make();
  }

  close(): void {
    attempt(() => utimesSync(this.#own, new Date(), new Date()));
    attempt(() => rmSync(join(this.#own, SERVERS, `${process.pid}`)));
  }

  /** Removes the homes that are too large or long unused, then the oldest until the rest fit. Never one that is in use. */
  async prune(limits = LIMITS): Promise<void> {
    const folders = entriesOf(this.store)
      .map(({ name }) => join(this.store, name))
      .map((path) => ({ path, usedAt: isInUse(path) ? Date.now() : (entryAt(path)?.mtimeMs ?? 0) }))
      .sort((a, b) => b.usedAt - a.usedAt);
    let total = 0;
    for (const { path, usedAt } of folders) {
      const bytes = await bytesIn(path);
      const isOld = Date.now() - usedAt > limits.unusedDays * 86_400_000;
      const fits = bytes <= limits.workspaceBytes && total + bytes <= limits.totalBytes;
      if (fits && !isOld && !path.endsWith(".removed")) total += bytes;
      else if (isInUse(path)) writeFileSync(join(path, TOO_LARGE), "");
      else await removeFolder(this.#moveAside(path));
    }
  }

  #moveAside(path: string): string {
    const removed = join(this.store, `${randomUUID()}.removed`);
    renameSync(path, removed);
    return removed;
  }
}
