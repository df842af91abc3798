// /tmp on macOS, where commands have the real one. The user's entries are read-only there, and all others writable.
import { entriesOf, entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import { rowsOf, type PathRow } from "../../policy";
import { identify } from "../stamps";
import type { TmpStore } from "./store";
import { isNamedBy, type IsReserved, type Tmp, type TmpCommand } from "./tmp";

export class RealTmp implements Tmp {
  readonly mounts = { made: 0, removed: 0 };
  readonly #commands = new Set<TmpCommand>();
  /** The entries that were the user's when last looked at. */
  #usersNames = new Set<string>();

  constructor(
    private readonly store: TmpStore,
    private readonly isReserved: IsReserved,
  ) {}

  get tmpdir(): string {
    return this.store.tmpdir;
  }

  get privateFolder(): string {
    return this.store.realTmp;
  }

  open(): void {
    this.store.open();
  }

  rows(): PathRow[] {
    const isOpened = (name: string): boolean => [...this.#commands].some(({ opens }) => opens.includes(name));
    const paths = [...this.#usersNames].flatMap((name) => (isOpened(name) ? [] : this.store.pathOf(name)));
    return [...this.store.rows, ...rowsOf("usersTmp", paths)];
  }

  isUsers(name: string): boolean {
    return !!entryAt(this.store.pathOf(name)) && (this.isReserved(name) || !this.store.isMade(name));
  }

  isShared(): boolean {
    return false;
  }

  hostPath(path: string): string {
    return path;
  }

  begin(command: TmpCommand): Promise<void> {
    if (command.isInside && !entryAt(this.tmpdir)) attempt(() => this.store.open());
    this.update();
    if (command.isInside) this.#commands.add(command);
    return Promise.resolve();
  }

  /** A new entry counts as the sandbox's if it came during a call, or a running job names it. */
  update(): void {
    const isMaking = (name: string): boolean =>
      !this.#usersNames.has(name) && [...this.#commands].some((one) => !one.isInBackground() || isNamedBy(one, name));
    const names = entriesOf(this.store.realTmp).flatMap(({ name }) => (this.store.isOwn(name) ? [] : name));
    for (const name of names.filter((one) => isMaking(one) && !this.store.isMade(one)))
      attempt(() => this.store.markMade(name, identify(this.store.pathOf(name))));
    this.#usersNames = new Set(names.filter((name) => this.isUsers(name)).sort());
  }

  end(command: TmpCommand): void {
    this.update();
    this.#commands.delete(command);
  }

  takeNotes(): string[] {
    return [];
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
