// The files that the user changes in an editor, or that Bash MCP writes itself. They belong to no command.
//
// The reports go through a file, and not through the worker thread, so that a snapshot sees one that comes while it
// runs, and also one from another window.
import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { CLOCK_TICK_MS, statOf } from "../files/disk";
import { attempt } from "../files/errors";
import { parseJson } from "../files/whole-files";
import { groupBy } from "./lists";
import { linkAndTarget, parents } from "./paths";

const VERSION = 2;
const MAX_BYTES = 2 ** 15;

/** A save is reported before it is made, and after. Formatting the file may take this long in between. */
const MAX_SAVE_MS = 10_000;

/** Version 2 added `isAhead`. */
const Report = z.object({
  v: z.int().max(VERSION),
  at: z.number(),
  paths: z.array(z.string()),
  isAhead: z.boolean().optional(),
});

/** `isAhead` says that the change is about to be made. */
export function reportUserChanges(file: string, paths: string[], isAhead: boolean): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, `${JSON.stringify({ v: VERSION, at: Date.now(), paths, isAhead })}\n`, { mode: 0o600 });
}

/** Only for when no command is active, and every report has had its snapshot. */
export function trimUserChanges(file: string): void {
  const stats = statOf(file);
  if (stats && stats.size > MAX_BYTES && stats.mtimeMs < Date.now() - CLOCK_TICK_MS) rmSync(file, { force: true });
}

/** Returns a test of whether a path's change at a time was reported. Reports long before `since` do not count. */
export function readUserChanges(file: string, since: number): (path: string, changedAt: number) => boolean {
  const lines = attempt(() => readFileSync(file, "utf8").split("\n")) ?? [];
  const reports = lines
    .flatMap((line) => Report.safeParse(parseJson(line)).data ?? [])
    .filter(({ at }) => at > since - MAX_SAVE_MS)
    .flatMap(({ paths, ...report }) => paths.flatMap(linkAndTarget).map((path) => ({ path, ...report })));
  const byPath = groupBy(reports, ({ path }) => path);
  const isReported = (path: string, changedAt: number): boolean => {
    const { at, isAhead } = byPath.get(path)?.at(-1) ?? {};
    const done = byPath.get(path)?.findLast((report) => !report.isAhead);
    if (done && changedAt < done.at + 1) return true;
    return !!at && !!isAhead && changedAt > at - CLOCK_TICK_MS && changedAt < at + MAX_SAVE_MS;
  };
  return (path, changedAt) => byPath.size > 0 && [path, ...parents(path)].some((one) => isReported(one, changedAt));
}
