// The messages at the top of the panel, which are about no one command. Warnings and errors go to the log as well.
import * as vscode from "vscode";
import type { Notice } from "../protocol/panel";

const MAX_NOTICES = 5;
export const CONFIRMATION = "confirmation";

/** A click on an action removes its notice, unless the action has `keepsNotice`. */
export type Actions = Record<string, (() => unknown) & { keepsNotice?: boolean }>;

export class Notices {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange = this.#changed.event;
  readonly #byId = new Map<string, { notice: Notice; actions: Actions }>();

  constructor(private readonly log: vscode.LogOutputChannel) {}

  get all(): Notice[] {
    return [...this.#byId.values()].map(({ notice }) => notice);
  }

  /** Replaces the notice of that `id`. */
  show(id: string, level: Notice["level"], text: string, actions: Actions = {}): void {
    if (this.#byId.get(id)?.notice.text === text) return;
    if (level !== "info") this.log[level === "error" ? "error" : "warn"](text);
    const notice = { id, level, text: text.slice(0, 2000), actions: Object.keys(actions) };
    this.#byId.set(id, { notice, actions });
    for (const old of [...this.#byId.keys()].slice(0, -MAX_NOTICES)) this.#byId.delete(old);
    this.#changed.fire();
  }

  /** Says that something was done. The notice is removed when the next question arrives. */
  confirm(text: string, actions?: Actions): void {
    this.show(CONFIRMATION, "info", text, actions);
  }

  remove(id: string): void {
    const wasShown = this.#byId.delete(id);
    if (wasShown) this.#changed.fire();
  }

  async act(id: string, action?: string): Promise<void> {
    const act = action === undefined ? undefined : this.#byId.get(id)?.actions[action];
    if (!act?.keepsNotice) this.remove(id);
    await act?.();
  }
}
