// One server's sandbox: starts it, has it prove itself, and gives each command its place.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { entryAt, realPath } from "../files/disk";
import { messageOf } from "../files/errors";
import { stateFolder } from "../files/own-folders";
import { isWithin, isWithinAny } from "../files/path-names";
import { isHidden, type PathTable } from "../policy";
import type { Judgement } from "../protocol/verdict";
import type { Settings } from "../settings/table";
import type { Place } from "../shell/execution";
import type { Backend, BackendOptions, SandboxFolders } from "./backend";
import { ConnectingCommand, Connections, type HostRules } from "./connections";
import { startLinux } from "./linux";
import { startMacOS } from "./macos";
import { topFolderInTmp } from "./mounts";
import { holdsOnlyOurSettings, NewPaths } from "./new-paths";
import { hostNote, limitNotes, newPathNote } from "./notes";
import { SandboxError } from "./problems";
import { RepositoryTrust, stampsOf, type Repository } from "./repositories";
import { proveConfinement } from "./self-check";
import { TmpFiles } from "./tmp-files";
import { OWN_TEMP_PREFIX, WorkspacePaths, type Limits } from "./workspace-paths";

/** A sandbox that could not start is tried again after this long, so that mending the machine needs no restart. */
const RETRY_MS = 5000;
const PRUNE_EVERY_MS = 30 * 60_000;
const BACKENDS: Partial<Record<NodeJS.Platform, (options: BackendOptions) => Promise<Backend>>> = {
  linux: startLinux,
  darwin: startMacOS,
};

/** One command that is about to start. */
interface PlaceRequest extends Pick<Place, "approved"> {
  settings: Settings;
  /** The directory that it starts in. */
  cwd: string;
  /** The environment that sessions start with. It has the starting PATH and the user's own proxy settings. */
  startingEnv: Record<string, string>;
  judgement: Judgement;
  hostRules: HostRules;
}

export class Sandbox {
  readonly #folders: SandboxFolders;
  readonly #tmpFiles: TmpFiles;
  readonly #connections = new Connections(() => this.#backend);
  readonly #newPaths = new NewPaths();
  readonly #trust = new RepositoryTrust(join(stateFolder(), "untrusted-repositories-v1"));
  /** By the list of the workspace's folders, which the settings can change. */
  readonly #workspaces = new Map<string, WorkspacePaths>();
  #workspace?: WorkspacePaths;
  /** Set only once it has proved itself. */
  #backend?: Backend;
  #starting?: Promise<string | undefined>;
  #failure?: { problem: string; at: number };
  #userEnv: NodeJS.ProcessEnv = process.env;
  #commandsInside = 0;
  /** Whether a command that may write runs inside, or has left a process running there. */
  #mayWrite = false;
  #prunedAt = -Infinity;
  #closed = false;

  constructor(private readonly tempFolder: { path: string; ensure(): string }) {
    const root = join(tempFolder.path, "sandbox");
    this.#folders = { root, shellFiles: join(root, "files"), tmp: join(root, "tmp") };
    this.#tmpFiles = new TmpFiles("/tmp", this.#folders.tmp);
  }

