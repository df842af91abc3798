// Chooses the window that `bash-mcp --window` uses for a directory, and says why where it can use none.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { realPath } from "../files/disk";
import { isPrivateFolder, windowsFolder } from "../files/own-folders";
import { isWithin } from "../files/path-names";
import { BRIDGE_VERSION } from "../protocol/bridge";
import type { Policy } from "../protocol/verdict";
import { isOpen, readAnnouncements, type AnnouncedWindow } from "./announcements";

const NO_WINDOW = "No VS Code window with Bash MCP has this folder open.";

export interface WindowSearch {
  /** The socket of the window to use. Absent if no window can be used. */
  socket?: string;
  /** For the reply: why no window can be used, or which of several is. */
  message?: string;
  /** The policies of the other open windows for the same folder. What they refuse or ask about holds too. */
  otherPolicies: Partial<Policy>[];
  /** What holds while no window answers. */
  withoutWindow: {
    /** Of every window that has held the directory. What they refuse or ask about still holds. */
    policies: Partial<Policy>[];
    /** The folders of the window that would be used, whose history a standalone server then adds to. */
    folders?: string[];
  };
}

/** The length of the window's innermost folder that holds `path`, or 0 if none does. */
const depthOf = ({ folders }: AnnouncedWindow, path: string): number =>
  Math.max(0, ...folders.filter((folder) => isWithin(path, folder)).map(({ length }) => length));

/** The windows, open or closed, whose workspace holds `directory`: the innermost first, and then the latest. */
export function windowsHolding(directory: string): AnnouncedWindow[] {
  const path = realPath(directory);
  return readAnnouncements()
    .flatMap(({ window }) => (window && depthOf(window, path) > 0 ? window : []))
    .sort((a, b) => depthOf(b, path) - depthOf(a, path) || b.openedAt - a.openedAt);
}

export async function findWindow(directory: string): Promise<WindowSearch> {
  const path = realPath(directory);
  const known = windowsHolding(path);
  const areOpen = await Promise.all(known.map(isOpen));
  const [window, ...others] = known.filter((_, index) => areOpen[index]);
  const withoutWindow = { policies: known.map(({ policy }) => policy), folders: foldersForUndo(window ?? known[0]) };
  if (window?.v !== BRIDGE_VERSION)
    return { message: window ? otherVersion(window) : whyNoWindow(known), otherPolicies: [], withoutWindow };

  const ofSameFolder = others.filter((other) => depthOf(other, path) === depthOf(window, path));
  const message = `${ofSameFolder.length + 1} VS Code windows have this folder open. Questions appear in the one that was opened last.`;
  return {
    socket: window.socket,
    message: ofSameFolder.length > 0 ? message : undefined,
    // Windows of one workspace read the same settings.
    otherPolicies: ofSameFolder.filter(({ storage }) => storage !== window.storage).map(({ policy }) => policy),
    withoutWindow,
  };
}

/** Undo never covers the home folder, so a window that had it open must not take Undo from the projects in it. */
function foldersForUndo(window?: AnnouncedWindow): string[] | undefined {
  const home = realPath(homedir());
  return window?.folders.some((folder) => isWithin(home, folder)) ? undefined : window?.folders;
}

function otherVersion({ v }: AnnouncedWindow): string {
  const advice = v < BRIDGE_VERSION ? "Update the extension and reload the window" : "Restart this agent";
  return `The window for this folder runs another version of Bash MCP. ${advice}.`;
}

/** `closed` are the windows that have held the directory. */
function whyNoWindow(closed: AnnouncedWindow[]): string {
  const folders = [windowsFolder(), ...closed.map(({ socket }) => dirname(socket))];
  const exposed = folders.find((folder) => existsSync(folder) && !isPrivateFolder(folder));
  if (exposed) return `No VS Code window is trusted, since ${exposed} is not a folder that only you can enter.`;
  const foreign = readAnnouncements().find(({ window }) => !window)?.file;
  return [
    NO_WINDOW,
    ...(closed.length > 0 ? ["The `ask` and `deny` rules of the window that had it open still hold."] : []),
    ...(foreign ? [`${JSON.stringify(foreign)} was ignored, since no window of yours wrote it.`] : []),
  ].join(" ");
}
