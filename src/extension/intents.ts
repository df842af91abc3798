// What each of the panel's buttons does.
import * as vscode from "vscode";
import { patternProblem } from "../policy";
import { messageOf } from "../protocol/errors";
import type { Intent } from "../protocol/panel";
import { offerAskOnce } from "./ask-once";
import { offersFor } from "./settings/offers";
import { openRule } from "./settings/open";
import type { Window } from "./window";

async function alwaysAllow(window: Window, intent: Extract<Intent, { type: "alwaysAllow" }>): Promise<void> {
  const { questions, settings, notices } = window;
  const { id, scope } = intent;
  const question = questions.find(id);
  if (!question) return;
  const patterns = intent.patterns.map((pattern) => pattern.trim()).filter(Boolean);
  let chatRules: string[] | undefined;
  try {
    const unfit = patterns.find(patternProblem);
    if (unfit) throw new Error(`${JSON.stringify(unfit)}: ${patternProblem(unfit)}`);
    if (scope === "chat") chatRules = patterns;
    else await settings.saveRules(patterns, "allow", scope, question.reasons[0]?.folder ?? question.cwd);
    notices.remove("rule");
  } catch (error) {
    const text = `The command ran once, but its rule was not saved. ${messageOf(error)}. Mend that, and choose Always allow next time.`;
    notices.show("rule", "warning", text, { "Edit rules": openRule });
  }
  questions.answer(id, { decision: "run", chatRules });
}

async function askNextTime({ history, settings, notices }: Window, id: string): Promise<void> {
  const { lift, cwd } = history.find(id)?.decided ?? {};
  if (!lift || !cwd) return;
  await settings.saveRules([lift], "ask", "workspace", cwd);
  notices.confirm(`From now on you are asked about ${lift}.`, { "Edit rules": openRule });
}

function useSetup({ settings, notices }: Window, setup: string): void {
  const current = settings.current.settings;
  if (!offersFor(current).some((offer) => offer.setup === setup)) return;
  settings.saveSetup([current.setup, setup].filter(Boolean).join("\n"));
  notices.confirm("Saved as bashMcp.setup. It holds for new chats, and after a shell is restarted.");
}

export async function obey(window: Window, intent: Intent): Promise<unknown> {
  const { context, questions, activity, history, historyView, panel, undoing, documents, notices } = window;
  const live = "id" in intent ? activity.find(intent.id) : undefined;
  const entry = "id" in intent ? history.find(intent.id) : undefined;
  switch (intent.type) {
    case "allow":
      questions.answer(intent.id, { decision: "run", command: intent.command });
      return offerAskOnce(context, notices);
    case "alwaysAllow":
      await alwaysAllow(window, intent);
      return offerAskOnce(context, notices);
    case "deny":
      return questions.answer(intent.id, { decision: "deny", note: intent.note?.trim() || undefined });
    case "stop":
    case "background":
      return live?.peer.order({ type: intent.type, id: intent.id });
    case "openOutput":
      return documents.openOutput(intent.id);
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
      return documents.openDiff(intent.id, intent.key);
    case "undo":
      return entry && undoing.reverse(entry, intent.skip);
    case "search":
      historyView.search(intent.query);
      return panel.redraw("history");
    case "moreHistory":
      historyView.showMore();
      return panel.redraw("history");
    case "grants":
      return window.settings.answerGrants(intent.token, intent.accept);
    case "useSetup":
      return useSetup(window, intent.setup);
    case "notice":
      return notices.act(intent.id, intent.action);
    case "returnFocus":
      return vscode.commands.executeCommand(window.focusBack);
    case "tryIt":
    case "askOnce":
    case "editRules":
    case "clearHistory":
      return vscode.commands.executeCommand(`bashMcp.${intent.type}`);
    case "ready":
      return undefined;
  }
}
