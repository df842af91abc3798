// "Try It": one command through VS Code's own MCP client and the real server, with no model and no sign-in.
import * as vscode from "vscode";
import type { Panel } from "./panel";
import { LABEL } from "./provider";

const TOOL = "mcp_bash_mcp_bash";

export async function tryIt(context: vscode.ExtensionContext, panel: Panel): Promise<void> {
  const command = await vscode.window.showInputBox({
    title: "Bash MCP: Try It",
    prompt: "A command to send as an agent would. One that only reads runs at once; this one writes, so you are asked.",
    value: "date > hello.txt && cat hello.txt",
    ignoreFocusOut: true,
  });
  if (!command?.trim()) return;
  await panel.show({ preserveFocus: true });
  // Not public API. If it goes, the check below says what to do by hand.
  const start = vscode.commands.executeCommand("workbench.mcp.startServer", `${context.extension.id}/${LABEL}`, {
    waitForLiveTools: true,
  });
  await start.then(undefined, () => {});
  // The list of tools reaches the extension host a moment after the start.
  for (let tries = 0; !vscode.lm.tools.some(({ name }) => name === TOOL); tries++) {
    if (tries === 50)
      throw new Error('VS Code did not start the server. Run "MCP: List Servers", start Bash MCP there, and try again');
    await new Promise((done) => setTimeout(done, 100));
  }
  try {
    await vscode.lm.invokeTool(TOOL, {
      input: { command, description: "Sent with Try It" },
      toolInvocationToken: undefined,
    });
  } catch (error) {
    if (!(error instanceof Error && error.name === "Canceled")) throw error;
  }
}
