// What a run of commands changed, as a unified diff for the model.
import { createTwoFilesPatch, OMIT_HEADERS } from "diff";
import type { DiffPart } from "../../protocol/undo";
import { isInGitFolder, toText } from "../paths";
import { onlyFilter } from "../reverse/selection";
import type { ChangeRecord, PathChange } from "../store/record";
import type { Store } from "../store/store";
import { itemsOf, rootsOf } from "../timeline/rows";
import type { Selection } from "../types";
import { entryName, gitLines } from "./summary";
import { compareVersions, storedVersion } from "./versions";

const MAX_CHARACTERS = 16 * 2 ** 20;
const MAX_FILE_MS = 1000;
const MAX_TOTAL_MS = 10_000;

/** A name with a control character is quoted, so that it cannot pass for lines of the diff. */
const quoted = (name: string): string => (/\p{Cc}/u.test(name) ? JSON.stringify(name) : name);

function fileDiff(store: Store, entry: PathChange, name: string): string {
  const [from, to] = [
    entry.before.type === "absent" ? "/dev/null" : quoted(`a/${name}`),
    entry.after.type === "absent" ? "/dev/null" : quoted(`b/${name}`),
  ];
  const header = `--- ${from}\n+++ ${to}\n`;
  const [before, after] = [storedVersion(store, entry.before), storedVersion(store, entry.after)];
  if (!before || !after) return `${header}[its saved copy is missing or damaged]\n`;
  const { beforeText, afterText, note } = compareVersions(before, after);
  const options = { context: 3, timeout: MAX_FILE_MS, headerOptions: OMIT_HEADERS };
  const hunks = beforeText === afterText ? "" : createTwoFilesPatch("", "", beforeText, afterText, "", "", options);
  return `${header}${note ? `[${note}]\n` : ""}${hunks ?? "[too many lines changed to show]\n"}`;
}

/** `parts` are oldest first. */
export function unifiedDiff(store: Store, parts: ChangeRecord[], selection: Selection): DiffPart[] {
  const roots = rootsOf(parts);
  const isChosen = selection.only ? onlyFilter(selection, parts) : () => true;
  const shown = itemsOf({ parts }).files.filter(({ path }) => isChosen(path) && !isInGitFolder(path));

  const diff: DiffPart[] = (selection.only ? [] : gitLines(parts)).map((line) => ({ text: `${quoted(line)}\n` }));
  const deadline = Date.now() + MAX_TOTAL_MS;
  let length = 0;
  for (const [index, entry] of shown.entries()) {
    if (length > MAX_CHARACTERS || Date.now() > deadline)
      return [...diff, { text: `[${shown.length - index} more files]\n` }];
    const name = entryName(entry, roots);
    const text = fileDiff(store, entry, name);
    diff.push({ text, path: toText(entry.path), name: quoted(name) });
    length += text.length;
  }
  return diff;
}
