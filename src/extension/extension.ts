// The entry point. It turns Bash MCP on or leaves it off, and registers the commands.
import * as vscode from "vscode";
import { registerCommand, WINDOW_COMMANDS } from "./commands";
import { startConnecting } from "./connect";
import { handleIntent } from "./intents";
import { NO_FOLDER, ON_WINDOWS, stayOff } from "./off";
import type { Panel } from "./panel";
import { windowPaths } from "./paths";
import { Window } from "./window";

/** Closed in `deactivate`, because VS Code waits for that, and does not wait for a subscription's `dispose`. */
let openWindow: Window | undefined;

function start(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Panel {
  const { workspaceFile, workspaceFolders: [firstFolder] = [] } = vscode.workspace;
  if (process.platform === "win32") return stayOff(context, ON_WINDOWS, log);
  if (!firstFolder) return stayOff(context, NO_FOLDER, log);

  const window = (openWindow = new Window(context, windowPaths(context, workspaceFile ?? firstFolder.uri), log));
  context.subscriptions.push(
    window.panel.onIntent((intent) => window.attempt(intent.type, () => handleIntent(window, intent))),
    ...Object.entries(WINDOW_COMMANDS).map(([name, run]) =>
      registerCommand(name, (argument) => window.attempt(name, () => run(window, argument))),
    ),
  );
  return window.panel;
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Bash MCP", { log: true });
  const panel = start(context, log);
  context.subscriptions.push(
    log,
    startConnecting(context, log),
    registerCommand("showPanel", () => panel.show({ preserveFocus: false })),
    registerCommand("showLog", () => log.show()),
  );
}

export async function deactivate(): Promise<void> {
  await openWindow?.close();
}
