// A row as the panel and the undo tool show it.
import type { ChangedFile, ChangedRepository, Changes, UndoStatus } from "../../protocol/undo";
import { describeRepository, repositoryName } from "../git/describe";
import { distinct, groupBy } from "../lists";
import { keyOf, nameOf, sentence } from "../paths";
import { isFolderChange, type ChangeRecord, type PathChange, type RepositoryChange } from "../store/record";
import type { UndoneItems } from "../store/undone";
import { itemsOf, listItems, rootsOf, type Row } from "../timeline/rows";

export const FILES_SHOWN = 300;

/** A summary names this many files or folders of each kind of change, and cuts git's changes to this length. */
const SUMMARY_NAMES = 5;
const SUMMARY_GIT_LENGTH = 200;

export const entryName = (entry: PathChange, roots: string[]): string =>
  nameOf(entry.path, roots) + (isFolderChange(entry) ? "/" : "");

export const kindOfChange = ({ before, after }: PathChange): ChangedFile["change"] =>
  before.type === "absent" ? "added" : after.type === "absent" ? "removed" : "changed";

/** Several changes to a repository, oldest first, as one. */
function netRepository(changes: RepositoryChange[]): RepositoryChange {
  const byName = groupBy(
    changes.flatMap((one) => one.changes),
    ({ name }) => name,
  );
  const net = [...byName].map(([name, list]) => ({ name, before: list[0]!.before, after: list.at(-1)!.after }));
  const wholes = changes.flatMap(({ whole }) => whole ?? []);
  const whole = wholes.length > 1 ? "changed" : wholes[0];
  const doubt = changes.find((one) => one.doubt)?.doubt;
  return { ...changes[0]!, changes: net.filter(({ before, after }) => before !== after), whole, doubt };
}

/** The names, or where there are many, a count for each folder: "300 files in gen/, a.txt". */
function countByFolder(names: string[]): string {
  if (names.length <= SUMMARY_NAMES) return names.join(", ");
  const sharedFolder = (group: string[]): string => {
    const [first = "", last = ""] = [group[0], group.at(-1)];
    let length = 0;
    while (length < first.length && first[length] === last[length]) length++;
    return first.slice(0, first.slice(0, length).lastIndexOf("/") + 1);
  };
  const start = sharedFolder(names).length;
  const groups = [...groupBy(names, (name) => name.slice(0, name.indexOf("/", start) + 1) || name).values()];
  const inOneFolder = groups.length > SUMMARY_NAMES && start > 0;
  const shown = (inOneFolder ? [names] : groups).sort((a, b) => b.length - a.length).slice(0, SUMMARY_NAMES);
  const more = names.length - shown.reduce((total, group) => total + group.length, 0);
  const parts = shown.map((group) => (group.length > 1 ? `${group.length} files in ${sharedFolder(group)}` : group[0]));
  return parts.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function inWords(files: PathChange[], repositories: ChangedRepository[], roots: string[]): string {
  const byKind = groupBy(files, kindOfChange);
  const kinds = (["added", "changed", "removed"] as const).flatMap((kind) => {
    const names = byKind.get(kind)?.map((entry) => entryName(entry, roots));
    return names ? `${kind} ${countByFolder(names)}` : [];
  });
  const git = repositories.map(({ name, details }) => `${name}: ${details.join(", ")}`).join("; ");
  return [...kinds, git.length > SUMMARY_GIT_LENGTH ? `${git.slice(0, SUMMARY_GIT_LENGTH)}…` : git]
    .filter(Boolean)
    .join("; ");
}

function statusOf(row: Row, items: string[], undoneItems: UndoneItems): UndoStatus | undefined {
  const { undone, inEffect } = undoneItems.itemsOf(row);
  const counted = inEffect ? [...undone, ...inEffect] : items;
  const count = counted.filter((item) => undone.has(item)).length;
  if (count === 0) return undoneItems.wasReversed(row.id) ? "redone" : undefined;
  return count === counted.length ? "undone" : "partlyUndone";
}

/** `undoneItems` is left out for a row that has not been stored. */
export function summarize(row: Row, undoneItems?: UndoneItems): Changes {
  const items = itemsOf(row);
  const { entries, files: listed, repositories: byItem } = items;
  const roots = rootsOf(row.parts);
  const undone = undoneItems?.itemsOf(row).undone;
  const tickBox = (item: string, doubt: string | undefined): Pick<ChangedFile, "key" | "doubt" | "undone"> => ({
    key: keyOf(item),
    ...(doubt && { doubt }),
    ...(undone?.has(item) && { undone: true }),
  });

  const files = listed
    .filter(({ doubt }, index) => index < FILES_SHOWN || doubt)
    .map((entry): ChangedFile => ({
      ...tickBox(entry.path, entry.doubt),
      name: entryName(entry, roots),
      change: kindOfChange(entry),
      diffable: !isFolderChange(entry),
    }));
  const ofGit = groupBy(byItem.size > 0 ? entries : [], ({ git }) => git?.top);
  const repositories = [...byItem].map(([item, changes]): ChangedRepository => {
    const change = netRepository(changes);
    const details = describeRepository(change, ofGit.get(change.top) ?? []);
    return { ...tickBox(item, change.doubt), name: repositoryName(change, roots), details };
  });
  const status = undoneItems && statusOf(row, listItems(items), undoneItems);
  // Beside other changes, what a build makes again is mentioned only after an undo.
  const rebuilt = listed.length + repositories.length > 0 ? [] : row.parts.flatMap((part) => part.rebuilt ?? []);
  return {
    files,
    total: listed.length,
    ...(repositories.length > 0 && { repositories }),
    summary: inWords(listed, repositories, roots),
    caveats: distinct(row.parts.flatMap(({ caveats }) => caveats)),
    ...(rebuilt.length > 0 && { onlyRebuilt: sentence("It removed only what a build makes again", rebuilt, roots)[0] }),
    ...(status && { status }),
  };
}

/** A line for each change to git's state over these records. */
export function gitLines(parts: ChangeRecord[]): string[] {
  const joined = parts.map((part) => ({
    ...part,
    repositories: part.repositories.map((one) => ({ ...one, isNew: undefined })),
  }));
  const { repositories = [] } = summarize({ id: "", parts: joined });
  return repositories.flatMap(({ name, details }) => details.map((line) => `${name}: ${line}`));
}

/** Whether the row has a file whose name holds `text`, in any case. */
export function changedFileNamed(row: Row | undefined, text: string): boolean {
  const wanted = text.toLowerCase();
  return !!row?.parts.some(({ entries, roots }) =>
    entries.some(({ path, git }) => !git && nameOf(path, roots).toLowerCase().includes(wanted)),
  );
}
