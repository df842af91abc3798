// The paths that an action names, and which of them it would remove or overwrite.
import { posix } from "node:path";
import { isRebuilt, isWithin } from "../files/path-names";
import { folderOf, type Action } from "./action";
import { globFolder, shorten } from "./arg";
import { absolute, type PathResolver } from "./path-resolver";
import { changesFiles, isSurelyStream, pathText, type PathUse } from "./programs/program";
import { expandGlob, quoteGlob } from "./walk/glob";

/** How many names are searched for what `find` would match, before its whole starting point is named instead. */
const MAX_SEARCHED = 3000;

export interface ResolvedPath {
  use: PathUse;
  /** Where the path starts, if it is relative. */
  cwd: string;
  /** Where it leads. */
  real: string;
}

/** Of a word whose end is unknown, this is the folder that its start names. */
export interface NamedPath extends ResolvedPath {
  /** The absolute path as written, with no link followed. */
  written: string;
}

/** How an action uses each of its words as a path, with the folder that the path starts in. */
export function pathUses(action: Action): { use: PathUse; cwd: string | undefined }[] {
  if (action.kind === "file") return [{ use: action.use, cwd: action.cwd }];
  if (action.kind !== "command" || action.transparent) return [];
  const { args, usage } = action;
  const cwd = folderOf(action);
  const asPaths = new Set(usage.paths.map(({ arg }) => arg));
  // A glob reveals the names in its folder, even to a program that opens no file.
  const listed = args
    .slice(1)
    .filter((arg) => !asPaths.has(arg))
    .flatMap((arg) => globFolder(arg).map((text): PathUse => ({ arg, text, access: "read" })));
  return [...usage.paths.map((use) => ({ use, cwd })), ...listed.map((use) => ({ use, cwd: action.cwd }))];
}

/** The paths of an action that can be known, at least as far as a folder. */
export function namedPaths(action: Action, resolver: PathResolver): NamedPath[] {
  return pathUses(action).flatMap(({ use, cwd }) => namedPath(use, cwd, resolver) ?? []);
}

function namedPath(use: PathUse, cwd: string | undefined, resolver: PathResolver): NamedPath | undefined {
  if (use.access === "name" || isSurelyStream(use)) return undefined;
  const text = pathText(use, resolver.home);
  const path = use.arg.unknown ? text.slice(0, text.lastIndexOf("/") + 1) : text;
  const whole = path && absolute(cwd, path);
  if (!whole) return undefined;
  const actsOnLink = /^(delete|deleteTree|move)$/.test(use.access);
  const real = actsOnLink ? resolver.resolveParent(whole) : resolver.resolve(whole);
  return { use, cwd: cwd ?? "/", written: posix.resolve(whole), real };
}

/** A guess is no named write: the sandbox stops it if it turns out to be one. */
export const writesTo = (use: PathUse): boolean => changesFiles(use) && use.access !== "guess";

/** Whether the path itself goes, with all that is in it. */
export const takesAll = ({ access, onlyNames, arg }: PathUse): boolean =>
  (access === "deleteTree" || access === "move") && !onlyNames && !arg.unknown;

/** How a reason writes one of a command's paths: as where it leads, if that can be known. */
export function describeUse(use: PathUse, command: Action, resolver: PathResolver): string {
  if (use.arg.found) return "what find finds";
  if (use.arg.unknown) return shorten(use.arg.source);
  const path = namedPath(use, folderOf(command), resolver);
  return path ? resolver.describe(path.real) : shorten(use.text);
}

/** Whether the word may be no path at all, but a subcommand, a script's name or a revision. */
export function mayBeNoPath({ use, real }: ResolvedPath, resolver: PathResolver): boolean {
  if (/^(\/|~|\.\.?\/)/.test(use.text)) return false;
  return use.access === "guess" || ((use.access === "read" || !!use.mayBeBranch) && !resolver.kind(real));
}

/**
 * The folder that the command runs in, if a reason should name that in place of the path: the word may be no path, and
 * `applies` would be true of any name there. After `cd ../other`, what is outside is that folder, not the `ci` of `npm ci`.
 */
export function folderAtFault(
  path: ResolvedPath,
  applies: (real: string) => boolean,
  resolver: PathResolver,
): string | undefined {
  const folder = resolver.resolve(path.cwd);
  const isFolders = mayBeNoPath(path, resolver) && isWithin(path.real, folder) && applies(posix.join(folder, "name"));
  return isFolders ? folder : undefined;
}

/** What exists at a named path and would be lost. Temporary files, and what a build makes again, do not count. */
export function lostAt({ use, real }: NamedPath, resolver: PathResolver): string[] {
  const { access, arg } = use;
  if (access === "name" || access === "read" || access === "guess" || access === "write") return [];
  const matters = (path: string): boolean =>
    resolver.inWorkspace(path) ? !isRebuilt(resolver.belowWorkspace(path)) : !resolver.isTemporary(path);
  const kind = resolver.kind(real);
  if (arg.found || use.onlyNames) {
    const start = arg.found ? real.replace(/\/\{\}$/, "") : real;
    if (!resolver.kind(start) || !matters(start)) return [];
    const names = use.onlyNames ?? arg.foundNames;
    return ((names?.length ? findNames(start, names, resolver) : undefined) ?? [start]).filter(matters);
  }
  const takesFolders = access !== "overwrite" && access !== "delete";
  return kind && kind !== "other" && (kind !== "folder" || takesFolders) && matters(real) ? [real] : [];
}

/** What lies below `start` and has a name that fits a pattern. Undefined if that is too much to search. */
function findNames(start: string, patterns: string[], resolver: PathResolver): string[] | undefined {
  if (patterns.every((pattern) => isRebuilt(pattern))) return [];
  if (resolver.kind(start) !== "folder") return [start];
  const options = new Set(["dotglob", "nocaseglob"]);
  const found: string[] = [];
  const folders = [start];
  let searched = 0;
  for (const folder of folders) {
    const names = resolver.list(folder);
    searched += names.length;
    if (searched > MAX_SEARCHED) return undefined;
    for (const pattern of patterns) {
      const matches = expandGlob(`${quoteGlob(folder)}/${pattern}`, "/", options, resolver, () => true);
      if (!matches) return undefined;
      found.push(...matches.filter((path) => !path.endsWith("/..")));
    }
    const searchable = names.filter((name) => name !== ".git" && !isRebuilt(name));
    folders.push(...searchable.map((name) => `${folder}/${name}`).filter((path) => resolver.kind(path) === "folder"));
  }
  return found;
}
