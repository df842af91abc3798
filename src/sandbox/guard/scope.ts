// Where the guard looks for protected files. It only grows, since a job may still be able to write to an earlier folder.
import { isWithinAny } from "../../files/path-names";
import { bareFolderOf, type ProtectedScope } from "./protected-files";
import { topAbove, type Repository } from "./repositories";

export class GuardScope {
  /** It is replaced whenever it changes. */
  current: ProtectedScope = { folders: [], named: [], tops: [] };
  #justAdded: string[] = [];
  #hasUndosList = false;

  /** `listed` gives the repositories that the guard has already. */
  constructor(
    private readonly home: string,
    private readonly listed: () => Repository[],
  ) {}

  cover(folders: readonly string[], named: readonly string[]): void {
    const { current } = this;
    const fresh = folders.filter((folder) => !current.folders.includes(folder));
    if (fresh.length === 0 && named.join("\0") === current.named.join("\0")) return;
    this.#justAdded.push(...fresh.filter((folder) => !isWithinAny(folder, current.folders)));
    this.current = { ...current, folders: [...current.folders, ...fresh], named };
    this.#hasUndosList &&= fresh.length === 0;
  }

  /** Takes the repositories that Undo's latest snapshot has found. Returns whether any is new. */
  addRepositories(tops: readonly string[]): boolean {
    const isFirstList = !this.#hasUndosList;
    this.#hasUndosList = true;
    return this.#addTops(tops, isFirstList);
  }

  /** For when Undo is off: the repository that a command is about to run in is protected from then on. */
  addRepositoryAround(cwd: string): void {
    const top = isWithinAny(cwd, this.current.folders) ? topAbove(cwd, this.home) : undefined;
    if (top !== undefined) this.#addTops([top], true);
  }

  /** The folders and repositories that have been added since the last call. No command has changed what they hold. */
  takeJustAdded(): string[] {
    return this.#justAdded.splice(0);
  }

  #addTops(tops: readonly string[], areUsers: boolean): boolean {
    const known = new Set([...this.current.tops, ...this.listed().map(({ top }) => top)]);
    const fresh = tops.filter((top) => !known.has(top));
    if (fresh.length === 0) return false;
    if (areUsers) this.#justAdded.push(...fresh.map((top) => bareFolderOf(top) ?? top));
    this.current = { ...this.current, tops: [...this.current.tops, ...fresh] };
    return true;
  }
}
