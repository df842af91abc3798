// The user's own settings.json. In a remote window it is on another machine, and each profile has its own.
import { statSync } from "node:fs";
import * as vscode from "vscode";
import { decodeForEditing } from "../../settings/edit";

const openTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
const uriOf = (tab?: vscode.Tab): vscode.Uri | undefined =>
  tab?.input instanceof vscode.TabInputText ? tab.input.uri : undefined;

/** Opens the file in a tab, unchanged, and returns its address. No API tells an extension where it is. */
export async function showUserSettings(): Promise<vscode.Uri> {
  const shown = (): vscode.Uri | undefined => {
    const uri = uriOf(vscode.window.tabGroups.activeTabGroup.activeTab);
    return uri && /\/User\/(profiles\/.+\/)?settings\.json$/.test(uri.path) ? uri : undefined;
  };
  await vscode.commands.executeCommand("workbench.action.openSettingsJson");
  await waitUntil(() => shown() !== undefined, vscode.window.tabGroups.onDidChangeTabs);
  const uri = shown();
  if (!uri) throw new Error("VS Code did not open the file");
  return uri;
}

/**
 * Has VS Code read the file again. By itself it notices another program's change late, or in the browser edition never.
 * It reads the file after every `update`, and removing a key that is not there writes nothing.
 */
async function rereadUserSettings(): Promise<void> {
  await vscode.workspace.getConfiguration("bashMcp").update("noSuchKey", undefined, vscode.ConfigurationTarget.Global);
}

export class UserSettingsFile {
  #uri?: vscode.Uri;
  #lastEdit: Promise<unknown> = Promise.resolve();
  #lastReread?: { modifiedAt?: number; done: Promise<void> };

  /** `localPath` is where the default profile keeps the file, if the user interface runs on this machine. */
  constructor(readonly localPath: string) {
    this.#lastReread = { modifiedAt: this.#modifiedAt(), done: Promise.resolve() };
  }

  /** Resolves once VS Code knows what the file at `localPath` holds now. Never rejects. */
  catchUp(): Promise<void> {
    const modifiedAt = this.#modifiedAt();
    if (!this.#lastReread || this.#lastReread.modifiedAt !== modifiedAt) {
      // VS Code refuses while the file has unsaved changes or a syntax error, so the next call tries again.
      this.#lastReread = { modifiedAt, done: rereadUserSettings().catch(() => (this.#lastReread = undefined)) };
    }
    return this.#lastReread.done;
  }

  /**
   * Edits the file's text, since VS Code's own `update` drops comments among the rules and writes from a copy that may
   * be old. Edits are made one after another, and each resolves once VS Code has read the result.
   */
  edit(change: (text: string) => string): Promise<void> {
    const edit = this.#lastEdit.then(() => this.#edit(change));
    this.#lastEdit = edit.catch(() => undefined);
    return edit;
  }

  #modifiedAt(): number | undefined {
    return statSync(this.localPath, { throwIfNoEntry: false })?.mtimeMs;
  }

  async #edit(change: (text: string) => string): Promise<void> {
    const uri = (this.#uri ??= await this.#find());
    if (openTabs().some((tab) => tab.isDirty && uriOf(tab)?.toString() === uri.toString())) {
      throw new Error("the file has unsaved changes");
    }
    const before = await this.#read(uri);
    const after = change(before);
    if (after !== before) await vscode.workspace.fs.writeFile(uri, new TextEncoder().encode(after));
    await rereadUserSettings();
  }

  async #read(uri: vscode.Uri): Promise<string> {
    try {
      return decodeForEditing(await vscode.workspace.fs.readFile(uri));
    } catch (error) {
      if (error instanceof vscode.FileSystemError && error.code === "FileNotFound") return "";
      throw error;
    }
  }

  /** Leaves the tabs as they were. */
  async #find(): Promise<vscode.Uri> {
    const openBefore = openTabs().map((tab) => uriOf(tab)?.toString());
    const uri = await showUserSettings();
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (tab && !openBefore.includes(uri.toString())) await vscode.window.tabGroups.close(tab, true);
    return uri;
  }
}

const MAX_WAIT_MS = 10_000;

/** Resolves once `isDone`, which is asked now and at each `event`, or when the time is up. */
export async function waitUntil(isDone: () => boolean, event: vscode.Event<unknown>): Promise<void> {
  if (isDone()) return;
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(finish, MAX_WAIT_MS);
    const listener = event(() => isDone() && finish());
  });
}
