// How commands use the sandbox: what the policy is told of it, and where each command starts.
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { disk, realPath } from "../../files/disk";
import { findProgram, withoutWritable } from "../../files/programs";
import { looksSecret, newId } from "../../output";
import type { Disk, SandboxView } from "../../policy";
import type { PermissionOutcome } from "../../protocol/events";
import { SANDBOX_PROBLEM } from "../../protocol/notice-ids";
import { shortPath } from "../../protocol/permissions";
import type { Coverage } from "../../protocol/undo";
import type { HostRules, Sandbox } from "../../sandbox";
import { withoutAnyPort } from "../../settings/hosts";
import type { Settings } from "../../settings/table";
import type { Place } from "../../shell/execution";
import type { Launcher } from "../../shell/launcher";
import type { Supervisor } from "../supervisors/supervisor";
import type { Command } from "./command";
import { needForHosts, type PermissionNeed } from "./host-need";
import type { Approved, Plan } from "./plan";
import { secretsOf } from "./secrets";

interface SandboxContext {
  /** The disk as a sandboxed command sees it. */
  disk: Disk;
  /** Absent if the sandbox is off, or does not work. It takes what Undo's snapshot has found, if one was taken. */
  viewWith?: (coverage?: Coverage) => SandboxView;
  /** With `viewWith`: the starting PATH, less the folders that are writable inside. */
  safePath?: string;
  /** Why it does not work, though it is turned on. */
  problem?: string;
}

/** Loads and starts nothing while the sandbox is off. */
export class SandboxUse {
  #loading?: Promise<Sandbox>;
  #sandbox?: Sandbox;
  readonly #safePaths = new Map<string, string>();
  #hasWorked = false;
  #lastProblem?: string;
  #lastSettings?: Settings;

  constructor(
    private readonly launcher: Launcher,
    private readonly supervisor: Supervisor,
    /** The environment that sessions start with. */
    private readonly startingEnv: (settings: Settings) => Promise<Record<string, string>>,
  ) {}

