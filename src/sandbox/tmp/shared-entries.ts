// The entries of /tmp that commands can write to, and that are the same in both places.
//
// Such an entry lies in the real /tmp. Inside, a file is a hard link to it, and a folder is a mount. But a mount cannot be
// removed or renamed, and gzip refuses a file with two names. So a command can *hold* an entry: it then lies in the private
// folder alone, and a link stands for it in the real /tmp until the hold ends.
import { unlinkSync } from "node:fs";
import { disk, entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import { identify, Stamps } from "../stamps";
import { isFileOrFolder, type PrivateFolder } from "./private-folder";
import type { TmpStore } from "./store";
import type { Tmp } from "./tmp";

/** Tells whether it still lasts. */
export type Hold = () => boolean;

interface SharedEntry {
  identity: string;
  isFolder: boolean;
  /** It is a file of the user's, which a command has been allowed to change. */
  isUsers: boolean;
  /** Present while it lies in the private folder. */
  holds?: Hold[];
  /** Present once a folder has the place for its mount. Resolves to whether it was mounted. */
  mount?: Promise<boolean>;
}

interface SharedEntriesOptions {
  store: TmpStore;
  folder: PrivateFolder;
  mounts: Tmp["mounts"];
  /** See `Backend.mountInTmp`. */
  mount(source: string, target: string): Promise<boolean>;
  /** Called for an entry that is no longer shared, as when the user has replaced it. */
  onGivenUp(name: string): void;
}

export class SharedEntries {
  readonly #entries = new Map<string, SharedEntry>();
  /** Of both folders. While their lists of names stay, no entry has been removed or replaced. */
  #stamps = Stamps.outdated();

  constructor(private readonly options: SharedEntriesOptions) {}

  get(name: string): Readonly<SharedEntry> | undefined {
    return this.#entries.get(name);
  }

  get names(): string[] {
    return [...this.#entries.keys()];
  }

  addReal(name: string, isUsers: boolean): void {
    const real = this.options.store.pathOf(name);
    const isFolder = !!entryAt(real)?.isDirectory();
    if (!isFolder) this.options.folder.addName(name);
    this.#entries.set(name, { identity: identify(real), isFolder, isUsers });
  }

  /** Throws if the real /tmp has that name. */
  addPrivate(name: string, holds: Hold[]): void {
    this.options.folder.link(name);
    const entry = { identity: "", isFolder: false, isUsers: false, holds };
    this.#entries.set(name, entry);
    this.#followHeld(name, entry);
  }

  hold(name: string, hold: Hold): void {
    const entry = this.#entries.get(name);
    entry?.holds?.push(hold);
    // Another server may be holding it.
    if (!entry || entry.holds || identify(this.options.store.pathOf(name)) !== entry.identity) return;
    this.#unmount(name, entry);
    this.options.folder.takeIn(name, entry.isFolder);
    entry.holds = [hold];
  }

  /** Stops sharing an entry that is not held. The real one stays. */
  giveUp(name: string): void {
    const entry = this.#entries.get(name);
    if (!entry || entry.holds) return;
    this.#entries.delete(name);
    this.#unmount(name, entry);
    const own = this.options.folder.pathOf(name);
    if (!entry.isFolder && identify(own) === entry.identity) unlinkSync(own);
    this.options.onGivenUp(name);
  }

  /** Takes up what either side has removed or replaced, and puts out what is no longer held. */
  update({ haveCommandsRun }: { haveCommandsRun: boolean }): void {
    const { store, folder } = this.options;
    if (this.#entries.size === 0) return;
    if (!this.#stamps.unchanged) {
      this.#stamps = new Stamps();
      for (const path of [store.realTmp, folder.path]) this.#stamps.add(path);
      for (const [name, entry] of [...this.#entries])
        attempt(() => (entry.holds ? this.#followHeld(name, entry) : this.#followReal(name, entry, haveCommandsRun)));
    }
    for (const [name, entry] of [...this.#entries]) {
      entry.holds &&= entry.holds.filter((lasts) => lasts());
      if (entry.holds?.length === 0) attempt(() => this.#putOut(name, entry));
    }
  }

  /** Resolves to the folders that could not be mounted. */
  async mountFolders(): Promise<string[]> {
    const folders = [...this.#entries].filter(([, { isFolder, holds }]) => isFolder && !holds);
    for (const [name, entry] of folders) entry.mount ??= this.#mount(name).catch(() => false);
    const results = await Promise.all(folders.map(async ([name, { mount }]) => ((await mount) ? [] : name)));
    return results.flat();
  }

  /** Resolves when no mount is being made. */
  async settled(): Promise<void> {
    await Promise.all([...this.#entries.values()].flatMap(({ mount }) => mount ?? []));
  }

  /** For a sandbox that starts anew, which has none of the mounts. */
  giveUpAll(): void {
    for (const [name, entry] of [...this.#entries]) {
      if (entry.holds) attempt(() => this.#putOut(name, entry));
      attempt(() => this.giveUp(name));
    }
  }

  async #mount(name: string): Promise<boolean> {
    const { store, folder } = this.options;
    this.options.mounts.made++;
    folder.makeMountPoint(name, true, 0o500);
    return this.options.mount(store.pathOf(name), folder.pathOf(name));
  }

  #unmount(name: string, entry: SharedEntry): void {
    if (!entry.mount) return;
    this.options.folder.removeMountPoint(name);
    entry.mount = undefined;
    this.options.mounts.removed++;
  }

  /** If the user has moved or removed its link, it takes the name again. If they have taken the name, it stays private. */
  #putOut(name: string, entry: SharedEntry): void {
    const { folder } = this.options;
    try {
      folder.putOut(name);
      entry.holds = undefined;
    } finally {
      if (entry.holds && !folder.isLinked(name)) this.#entries.delete(name);
    }
    if (entry.isUsers) this.giveUp(name);
  }

  #followHeld(name: string, entry: SharedEntry): void {
    const { store, folder } = this.options;
    const own = entryAt(folder.pathOf(name));
    if (!isFileOrFolder(own)) {
      this.#entries.delete(name);
      if (folder.isLinked(name)) unlinkSync(store.pathOf(name));
    } else if (identify(folder.pathOf(name)) !== entry.identity) {
      Object.assign(entry, { identity: identify(folder.pathOf(name)), isFolder: own?.isDirectory() });
      if (!entry.isUsers) store.markMade(name, entry.identity);
    }
  }

  #followReal(name: string, entry: SharedEntry, haveCommandsRun: boolean): void {
    const { store, folder } = this.options;
    const real = store.pathOf(name);
    if (identify(real) !== entry.identity) {
      const isHeldByOtherServer = isWithin(disk.readLink(real) ?? "/", store.root);
      if (!isHeldByOtherServer) this.giveUp(name);
    } else if (!entry.isFolder && identify(folder.pathOf(name)) !== entry.identity) {
      // A clean-up of /tmp has taken its name here.
      if (!haveCommandsRun || !entryAt(folder.path)) return this.giveUp(name);
      // A command has removed or replaced the file, without naming it.
      this.#entries.delete(name);
      unlinkSync(real);
      if (entryAt(folder.pathOf(name))?.isFile()) this.addPrivate(name, []);
    }
  }
}
