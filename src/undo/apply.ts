// The only code that writes to the workspace. It removes one name at a time, and only what the plan has a copy of.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../protocol/errors";
import { explain, lstat, withOpen } from "./disk";
import { nameOf, native, real } from "./paths";
import { replaces } from "./plan";
import { readState } from "./present";
import { sameState, type Entry, type State } from "./record";
import { sha256, type Store } from "./store";

const OWNER_ALL = 0o700;

/** Always the same for a path, so that the next attempt finds one that a kill left behind. */
const temporaryFor = (path: string): string => `${dirname(path)}/.bash-mcp-undo-${sha256(path).slice(0, 16)}`;

const isBehindLink = (path: string): boolean => real(dirname(path)) !== dirname(path);

export function removeTemporary(path: string): void {
  const temporary = temporaryFor(path);
  if (lstat(temporary) && !isBehindLink(temporary)) fs.unlinkSync(native(temporary));
}

/** `steps` has each folder before what is in it. */
export function apply(steps: Entry[], roots: string[], store: Store): void {
  const each = (order: Entry[], act: (step: Entry) => void): void => {
    for (const step of order) {
      try {
        act(step);
      } catch (cause) {
        throw new Error(`${nameOf(step.path, roots)}: ${explain(cause)}`, { cause });
      }
    }
  };
  const deepestFirst = steps.toReversed();
  each(steps, open);
  // Removing comes first: where names ignore case, `A` must be gone before `a` is written.
  each(deepestFirst, remove);
  each(steps, (step) => create(step, store));
  each(deepestFirst, close);
}

/** The plan may be seconds old, and an edit made since then is in no copy. */
function expect(path: string, state: State): void {
  if (isBehindLink(path) || !sameState(readState(path, sha256), state)) throw new Error("it changed during the undo");
}

function chmod(path: string, mode: number): void {
  if (isBehindLink(path)) throw new Error("it changed during the undo");
  withOpen(path, (descriptor) => fs.fchmodSync(descriptor, mode));
}

/** One rename can put a file or a link in the place of another, but not in the place of a folder, nor the reverse. */
const mustGoFirst = ({ before, after }: Entry): boolean =>
  before.type !== "absent" && (after.type === "absent" || (before.type === "folder") !== (after.type === "folder"));

function open({ path, before }: Entry): void {
  if (before.type === "folder" && ~before.mode & OWNER_ALL) chmod(path, before.mode | OWNER_ALL);
}

function close({ path, after }: Entry): void {
  if (after.type === "folder") chmod(path, after.mode);
}

function remove(step: Entry): void {
  if (!mustGoFirst(step)) return;
  const { path, before } = step;
  expect(path, before.type === "folder" ? { ...before, mode: before.mode | OWNER_ALL } : before);
  if (before.type === "folder") fs.rmdirSync(native(path));
  else fs.unlinkSync(native(path));
}

function create(step: Entry, store: Store): void {
  const { path, before, after } = step;
  const there: State = mustGoFirst(step) ? { type: "absent" } : before;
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
      else writeFile(temporary, store.get(after.hash), after.mode, lstat(path));
      expect(path, there);
      fs.renameSync(temporary, native(path));
    } catch (error) {
      removeTemporary(path);
      throw error;
    }
  }
}

function writeFile(path: fs.PathLike, content: Buffer | undefined, mode: number, replaced: fs.Stats | undefined): void {
  if (!content) throw new Error("its saved copy went missing during the undo");
  const descriptor = fs.openSync(path, "wx", 0o600);
  try {
    fs.writeFileSync(descriptor, content);
    if (replaced) keepOwner(descriptor, replaced);
    fs.fchmodSync(descriptor, mode);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** In a container that runs as root, a replaced file would otherwise stop being the user's. */
function keepOwner(descriptor: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(descriptor, uid, gid);
  } catch (error) {
    if (!["EPERM", "EINVAL", "ENOTSUP"].includes(codeOf(error) ?? "")) throw error;
  }
}
