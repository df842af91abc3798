// The entry point, which only wires.
import * as vscode from "vscode";
import { messageOf } from "../protocol/errors";
import { register, WINDOW_COMMANDS } from "./commands";
import { obey } from "./intents";
import { Panel } from "./panel";
import { placeOf, type Place } from "./place";
import { Window } from "./window";

/** VS Code waits for `deactivate`, and not for what a subscription's `dispose` begins. */
let open: Window | undefined;

function turnOn(context: vscode.ExtensionContext, place: Place, log: vscode.LogOutputChannel): Panel {
  const window = (open = new Window(context, place, log));
  // In the panel, where it stays text: a notification would make links of a file's name.
  const fail = (error: unknown): void => {
    window.notices.show("failure", "error", `That did not work: ${messageOf(error)}`, { "Show log": () => log.show() });
    void window.panel.show({ preserveFocus: true });
  };
  context.subscriptions.push(
    window.panel.onIntent((intent) => obey(window, intent).catch(fail)),
    ...Object.entries(WINDOW_COMMANDS).map(([name, run]) => register(name, (given) => run(window, given).catch(fail))),
  );
  return window.panel;
}

function stayOff(context: vscode.ExtensionContext, off: string, log: vscode.LogOutputChannel): Panel {
  log.info(off);
  const none = (): [] => [];
  const panel = new Panel(context.extensionUri, {
    ...{ place: () => ({ off }), grants: () => null, notices: none, waiting: none, running: none, jobs: none },
    history: () => ({ rows: [], query: "", matches: 0, total: 0 }),
  });
  const tell = (): void => void vscode.window.showInformationMessage(off);
  context.subscriptions.push(panel, ...Object.keys(WINDOW_COMMANDS).map((name) => register(name, tell)));
  context.subscriptions.push(
    vscode.lm.registerMcpServerDefinitionProvider("bashMcp", { provideMcpServerDefinitions: none }),
  );
  return panel;
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Bash MCP", { log: true });
  const place = placeOf(context);
  const panel = "off" in place ? stayOff(context, place.off, log) : turnOn(context, place, log);
  context.subscriptions.push(
    log,
    register("showPanel", () => panel.show({ preserveFocus: false })),
    register("showLog", () => log.show()),
  );
}

export async function deactivate(): Promise<void> {
  await open?.close();
}
