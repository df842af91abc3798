// "Open output": a command's whole output in an editor tab that follows it while it runs.
//
// The tab shows a file, which VS Code reads again as it grows. A virtual document would have to be held in memory and
// sent whole at each change, and output can reach 100 MiB.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../files/errors";
import type { History } from "../workspace/history";
import { OutputCopy } from "../workspace/output-copy";
import type { Servers } from "../workspace/servers";

const isShown = (file: string): boolean =>
  vscode.window.tabGroups.all.some(({ tabs }) =>
    tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.fsPath === file),
  );

export class OutputTabs implements vscode.Disposable {
  readonly #byFile = new Map<string, OutputCopy>();
  readonly #listeners = vscode.Disposable.from(
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) {
        if (input instanceof vscode.TabInputText && !isShown(input.uri.fsPath)) this.#remove(input.uri.fsPath);
      }
    }),
    vscode.workspace.onDidChangeTextDocument((change) => {
      if (this.#byFile.has(change.document.uri.fsPath)) keepEndInView(change);
    }),
  );

  /** `folder` is for the copies, and for nothing else. */
  constructor(
    private readonly folder: string,
    private readonly servers: Servers,
    private readonly history: History,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.clear();
  }

  async open(id: string): Promise<void> {
    const file = join(this.folder, `output-${encodeURIComponent(id)}.log`);
    const isGrowing = !this.#byFile.has(file) && (await this.#startCopy(id, file));
    // Not `openTextDocument`, which refuses a large file.
    await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file));
    if (isGrowing) await vscode.commands.executeCommand("cursorBottom");
  }

  /** Removes every copy, also those that a window left when it was killed. */
  clear(): void {
    for (const file of this.#byFile.keys()) this.#remove(file);
    rmSync(this.folder, { recursive: true, force: true });
  }

  dispose(): void {
    this.#listeners.dispose();
    this.clear();
  }

  /** Resolves to whether more output may come. */
  async #startCopy(id: string, file: string): Promise<boolean> {
    const copy = new OutputCopy(id, file, this.servers, this.history);
    this.#byFile.set(file, copy);
    try {
      const isGrowing = await copy.start();
      if (isGrowing) copy.follow().catch((error) => this.log.warn(`${file} stopped following: ${messageOf(error)}`));
      return isGrowing;
    } catch (error) {
      this.#remove(file);
      throw error;
    }
  }

  #remove(file: string): void {
    this.#byFile.get(file)?.remove();
    this.#byFile.delete(file);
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
