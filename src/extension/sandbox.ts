// Turning the sandbox on, finding out whether it works, and "Check Set-up". All run the server with --doctor.
import { fork, type ChildProcess, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import * as vscode from "vscode";
import { DoctorReport } from "../protocol/bridge";
import { Emitter } from "../workspace/emitter";
import { VIEW_ID } from "./panel";
import { AS_NODE } from "./provider";
import type { WindowSettings } from "./settings/window";

const SCHEME = "bash-mcp-check";
const DOCTOR_TIMEOUT_MS = 60_000;
const STDIO: StdioOptions = ["ignore", "ignore", "pipe", "ipc"];

export class SandboxSetup implements vscode.Disposable {
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.event;
  readonly #registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: async () => (await this.#runDoctor()).text,
  });
  /** Why the sandbox cannot work here, if the last check found that. */
  problem?: string;
  #hasChecked = false;

  /** `server` is the built file `dist/server.js`. */
  constructor(
    private readonly server: string,
    private readonly settings: WindowSettings,
  ) {}

  /** Opens a tab with what --doctor prints. */
  async showReport(): Promise<void> {
    // The query makes VS Code ask for the text anew, rather than show an earlier report.
    const uri = vscode.Uri.from({ scheme: SCHEME, path: "/Bash MCP set-up", query: String(Date.now()) });
    await vscode.window.showTextDocument(uri);
  }

  /** Changes the setting only if the sandbox works on this machine. Otherwise it returns why not. */
  async turnOn(): Promise<string | undefined> {
    const { problem } = await this.#runDoctor();
    if (problem === undefined) await this.settings.turnOnSandbox();
    return problem;
  }

  /** Settings can turn the sandbox on where it cannot work. The panel must not then say that it is on. */
  checkOnce(): void {
    // A check that fails tells nothing, and the first command will say what is wrong.
    if (!this.#hasChecked && this.settings.current.settings.unlisted === "sandbox") this.#runDoctor().catch(() => {});
  }

  /** A command has started in the sandbox, so whatever was wrong has been mended. */
  noteThatItWorks(): void {
    if (this.problem === undefined) return;
    this.problem = undefined;
    this.#changed.fire();
  }

  dispose(): void {
    this.#registration.dispose();
  }

  async #runDoctor(): Promise<DoctorReport> {
    this.#hasChecked = true;
    const { cwd, shell, unlisted, workspace, hidden } = this.settings.refresh().settings;
    const args = [
      ...["--doctor", `--cwd=${cwd}`, `--unlisted=${unlisted}`],
      ...workspace.map((folder) => `--folder=${folder}`),
      ...hidden.map((path) => `--hide=${path}`),
    ];
    const env = { ...process.env, ...AS_NODE, BASH_MCP_SHELL: shell };
    const doctor = fork(this.server, args, { env, execArgv: [], stdio: STDIO, timeout: DOCTOR_TIMEOUT_MS });
    const report = await vscode.window.withProgress({ location: { viewId: VIEW_ID } }, () => reportOf(doctor));
    this.problem = report.problem;
    this.#changed.fire();
    return report;
  }
}

async function reportOf(doctor: ChildProcess): Promise<DoctorReport> {
  let report: unknown;
  doctor.on("message", (message) => (report = message));
  const [errors] = await Promise.all([text(doctor.stderr!), once(doctor, "close")]);
  if (!report) throw new Error(`the check of this machine did not finish. ${errors}`.trim());
  return DoctorReport.parse(report);
}

/** For the walkthrough and the Command Palette, which have no room of their own to show the result. */
export async function turnOnSandboxWithDialog(sandbox: SandboxSetup): Promise<void> {
  const problem = await sandbox.turnOn();
  if (!problem) {
    const message = "The sandbox is on. Commands now run unasked where they can change only the workspace.";
    return void vscode.window.showInformationMessage(message);
  }
  const message = "The sandbox cannot work here, so it was not turned on.";
  // A dialog has no font for code.
  const detail = problem.replaceAll("`", '"');
  const picked = await vscode.window.showWarningMessage(message, { modal: true, detail }, "Check Set-up");
  if (picked) await sandbox.showReport();
}
