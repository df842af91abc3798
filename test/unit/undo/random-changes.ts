// Random changes to a tree of files, for the property tests.
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";

// Few names and few lines, so that changes collide.
const path = fc.array(fc.constantFrom("a", "b", "é\n"), { minLength: 1, maxLength: 3 }).map((names) => join(...names));
const text = fc
  .array(fc.constantFrom("1\n", "2\r\n", "3\n", "\0", "4"), { maxLength: 6 })
  .map((parts) => parts.join(""));
const change = fc.oneof(
  { weight: 3, arbitrary: fc.record({ act: fc.constantFrom("write", "append"), path, text }) },
  { weight: 2, arbitrary: fc.record({ act: fc.constantFrom("remove", "folder"), path }) },
  { weight: 2, arbitrary: fc.record({ act: fc.constantFrom("link", "move"), path, to: path }) },
  { weight: 1, arbitrary: fc.record({ act: fc.constant("chmod"), path, mode: fc.constantFrom(0o700, 0o755, 0o770) }) },
);
export const changes = fc.array(change, { minLength: 1, maxLength: 8 });

const lstat = (path) => fs.lstatSync(path, { throwIfNoEntry: false });
export const remove = (path) => fs.rmSync(path, { recursive: true, force: true });

function makeFolder(path) {
  if (lstat(path)?.isDirectory()) return;
  remove(path);
  fs.mkdirSync(path);
}

function reach(root, relative) {
  const names = relative.split("/");
  for (let depth = 1; depth < names.length; depth++) makeFolder(join(root, ...names.slice(0, depth)));
  return join(root, relative);
}

export function perform(root, steps) {
  for (const { act, path, text, to, mode } of steps) {
    const target = reach(root, path);
    const stats = lstat(target);
    if (act === "folder") makeFolder(target);
    if (act === "chmod" && stats && !stats.isSymbolicLink()) fs.chmodSync(target, mode);
    if (act === "remove" || act === "link" || (text !== undefined && !stats?.isFile())) remove(target);
    if (act === "link") fs.symlinkSync(to, target);
    if (text !== undefined) fs.writeFileSync(target, text, { flag: act === "append" ? "a" : "w" });
    if (act === "move" && stats) {
      fs.renameSync(target, join(root, "../moving"));
      remove(reach(root, to));
      fs.renameSync(join(root, "../moving"), join(root, to));
    }
  }
}
