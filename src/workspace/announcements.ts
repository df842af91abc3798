// Each window announces itself in a file, by which other agents and the command line find it. The file stays after the
// window has closed, so that the workspace's `ask` and `deny` rules and its storage can be found without the window.
import { existsSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import * as z from "zod";
import { realPath } from "../files/disk";
import { isPrivateFolder, makePrivateFolder, windowsFolder } from "../files/own-folders";
import { readJson, writeJson } from "../files/whole-files";
import { BRIDGE_VERSION } from "../protocol/bridge";
import type { Settings } from "../protocol/settings";
import { Policy } from "../protocol/verdict";
import { isListening } from "./socket";

const AbsolutePath = z.string().refine(isAbsolute);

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
  /** As the window last read it. Rules that cannot be understood may include a `deny`, so everything is asked about. */
  policy: Policy.partial().catch({
    doubt: "the rules of a window for this folder could not be understood, so one may be missing",
  }),
});
export type AnnouncedWindow = z.infer<typeof AnnouncedWindow>;

/** `window` is absent if the file is not the user's own, or is not an announcement. */
export function readAnnouncements(): { file: string; window?: AnnouncedWindow }[] {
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
export async function isOpen({ socket }: AnnouncedWindow): Promise<boolean> {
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
  async update({ policy, historyDays }: Settings): Promise<void> {
    const { socket, storage } = this;
    const folders = policy.windowFolders.map(realPath);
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
