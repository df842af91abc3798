// Undo and Redo, as the panel, the undo tool and the command line share them.
import { randomUUID } from "node:crypto";
import { isReversal } from "../protocol/row-status";
import { isUndoable } from "../protocol/undo";
import type { Moment, RecordResult, Reversal, ReverseOptions, Target, Undo } from "../undo";
import { hasChanges, isEdits, isUndone, type History, type HistoryEntry } from "./history";
import type { LiveCommands } from "./live-commands";
import type { UndoRecorder } from "./undo-recorder";
import { oneLine } from "./undo-text";

/** What one undo takes back. */
export interface UndoTarget {
  /** The row that was named. */
  entry: HistoryEntry;
  rows: Target;
  kind: "undo" | "redo";
  rewind?: true;
  /** Such as "together with 2 later commands". Absent if none goes back with it. */
  later?: string;
  /** A sentence that names the rows of edits that its jobs ran beside, and that stay. */
  editsBeside?: string;
}

/** What goes back with the row that is named: nothing, the later commands of its chat, or all that has changed since. */
type UndoExtent = "alone" | "andLater" | "rewind";

type Choice = Omit<ReverseOptions, "unsaved" | "jobs">;

const MAX_NAMED_ROWS = 5;

interface UndoActionsOptions {
  engine: Undo;
  history: History;
  commands: LiveCommands;
  recorder: UndoRecorder;
  unsavedFiles: () => string[];
}

export const changedAnything = ({ changes, obstacles, hasOtherPlan }: Reversal): boolean =>
  obstacles.length === 0 && !hasOtherPlan && (changes.total > 0 || !!changes.repositories);

export const momentBefore = ({ decided: { id, at } }: HistoryEntry): Moment => ({ id, at: Date.parse(at) });

const idAndCommand = ({ decided }: HistoryEntry): string => `${decided.id} (\`${oneLine(decided.command, 60)}\`)`;

