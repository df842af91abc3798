// "Try It": sends one command through the real server, with no model and no sign-in.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as vscode from "vscode";
import { serverFile } from "./paths";
import { AS_NODE } from "./provider";
import { startServer, TOOL } from "./start-server";
import type { Window } from "./window";

export async function tryIt(window: Window): Promise<void> {
  const command = await vscode.window.showInputBox({
    title: "Bash MCP: Try It",
    prompt: "A command to send as an agent would. This one writes a file, which you can then undo.",
    value: "date > hello.txt && cat hello.txt",
    ignoreFocusOut: true,
  });
  if (!command?.trim()) return;
  window.firstSteps.markDone("tryIt");
  await window.panel.show({ preserveFocus: true });
  await (window.hasChat ? callThroughEditor : callDirectly)(window, { command });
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
  await startServer(context);
  try {
    await vscode.lm.invokeTool(TOOL, { input, toolInvocationToken: undefined });
  } catch (error) {
    if (!(error instanceof Error && error.name === "Canceled")) throw error;
  }
}
