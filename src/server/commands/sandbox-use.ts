// How commands use the sandbox: what the policy is told of it, where each command starts, and questions about hosts.
import { resolve } from "node:path";
import { disk, realPath } from "../../files/disk";
import { findProgram, withoutWritable } from "../../files/programs";
import type { Disk, SandboxView } from "../../policy";
import type { Question } from "../../protocol/events";
import { SANDBOX_PROBLEM } from "../../protocol/notice-ids";
import type { Settings } from "../../protocol/settings";
import type { Place, SandboxService } from "../../shell/execution";
import type { TempFolder } from "../../shell/temp-folder";
import type { Call } from "../call";
import type { Supervisor } from "../supervisors/supervisor";
import type { Command } from "./command";
import type { Approved, Plan } from "./plan";

export interface SandboxContext {
  /** The disk as a sandboxed command sees it. */
  disk: Disk;
  /** Absent if the sandbox is off, or does not work. */
  view?: SandboxView;
  /** With `view`: the starting PATH, less the folders that are writable inside. */
  safePath?: string;
  /** Why it does not work, though it is turned on. */
  problem?: string;
}

/** What `place` needs to know of the command that is about to start. */
export interface StartingCommand {
  call: Call;
  command: Command;
  approved: Approved;
}

/** Loads and starts nothing while the sandbox is off. */
export class SandboxUse {
  #loading?: Promise<SandboxService>;
  #service?: SandboxService;
  /** The hosts that the user has allowed for one chat, by chat. */
  readonly #chatHosts = new Map<string, string[]>();
  readonly #safePaths = new Map<string, string>();
  #hostQuestions = 0;
  #lastProblem?: string;

  constructor(
    private readonly tempFolder: TempFolder,
    private readonly supervisor: Supervisor,
    /** The environment that sessions start with. */
    private readonly startingEnv: (settings: Settings) => Promise<Record<string, string>>,
  ) {}

  /** Where the server finds a path that a command names, which differs for what is in the sandbox's own /tmp. */
  readonly hostPath = (path: string): string => this.#service?.hostPath(path) ?? path;

  /**
   * The shell also runs outside, as for `setup`. So with the sandbox on it is named by its full path, and is never one
   * that a command has put on the PATH.
   */
  shellFor(settings: Settings): string {
    const { shell, cwd, policy } = settings;
    if (policy.unlisted !== "sandbox") return shell;
    if (shell.includes("/")) return resolve(cwd, shell);
    return findProgram(shell, this.#safePath(process.env.PATH ?? "", settings)) ?? `/bin/${shell}`;
  }

  /** If the sandbox does not work, the first reply gets a note in `notes`. */
  async contextFor(plan: Plan, settings: Settings, notes: string[]): Promise<SandboxContext> {
    if (settings.policy.unlisted !== "sandbox" || plan.kind === "script") return { disk };
    this.#loading ??= import("../../sandbox").then(({ Sandbox }) => new Sandbox(this.tempFolder));
    const service = (this.#service = await this.#loading);
    const problem = await service.check(settings);
    if (problem !== this.#lastProblem) {
      const text = problem && `The sandbox does not work here, so commands are asked about instead. ${problem}`;
      this.supervisor.problem(text ?? "", SANDBOX_PROBLEM);
      if (text) notes.push(text);
      this.#lastProblem = problem;
    }
    if (problem) return { disk, problem };
    let trusted: string[] | undefined;
    return {
      view: {
        outside: plan.outside,
        protectedPaths: service.protectedPaths(settings, plan.cwd),
        movedCredentials: service.movedCredentials(settings),
        trustedRepositories: () => (trusted ??= service.trustedRepositories(settings, plan.cwd)),
      },
      safePath: this.#safePath((await this.startingEnv(settings)).PATH ?? "", settings),
      disk: {
        ...disk,
        kind: (path) => disk.kind(this.hostPath(path)),
        readLink: (path) => disk.readLink(this.hostPath(path)),
        list: (folder) => disk.list(this.hostPath(folder)),
      },
    };
  }

  /** Undefined if the command was judged with no sandbox. Rejects if it is to run inside and cannot. */
  async place({ call, command, approved }: StartingCommand): Promise<Place | undefined> {
    const { judgement, settings, byUser } = approved;
    if (!judgement.sandbox && !judgement.leavesSandbox) return undefined;
    if (!this.#service) throw new Error("the sandbox has not been started");
    const { chat } = call;
    return this.#service.place({
      inside: !!judgement.sandbox,
      settings,
      chat,
      cwd: command.decided.cwd,
      startingEnv: await this.startingEnv(settings),
      judgement,
      approved: byUser,
      allowedHosts: async () => {
        // A job can outlive the window. Then it keeps what it had.
        const { policy } = await this.supervisor.settings(chat).catch(() => settings);
        return [...(policy.hosts ?? []), ...(this.#chatHosts.get(chat) ?? [])];
      },
      askAboutHost: (host, signal) => this.#askAboutHost(host, command, { ...call, signal }),
      onWaiting: (waiting) => command.pauseTimeLimit(waiting),
    });
  }

  async close(): Promise<void> {
    await (await this.#loading)?.close();
  }

  #safePath(searchPath: string, { policy: { workspace } }: Settings): string {
    const key = JSON.stringify([searchPath, workspace]);
    const safe = this.#safePaths.get(key) ?? withoutWritable(searchPath, workspace.map(realPath));
    this.#safePaths.set(key, safe);
    return safe;
  }

  async #askAboutHost(host: string, { decided }: Command, call: Call): Promise<boolean> {
    const { command, cwd, chat, client } = decided;
    const question: Question = {
      id: `${decided.id}-host-${++this.#hostQuestions}`,
      kind: "host",
      command,
      cwd,
      chat,
      client,
      host,
      reasons: [{ part: host, verdict: "ask", why: `connects to ${host}`, by: "guard" }],
      suggest: [],
    };
    const { decision } = await this.supervisor.ask(question, call);
    if (decision === "run") this.#chatHosts.set(chat, [...(this.#chatHosts.get(chat) ?? []), host]);
    return decision === "run";
  }
}
