// What the sandbox hides in WSL, where Windows and the other distributions are in reach of a command.
import { join } from "node:path";
import type { SystemMount } from "../files/mount-info";

/** These hold other distributions' files, Docker Desktop's socket, the display's sockets, and this system once more. */
const SHARED_FOLDERS = ["/mnt/wsl", "/mnt/wslg"];
/** The type is `drvfs` or `9p`, or `virtiofs` with a source that starts with `drvfs`. */
const WINDOWS_DRIVE = /drvfs|^9p [A-Z]:/;

/** The paths need not exist. On a Windows drive, `Users` holds each user's keys and browsers. */
export function wslFoldersToHide(mounts: SystemMount[]): string[] {
  const drives = mounts.filter(({ description }) => WINDOWS_DRIVE.test(description));
  return [...SHARED_FOLDERS, ...drives.map(({ point }) => join(point, "Users"))];
}
