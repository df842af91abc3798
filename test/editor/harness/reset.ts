// The steps that take a window back to how it was before a test, with the means that a user has.
import type { Editor } from "./editor";
import { eventually } from "./waiting";

/** Stops the server that VS Code started, and with it its shells, jobs and questions. */
export function stopServer(editor: Editor) {
  return editor.command("workbench.mcp.stopServer", "bash-mcp.vscode-bash-mcp/Bash MCP");
}

export async function closeEverything(editor: Editor) {
  for (const command of [
    "workbench.action.closeQuickOpen",
    // Closing a tab with unsaved changes would ask.
    "workbench.action.files.saveAll",
    "workbench.action.closeAllEditors",
    "workbench.action.terminal.killAll",
    "workbench.action.closePanel",
    "notifications.clearAll",
  ])
    await editor.command(command);
}

/** Clears the history and dismisses the notices, once the cards have gone. */
export async function emptyPanel(editor: Editor) {
  const { panel } = editor;
  await editor.showPanel();
  await panel.getByRole("article").first().waitFor({ state: "hidden" });
  const search = panel.getByRole("searchbox");
  // The last test's work can still add a row, such as one of edits.
  await eventually("the history to be empty", async () => {
    if (await search.isVisible()) {
      await search.fill("");
      await Promise.all([
        editor.command("bashMcp.clearHistory"),
        editor.dialog.getByRole("button", { name: "Clear" }).click(),
      ]);
    }
    await panel.getByText("No commands yet").waitFor({ timeout: 5000 });
    return true;
  });
  const dismiss = panel.getByRole("button", { name: "Dismiss" });
  await eventually("the notices to go", () =>
    dismiss.evaluateAll((all: HTMLElement[]) => all.map((button) => button.click()).length === 0),
  );
}
