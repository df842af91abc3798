// A test-only extension: the tests' way into the extension host. See driver.ts.
import { connect } from "node:net";
import { join } from "node:path";
import * as vscode from "vscode";
import { createMessageConnection } from "vscode-jsonrpc/node";

export function activate(context: vscode.ExtensionContext) {
  const socket = connect(context.extension.packageJSON.harnessSocket);
  const harness = createMessageConnection(socket, socket);
  context.subscriptions.push(harness);

  harness.onRequest("command", ({ id, args }) => vscode.commands.executeCommand(id, ...args));
  harness.onRequest("setting", ({ key, value }) =>
    vscode.workspace.getConfiguration().update(key, value, vscode.ConfigurationTarget.Global),
  );
  // What desktop VS Code does with --extensionTestsPath, which the browser edition ignores.
  harness.onRequest("runSuite", async ({ file }) => {
    const suite = await import(join(context.extensionPath, file));
    await suite.run();
  });
  harness.listen();
  void harness.sendNotification("ready", { pid: process.pid, hasFolders: !!vscode.workspace.workspaceFolders?.length });
}
