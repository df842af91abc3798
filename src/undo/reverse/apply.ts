// The only code that writes to the workspace. It removes one name at a time, and only what the plan has looked at.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../../files/errors";
import { shortHash } from "../../files/hashes";
import { explain, lstat, withOpen } from "../disk";
import { nameOf, native } from "../paths";
import { ABSENT, sameState, type FileState, type PathChange, type PathState } from "../store/record";
import type { Store } from "../store/store";
import { readState } from "./current-files";
import { replaces } from "./plan";

const OWNER_ALL = 0o700;
const CHANGED = "it changed during the undo";

/** Always the same for a path, so that the next attempt finds one that a kill left behind. */
const temporaryFor = (path: string): string => `${dirname(path)}/.bash-mcp-undo-${shortHash(path)}`;

/** One rename can put a file or a link in the place of another, but not in the place of a folder, nor the reverse. */
const mustGoFirst = ({ before, after }: PathChange): boolean =>
  before.type !== "absent" && (after.type === "absent" || (before.type === "folder") !== (after.type === "folder"));

export class FileWriter {
  /** The inode of each folder that has been found to be reached through no link. */
  private readonly folders = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly roots: string[],
  ) {}

  removeTemporary(path: string): void {
    const temporary = temporaryFor(path);
    if (lstat(temporary) && this.isRealFolder(dirname(path))) fs.unlinkSync(native(temporary));
  }

  /** `steps` has each folder before what is in it. */
  apply(steps: PathChange[]): void {
    const each = (order: PathChange[], act: (step: PathChange) => void): void => {
      for (const step of order) {
        try {
          act(step);
        } catch (cause) {
          throw new Error(`${nameOf(step.path, this.roots)}: ${explain(cause)}`, { cause });
        }
      }
    };
    const deepestFirst = steps.toReversed();
    each(steps, ({ path, before }) => {
      if (before.type === "folder" && ~before.mode & OWNER_ALL) this.chmod(path, before.mode | OWNER_ALL);
    });
    // Removing comes first: where names ignore case, `A` must be gone before `a` is written.
    each(deepestFirst, (step) => this.remove(step));
    each(steps, (step) => this.create(step));
    each(deepestFirst, ({ path, after }) => after.type === "folder" && this.chmod(path, after.mode));
  }

  /** If a folder above it has been swapped for a link since it was first seen, the path leads to another inode. */
  private isRealFolder(folder: string): boolean {
    if (folder === "/") return true;
    const [stats, known] = [lstat(folder), this.folders.get(folder)];
    if (!stats?.isDirectory()) return false;
    if (known === undefined && this.isRealFolder(dirname(folder))) this.folders.set(folder, stats.ino);
    return this.folders.get(folder) === stats.ino;
  }

  private expectFolderOf(path: string): void {
    if (!this.isRealFolder(dirname(path))) throw new Error(CHANGED);
  }

  /** The plan may be seconds old, and an edit made since then is in no copy. */
  private expect(path: string, state: PathState): void {
    if (!sameState(readState(path, state.type === "file" ? Infinity : 0), state)) throw new Error(CHANGED);
  }

  private chmod(path: string, mode: number): void {
    this.expectFolderOf(path);
    withOpen(path, (descriptor) => fs.fchmodSync(descriptor, mode));
  }

  private remove(step: PathChange): void {
    if (!mustGoFirst(step)) return;
    const { path, before } = step;
    this.expectFolderOf(path);
    this.expect(path, before.type === "folder" ? { ...before, mode: before.mode | OWNER_ALL } : before);
    if (before.type === "folder") fs.rmdirSync(native(path));
    else fs.unlinkSync(native(path));
  }

  private create(step: PathChange): void {
    const { path, before, after } = step;
    const there = mustGoFirst(step) ? ABSENT : before;
    if (after.type === "absent" || there.type === "folder") return;
    if (after.type === "file" && !replaces(step)) return this.chmod(path, after.mode);
    this.expectFolderOf(path);
    if (after.type === "folder") {
      fs.mkdirSync(native(path), OWNER_ALL);
    } else {
      const temporary = temporaryFor(path);
      try {
        if (after.type === "link") fs.symlinkSync(native(after.target), native(temporary));
        if (after.type === "file")
          this.restoreFile(temporary, after, there.type === "absent" ? undefined : lstat(path));
        this.expect(path, there);
        fs.renameSync(native(temporary), native(path));
      } catch (error) {
        this.removeTemporary(path);
        throw error;
      }
    }
  }

  /** A removed file comes back with its time. One that replaces another gets the present time, so that builds notice. */
  private restoreFile(path: string, state: FileState, replaced: fs.Stats | undefined): void {
    this.store.restore(state, path, (descriptor) => {
      if (replaced) keepOwner(descriptor, replaced);
      fs.fchmodSync(descriptor, state.mode);
      const now = Date.now();
      fs.futimesSync(descriptor, now / 1000, (replaced ? now : Math.max(0, state.mtimeMs ?? now)) / 1000);
    });
  }
}

/** In a container that runs as root, a replaced file would otherwise stop being the user's. */
function keepOwner(descriptor: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(descriptor, uid, gid);
  } catch (error) {
    if (!["EPERM", "EINVAL", "ENOTSUP"].includes(codeOf(error) ?? "")) throw error;
  }
}
