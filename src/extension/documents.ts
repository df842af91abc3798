// Read-only editor tabs: a file before and after a command, and a command's output.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Undo } from "../undo";
import type { History } from "./history";
import type { Servers } from "./servers";

const SCHEME = "bash-mcp";

function uriOf(name: string, query: Record<string, string>): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${basename(name)}`, query: new URLSearchParams(query).toString() });
}

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  readonly #registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  constructor(
    private readonly undo: Undo,
    private readonly history: History,
    private readonly servers: Servers,
  ) {}

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { id = "", key, side } = Object.fromEntries(new URLSearchParams(uri.query));
    if (key === undefined) {
      const excerpt = this.history.find(id)?.ended?.output ?? "";
      return `[The whole output went with its server. This is the excerpt in the history.]\n\n${excerpt}`;
    }
    const bytes = (await this.undo.sides(id, key))[side === "before" ? "before" : "after"];
    return bytes.includes(0) ? `(binary, ${bytes.length} bytes)` : new TextDecoder().decode(bytes);
  }

  async openDiff(id: string, key: string): Promise<void> {
    const { name } = await this.undo.sides(id, key);
    const [before, after] = ["before", "after"].map((side) => uriOf(name, { id, key, side }));
    await vscode.commands.executeCommand("vscode.diff", before, after, `${basename(name)} (before ↔ after)`);
  }

  async openOutput(id: string): Promise<void> {
    const file = await this.servers.saveOutput(id);
    // Not `openTextDocument`, which would bring up to 100 MiB into the extension host.
    await vscode.commands.executeCommand("vscode.open", file ? vscode.Uri.file(file) : uriOf(`${id}.log`, { id }));
  }

  dispose(): void {
    this.#registration.dispose();
  }
}
