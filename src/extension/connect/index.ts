// "Connect Another Agent". It writes only the launcher, in our own folder, and leaves the agent's files to the user.
import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { messageOf } from "../../files/errors";
import { firstFolder, serverFile } from "../paths";
import type { ServerStarter } from "../registration";
import { launcherPath, writeLauncher } from "./launcher";
import { agentRecipes, describeRecipe, type AgentRecipe } from "./recipes";

const SCHEME = "bash-mcp-connect";
const OFFERED = "connectOffered";

const launcherOf = (context: vscode.ExtensionContext): string => launcherPath(context.globalStorageUri.fsPath);

function updateLauncher(context: vscode.ExtensionContext): void {
  writeLauncher(launcherOf(context), { runtime: process.execPath, server: serverFile(context) });
}

function recipesOf(context: vscode.ExtensionContext, starter: ServerStarter): AgentRecipe[] {
  const editor = starter === "chat" ? undefined : { name: vscode.env.appName, hasServer: starter === "cursor" };
  return agentRecipes(launcherOf(context), firstFolder(), editor);
}

/** Call it once, at activation. It points a launcher that was handed out at this version, and serves the pages. */
export function startConnecting(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): vscode.Disposable {
  try {
    if (existsSync(launcherOf(context))) updateLauncher(context);
  } catch (error) {
    log.warn(`The launcher for other agents could not be updated: ${messageOf(error)}`);
  }
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent({ query, fragment }) {
      const starter = fragment === "cursor" || fragment === "none" ? fragment : "chat";
      const recipe = recipesOf(context, starter).find(({ name }) => name === query);
      return recipe && describeRecipe(recipe);
    },
  });
}

export async function connectAgent(context: vscode.ExtensionContext, starter: ServerStarter): Promise<void> {
  const name = await vscode.window.showQuickPick(
    recipesOf(context, starter).map(({ name }) => name),
    { title: "Bash MCP: Connect Another Agent", placeHolder: "Which agent should use this window's rules and panel?" },
  );
  if (!name) return;
  updateLauncher(context);
  const page = vscode.Uri.from({ scheme: SCHEME, path: `/Connect ${name}.md`, query: name, fragment: starter });
  await vscode.window.showTextDocument(page, { preview: false });
}

/** In an editor with no Chat, changes the walkthrough's steps, and says once what is left for the user to do. */
export function offerToConnect({ globalState }: vscode.ExtensionContext, starter: ServerStarter): void {
  if (starter === "chat") return;
  void vscode.commands.executeCommand("setContext", "bashMcp.withoutChat", true);
  if (globalState.get(OFFERED) === starter) return;
  void globalState.update(OFFERED, starter);
  const message =
    starter === "cursor"
      ? "Bash MCP is among Cursor's MCP servers. Your rules bind every command once Cursor's own shell is turned off."
      : `${vscode.env.appName} may not give Bash MCP to its agent by itself. Adding it takes one entry in a file.`;
  void vscode.window
    .showInformationMessage(message, "Connect Your Agent")
    .then((picked) => picked && vscode.commands.executeCommand("bashMcp.connectAgent"));
}
