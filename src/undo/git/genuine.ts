// Git trusts that an object is what its id says, and a sandboxed command can write to the objects.
import { createHash } from "node:crypto";
import { parentsOf } from "../../files/path-names";
import type { Git } from "./run";

export const textOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

/** `content` has one character for each byte. */
export const objectIdOf = (hash: string, type: string, content: string): string =>
  createHash(hash).update(`${type} ${content.length}\0${content}`, "latin1").digest("hex");

/** Whether the commits from the tips down to `commit`, and its trees on the way to the names, all match their ids. */
export function isGenuine(git: Git, tips: string[], commit: string, names: string[]): boolean {
  const args = ["rev-list", "--ignore-missing", "--ancestry-path", "--stdin"];
  const later = git.read(args, { input: textOf([...tips, `^${commit}`]) });
  const folders = new Set(names.flatMap((name) => parentsOf(`/${name}`).map((folder) => folder.slice(1))));
  const trees = ["", ...folders].map((folder) => `${commit}:${folder}`);
  const objects = git.read(["cat-file", "--batch"], { input: later + textOf([commit, ...trees]) });
  const header = /(\w+) (\w+) (\d+)\n/y;
  while (header.lastIndex < objects.length) {
    const [, id, type = "", size] = header.exec(objects) ?? [];
    if (id === undefined) return false;
    const content = objects.slice(header.lastIndex, header.lastIndex + Number(size));
    if (objectIdOf(id.length === 40 ? "sha1" : "sha256", type, content) !== id) return false;
    header.lastIndex += content.length + 1;
  }
  return true;
}
