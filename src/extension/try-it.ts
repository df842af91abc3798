// "Try It": sends one command through the real server, with no model and no sign-in.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { VIEW_ID } from "./panel";
import { serverFile } from "./paths";
import { AS_NODE, LABEL } from "./provider";
import type { Window } from "./window";

const TOOL = "mcp_bash_mcp_bash";
const START_TIMEOUT_MS = 30_000;

export async function tryIt(window: Window): Promise<void> {
  const command = await vscode.window.showInputBox({
    title: "Bash MCP: Try It",
    prompt: "A command to send as an agent would. This one writes a file, which you can then undo.",
    value: "date > hello.txt && cat hello.txt",
    ignoreFocusOut: true,
  });
  if (!command?.trim()) return;
  await window.panel.show({ preserveFocus: true });
  const input = { command, description: "Sent with Try It" };
  await (window.hasChat ? callThroughEditor : callDirectly)(window, input);
}

/** For an editor whose MCP client we cannot call. The server ends with its input, once it has answered. */
async function callDirectly({ context, servers }: Window, input: object): Promise<void> {
  await servers.check();
  const args = [serverFile(context), "--socket", servers.ownSocket];
  const env = { ...process.env, ...AS_NODE };
  const server = spawn(process.execPath, args, { env, stdio: ["pipe", "pipe", "ignore"] });
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "bash", arguments: input } };
  server.stdin.on("error", () => {}).write(`${JSON.stringify(call)}\n`);
  server.stdout.on("data", () => server.stdin.end());
  const [exitCode] = (await once(server, "close")) as [number | null];
  if (exitCode !== 0) throw new Error("the server failed. Run Check Set-up to see why");
}

async function callThroughEditor({ context }: Window, input: object): Promise<void> {
  await vscode.window.withProgress({ location: { viewId: VIEW_ID } }, () => startServer(context.extension.id));
  try {
    await vscode.lm.invokeTool(TOOL, { input, toolInvocationToken: undefined });
  } catch (error) {
    if (!(error instanceof Error && error.name === "Canceled")) throw error;
  }
}

/**
 * In a new window, VS Code ignores the request until it has read our server's definition, and the server's tools reach
 * the extension host a moment after the start. So the request is repeated until the tool is there.
 */
async function startServer(extensionId: string): Promise<void> {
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
