// Frees the store by mark and sweep: the oldest records go, and then the copies that nothing names. A copy is never
// removed for its age: the oldest are those of the files that nobody has changed, and the head needs them.
import * as fs from "node:fs";
import { isAlive } from "./owner";
import { readIfExists, roomFor, statIfExists, VERSION, versionOf, type Store, type StorePart } from "./store";

const DAY_MS = 24 * 60 * 60 * 1000;

interface StoredFile {
  name: string;
  path: string;
  stats: fs.Stats;
}

export interface PruneLimits {
  /** Records from before this time go. */
  since: number;
  /** More records go while the store would hold more than this. */
  bytes: number;
  /** The paths of the records that stay, whatever the other limits say. */
  keeps: ReadonlySet<string>;
}

export const timeBefore = (days: number): number => Date.now() - days * DAY_MS;

const remove = (path: string): void => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });

function filesIn(store: Store, part: StorePart, subfolder = ""): StoredFile[] {
  return store.list(part, subfolder).flatMap((name) => {
    const path = `${store.path(part, subfolder)}/${name}`;
    const stats = statIfExists(path);
    return stats ? { name: subfolder + name, path, stats } : [];
  });
}

/** Hashes are searched for in the text, which also works for a damaged file and for a newer format. */
function inspect(path: string): { isNewer: boolean; hashes: string[] } {
  const text = readIfExists(path, "latin1") ?? "";
  return { isNewer: versionOf(text) > VERSION, hashes: text.match(/\b[0-9a-f]{64}\b/g) ?? [] };
}

/** `needed` are the hashes that the head names. Returns how much the store then holds. */
export function prune(store: Store, needed: Set<string>, { since, bytes: maxBytes, keeps }: PruneLimits): number {
  const copies = [...filesIn(store, "large"), ...store.list("copies").flatMap((one) => filesIn(store, "copies", one))];
  const byHash = new Map(copies.map(({ name, stats }) => [name, stats]));
  // The versions of a file that grew are names of one inode.
  const counted = new Set<number>();
  const roomOf = (hashes: Iterable<string>): number => {
    let bytes = 0;
    for (const hash of hashes) {
      const stats = byHash.get(hash);
      if (stats && !counted.has(stats.ino)) bytes += roomFor(stats.size);
      if (stats) counted.add(stats.ino);
    }
    return bytes;
  };

  let [kept, isFull, canSweep] = [roomOf(needed), false, true];
  const others = filesIn(store, "snapshots").filter(({ name }) => name !== "head");
  const records = [...filesIn(store, "records"), ...filesIn(store, "running"), ...others];
  for (const file of records.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs || b.name.localeCompare(a.name))) {
    const { isNewer, hashes } = inspect(file.path);
    const mustStay = isNewer || keeps.has(file.path);
    const room: number = isFull && !mustStay ? 0 : roomFor(file.stats.size) + roomOf(hashes);
    isFull ||= kept + room > maxBytes || file.stats.mtimeMs <= since;
    // The snapshots of earlier releases only sped up their next start.
    if (!mustStay && (isFull || others.includes(file))) remove(file.path);
    else {
      kept += room;
      for (const hash of hashes) needed.add(hash);
    }
    // There is no telling which copies such a record needs.
    if (isNewer && hashes.length === 0) canSweep = false;
  }

  for (const { path, stats } of filesIn(store, "undone")) if (stats.mtimeMs <= since) remove(path);
  for (const name of store.list("locks")) if (name !== "held" && !isAlive(name)) remove(store.path("locks", name));
  remove(store.path("tmp"));
  for (const { name, path } of canSweep ? copies : []) if (!needed.has(name)) remove(path);
  return kept;
}

export function removeEverything(store: Store): void {
  for (const part of ["snapshots", "records", "undone", "running", "copies", "large", "tmp"] as const)
    remove(store.path(part));
}
