// "Connect Another Agent". It writes only the launcher, in our own folder, and leaves the agent's files to the user.
import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { messageOf } from "../../files/errors";
import type { ServerStarter } from "../registration";
import { launcherPath, writeLauncher, type LauncherTarget } from "./launcher";
import { agentRecipes, describeRecipe, type AgentRecipe } from "./recipes";

const SCHEME = "bash-mcp-connect";
const OFFERED = "connectOffered";

function targetOf(context: vscode.ExtensionContext): LauncherTarget {
  return { runtime: process.execPath, server: context.asAbsolutePath("dist/server.js") };
}

function recipesOf(context: vscode.ExtensionContext, starter: ServerStarter): AgentRecipe[] {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "/";
  const editor = starter === "chat" ? undefined : { name: vscode.env.appName, hasServer: starter === "cursor" };
  return agentRecipes(launcherPath(context.globalStorageUri.fsPath), folder, editor);
}

/** Call it once, at activation. It points a launcher that was handed out at this version, and serves the pages. */
export function startConnecting(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): vscode.Disposable {
  const launcher = launcherPath(context.globalStorageUri.fsPath);
  try {
    if (existsSync(launcher)) writeLauncher(launcher, targetOf(context));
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
  writeLauncher(launcherPath(context.globalStorageUri.fsPath), targetOf(context));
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
