// /tmp on Linux, where the sandbox has a private one. An entry that a line names is the same in both: the user's is
// mounted read-only, and one that commands have made is moved in while they run. All else stays where it is.
import { disk, entriesOf, entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import { namesInTmp, type PathRow } from "../../policy";
import { listed } from "../../protocol/permissions";
import type { CommandOutcome } from "../../shell/execution";
import { identify } from "../stamps";
import { isFileOrFolder, PrivateFolder } from "./private-folder";
import type { TmpStore } from "./store";
import { isNamedBy, type Tmp, type TmpUser } from "./tmp";

/** Of the entries that earlier lines named, this many of each kind stay in sight. Each costs every command a little. */
const MAX_KEPT = 32;
const MAX_NAMED = 3;
/** How often to look for what a job has made since its last reply. */
const UPDATE_MS = 250;
/** What programs keep in /tmp for themselves whatever TMPDIR says: locks, sockets, and Java's counters and temporary files. */
const PROGRAMS_OWN = /^\.|^hsperfdata_|\d{16}/;

export class PrivateTmp implements Tmp {
  isReserved: Tmp["isReserved"] = () => false;
  readonly #folder: PrivateFolder;
  /** The entries that are moved in and out, with their identities, the latest named last. */
  readonly #shared = new Map<string, { identity: string; isUsers: boolean }>();
  /** The user's entries that are mounted, the latest named last. */
  readonly #shown = new Set<string>();
  /** The identity of each private entry that a reply has told of. */
  readonly #told = new Map<string, string>();
  readonly #users = new Set<TmpUser>();
  #nextUpdate?: NodeJS.Timeout;

  constructor(
    private readonly store: TmpStore,
    /** Whether no process runs inside but shells that wait for a command. */
    private readonly hasOnlyShells: () => boolean,
  ) {
    this.#folder = new PrivateFolder(store);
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
    for (const folder of PrivateFolder.abandonedIn(this.store)) folder.remove().catch(() => {});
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
    return this.#shared.has(this.store.nameOf(path) ?? "");
  }

  hostPath(path: string): string {
    const name = this.store.nameOf(path);
    const isPrivate = name !== undefined && (this.#folder.isLinked(name) || this.#hasNewerPrivate(name));
    return isPrivate ? this.#folder.path + path.slice(this.store.realTmp.length) : path;
  }

  begin(user: TmpUser): void {
    // A clean-up of /tmp may have taken the folders.
    if (user.isInside && !entryAt(this.tmpdir)) this.store.open();
    this.#users.add(user);
    this.update();
    const names = [...new Set([...user.names, ...user.opens])];
    if (!user.isInside || names.length === 0) return;
    for (const name of names) attempt(() => this.#bringIntoSight(name, user.opens.includes(name)));
    this.update();
  }

  end(user: TmpUser): void {
    this.#shareNamed();
    this.#users.delete(user);
    this.update();
  }

  update(): void {
    clearTimeout(this.#nextUpdate);
    for (const name of this.#shown) if (!entryAt(this.store.pathOf(name))) attempt(() => this.#stopShowing(name));
    for (const name of [...this.#shown].slice(0, -MAX_KEPT))
      if (!this.#usersOf(name).length) attempt(() => this.#stopShowing(name));
    for (const name of this.#shared.keys()) attempt(() => this.#followChanges(name));
    this.#shareNamed();
    const isInUse = this.#shared.size > 0 && ([...this.#users].some((one) => one.isInside) || !this.hasOnlyShells());
    for (const [i, name] of [...this.#shared.keys()].reverse().entries())
      attempt(() => this.#place(name, isInUse, i < MAX_KEPT));
    if (isInUse || [...this.#users].some(({ names, prefixes }) => names.length + prefixes.length > 0))
      this.#nextUpdate = setTimeout(() => this.update(), UPDATE_MS).unref();
  }

  takeNotes({ stdout, stderr, failed }: CommandOutcome): string[] {
    const unseen = (failed ? namesInTmp([stdout, stderr]).names : []).filter((name) => {
      const isInSight = (): boolean => this.#shown.has(name) || this.#shared.has(name);
      if (isInSight() || this.isReserved(name) || entryAt(this.#folder.pathOf(name))) return false;
      attempt(() => this.#bringIntoSight(name, false));
      return isInSight();
    });
    const made = this.#folder.names.filter((name) => this.#isNewAndUnnamed(name));
    const inTmp = (names: string[]): string =>
      listed(
        names.map((name) => this.store.pathOf(name)),
        MAX_NAMED + 1,
      );
    const onDisk = listed(
      made.map((name) => this.#folder.pathOf(name)),
      MAX_NAMED + 1,
    );
    return [
      ...(unseen.length > 0
        ? [`the sandbox could not see ${inTmp(unseen)}, which no line had named. Now it can, so run the command again`]
        : []),
      ...(made.length > 0
        ? [
            `the command made ${inTmp(made)} in the sandbox's own /tmp, which goes with the server. Your file tools find that at ${onDisk}. A line that names such a path, as \`ls\` would, moves it to the real /tmp if the name is free there`,
          ]
        : []),
    ];
  }

  async close(): Promise<void> {
    clearTimeout(this.#nextUpdate);
    this.#shareNamed();
    this.#users.clear();
    for (const name of this.#shared.keys()) attempt(() => this.#followChanges(name));
    this.#shared.clear();
    await this.#folder.remove();
  }

  /** The running commands that name the entry. */
  #usersOf(name: string): TmpUser[] {
    return [...this.#users].filter((one) => isNamedBy(one, name) || one.opens.includes(name));
  }

  /** Whether commands have made an entry of that name in private, and the real /tmp has none that is newer. */
  #hasNewerPrivate(name: string): boolean {
    if (this.#shown.has(name) || this.isReserved(name)) return false;
    const own = entryAt(this.#folder.pathOf(name));
    return !!own && own.mtimeMs > (entryAt(this.store.pathOf(name))?.mtimeMs ?? -Infinity);
  }

  #bringIntoSight(name: string, isOpened: boolean): void {
    const known = this.#shared.get(name);
    this.#shared.delete(name);
    if (known && (isOpened || !known.isUsers || this.#folder.isLinked(name))) return void this.#shared.set(name, known);
    const real = entryAt(this.store.pathOf(name));
    if (!real || this.store.isOwn(name) || this.#hasNewerPrivate(name)) return;
    const isUsers = this.isUsers(name);
    if (!isUsers || (isOpened && real.isFile() && !this.isReserved(name))) {
      this.#stopShowing(name);
      this.#shared.set(name, { identity: identify(this.store.pathOf(name)), isUsers });
    } else if (isFileOrFolder(real) || real.isSymbolicLink()) this.#show(name);
  }

  #show(name: string): void {
    if (!this.#shown.has(name) && !this.isReserved(name)) this.#folder.setAside(name);
    this.#shown.delete(name);
    this.#shown.add(name);
  }

  /** What is left in the private folder is the place of its mount. */
  #stopShowing(name: string): void {
    if (this.#shown.has(name) && !this.isReserved(name)) this.#folder.setAside(name);
    this.#shown.delete(name);
  }

  /** Takes up what either side has done to a shared entry itself. */
  #followChanges(name: string): void {
    const shared = this.#shared.get(name)!;
    const own = this.#folder.pathOf(name);
    if (!this.#folder.isLinked(name)) {
      if (identify(this.store.pathOf(name)) === shared.identity) return;
      // The user has removed or replaced it.
      this.#shared.delete(name);
      this.#folder.setAside(name);
      if (isFileOrFolder(entryAt(this.store.pathOf(name)))) this.#show(name);
      this.store.forget(name);
    } else if (!isFileOrFolder(entryAt(own))) {
      this.#shared.delete(name);
      this.#folder.unlink(name);
      this.store.forget(name);
    } else if (identify(own) !== shared.identity) {
      shared.identity = identify(own);
      if (!shared.isUsers) this.store.markMade(name, shared.identity);
    }
  }

  /** Links the private entries that a running command names, where the real /tmp lacks their names. */
  #shareNamed(): void {
    if (![...this.#users].some(({ names, prefixes }) => names.length + prefixes.length > 0)) return;
    for (const name of this.#folder.names.filter((one) => this.#isPrivate(one) && this.#usersOf(one).length > 0)) {
      const own = this.#folder.pathOf(name);
      if (!isFileOrFolder(entryAt(own))) continue;
      attempt(() => {
        this.#folder.link(name);
        this.#shared.set(name, { identity: identify(own), isUsers: false });
        this.store.markMade(name, identify(own));
      });
    }
  }

  /** Moves a shared entry to where it is needed now. A command outside would take its link for the thing itself. */
  #place(name: string, isInUse: boolean, isRecent: boolean): void {
    const users = this.#usersOf(name);
    const isKept = this.#shared.get(name)?.isUsers
      ? users.some(({ opens }) => opens.includes(name))
      : !this.isReserved(name) && (isRecent || users.length > 0);
    const isWantedOutside = !users.some((one) => one.isInside) && users.some((one) => !one.isInBackground());
    const belongsInside = isKept && isInUse && !isWantedOutside;
    if (this.#folder.isLinked(name) !== belongsInside) {
      if (belongsInside) this.#moveInOrShow(name);
      else this.#folder.moveOut(name);
    }
    if (isKept) return;
    if (this.#shared.get(name)?.isUsers) this.#show(name);
    this.#shared.delete(name);
  }

  /** A folder that is not writable cannot be moved, and neither can another user's file. */
  #moveInOrShow(name: string): void {
    try {
      this.#folder.moveIn(name);
    } catch {
      this.#shared.delete(name);
      if (!entryAt(this.#folder.pathOf(name))) this.#show(name);
    }
  }

  #isPrivate(name: string): boolean {
    return !this.#shared.has(name) && !this.#shown.has(name) && !this.store.isOwn(name) && !this.isReserved(name);
  }

  #isNewAndUnnamed(name: string): boolean {
    if (!this.#isPrivate(name) || PROGRAMS_OWN.test(name)) return false;
    const path = this.#folder.pathOf(name);
    if (this.#told.get(name) === identify(path)) return false;
    const entry = entryAt(path);
    if (!entry?.isFile() && !(entry?.isDirectory() && entriesOf(path).length > 0)) return false;
    this.#told.set(name, identify(path));
    return true;
  }
}