  /** Where the server finds a directory that a command names, which differs for one in the sandbox's private folders. */
  readonly hostPath = (path: string): string => this.#sandbox?.privatePaths.hostPath(path) ?? path;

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
    const { sandbox, problem } = await this.#start(settings, notes);
    if (problem) return { disk, problem };
    const env = await this.startingEnv(settings);
    await sandbox.look(settings, plan.cwd);
    const { outside, access } = plan;
    const { withheld } = secretsOf(env, settings);
    const { hostPathInTmp } = sandbox.privatePaths;
    return {
      viewWith: (coverage) => ({
        ...sandbox.view({ settings, env, ...(coverage && { coverage }) }),
        outside,
        access,
        withheld,
      }),
      safePath: this.#safePath(env.PATH ?? "", settings),
      disk: {
        kind: (path) => disk.kind(hostPathInTmp(path)),
        readLink: (path) => disk.readLink(hostPathInTmp(path)),
        list: (folder) => disk.list(hostPathInTmp(folder)),
      },
    };
  }

  /** Tells the sandbox what Undo's snapshot before a command has found. */
  async takeCoverage(coverage: Coverage): Promise<void> {
    await this.#sandbox?.takeCoverage(coverage);
  }

  /** Undefined if the command was judged with no sandbox. Rejects if it is to run inside and cannot. */
  async place(
    command: Command,
    { line, judgement, settings, byUser, coverage }: Approved,
    ask: (need: PermissionNeed) => Promise<PermissionOutcome>,
  ): Promise<Place | undefined> {
    if (!judgement.sandbox && !judgement.leavesSandbox) return undefined;
    if (!this.#sandbox) throw new Error("the sandbox has not been started");
    const { id, chat, cwd } = command.decided;
    let latest = settings;
    // A host that is listed with no port may be a database's, and the user has not been asked about erasing one.
    const hostsOf = ({ hosts }: Settings): string[] =>
      judgement.erasesDatabase && !byUser ? withoutAnyPort(hosts) : hosts;
    const hostRules: HostRules = {
      chat,
      allowedHosts: async () => {
        // A job can outlive the window. Then it keeps what it had.
        latest = await this.supervisor.fetchSettings(chat).catch(() => latest);
        return hostsOf(latest);
      },
      askAboutHosts: (destinations, signal) => ask(needForHosts(destinations, hostsOf, signal)),
      onWaiting: (waiting) => command.pauseTimeLimit(waiting),
    };
    for (const folder of judgement.newFolders ?? []) mkdirSync(folder, { recursive: true });
    // The guard must know what a folder holds before the command can write to it.
    if (judgement.needs?.length || judgement.newFolders?.length) await this.#sandbox.look(settings, cwd);
    const undo = settings.undo ? this.supervisor.undo : undefined;
    return this.#sandbox.place({
      ...{ ...(await this.#startOf(settings)), line, cwd, judgement, coverage, approved: byUser, hostRules },
      isInBackground: () => command.isJob || command.outlivedCall,
      repositoriesAfter: undo && (() => undo.repositoriesAfter({ id }).catch(() => null)),
    });
  }

  /**
   * The place for a program of the user's that nobody has allowed to run, such as a hosted script that lists its tools.
   * It can read `paths`, and nobody is asked about a host. Undefined if the sandbox is off or has never worked.
   */
  async placeUnasked(given: Settings, paths: string[]): Promise<Place | undefined> {
    if (given.unlisted !== "sandbox") return undefined;
    const settings = { ...given, readable: [...given.readable, ...paths] };
    const { sandbox, problem } = await this.#start(settings, []);
    if (problem && this.#hasWorked)
      throw new Error(`it is listed only in the sandbox, which has stopped working. ${problem}`);
    if (problem) return undefined;
    await sandbox.look(settings, settings.cwd);
    const coverage = await this.#findCoverage();
    if (coverage) await sandbox.takeCoverage(coverage);
    const hostRules: HostRules = {
      chat: "",
      allowedHosts: () => Promise.resolve(settings.hosts),
      askAboutHosts: () => Promise.resolve({ verdict: "deny", by: "nobody" }),
      onWaiting() {},
    };
    const judgement = { sandbox: true, readOnly: false };
    const repositoriesAfter = (): Promise<string[] | null> =>
      this.#findCoverage().then((found) => found?.repositories ?? null);
    const request = {
      line: "",
      cwd: settings.cwd,
      judgement,
      coverage,
      hostRules,
      isInBackground: () => false,
      repositoriesAfter,
    };
    return sandbox.place({ ...(await this.#startOf(settings)), ...request });
  }

  async close(): Promise<void> {
    await (await this.#loading)?.close();
  }

  async #startOf(
    settings: Settings,
  ): Promise<Pick<Place, "secrets" | "safePath"> & { settings: Settings; env: Record<string, string> }> {
    const env = await this.startingEnv(settings);
    return { settings, env, secrets: secretsOf(env, settings), safePath: this.#safePath(env.PATH ?? "", settings) };
  }

  async #start(settings: Settings, notes: string[]): Promise<{ sandbox: Sandbox; problem?: string }> {
    this.#lastSettings = settings;
    const sandbox = (this.#sandbox = await (this.#loading ??= this.#load(settings)));
    const problem = await sandbox.ensureWorking(settings);
    this.#hasWorked ||= !problem;
    if (problem !== this.#lastProblem) {
      const text = problem && `The sandbox cannot work here, so commands are asked about instead. ${problem}`;
      this.supervisor.problem(text ?? "", SANDBOX_PROBLEM);
      if (text) notes.push(text);
      this.#lastProblem = problem;
    }
    return { sandbox, problem };
  }

  async #load(settings: Settings): Promise<Sandbox> {
    const { Sandbox, describeGuardEvent } = await import("../../sandbox");
    const { launcher, supervisor } = this;
    return new Sandbox(
      {
        launcher,
        holdsSecret: (line) => looksSecret("", line),
        usersChanges: async (changes) => (await supervisor.undo?.usersChanges({ changes }).catch(() => [])) ?? [],
        findRepositories: async () => (await this.#findCoverage())?.repositories,
        onGuardEvent(event) {
          const { path } = event;
          if (event.type === "stashed") return;
          const rejected = event.type === "rejected" && event.keptAt ? { path, keptAt: event.keptAt } : undefined;
          supervisor.problem(`${describeGuardEvent(event, shortPath(path, settings.cwd))}.`, `guard ${path}`, rejected);
        },
      },
      settings,
    );
  }

  async #findCoverage(): Promise<Coverage | undefined> {
    const { undo = false, workspace: folders = [] } = this.#lastSettings ?? {};
    const request = { id: newId(), paths: [], folders, takesSnapshot: true };
    return undo ? this.supervisor.undo?.undoCoverage(request).catch(() => undefined) : undefined;
  }

  #safePath(searchPath: string, { workspace }: Settings): string {
    const key = JSON.stringify([searchPath, workspace]);
    const safe = this.#safePaths.get(key) ?? withoutWritable(searchPath, workspace.map(realPath));
    this.#safePaths.set(key, safe);
    return safe;
  }
}
