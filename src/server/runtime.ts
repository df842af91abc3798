// All that one server owns, and its end.
import type { Settings } from "../protocol/settings";
import { Commands } from "./commands";
import { Mask, OutputStore } from "./output";
import { Pipes } from "./shell/pipes";
import { Scratch } from "./shell/scratch";
import { Sessions } from "./shell/sessions";
import { runSetup, type Start } from "./shell/setup";
import type { State } from "./shell/state";
import type { Supervisor } from "./supervisors/supervisor";

/** What only the environment sets, in the editor too. */
export interface Tuning {
  heartbeatMs: number;
  replyBytes: number;
  /** Whether `replyBytes` binds `run` too. */
  boundsRun: boolean;
  maxWaitMs: number;
  onlyPrograms?: string[];
}

export class Runtime {
  readonly scratch = new Scratch();
  readonly pipes = new Pipes(this.scratch);
  readonly mask = new Mask();
  readonly store = new OutputStore(() => this.scratch.folder(), this.mask);
  readonly sessions = new Sessions(this);
  readonly commands = new Commands(this.store, this.scratch);
  /** The patterns that the user allowed for one chat only. */
  readonly chatRules = new Map<string, string[]>();
  /** The starting directory, as the settings last gave it. */
  cwd = "";
  #start?: { key: string; made: Promise<Start>; told: boolean };
  #closing?: Promise<void>;

  constructor(
    readonly supervisor: Supervisor,
    readonly tuning: Tuning,
  ) {}

  /** The supervisor's, with what this server and this chat add. */
  async settings(chat: string): Promise<Settings> {
    if (this.#closing) throw new Error("the server has been closed");
    const { policy, ...settings } = await this.supervisor.settings();
    this.cwd = settings.cwd;
    this.mask.enabled = settings.mask;
    const added = this.chatRules.get(chat)?.map((pattern) => ({ pattern, verdict: "allow", origin: "chat" }) as const);
    const rules = added ? [...policy.rules, ...added] : policy.rules;
    const ownFolders = [...policy.ownFolders, this.scratch.path];
    return { ...settings, policy: { ...policy, rules, ownFolders, onlyPrograms: this.tuning.onlyPrograms } };
  }

  /** The state that sessions start from. `setup` runs once for as long as its settings stay, and its failure is told once. */
  async startingState(settings: Settings, notes: string[]): Promise<State> {
    const key = JSON.stringify([settings.shell, settings.cwd, settings.setup, settings.env]);
    if (this.#start?.key !== key) this.#start = { key, made: runSetup(settings, this), told: false };
    const start = this.#start;
    const { state, problem } = await start.made.catch((error: unknown) => {
      this.#start = undefined;
      throw error;
    });
    if (!start.told) {
      start.told = true;
      this.mask.learn(state.variables);
      if (problem) {
        notes.push(this.mask.apply(problem));
        this.supervisor.problem(`${this.mask.apply(problem)}. Commands run all the same; mend the setup command.`);
      }
    }
    return state;
  }

  /** A connection has closed, and the next starts afresh. */
  async endSessions(): Promise<void> {
    await this.commands.stop("stopped, as the connection closed");
    await this.sessions.resetAll();
  }

  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      await this.commands.stop("stopped, as the server ended");
      this.supervisor.close();
      this.pipes.close();
      this.store.close();
      await this.scratch.close();
    })());
  }
}
