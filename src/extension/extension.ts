// The entry point. It turns Bash MCP on or leaves it off, and registers the commands.
import * as vscode from "vscode";
import type { OffEnvironment } from "../protocol/panel";
import { registerCommand, WINDOW_COMMANDS } from "./commands";
import { startConnecting } from "./connect";
import { handleIntent } from "./intents";
import { Panel } from "./panel";
import { windowPaths } from "./paths";
import { Registration } from "./registration";
import { Window } from "./window";

// An untrusted or virtual workspace needs no reason here: VS Code does not activate the extension in one.
const ON_WINDOWS: OffEnvironment = {
  off: 'Bash MCP needs Linux or macOS. On Windows, run "WSL: Reopen Folder in WSL" and install it there.',
};
const NO_FOLDER: OffEnvironment = {
  off: "Bash MCP is off, since commands need a folder to run in. Open a folder to turn it on.",
  needsFolder: true,
};

/** Closed in `deactivate`, because VS Code waits for that, and does not wait for a subscription's `dispose`. */
let openWindow: Window | undefined;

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

/** The panel and every command then say why Bash MCP is off. */
function stayOff(context: vscode.ExtensionContext, environment: OffEnvironment, log: vscode.LogOutputChannel): Panel {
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
    const buttons = environment.needsFolder ? ["Open Folder"] : [];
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
