// Wires one workspace's questions, running commands, history and undo together, and opens, prunes and closes them.
// A window hosts it, and so does a standalone server with --undo.
import { join, resolve } from "node:path";
import { realPath } from "../files/disk";
import { messageOf } from "../files/errors";
import { shortHash } from "../files/hashes";
import { stateFolder } from "../files/own-folders";
import { grantsTrust } from "../policy";
import type { RejectedVersion } from "../protocol/bridge";
import { Undo } from "../undo";
import { socketsOfWorkspace } from "./announcements";
import { Chats } from "./chats";
import { moveFormerStorage } from "./former-storage";
import { History } from "./history";
import { DAY_MS } from "./history-files";
import { HistoryView } from "./history-view";
import { LiveCommands } from "./live-commands";
import { Questions } from "./questions";
import { Reports } from "./reports";
import { UndoActions } from "./undo-actions";
import { UndoRecorder, type UndoSettings } from "./undo-recorder";
import { UndoRows } from "./undo-rows";
import { UndoTool } from "./undo-tool";

/** Old records are pruned a while after the start, when the first commands have had their snapshots, and then daily. */
const FIRST_PRUNE_MS = 60_000;
/** After a reload, the earlier window's process may need this long to end. Only then can its records be finished. */
const SECOND_RECOVERY_MS = 5000;

/** The folder for a workspace's history and undo records. `workspace` is its folder, or its `.code-workspace` file. */
export function storageOf(workspace: string): string {
  return join(stateFolder(), "workspaces", shortHash(realPath(resolve(workspace))));
}

interface WorkspaceOptions {
  /** The folder for the history and the undo records. Other processes may be using it too. See `storageOf`. */
  storage: string;
  /** Where the first release kept them. They are moved from there. */
  formerStorage?: string;
  /** The built file `dist/undo-worker.js`. */
  undoWorker: string;
  /** The settings as they are now. */
  settings: () => UndoSettings & { historyDays: number };
  /** The absolute paths of the files that have unsaved changes in an editor. */
  unsavedFiles?: () => string[];
  /** Tells the user of a fault. It replaces the earlier one with the same `key`, and an empty `text` withdraws that one. */
  onProblem: (key: string, text: string, rejected?: RejectedVersion) => void;
}

export class Workspace {
  readonly commands = new LiveCommands();
  readonly history: History;
  readonly chats: Chats;
  readonly questions: Questions;
  readonly reports: Reports;
  readonly historyView: HistoryView;
  readonly undoActions: UndoActions;
  readonly undoRows: UndoRows;
  readonly undoTool: UndoTool;
  /** Resolves when the history has been read. Nothing may be reported or asked before that. It never rejects. */
  readonly ready: Promise<void>;
  readonly #engine: Undo;
  readonly #recorder: UndoRecorder;
  readonly #recovery = setTimeout(() => void this.#recover(), SECOND_RECOVERY_MS).unref();
  #pruning = setTimeout(() => void this.#prune(), FIRST_PRUNE_MS).unref();
  #isClosed = false;

  constructor(readonly options: WorkspaceOptions) {
    const { storage, undoWorker, settings, unsavedFiles = () => [] } = options;
    const { commands } = this;
    const isActive = (id: string): boolean => !!(commands.find(id) ?? this.questions.find(id));
    const history = (this.history = new History({
      folder: join(storage, "history"),
      days: () => settings().historyDays,
      isActive,
      onError: (error) =>
        options.onProblem("history", `The history could not be saved or read: ${messageOf(error)}. Check the disk.`),
    }));
    const engine = (this.#engine = new Undo({
      worker: undoWorker,
      storage: join(storage, "undo"),
      userChangesFile: join(storage, "user-changes.jsonl"),
      settings: () => ({
        sizeGB: settings().undoSizeGB,
        gitSearch: { searchPath: this.#recorder.startingPath, writable: settings().workspace },
      }),
      onRows: (rows) => void this.ready.then(() => this.#recorder.recordRows(rows)),
      onLeftOut: (paths) => this.historyView.showLeftOut(paths),
    }));
    const recorder = (this.#recorder = new UndoRecorder(engine, history, settings));
    this.chats = new Chats(join(storage, "chats.json"), history);
    this.questions = new Questions(history, this.chats);
    this.reports = new Reports(commands, history, this.chats, recorder);
    this.undoActions = new UndoActions({ engine, history, commands, recorder, unsavedFiles });
    this.undoRows = new UndoRows(engine, history, this.undoActions, settings);
    this.undoTool = new UndoTool(engine, this.undoActions, settings);
    this.historyView = new HistoryView(history, this.undoRows, engine, isActive);
    this.ready = this.#open();
  }

  /** Starts the first snapshot, so that the first command need not wait for it. */
  warm(): void {
    this.#recorder.warm();
  }

  /**
   * The user has saved, made, renamed (both names) or removed these in the editor, or with `isAhead` is about to. Bash
   * MCP's own writes are reported alike. They belong to no command.
   */
  userChanged(paths: string[], isAhead = false): void {
    const { settings, onProblem } = this.options;
    try {
      if (settings().undo) this.#engine.noteUserChanges(paths, isAhead);
      else if (paths.some(grantsTrust)) this.#engine.noteWithoutCopy(paths.filter(grantsTrust), isAhead);
    } catch (error) {
      onProblem("user changes", `Undo may take your edits for a command's: ${messageOf(error)}. Check the disk.`);
    }
  }

  /** Commands that are running stay recorded, and can be undone. */
  async clearHistory(): Promise<void> {
    await this.ready;
    // The engine first finishes the work that it has begun, which can still add rows.
    await this.#engine.clear().finally(() => this.history.clear());
    this.warm();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#pruning);
    clearTimeout(this.#recovery);
    this.reports.abandonAll(socketsOfWorkspace(this.options.storage).length > 1);
    await this.ready;
    await this.#recorder.close();
  }

  async #open(): Promise<void> {
    const { formerStorage, storage, onProblem } = this.options;
    try {
      if (formerStorage) await moveFormerStorage(formerStorage, storage);
    } catch (error) {
      const cause = `could not be moved from ${formerStorage} to ${storage}: ${messageOf(error)}`;
      onProblem("storage", `Earlier history and undo records ${cause}. The next start tries again.`);
    }
    await this.history.load();
    void this.#recover();
  }

  async #recover(): Promise<void> {
    if (!this.options.settings().undo || this.#isClosed) return;
    await this.ready;
    await this.#recorder.catchUp();
  }

  async #prune(): Promise<void> {
    const { historyDays } = this.options.settings();
    this.#pruning = setTimeout(() => void this.#prune(), DAY_MS).unref();
    this.history.prune();
    await this.#engine.prune(historyDays).catch((error) => {
      if (!this.#isClosed) this.options.onProblem("undo", `Old undo records were not removed: ${messageOf(error)}.`);
    });
  }
}
