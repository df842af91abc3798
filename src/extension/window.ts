// A window in which Bash MCP is on: it hosts the workspace, and connects it to the editor and the panel.
import * as vscode from "vscode";
import { messageOf } from "../files/errors";
import { Servers } from "../workspace/servers";
import { Workspace } from "../workspace/workspace";
import { offerToConnect } from "./connect";
import { Diffs } from "./diffs";
import { FirstSteps } from "./first-steps";
import { Indicators } from "./indicators";
import { CONFIRMATION, Notices } from "./notices";
import { OutputTabs } from "./output-tabs";
import { Panel } from "./panel";
import { serverFile, type WindowPaths } from "./paths";
import { serverList } from "./provider";
import { Registration } from "./registration";
import { SandboxSetup } from "./sandbox";
import { actionsOnRejected } from "./rejected-versions";
import { openProblem } from "./settings/open";
import { WindowSettings } from "./settings/window";
import { Terminals } from "./terminals";
import { unsavedFiles, watchUserChanges } from "./user-changes";

export class Window {
  readonly notices: Notices;
  readonly settings: WindowSettings;
  readonly workspace: Workspace;
  readonly servers: Servers;
  readonly registration: Registration;
  readonly terminals: Terminals;
  readonly outputTabs: OutputTabs;
  readonly diffs: Diffs;
  readonly sandbox: SandboxSetup;
  readonly firstSteps: FirstSteps;
  readonly panel: Panel;
  /** The command that puts the keyboard back where it was before the jump to a question. */
  returnFocusCommand = "workbench.action.focusActiveEditorGroup";
  readonly #disposables: vscode.Disposable[];

  constructor(
    readonly context: vscode.ExtensionContext,
    paths: WindowPaths,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const notices = (this.notices = new Notices(log));
    const settings = (this.settings = new WindowSettings(paths, log));
    const workspace = (this.workspace = new Workspace({
      storage: paths.historyStorage,
      formerStorage: paths.extensionStorage,
      undoWorker: context.asAbsolutePath("dist/undo-worker.js"),
      settings: () => settings.current.settings,
      unsavedFiles,
      onProblem: (key, text, rejected) => {
        const actions = rejected && actionsOnRejected(rejected, this.workspace);
        return text ? notices.show(key, key === "socket" ? "error" : "warning", text, actions) : notices.remove(key);
      },
    }));
    const servers = (this.servers = new Servers(workspace, paths.socket, {
      read: () => settings.ready().then(() => settings.refresh().settings),
      current: () => settings.current.settings,
      onChange: settings.onChange,
    }));
    const list = serverList(context, paths, settings, servers);
    const registration = (this.registration = new Registration(list, log));
    const { questions, commands, historyView } = workspace;
    this.terminals = new Terminals(workspace);
    this.outputTabs = new OutputTabs(workspace, servers);
    this.diffs = new Diffs(workspace, notices);
    const sandbox = (this.sandbox = new SandboxSetup(serverFile(context), settings));
    const firstSteps = (this.firstSteps = new FirstSteps(context.globalState));
    const panel = (this.panel = new Panel(context.extensionUri, {
      environment: () => {
        const { cwd, shell, unlisted } = settings.current.settings;
        return {
          folder: cwd,
          shell,
          offers: settings.offers,
          sandbox: unlisted === "sandbox",
          sandboxProblem: sandbox.problem,
          withoutChat: !this.hasChat,
          ...firstSteps.progress,
        };
      },
      notices: () => notices.all,
      grants: () => settings.grantsCard,
      waiting: () => questions.waiting,
      running: () => commands.running,
      jobs: () => commands.jobs,
      history: () => historyView.read(),
    }));

    this.#disposables = [
      settings.onChange(() => {
        panel.redraw("environment", "grants");
        this.#showSettingsProblem();
        if (panel.visible) sandbox.checkOnce();
      }),
      panel.onVisibility(() => panel.visible && sandbox.checkOnce()),
      commands.onChange(({ decided }) => decided.sandbox && sandbox.noteThatItWorks()),
      sandbox.onChange(() => panel.redraw("environment")),
      firstSteps.onChange(() => panel.redraw("environment")),
      notices.onChange(() => panel.redraw("notices")),
      questions.onChange((change) => {
        if (change === "asked") notices.remove(CONFIRMATION);
        panel.redraw("waiting");
      }),
      commands.onChange(() => panel.redraw("running", "jobs")),
      commands.onEnd(() => panel.redraw("history")),
      historyView.onChange(() => panel.redraw("history")),
      watchUserChanges((paths, isAhead) => workspace.userChanged(paths, isAhead)),
      settings.onWrite(({ file, isAhead }) => workspace.userChanged([file], isAhead)),
      registration.onChange(() => {
        panel.redraw("environment");
        offerToConnect(context, registration.starter);
      }),
      new Indicators(panel, questions, commands, settings),
      ...[registration, list, servers, this.outputTabs, this.diffs, sandbox, settings, panel],
    ];
    this.#showSettingsProblem();
    offerToConnect(context, registration.starter);
  }

  /** Whether the editor has VS Code's Chat, which starts our servers. */
  get hasChat(): boolean {
    return this.registration.starter === "chat";
  }

  /** Runs one of the user's actions. If it fails, the panel says why until the action of that `name` is tried again. */
  async attempt(name: string, action: () => unknown): Promise<void> {
    const noticeId = `failure of ${name}`;
    this.notices.remove(noticeId);
    try {
      await action();
    } catch (error) {
      // Not a notification, which would turn parts of a file's name into links.
      const actions = { "Show log": () => this.log.show() };
      this.notices.show(noticeId, "error", `That did not work: ${messageOf(error)}`, actions);
      await this.panel.show({ preserveFocus: true });
    }
  }

  async close(): Promise<void> {
    const closed = this.workspace.close();
    for (const one of this.#disposables) one.dispose();
    await closed;
  }

  #showSettingsProblem(): void {
    const { problems, settings } = this.settings.current;
    const [first] = problems;
    if (!first) return this.notices.remove("settings");
    const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : "";
    const effect = settings.rulesProblem
      ? "Until it is mended, every command is asked about."
      : "It is ignored until it is mended.";
    this.notices.show("settings", "error", `${first.text}${more}. ${effect}`, {
      "Open settings": () => openProblem(first),
    });
  }
}
