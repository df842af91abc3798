// A job in one of VS Code's terminals, where the user can type. What they type is neither judged nor recorded.
import * as vscode from "vscode";
import { JobTerminal } from "../workspace/job-terminal";
import type { LiveCommand } from "../workspace/live-commands";
import type { Workspace } from "../workspace/workspace";
import { tabTitle } from "./tab-title";

export class Terminals {
  readonly #byJob = new Map<string, vscode.Terminal>();

  constructor(private readonly workspace: Workspace) {}

  open({ decided: { id, command } }: LiveCommand): void {
    const terminal =
      this.#byJob.get(id) ??
      vscode.window.createTerminal({ name: tabTitle("Job", command), pty: this.#ptyOf(id), isTransient: true });
    this.#byJob.set(id, terminal);
    terminal.show();
  }

  #ptyOf(id: string): vscode.Pseudoterminal {
    const job = new JobTerminal(id, this.workspace);
    return {
      onDidWrite: job.onData,
      open: (size) => job.open(size),
      handleInput: (data) => job.type(data),
      setDimensions: (size) => job.resize(size),
      close: () => {
        job.close();
        this.#byJob.delete(id);
      },
    };
  }
}
