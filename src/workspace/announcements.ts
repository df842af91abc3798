// Each window announces itself in a file, by which `--window` and the command line find it. The file stays after the
// window has closed, so that the workspace's `ask` and `deny` rules and its storage can be found without the window.
import { existsSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import * as z from "zod";
import { realPath } from "../files/disk";
import { isPrivateFolder, makePrivateFolder, windowsFolder } from "../files/own-folders";
import { isWithin } from "../files/path-names";
import { readJson, writeJson } from "../files/whole-files";
import { BRIDGE_VERSION } from "../protocol/bridge";
import type { Layer } from "../settings/merge";
import { Settings, valuesWhere } from "../settings/table";
import { isListening } from "./socket";

const AbsolutePath = z.string().refine(isAbsolute);

/** The settings that can restrict, as the window last read them. `doubt` is their `rulesProblem`. */
const Restrictions = Settings.partial().extend({ mask: z.boolean().default(true), doubt: z.string().optional() });

/** Every version writes the first four fields, so that a window of another version can be recognised. */
const AnnouncedWindow = z.object({
  /** The window's `BRIDGE_VERSION`. */
  v: z.number(),
  socket: AbsolutePath,
  /** The window's folders, with links resolved. */
  folders: z.array(AbsolutePath),
  openedAt: z.number(),
  storage: AbsolutePath.optional().catch(undefined),
  historyDays: z.number().optional().catch(undefined),
  /** What cannot be understood may include a `deny`, so everything is then asked about. */
  policy: Restrictions.catch({ mask: true, doubt: "the rules of a window for this folder could not be understood" }),
});
type AnnouncedWindow = z.infer<typeof AnnouncedWindow>;

/** `window` is absent if the file is not the user's own, or is not an announcement. */
function readAnnouncements(): { file: string; window?: AnnouncedWindow }[] {
  const folder = windowsFolder();
  if (!isPrivateFolder(folder)) return [];
  const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
  return names.map((name) => {
    const file = join(folder, name);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    const isOwn = stats?.isFile() && stats.uid === process.getuid?.();
    return { file, window: isOwn ? AnnouncedWindow.safeParse(readJson(file)).data : undefined };
  });
}

/** Whoever can write to the socket's folder could pose as the window and approve commands. */
async function isOpen({ socket }: AnnouncedWindow): Promise<boolean> {
  return isPrivateFolder(dirname(socket)) && (await isListening({ path: socket }));
}

/** This window's own file. */
export class Announcement {
  readonly #file: string;
  readonly #openedAt = Date.now();
  #written?: string;

  constructor(
    private readonly socket: string,
    private readonly storage: string,
  ) {
    this.#file = join(windowsFolder(), `${basename(socket)}.json`);
  }

  /** Writes the file if it is missing or out of date. */
  async update(settings: Settings): Promise<void> {
    const { socket, storage } = this;
    const { windowFolders, historyDays, rulesProblem } = settings;
    const folders = windowFolders.map(realPath);
    const policy = { ...valuesWhere(settings, (row) => row.canRestrict), doubt: rulesProblem };
    const window = { v: BRIDGE_VERSION, socket, folders, openedAt: this.#openedAt, storage, historyDays, policy };
    const text = JSON.stringify(window);
    if (text === this.#written && existsSync(this.#file)) return;
    makePrivateFolder(dirname(this.#file));
    writeJson(this.#file, window);
    this.#written = text;
    await this.#removeOutdated(folders);
  }

  /** Removes the files of closed windows that had this same workspace, or whose folders are gone. */
  async #removeOutdated(folders: string[]): Promise<void> {
    for (const { file, window } of readAnnouncements()) {
      if (!window || file === this.#file) continue;
      const isSameWorkspace = window.storage === this.storage || window.folders.join("\0") === folders.join("\0");
      const isOutdated = isSameWorkspace || !window.folders.some((folder) => existsSync(folder));
      if (isOutdated && !(await isOpen(window))) rmSync(file, { force: true });
    }
  }
}

export interface WindowSearch {
  /** The socket of the window to use. Absent if no window can be used. */
  socket?: string;
  /** For the reply: why no window can be used, or which of several is. */
  message?: string;
  /** The other open windows for the same folder. What they refuse or ask about holds too. */
  otherWindows: Layer[];
  /** What holds while no window answers. */
  withoutWindow: {
    /** Every window that has held the directory. What they refuse or ask about still holds. */
    windows: Layer[];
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

/** The sockets of this version's windows on the workspace with that `storage`. One that was killed may be among them. */
export function socketsOfWorkspace(storage: string): string[] {
  return readAnnouncements()
    .flatMap(({ window }) => (window?.v === BRIDGE_VERSION && window.storage === storage ? window.socket : []))
    .filter((socket) => isPrivateFolder(dirname(socket)) && existsSync(socket));
}

/** Chooses the window that `--window` uses for a directory, and says why where it can use none. */
export async function findWindow(directory: string): Promise<WindowSearch> {
  const path = realPath(directory);
  const known = windowsHolding(path);
  const areOpen = await Promise.all(known.map(isOpen));
  const [window, ...others] = known.filter((_, index) => areOpen[index]);
  const withoutWindow = { windows: known.map(layerOf), folders: foldersForUndo(window ?? known[0]) };
  if (window?.v !== BRIDGE_VERSION)
    return { message: window ? otherVersion(window) : whyNoWindow(known), otherWindows: [], withoutWindow };

  const ofSameFolder = others.filter((other) => depthOf(other, path) === depthOf(window, path));
  const message = `${ofSameFolder.length + 1} VS Code windows have this folder open. Questions appear in the one that was opened last.`;
  return {
    socket: window.socket,
    message: ofSameFolder.length > 0 ? message : undefined,
    // Windows of one workspace read the same settings.
    otherWindows: ofSameFolder.filter(({ storage }) => storage !== window.storage).map(layerOf),
    withoutWindow,
  };
}

function layerOf({ policy: { doubt, ...values } }: AnnouncedWindow): Layer {
  return { trust: "onlyRestricts", values, problems: doubt ? [{ text: doubt, hidesRules: true }] : [] };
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
    "No VS Code window with Bash MCP has this folder open.",
    ...(closed.length > 0 ? ["The `ask` and `deny` rules of the window that had it open still hold."] : []),
    ...(foreign ? [`${JSON.stringify(foreign)} was ignored, since no window of yours wrote it.`] : []),
  ].join(" ");
}
