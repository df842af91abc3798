// Snapshots around commands, and Undo as the panel offers it.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Changes } from "../protocol/changes";
import { messageOf } from "../protocol/errors";
import type { Decided } from "../protocol/events";
import type { UndoState } from "../protocol/panel";
import type { Outcome, Undo } from "../undo";
import { isUndone, type Entry, type History } from "./history";
import type { WindowSettings } from "./settings/window";

const NAMED_FILES = 8;
const CACHED = 500;

type Attempt = "working" | Pick<Extract<UndoState, { state: "ready" }>, "obstacles" | "error">;

function summary({ files, total }: Changes): string {
  const named = files.slice(0, NAMED_FILES);
  const kinds = (["added", "changed", "removed"] as const).flatMap((kind) => {
    const names = named.filter(({ change }) => change === kind).map(({ name }) => name);
    return names.length ? `${kind} ${names.join(", ")}` : [];
  });
  return `${kinds.join("; ")}${total > named.length ? `; and ${total - named.length} more` : ""}`;
}

export class Undoing implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange = this.#changed.event;
  /** The commands between their two snapshots, each with the files that were saved in the editor meanwhile. */
  readonly #open = new Map<string, { saved: string[]; begun: Promise<unknown> }>();
  readonly #outcomes = new Map<string, Outcome | "reading">();
  readonly #attempts = new Map<string, Attempt>();
  /** What the user has undone, and the chats whose model has been told. */
  #news: { note: string; told: Set<string> }[] = [];
  readonly #saves = vscode.workspace.onDidSaveTextDocument(({ uri }) => {
    for (const { saved } of this.#open.values()) saved.push(uri.fsPath);
  });

  constructor(
    private readonly undo: Undo,
    private readonly history: History,
    private readonly settings: WindowSettings,
  ) {}

  warm(): void {
    const { undo, settings } = this.settings.current;
    if (undo) this.undo.warm(settings.policy.workspace);
  }

  /** Resolves to notes for the model. */
  async before({ id, kind, readOnly, chat }: Decided): Promise<string[]> {
    const { undo, settings } = this.settings.current;
    if (!readOnly && kind !== "input") {
      if (undo) this.#open.set(id, { saved: [], begun: this.undo.begin(id, settings.policy.workspace) });
      else this.#record(id, { why: "Undo is turned off in bashMcp.undo." });
      await this.#open.get(id)?.begun;
    }
    return this.#news.filter(({ told }) => !told.has(chat) && told.add(chat)).map(({ note }) => note);
  }

  /** At its end, or when it becomes a job. Resolves to notes for the model. */
  async after(id: string): Promise<string[]> {
    const open = this.#open.get(id);
    if (!open) return [];
    this.#open.delete(id);
    await open.begun;
    const outcome = await this.undo.end(id, open.saved);
    this.#record(id, outcome);
    return outcome.changes?.total ? [`files: ${summary(outcome.changes)}`] : [];
  }

  /** A record that has not been read yet is read now, and `onChange` follows. */
  stateOf(entry: Entry): UndoState {
    const { id } = entry.decided;
    if (!entry.changed) return { state: "none" };
    const outcome = entry.changed.why ? entry.changed : this.#outcomeOf(id);
    if (outcome.why) return { state: "unavailable", why: outcome.why };
    const changes = "changes" in outcome && outcome.changes;
    if (!changes) return { state: "none" };
    const attempt = this.#attempts.get(id) ?? { obstacles: [] };
    if (attempt === "working") return { state: "working", changes };
    return isUndone(entry) ? { state: "undone", changes } : { state: "ready", changes, ...attempt };
  }

  async reverse(entry: Entry, skip: string[]): Promise<void> {
    const { id } = entry.decided;
    if (this.stateOf(entry).state !== "ready") return;
    const show = (attempt: Attempt): void => {
      this.#attempts.set(id, attempt);
      this.#changed.fire();
    };
    show("working");
    const documents = [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments];
    const unsaved = documents.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.fsPath);
    const [undoId, began] = [`undo-${randomUUID()}`, Date.now()];
    try {
      const result = await this.undo.reverse(id, undoId, { skip, unsaved });
      if ("done" in result) this.#recordReversal(entry.decided, undoId, result.done, began);
      show({ obstacles: "obstacles" in result ? result.obstacles : [] });
    } catch (error) {
      show({ obstacles: [], error: messageOf(error) });
    }
  }

  async clear(): Promise<void> {
    this.#outcomes.clear();
    this.#attempts.clear();
    await this.undo.clear();
    this.warm();
  }

  dispose(): void {
    this.#saves.dispose();
  }

  #outcomeOf(id: string): Outcome {
    const known = this.#outcomes.get(id);
    if (known) return known === "reading" ? {} : known;
    this.#outcomes.set(id, "reading");
    void this.undo.changes(id).then((outcome) => {
      this.#outcomes.set(id, outcome);
      this.#changed.fire();
    });
    return {};
  }

  #record(id: string, outcome: Outcome): void {
    const { changes, why } = outcome;
    if (!changes && !why) return;
    if (this.#outcomes.size >= CACHED) this.#outcomes.clear();
    this.#outcomes.set(id, outcome);
    this.history.add({ type: "changed", id, at: new Date().toISOString(), files: changes?.total, why });
  }

  #recordReversal(
    { id: reverses, kind, command, cwd, chat }: Decided,
    id: string,
    changes: Changes,
    began: number,
  ): void {
    const redo = kind === "undo";
    const at = new Date().toISOString();
    const grounds = { verdict: "allow", by: "user", readOnly: false } as const;
    this.history.add({
      type: "decided",
      id,
      at,
      kind: redo ? "redo" : "undo",
      command,
      cwd,
      chat,
      reverses,
      ...grounds,
    });
    this.history.add({
      type: "ended",
      id,
      at,
      status: "exited",
      exitCode: 0,
      durationMs: Date.now() - began,
      output: "",
    });
    this.#record(id, { changes });
    const note = `before this, the user ${redo ? "redid" : "undid"} \`${command.slice(0, 100)}\`: ${summary(changes)}`;
    this.#news = [...this.#news.slice(-2), { note, told: new Set() }];
  }
}
