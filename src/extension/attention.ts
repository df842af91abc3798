// How the user learns that something waits: the panel itself, its badge, the status bar and one notification.
import * as vscode from "vscode";
import type { Activity } from "./activity";
import type { Panel } from "./panel";
import type { Questions } from "./questions";

/** Long enough for a panel that is being revealed to show. */
const HIDDEN_MS = 1500;

export class Attention implements vscode.Disposable {
  readonly #status = vscode.window.createStatusBarItem("bashMcp.status", vscode.StatusBarAlignment.Right);
  readonly #listeners: vscode.Disposable[];
  #hidden?: NodeJS.Timeout;
  #notification?: { progress: vscode.Progress<{ message: string }>; close: () => void };
  #shown = "";

  constructor(
    private readonly panel: Panel,
    private readonly questions: Questions,
    private readonly activity: Activity,
  ) {
    this.#status.name = "Bash MCP";
    this.#listeners = [
      questions.onChange((change) => {
        if (change === "asked") void panel.show({ preserveFocus: true });
        this.#update();
      }),
      activity.onChange(() => this.#update()),
      panel.onVisibility(() => this.#update()),
    ];
  }

  dispose(): void {
    clearTimeout(this.#hidden);
    this.#notification?.close();
    for (const one of [...this.#listeners, this.#status]) one.dispose();
  }

  #update(): void {
    const [waiting, jobs] = [this.questions.waiting.length, this.activity.jobs.length];
    const shown = `${waiting} ${jobs} ${this.panel.visible}`;
    if (shown === this.#shown) return;
    this.#shown = shown;

    const label = waiting ? `${waiting} waiting` : `${jobs} ${jobs === 1 ? "job" : "jobs"}`;
    const status = this.#status;
    status.text = `$(terminal-bash) ${label}`;
    status.tooltip = `Bash MCP: ${label}`;
    status.accessibilityInformation = { label: status.tooltip, role: "button" };
    status.command = waiting ? "bashMcp.focusQuestion" : "bashMcp.showPanel";
    status.backgroundColor = waiting ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (waiting || jobs) status.show();
    else status.hide();
    this.panel.badge = waiting ? { value: waiting, tooltip: label } : undefined;

    clearTimeout(this.#hidden);
    if (waiting && !this.panel.visible)
      this.#hidden = setTimeout(() => this.#notify(waiting), this.#notification ? 0 : HIDDEN_MS);
    else this.#notification?.close();
  }

  /** A progress notification, since no other kind can be changed or taken back. It never holds a command's text. */
  #notify(waiting: number): void {
    const message = `${waiting} waiting for approval. [Show](command:bashMcp.focusQuestion)`;
    if (this.#notification) return this.#notification.progress.report({ message });
    void vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Bash MCP" },
      (progress) => {
        progress.report({ message });
        return new Promise<void>((done) => {
          const close = (): void => {
            this.#notification = undefined;
            done();
          };
          this.#notification = { progress, close };
        });
      },
    );
  }
}
