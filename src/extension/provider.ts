// Tells VS Code how to start our servers. A changed definition would stop a server and its shells, so none holds a setting.
import { parse } from "node:path";
import * as vscode from "vscode";
import { version } from "../../package.json";
import { folderPaths, type Place } from "./place";
import type { WindowSettings } from "./settings/window";
import type { Listener } from "./socket";

export const LABEL = "Bash MCP";

export function provideServers(
  context: vscode.ExtensionContext,
  place: Place,
  settings: WindowSettings,
  listener: Listener,
): vscode.Disposable {
  const server = context.asAbsolutePath("dist/server.js");
  const scripts = (): string[] => [...new Set(settings.current.scripts.map(({ file }) => file))];
  // Complete, since the Copilot harness starts it without asking us to resolve it.
  const define = (label: string, ...more: string[]): vscode.McpStdioServerDefinition => {
    const args = [server, "--socket", place.socket, ...more];
    const definition = new vscode.McpStdioServerDefinition(
      label,
      process.execPath,
      args,
      { ELECTRON_RUN_AS_NODE: "1" },
      version,
    );
    definition.cwd = vscode.Uri.file(folderPaths()[0] ?? "/");
    return definition;
  };
  const labelOf = (file: string, _: number, all: string[]): string => {
    const { name } = parse(file);
    const shared = name === LABEL || all.some((other) => other !== file && parse(other).name === name);
    return shared ? vscode.workspace.asRelativePath(file) : name;
  };

  const changed = new vscode.EventEmitter<void>();
  let provided = scripts().join("\0");
  return vscode.Disposable.from(
    changed,
    settings.onChange(() => {
      if (provided === scripts().join("\0")) return;
      provided = scripts().join("\0");
      changed.fire();
    }),
    vscode.lm.registerMcpServerDefinitionProvider("bashMcp", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: () => [
        define(LABEL),
        ...scripts().map((file, index, all) => define(labelOf(file, index, all), "--script", file)),
      ],
      // A server that this window starts itself stays with it, even if the workspace is opened in a second one.
      async resolveMcpServerDefinition({ label, command, args, env, cwd }: vscode.McpStdioServerDefinition) {
        await listener.check();
        const own = args.map((arg) => (arg === place.socket ? listener.ownPath : arg));
        return Object.assign(new vscode.McpStdioServerDefinition(label, command, own, env, version), { cwd });
      },
    }),
  );
}
