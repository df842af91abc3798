// A record as the panel shows it. A file's key is its place in the record.
import { dirname } from "node:path";
import type { ChangedFile, Changes } from "../protocol/changes";
import { nameOf } from "./paths";
import type { ChangeRecord, Entry } from "./record";

export const FILES_SHOWN = 300;

/** Folders that only came or went with what is in them. They are not shown, and follow their contents. */
export function impliedFolders(entries: Entry[]): Set<string> {
  const holders = new Set(entries.map(({ path }) => dirname(path)));
  const cameOrWent = ({ before, after }: Entry): boolean => before.type === "absent" || after.type === "absent";
  return new Set(entries.filter((entry) => holders.has(entry.path) && cameOrWent(entry)).map(({ path }) => path));
}

export function entryName({ path, before, after }: Entry, roots: string[]): string {
  const isFolder = [before, after].every(({ type }) => type === "folder" || type === "absent");
  return nameOf(path, roots) + (isFolder ? "/" : "");
}

function describe(entry: Entry, index: number, roots: string[]): ChangedFile {
  const { before, after, doubt } = entry;
  const onlyMode = before.type === "file" && after.type === "file" && before.hash === after.hash;
  return {
    key: String(index),
    name: entryName(entry, roots),
    change: before.type === "absent" ? "added" : after.type === "absent" ? "removed" : "changed",
    diffable: before.type !== "folder" && after.type !== "folder" && !onlyMode,
    ...(doubt && { doubt }),
  };
}

export function summarize({ entries, roots, caveats }: ChangeRecord): Changes {
  const implied = impliedFolders(entries);
  const listed = [...entries.entries()].filter(([, { path }]) => !implied.has(path));
  const files = listed
    .filter(([, { doubt }], place) => place < FILES_SHOWN || doubt)
    .map(([index, entry]) => describe(entry, index, roots));
  return { files, total: listed.length, caveats };
}
