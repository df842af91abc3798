// Notices the protected paths that appear, or that are links and are replaced. No mount can prevent either.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "jsonc-parser";
import { CLOCK_TICK_MS, entriesOf, entryAt } from "../files/disk";
import { isWithinAny } from "../files/path-names";
import type { Limits } from "./workspace-paths";

const MAX_SETTINGS_BYTES = 100_000;

export interface NewPath {
  path: string;
  /** Something else was there before. */
  replaced: boolean;
}

/** A new folder stands for what is in it. */
function changedPaths(before: Limits, after: Limits): NewPath[] {
  if (before === after) return [];
  const writable = after.paths.pathsOf("workspace");
  const changed = [...after.identities].flatMap(([path, identity]) =>
    before.identities.get(path) !== identity && isWithinAny(path, writable) ? path : [],
  );
  return changed
    .filter((path) => !changed.some((folder) => path.startsWith(`${folder}/`)))
    .map((path) => ({ path, replaced: before.identities.has(path) }));
}

/** Whether the path is a `.vscode` folder as "Always allow" makes it: with no settings but ours, and no other file. */
export function holdsOnlyOurSettings({ path }: NewPath): boolean {
  const file = join(path, "settings.json");
  const entry = entryAt(file);
  if (basename(path) !== ".vscode" || !entryAt(path)?.isDirectory() || entriesOf(path).length !== 1) return false;
  if (!entry?.isFile() || entry.size > MAX_SETTINGS_BYTES) return false;
  return Object.keys((parse(readFileSync(file, "utf8")) as object | undefined) ?? {}).every((key) =>
    key.startsWith("bashMcp."),
  );
}

export class NewPaths {
  /** The limits when they were last compared, and when the command before that began. */
  #last?: { limits: Limits; since: number };

  /** Call it when a command starts. Returns what has changed since the one before. */
  betweenCommands(limits: Limits): NewPath[] {
    const last = this.#last;
    this.#last = { limits, since: Date.now() - CLOCK_TICK_MS };
    if (!last) return [];
    // A path that is older has only now been found, or has only now been named in the settings.
    return changedPaths(last.limits, limits).filter(({ path }) => (entryAt(path)?.ctimeMs ?? 0) >= last.since);
  }

  /** What has changed since a command started with the limits `before`. */
  duringCommand(before: Limits, limits: Limits): NewPath[] {
    if (this.#last) this.#last.limits = limits;
    return changedPaths(before, limits);
  }
}
