// Takes the user to where a setting is written. No file is changed unless the user asks for that.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../../files/errors";
import type { Rule } from "../../protocol/verdict";
import { editFile, offsetOfRules, withSetting } from "../../settings/edit";
import { readSettingsAt, settingsFileOf } from "../../settings/read";
import { IN_WORKSPACE, windowFileOf } from "../../workspace/settings/layers";
import { showUserSettings, waitUntil } from "./user-file";
import { USER_SETTINGS, windowLayout } from "./window";

async function showAt(document: vscode.TextDocument, position: vscode.Position): Promise<void> {
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(position, position) });
}

/** VS Code shows the copy that it has in memory first, and only then reads what another program has written since. */
async function showCurrentText(uri: vscode.Uri): Promise<vscode.TextDocument> {
  const { document } = await vscode.window.showTextDocument(uri);
  const onDisk = new TextDecoder().decode(await vscode.workspace.fs.readFile(uri));
  const isCurrent = (): boolean =>
    document.isDirty || document.getText().replaceAll("\r", "") === onDisk.replaceAll("\r", "");
  await waitUntil(isCurrent, vscode.workspace.onDidChangeTextDocument);
  return document;
}

/** Opens the file at the rule with that pattern, or at the rules. Returns whether the file has rules. */
async function showRules(uri: vscode.Uri, pattern?: string): Promise<boolean> {
  const document = await showCurrentText(uri);
  const offset = offsetOfRules(document.getText(), uri.fsPath === windowLayout().workspaceFile, pattern);
  await showAt(document, document.positionAt(offset ?? 0));
  return offset !== undefined;
}

/** Adds an empty `bashMcp.rules` in the tab, where the user goes on typing and then saves. */
async function offerToAddRules(uri: vscode.Uri): Promise<void> {
  const [add, user] = ["Add Rules Here", "Open User Settings"];
  const choice = await vscode.window.showInformationMessage("This workspace has no Bash MCP rules yet.", add, user);
  if (choice === user) await showRules(await showUserSettings());
  if (choice !== add || (await showRules(uri))) return;
  const document = await vscode.workspace.openTextDocument(uri);
  const text = document.getText();
  const edit = new vscode.WorkspaceEdit();
  const whole = new vscode.Range(document.positionAt(0), document.positionAt(text.length));
  edit.replace(uri, whole, withSetting(text, ["rules"], {}, uri.fsPath === windowLayout().workspaceFile));
  await vscode.workspace.applyEdit(edit);
  await showRules(uri);
}

/** With no rule, it opens the workspace's rules as a whole. */
export async function openRule(rule?: Rule): Promise<void> {
  if (rule?.origin === "user") return void (await showRules(await showUserSettings(), rule.pattern));
  if (rule && rule.origin !== "workspace") {
    const source = rule.origin === "chat" ? "was for one chat only" : "came from a server's command line";
    return void vscode.window.showInformationMessage(`That rule ${source}, and is in no settings file.`);
  }
  const file = rule?.folder ? settingsFileOf(rule.folder) : windowFileWithRules();
  if (!existsSync(file)) editFile(file, (text) => withSetting(text, ["rules"], {}, false));
  const uri = vscode.Uri.file(file);
  if (await showRules(uri, rule?.pattern)) return;
  offerToAddRules(uri).catch((error: unknown) => {
    void vscode.window.showErrorMessage(`The rules were not added: ${messageOf(error)}.`);
  });
}

/** The first of the window's settings files that has rules, or else the one where they would go. */
function windowFileWithRules(): string {
  const layout = windowLayout();
  const ofFolders = layout.folders.map(settingsFileOf);
  const own = windowFileOf(layout) ?? ofFolders[0] ?? settingsFileOf("/");
  return [own, ...ofFolders].find((file) => readSettingsAt(file, IN_WORKSPACE).values.rules) ?? own;
}

export async function openProblem({ file, line = 1 }: { file: string; line?: number }): Promise<void> {
  if (file !== USER_SETTINGS && !isAbsolute(file)) {
    return vscode.commands.executeCommand("workbench.action.openWorkspaceSettingsFile");
  }
  const uri = file === USER_SETTINGS ? await showUserSettings() : vscode.Uri.file(file);
  await showAt(await showCurrentText(uri), new vscode.Position(line - 1, 0));
}
