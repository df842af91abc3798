// What each of the panel's buttons does.
import * as vscode from "vscode";
import type { Intent } from "../protocol/panel";
import { addFolder, allowHost, alwaysAllow, runInSandbox } from "./answers";
import { offerAskOnce } from "./ask-once";
import { reviewChatOf } from "./review";
import { openRule } from "./settings/open";
import type { Window } from "./window";

async function askNextTime({ workspace, settings, notices }: Window, id: string): Promise<void> {
  const { lift, cwd } = workspace.history.find(id)?.decided ?? {};
  if (!lift || !cwd) return;
  await settings.saveRules([lift], "ask", "workspace", cwd);
  notices.confirm(`From now on you are asked about ${lift}.`, { "Edit rules": openRule });
}

function useSetup({ settings, notices }: Window, setup: string): void {
  if (!settings.useSetup(setup)) return;
  notices.confirm("Saved as bashMcp.setup. It holds for new chats, and after a shell is restarted.");
}

export async function handleIntent(window: Window, intent: Intent): Promise<unknown> {
  const { notices } = window;
  const { questions, commands, history, historyView, undoRows } = window.workspace;
  const live = "id" in intent ? commands.find(intent.id) : undefined;
  const entry = "id" in intent ? history.find(intent.id) : undefined;
  switch (intent.type) {
    case "allow":
      questions.answer(intent.id, { decision: "run", command: intent.command });
      return offerAskOnce(window);
    case "alwaysAllow":
      return alwaysAllow(window, intent.id, intent.patterns, intent.scope);
    case "allowHost":
      return allowHost(window, intent.id, intent.scope);
    case "addFolder":
      return addFolder(window, intent.id, intent.folder);
    case "runInSandbox":
      return runInSandbox(window, intent.id);
    case "turnOnSandbox":
      return window.sandbox.turnOn();
    case "deny":
      return questions.answer(intent.id, { decision: "deny", note: intent.note?.trim() || undefined });
    case "stop":
    case "background":
      return live?.peer?.order({ type: intent.type, id: intent.id });
    case "openOutput":
      return window.outputTabs.open(intent.id);
    case "openTerminal":
      return live && window.terminals.open(live);
    case "openUrl":
      return live?.url && vscode.env.openExternal(vscode.Uri.parse(live.url));
    case "copy":
      return entry && vscode.env.clipboard.writeText(entry.decided.command);
    case "showRule":
      return openRule(entry?.decided.rule);
    case "askNextTime":
      return askNextTime(window, intent.id);
    case "diff":
      return window.diffs.openFile(intent.id, intent.key);
    case "review":
      return reviewChatOf(window, intent.id);
    case "undo":
      return undoRows.undo(intent.id, intent);
    case "search":
      return historyView.search(intent.query);
    case "moreHistory":
      return historyView.showMore();
    case "grants":
      return window.settings.answerGrants(intent.token, intent.accept);
    case "useSetup":
      return useSetup(window, intent.setup);
    case "declineSetup":
      return window.settings.declineSetup();
    case "notice":
      return notices.act(intent.id, intent.action);
    case "returnFocus":
      return vscode.commands.executeCommand(window.returnFocusCommand);
    case "tryIt":
    case "openChat":
    case "checkSetup":
    case "askOnce":
    case "connectAgent":
    case "editRules":
    case "clearHistory":
      return vscode.commands.executeCommand(`bashMcp.${intent.type}`);
    case "openFolder":
    case "ready":
      return undefined;
  }
}
