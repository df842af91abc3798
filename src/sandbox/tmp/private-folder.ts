// The folder that is /tmp inside on Linux, and the moving of entries between it and the real one. A sandboxed process can
// change it at any moment, so no link in it is ever followed.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { disk, entriesOf, entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import { removeFolder } from "../../files/untrusted-folder";
import { sendSignal } from "../../shell/processes";
import type { TmpStore } from "./store";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, S_IWUSR } = fs.constants;

/** Anything else, such as a link or a socket, never crosses. */
export const isFileOrFolder = (entry: fs.Stats | undefined): boolean => !!entry?.isFile() || !!entry?.isDirectory();

/** How a server's folder is named, up to its process id. Containers can share a /tmp, and not their ids. */
const folderPrefix = (): string => `server-${/\d+/.exec(disk.readLink("/proc/self/ns/pid") ?? "")?.[0]}-`;

/** A folder can get another parent only while it is writable. */
function moveFolder(from: string, to: string): void {
  const folder = fs.openSync(from, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  const { mode } = fs.fstatSync(folder);
  try {
    if (!(mode & S_IWUSR)) fs.fchmodSync(folder, mode | S_IWUSR);
    fs.renameSync(from, to);
  } finally {
    if (!(mode & S_IWUSR)) attempt(() => fs.fchmodSync(folder, mode));
    fs.closeSync(folder);
  }
}

export class PrivateFolder {
  /** What commands see. */
  readonly path: string;

  constructor(
    private readonly store: TmpStore,
    /** Holds `path`. An entry that is on its way out is looked at here, where no command can swap it. */
    private readonly top = join(store.root, `${folderPrefix()}${process.pid}-${randomUUID().slice(0, 4)}`),
  ) {
    this.path = join(top, "tmp");
  }

  /** The folders of servers that were killed. */
  static abandonedIn(store: TmpStore): PrivateFolder[] {
    const prefix = folderPrefix();
    return entriesOf(store.root).flatMap(({ name }) => {
      const pid = name.startsWith(prefix) ? parseInt(name.slice(prefix.length)) : 0;
      return pid > 0 && !sendSignal(pid, 0) ? new PrivateFolder(store, join(store.root, name)) : [];
    });
  }

  make(): void {
    fs.mkdirSync(this.path, { recursive: true, mode: 0o700 });
  }

  get names(): string[] {
    return entriesOf(this.path).map(({ name }) => name);
  }

  pathOf(name: string): string {
    return join(this.path, name);
  }

  /** Whether the real /tmp has a link to the private entry. */
  isLinked(name: string): boolean {
    const real = this.store.pathOf(name);
    return !!entryAt(real)?.isSymbolicLink() && disk.readLink(real) === this.pathOf(name);
  }

  /** Throws if the real /tmp has that name already. */
  link(name: string): void {
    fs.symlinkSync(this.pathOf(name), this.store.pathOf(name));
  }

  /** Gives a real file its name here too. */
  addName(name: string): void {
    this.#setAside(name);
    fs.linkSync(this.store.pathOf(name), this.pathOf(name));
  }

  /** Leaves a link in the real entry's place. A file must have its name here already, and is never missing on either side. */
  takeIn(name: string, isFolder: boolean): void {
    const [real, link] = [this.store.pathOf(name), join(this.top, randomUUID())];
    fs.symlinkSync(this.pathOf(name), link);
    if (isFolder) {
      this.#setAside(name);
      moveFolder(real, this.pathOf(name));
    }
    fs.renameSync(link, real);
  }

  /** Puts a private entry in the place of its link, if that is still there. A file keeps its name here too. */
  putOut(name: string): void {
    const [own, real, held] = [this.pathOf(name), this.store.pathOf(name), join(this.top, randomUUID())];
    if (entryAt(real) && !this.isLinked(name)) throw new Error(`${real} is taken`);
    const isFolder = entryAt(own)?.isDirectory();
    if (isFolder) moveFolder(own, held);
    else fs.linkSync(own, held);
    try {
      if (!isFileOrFolder(entryAt(held))) throw new Error(`${own} has been replaced`);
      if (isFolder) fs.rmSync(real, { force: true });
      (isFolder ? moveFolder : fs.renameSync)(held, real);
    } catch (error) {
      if (isFolder) moveFolder(held, own);
      throw error;
    }
  }

  /** Makes the place for a mount. A process that does not have the mount cannot take it for the entry. */
  makeMountPoint(name: string, isFolder: boolean, mode: number): void {
    this.#setAside(name);
    if (isFolder) fs.mkdirSync(this.pathOf(name), mode);
    else fs.writeFileSync(this.pathOf(name), "", { flag: "wx", mode });
  }

  /** The mount goes with it, in every shell. */
  removeMountPoint(name: string): void {
    const [path, entry] = [this.pathOf(name), entryAt(this.pathOf(name))];
    if (entry) (entry.isDirectory() ? fs.rmdirSync : fs.unlinkSync)(path);
  }

  /** Frees a name that the real entry needs. What a command has made under it is kept under another. */
  #setAside(name: string): void {
    if (entryAt(this.pathOf(name)))
      fs.renameSync(this.pathOf(name), `${this.pathOf(name)}~${randomUUID().slice(0, 4)}`);
  }

  /** Puts the linked entries out, and removes the rest. If one cannot be moved, all stays, so that its link works. */
  async remove(): Promise<void> {
    const linked = (): string[] => this.names.filter((name) => this.isLinked(name));
    for (const name of linked()) {
      if (isFileOrFolder(entryAt(this.pathOf(name)))) attempt(() => this.putOut(name));
      else attempt(() => fs.unlinkSync(this.store.pathOf(name)));
    }
    if (linked().length === 0 && entryAt(this.top)) await removeFolder(this.top);
  }
}
