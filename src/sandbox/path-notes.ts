// Finds the paths in a command's output that the sandbox hides or keeps read-only, and the `access` that would open each.
// The kernel does not tell us what it refused, and an error's wording cannot be relied on: Node reports a blocked
// `mkdir` as ENOENT.
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { entryAt, realPath, nearestExisting } from "../files/disk";
import { isWithin, stepsTo } from "../files/path-names";
import { accessOf, isSystemPath, PATH_REASONS, type Areas, type PathTable } from "../policy";
import { shortPath } from "../protocol/permissions";

const MAX_CANDIDATES = 200;
/** Words that go with a refused write. A path in such a line counts even if commands often print it for other reasons. */
export const WRITE_ERROR =
  /read-only|\bbusy\b|EROFS|EBUSY|EACCES|EPERM|permission denied|not permitted|n.t writable|mkdir|(not|unable to|failed to) (write|create|lock|unlink|remove|open(?!.*no such file))/i;
const CERTAIN_WRITE_ERROR = /read-only file system|EROFS|resource busy|EBUSY/i;

export interface PathContext {
  paths: PathTable;
  areas: Areas;
  /** The directories in which the command began and ended. */
  cwd: string;
  endCwd: string;
}

/** A limit that a command has met. */
export interface PathLimit {
  /** A clause, such as `../other is outside the workspace, and is read-only`. */
  text: string;
  /** Absent if no `access` opens it. */
  access?: string;
  /** The setting that gives it for good. */
  setting?: "readable" | "folders";
  isProtected?: boolean;
}

/** What may be a path: quoted text, a word, or all from a slash up to a colon, since a path may hold blanks. */
function candidatesIn(line: string): string[] {
  const patterns = [/['"`‘“]([^'"`’”]+)['"`’”]/g, /(?:^|[\s=(])((?:~|\.\.)?\/[^:"`]*)/g, /([^\s'"`‘’“”:,;()<>=[\]]+)/g];
  const texts = patterns.flatMap((pattern) => Array.from(line.matchAll(pattern), ([, text = ""]) => text.trim()));
  return texts
    .map((text) => text.replace(/(?<=\w)[.!]+$/, ""))
    .filter((text) => /[/.]/.test(text) && /[^/.]/.test(text) && text.length < 1000 && !text.startsWith("//"));
}

export function pathLimitsIn(output: string, context: PathContext): PathLimit[] {
  const { paths, areas, cwd, endCwd } = context;
  const hasWriteError = CERTAIN_WRITE_ERROR.test(output);
  // Git names a file from the top of its repository.
  const top = stepsTo(cwd).findLast((folder) => entryAt(`${folder}/.git`));
  const lines = output.split("\n").sort((a, b) => Number(WRITE_ERROR.test(b)) - Number(WRITE_ERROR.test(a)));
  const limits = new Map<string, PathLimit>();
  const seen = new Set<string>();
  for (const line of lines) {
    const explained: string[] = [];
    // A shell starts its message with the name of its script.
    for (const text of candidatesIn(line.replace(/^[^:]*: (line )?\d+: /, ""))) {
      // The start of a path that holds a blank is no path of its own.
      if (seen.has(text) || seen.size > MAX_CANDIDATES || explained.some((whole) => whole.includes(text))) continue;
      seen.add(text);
      const written = text.replace(/^~(?=\/)/, areas.home ?? "~");
      const places = isAbsolute(written)
        ? [written]
        : [...new Set([endCwd, cwd, top ?? cwd])].map((folder) => resolve(folder, written));
      const real = realPath(paths.usersPathOf(resolve(places.find(entryAt) ?? places[0]!)));
      // Text with a blank in what does not exist is a sentence that starts with a path.
      if (/\s/.test(relative(nearestExisting(real), real)) && !line.includes(`'${text}'`)) continue;
      explained.push(text);
      const isWrite = WRITE_ERROR.test(line) || (hasWriteError && !/^\s+(at|File) /.test(line));
      const isOnlyMissing = !isWrite && !entryAt(real) && /no such file|not found/i.test(line) && !/ENOENT/.test(line);
      const limit = isOnlyMissing ? undefined : limitAt(real, isWrite, context);
      if (limit) limits.set(limit.access ?? limit.text, limit);
    }
  }
  return [...limits.values()];
}

function limitAt(real: string, isWrite: boolean, { paths, areas, cwd, endCwd }: PathContext): PathLimit | undefined {
  const row = areas.hiddenBy(real) ?? paths.rowAt(real);
  const [access, existing] = [accessOf(row), nearestExisting(real)];
  // After a `cd`, the command may be run again from either directory.
  const show = (path: string): string => (cwd === endCwd ? shortPath(path, cwd) : path);
  const why = row ? PATH_REASONS[row.reason].why : "is outside the workspace";
  if (
    access === "writable" ||
    row?.reason === "cache" ||
    existing === "/" ||
    /^\/(tmp|proc|sys|dev)(\/|$)/.test(row ? "" : real)
  )
    return undefined;
  if (access === "locked" && row) {
    const isProtected = row.reason === "protected" || row.reason === "git";
    const text = `${show(row.path)} is read-only, as ${row.reason === "noUndo" ? `${why} it` : `it ${why}`}`;
    if (!isWrite && existing === real) return undefined;
    return { text, access: `write ${show(row.path)}`, setting: isProtected ? undefined : "folders", isProtected };
  }
  if (access === "hidden" && row) {
    const text = `${show(real)} is hidden, as it ${why}`;
    if (existing !== real) return undefined;
    return row.reason === "credentials" ? { text, access: `read ${row.path}`, setting: "readable" } : { text };
  }
  if (row?.reason === "usersTmp")
    return isWrite ? { text: `${row.path} is read-only, as it ${why}`, access: `write ${row.path}` } : undefined;
  if (row?.reason === "configuration") return isWrite ? { text: `${real} is read-only, as it ${why}` } : undefined;

  const isUnseen = areas.needsReading(existing) && row !== undefined;
  if (isUnseen && existing === real && (row.reason === "home" || !isWrite)) {
    const text = `${show(real)} cannot be seen, as it ${why}`;
    return real === areas.home
      ? undefined
      : { text, access: `read ${show(areas.pathToRead(real))}`, setting: "readable" };
  }
  // In the private home only a folder of the user's that is missing there stops a write.
  if (row?.reason === "home" && !(isUnseen && areas.folderToAdd(existing))) return undefined;
  const isUsersNewPath = existing !== real && !isSystemPath(real) && access !== "shown";
  if (!isWrite && !isUsersNewPath) return undefined;
  const firstMissing = stepsTo(real).find((path) => !entryAt(path));
  const isNear = existing === real || access === "shown" || isSystemPath(real);
  // An installer writes to several folders of its installation.
  const installation =
    row?.reason === "tool" ? paths.rows.filter((one) => one.reason === "tool" && isWithin(real, one.path)) : [];
  const outermost = installation.map(({ path }) => folderAt(path)).sort()[0];
  const folder = areas.folderToAdd(existing) ?? outermost ?? (isNear ? folderAt(existing) : firstMissing) ?? real;
  return {
    text: `${show(real)} is read-only, as it is outside the workspace`,
    access: `write ${show(folder)}`,
    setting: "folders",
  };
}

const folderAt = (path: string): string => (entryAt(path)?.isDirectory() ? path : dirname(path));
