// The commands of the palette.
import * as vscode from "vscode";
import { explainAskOnce, tryIt } from "./chat";
import { connectAgent } from "./connect";
import { newScript } from "./new-script";
import { pickChatToReview } from "./review";
import { turnOnSandboxWithDialog } from "./sandbox";
import { openRule } from "./settings/open";
import type { Window } from "./window";

/** An extension cannot ask where the keyboard is, so each key binding passes that as `from`. By default it is Chat. */
function focusQuestion(window: Window, from: unknown): Promise<void> {
  const back = { editor: "workbench.action.focusActiveEditorGroup", terminal: "workbench.action.terminal.focus" };
  window.returnFocusCommand =
    from === "editor" || from === "terminal" ? back[from] : "workbench.action.chat.focusInput";
  return window.panel.focusOldest();
}

const connect = ({ context, registration }: Window): Promise<void> => connectAgent(context, registration.starter);

/** In an editor with no Chat, a command that is about Chat leads to connecting an agent instead. */
function inChat(run: () => unknown): (window: Window) => unknown {
  return (window) => (window.hasChat ? run() : connect(window));
}

/** The commands that need Bash MCP to be on, by their names after `bashMcp.`. */
export const WINDOW_COMMANDS: Record<string, (window: Window, argument: unknown) => unknown> = {
  focusQuestion,
  tryIt,
  turnOnSandbox: ({ sandbox }) => turnOnSandboxWithDialog(sandbox),
  checkSetup: ({ sandbox }) => sandbox.showReport(),
  openChat: inChat(() => vscode.commands.executeCommand("workbench.action.chat.open", { mode: "Bash" })),
  reviewChanges: pickChatToReview,
  editRules: () => openRule(),
  newScript,
  connectAgent: connect,
  askOnce: inChat(explainAskOnce),
  clearHistory: (window) => window.clearHistory(),
};

export function registerCommand(name: string, run: (argument: unknown) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`bashMcp.${name}`, run);
}
