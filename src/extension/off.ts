// A window in which Bash MCP is off. The panel and every command say why.
import * as vscode from "vscode";
import type { OffEnvironment } from "../protocol/panel";
import { registerCommand, WINDOW_COMMANDS } from "./commands";
import { Panel } from "./panel";
import { Registration } from "./registration";

const OPEN_FOLDER = "Open Folder";

// An untrusted or virtual workspace needs no reason here: VS Code does not activate the extension in one.
export const ON_WINDOWS: OffEnvironment = {
  off: 'Bash MCP needs Linux or macOS. On Windows, run "WSL: Reopen Folder in WSL" and install it there.',
};
export const NO_FOLDER: OffEnvironment = {
  off: "Bash MCP is off, since commands need a folder to run in. Open a folder to turn it on.",
  needsFolder: true,
};

export function stayOff(
  context: vscode.ExtensionContext,
  environment: OffEnvironment,
  log: vscode.LogOutputChannel,
): Panel {
  const none = (): [] => [];
  const panel = new Panel(context.extensionUri, {
    environment: () => environment,
    grants: () => null,
    notices: none,
    waiting: none,
    running: none,
    jobs: none,
    history: () => ({ rows: [], query: "", matches: 0, total: 0 }),
  });
  const openFolder = (): unknown => vscode.commands.executeCommand("vscode.openFolder");
  const sayWhy = (): void => {
    const buttons = environment.needsFolder ? [OPEN_FOLDER] : [];
    void vscode.window.showInformationMessage(environment.off, ...buttons).then((picked) => picked && openFolder());
  };
  context.subscriptions.push(
    panel,
    panel.onIntent(({ type }) => type === "openFolder" && openFolder()),
    ...Object.keys(WINDOW_COMMANDS).map((name) => registerCommand(name, sayWhy)),
    new Registration({ provideMcpServerDefinitions: none, serversForCursor: none }, log),
  );
  return panel;
}
