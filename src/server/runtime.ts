// Everything that one server owns: its shells, its commands and their output. Closing it ends them all.
import { Mask, OutputStore } from "../output";
import type { Settings } from "../settings/table";
import { Launcher } from "../shell/launcher";
import { Sessions, type Session } from "../shell/session";
import { SessionState } from "../shell/session-state";
import { asReported, runSetup, type SetupResult } from "../shell/setup";
import type { ShellState } from "../shell/state";
import { carryOut, CommandList } from "./commands/command-list";
import { LateReplies } from "./commands/late-replies";
import { WaitingQuestions } from "./commands/questions";
import { SandboxUse } from "./commands/sandbox-use";
import type { CallLimits } from "./options/limits";
import type { Supervisor } from "./supervisors/supervisor";

export class Runtime {
  readonly launcher = new Launcher();
  readonly mask = new Mask();
  readonly store = new OutputStore(() => this.launcher.tempFolder.ensure(), this.mask);
  readonly sessions = new Sessions(this.launcher);
  readonly commands = new CommandList(this.store);
  readonly questions: WaitingQuestions;
  readonly lateReplies = new LateReplies(this.commands, () => this.cwd);
  readonly sandbox: SandboxUse;
  /** The starting directory, as the settings last gave it. */
  cwd = "";
  /** The PATH that sessions start with, once one has started. */
  startingPath?: string;
  /** Called when the supervisor says that its settings have changed. */
  onSettingsChange?: () => void;
  #setup?: { key: string; result: Promise<SetupResult>; reported: boolean; failed?: boolean };
  /** The starting state that each session has last taken on, and the settings that gave it. */
  readonly #starts = new WeakMap<SessionState, { start: ShellState; settings: Settings }>();
  #closing?: Promise<void>;

  constructor(
    readonly supervisor: Supervisor,
    readonly limits: CallLimits,
  ) {
    const startingEnv = async (settings: Settings): Promise<ShellState["env"]> =>
      (await this.startingState(settings, [])).env;
    this.questions = new WaitingQuestions(supervisor, this.mask);
    this.sandbox = new SandboxUse(this.launcher, supervisor, startingEnv);
    supervisor.attach({
      carryOut: (order, showTerminal) => carryOut(order, this.commands.find(order.id), showTerminal),
      readOutput: ({ id, from, unmasked }) => this.commands.find(id).output.readInOrder(from, { unmasked }),
      tryPermissions: (trial) => this.questions.tryPermissions(trial),
      runningCommands: () => this.commands.running().map(({ resumeMessage }) => resumeMessage),
      settingsChanged: () => {
        this.questions.onSettingsChange();
        this.onSettingsChange?.();
      },
    });
  }

  /** Fetches the supervisor's settings, with this server's own folder and the path of its shell, and follows them. */
  async refreshSettings(chat?: string, notes?: string[]): Promise<Settings> {
    if (this.#closing) throw new Error("the server has been closed");
    const settings = await this.supervisor.fetchSettings(chat, notes);
    this.cwd = settings.cwd;
    this.mask.enabled = settings.mask;
    const ownFolders = [...settings.ownFolders, this.launcher.tempFolder.path];
    return { ...settings, ownFolders, shell: this.sandbox.shellFor(settings) };
  }

  /** The state that sessions start from. `setup` runs again only when its settings change. A failure is told once. */
  async startingState(settings: Settings, notes: string[]): Promise<ShellState> {
    const { shell, setupCwd, env, windowEnv } = settings;
    const key = JSON.stringify([shell, settings.cwd, setupCwd, settings.setup, env, windowEnv]);
    if (this.#setup?.key !== key) this.#setup = { key, result: runSetup(settings, this.launcher), reported: false };
    const setup = this.#setup;
    const { state, problem } = await setup.result.catch((error: unknown) => {
      this.#setup = undefined;
      throw error;
    });
    if (!setup.reported) {
      setup.reported = true;
      this.startingPath = state.env.PATH;
      setup.failed = problem !== undefined;
      this.mask.learn(state.variables);
      const cwd = setupCwd ?? settings.cwd;
      this.mask.learnForCommand(settings.setup, { cwd, folders: settings.workspace });
      const masked = problem && this.mask.apply(problem);
      if (masked) notes.push(masked);
      const advice = "Commands run all the same. It is tried again in a new chat, and when a shell is restarted.";
      this.supervisor.problem(masked ? `${masked}. ${advice}` : "", "setup");
    }
    return state;
  }

  /** The state for a session's next command. It has what the settings have changed in a shell's start since the last. */
  async stateOf(session: Session, settings: Settings, notes: string[]): Promise<SessionState> {
    const start = await this.startingState(settings, notes);
    const state = session.state ?? new SessionState(start);
    const earlier = this.#starts.get(state);
    if (earlier && earlier.start !== start) {
      const [from, to] = await Promise.all([
        asReported(earlier.start, { ...earlier.settings, shell: settings.shell }, this.launcher),
        asReported(start, settings, this.launcher),
      ]);
      // A program that is not bash reports nothing. The command then fails, and says so.
      if (!from.restore || !to.restore) return state;
      const { cwd } = state;
      const needsNewShells = state.follow({ from, to });
      if (needsNewShells) session.closeShells();
      if (state.cwd !== cwd) notes.push(`the starting directory has changed, so the shell is now in ${state.cwd}`);
    }
    this.#starts.set(state, { start, settings });
    return state;
  }

  /** The cause of a failure is often outside the setting, such as a missing `direnv allow`, and may have been mended. */
  forgetFailedSetup(): void {
    if (this.#setup?.failed) this.#setup = undefined;
  }

  /** A connection has closed, and the next starts afresh. */
  async endSessions(): Promise<void> {
    await this.commands.stop("stopped, as the connection closed");
    await this.sessions.resetAll();
  }

  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      this.lateReplies.withdrawAll();
      await this.commands.stop("stopped, as the server ended");
      this.store.close();
      await this.sandbox.close();
      await Promise.all([this.supervisor.close(), this.launcher.close()]);
    })());
  }
}
