// Tells the user's other processes what a server's sandbox is doing, since several servers can share a workspace.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { entriesOf } from "./disk";
import { attempt } from "./errors";
import { runningSandboxesFolder } from "./own-folders";
import { isWithin, pathsOverlap } from "./path-names";
import { readJson, writeJson } from "./whole-files";

const VERSION = 1;

const Activity = z.object({
  /** The folders that its commands can write to. */
  folders: z.array(z.string()),
  /** Whether something has been running inside for a while, as a job or what a command left behind does. */
  runsInside: z.boolean(),
  /** The protected paths that the user has let its running commands change. */
  opens: z.array(z.string()),
});
type Activity = z.infer<typeof Activity>;
const Stored = Activity.extend({ v: z.literal(VERSION) });

/** One sandbox's file, which exists only while there is something to tell. */
export class ActivityFile {
  readonly #path = join(runningSandboxesFolder(), `${process.pid}-${randomUUID()}.json`);
  #written = "";
  hasOpens = false;

  write(activity: Activity): void {
    this.hasOpens = activity.opens.length > 0;
    const text = activity.runsInside || this.hasOpens ? JSON.stringify(activity) : "";
    if (text === this.#written) return;
    this.#written = text;
    attempt(() => (text ? writeJson(this.#path, { v: VERSION, ...activity }) : rmSync(this.#path)));
  }

  /** Whether the user has let a command of another server change the path. */
  isOpenedByOthers(): (path: string) => boolean {
    const opens = readActivities(this.#path).flatMap((one) => one.opens);
    return (path) => opens.some((open) => isWithin(path, open));
  }
}

export function runsInSandbox(folders: string[]): boolean {
  return readActivities().some(
    (one) => one.runsInside && one.folders.some((folder) => folders.some((other) => pathsOverlap(folder, other))),
  );
}

/** Removes the files of processes that have ended. */
function readActivities(except?: string): Activity[] {
  return entriesOf(runningSandboxesFolder()).flatMap(({ name }) => {
    const path = join(runningSandboxesFolder(), name);
    if (path === except || !/^\d+-.*\.json$/.test(name)) return [];
    if (!attempt(() => process.kill(parseInt(name), 0))) rmSync(path, { force: true });
    return Stored.safeParse(readJson(path)).data ?? [];
  });
}
