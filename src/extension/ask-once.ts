// "Stop Chat asking twice".
import * as vscode from "vscode";
import { startServer } from "./start-server";
import type { Window } from "./window";

const PICKER = "workbench.action.chat.editToolApproval";
const BY_HAND =
  'The next time Chat asks, open the menu beside its Allow button and choose "Always Allow Tools from Bash MCP".';

/** Chat asks about each MCP tool itself, so a new user is asked twice. Only the user can turn that off. */
export async function explainAskOnce({ context, firstSteps }: Window): Promise<void> {
  // The picker is not public API, so the explanation must do without it.
  const hasPicker = (await vscode.commands.getCommands()).includes(PICKER);
  const inPicker = ' Or open the tool approvals now, and under Bash MCP tick "Run any tool without approval".';
  const detail = `${BY_HAND}${hasPicker ? inPicker : ""}\n\nYour rules and the Bash MCP panel then decide what runs. Other tools ask as before.`;
  const buttons = hasPicker ? ["Open Tool Approvals"] : [];
  const opens = await vscode.window.showInformationMessage(
    "Stop Chat asking twice",
    { modal: true, detail },
    ...buttons,
  );
  if (opens || !hasPicker) firstSteps.markDone("askOnce");
  if (!opens) return;
  // The picker lists the tools that VS Code knows, and does not open if there are none.
  await startServer(context);
  await vscode.commands.executeCommand(PICKER, "profile");
}
