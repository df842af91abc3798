// Undo and Redo, as the panel, the undo tool and the command line share them.
import { randomUUID } from "node:crypto";
import { isUndoable, type Changes } from "../protocol/undo";
import type { RecordResult, Reversal, Selection, Undo } from "../undo";
import { hasChanges, isReversal, isUndone, type History, type HistoryEntry } from "./history";
import type { LiveCommands } from "./live-commands";
import type { UndoRecorder } from "./undo-recorder";
import { oneLine } from "./undo-text";

/** The commands that one undo takes back. */
export interface UndoTarget {
  /** The command that was named. */
  entry: HistoryEntry;
  /** Its id, and those of the later commands that go back with it. Oldest first. */
  ids: string[];
  kind: "undo" | "redo";
  /** Such as "together with 2 later commands". Absent if none goes back with it. */
  later?: string;
}

/**
 * What goes back with the command that is named: nothing, the job that stands for the processes which it left running
 * with `&`, or all later commands of its chat.
 */
type UndoExtent = "alone" | "withItsProcesses" | "andLater";

interface UndoActionsOptions {
  engine: Undo;
  history: History;
  commands: LiveCommands;
  recorder: UndoRecorder;
  unsavedFiles: () => string[];
}

export const changedAnything = (reversal: Reversal): boolean =>
  "done" in reversal && (reversal.done.total > 0 || !!reversal.done.repositories?.length);

const idAndCommand = ({ decided }: HistoryEntry): string => `${decided.id} (\`${oneLine(decided.command, 60)}\`)`;

const cannotBeUndone = (entry: HistoryEntry, why: string): Error =>
  new Error(`${idAndCommand(entry)} cannot be undone. ${oneLine(why)}`);

/** Whether an undo has taken back all of it but the items that start unticked. */
function isUndoneExceptUnticked({ status, files, total, repositories = [] }: Changes): boolean {
  const left = [...files, ...repositories].filter(({ undone }) => !undone);
  return status === "partlyUndone" && files.length === total && left.every(({ doubt }) => doubt);
}

export class UndoActions {
  constructor(private readonly options: UndoActionsOptions) {}

  /** A command's record, with whether it is undone now. */
  async read(entry: HistoryEntry): Promise<RecordResult> {
    if (!entry.changed || entry.changed.why) return { why: entry.changed?.why };
    const { changes, why } = await this.options.engine.changes(entry.decided.id);
    const wasUndoneByFirstRelease = changes && !changes.status && isUndone(entry);
    return { changes: wasUndoneByFirstRelease ? { ...changes, status: "undone" } : changes, why };
  }

  /** The commands of the same chat as `entry`, without undos and redos. Oldest first. */
  chatOf(entry: HistoryEntry): HistoryEntry[] {
    const { chatId } = entry.decided;
    return chatId === undefined ? [entry] : this.#commandsOf(chatId).reverse();
  }

  /** Brings the history and the undo records up to date, also those of running jobs. */
  async catchUp(): Promise<void> {
    const { history, commands, recorder } = this.options;
    history.refresh();
    await recorder.finishRecords();
    const jobs = commands.all.filter(({ job }) => job);
    for (const { decided } of jobs) await recorder.checkpoint(decided.id);
  }

