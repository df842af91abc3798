// How commands use the sandbox: what the policy is told of it, and where each command starts.
import { resolve } from "node:path";
import { disk, realPath } from "../../files/disk";
import { findProgram, withoutWritable } from "../../files/programs";
import type { Disk, SandboxView } from "../../policy";
import type { PermissionOutcome } from "../../protocol/events";
import { SANDBOX_PROBLEM } from "../../protocol/notice-ids";
import type { Permission } from "../../protocol/verdict";
import type { HostRules, Sandbox } from "../../sandbox";
import { entryFor, isListed } from "../../settings/hosts";
import type { Settings } from "../../settings/table";
import type { Place } from "../../shell/execution";
import type { TempFolder } from "../../shell/temp-folder";
import type { Supervisor } from "../supervisors/supervisor";
import type { Command } from "./command";
import type { Approved, Plan } from "./plan";

interface SandboxContext {
  /** The disk as a sandboxed command sees it. */
  disk: Disk;
  /** Absent if the sandbox is off, or does not work. */
  view?: SandboxView;
  /** With `view`: the starting PATH, less the folders that are writable inside. */
  safePath?: string;
  /** Why it does not work, though it is turned on. */
  problem?: string;
}

/** A permission that a running command needs. */
export interface PermissionNeed {
  permission: Permission;
  /** A clause for the card, such as `connects to example.com`. */
  why: string;
  /** Whether these settings give it, perhaps through a wider entry. */
  isGiven: (settings: Settings) => boolean;
  /** Aborts when it is no longer needed. */
  signal: AbortSignal;
}

/** Loads and starts nothing while the sandbox is off. */
export class SandboxUse {
  #loading?: Promise<Sandbox>;
  #sandbox?: Sandbox;
  readonly #safePaths = new Map<string, string>();
  #lastProblem?: string;

  constructor(
    private readonly tempFolder: TempFolder,
    private readonly supervisor: Supervisor,
    /** The environment that sessions start with. */
    private readonly startingEnv: (settings: Settings) => Promise<Record<string, string>>,
  ) {}

  /** Where the server finds a path that a command names, which differs for what is in the sandbox's own /tmp. */
  readonly hostPath = (path: string): string => this.#sandbox?.hostPath(path) ?? path;

  /**
   * The shell also runs outside, as for `setup`. So with the sandbox on it is named by its full path, and is never one
   * that a command has put on the PATH.
   */
  shellFor(settings: Settings): string {
    const { shell, cwd, unlisted } = settings;
    if (unlisted !== "sandbox") return shell;
    if (shell.includes("/")) return resolve(cwd, shell);
    return findProgram(shell, this.#safePath(process.env.PATH ?? "", settings)) ?? `/bin/${shell}`;
  }

  /** Starts the sandbox if need be. If it does not work, the first reply gets a note in `notes`. */
  async prepare(plan: Plan, settings: Settings, notes: string[]): Promise<SandboxContext> {
    if (settings.unlisted !== "sandbox" || plan.kind === "script") return { disk };
    this.#loading ??= import("../../sandbox").then(({ Sandbox }) => new Sandbox(this.tempFolder));
    const sandbox = (this.#sandbox = await this.#loading);
    const problem = await sandbox.ensureWorking(settings);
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
        paths: sandbox.paths(settings, plan.cwd),
        trustedRepositories: () => (trusted ??= sandbox.trustedRepositories(settings, plan.cwd)),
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

  recordUntrustedRepositories(): void {
    this.#sandbox?.recordUntrustedRepositories();
  }

  /** Undefined if the command was judged with no sandbox. Rejects if it is to run inside and cannot. */
  async place(
    command: Command,
    { judgement, settings, byUser }: Approved,
    ask: (need: PermissionNeed) => Promise<PermissionOutcome>,
  ): Promise<Place | undefined> {
    if (!judgement.sandbox && !judgement.leavesSandbox) return undefined;
    if (!this.#sandbox) throw new Error("the sandbox has not been started");
    const { chat, cwd } = command.decided;
    let latest = settings;
    const hostRules: HostRules = {
      chat,
      allowedHosts: async () => {
        // A job can outlive the window. Then it keeps what it had.
        latest = await this.supervisor.fetchSettings(chat).catch(() => latest);
        return latest.hosts;
      },
      askAboutHost(destination, signal) {
        const value = entryFor(destination);
        const isGiven = ({ hosts }: Settings): boolean => isListed(hosts, destination);
        return ask({ permission: { kind: "host", value }, why: `connects to ${value}`, isGiven, signal });
      },
      onWaiting: (waiting) => command.pauseTimeLimit(waiting),
    };
    const startingEnv = await this.startingEnv(settings);
    return this.#sandbox.place({ settings, cwd, startingEnv, judgement, approved: byUser, hostRules });
  }

  async close(): Promise<void> {
    await (await this.#loading)?.close();
  }

  #safePath(searchPath: string, { workspace }: Settings): string {
    const key = JSON.stringify([searchPath, workspace]);
    const safe = this.#safePaths.get(key) ?? withoutWritable(searchPath, workspace.map(realPath));
    this.#safePaths.set(key, safe);
    return safe;
  }
}
