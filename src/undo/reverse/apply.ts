// The only code that writes to the workspace. It removes one name at a time, and only what the plan has a copy of.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { realBytePath } from "../../files/disk";
import { codeOf } from "../../files/errors";
import { sha256 } from "../../files/hashes";
import { explain, lstat, withOpen } from "../disk";
import { nameOf, native } from "../paths";
import { sameState, type PathChange, type PathState } from "../store/record";
import type { Store } from "../store/store";
import { readState } from "./current-files";
import { replaces } from "./plan";

const OWNER_ALL = 0o700;

/** Always the same for a path, so that the next attempt finds one that a kill left behind. */
const temporaryFor = (path: string): string => `${dirname(path)}/.bash-mcp-undo-${sha256(path).slice(0, 16)}`;

const isBehindLink = (path: string): boolean => realBytePath(dirname(path)) !== dirname(path);

export function removeTemporary(path: string): void {
  const temporary = temporaryFor(path);
  if (lstat(temporary) && !isBehindLink(temporary)) fs.unlinkSync(native(temporary));
}

/** `steps` has each folder before what is in it. */
export function apply(steps: PathChange[], roots: string[], store: Store): void {
  const each = (order: PathChange[], act: (step: PathChange) => void): void => {
    for (const step of order) {
      try {
        act(step);
      } catch (cause) {
        throw new Error(`${nameOf(step.path, roots)}: ${explain(cause)}`, { cause });
      }
    }
  };
  const deepestFirst = steps.toReversed();
  each(steps, makeFolderWritable);
  // Removing comes first: where names ignore case, `A` must be gone before `a` is written.
  each(deepestFirst, remove);
  each(steps, (step) => create(step, store));
  each(deepestFirst, setFolderMode);
}

/** The plan may be seconds old, and an edit made since then is in no copy. */
function expect(path: string, state: PathState): void {
  if (isBehindLink(path) || !sameState(readState(path), state)) throw new Error("it changed during the undo");
}

function chmod(path: string, mode: number): void {
  if (isBehindLink(path)) throw new Error("it changed during the undo");
  withOpen(path, (descriptor) => fs.fchmodSync(descriptor, mode));
}

/** One rename can put a file or a link in the place of another, but not in the place of a folder, nor the reverse. */
const mustGoFirst = ({ before, after }: PathChange): boolean =>
  before.type !== "absent" && (after.type === "absent" || (before.type === "folder") !== (after.type === "folder"));

function makeFolderWritable({ path, before }: PathChange): void {
  if (before.type === "folder" && ~before.mode & OWNER_ALL) chmod(path, before.mode | OWNER_ALL);
}

function setFolderMode({ path, after }: PathChange): void {
  if (after.type === "folder") chmod(path, after.mode);
}

function remove(step: PathChange): void {
  if (!mustGoFirst(step)) return;
  const { path, before } = step;
  expect(path, before.type === "folder" ? { ...before, mode: before.mode | OWNER_ALL } : before);
  if (before.type === "folder") fs.rmdirSync(native(path));
  else fs.unlinkSync(native(path));
}

function create(step: PathChange, store: Store): void {
  const { path, before, after } = step;
  const there: PathState = mustGoFirst(step) ? { type: "absent" } : before;
  if (after.type === "absent" || there.type === "folder") return;
  if (after.type === "folder") {
    expect(path, there);
    fs.mkdirSync(native(path), OWNER_ALL);
  } else if (after.type === "file" && !replaces(step)) {
    chmod(path, after.mode);
  } else {
    if (isBehindLink(path)) throw new Error("it changed during the undo");
    const temporary = native(temporaryFor(path));
    try {
      if (after.type === "link") fs.symlinkSync(native(after.target), temporary);
      else restoreFile(temporaryFor(path), store.copyPath(after.hash), after.mode, lstat(path));
      expect(path, there);
      fs.renameSync(temporary, native(path));
    } catch (error) {
      removeTemporary(path);
      throw error;
    }
  }
}

function restoreFile(path: string, copy: string, mode: number, replaced: fs.Stats | undefined): void {
  fs.copyFileSync(copy, native(path), fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
  withOpen(path, (descriptor) => {
    if (replaced) keepOwner(descriptor, replaced);
    fs.fchmodSync(descriptor, mode);
    // On macOS a copy keeps the time of its source, and a build would take the file for unchanged.
    fs.futimesSync(descriptor, new Date(), new Date());
  });
}

/** In a container that runs as root, a replaced file would otherwise stop being the user's. */
function keepOwner(descriptor: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(descriptor, uid, gid);
  } catch (error) {
    if (!["EPERM", "EINVAL", "ENOTSUP"].includes(codeOf(error) ?? "")) throw error;
  }
}
