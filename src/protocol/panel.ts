// What the extension sends the panel to draw, and the intents that come back.
import * as z from "zod";
import type { Answered, Decided, Ended, Question } from "./events";
import type { Changes, LeftAlone, LeftOut, Obstacle } from "./undo";
import { Permission, Scope } from "./verdict";

/** Times are milliseconds since the epoch, by the extension host's clock. */
interface Card {
  id: string;
  command: string;
  cwd: string;
  /** A name to show, such as "Chat 2". */
  chat: string;
  /** The name that a client other than VS Code gave itself. Untrusted text. */
  client?: string;
  /** Present if it runs inside the sandbox. */
  sandbox?: true;
  /** Present if the sandbox is on and it runs outside. */
  leftSandbox?: true;
  startedAt: number;
}

export interface WaitingCard extends Question {
  /** Why the user's last click on this card did not answer it, such as a rule that would not cover the command. */
  problem?: string;
}

export interface RunningCard extends Card {
  lastOutputAt: number;
  lines: string[];
  /** Whether it can continue in the background. */
  detachable: boolean;
  /** True while it has not started, because Undo is taking its first snapshot of the workspace. */
  awaitsSnapshot?: boolean;
}

export interface JobCard extends Card {
  lastLine: string;
  /** An address on this machine that it printed. */
  url?: string;
  /** Whether it has a terminal to open. */
  terminal: boolean;
  /** Present if it stands for the processes that a command left running with `&`: that command's id. */
  leftBy?: string;
}

export type UndoState =
  /** It only read, did not run, or changed nothing that a snapshot covers. */
  | { state: "none" }
  | { state: "unavailable"; why: string }
  | {
      state: "ready";
      changes: Changes;
      /** What refused the last attempt, whether that was Undo or Undo from here. */
      obstacles: Obstacle[];
      /** Why the last attempt failed, if no obstacle refused it. */
      error?: string;
    }
  | { state: "working" | "undone"; changes: Changes };

/** The list that Rewind to here shows before it changes anything. */
export interface RewindState {
  /** What it would do. Absent while that is worked out, or if that failed. */
  planned?: { changes: Changes; leftAlone: LeftAlone[]; plan: string };
  obstacles: Obstacle[];
  isWorking?: boolean;
  error?: string;
}

export interface FinishedRow {
  /** Its `chat` is a name to show. On a row of kind `undo` or `redo`, `command` is the one that was reversed. */
  decided: Decided;
  /** Absent if it was denied or withdrawn, or if its end is not known. */
  ended?: Ended;
  /** What the user said to the permissions that it needed, oldest first. */
  answers?: Answered[];
  undo: UndoState;
  /** How many later commands of its chat have changes that are not undone. If any do, the row offers Undo from here. */
  laterChanges?: number;
  /** Whether the row offers Rewind to here. */
  canRewind?: boolean;
  rewind?: RewindState;
  /** For edits between commands: the commands of the jobs that ran meanwhile. */
  jobs?: string[];
}

/** A chat whose commands changed files, for its Review changes button. */
export interface ChatChanges {
  /** The id of one of its commands, which names the chat in the `review` intent. */
  id: string;
  chat: string;
  client?: string;
  /** How many of its commands changed files. */
  commands: number;
}

/** A problem, a tip or an offer. Each button posts `{ type: "notice", id, action }` with its own label. */
export interface Notice {
  id: string;
  level: "info" | "warning" | "error";
  text: string;
  actions: string[];
}

/** Workspace settings that give the agent more than the user has agreed to, and that wait to be accepted. */
export interface GrantsCard {
  /** Identifies this list of items, so that a click on an old card never accepts a newer list. */
  token: string;
  items: { setting: string; value: string; file: string }[];
  /** The user has the sandbox on, and the workspace's `unlisted` turns it off, or would if it were accepted. */
  turnsSandboxOff?: boolean;
  /** True after "Not now". The card is then one line, from which the user can open it again. */
  postponed?: boolean;
}

/** A `setup` command that suits a file or folder that was `found` in the workspace. */
export interface SetupOffer {
  found: string;
  setup: string;
}

/** Each is the name of an intent, and of the extension's command. */
export type FirstStep = "tryIt" | "turnOnSandbox" | "openChat" | "askOnce" | "connectAgent" | "editRules";

