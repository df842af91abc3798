// A workspace with no window: for a server with --undo, and for --history, --revert and --rewind.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { realPath } from "../files/disk";
import { messageOf } from "../files/errors";
import type { Event } from "../protocol/events";
import { isReversal } from "../protocol/row-status";
import { forwardUndo, type UndoResult, type UndoService } from "../protocol/undo";
import { windowsHolding } from "./announcements";
import { isEdits, type HistoryEntry } from "./history";
import type { UndoActions, UndoTarget } from "./undo-actions";
import { oneLine, plannedLines } from "./undo-text";
import { describeReversal, type UndoHints } from "./undo-tool";
import { storageOf, Workspace } from "./workspace";

const LISTED_COMMANDS = 50;

export interface StandaloneOptions {
  /** The folders that count as the workspace. The first one names its storage. */
  folders: string[];
  historyDays: number;
  undoSizeGB: number;
  /** The built file `dist/undo-worker.js`. */
  undoWorker: string;
  /** Gets each fault that is about no one command. */
  onProblem: (text: string) => void;
}

export interface StandaloneWorkspace extends UndoService {
  report(event: Event): Promise<string[]>;
  close(): Promise<void>;
}

/** The storage of a window that has had just this folder open, which may be one of several, and the folder's own. */
function storagesOf(folder: string): { storage: string; historyDays?: number }[] {
  const windows = windowsHolding(folder).filter(({ folders }) => folders.includes(realPath(folder)));
  const ofWindows = windows.flatMap(({ storage, historyDays }) => (storage ? { storage, historyDays } : []));
  const all = [...ofWindows, { storage: storageOf(folder) }];
  return all.filter((one) => one === all.find(({ storage }) => storage === one.storage));
}

function openWorkspace(options: StandaloneOptions, found: { storage: string; historyDays?: number }): Workspace {
  const { folders, undoSizeGB, undoWorker, onProblem } = options;
  // A window's history must not be pruned sooner than its user chose.
  const historyDays = Math.max(options.historyDays, found.historyDays ?? 0);
  return new Workspace({
    storage: found.storage,
    undoWorker,
    settings: () => ({ workspace: folders, historyDays, undoSizeGB, undo: true }),
    onProblem: (_, text) => text && onProblem(text),
  });
}

/** Its first snapshot starts at once. */
export function openStandalone(options: StandaloneOptions): StandaloneWorkspace {
  const [folder = "."] = options.folders;
  const workspace = openWorkspace(options, storagesOf(folder)[0] ?? { storage: storageOf(folder) });
  const { ready, undoTool } = workspace;
  workspace.warm();
  return {
    report: (event) => ready.then(() => workspace.reports.add(event)),
    ...forwardUndo((method, request) => ready.then((): Promise<unknown> => undoTool[method](request))),
    close: () => ready.then(() => workspace.close()),
  };
}

/** Gives `use` the workspaces that have a history for the first folder, or else for the nearest folder above it. */
async function withStored<T>(options: StandaloneOptions, use: (workspaces: Workspace[]) => Promise<T>): Promise<T> {
  let folder = realPath(options.folders[0] ?? ".");
  const stored = (): ReturnType<typeof storagesOf> => storagesOf(folder).filter(({ storage }) => existsSync(storage));
  while (stored().length === 0 && folder !== dirname(folder)) folder = dirname(folder);
  const workspaces = stored().map((found) => openWorkspace(options, found));
  try {
    for (const workspace of workspaces) await workspace.ready.then(() => workspace.undoActions.catchUp());
    return await use(workspaces);
  } finally {
    for (const workspace of workspaces) await workspace.close();
  }
}

/** For --history: the latest commands that ran, oldest first, a line each. Empty if there are none. */
export function listHistory(options: StandaloneOptions): Promise<string[]> {
  return withStored(options, (workspaces) => {
    const ran = workspaces.flatMap((workspace) =>
      workspace.history
        .newestFirst()
        .filter(({ decided, changed }) => decided.verdict === "allow" && (changed || !isEdits(decided)))
        .reverse()
        .map((entry) => ({ workspace, entry })),
    );
    ran.sort((a, b) => Date.parse(a.entry.decided.at) - Date.parse(b.entry.decided.at));
    return Promise.all(ran.slice(-LISTED_COMMANDS).map(({ workspace, entry }) => historyLine(workspace, entry)));
  });
}

async function historyLine(workspace: Workspace, entry: HistoryEntry): Promise<string> {
  const { id, at, kind, rewind, command } = entry.decided;
  const { changes, why } = await workspace.undoActions.read(entry);
  const status =
    changes?.status && { undone: "undone", partlyUndone: "partly undone", redone: "redone" }[changes.status];
  const changed = why
    ? "no undo"
    : changes
      ? oneLine(changes.summary) || "only what Undo does not cover"
      : "no changes";
  const what = status ? `${changed} (${status})` : changed;
  const text = isReversal(entry.decided) ? `${rewind ? "rewind to before" : `${kind} of`}: ${command}` : command;
  return [oneLine(id), localTime(at), what, oneLine(text, 200)].join("  ");
}

/** Such as "2026-01-31 14:05:09". */
function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

const hintsFor = (id: string): UndoHints => ({
  others: "To undo only the other files, use the panel or the undo tool.",
  rewind: `To take back the later changes too: --rewind ${id}`,
  leftAlone: "To undo one of these as well, use the panel.",
});

function withRow(
  options: StandaloneOptions,
  id: string,
  use: (actions: UndoActions) => Promise<UndoResult>,
): Promise<UndoResult> {
  return withStored(options, async (workspaces) => {
    const actions = workspaces.find(({ history }) => history.find(id))?.undoActions;
    return actions
      ? use(actions)
      : { done: false, text: `No command here has the id ${JSON.stringify(id)}. See --history.` };
  }).catch((error: unknown) => ({ done: false, text: messageOf(error) }));
}

async function carryOut(actions: UndoActions, target: UndoTarget, plan?: string): Promise<UndoResult> {
  const reversal = await actions.reverseByHand(target, { plan });
  const { done, text } = describeReversal(target, reversal, hintsFor(target.entry.decided.id));
  return { done, text: done ? `${text}\nTo take this back: --revert ${reversal.undoId}` : text };
}

/** For --revert. `text` is for the user, and names the files that refused the undo. */
export function revert(options: StandaloneOptions, id: string): Promise<UndoResult> {
  return withRow(options, id, async (actions) => carryOut(actions, await actions.targetOf(id, "alone")));
}

/** For --rewind. `confirm` gets the list of what would change. */
export function rewind(
  options: StandaloneOptions,
  id: string,
  confirm: (list: string) => Promise<boolean>,
): Promise<UndoResult> {
  return withRow(options, id, async (actions) => {
    const target = await actions.targetOf(id, "rewind");
    const planned = await actions.preview(target, {});
    const result = describeReversal(target, planned, hintsFor(id));
    if (!result.done) return result;
    const lines = [
      ...plannedLines(planned.changes, planned.leftAlone),
      ...planned.changes.caveats.map((one) => oneLine(one)),
    ];
    const isConfirmed = await confirm(lines.join("\n"));
    return isConfirmed ? carryOut(actions, target, planned.plan) : { done: false, text: "Nothing was changed." };
  });
}
