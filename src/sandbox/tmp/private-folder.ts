// The folder that is /tmp inside on Linux, and the moving of entries between it and the real one. A move costs the same
// for any size, and what was moved in is an ordinary file or folder there: a mount could not be removed or renamed.
// While an entry is inside, a link to it stands in the real /tmp.
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, symlinkSync, unlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { disk, entriesOf, entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import { removeFolder } from "../../files/untrusted-folder";
import { sendSignal } from "../../shell/processes";
import type { TmpStore } from "./store";

/** Anything else, such as a link or a socket, never crosses. */
export const isFileOrFolder = (entry: Stats | undefined): boolean => !!entry?.isFile() || !!entry?.isDirectory();

export class PrivateFolder {
  /** What commands see. */
  readonly path: string;

  constructor(
    private readonly store: TmpStore,
    /** Holds `path`, and what has been taken out of it. */
    private readonly top = join(store.root, `server-${process.pid}-${randomUUID().slice(0, 8)}`),
  ) {
    this.path = join(top, "tmp");
  }

  /** The folders of servers that were killed. */
  static abandonedIn(store: TmpStore): PrivateFolder[] {
    return entriesOf(store.root).flatMap(({ name }) => {
      const pid = Number(/^server-(\d+)-/.exec(name)?.[1]);
      return pid > 0 && !sendSignal(pid, 0) ? new PrivateFolder(store, join(store.root, name)) : [];
    });
  }

  make(): void {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
  }

  get names(): string[] {
    return entriesOf(this.path).map(({ name }) => name);
  }

  pathOf(name: string): string {
    return join(this.path, name);
  }

  isLinked(name: string): boolean {
    const real = this.store.pathOf(name);
    return !!entryAt(real)?.isSymbolicLink() && disk.readLink(real) === this.pathOf(name);
  }

  /** Throws if the real /tmp has that name already. */
  link(name: string): void {
    symlinkSync(this.pathOf(name), this.store.pathOf(name));
  }

  unlink(name: string): void {
    unlinkSync(this.store.pathOf(name));
  }

  moveIn(name: string): void {
    this.setAside(name);
    renameSync(this.store.pathOf(name), this.pathOf(name));
    this.link(name);
  }

  /** For an entry that is linked. It is looked at where no command can swap it for a link of its own. */
  moveOut(name: string): void {
    const held = this.setAside(name);
    try {
      this.unlink(name);
      if (held && isFileOrFolder(entryAt(held))) renameSync(held, this.store.pathOf(name));
    } catch (error) {
      if (held) renameSync(held, this.pathOf(name));
      throw error;
    }
  }

  /** Takes an entry out of the commands' sight, and returns where it is now. It goes with the folder. */
  setAside(name: string): string | undefined {
    if (!entryAt(this.pathOf(name))) return undefined;
    const aside = join(this.top, randomUUID());
    renameSync(this.pathOf(name), aside);
    return aside;
  }

  /** Moves the linked entries out, and removes the rest. If one cannot be moved, all stays, so that its link works. */
  async remove(): Promise<void> {
    const linked = (): string[] => this.names.filter((name) => this.isLinked(name));
    for (const name of linked()) attempt(() => this.moveOut(name));
    if (linked().length === 0 && entryAt(this.top)) await removeFolder(this.top);
  }
}