export interface OffEnvironment {
  /** Why nothing can run in this window. */
  off: string;
  /** True if opening a folder would turn Bash MCP on. */
  needsFolder?: boolean;
}

export interface OnEnvironment {
  folder: string;
  shell: string;
  offers: SetupOffer[];
  /** Whether the settings turn the sandbox on. */
  sandbox?: boolean;
  /** Why the sandbox cannot work here, if the last check found that. */
  sandboxProblem?: string;
  /** The first steps that the user has taken. Whether the sandbox is on is not among them. */
  stepsDone?: FirstStep[];
  /** The user has put the first steps away. A panel with no commands shows them all the same. */
  hidesSteps?: boolean;
  /** True in an editor that has an agent of its own in place of VS Code's Chat. */
  withoutChat?: boolean;
}

export interface PanelState {
  /** The extension host's time when it sent this, since the window may be on another machine. */
  now: number;
  environment: OffEnvironment | OnEnvironment;
  notices: Notice[];
  grants: GrantsCard | null;
  /** Oldest first. */
  waiting: WaitingCard[];
  running: RunningCard[];
  jobs: JobCard[];
  history: {
    /** Newest first: the first of the commands that match `query`. */
    rows: FinishedRow[];
    query: string;
    matches: number;
    total: number;
    /** The chats of `rows` that changed files, the latest first. */
    chats?: ChatChanges[];
    /** The first of the paths that Undo does not cover, and how many there are. */
    leftOut?: { paths: LeftOut[]; total: number };
  };
}

/**
 * The first `state` message after the page's `ready` has every part of the state. Later ones have `now` and the parts
 * that changed. After `hidden`, no state is sent until the view can be seen again.
 */
export type PanelMessage = { type: "state"; state: Partial<PanelState> } | { type: "focusOldest" } | { type: "hidden" };

const id = z.string();

export const Intent = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["ready", "moreHistory", "openFolder", "declineSetup", "turnOnSandbox", "hideSteps"]) }),
  /** Each runs the extension's command of that name. */
  z.object({
    type: z.enum(["tryIt", "openChat", "askOnce", "connectAgent", "editRules", "checkSetup", "clearHistory"]),
  }),
  /** Turns the sandbox on, and runs the command of that question in it. */
  z.object({ type: z.literal("runInSandbox"), id }),
  /** Posted after an answer that followed `focusOldest`. */
  z.object({ type: z.literal("returnFocus") }),
  /** `command` is the user's edit of it. */
  z.object({ type: z.literal("allow"), id, command: z.string().optional() }),
  /** `permissions` are among the question's offers, or are rules that the user has edited. */
  z.object({ type: z.literal("permit"), id, permissions: z.array(Permission), scope: Scope }),
  z.object({ type: z.literal("deny"), id, note: z.string().optional() }),
  z.object({
    type: z.enum(["stop", "background", "openOutput", "openTerminal", "openUrl", "copy", "showRule", "askNextTime"]),
    id,
  }),
  /** With `upToNow`, from before that row up to now, as for Rewind's list. */
  z.object({ type: z.literal("diff"), id, key: z.string(), upToNow: z.boolean().optional() }),
  /** Also Redo, which is the undo of an undo. `skip` holds the keys of the unticked files. */
  z.object({ type: z.literal("undo"), id, skip: z.array(z.string()), andLater: z.boolean().optional() }),
  /** Show, or put away, the list of what Rewind to here would change. */
  z.object({ type: z.enum(["planRewind", "cancelRewind"]), id }),
  /** `plan` is that of the list that the user saw. */
  z.object({ type: z.literal("rewind"), id, skip: z.array(z.string()), plan: z.string() }),
  /** Opens all that has changed since the first command of that command's chat. */
  z.object({ type: z.literal("review"), id }),
  z.object({ type: z.literal("search"), query: z.string() }),
  z.object({ type: z.literal("grants"), token: z.string(), accept: z.boolean() }),
  z.object({ type: z.literal("useSetup"), setup: z.string() }),
  /** With no `action`, it is dismissed. */
  z.object({ type: z.literal("notice"), id, action: z.string().optional() }),
]);
export type Intent = z.infer<typeof Intent>;
