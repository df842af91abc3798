// Reads files for their secrets: small regular files only, and none that the sandbox keeps from commands.
import * as fs from "node:fs";
import { realPath } from "../../files/disk";
import { attempt } from "../../files/errors";
import { isWithin } from "../../files/path-names";

export const MAX_FILE_BYTES = 256 * 1024;
/** A file's times advance in ticks, so a second change this soon after the first may leave them as they were. */
const CLOCK_TICK_MS = 50;

/** Where a command runs. */
export interface CommandPlace {
  cwd: string;
  /** The workspace's folders. */
  folders: readonly string[];
  /** The shell's variables, for a path such as `$CONFIG/secrets.env`. */
  variables?: ReadonlyMap<string, string>;
  /**
   * Present whenever the sandbox is on: the paths that it hides. Then only the workspace's other files are read, since a
   * command could test guesses at any value that is masked.
   */
  hidden?: readonly string[];
}

/** Text that changes when the file does. Undefined if it changed so lately that the next change might not show. */
export function versionOf({ dev, ino, size, ctimeMs }: fs.Stats): string | undefined {
  return Math.abs(Date.now() - ctimeMs) < CLOCK_TICK_MS ? undefined : `${dev} ${ino} ${size} ${ctimeMs}`;
}

export function readSmallFile(path: string, place: CommandPlace): string | undefined {
  return attempt(() => {
    // The caller saw a regular file, but a job may have put a FIFO or a link in its place since.
    const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOCTTY);
    try {
      const stats = fs.fstatSync(descriptor);
      if (!stats.isFile() || stats.size > MAX_FILE_BYTES || isHidden(path, descriptor, place)) return undefined;
      const bytes = Buffer.allocUnsafe(stats.size);
      return new TextDecoder().decode(bytes.subarray(0, fs.readSync(descriptor, bytes)));
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

function isHidden(path: string, descriptor: number, { folders, hidden }: CommandPlace): boolean {
  if (!hidden) return false;
  // Linux says which file is open, whatever has become of its links. Elsewhere the path must still lead to that file.
  const real = fs.realpathSync.native(process.platform === "linux" ? `/proc/self/fd/${descriptor}` : path);
  const [opened, found] = [fs.fstatSync(descriptor), fs.lstatSync(real)];
  if (opened.dev !== found.dev || opened.ino !== found.ino) return true;
  const holds = (folder: string): boolean => isWithin(real, realPath(folder));
  return !folders.some(holds) || hidden.some(holds);
}