  /**
   * Starts the sandbox if need be, and has it prove itself. Quick once it has. Call it before each line is judged.
   * If the sandbox cannot be used, it resolves to sentences that say what is wrong and how to mend it.
   */
  async ensureWorking(settings: Settings): Promise<string | undefined> {
    const { folders, home } = this.#useWorkspace(settings);
    const holder = folders.find((folder) => isWithin(home, folder));
    if (holder !== undefined) {
      return `The workspace ${holder} holds the home folder, so a sandbox would protect nothing. Open a project's own folder.`;
    }
    if (this.#backend?.alive) return undefined;
    if (this.#failure && performance.now() - this.#failure.at < RETRY_MS) return this.#failure.problem;
    return (this.#starting ??= this.#start(settings).finally(() => (this.#starting = undefined)));
  }

  /** The table of paths as it is now, for the policy. Call it after `ensureWorking` has found no problem. */
  paths(settings: Settings, cwd: string): PathTable {
    return this.#useWorkspace(settings).limits(settings, cwd).paths;
  }

  /** The repositories in which git may run outside unasked. It searches the workspace, so it is slow. */
  trustedRepositories(settings: Settings, cwd: string): string[] {
    return this.#trust.trusted(this.#findRepositories(settings, cwd));
  }

  /** Tells later servers of the repositories found so far that were not protected in time. */
  recordUntrustedRepositories(): void {
    this.#trust.record(this.#workspace?.protectedPaths.repositories ?? []);
  }

  /** See `Place.hostPath`. */
  hostPath(path: string): string {
    const inPrivate = this.#existingInPrivateTmp(path);
    return inPrivate === undefined || this.#tmpFiles.wasMadeForCopies(inPrivate) ? path : inPrivate;
  }

  /** Rejects if the command is to run inside and cannot. It must then not run at all. */
  async place(request: PlaceRequest): Promise<Place> {
    const { settings, cwd, startingEnv, approved, judgement } = request;
    const problem = judgement.sandbox ? await this.ensureWorking(settings) : undefined;
    if (problem) throw new Error(problem);
    const workspace = this.#useWorkspace(settings);
    const isOffLimits = (path: string): boolean =>
      isHidden(this.paths(settings, cwd).rowAt(path)) || isWithinAny(path, workspace.namedFiles(settings));
    const safePath = workspace.safePath(startingEnv.PATH ?? "");
    const shared = (judgement.tmpPaths ?? []).flatMap((path) =>
      isOffLimits(path) ? [] : (this.#belowPrivateTmp(path) ?? []),
    );
    this.#userEnv = startingEnv;
    await this.#tmpFiles.synchronize(shared);
    const { tmp } = this.#folders;
    const common = {
      approved,
      safePath,
      hostPath: (path: string) => this.hostPath(path),
      sandboxPath: (path: string) => (isWithin(path, tmp) ? `/tmp${path.slice(tmp.length)}` : path),
    };
    if (judgement.sandbox) return { ...common, ...(await this.#placeInside(request, workspace, shared)) };
    return { ...common, ...this.#placeOutside(request, workspace, shared) };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#starting;
    this.#backend?.close();
    if (!this.#workspace || this.#commandsInside === 0) return;
    this.#workspace.protectedPaths.search("always");
    this.recordUntrustedRepositories();
  }

  async #placeInside(
    request: PlaceRequest,
    workspace: WorkspacePaths,
    shared: string[],
  ): Promise<Pick<Place, "confinement" | "onStarted" | "finish" | "takeNotes">> {
    const { settings, cwd, startingEnv, judgement } = request;
    const backend = this.#backend;
    if (!backend) throw new Error("the sandbox has ended");
    // A line that only reads connects to nothing.
    if (!judgement.readOnly) await backend.refreshPorts();
    this.#commandsInside++;
    this.#trust.expose(workspace.folders, () => this.#findRepositories(settings, cwd));
    const limits = workspace.limits(settings, cwd);
    const { existing } = limits;
    const isInRealTmp = this.#belowPrivateTmp(cwd) !== undefined && this.#existingInPrivateTmp(cwd) === undefined;
    if (isInRealTmp || (isHidden(existing.rowAt(cwd)) && !isWithinAny(cwd, workspace.folders))) {
      const advice = "Pass outside: true, or pass another cwd and leave this one with `cd`";
      throw new Error(`the directory ${cwd} cannot be seen in the sandbox. ${advice}`);
    }
    const confinement = backend.confine(existing, startingEnv.PATH ?? "");
    const connecting = new ConnectingCommand(request.hostRules);
    this.#connections.add(connecting);

    const pathNotes = new Set(this.#notesBetweenCommands(limits));
    this.#mayWrite ||= !judgement.readOnly;
    const lookForNewPaths = (): void => {
      const now = workspace.limits(settings, cwd, judgement.readOnly ? "routine" : "afterWrites");
      for (const made of this.#newPaths.duringCommand(limits, now)) {
        // "Always allow" on a question about a host makes the settings file while the command runs.
        const gotApproval = [...connecting.outcomes.values()].some(({ verdict }) => verdict === "allow");
        const isUsersOwn = gotApproval && !this.#mayWrite && holdsOnlyOurSettings(made);
        if (!isUsersOwn) pathNotes.add(newPathNote(made, "while this command ran"));
      }
      if (pathNotes.size > 0) this.recordUntrustedRepositories();
    };
    const told = new Set<string>();
    const hasDied = (): boolean => !backend.alive && !this.#closed;
    return {
      confinement,
      onStarted: (leader) => (connecting.leader = leader),
      finish: async () => {
        this.#connections.dropClosed();
        connecting.running = false;
        this.#mayWrite &&= !this.#isQuiet();
        lookForNewPaths();
        this.#pruneCaches(workspace);
        await this.#tmpFiles.synchronize(shared, { mayRemove: !judgement.readOnly });
      },
      takeNotes(output) {
        if (connecting.running) lookForNewPaths();
        const notes = [
          ...[...connecting.outcomes].flatMap(([host, outcome]) => hostNote(host, outcome) ?? []),
          ...limitNotes(output, existing),
          ...pathNotes,
          ...(hasDied() ? ["the sandbox ended, and with it all that ran in it"] : []),
        ];
        const untold = notes.filter((note) => !told.has(note));
        for (const note of untold) told.add(note);
        return untold;
      },
    };
  }

  #placeOutside(
    { settings, cwd, approved, judgement }: PlaceRequest,
    workspace: WorkspacePaths,
    shared: string[],
  ): Pick<Place, "finish" | "takeNotes"> {
    const limits = workspace.limits(settings, cwd);
    const notes = this.#notesBetweenCommands(limits);
    const { repositories } = workspace.protectedPaths;
    if (approved) for (const path of judgement.untrustedRepositories ?? []) this.#trust.approve(path, repositories);

    // A repository that this command makes is safe, as long as nothing runs inside that could write to it.
    const earlier = this.#isQuiet() ? stampsOf(this.#findRepositories(settings, cwd)) : undefined;
    const commandsInside = this.#commandsInside;
    const finish = (): Promise<void> => {
      const now = workspace.limits(settings, cwd, "always");
      // What a command that was let outside has made needs no warning.
      this.#newPaths.duringCommand(limits, now);
      if (earlier && commandsInside === this.#commandsInside) {
        const made = stampsOf(workspace.protectedPaths.repositories).filter((stamp) => !earlier.includes(stamp));
        this.#trust.accept(made);
      }
      return this.#tmpFiles.synchronize(shared);
    };
    return { finish, takeNotes: () => notes.splice(0) };
  }

  /** Whether it is certain that nothing runs inside but shells that wait for a command. */
  #isQuiet(): boolean {
    return !this.#connections.hasRunningCommand && !!this.#backend?.hasOnlyShells();
  }

  /** With nothing running inside, a new path is the user's work, such as the first rule that they saved. */
  #notesBetweenCommands(limits: Limits): string[] {
    const made = this.#newPaths.betweenCommands(limits);
    return this.#mayWrite ? made.map((path) => newPathNote(path, "before this command")) : [];
  }

  #findRepositories(settings: Settings, cwd: string): Repository[] {
    const workspace = this.#useWorkspace(settings);
    workspace.limits(settings, cwd, "always");
    return workspace.protectedPaths.repositories;
  }

  #useWorkspace(settings: Settings): WorkspacePaths {
    const key = settings.workspace.join("\0");
    let workspace = this.#workspaces.get(key);
    if (!workspace) {
      workspace = new WorkspacePaths(settings.workspace, this.tempFolder.path);
      this.#workspaces.set(key, workspace);
    }
    return (this.#workspace = workspace);
  }

  /** The part of `path` below /tmp, if inside it leads into the private /tmp. */
  #belowPrivateTmp(path: string): string | undefined {
    const top = topFolderInTmp(path);
    if (top === undefined || !this.#backend?.hasPrivateTmp || !this.#workspace) return undefined;
    const isReal = isWithinAny(path, [...this.#workspace.folders, ...this.#workspace.neededInTmp()]);
    const isOwn = top.startsWith(`/tmp/${OWN_TEMP_PREFIX}`) || isWithin(path, realPath(this.tempFolder.path));
    return isReal || isOwn || path.split("/").includes("..") ? undefined : path.slice("/tmp/".length);
  }

  #existingInPrivateTmp(path: string): string | undefined {
    const relative = this.#belowPrivateTmp(path);
    const inPrivate = relative === undefined ? undefined : join(this.#folders.tmp, relative);
    return inPrivate !== undefined && entryAt(inPrivate) ? inPrivate : undefined;
  }

  async #start(settings: Settings): Promise<string | undefined> {
    this.#backend?.close();
    this.#backend = undefined;
    let backend: Backend | undefined;
    try {
      const startBackend = BACKENDS[process.platform];
      if (!startBackend) throw new SandboxError("The sandbox works only on Linux and macOS.");
      if (this.#closed) throw new Error("the server is closing");
      const workspace = this.#useWorkspace(settings);
      const { searchPath, home } = workspace;
      const { root, shellFiles, tmp } = this.#folders;
      this.tempFolder.ensure();
      for (const folder of [shellFiles, tmp]) mkdirSync(folder, { recursive: true, mode: 0o700 });
      backend = await startBackend({
        folders: this.#folders,
        searchPath,
        filter: (destination, client) => this.#connections.decide(destination, client),
        userEnv: () => this.#userEnv,
        hasRunningCommand: () => this.#connections.hasRunningCommand,
      });
      workspace.caches.prepare();
      await proveConfinement(backend, workspace.limits(settings, settings.cwd).existing, { root, home, searchPath });
      this.#backend = backend;
      return (this.#failure = undefined);
    } catch (error) {
      backend?.close();
      const problem =
        error instanceof SandboxError ? error.message : `The sandbox could not start (${messageOf(error)}).`;
      this.#failure = { problem, at: performance.now() };
      return problem;
    }
  }

  #pruneCaches({ caches }: WorkspacePaths): void {
    if (performance.now() - this.#prunedAt < PRUNE_EVERY_MS) return;
    this.#prunedAt = performance.now();
    // Another server may be pruning too. What is left over goes the next time.
    caches.prune(() => this.#connections.hasRunningCommand).catch(() => {});
  }
}
