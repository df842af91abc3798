// What each of the panel's buttons does.
import * as vscode from "vscode";
import { messageOf } from "../files/errors";
import type { Question } from "../protocol/events";
import type { Intent } from "../protocol/panel";
import { PERMISSION_KINDS } from "../protocol/permissions";
import { entryOf } from "../settings/merge";
import { wholeAddress } from "../workspace/job-links";
import type { SaveInSettings } from "../workspace/questions";
import type { NewEntry } from "../workspace/settings/store";
import { openRule } from "./settings/open";
import type { Window } from "./window";

export async function handleIntent(window: Window, intent: Intent): Promise<unknown> {
  const { notices } = window;
  const { questions, commands, history, historyView, undoRows } = window.workspace;
  const live = "id" in intent ? commands.find(intent.id) : undefined;
  const entry = "id" in intent ? history.find(intent.id) : undefined;
  switch (intent.type) {
    case "allow":
      return questions.answer(intent.id, { decision: "run", command: intent.command });
    case "permit":
      return permit(window, intent);
    case "runInSandbox":
      return runInSandbox(window, intent.id);
    case "turnOnSandbox":
      return window.sandbox.turnOn();
    case "hideSteps":
      return window.firstSteps.hide();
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
      return live?.url && openInBrowser(await wholeAddress(live, live.url));
    case "copy":
      return entry && vscode.env.clipboard.writeText(entry.decided.command);
    case "showRule":
      return openRule(entry?.decided.rule);
    case "askNextTime":
      return askNextTime(window, intent.id);
    case "diff":
      return window.diffs.open(intent.id, intent.key, intent.upToNow);
    case "review":
      return window.diffs.reviewChatOf(intent.id);
    case "undo":
      return undoRows.undo(intent.id, intent);
    case "planRewind":
      return undoRows.planRewind(intent.id);
    case "cancelRewind":
      return undoRows.cancelRewind();
    case "rewind":
      return undoRows.rewind(intent.id, intent);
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

/**
 * A `Uri` decodes its path and query, and cannot give them back as they were. So VS Code is asked only where the port is
 * forwarded to, and gets the address as text. `openExternal` would forward the forwarded port again.
 */
async function openInBrowser(address: string): Promise<void> {
  const [, origin = "", rest = ""] = /^(\w+:\/\/[^/?#]+)(.*)$/.exec(address) ?? [];
  // VS Code forwards no IPv6 address.
  const asked = vscode.Uri.parse(vscode.env.remoteName ? origin.replace("[::1]", "localhost") : origin);
  const forwarded = await vscode.env.asExternalUri(asked);
  const base = forwarded.with({ query: "", fragment: "" }).toString(true).replace(/\/$/, "");
  await vscode.commands.executeCommand("vscode.open", `${base}/${rest.replace(/^\//, "")}`);
}

/** In a multi-root window, each part of a line goes by the rules of the folder that it runs in. */
function foldersAskedAbout({ reasons, cwd }: Question): string[] {
  const folders = reasons.filter(({ verdict }) => verdict === "ask").map(({ folder }) => folder ?? cwd);
  return folders.length > 0 ? folders : [cwd];
}

async function permit(window: Window, { id, permissions, scope }: Intent & { type: "permit" }): Promise<void> {
  const { workspace, settings, notices } = window;
  const entries = permissions.map((one): NewEntry => [PERMISSION_KINDS[one.kind].setting, entryOf(one)]);
  const save: SaveInSettings = (where, question) => settings.save(entries, where, foldersAskedAbout(question));
  const notSaved = await workspace.questions.permit(id, permissions, scope, save);
  if (!notSaved) return notices.remove("permission");
  const what = PERMISSION_KINDS[permissions[0]?.kind ?? "rule"].noun.toLowerCase();
  const text = `That was allowed once, but its ${what} was not saved. ${notSaved}. Mend that, and choose it again next time.`;
  notices.show("permission", "warning", text, { "Edit rules": openRule });
}

/** It gives no answer, which would let the command run outside. The server judges it again, and runs it inside. */
async function runInSandbox({ workspace: { questions }, sandbox }: Window, id: string): Promise<void> {
  if (!questions.find(id)) return;
  try {
    const problem = await sandbox.turnOn();
    if (problem) questions.showProblem(id, `The sandbox cannot work here, so it was not turned on.\n${problem}`);
  } catch (error) {
    questions.showProblem(id, `The sandbox was not turned on. ${messageOf(error)}.`);
  }
}

async function askNextTime({ workspace, settings, notices }: Window, id: string): Promise<void> {
  const { lift, cwd } = workspace.history.find(id)?.decided ?? {};
  if (!lift || !cwd) return;
  await settings.save([["rules", { pattern: lift, verdict: "ask" }]], "workspace", [cwd]);
  notices.confirm(`From now on you are asked about ${lift}.`, { "Edit rules": openRule });
}

function useSetup({ settings, notices }: Window, setup: string): void {
  const isSaved = settings.useSetup(setup);
  if (isSaved) notices.confirm("Saved as bashMcp.setup. It holds from the next command.");
}
