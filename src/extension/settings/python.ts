// Follows the environment that is selected in Microsoft's Python extension, through that extension's public API.
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { messageOf } from "../../files/errors";

const EXTENSION_ID = "ms-python.python";
/** How long the first command waits for the Python extension to start. */
const START_MS = 5000;

/** The part of the API that is used here. It is declared in that project's pythonExtensionApi/src/main.ts. */
interface PythonApi {
  ready?: Promise<void>;
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

export class SelectedPython implements vscode.Disposable {
  /** An interpreter or an environment's folder, once it is known. */
  path?: string;
  #started?: Promise<void>;
  #listener?: vscode.Disposable;

  constructor(
    private readonly onChange: () => void,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Starts the Python extension, if it is installed and has not started. Never rejects. */
  async start(): Promise<void> {
    const extension = vscode.extensions.getExtension<PythonApi>(EXTENSION_ID);
    if (!extension) return;
    this.#started ??= Promise.race([this.#follow(extension), sleep(START_MS, undefined, { ref: false })]);
    await this.#started;
  }

  dispose(): void {
    this.#listener?.dispose();
  }

  async #follow(extension: vscode.Extension<PythonApi>): Promise<void> {
    try {
      const { ready, environments } = await extension.activate();
      const update = (): void => {
        this.path = environments.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]?.uri).path;
        this.onChange();
      };
      this.#listener = environments.onDidChangeActiveEnvironmentPath(update);
      update();
      // It may still be choosing an environment by itself.
      await ready;
      update();
    } catch (error) {
      this.log.warn(`The Python extension did not say which environment is selected: ${messageOf(error)}`);
    }
  }
}
