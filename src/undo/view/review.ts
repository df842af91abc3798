// Files for the editor's diffs: one file around one row, and all that has changed since a moment.
import { MAX_TEXT_BYTES, readStart } from "../disk";
import { distinct } from "../lists";
import { isInGitFolder, keyOf, nameOf, pathOfKey, sortByPath, toText } from "../paths";
import { CurrentFiles, readState } from "../reverse/current-files";
import { ABSENT, isFolderChange, NO_RECORD, sameState } from "../store/record";
import type { ChangeRecord, PathChange, PathState } from "../store/record";
import type { Store } from "../store/store";
import { itemsOf, rootsOf, type Row } from "../timeline/rows";
import type { FileVersions, Review, ReviewedFile } from "../types";
import { gitLines, kindOfChange } from "./summary";
import { compareVersions, storedVersion, type Version, withoutBom } from "./versions";

const NOT_AMONG = "That file is not among the recorded changes.";

function requireVersion(store: Store, state: PathState, name: string): Version {
  const version = storedVersion(store, state);
  if (!version) throw new Error(`The saved copy of ${name} is missing or damaged.`);
  return version;
}

/** A large file is not read. It is taken for the version `latest` of the timeline if it looks like that one. */
function currentVersion(path: string, latest: PathState, files: CurrentFiles): Version {
  const state = files.has(path) ? readState(path, MAX_TEXT_BYTES) : ABSENT;
  if (state.type === "leftOut") {
    const isLatest = latest.type === "file" && sameState(state, latest);
    return { state: isLatest ? latest : { ...state, type: "file", hash: "" }, size: state.size };
  }
  const content = state.type === "file" ? readStart(path, MAX_TEXT_BYTES) : undefined;
  return { state, size: content?.length ?? 0, content };
}

/** For each path, its first state and its last, also where those are the same. */
function firstAndLast(parts: ChangeRecord[]): Map<string, PathChange> {
  const changes = new Map<string, PathChange>();
  for (const entry of parts.flatMap(({ entries }) => entries)) {
    if (!entry.git && !isInGitFolder(entry.path))
      changes.set(entry.path, { ...(changes.get(entry.path) ?? entry), after: entry.after });
  }
  return changes;
}

function forEditor(name: string, before: Version, after: Version): FileVersions {
  const { beforeText, afterText, note } = compareVersions(before, after);
  if (!note) return { name, beforeText, afterText };
  // A byte order mark in the middle of a document would show as a stray character.
  const [left, right] = [beforeText, afterText].map(withoutBom);

  return { name, note, beforeText: `[Before]\n${left}`, afterText: `[After: ${note}]\n${right}` };
}

export function recordedVersions(store: Store, row: Row | undefined, key: string): FileVersions {
  if (!row) throw new Error(NO_RECORD);
  const wanted = pathOfKey(key);
  const entry = itemsOf(row).entries.find(({ path }) => path === wanted);
  if (!entry) throw new Error(NOT_AMONG);
  const name = nameOf(entry.path, rootsOf(row.parts));
  return forEditor(name, requireVersion(store, entry.before, name), requireVersion(store, entry.after, name));
}

/** `parts` are the records since the moment, oldest first. */
export function review(store: Store, parts: ChangeRecord[]): Review {
  const roots = rootsOf(parts);
  const current = new CurrentFiles(roots);
  const files = sortByPath(firstAndLast(parts).values()).flatMap(({ path, before, after }): ReviewedFile[] => {
    const about = { key: keyOf(path), name: nameOf(path, roots), path: toText(path) };
    try {
      const now = currentVersion(path, after, current);
      const change = { path, before, after: now.state };
      if (sameState(before, now.state) || isFolderChange(change)) return [];
      const { note } = compareVersions(requireVersion(store, before, about.name), now);
      return [{ ...about, change: kindOfChange(change), ...(note && { note }) }];
    } catch {
      // One unreadable file must not hide the rest. Opening it gives the reason.
      return [{ ...about, change: "changed", note: "it or its saved copy cannot be read" }];
    }
  });
  return {
    files,
    git: gitLines(parts),
    lost: distinct(parts.flatMap(({ caveats, effects }) => (effects ? [] : caveats))),
  };
}

export function reviewedVersions(store: Store, parts: ChangeRecord[], key: string): FileVersions {
  const [path, roots] = [pathOfKey(key), rootsOf(parts)];
  const change = firstAndLast(parts).get(path);
  if (!change) throw new Error(NOT_AMONG);
  const name = nameOf(path, roots);
  const now = currentVersion(path, change.after, new CurrentFiles(roots));
  return forEditor(name, requireVersion(store, change.before, name), now);
}
