// How an editor starts our servers: Bash MCP itself, and one for each hosted script.
// VS Code stops a server whose definition changes, and its shells with it. So no definition holds a setting.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { parse } from "node:path";
import * as vscode from "vscode";
import { version } from "../../package.json";
import { shortHash } from "../files/hashes";
import { replaceFile } from "../files/whole-files";
import type { Servers } from "../workspace/servers";
import { firstFolder, serverFile, type WindowPaths } from "./paths";
import type { CursorServer, ServerList } from "./registration";
import type { WindowSettings } from "./settings/window";

export const LABEL = "Bash MCP";
/** Makes the editor's own executable act as Node. */
export const AS_NODE = { ELECTRON_RUN_AS_NODE: "1" };

interface ScriptServer {
  file: string;
  /** The script's name, or its path where the name would be ambiguous. */
  label: string;
  /**
   * New each time that the window loads or the script is added. VS Code stores a server's tools under its version, and
   * while it has a list it does not start the server. That list may be old, or empty: the script was broken, or the
   * window closed before it answered. With a new version, the next message in Chat reads the list again.
   */
  version: string;
}

/** The accepted scripts. Those that are among the `earlier` ones keep their version, and so their server. */
function scriptServers(settings: WindowSettings, earlier: ScriptServer[]): ScriptServer[] {
  const files = [...new Set(settings.current.settings.scripts.map(({ path }) => path))];
  return files.map((file) => {
    const { name } = parse(file);
    const isShared = name === LABEL || files.some((other) => other !== file && parse(other).name === name);
    const label = isShared ? vscode.workspace.asRelativePath(file) : name;
    const known = earlier.find((one) => one.file === file && one.label === label);
    return known ?? { file, label, version: `${version}+${randomUUID()}` };
  });
}

export function serverList(
  context: vscode.ExtensionContext,
  paths: WindowPaths,
  settings: WindowSettings,
  servers: Servers,
): ServerList & vscode.Disposable {
  const server = serverFile(context);
  // A definition is complete, since the Copilot harness starts it without asking us to resolve it.
  const define = (label: string, version: string, ...more: string[]): vscode.McpStdioServerDefinition => {
    const args = [server, "--socket", paths.socket, ...more];
    const definition = new vscode.McpStdioServerDefinition(label, process.execPath, args, AS_NODE, version);
    definition.cwd = vscode.Uri.file(firstFolder());
    return definition;
  };
  // Cursor does not say that a name is registered for one window alone, so each workspace has names of its own.
  const defineForCursor = (name: string, ...args: string[]): CursorServer => ({
    name: `${name}-${shortHash(paths.socket).slice(0, 4)}`,
    server: { command: process.execPath, args: [server, ...args], env: AS_NODE },
  });

  const changed = new vscode.EventEmitter<void>();
  let scripts: ScriptServer[] = [];
  const updateScripts = (): void => {
    const before = JSON.stringify(scripts);
    scripts = scriptServers(settings, scripts);
    if (JSON.stringify(scripts) === before) return;
    changed.fire();
    const labels = scripts.map(({ label }) => label);
    offerToBashAgent(context, labels).catch(() => {
      void vscode.window.showWarningMessage(
        "The Bash agent cannot use your scripts' tools, since Bash MCP cannot write to its own installed folder. Chat's Agent mode has them.",
      );
    });
  };
  updateScripts();
  const listener = settings.onChange(updateScripts);

  return {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () => [
      define(LABEL, version),
      ...scripts.map(({ file, label, version }) => define(label, version, "--script", file)),
    ],
    // A server that this window starts itself stays with it, even if the workspace is opened in a second one.
    async resolveMcpServerDefinition({ label, command, args, env, cwd, version }) {
      await servers.check();
      const own = args.map((arg) => (arg === paths.socket ? servers.ownSocket : arg));
      return Object.assign(new vscode.McpStdioServerDefinition(label, command, own, env, version), { cwd });
    },
    // Cursor is another agent, with its own limits on the time of a call, which --window keeps to.
    serversForCursor: () => [
      defineForCursor("bash-mcp", "--window", `--cwd=${firstFolder()}`),
      ...scripts.map(({ file, label }) => defineForCursor(label, "--socket", paths.socket, "--script", file)),
    ],
    dispose: () => void vscode.Disposable.from(changed, listener).dispose(),
  };
}

/** The agent's `when` in the manifest is always true, but names this key. VS Code rereads the file when it changes. */
const REVISION_KEY = "bashMcp.agentRevision";

/**
 * Gives the Bash agent the tools of hosted scripts. An agent's file lists the MCP servers that it may use, by label, and
 * each script is a server of its own. VS Code has no stable API with which to provide an agent, so the labels are added
 * to the installed file. All windows share that file, so labels are only ever added: VS Code ignores one that matches no
 * server. An update starts from a clean file.
 */
async function offerToBashAgent(context: vscode.ExtensionContext, labels: string[]): Promise<void> {
  // Under the debugger the installed file is the checkout's own.
  if (labels.length === 0 || context.extensionMode === vscode.ExtensionMode.Development) return;
  const file = context.asAbsolutePath("media/bash.agent.md");
  const text = readFileSync(file, "utf8");
  const missing = labels
    // A label comes from a file's name, and must not be able to end its quotes.
    .filter((label) => !/['"\\\p{C}]/u.test(label))
    .map((label) => `'${label.toLowerCase().replace(/\s+/g, "-")}/*'`)
    .filter((reference) => !text.includes(reference));
  const extended = text.replace(/^(tools: \[.*)\]$/m, (_, start: string) => `${start}, ${missing.join(", ")}]`);
  if (missing.length > 0) replaceFile(file, extended);
  await vscode.commands.executeCommand("setContext", REVISION_KEY, labels.join("/"));
}
