// The stored record of what one command, or one undo, changed. docs/undo.md describes the format.
import * as fs from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { isAbsence } from "../protocol/errors";
import { isWithin } from "./paths";
import { sha256, type Store } from "./store";

const VERSION = 1;

const Mode = z.int().min(0).max(0o7777);
const Path = z.string().refine((path) => path !== "/" && resolve("/", path) === path);

const State = z.discriminatedUnion("type", [
  z.object({ type: z.literal("absent") }),
  z.object({ type: z.literal("file"), mode: Mode, hash: z.string().regex(/^[0-9a-f]{64}$/) }),
  z.object({ type: z.literal("link"), target: z.string() }),
  z.object({ type: z.literal("folder"), mode: Mode }),
]);
export type State = z.infer<typeof State>;

const Entry = z.object({ path: Path, before: State, after: State, doubt: z.string().optional() });
export type Entry = z.infer<typeof Entry>;

const ChangeRecord = z
  .object({ roots: z.array(Path), entries: z.array(Entry), caveats: z.array(z.string()) })
  .refine(({ roots, entries }) =>
    entries.every(({ path }) => roots.some((root) => isWithin(path, root)) && !`${path}/`.includes("/.git/")),
  );
export type ChangeRecord = z.infer<typeof ChangeRecord>;

export function sameState(a: State, b: State): boolean {
  if (a.type === "file" && b.type === "file") return a.hash === b.hash && a.mode === b.mode;
  if (a.type === "link" && b.type === "link") return a.target === b.target;
  if (a.type === "folder" && b.type === "folder") return a.mode === b.mode;
  return a.type === b.type;
}

/** An id comes from another process, so only its hash goes into a path. */
export const recordPath = (store: Store, id: string): string => store.path("records", `${sha256(id)}.json`);

/** Where the record of an undo of `id` waits while that undo is under way. */
export const journalPath = (store: Store, id: string): string => store.path("records", `${sha256(id)}.undoing.json`);

export function saveRecord(store: Store, path: string, record: ChangeRecord): void {
  store.write(path, `${JSON.stringify({ v: VERSION, ...record })}\n`);
}

/** Every version of every stored format starts this way, whatever follows. */
export const isNewer = (text: string): boolean => Number(/^\s*\{\s*"v":\s*(\d+)/.exec(text)?.[1]) > VERSION;

export function loadRecord(
  path: string,
): { record: ChangeRecord; why?: undefined } | { record?: undefined; why: string } {
  try {
    const text = fs.readFileSync(path, "utf8");
    if (isNewer(text)) return { why: "A newer version of Bash MCP recorded these changes. Update to undo them." };
    return { record: ChangeRecord.parse(JSON.parse(text)) };
  } catch (error) {
    if (isAbsence(error)) return { why: "The record of these changes is no longer kept." };
    return { why: "The record of these changes is damaged or cannot be read." };
  }
}
