// Gives the Bash agent the tools of hosted scripts.
//
// An agent's file lists the MCP servers that it may use, by label, and each script is a server of its own. VS Code has no
// stable API with which to provide an agent, so the labels are added to the installed file. All windows share that
// file, so labels are only ever added: VS Code ignores one that matches no server. An update starts from a clean file.
import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { replaceFile } from "../../files/whole-files";

/** The agent's `when` in the manifest is always true, but names this key. VS Code rereads the file when it changes. */
const REVISION_KEY = "bashMcp.agentRevision";

export async function offerToBashAgent(context: vscode.ExtensionContext, labels: string[]): Promise<void> {
  // Under the debugger the installed file is the checkout's own.
  if (labels.length === 0 || context.extensionMode === vscode.ExtensionMode.Development) return;
  const file = context.asAbsolutePath("media/bash.agent.md");
  const text = readFileSync(file, "utf8");
  const missing = labels
    // A label comes from a file's name, and must not be able to end its quotes.
    .filter((label) => !/['"\\\p{C}]/u.test(label))
    .map((label) => `'${label.toLowerCase().replace(/\s+/g, "-")}/*'`)
    .filter((reference) => !text.includes(reference));
  if (missing.length > 0) {
    replaceFile(
      file,
      text.replace(/^(tools: \[.*)\]$/m, (_, start: string) => `${start}, ${missing.join(", ")}]`),
    );
  }
  await vscode.commands.executeCommand("setContext", REVISION_KEY, labels.join("/"));
}
