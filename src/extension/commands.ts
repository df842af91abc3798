// The commands of the palette.
import * as vscode from "vscode";
import type { FirstStep } from "../protocol/panel";
import { explainAskOnce } from "./ask-once";
import { connectAgent } from "./connect";
import { newScript } from "./new-script";
import { turnOnSandboxWithDialog } from "./sandbox";
import { openRule } from "./settings/open";
import { tryIt } from "./try-it";
import type { Window } from "./window";

/** An extension cannot ask where the keyboard is, so each key binding passes that as `from`. By default it is Chat. */
function focusQuestion(window: Window, from: unknown): Promise<void> {
  const back = { editor: "workbench.action.focusActiveEditorGroup", terminal: "workbench.action.terminal.focus" };
  window.returnFocusCommand =
    from === "editor" || from === "terminal" ? back[from] : "workbench.action.chat.focusInput";
  return window.panel.focusOldest();
}

/** Asks which chat, if several changed files. */
async function pickChatToReview({ workspace, diffs, panel }: Window): Promise<void> {
  const { chats = [] } = workspace.historyView.read();
  if (chats.length === 0) return void vscode.window.showInformationMessage("No recent chat has changed files.");
  const items = chats.map(({ id, chat, client, commands }) => ({
    id,
    label: chat,
    // A quick pick would draw `$(name)` as an icon.
    description: client?.slice(0, 60).replaceAll("$(", "\\$("),
    detail: `${commands} of its commands changed files`,
  }));
  const picked = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: "Review Changes" });
  if (!picked) return;
  await panel.show({ preserveFocus: true });
  await diffs.reviewChatOf(picked.id);
}

async function clearHistory({ outputTabs, workspace }: Window): Promise<void> {
  const detail = "This also removes the copies of files that Undo needs, so no earlier command can be undone.";
  const question = "Clear the history of this workspace?";
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Clear"))) return;
  outputTabs.clear();
  await workspace.clearHistory();
}

type WindowCommand = (window: Window) => unknown;

/** Ticks one of the first steps once its command has run. */
function asStep(step: FirstStep, run: WindowCommand): WindowCommand {
  return async (window) => {
    await run(window);
    window.firstSteps.markDone(step);
  };
}

const connect = asStep("connectAgent", ({ context, registration }) => connectAgent(context, registration.starter));

/** In an editor with no Chat, a command that is about Chat leads to connecting an agent instead. */
function inChat(run: WindowCommand): WindowCommand {
  return (window) => (window.hasChat ? run(window) : connect(window));
}

/** The commands that need Bash MCP to be on, by their names after `bashMcp.`. */
export const WINDOW_COMMANDS: Record<string, (window: Window, argument: unknown) => unknown> = {
  focusQuestion,
  tryIt,
  turnOnSandbox: ({ sandbox }) => turnOnSandboxWithDialog(sandbox),
  checkSetup: ({ sandbox }) => sandbox.showReport(),
  openChat: inChat(
    asStep("openChat", () => vscode.commands.executeCommand("workbench.action.chat.open", { mode: "Bash" })),
  ),
  reviewChanges: pickChatToReview,
  editRules: asStep("editRules", () => openRule()),
  newScript,
  connectAgent: connect,
  askOnce: inChat(explainAskOnce),
  clearHistory,
};

export function registerCommand(name: string, run: (argument: unknown) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`bashMcp.${name}`, run);
}
