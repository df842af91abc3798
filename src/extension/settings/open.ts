// Taking the user to where a setting is written.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import type { Rule } from "../../protocol/verdict";
import { folderPaths } from "../place";
import { offsetOf } from "./edit";
import { settingsFileOf, USER_SETTINGS, windowFile } from "./sources";

async function reveal(file: string, position: (document: vscode.TextDocument) => vscode.Position): Promise<void> {
  const document = await vscode.workspace.openTextDocument(file);
  const at = position(document);
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(at, at) });
}

/** VS Code adds the setting to the file if it is not there. */
async function openInEditor(scope: "user" | "workspace"): Promise<void> {
  const command = scope === "user" ? "workbench.action.openSettingsJson" : "workbench.action.openWorkspaceSettingsFile";
  await vscode.commands.executeCommand(command, {
    revealSetting: { key: "bashMcp.rules", edit: scope === "workspace" },
  });
}

/** With no rule, the workspace's rules as a whole. */
export async function openRule(rule?: Rule): Promise<void> {
  if (rule?.origin === "user") return openInEditor("user");
  if (rule && rule.origin !== "workspace") {
    return void vscode.window.showInformationMessage("That rule was for one chat only, and is in no file.");
  }
  const file = rule?.folder ? settingsFileOf(rule.folder) : windowFile();
  if (!rule || !file || !existsSync(file)) return openInEditor("workspace");
  const inWorkspaceFile = !folderPaths().map(settingsFileOf).includes(file);
  await reveal(file, (document) =>
    document.positionAt(offsetOf(document.getText(), ["rules", rule.pattern], inWorkspaceFile)),
  );
}

export function openProblem({ file, line = 1 }: { file: string; line?: number }): Promise<void> {
  if (isAbsolute(file)) return reveal(file, () => new vscode.Position(line - 1, 0));
  return openInEditor(file === USER_SETTINGS ? "user" : "workspace");
}