  /** The id of the chat's latest command that has changes left to take back. Throws if there is none. */
  async latestOf(chatId: string): Promise<string> {
    const commands = this.#commandsOf(chatId);
    for (const [index, entry] of commands.entries()) {
      const { changes, why = this.#whyNotFinished(entry) } = await this.read(entry);
      // The model may mean this command, so an earlier one must not be undone in its place.
      const problem = why ?? (changes && !hasChanges(entry) ? changes.caveats.join(" ") : undefined);
      if (problem) {
        const earlier = commands.slice(index).find((one) => hasChanges(one) && !isUndone(one));
        const hint = earlier ? ` For an earlier command, give its id. The latest is ${idAndCommand(earlier)}.` : "";
        throw cannotBeUndone(entry, problem + hint);
      }
      if (changes && isUndoable(changes) && !isUndoneExceptUnticked(changes))
        return entry.decided.leftBy ?? entry.decided.id;
    }
    const other = this.options.history.newestFirst().find((one) => hasChanges(one) && one.decided.chatId !== chatId);
    const hint = other ? ` For a command of another chat, give its id. The latest is ${idAndCommand(other)}.` : "";
    throw new Error(`No command of this chat has changes left to undo.${hint}`);
  }

  /** Rejects, with a sentence that says why, if the commands cannot be undone. */
  async targetOf(id: string, extent: UndoExtent): Promise<UndoTarget> {
    const entry = this.options.history.find(id);
    if (!entry) throw new Error(`No command in this workspace's history has the id ${JSON.stringify(id)}.`);
    if (extent === "andLater" && isReversal(entry.decided))
      throw new Error(`${id} is an undo or a redo. Only a command can be undone together with the later ones.`);
    const chat = extent === "alone" || isReversal(entry.decided) ? [entry] : this.chatOf(entry);
    const isItsOwn = (one: HistoryEntry): boolean => one === entry || one.decided.leftBy === id;
    const run = chat.slice(chat.indexOf(entry)).filter((one) => extent === "andLater" || isItsOwn(one));
    for (const one of run) {
      const why = one.changed?.why ?? this.#whyNotFinished(one);
      if (why) throw cannotBeUndone(one, why);
    }
    const ids = run.filter(hasChanges).map(({ decided }) => decided.id);
    if (ids.length === 0) throw cannotBeUndone(entry, await this.#whyNoChanges(entry));
    const count = run.filter((one) => hasChanges(one) && !isItsOwn(one)).length;
    const later = count > 0 ? `together with ${count} later ${count === 1 ? "command" : "commands"}` : undefined;
    return { entry, ids, kind: entry.decided.kind === "undo" ? "redo" : "undo", later };
  }

  preview({ ids }: UndoTarget, selection: Selection): Promise<Reversal> {
    return this.options.engine.preview(ids, { ...selection, unsaved: this.options.unsavedFiles() });
  }

  /** For an undo that a server has reported under `undoId`. Any other is refused, so that none happens without a row. */
  async reverse(target: UndoTarget, undoId: string, selection: Selection): Promise<Reversal> {
    if (this.options.commands.find(undoId)?.decided.reverses !== target.entry.decided.id)
      throw new Error("Nothing was changed: this undo was not reported as allowed. Call it again.");
    const reversal = await this.#reverse(target, undoId, selection);
    if ("done" in reversal) this.options.recorder.record(undoId, { changes: reversal.done });
    return reversal;
  }

  /** For the panel and the command line. The undo gets a row only if it changed something. */
  async reverseByHand(target: UndoTarget, selection: Selection): Promise<Reversal & { undoId: string }> {
    const { history, recorder } = this.options;
    const [id, began] = [`undo-${randomUUID().slice(0, 13)}`, Date.now()];
    const reversal = await this.#reverse(target, id, selection);
    if ("done" in reversal && changedAnything(reversal)) {
      const { id: reverses, command, cwd, chat, chatId } = target.entry.decided;
      const at = new Date().toISOString();
      const about = { id, at, kind: target.kind, command, cwd, chat, chatId, reverses, why: target.later };
      history.add({ type: "decided", ...about, verdict: "allow", by: "user", manual: true, readOnly: false });
      history.add({ type: "ended", id, at, status: "exited", exitCode: 0, durationMs: Date.now() - began, output: "" });
      recorder.record(id, { changes: reversal.done });
    }
    return { ...reversal, undoId: id };
  }

  #reverse(target: UndoTarget, undoId: string, selection: Selection): Promise<Reversal> {
    return this.options.engine.reverse(target.ids, undoId, { ...selection, unsaved: this.options.unsavedFiles() });
  }

  /** A job can be undone while it runs, since `catchUp` records what it has done so far. */
  #whyNotFinished({ decided }: HistoryEntry): string | undefined {
    const live = this.options.commands.find(decided.id);
    return live && !live.job && !decided.readOnly ? "It is still running." : undefined;
  }

  async #whyNoChanges(entry: HistoryEntry): Promise<string> {
    const { decided, ended } = entry;
    if (decided.verdict === "deny") return "It did not run.";
    if (!ended && !decided.readOnly) return "No change of it is recorded so far, and it may still be running.";
    const { changes } = await this.read(entry);
    return ["It changed nothing that Undo covers.", ...(changes?.caveats ?? [])].join(" ");
  }

  /** Newest first. */
  #commandsOf(chatId: string): HistoryEntry[] {
    return this.options.history
      .newestFirst()
      .filter(({ decided }) => decided.chatId === chatId && !isReversal(decided));
  }
}
