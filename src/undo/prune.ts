// Mark and sweep. A copy's age alone never condemns it: the oldest copies are those of files that nobody has touched.
import * as fs from "node:fs";
import { isAbsence } from "../protocol/errors";
import { isNewer } from "./record";
import type { Store } from "./store";

const DAY_MS = 24 * 60 * 60 * 1000;
const LEASE_DAYS = 7;
const MAX_BYTES = 2 * 2 ** 30;

interface Holder {
  path: string;
  age: number;
  size: number;
  newer: boolean;
  hashes: string[];
}

const stat = (path: string): fs.Stats | undefined => fs.statSync(path, { throwIfNoEntry: false });

const remove = (path: string): void => fs.rmSync(path, { force: true });

/** Records or leases, newest first. Hashes are found in the text, which works for damaged files and newer formats. */
function holders(store: Store, part: "records" | "snapshots"): Holder[] {
  const read = (name: string): Holder[] => {
    const path = store.path(part, name);
    try {
      const { mtimeMs, size } = fs.statSync(path);
      const text = fs.readFileSync(path, "latin1");
      const hashes = text.match(/\b[0-9a-f]{64}\b/g) ?? [];
      return [{ path, age: Date.now() - mtimeMs, size, newer: isNewer(text), hashes }];
    } catch (error) {
      if (isAbsence(error)) return [];
      throw error;
    }
  };
  return store
    .list(part)
    .flatMap(read)
    .sort((a, b) => a.age - b.age);
}

export function prune(store: Store, days: number): void {
  if (!(days >= 0)) throw new Error(`History cannot be kept for ${days} days. Give a number from 0 up.`);
  const marked = new Set<string>();
  const all = { records: holders(store, "records"), leases: holders(store, "snapshots") };

  let bytes = 0;
  for (const { path, age, size, newer, hashes } of all.records) {
    const expired = days === 0 || age > days * DAY_MS;
    if (!expired && bytes <= MAX_BYTES) {
      bytes += size;
      for (const hash of new Set(hashes)) if (!marked.has(hash)) bytes += stat(store.copyPath(hash))?.size ?? 0;
    }
    if (!newer && (expired || bytes > MAX_BYTES)) remove(path);
    else for (const hash of hashes) marked.add(hash);
  }
  for (const { path, age, newer, hashes } of all.leases) {
    if (!newer && age > LEASE_DAYS * DAY_MS) remove(path);
    else for (const hash of hashes) marked.add(hash);
  }
  // There is no telling which copies such a record needs.
  if (all.records.some(({ newer, hashes }) => newer && hashes.length === 0)) return;
  sweep(store, marked);
}

/** What is young may belong to a snapshot that another window is taking just now. */
function sweep(store: Store, marked: Set<string>): void {
  const removeIfOld = (path: string): void => {
    if (Date.now() - (stat(path)?.mtimeMs ?? Infinity) > DAY_MS) remove(path);
  };
  for (const prefix of store.list("copies")) {
    for (const rest of store.list("copies", prefix)) {
      if (!marked.has(prefix + rest)) removeIfOld(store.copyPath(prefix + rest));
    }
  }
  for (const name of store.list("tmp")) removeIfOld(store.path("tmp", name));
}
