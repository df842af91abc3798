// What is too large to install for each checkout lives in the user's cache.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";

export const cachePath = (...names) =>
  resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "vscode-bash-mcp", ...names);

const remove = (path) => rmSync(path, { recursive: true, force: true, maxRetries: 3 });

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === "EPERM";
  }
}

function removeInterrupted(name) {
  for (const entry of readdirSync(cachePath())) {
    const [owner, pid] = entry.split("+");
    if (owner !== name || !pid || isAlive(Number(pid))) continue;
    // Looked at after the process: a dead one can no longer make the link.
    const finished = existsSync(cachePath(name)) && basename(realpathSync(cachePath(name))) === entry;
    if (!finished) remove(cachePath(entry));
  }
}

/**
 * The cache's folder `name`, which `fill(folder)` makes if it is not there yet.
 *
 * Each attempt fills a folder of its own and then links `name` to it. So there is no lock to go stale, nobody sees half
 * an install, and of two at once the first to finish wins. A rename would break the paths that installers record.
 */
export function cached(name, fill) {
  const link = cachePath(name);
  mkdirSync(cachePath(), { recursive: true });
  removeInterrupted(name);
  if (existsSync(link)) return realpathSync(link);

  const attempt = mkdtempSync(`${link}+${process.pid}+`);
  try {
    fill(attempt);
    // A link whose folder was deleted by hand.
    if (!existsSync(link)) rmSync(link, { force: true });
    symlinkSync(basename(attempt), link);
  } catch (error) {
    remove(attempt);
    if (!existsSync(link)) throw error;
  }
  return realpathSync(link);
}
