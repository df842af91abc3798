// The stored record of what one command, or one undo, changed. docs/undo.md describes the format.
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { isWithin } from "../../files/path-names";
import { isInGitFolder } from "../paths";
import { readIfExists, VERSION, versionOf, type Store } from "./store";

const Mode = z.int().min(0).max(0o7777);
const Path = z.string().refine((path) => path !== "/" && resolve("/", path) === path);

const PathState = z.discriminatedUnion("type", [
  z.object({ type: z.literal("absent") }),
  z.object({ type: z.literal("file"), mode: Mode, hash: z.string().regex(/^[0-9a-f]{64}$/) }),
  z.object({ type: z.literal("link"), target: z.string() }),
  z.object({ type: z.literal("folder"), mode: Mode }),
]);
export type PathState = z.infer<typeof PathState>;

export const ABSENT: PathState = { type: "absent" };

/** `doubt` says why the change starts unticked. */
const PathChange = z.object({ path: Path, before: PathState, after: PathState, doubt: z.string().optional() });
export type PathChange = z.infer<typeof PathChange>;

/**
 * One piece of git's state. The name is `HEAD`, a ref's full name, `stash`, or `index:` and a file's path. An empty
 * value means that it does not exist. git/state.ts defines the other values.
 */
const GitChange = z.object({
  name: z.string().regex(/^(HEAD|stash|refs\/(heads|tags)\/[^\0-\x20]+|index:[^\0]+)$/),
  before: z.string(),
  after: z.string(),
});
export type GitChange = z.infer<typeof GitChange>;

/** What is checked out: the value of `HEAD`, and the commit that it leads to. */
const Checkout = z.object({ head: z.string(), commit: z.string() });
export type Checkout = z.infer<typeof Checkout>;

const RepositoryChange = z.object({
  /** The top of the working tree. */
  top: Path,
  changes: z.array(GitChange),
  before: Checkout,
  after: Checkout,
  doubt: z.string().optional(),
});
export type RepositoryChange = z.infer<typeof RepositoryChange>;

/** What an undo or a redo did to one command: it made these items undone, or made them apply again. */
const Effect = z.object({ id: z.string(), undone: z.boolean(), items: z.array(z.string()) });
export type Effect = z.infer<typeof Effect>;

const ChangeRecord = z
  .object({
    roots: z.array(Path),
    entries: z.array(PathChange),
    caveats: z.array(z.string()),
    // Version 1 has none of the following.
    repositories: z.array(RepositoryChange).default([]),
    /** The `.git` folders that the command removed or added whole. Only in these may entries lie. */
    gitFolders: z.array(Path).default([]),
    beganAt: z.number().default(0),
    endedAt: z.number().default(0),
    isJob: z.boolean().default(false),
    /** The paths that the command named for removal or overwriting. */
    named: z.array(z.string()).default([]),
    /** Set only in the record of an undo or a redo. */
    effects: z.array(Effect).optional(),
  })
  .refine(({ roots, entries, gitFolders }) =>
    entries.every(({ path }) =>
      (isInGitFolder(path) ? [roots, gitFolders] : [roots]).every((folders) =>
        folders.some((folder) => isWithin(path, folder)),
      ),
    ),
  )
  .refine(({ roots, repositories }) =>
    repositories.every(({ top }) => roots.some((root) => isWithin(top, root) || isWithin(root, top))),
  );
export type ChangeRecord = z.infer<typeof ChangeRecord>;

/** An item is a line with a tick box. A file's item is its path. This is a repository's, which no file can have. */
export const repositoryItem = ({ top }: { top: string }): string => `${top}/.git/`;

export function sameState(a: PathState, b: PathState): boolean {
  if (a.type === "file" && b.type === "file") return a.hash === b.hash && a.mode === b.mode;
  if (a.type === "link" && b.type === "link") return a.target === b.target;
  if (a.type === "folder" && b.type === "folder") return a.mode === b.mode;
  return a.type === b.type;
}

export const isFolderChange = ({ before, after }: PathChange): boolean =>
  [before, after].every(({ type }) => type === "folder" || type === "absent");

/** Folders that only came or went with what is in them. They have no tick box, and follow their content. */
export function impliedFolders(entries: PathChange[]): Set<string> {
  const holders = new Set(entries.map(({ path }) => dirname(path)));
  const cameOrWent = (entry: PathChange): boolean => isFolderChange(entry) && entry.before.type !== entry.after.type;
  return new Set(entries.filter((entry) => holders.has(entry.path) && cameOrWent(entry)).map(({ path }) => path));
}

/** The entries that have a tick box. */
export function listedEntries(entries: PathChange[]): PathChange[] {
  const implied = impliedFolders(entries);
  return entries.filter(({ path }) => !implied.has(path));
}

/** Joins each of a path's changes to the one before it, unless something else changed the path in between. */
export function joinChanges(changes: PathChange[]): PathChange[] {
  const joined: PathChange[] = [];
  for (const change of changes) {
    const last = joined.at(-1);
    if (last && sameState(last.after, change.before)) joined[joined.length - 1] = { ...last, after: change.after };
    else joined.push(change);
  }
  return joined.filter(({ before, after }) => !sameState(before, after));
}

export const recordPath = (store: Store, id: string): string => store.pathFor("records", id);

/** Where the record of an undo of these commands is kept until that undo has finished. */
export const journalPath = (store: Store, ids: string[]): string =>
  store.pathFor("records", ids.join("\n"), ".undoing.json");

export function saveRecord(store: Store, path: string, record: ChangeRecord): void {
  store.writeJson(path, record);
  store.recordsSaved++;
}

export const NO_RECORD = "The record of these changes is no longer kept.";

type LoadedRecord =
  | { record: ChangeRecord; problem?: undefined }
  | { record?: undefined; problem: "missing" | "newer" | "damaged"; why: string };

export function loadRecord(path: string): LoadedRecord {
  try {
    const text = readIfExists(path);
    if (text === undefined) return { problem: "missing", why: NO_RECORD };
    if (versionOf(text) > VERSION) {
      return { problem: "newer", why: "A newer version of Bash MCP recorded these changes. Update to undo them." };
    }
    return { record: ChangeRecord.parse(JSON.parse(text)) };
  } catch {
    return { problem: "damaged", why: "The record of these changes is damaged or cannot be read." };
  }
}

export interface StoredRecord {
  id: string;
  record: ChangeRecord;
}

/** The records of those commands that have one. Throws if one cannot be read. */
export function loadRecords(store: Store, ids: string[]): StoredRecord[] {
  return [...new Set(ids)].flatMap((id) => {
    const loaded = loadRecord(recordPath(store, id));
    if (loaded.record) return [{ id, record: loaded.record }];
    if (loaded.problem === "missing") return [];
    throw new Error(loaded.why);
  });
}

/** Each path's changes in a run of records, oldest first. */
export function changesByPath(records: StoredRecord[]): Map<string, PathChange[]> {
  const changes = new Map<string, PathChange[]>();
  for (const { record } of records) {
    for (const entry of record.entries) changes.set(entry.path, [...(changes.get(entry.path) ?? []), entry]);
  }
  return changes;
}

/** The workspace folders of several records together. */
export const rootsOf = (records: StoredRecord[]): string[] =>
  [...new Set(records.flatMap(({ record }) => record.roots))].sort();
