// The commands of the palette.
import * as vscode from "vscode";
import { explainAskOnce } from "./ask-once";
import { newScript } from "./new-script";
import { openRule } from "./settings/open";
import { tryIt } from "./try-it";
import type { Window } from "./window";

/** VS Code cannot tell an extension where the keyboard is, so a key binding says it. Chat is where questions come from. */
function focusQuestion(window: Window, from: unknown): Promise<void> {
  const back = { editor: "workbench.action.focusActiveEditorGroup", terminal: "workbench.action.terminal.focus" };
  window.focusBack = from === "editor" || from === "terminal" ? back[from] : "workbench.action.chat.focusInput";
  return window.panel.focusOldest();
}

/** Those that need Bash MCP to be on, by their names after `bashMcp.`. */
export const WINDOW_COMMANDS: Record<string, (window: Window, argument: unknown) => Promise<void>> = {
  focusQuestion,
  tryIt: ({ context, panel }) => tryIt(context, panel),
  editRules: () => openRule(),
  newScript: ({ context, settings }) => newScript(context, settings),
  askOnce: explainAskOnce,
  clearHistory: (window) => window.clearHistory(),
};

export function register(name: string, run: (argument: unknown) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`bashMcp.${name}`, run);
}
