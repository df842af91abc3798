// Finding the programs that Bash MCP itself runs, outside the sandbox. None may be one that a sandboxed command wrote.
import { spawnSync } from "node:child_process";
import { constants } from "node:fs";
import { isAbsolute, join } from "node:path";
import { mayAccess, realPath, statOf } from "./disk";
import { isWithinAny, stepsTo } from "./path-names";

/** macOS has lsof in /usr/sbin. The last two are where NixOS and Guix keep their programs. */
const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/run/current-system/sw/bin:/run/current-system/profile/bin";
/** On macOS the sandbox has no /tmp of its own. */
const ALWAYS_WRITABLE = process.platform === "darwin" ? ["/private/tmp"] : [];

/** Whether a sandboxed command could replace what is at `path`, or point it elsewhere. `writable` are real paths. */
function canBeReplaced(path: string, writable: readonly string[]): boolean {
  const folders = [...writable, ...ALWAYS_WRITABLE];
  return stepsTo(path).some((step) => isWithinAny(realPath(step), folders));
}

/** A PATH without the entries in which a sandboxed command could put a program, or which it could point elsewhere. */
export function withoutWritable(searchPath: string, writable: readonly string[]): string {
  const isSafe = (entry: string): boolean => isAbsolute(entry) && !canBeReplaced(entry, writable);
  // An empty PATH would stand for the current directory.
  return searchPath.split(":").filter(isSafe).join(":") || "/usr/bin:/bin";
}

const isProgram = (path: string): boolean => !!statOf(path)?.isFile() && mayAccess(path, constants.X_OK);

let hasAppleTools = false;

/** Until Apple's developer tools are installed, macOS's own git only opens a window that offers to install them. */
function opensInstaller(path: string): boolean {
  if (process.platform !== "darwin" || path !== "/usr/bin/git") return false;
  hasAppleTools ||= spawnSync("/usr/bin/xcode-select", ["--print-path"], { stdio: "ignore" }).status === 0;
  return !hasAppleTools;
}

/** The first program of that name on a PATH that does not lie in a `writable` folder, and is no link into one. */
export function findProgram(name: string, searchPath: string, writable: readonly string[] = []): string | undefined {
  return searchPath
    .split(":")
    .filter(isAbsolute)
    .map((folder) => join(folder, name))
    .find((path) => isProgram(path) && !canBeReplaced(path, writable) && !opensInstaller(path));
}

/**
 * The environment for the system programs that the server itself runs. It leaves out the user's PATH, which may lack
 * them, or hold a folder that a sandboxed command can write to.
 */
export function systemEnvironment(): NodeJS.ProcessEnv {
  return { PATH: SYSTEM_PATH, LC_ALL: "C" };
}
