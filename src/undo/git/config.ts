// Takes a change out of a repository's configuration key by key. Later settings are usually added right beside it, where
// a merge of lines would see a conflict.
import * as fs from "node:fs";
import { MAX_TEXT_BYTES } from "../disk";
import { distinct, groupBy } from "../lists";
import type { Copy, Store } from "../store/store";
import { runPlainGit } from "./run";

export function mergeConfig(
  store: Store,
  versions: Record<"now" | "after" | "before", Copy>,
  roots: string[],
): Buffer | { why: string } {
  const config = (file: string, ...args: string[]): string => {
    const { status, stdout } = runPlainGit(roots, ["config", "--file", file, ...args], MAX_TEXT_BYTES);
    if (status !== 0) throw new Error("git cannot read it as its configuration");
    return stdout.toString();
  };
  /** Each key's entries: its name, and after a newline its value, if it has one. */
  const read = (copy: Copy): Map<string, string[]> => {
    const entries = store
      .withFileOf(copy, (file) => config(file, "--null", "--list"))
      .split("\0")
      .slice(0, -1);
    return groupBy(entries, (entry) => entry.replace(/\n.*/s, ""));
  };
  const [now, after, before] = [read(versions.now), read(versions.after), read(versions.before)];
  const differs = (key: string, a: typeof now, b: typeof now): boolean =>
    a.get(key)?.join("\0") !== b.get(key)?.join("\0");
  const keys = distinct([...before.keys(), ...after.keys()]).filter(
    (key) => differs(key, before, after) && differs(key, before, now),
  );
  const changedAgain = keys.find((key) => differs(key, after, now));
  if (changedAgain) return { why: `Its ${changedAgain} has been changed since.` };

  return store.withScratchFileOf(versions.now, (file) => {
    for (const key of keys) {
      if (now.has(key)) config(file, "--unset-all", "--", key);
      for (const entry of before.get(key) ?? [])
        config(file, "--add", "--", key, entry === key ? "true" : entry.slice(key.length + 1));
    }
    return fs.readFileSync(file);
  });
}
