// A record as the panel and the undo tool show it.
import type { ChangedFile, ChangedRepository, Changes, UndoStatus } from "../../protocol/undo";
import { repositoryName } from "../git/compare";
import { describeGitChanges } from "../git/describe";
import { keyOf, nameOf } from "../paths";
import { isFolderChange, listedEntries, repositoryItem } from "../store/record";
import type { ChangeRecord, PathChange, StoredRecord } from "../store/record";
import type { UndoneItems } from "../store/undone";

export const FILES_SHOWN = 300;

export const entryName = (entry: PathChange, roots: string[]): string =>
  nameOf(entry.path, roots) + (isFolderChange(entry) ? "/" : "");

export const kindOfChange = ({ before, after }: PathChange): ChangedFile["change"] =>
  before.type === "absent" ? "added" : after.type === "absent" ? "removed" : "changed";

function statusOf(stored: StoredRecord, items: string[], undoneItems: UndoneItems): UndoStatus | undefined {
  const { undone, inEffect } = undoneItems.itemsOf(stored);
  const counted = inEffect ? [...undone, ...inEffect] : items;
  const count = counted.filter((item) => undone.has(item)).length;
  if (count === 0) return undoneItems.wasReversed(stored.id) ? "redone" : undefined;
  return count === counted.length ? "undone" : "partlyUndone";
}

/** `undoneItems` is left out for a record that has not been stored. */
export function summarize(stored: StoredRecord, undoneItems?: UndoneItems): Changes {
  const { entries, roots, caveats } = stored.record;
  const undone = undoneItems?.itemsOf(stored).undone;
  const tickBox = (item: string, doubt: string | undefined): Pick<ChangedFile, "key" | "doubt" | "undone"> => ({
    key: keyOf(item),
    ...(doubt && { doubt }),
    ...(undone?.has(item) && { undone: true }),
  });

  const listed = listedEntries(entries);
  const files = listed
    .filter(({ doubt }, index) => index < FILES_SHOWN || doubt)
    .map((entry): ChangedFile => ({
      ...tickBox(entry.path, entry.doubt),
      name: entryName(entry, roots),
      change: kindOfChange(entry),
      diffable: !isFolderChange(entry),
    }));
  const repositories = stored.record.repositories.map((repository): ChangedRepository => ({
    ...tickBox(repositoryItem(repository), repository.doubt),
    name: repositoryName(repository.top, roots),
    details: describeGitChanges(repository.changes),
  }));
  const items = [...listed.map(({ path }) => path), ...stored.record.repositories.map(repositoryItem)];
  const status = undoneItems && statusOf(stored, items, undoneItems);
  return {
    files,
    total: listed.length,
    ...(repositories.length > 0 && { repositories }),
    caveats,
    ...(status && { status }),
  };
}

/** Whether the record has a file whose name holds `text`, in any case. */
export function changedFileNamed(record: ChangeRecord | undefined, text: string): boolean {
  const wanted = text.toLowerCase();
  return !!record?.entries.some(({ path }) => nameOf(path, record.roots).toLowerCase().includes(wanted));
}
