// Which of the recorded changes an undo takes back.
import { resolve } from "node:path";
import type { LeftAlone } from "../../protocol/undo";
import { databaseOf } from "../databases";
import { lstatIfReadable } from "../disk";
import { newStashes, repositoryName } from "../git/describe";
import { groupBy } from "../lists";
import { isAtOrBelowAny, linkAndTarget, nameOf, parentsOfAll, pathOfKey } from "../paths";
import { impliedFolders, sameState, type ChangeRecord, type PathChange, type RepositoryChange } from "../store/record";
import type { UndoneItems } from "../store/undone";
import {
  isRepositoryItem,
  itemsOf,
  listItems,
  partsOf,
  repositoryItem,
  rootsOf,
  type Items,
  type Row,
} from "../timeline/rows";
import type { Selection } from "../types";
import { entryName } from "../view/summary";

export interface ChosenRepository {
  /** Newest first. */
  changes: RepositoryChange[];
  /** For each of its own files, the changes, oldest first. */
  files: Map<string, PathChange[]>;
}

export interface Chosen {
  /** For each path, its changes, oldest first. */
  files: Map<string, PathChange[]>;
  /** The same for the folders that only follow their content. */
  folders: Map<string, PathChange[]>;
  /** By the top of each. */
  repositories: Map<string, ChosenRepository>;
  /** For each row, the items that are chosen. */
  ticked: Map<Row, Set<string>>;
  /** Whether only named files were chosen. */
  isNamedOnly: boolean;
  leftAlone: LeftAlone[];
}

/** A test for the paths at or below those in `only`. Throws if nothing changed at one of those. */
export function onlyFilter({ only = [], bases = [] }: Selection, parts: ChangeRecord[]): (path: string) => boolean {
  const files = parts.flatMap(({ entries }) =>
    entries.flatMap(({ path, git }) => (git ? [] : [path, databaseOf(path)])),
  );
  const changed = new Set([...files, ...parentsOfAll(files)]);
  const paths = only.map((text) => {
    // Replies name files from the top of the workspace, and the model's shell may be below it. Both are understood.
    const candidates = [...bases, "/"].flatMap((base) => linkAndTarget(resolve(base, text)));
    const path = candidates.find((one) => changed.has(one));
    if (path === undefined) throw new Error(`${text} is not among the changed files.`);
    return path;
  });
  // A database's files go together, whichever of them is named.
  const [wanted, databases] = [new Set(paths), new Set(paths.map(databaseOf))];
  return (path) => isAtOrBelowAny(path, wanted) || databases.has(databaseOf(path));
}

/** Joins each of a path's changes to the one before it, unless something else changed the path in between. */
function joinChanges(changes: PathChange[]): PathChange[] {
  if (changes.length === 1) return changes;
  const joined: PathChange[] = [];
  for (const change of changes) {
    const last = joined.at(-1);
    if (last && sameState(last.after, change.before))
      joined[joined.length - 1] = { ...last, ...change, before: last.before };
    else joined.push(change);
  }
  return joined.filter(({ before, after }) => !sameState(before, after));
}

function byPath(entries: PathChange[]): Map<string, PathChange[]> {
  const changes = groupBy(entries, ({ path }) => path);
  for (const [path, list] of changes) {
    const joined = joinChanges(list);
    if (joined.length > 0) changes.set(path, joined);
    else changes.delete(path);
  }
  return changes;
}

/** The ticks of one row. */
class Ticks {
  readonly ticked = new Set<string>();
  /** The items that are still in effect, and stay so. */
  private readonly staying = new Set<string>();

  constructor(
    private readonly items: Items,
    private readonly roots: string[],
    private readonly leftAlone: LeftAlone[],
  ) {}

  /** `isTicked` gives undefined for an item that keeps the tick that it starts with. */
  set(undone: ReadonlySet<string>, isRewind: boolean, isTicked: (item: string) => boolean | undefined): void {
    const doubtOf = ({ doubt, isOnlyCopy }: PathChange | RepositoryChange): string | undefined =>
      isRewind && !isOnlyCopy ? undefined : doubt;
    const decide = (item: string, doubt: string | undefined, name: () => string): void => {
      if (undone.has(item)) return;
      const choice = isTicked(item);
      ((choice ?? !doubt) ? this.ticked : this.staying).add(item);
      if (choice === undefined && doubt)
        this.leftAlone.push({ name: name(), why: doubt, canBeNamed: !isRepositoryItem(item) });
    };
    for (const entry of this.items.files) decide(entry.path, doubtOf(entry), () => entryName(entry, this.roots));
    for (const [item, changes] of this.items.repositories)
      decide(item, changes.map(doubtOf).find(Boolean), () => repositoryName(changes[0]!, this.roots));
  }

  /** If one of a database's files stays, all do. */
  keepDatabasesWhole(): void {
    if (this.staying.size === 0) return;
    for (const [database, members] of groupBy(this.items.files, ({ path }) => databaseOf(path))) {
      const [going, staying] = [this.ticked, this.staying].map((set) => members.filter(({ path }) => set.has(path)));
      if (!going?.length || !staying?.length) continue;
      if (!members.some(({ path }) => path === database) && !lstatIfReadable(database)?.isFile()) continue;
      const why = `It belongs with ${nameOf(staying[0]!.path, this.roots)}, which stays.`;
      for (const { path } of going) this.untick(path, nameOf(path, this.roots), why);
    }
  }

