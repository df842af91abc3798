// Keeps a regular file under /tmp that a line names the same in the real /tmp and in the private one. A sandboxed
// process can change the private one at any moment, so folders are held open and no link is ever followed.
import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  openSync,
  renameSync,
  rmSync,
  unlinkSync,
  type Stats,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { entryAt } from "../files/disk";
import { parentsOf } from "../files/path-names";
import { holdPath } from "../files/without-links";

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK } = constants;
const MAX_BYTES = 2 ** 30;

const pathOf = (descriptor: number): string => `/proc/self/fd/${descriptor}`;
const stampOf = (file?: Stats): string => (file ? `${file.ino} ${file.size} ${file.mtimeMs} ${file.mode}` : "");

/** Runs `use` with a path that leads to `relative` under `root` through no link. */
async function withoutLinks<T>(
  root: string,
  relative: string,
  makeFolders: boolean,
  use: (path: string) => T | Promise<T>,
): Promise<T> {
  const held = holdPath(root, relative, makeFolders ? 0o700 : undefined);
  try {
    return await use(held.path);
  } finally {
    held.close();
  }
}

/** Replaces `to` and never writes into it, since it may have other names. */
export async function copy(from: string, to: string): Promise<void> {
  const source = openSync(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const partial = `${dirname(to)}/.${randomUUID()}`;
  let target: number | undefined;
  try {
    const file = fstatSync(source);
    if (!file.isFile() || file.size > MAX_BYTES) return;
    target = openSync(partial, O_WRONLY | O_CREAT | O_EXCL, 0o600);
    await copyFile(pathOf(source), pathOf(target));
    fchmodSync(target, file.mode & 0o777);
    renameSync(partial, to);
  } finally {
    closeSync(source);
    if (target !== undefined) closeSync(target);
    rmSync(partial, { force: true });
  }
}

export class TmpFiles {
  /** For each file, how the real and the private one were when they were last the same. */
  readonly #stamps = new Map<string, string[]>();
  /** The real files that began as copies of private ones. Every other is the user's. */
  readonly #madeInReal = new Set<string>();
  /** The private folders that were made only to hold a copy of a real file. */
  readonly #madeForCopies = new Set<string>();
  readonly #roots: [string, string];
  #queue = Promise.resolve();

  constructor(realTmp: string, privateTmp: string) {
    this.#roots = [realTmp, privateTmp];
  }

  /**
   * For each path below /tmp, copies the side that has changed over the other. What cannot be copied is left. A file of
   * the user's is removed only with `mayRemove`. Without that, it is copied in again.
   */
  synchronize(relativePaths: readonly string[], { mayRemove = false } = {}): Promise<void> {
    for (const path of relativePaths) {
      this.#queue = this.#queue.then(() => this.#synchronize(path, mayRemove)).catch(() => {});
    }
    return this.#queue;
  }

  /** Whether this folder of the private /tmp stands for a real one, of which it holds only the files that were named. */
  wasMadeForCopies(privatePath: string): boolean {
    return this.#madeForCopies.has(privatePath);
  }

  #look(path: string): Promise<(Stats | undefined)[]> {
    return Promise.all(this.#roots.map((root) => withoutLinks(root, path, false, entryAt).catch(() => undefined)));
  }

  async #synchronize(path: string, mayRemove: boolean): Promise<void> {
    const files = await this.#look(path);
    if (files.some((file) => file && !file.isFile())) return;
    const known = this.#stamps.get(path) ?? ["", ""];
    const [realChanged, privateChanged] = files.map((file, side) => stampOf(file) !== known[side]);
    if (!realChanged && !privateChanged) return;

    const [real, inPrivate] = files;
    const isPrivateNewer =
      realChanged && privateChanged ? (inPrivate?.mtimeMs ?? 0) > (real?.mtimeMs ?? 0) : privateChanged;
    const outward = isPrivateNewer && (!!inPrivate || mayRemove || this.#madeInReal.has(path));
    // Root could replace any user's file.
    if (outward && real && real.uid !== process.getuid?.()) return;
    const [from, to] = outward ? [this.#roots[1], this.#roots[0]] : this.#roots;
    const source = outward ? inPrivate : real;
    if (!outward) this.#madeInReal.delete(path);
    else if (!real) this.#madeInReal.add(path);
    if (source) {
      for (const folder of outward ? [] : parentsOf(join(to, path)))
        if (!entryAt(folder)) this.#madeForCopies.add(folder);
      await withoutLinks(from, path, false, (file) => withoutLinks(to, path, true, (target) => copy(file, target)));
    } else if (real ?? inPrivate) {
      await withoutLinks(to, path, false, unlinkSync);
    }
    // The source keeps its earlier stamp, so that what was written to it during the copy counts as a change.
    const stamps = (await this.#look(path)).map(stampOf);
    this.#stamps.set(path, stamps.with(outward ? 1 : 0, stampOf(source)));
  }
}
