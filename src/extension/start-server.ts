// Has VS Code start our server, which it otherwise does at the first chat message. Until then it knows none of our tools.
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { VIEW_ID } from "./panel";
import { LABEL } from "./provider";

export const TOOL = "mcp_bash_mcp_bash";
const START_TIMEOUT_MS = 30_000;

/** Resolves once VS Code has our tools. The panel shows progress meanwhile. */
export async function startServer({ extension }: vscode.ExtensionContext): Promise<void> {
  await vscode.window.withProgress({ location: { viewId: VIEW_ID } }, () => requestStart(extension.id));
}

/**
 * In a new window, VS Code ignores the request until it has read our server's definition, and the server's tools reach
 * the extension host a moment after the start. So the request is repeated until the tool is there.
 */
async function requestStart(extensionId: string): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (Date.now() < deadline) {
    // This command is not public API. If it is ever removed, the error below says what to do by hand.
    await vscode.commands
      .executeCommand("workbench.mcp.startServer", `${extensionId}/${LABEL}`, { waitForLiveTools: true })
      .then(undefined, () => {});
    if (vscode.lm.tools.some(({ name }) => name === TOOL)) return;
    await sleep(200);
  }
  throw new Error('VS Code did not start the server. Run "MCP: List Servers", start Bash MCP there, and try again');
}
