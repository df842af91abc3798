// /tmp on Linux, where the sandbox has a private one. This decides what crosses: an entry that a line names is the same in
// both, read-only if it is the user's. All else stays where it is.
import { disk, entriesOf, entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import { namesInTmp, type PathRow } from "../../policy";
import type { CommandOutcome } from "../../shell/execution";
import type { Backend } from "../backend";
import { identify } from "../stamps";
import { ActiveCommands } from "./active-commands";
import { ONLY_NAMED, tmpNotes } from "./notes";
import { isFileOrFolder, PrivateFolder } from "./private-folder";
import { SharedEntries, type Hold } from "./shared-entries";
import type { TmpStore } from "./store";
import { isNamedBy, namesAny, type IsReserved, type Tmp, type TmpCommand } from "./tmp";

/** Each of the user's entries costs a mount in every new shell. One line gets the first number, and later ones keep the second. */
const MAX_SHOWN = 500;
const MAX_KEPT_SHOWN = 32;
/** Of what commands made under earlier servers, this many entries are in sight before any line names them. */
const MAX_FROM_EARLIER = 32;
/** Each shared folder costs a mount. Past this many, the oldest wait until a line names them again. */
const MAX_SHARED_FOLDERS = 64;
/** How often to look for what a job has made since its last reply. */
const UPDATE_MS = 250;
/** What programs keep in /tmp for themselves whatever TMPDIR says: locks, sockets, and Java's counters and temporary files. */
const PROGRAMS_OWN = /^\.|^hsperfdata_|\d{16}/;
/** What programs say of an entry that they needed to hold. */
const NOT_HELD = /busy|other link|hard link|cross-device/i;

export class PrivateTmp implements Tmp {
  readonly mounts = { made: 0, removed: 0 };
  readonly #folder: PrivateFolder;
  readonly #shared: SharedEntries;
  /** The user's entries that are mounted, the latest named last. */
  readonly #shown = new Set<string>();
  readonly #active: ActiveCommands;
  /** For each command, the private entries that it is known not to have made. */
  readonly #notMadeBy = new WeakMap<TmpCommand, Set<string>>();
  /** The identity of each private entry that a reply has told of. */
  readonly #told = new Map<string, string>();
  #untold = { different: new Set<string>(), leftOut: new Set<string>() };
  /** The real entries that the next command is to see, though it may not name them. */
  readonly #wanted = new Set<string>();
  /** For each entry, the lines that are known to make or replace it without naming it. */
  readonly #managedBy = new Map<string, Set<string>>();
  #nextUpdate?: NodeJS.Timeout;

  constructor(
    private readonly store: TmpStore,
    private readonly isReserved: IsReserved,
    backend: () => Pick<Backend, "commandProcesses" | "mountInTmp"> | undefined,
  ) {
    this.#active = new ActiveCommands(() => backend()?.commandProcesses() ?? []);
    this.#folder = new PrivateFolder(store);
    this.#shared = new SharedEntries({
      ...{ store, folder: this.#folder, mounts: this.mounts },
      mount: async (source, target) => !!(await backend()?.mountInTmp(source, target)),
      onGivenUp: (name) => this.#wanted.add(name),
    });
  }

  get tmpdir(): string {
    return this.store.tmpdir;
  }

  get privateFolder(): string {
    return this.#folder.path;
  }

  open(): void {
    this.store.open();
    this.#folder.make();
    this.#shared.giveUpAll();
    for (const folder of PrivateFolder.abandonedIn(this.store)) folder.remove().catch(() => {});
    for (const name of this.store.madeNames().slice(0, MAX_FROM_EARLIER).reverse()) this.#wanted.add(name);
  }

  rows(): PathRow[] {
    const paths = [...this.#shown].sort().map((name) => this.store.pathOf(name));
    const shown = paths.map((path): PathRow => ({ path, reason: "usersTmp", linkTo: disk.readLink(path) }));
    return [...this.store.rows, ...shown];
  }

  isUsers(name: string): boolean {
    if (this.#folder.isLinked(name)) return !!this.#shared.get(name)?.isUsers;
    if (!entryAt(this.store.pathOf(name))) return false;
    return this.isReserved(name) || !(this.store.isMade(name) || this.#hasNewerPrivate(name));
  }

  isShared(path: string): boolean {
    return !!this.#shared.get(this.store.nameOf(path) ?? "");
  }

  hostPath(path: string): string {
    const name = this.store.nameOf(path);
    const isPrivate = name !== undefined && (!!this.#shared.get(name)?.holds || this.#hasNewerPrivate(name));
    return isPrivate ? this.#folder.path + path.slice(this.store.realTmp.length) : path;
  }

  async begin(command: TmpCommand): Promise<void> {
    await this.#shared.settled();
    this.#followChanges();
    const others = this.#active.all;
    const earlier = namesAny(command) ? this.#folder.names.filter((name) => !this.#shared.get(name)) : [];
    this.#notMadeBy.set(command, new Set(earlier));
    // Any process that runs may be using an entry that was there before. But a command outside would copy only the link.
    const holdFor = (name: string) => (): boolean =>
      others.some((one) => this.#active.has(one)) && this.#active.naming(name).every(({ isInside }) => isInside);
    for (const name of earlier) if (command.names.includes(name)) this.#share(name, holdFor(name));
    this.#active.begin(command);
    this.#shared.update({ haveCommandsRun: false });
    if (command.isInside) await this.#prepareFor(command, others.length === 0);
    this.#mountAndLookAgain();
  }

  end(command: TmpCommand): void {
    this.#active.end(command);
    this.update();
  }

  update(): void {
    this.#followChanges();
    this.#mountAndLookAgain();
  }

  takeNotes(command: TmpCommand, { stdout, stderr, failed }: CommandOutcome): string[] {
    const inOutput = failed ? namesInTmp([stdout, stderr]).names : [];
    const unseen = inOutput.filter((name) => {
      const isInSight = this.#shown.has(name) || this.#shared.get(name) || entryAt(this.#folder.pathOf(name));
      return !isInSight && !this.isReserved(name) && this.#canBeShown(name);
    });
    for (const name of unseen) this.#wanted.add(name);
    const notHeld = inOutput.filter((name) => this.#shared.get(name) && NOT_HELD.test(stderr + stdout));
    const made = this.#folder.names.filter((name) => this.#isNewAndUnnamed(name));
    for (const name of made) this.#told.set(name, identify(this.#folder.pathOf(name)));
    for (const name of [...made, ...notHeld])
      this.#managedBy.set(name, (this.#managedBy.get(name) ?? new Set<string>()).add(command.line));
    const { different, leftOut } = this.#untold;
    this.#untold = { different: new Set(), leftOut: new Set() };
    const notes = tmpNotes(
      { unseen, notHeld, made, different: [...different], leftOut: [...leftOut] },
      this.#folder.path,
    );
    return command.listsAll ? [...notes, ONLY_NAMED] : notes;
  }

  async close(): Promise<void> {
    clearTimeout(this.#nextUpdate);
    await this.#shared.settled();
    this.#followChanges();
    await this.#folder.remove();
  }

  /** Keeps up with the commands that are active. */
  #mountAndLookAgain(): void {
    clearTimeout(this.#nextUpdate);
    if (this.#active.isAnyInside) void this.#shared.mountFolders();
    if (this.#active.all.some((command) => namesAny(command) || this.#shared.names.length > 0))
      this.#nextUpdate = setTimeout(() => this.update(), UPDATE_MS).unref();
  }

  #followChanges(): void {
    const inside = this.#active.all.filter(({ isInside }) => isInside);
    const isCallRunning = inside.some((command) => !command.isInBackground());
    for (const command of inside.filter(namesAny)) {
      const notMade = this.#notMadeBy.get(command);
      for (const name of this.#folder.names.filter((one) => !this.#shared.get(one))) {
        // What is made during a call is more likely that call's than a job's.
        if (isCallRunning && command.isInBackground()) notMade?.add(name);
        if (command.names.includes(name) || (!notMade?.has(name) && isNamedBy(command, name)))
          this.#share(name, this.#whileActive(command));
      }
    }
    this.#active.forgetEnded();
    this.#shared.update({ haveCommandsRun: inside.length > 0 });
    for (const name of this.#shown) if (!entryAt(this.store.pathOf(name))) attempt(() => this.#stopShowing(name));
  }

  #whileActive(command: TmpCommand): Hold {
    return () => this.#active.has(command);
  }

  #share(name: string, hold: Hold): void {
    if (this.#isPrivate(name) && !this.store.isOwn(name) && isFileOrFolder(entryAt(this.#folder.pathOf(name))))
      attempt(() => this.#shared.addPrivate(name, [hold]));
  }

  /** Puts in sight what the command needs. `isAlone` says that nothing else runs inside. */
  async #prepareFor(command: TmpCommand, isAlone: boolean): Promise<void> {
    const shared = this.#shared;
    // A clean-up of /tmp may have taken TMPDIR.
    if (!entryAt(this.tmpdir)) attempt(() => this.store.open());
    for (const name of shared.names.filter(this.isReserved)) attempt(() => shared.giveUp(name));
    const names = new Set([...this.#wanted, ...command.names, ...command.opens]);
    for (const name of names) attempt(() => this.#bringIntoSight(name, command));
    const spare = (all: string[], most: number): string[] =>
      all.slice(0, -most).filter((name) => this.#active.naming(name).length === 0);
    for (const name of spare([...this.#shown], MAX_KEPT_SHOWN)) attempt(() => this.#stopShowing(name));
    const folders = shared.names.filter((name) => shared.get(name)?.isFolder);
    for (const name of spare(folders, MAX_SHARED_FOLDERS)) attempt(() => shared.giveUp(name));
    this.#wanted.clear();

    const hold = (name: string): void => attempt(() => shared.hold(name, this.#whileActive(command)));
    for (const name of shared.names) if (this.#wouldHold(command, name, isAlone)) hold(name);
    for (const name of await shared.mountFolders()) hold(name);
  }

  /** Moving a folder would pull it from under another process. So that is done then only if the line is known to remove it. */
  #wouldHold(command: TmpCommand, name: string, isAlone: boolean): boolean {
    if (command.opens.includes(name) || command.removes.includes(name)) return true;
    const { holds, isFolder } = this.#shared.get(name) ?? {};
    if (holds) return command.mayReplace.includes(name);
    const mayReplace = command.mayReplace.includes(name) || !!this.#managedBy.get(name)?.has(command.line);
    return mayReplace && !command.isInBackground() && (isAlone || !isFolder);
  }

  #bringIntoSight(name: string, command: TmpCommand): void {
    if (this.#shared.get(name) || !this.#canBeShown(name)) return;
    if (this.#hasNewerPrivate(name)) return void (command.names.includes(name) && this.#untold.different.add(name));
    const isUsers = this.isUsers(name);
    const isOpened = command.opens.includes(name) && entryAt(this.store.pathOf(name))?.isFile();
    if (!isUsers || (isOpened && !this.isReserved(name))) {
      this.#stopShowing(name);
      this.#shared.addReal(name, isUsers);
    } else if (this.#shown.has(name) || this.#shown.size < MAX_SHOWN) {
      const isFolder = !!entryAt(this.store.pathOf(name))?.isDirectory();
      if (this.#isPrivate(name)) this.#folder.makeMountPoint(name, isFolder, 0);
      this.#shown.delete(name);
      this.#shown.add(name);
    } else this.#untold.leftOut.add(name);
  }

  #canBeShown(name: string): boolean {
    const real = entryAt(this.store.pathOf(name));
    return !this.store.isOwn(name) && (isFileOrFolder(real) || !!real?.isSymbolicLink());
  }

  /** Its mount goes from under the shells that run. */
  #stopShowing(name: string): void {
    if (!this.#shown.has(name)) return;
    this.#shown.delete(name);
    this.mounts.removed++;
    if (!this.isReserved(name)) this.#folder.removeMountPoint(name);
  }

  /** Whether an entry of that name in the private folder is a command's, and no more than that. */
  #isPrivate(name: string): boolean {
    const isOurs = this.store.pathOf(name) === this.store.root;
    return !this.#shared.get(name) && !this.#shown.has(name) && !isOurs && !this.isReserved(name);
  }

  /** Whether commands have made an entry of that name in private, and the real /tmp has none that is newer. */
  #hasNewerPrivate(name: string): boolean {
    const own = this.#isPrivate(name) ? entryAt(this.#folder.pathOf(name)) : undefined;
    return !!own && own.mtimeMs > (entryAt(this.store.pathOf(name))?.mtimeMs ?? -Infinity);
  }

  #isNewAndUnnamed(name: string): boolean {
    if (!this.#isPrivate(name) || PROGRAMS_OWN.test(name)) return false;
    const path = this.#folder.pathOf(name);
    const entry = entryAt(path);
    const isWorthTelling = entry?.isFile() || (entry?.isDirectory() && entriesOf(path).length > 0);
    return !!isWorthTelling && this.#told.get(name) !== identify(path);
  }
}
