// The guard's copy of a protected file or folder: reading it, comparing it, and putting an earlier version back.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { disk, entriesOf, entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import { rejectedFolder } from "../../files/own-folders";
import { isWithin, parentsOf } from "../../files/path-names";
import { writeAtomically } from "../../files/whole-files";
import { withoutLinks } from "../../files/without-links";
import { AGENT_FOLDERS } from "../../policy";
import type { Stamps } from "../stamps";
import { readRegularFile } from "./git-files";
import type { ProtectedFile } from "./protected-files";

const MAX_FILE_BYTES = 2 ** 20;
const MAX_FOLDER_BYTES = 32 * 2 ** 20;
const KEPT_DAYS = 30;
const MAX_KEPT_FOLDERS = 500;

/** One file or link. */
export interface Version {
  /** Absent for a link, and for a file that is too large to hold. */
  content?: Buffer;
  linkTo?: string;
  mode: number;
  /** How many names it has. Through a second one it could be changed later. */
  names: number;
  changedAt: number;
}

/** By path. Folders have no entry, since an empty one runs nothing. */
export type Versions = ReadonlyMap<string, Version>;

export interface Change {
  path: string;
  before: Version | undefined;
  after: Version | undefined;
}

export const canBeRestored = ({ content, linkTo }: Version): boolean => content !== undefined || linkTo !== undefined;

/** What is at a protected path, which lies in the writable folder `root`. A link on the way there stands for all of it. */
export function readVersions({ path: top, kind }: ProtectedFile, root: string, stamps: Stamps): Versions {
  const versions = new Map<string, Version>();
  let room = MAX_FOLDER_BYTES;
  const visit = (path: string, isOnTheWay = false): void => {
    const entry = entryAt(isOnTheWay ? path : stamps.add(path));
    if (!entry || (isOnTheWay && !entry.isSymbolicLink())) return;
    if (!entry.isDirectory()) {
      const content = readRegularFile(path, Math.min(room, MAX_FILE_BYTES), fs.constants.O_NOFOLLOW);
      room -= content?.length ?? 0;
      const linkTo = entry.isSymbolicLink() ? disk.readLink(path) : undefined;
      versions.set(path, { content, linkTo, mode: entry.mode, names: entry.nlink, changedAt: entry.ctimeMs });
      return;
    }
    // A program can open a file in a folder that cannot be listed.
    if (entry.uid === process.getuid?.() && (entry.mode & 0o500) !== 0o500) makeUsable(root, path);
    const isAgents = path === top && AGENT_FOLDERS.some((folder) => top.endsWith(`/${folder}`));
    for (const { name } of entriesOf(path)) {
      const isIgnored = kind === "hooks" ? name.endsWith(".sample") : isAgents && name === "worktrees";
      if (!isIgnored) visit(join(path, name));
    }
  };
  const link = parentsOf(top).find((folder) => folder.length > root.length && entryAt(folder)?.isSymbolicLink());
  if (link === undefined) visit(top);
  else visit(stamps.add(link), true);
  return versions;
}

function isSame(before: Version, after: Version): boolean {
  if (before.linkTo !== after.linkTo || after.names > before.names) return false;
  const hasSameContent = before.content && after.content ? before.content.equals(after.content) : undefined;
  const isSameFile = hasSameContent ?? (before.linkTo !== undefined || before.changedAt === after.changedAt);
  return isSameFile && (before.mode & 0o100) === (after.mode & 0o100);
}

export function changesBetween(earlier: Versions, now: Versions): Change[] {
  return [...new Set([...now.keys(), ...earlier.keys()])].flatMap((path) => {
    const [before, after] = [earlier.get(path), now.get(path)];
    return before && after && isSame(before, after) ? [] : { path, before, after };
  });
}

/** Gives the user their rights to a folder back, which a command can take away. */
function makeUsable(root: string, folder: string): void {
  const allow = (path: string): void => {
    const entry = fs.lstatSync(path);
    if (entry.isDirectory() && (entry.mode & 0o700) !== 0o700) fs.chmodSync(path, entry.mode | 0o700);
  };
  attempt(() => (folder === root ? allow(root) : withoutLinks(root, relative(root, folder), allow)));
}

/** Names a folder for the versions that one look rejects, and removes the old ones. */
export function newRejectedFolder(): string {
  const names = entriesOf(rejectedFolder()).map(({ name }) => name);
  for (const [i, name] of names.sort().reverse().entries()) {
    if (i >= MAX_KEPT_FOLDERS || parseInt(name) < Date.now() - KEPT_DAYS * 86_400_000)
      attempt(() => fs.rmSync(join(rejectedFolder(), name), { recursive: true }));
  }
  return join(rejectedFolder(), `${Date.now()}-${randomUUID().slice(0, 4)}`);
}

/** Keeps what a command has put at a path. Returns the file in `folder` that holds it, if it is a file. */
export function keepRejected({ path, after }: Change, root: string, folder: string): string | undefined {
  if (!after || (after.mode & fs.constants.S_IFMT) !== fs.constants.S_IFREG) return undefined;
  const keptAt = join(folder, path);
  fs.mkdirSync(dirname(keptAt), { recursive: true, mode: 0o700 });
  if (after.content) fs.writeFileSync(keptAt, after.content, { mode: after.mode | 0o600 });
  else withoutLinks(root, relative(root, path), (held) => fs.cpSync(held, keptAt, { verbatimSymlinks: true }));
  return keptAt;
}

/** Makes `path` hold `version`, or nothing. It replaces the file, so that no other name leads to it. */
export function putBack(path: string, version: Version | undefined, root: string): void {
  if (version && !canBeRestored(version)) throw new Error("it was too large to hold a copy of");
  for (const folder of parentsOf(path)) if (isWithin(folder, root)) makeUsable(root, folder);
  const write = (held: string): void => {
    const entry = entryAt(held);
    // Removing a folder could follow a link that a process swaps in meanwhile.
    if (entry?.isDirectory()) fs.renameSync(held, `${held}.rejected-${randomUUID().slice(0, 4)}`);
    else if (entry && !version?.content) fs.unlinkSync(held);
    if (version?.content) writeAtomically(held, version.content, { mode: version.mode });
    else if (version?.linkTo !== undefined) fs.symlinkSync(version.linkTo, held);
  };
  withoutLinks(root, relative(root, path), write, 0o777);
}

/** Removes the folders above `path` that are empty, up to `top`. */
export function removeEmptyFolders(path: string, top: string, root: string): void {
  for (const folder of parentsOf(path).reverse())
    if (isWithin(folder, top)) attempt(() => withoutLinks(root, relative(root, folder), fs.rmdirSync));
}