  /** If a file stays as it is, so does the moved file or the stash that holds its other copy. */
  keepOtherCopies(): void {
    if (this.staying.size === 0) return;
    const itemOf = ({ path, git }: PathChange): string => (git ? repositoryItem(git) : path);
    const sources = this.items.entries.filter(
      (entry) => entry.before.type === "file" && this.staying.has(itemOf(entry)),
    );
    const paths = new Set(sources.map(({ path }) => path));
    const removed = new Map(
      sources.flatMap(({ path, before, after, git }) =>
        before.type === "file" && before.size && after.type === "absent" && !git ? [[before.hash, path] as const] : [],
      ),
    );
    const why = (holder: string, source: string): string =>
      `${holder} holds the other copy of ${nameOf(source, this.roots)}, which does not come back.`;
    for (const entry of this.items.entries) {
      const { path, after, movedFrom = "", git } = entry;
      const source = paths.has(movedFrom) ? movedFrom : !git && after.type === "file" && removed.get(after.hash);
      if (source)
        this.untick(itemOf(entry), git ? repositoryName(git, this.roots) : nameOf(path, this.roots), why("It", source));
    }
    const stashed = sources.find(({ git }) => !git);
    for (const [item, changes] of stashed ? this.items.repositories : []) {
      if (changes.some((one) => newStashes(one).length > 0))
        this.untick(item, repositoryName(changes[0]!, this.roots), why("Its stash", stashed!.path));
    }
  }

  private untick(item: string, name: string, why: string): void {
    if (!this.ticked.has(item)) return;
    this.ticked.delete(item);
    this.staying.add(item);
    this.leftAlone.push({ name, why });
  }
}

/** `rows` are oldest first. With no `undoneItems` this is a Rewind, for which all starts ticked but an only copy. */
export function choose(rows: Row[], selection: Selection, undoneItems: UndoneItems | undefined): Chosen {
  const allParts = partsOf(rows);
  const roots = rootsOf(allParts);
  const isNamed = selection.only && onlyFilter(selection, allParts);
  const skipped = selection.skip && new Set(selection.skip.map(pathOfKey));
  const [ticked, leftAlone, implied] = [new Map<Row, Set<string>>(), new Array<LeftAlone>(), new Set<string>()];

  for (const [index, row] of rows.entries()) {
    const items = itemsOf(row);
    const ticks = new Ticks(items, roots, leftAlone);
    ticks.set(undoneItems?.itemsOf(row).undone ?? new Set(), !undoneItems, (item) => {
      if (isNamed) return !isRepositoryItem(item) && isNamed(item);
      if (skipped?.has(item)) return false;
      return skipped && index === 0 && undoneItems ? true : undefined;
    });
    // A tick holds for its own row alone. What is left of `skipped` are the obstacles in later rows.
    if (skipped && index === 0) for (const item of listItems(items)) skipped.delete(item);
    ticks.keepDatabasesWhole();
    ticks.keepOtherCopies();
    ticked.set(row, ticks.ticked);
    for (const folder of impliedFolders(items.entries)) implied.add(folder);
  }

  const [files, folders, ofGit, changes]: [PathChange[], PathChange[], PathChange[], RepositoryChange[]] = [
    [],
    [],
    [],
    [],
  ];
  const rowsOfPart = groupBy(
    rows.flatMap((row) => row.parts.map((part) => ({ row, part }))),
    ({ part }) => part,
  );
  for (const part of allParts) {
    const isTicked = (item: string): boolean => !!rowsOfPart.get(part)?.some(({ row }) => ticked.get(row)?.has(item));
    changes.push(...part.repositories.filter((one) => isTicked(repositoryItem(one))));
    for (const entry of part.entries) {
      if (isTicked(entry.git ? repositoryItem(entry.git) : entry.path)) (entry.git ? ofGit : files).push(entry);
      else if (!entry.git && implied.has(entry.path)) folders.push(entry);
    }
  }
  const gitFiles = groupBy(ofGit, ({ git }) => git?.top);
  const repositories = [...groupBy(changes.reverse(), ({ top }) => top)].map(
    ([top, changes]) => [top, { changes, files: byPath(gitFiles.get(top) ?? []) }] as const,
  );
  // A folder that is listed in one row and implied in another needs all its changes.
  const listed = new Set(folders.length > 0 ? files.map(({ path }) => path) : []);
  const alsoListed = new Set(folders.filter(({ path }) => listed.has(path)));
  const taken = alsoListed.size > 0 && new Set([...files, ...alsoListed]);
  return {
    files: byPath(taken ? allParts.flatMap(({ entries }) => entries.filter((entry) => taken.has(entry))) : files),
    folders: byPath(folders.filter((entry) => !alsoListed.has(entry))),
    repositories: new Map(repositories),
    ticked,
    isNamedOnly: !!isNamed,
    leftAlone,
  };
}
