// The stored record of what changed: in one step of the timeline, or in one undo.
// docs/internals/undo-store.md describes the format.
// Before version 3, each command had one.
import { dirname } from "node:path";
import * as z from "zod";
import { isWithinAny } from "../../files/path-names";
import { readIfExists, VERSION, versionOf, type Store } from "./store";

/** Version 3 added `size` and `mtimeMs`. */
export type FileState = { type: "file"; mode: number; hash: string; size?: number; mtimeMs?: number };

export type PathState =
  | { type: "absent" }
  | FileState
  /** A file of which there is no copy. */
  | { type: "leftOut"; mode: number; size: number; mtimeMs: number }
  | { type: "link"; target: string }
  | { type: "folder"; mode: number };

export const ABSENT: PathState = { type: "absent" };

/** What one of git's own files is for. git/files.ts says which is which. */
export type GitRole = "object" | "ref" | "note" | "state";

export interface PathChange {
  path: string;
  before: PathState;
  after: PathState;
  /** Why the change starts unticked. */
  doubt?: string;
  /** The doubt is that it holds the only copy of something, so Rewind leaves it too. */
  isOnlyCopy?: true;
  /** The path that had this file's inode before. */
  movedFrom?: string;
  /** For one of git's own files: the top of its repository, whose tick box it follows. */
  git?: { top: string; role: GitRole };
}

const isPath = (value: unknown): boolean => typeof value === "string" && /^(\/(?!\.\.?(\/|$))[^/\0]+)+$/.test(value);

function isState(state: PathState | undefined): boolean {
  if (state?.type === "absent") return true;
  if (state?.type === "link") return typeof state.target === "string";
  if (!state || (state.mode & 0o7777) !== state.mode) return false;
  return state.type === "file" ? /^[0-9a-f]{64}$/.test(state.hash) : ["folder", "leftOut"].includes(state.type);
}

const Path = z.custom<string>(isPath);

/** Checked in place, since a schema would copy each of what may be hundreds of thousands. */
const PathChanges = z.custom<PathChange[]>((entries) =>
  (entries as PathChange[]).every(({ path, before, after }) => isPath(path) && isState(before) && isState(after)),
);

/**
 * One piece of git's state. The name is `HEAD`, a ref's full name, `stash`, or `index:` and a file's path. An empty
 * value means that it does not exist. git/state.ts defines the other values.
 */
const GitChange = z.object({
  name: z.string().regex(/^(HEAD|stash|refs\/[^\0-\x20]+|index:[^\0]+)$/),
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
  isOnlyCopy: z.literal(true).optional(),
  /** These are new commits, stashes and branches that may be the user's. They have a tick box of their own. */
  isNew: z.literal(true).optional(),
  /** Set if git could not compare the two states. All of the repository's files then go back as files. */
  whole: z.enum(["added", "removed", "changed"]).optional(),
});
export type RepositoryChange = z.infer<typeof RepositoryChange>;

/** The change of a repository whose states git could not compare. */
export function wholeChange(top: string, whole: NonNullable<RepositoryChange["whole"]>): RepositoryChange {
  const unknown = { head: "", commit: "" };
  return { top, changes: [], before: unknown, after: unknown, whole };
}

/** What an undo or a redo did to one row: it made these items undone, or made them apply again. */
const Effect = z.object({ id: z.string(), undone: z.boolean(), items: z.array(z.string()) });
export type Effect = z.infer<typeof Effect>;

const ChangeRecord = z
  .object({
    roots: z.array(Path),
    entries: PathChanges,
    caveats: z.array(z.string()),
    // Version 1 has none of the following.
    repositories: z.array(RepositoryChange).default([]),
    beganAt: z.number().default(0),
    /** Set only in the record of an undo or a redo. */
    effects: z.array(Effect).optional(),
    /** From version 3: the paths outside the workspace that were covered. */
    outside: z.array(Path).optional(),
    /** From version 3: the folders that a build makes again, and that were removed. */
    rebuilt: z.array(Path).optional(),
    /** From version 3: the files that changed while they were left out. */
    leftOut: z.array(Path).optional(),
  })
  .refine(({ roots, outside = [], entries }) => {
    const covered = [...roots, ...outside];
    return entries.every(({ path }) => isWithinAny(path, covered));
  });
export type ChangeRecord = z.infer<typeof ChangeRecord>;

export function sameState(a: PathState, b: PathState): boolean {
  if (a.type === "file" && b.type === "file") return a.hash === b.hash && a.mode === b.mode;
  if (a.type === "link" && b.type === "link") return a.target === b.target;
  if (a.type === "folder" && b.type === "folder") return a.mode === b.mode;
  if (a.type !== "leftOut" && b.type !== "leftOut") return a.type === b.type;
  return "size" in a && "size" in b && a.size === b.size && a.mtimeMs === b.mtimeMs;
}

export const isFolderChange = ({ before, after }: PathChange): boolean =>
  (before.type === "folder" || before.type === "absent") && (after.type === "folder" || after.type === "absent");

/** Folders that only came or went with what is in them. They have no tick box, and follow their content. */
export function impliedFolders(entries: PathChange[]): Set<string> {
  const cameOrWent = entries.filter((entry) => isFolderChange(entry) && entry.before.type !== entry.after.type);
  const holders = new Set(cameOrWent.length > 0 ? entries.map(({ path }) => dirname(path)) : []);
  return new Set(cameOrWent.map(({ path }) => path).filter((path) => holders.has(path)));
}

/** The entries that have a tick box. */
export function listedEntries(entries: PathChange[]): PathChange[] {
  const implied = impliedFolders(entries);
  return entries.filter(({ path, git }) => !git && !implied.has(path));
}

/** For each path of these lists, which are oldest first, one change from its first state to its last. */
export function netChanges(lists: PathChange[][]): PathChange[] {
  if (lists.length === 1) return lists[0]!;
  const net = new Map<string, PathChange>();
  for (const entry of lists.flat()) {
    const first = net.get(entry.path);
    net.set(entry.path, first ? { ...first, ...entry, before: first.before } : entry);
  }
  return [...net.values()].filter(({ before, after }) => !sameState(before, after));
}

export const recordPath = (store: Store, id: string): string => store.pathFor("records", id);

/** Where the record of an undo of these rows is kept until that undo has finished. */
export const journalPath = (store: Store, ids: string[]): string =>
  store.pathFor("records", ids.join("\n"), ".undoing.json");

export const NO_RECORD = "The record of these changes is no longer kept.";

/** Undefined if there is no such file. Throws, with a sentence for the user, if it cannot be used. */
export function loadRecord(path: string): ChangeRecord | undefined {
  let isNewer = false;
  try {
    const text = readIfExists(path);
    if (text === undefined) return undefined;
    isNewer = versionOf(text) > VERSION;
    // A step has a first line of its own before its record.
    if (!isNewer) return ChangeRecord.parse(JSON.parse(text.slice(text.lastIndexOf("\n", text.length - 2) + 1)));
  } catch (cause) {
    throw new Error("The record of these changes is damaged or cannot be read.", { cause });
  }
  throw new Error("A newer version of Bash MCP recorded these changes. Update to undo them.");
}
