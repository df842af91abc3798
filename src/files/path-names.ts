// Paths as text. Nothing here looks at the disk, so the policy may use it. A path is absolute and normalized.
import { dirname } from "node:path";

const REBUILT =
  /(^|\/)(node_modules|dist|build|target|coverage|htmlcov|\.?venv|__pycache__|[^/]*\.(egg-info|pyc|o|tsbuildinfo)|\.(next|nuxt|svelte-kit|turbo|vite|parcel-cache|cache|gradle|tox|nox|coverage|eslintcache|(pytest|mypy|ruff)_cache))(\/|$)/;

/** Whether `path` is `folder` or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/" || folder === "/");
}

/** Whether the paths are the same, or either lies in the other. */
export function pathsOverlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** As `isWithin`, for paths that must be refused: macOS's disks ignore case. */
export function isWithinAnyCase(path: string, folder: string): boolean {
  return isWithin(foldCase(path), foldCase(folder));
}

/** The folders above `path`, outermost first, without the root. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "/" ? [] : [...parentsOf(parent), parent];
}

/**
 * The form in which two names are equal if macOS's disks take them for the same file. Those ignore case and the way in
 * which an accent is encoded. Going through capitals also turns `ſ` into `s`, as they do.
 */
export function foldCase(name: string): string {
  return name.normalize().toUpperCase().toLowerCase();
}

/**
 * Whether a path, relative to its workspace folder, is or lies in something that a build or an install makes again.
 * Undo does not copy that, and the policy does not ask before its removal.
 */
export function isRebuilt(path: string): boolean {
  return REBUILT.test(path);
}

/** `parentsOf`, and then the path itself. */
export const stepsTo = (path: string): string[] => [...parentsOf(path), path];
