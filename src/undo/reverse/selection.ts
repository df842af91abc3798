// Which of the recorded changes an undo takes back.
import { isWithin } from "../../files/path-names";
import { repositoryName } from "../git/compare";
import { isWithinAny, linkAndTarget, parents, pathOfKey } from "../paths";
import { changesByPath, impliedFolders, joinChanges, listedEntries, repositoryItem, rootsOf } from "../store/record";
import type { PathChange, RepositoryChange, StoredRecord } from "../store/record";
import type { UndoneItems } from "../store/undone";
import type { LeftAlone, Selection } from "../types";
import { entryName } from "../view/summary";

export interface Chosen {
  /** For each path, its changes, oldest first. */
  files: Map<string, PathChange[]>;
  /** The folders among `files` that only follow their content. */
  implied: Set<string>;
  /** For the top of each repository, its changes, newest first. */
  repositories: Map<string, RepositoryChange[]>;
  /** Whether the selection includes an item: a path, or a `repositoryItem`. */
  includes(item: string): boolean;
  leftAlone: LeftAlone[];
}

/** A test for the paths at or below those in `only`. Throws if the records have no change at one of those. */
export function onlyFilter(only: string[], records: StoredRecord[]): (path: string) => boolean {
  const changed = [...changesByPath(records).keys()];
  const paths = only.map((text) => {
    const path = linkAndTarget(text).find((path) => changed.some((one) => isWithin(one, path)));
    if (path === undefined) throw new Error(`${text} is not among the changed files.`);
    return path;
  });
  const wanted = new Set(paths);
  return (path) => isWithinAny(path, wanted);
}

/** The records without the items that are undone already. */
function stillInEffect(records: StoredRecord[], undoneItems: UndoneItems): StoredRecord[] {
  return records.map((stored) => {
    const { undone } = undoneItems.itemsOf(stored);
    const entries = stored.record.entries.filter(({ path }) => !undone.has(path));
    const repositories = stored.record.repositories.filter((repository) => !undone.has(repositoryItem(repository)));
    return { ...stored, record: { ...stored.record, entries, repositories } };
  });
}

export function choose(all: StoredRecord[], { skip, only }: Selection, undoneItems: UndoneItems): Chosen {
  const roots = rootsOf(all);
  const records = stillInEffect(all, undoneItems);
  const listed = new Set(all.flatMap(({ record }) => listedEntries(record.entries)));
  const doubts = new Map<string, LeftAlone>();
  for (const { record } of records) {
    for (const entry of record.entries) {
      if (entry.doubt && listed.has(entry)) doubts.set(entry.path, { name: entryName(entry, roots), why: entry.doubt });
    }
    for (const { top, doubt } of record.repositories) {
      if (doubt) doubts.set(repositoryItem({ top }), { name: repositoryName(top, roots), why: doubt });
    }
  }
  const skipped = new Set(skip?.map(pathOfKey) ?? doubts.keys());
  const isNamed = only && onlyFilter(only, all);
  // Only a repository's item ends with a slash.
  const includes = (item: string): boolean => (isNamed ? !item.endsWith("/") && isNamed(item) : !skipped.has(item));

  const changes = new Map([...changesByPath(records)].map(([path, changes]) => [path, joinChanges(changes)]));
  const implied = new Set(all.flatMap(({ record }) => [...impliedFolders(record.entries)]));
  for (const { path } of listed) implied.delete(path);
  const chosen = [...changes.keys()].filter((path) => !implied.has(path) && includes(path));
  const holders = new Set(chosen.flatMap((path) => [...parents(path)]));
  const files = [...changes].filter(
    ([path, list]) => list.length > 0 && (implied.has(path) ? holders.has(path) : includes(path)),
  );

  const repositories = new Map<string, RepositoryChange[]>();
  for (const repository of records.flatMap(({ record }) => record.repositories)) {
    if (!includes(repositoryItem(repository))) continue;
    repositories.set(repository.top, [repository, ...(repositories.get(repository.top) ?? [])]);
  }
  return {
    files: new Map(files),
    implied,
    repositories,
    includes,
    leftAlone: skip || only ? [] : [...doubts.values()],
  };
}
