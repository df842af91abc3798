// What the extension sends the panel to draw, and the intents that come back.
import * as z from "zod";
import type { Changes, Obstacle } from "./changes";
import type { Decided, Ended, Question } from "./events";

/** Times are milliseconds since the epoch, by the extension host's clock. */
interface Card {
  id: string;
  command: string;
  cwd: string;
  /** "Chat 2" */
  chat: string;
}

export type WaitingCard = Question;

export interface RunningCard extends Card {
  startedAt: number;
  lastOutputAt: number;
  lines: string[];
  /** Whether it can continue in the background. */
  detachable: boolean;
}

export interface JobCard extends Card {
  startedAt: number;
  lastLine: string;
  /** An address on this machine that it printed. */
  url?: string;
  /** Whether it has a terminal to open. */
  terminal: boolean;
}

export type UndoState =
  /** It only read, did not run, or changed nothing that a snapshot covers. */
  | { state: "none" }
  | { state: "unavailable"; why: string }
  /** `obstacles` are those of the last attempt, which was refused; `error` is why it failed otherwise. */
  | { state: "ready"; changes: Changes; obstacles: Obstacle[]; error?: string }
  | { state: "working" | "undone"; changes: Changes };

export interface FinishedRow {
  /** Its `chat` is a name to show. On a row of kind `undo` or `redo`, `command` is the one that was reversed. */
  decided: Decided;
  /** Absent if it was denied or withdrawn, or if its end is not known. */
  ended?: Ended;
  undo: UndoState;
}

/** A problem, a tip or an offer. Each button posts `{ type: "notice", id, action }` with its own label. */
export interface Notice {
  id: string;
  level: "info" | "warning" | "error";
  text: string;
  actions: string[];
}

/** Workspace settings that give more, and do not count until they are accepted. */
export interface GrantsCard {
  /** Names this very list, so that a click never accepts a later one. */
  token: string;
  items: { setting: string; value: string; file: string }[];
}

export interface PanelState {
  /** The extension host's time when it sent this, since the window may be on another machine. */
  now: number;
  /** `off` says why nothing can run here. `offers` are `setup` commands that suit the folder. */
  place: { off: string } | { folder: string; shell: string; offers: { found: string; setup: string }[] };
  notices: Notice[];
  grants: GrantsCard | null;
  /** Oldest first. */
  waiting: WaitingCard[];
  running: RunningCard[];
  jobs: JobCard[];
  /** Newest first: the first rows of the `matches` that `query` has among `total` commands. */
  history: { rows: FinishedRow[]; query: string; matches: number; total: number };
}

/**
 * The first `state` after `ready` is whole. Later ones hold `now` and the parts that changed. After `hidden`
 * none comes until the view can be seen again.
 */
export type PanelMessage = { type: "state"; state: Partial<PanelState> } | { type: "focusOldest" } | { type: "hidden" };

const id = z.string();

export const Intent = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["ready", "tryIt", "askOnce", "editRules", "moreHistory", "clearHistory"]) }),
  /** Posted after an answer that followed `focusOldest`. */
  z.object({ type: z.literal("returnFocus") }),
  /** `command` is the user's edit of it. */
  z.object({ type: z.literal("allow"), id, command: z.string().optional() }),
  z.object({
    type: z.literal("alwaysAllow"),
    id,
    patterns: z.array(z.string()),
    scope: z.enum(["chat", "workspace", "user"]),
  }),
  z.object({ type: z.literal("deny"), id, note: z.string().optional() }),
  z.object({
    type: z.enum(["stop", "background", "openOutput", "openTerminal", "openUrl", "copy", "showRule", "askNextTime"]),
    id,
  }),
  z.object({ type: z.literal("diff"), id, key: z.string() }),
  /** Also Redo, which is the undo of an undo. `skip` holds the keys of the unticked files. */
  z.object({ type: z.literal("undo"), id, skip: z.array(z.string()) }),
  z.object({ type: z.literal("search"), query: z.string() }),
  z.object({ type: z.literal("grants"), token: z.string(), accept: z.boolean() }),
  z.object({ type: z.literal("useSetup"), setup: z.string() }),
  z.object({ type: z.literal("notice"), id, action: z.string() }),
]);
export type Intent = z.infer<typeof Intent>;