const cannotBeUndone = (entry: HistoryEntry, why: string): Error =>
  new Error(`${idAndCommand(entry)} cannot be undone. ${oneLine(why)}`);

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

  /** Brings the history up to date with the timeline. */
  async catchUp(): Promise<void> {
    this.options.history.refresh();
    await this.options.recorder.catchUp();
  }

  /** The id of the chat's latest command that has changes left to take back. Throws if there is none. */
  async latestOf(chatId: string): Promise<string> {
    for (const entry of this.#commandsOf(chatId)) {
      const { id } = entry.decided;
      const { changes, why = this.#whyNotFinished(entry) } = await this.read(entry);
      // The model may mean this command, so an earlier one must not be undone in its place.
      if (why ?? (changes && !hasChanges(entry))) throw cannotBeUndone(entry, why ?? (await this.#whyNoChanges(entry)));
      if (!changes || !isUndoable(changes)) continue;
      // What is left of a partly undone command may be unticked, or have been put back by hand.
      const rest = changes.status === "partlyUndone" && (await this.preview({ rows: { ids: [id] } }, {}));
      if (!rest || rest.obstacles.length > 0 || changedAnything(rest)) return id;
    }
    throw new Error("No command of this chat has changes left to undo.");
  }

  /** Rejects, with a sentence that says why, if the rows cannot be undone. */
  async targetOf(id: string, extent: UndoExtent): Promise<UndoTarget> {
    const entry = this.options.history.find(id);
    if (!entry) throw new Error(`No command in this workspace's history has the id ${JSON.stringify(id)}.`);
    if (extent === "rewind") {
      if (entry.changed?.why)
        throw new Error(`There is no snapshot from before ${idAndCommand(entry)}. ${oneLine(entry.changed.why)}`);
      return { entry, rows: { rewindTo: momentBefore(entry) }, kind: "undo", rewind: true };
    }
    if (extent === "andLater" && (isReversal(entry.decided) || isEdits(entry.decided)))
      throw new Error(`${id} is not a command. Only a command can be undone together with the later ones.`);
    const chat = extent === "alone" ? [entry] : this.chatOf(entry);
    const run = chat.slice(chat.indexOf(entry));
    for (const one of run) {
      const why = one.changed?.why ?? this.#whyNotFinished(one);
      if (why) throw cannotBeUndone(one, why);
    }
    const ids = run.filter(hasChanges).map(({ decided }) => decided.id);
    const editsBeside = this.#editsBeside(run);
    if (ids.length === 0)
      throw cannotBeUndone(entry, [await this.#whyNoChanges(entry), editsBeside ?? []].flat().join(" "));
    const count = ids.filter((other) => other !== id).length;
    const later = count > 0 ? `together with ${count} later ${count === 1 ? "command" : "commands"}` : undefined;
    return { entry, rows: { ids }, kind: entry.decided.kind === "undo" ? "redo" : "undo", later, editsBeside };
  }

  preview({ rows }: Pick<UndoTarget, "rows">, choice: Choice): Promise<Reversal> {
    return this.options.engine.preview(rows, this.#withFacts(choice));
  }

  /** For an undo that a server has reported under `undoId`. Any other is refused, so that none happens without a row. */
  async reverse(target: UndoTarget, undoId: string, choice: Choice): Promise<Reversal> {
    const { commands, engine, recorder } = this.options;
    const { reverses, rewind } = commands.find(undoId)?.decided ?? {};
    if (reverses !== target.entry.decided.id || rewind !== target.rewind)
      throw new Error("Nothing was changed: this undo was not reported as allowed. Call it again.");
    const reversal = await engine.reverse(target.rows, undoId, this.#withFacts(choice));
    if (changedAnything(reversal)) recorder.record(undoId, reversal);
    return reversal;
  }

  /** For the panel and the command line. The undo gets a row only if it changed something. */
  async reverseByHand(target: UndoTarget, choice: Choice): Promise<Reversal & { undoId: string }> {
    const { engine, history, recorder } = this.options;
    const [id, began] = [`undo-${randomUUID().slice(0, 13)}`, Date.now()];
    const reversal = await engine.reverse(target.rows, id, this.#withFacts(choice));
    if (changedAnything(reversal)) {
      const { entry, kind, rewind, later, editsBeside } = target;
      const { id: reverses, command, cwd, chat, chatId } = entry.decided;
      const at = new Date().toISOString();
      const about = { id, at, kind, rewind, command, cwd, chat, chatId, reverses, why: later };
      history.add({ type: "decided", ...about, verdict: "allow", by: "user", manual: true, readOnly: false });
      const leftAlone = reversal.leftAlone
        .slice(0, MAX_NAMED_ROWS)
        .map(({ name, why }) => `${name} was left alone. ${why}`);
      const warnings = [...leftAlone, ...(editsBeside ? [editsBeside] : [])];
      const ending = { status: "exited", exitCode: 0, durationMs: Date.now() - began, output: "" } as const;
      history.add({ type: "ended", id, at, ...ending, warnings: warnings.length > 0 ? warnings : undefined });
      recorder.record(id, reversal);
    }
    return { ...reversal, undoId: id };
  }

  #withFacts(choice: Choice): ReverseOptions {
    const { commands, unsavedFiles } = this.options;
    const jobs = commands.all.flatMap(({ decided: { id }, job }) => (job?.leader ? { id, leader: job.leader } : []));
    return { ...choice, unsaved: unsavedFiles(), jobs };
  }

  #editsBeside(run: HistoryEntry[]): string | undefined {
    const { history } = this.options;
    const ids = new Set(run.map(({ decided }) => decided.id));
    const isOfRun = (job: string): boolean => ids.has(job) || ids.has(history.find(job)?.decided.leftBy ?? "");
    const rows = history.newestFirst().filter((row) => hasChanges(row) && row.changed?.jobs?.some(isOfRun));
    const named = rows
      .slice(0, MAX_NAMED_ROWS)
      .map(({ decided, changed }) => `${decided.id} (${oneLine(changed?.summary ?? "", 80)})`);
    if (named.length === 0) return undefined;
    const more = rows.length > named.length ? ` and ${rows.length - named.length} more` : "";
    return `It ran as a job beside these edits, which may be its own or anyone's, and which stay: ${named.join(", ")}${more}.`;
  }

  /** A job can be undone while it runs, since each of its calls has been recorded. */
  #whyNotFinished({ decided }: HistoryEntry): string | undefined {
    const live = this.options.commands.find(decided.id);
    return live && !live.job && !decided.readOnly ? "It is still running." : undefined;
  }

  async #whyNoChanges(entry: HistoryEntry): Promise<string> {
    const { decided, ended } = entry;
    if (decided.verdict === "deny") return "It did not run.";
    if (!ended && !decided.readOnly && !isEdits(decided) && !this.options.commands.find(decided.id))
      return "No change of it is recorded so far, and it may still be running.";
    const { changes } = await this.read(entry);
    return [changes?.onlyRebuilt ?? "It changed nothing that Undo covers.", ...(changes?.caveats ?? [])].join(" ");
  }

  /** Newest first. */
  #commandsOf(chatId: string): HistoryEntry[] {
    return this.options.history
      .newestFirst()
      .filter(({ decided }) => decided.chatId === chatId && !isReversal(decided));
  }
}
