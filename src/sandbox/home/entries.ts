// Makes what a shown path needs in a private folder: a place for its mount, or a link. A sandboxed command can have left
// anything there.
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { disk, entryAt } from "../../files/disk";
import { withoutLinks } from "../../files/without-links";

export type Entry = { kind: "folder" | "file" } | { kind: "link"; target: string };

function make(path: string, entry: Entry): void {
  const found = entryAt(path);
  const isThere = { folder: found?.isDirectory(), file: found?.isFile() };
  if (entry.kind === "link" ? disk.readLink(path) === entry.target : isThere[entry.kind]) return;
  // A folder is moved aside. Removing it would follow a link that a sandboxed process swaps in meanwhile.
  if (found?.isDirectory()) renameSync(path, `${path}.${randomUUID()}`);
  else if (found) unlinkSync(path);
  if (entry.kind === "link") symlinkSync(entry.target, path);
  else if (entry.kind === "folder") mkdirSync(path, { recursive: true });
  else writeFileSync(path, "", { flag: "wx" });
}

export function makeEntry(privateFolder: string, relative: string, entry: Entry): void {
  const names = relative.split("/");
  for (let depth = 1; depth <= names.length; depth++) {
    const wanted: Entry = depth === names.length ? entry : { kind: "folder" };
    withoutLinks(privateFolder, names.slice(0, depth).join("/"), (held) => make(held, wanted));
  }
}
