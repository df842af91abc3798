// "Open output": a command's whole output in a read-only tab that follows it while it runs.
//
// The tab shows a file of a file system of our own, whose URI has the command's id. So VS Code can restore the tab after
// a reload. A virtual document could not be restored, and cannot hold the 100 MiB that output can reach.
import * as vscode from "vscode";
import { OutputCopy } from "../workspace/output-copy";
import type { Servers } from "../workspace/servers";
import type { Workspace } from "../workspace/workspace";
import { tabTitle } from "./tab-title";

/** The manifest's `activationEvents` has it too. */
const SCHEME = "bash-mcp-output";

/** A tab has its file's name, in which a look-alike stands for the slash. The manifest has such names shown as logs. */
function uriOf(id: string, command: string): vscode.Uri {
  const name = tabTitle("Output", command).replaceAll("/", "\u2215");
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: id });
}

const idShownIn = ({ input }: vscode.Tab): string | undefined =>
  input instanceof vscode.TabInputText && input.uri.scheme === SCHEME ? input.uri.query : undefined;

const allTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);

function refuseChange(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

export class OutputTabs implements vscode.FileSystemProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.#changed.event;
  readonly writeFile = refuseChange;
  readonly createDirectory = refuseChange;
  readonly delete = refuseChange;
  readonly rename = refuseChange;
  readonly #byId = new Map<string, { copy: OutputCopy; changedAt: number }>();
  readonly #registrations = vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true, isReadonly: true }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      const shown = allTabs().map(idShownIn);
      for (const id of closed.map(idShownIn)) if (id && !shown.includes(id)) this.#forget(id);
    }),
    vscode.workspace.onDidChangeTextDocument((change) => {
      if (change.document.uri.scheme === SCHEME) keepEndInView(change);
    }),
  );

  constructor(
    private readonly workspace: Workspace,
    private readonly servers: Servers,
  ) {}

  async open(id: string): Promise<void> {
    const isNew = !this.#byId.has(id);
    const uri = uriOf(id, this.workspace.history.find(id)?.decided.command ?? id);
    const isGrowing = await this.#copyOf(uri).ready;
    // Not `openTextDocument`, which refuses a large file.
    await vscode.commands.executeCommand("vscode.open", uri);
    if (isNew && isGrowing) await vscode.commands.executeCommand("cursorBottom");
  }

  /** Closes the tabs of the commands that have ended. */
  clear(): void {
    const hasEnded = (id?: string): boolean => !!id && !this.workspace.commands.find(id);
    void vscode.window.tabGroups.close(
      allTabs().filter((tab) => hasEnded(idShownIn(tab))),
      true,
    );
  }

  /** It starts no copy, since VS Code also asks about files whose tabs were closed. */
  stat(uri: vscode.Uri): vscode.FileStat {
    const { copy, changedAt = 0 } = this.#byId.get(uri.query) ?? {};
    const type = uri.path === "/" ? vscode.FileType.Directory : vscode.FileType.File;
    return { type, ctime: 0, mtime: changedAt, size: copy?.size ?? 0 };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    await this.workspace.ready;
    const copy = this.#copyOf(uri);
    await copy.ready;
    return copy.bytes;
  }

  readDirectory(): [] {
    return [];
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  dispose(): void {
    this.#registrations.dispose();
    for (const id of this.#byId.keys()) this.#forget(id);
  }

  #copyOf(uri: vscode.Uri): OutputCopy {
    const id = uri.query;
    const known = this.#byId.get(id);
    if (known) return known.copy;
    const file = { copy: new OutputCopy(id, this.servers, this.workspace.history), changedAt: Date.now() };
    file.copy.onChange(() => {
      file.changedAt = Date.now();
      this.#changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    });
    this.#byId.set(id, file);
    return file.copy;
  }

  #forget(id: string): void {
    this.#byId.get(id)?.copy.dispose();
    this.#byId.delete(id);
  }
}

/** Scrolls to the new end in each editor that was showing the old end. */
function keepEndInView({ document, contentChanges: [change] }: vscode.TextDocumentChangeEvent): void {
  for (const editor of vscode.window.visibleTextEditors) {
    const lastVisibleLine = editor.visibleRanges.at(-1)?.end.line ?? 0;
    if (editor.document === document && change && lastVisibleLine >= change.range.end.line - 1)
      editor.revealRange(document.lineAt(document.lineCount - 1).range);
  }
}
