// One server's sandbox: starts it, has it prove itself, and gives each command its place.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { entryAt, realPath } from "../files/disk";
import { messageOf } from "../files/errors";
import { stateFolder } from "../files/own-folders";
import { isWithin, isWithinAny } from "../files/path-names";
import type { Settings } from "../protocol/settings";
import type { Place, PlaceRequest, SandboxService } from "../shell/execution";
import type { Backend, BackendOptions, SandboxFolders } from "./confinement";
import { Connections, NetworkUser } from "./connections";
import { startLinux } from "./linux";
import { startMacOS } from "./macos";
import { topFolderInTmp } from "./mounts";
import { holdsOnlyOurSettings, NewPaths } from "./new-paths";
import { limitNotes, newPathNote, refusedHostNote } from "./notes";
import { SandboxError } from "./problems";
import { RepositoryTrust, stampsOf, type Repository } from "./repositories";
import { proveConfinement } from "./self-check";
import { TmpFiles } from "./tmp-files";
import { OWN_TEMP_PREFIX, WorkspaceAccess, type Limits } from "./workspace-paths";

/** A sandbox that could not start is tried again after this long, so that mending the machine needs no restart. */
const RETRY_MS = 5000;
const PRUNE_EVERY_MS = 30 * 60_000;
const BACKENDS: Partial<Record<NodeJS.Platform, (options: BackendOptions) => Promise<Backend>>> = {
  linux: startLinux,
  darwin: startMacOS,
};

export class Sandbox implements SandboxService {
  readonly #folders: SandboxFolders;
  readonly #tmpFiles: TmpFiles;
  readonly #connections = new Connections((client) => this.#backend?.sessionBehind(client));
  readonly #newPaths = new NewPaths();
  readonly #trust = new RepositoryTrust(join(stateFolder(), "untrusted-repositories-v1"));
  /** By the list of the workspace's folders, which the settings can change. */
  readonly #workspaces = new Map<string, WorkspaceAccess>();
  #workspace?: WorkspaceAccess;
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

  async check(settings: Settings): Promise<string | undefined> {
    const { folders, home } = this.#workspaceOf(settings);
    const holder = folders.find((folder) => isWithin(home, folder));
    if (holder !== undefined) {
      return `The workspace ${holder} holds the home folder, so a sandbox would protect nothing. Open a project's own folder.`;
    }
    if (this.#backend?.alive) return undefined;
    if (this.#failure && performance.now() - this.#failure.at < RETRY_MS) return this.#failure.problem;
    return (this.#starting ??= this.#start(settings).finally(() => (this.#starting = undefined)));
  }

  protectedPaths(settings: Settings, cwd: string): string[] {
    return [...this.#workspaceOf(settings).limits(settings, cwd).identities.keys()];
  }

  movedCredentials(settings: Settings): string[] {
    return this.#workspaceOf(settings).movedCredentials;
  }

  trustedRepositories(settings: Settings, cwd: string): string[] {
    const repositories = this.#findRepositories(settings, cwd);
    this.#trust.record(repositories);
    return this.#trust.trusted(repositories);
  }

  hostPath(path: string): string {
    const inPrivate = this.#existingInPrivateTmp(path);
    return inPrivate === undefined || this.#tmpFiles.wasMadeForCopies(inPrivate) ? path : inPrivate;
  }

  async place(request: PlaceRequest): Promise<Place> {
    const { settings, inside, startingEnv, approved } = request;
    const problem = inside ? await this.check(settings) : undefined;
    if (problem) throw new Error(problem);
    const workspace = this.#workspaceOf(settings);
    const offLimits = [
      ...workspace.alwaysHidden,
      ...(settings.policy.hidden ?? []),
      ...settings.policy.ownFolders,
      ...workspace.namedFiles(settings),
    ];
    const safePath = workspace.safePath(startingEnv.PATH ?? "");
    const shared = (request.judgement.tmpPaths ?? []).flatMap((path) =>
      isWithinAny(path, offLimits) ? [] : (this.#belowPrivateTmp(path) ?? []),
    );
    this.#userEnv = startingEnv;
    await this.#tmpFiles.synchronize(shared);
    const { tmp } = this.#folders;
    const common = {
      inside,
      approved,
      safePath,
      hostPath: (path: string) => this.hostPath(path),
      sandboxPath: (path: string) => (isWithin(path, tmp) ? `/tmp${path.slice(tmp.length)}` : path),
    };
    if (inside) return { ...common, ...(await this.#placeInside(request, workspace, shared)) };
    return { ...common, ...this.#placeOutside(request, workspace, shared) };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#starting;
    this.#backend?.close();
    if (!this.#workspace || this.#commandsInside === 0) return;
    this.#workspace.protectedPaths.search("always");
    this.#trust.record(this.#workspace.protectedPaths.repositories);
  }

  async #placeInside(
    request: PlaceRequest,
    workspace: WorkspaceAccess,
    shared: string[],
  ): Promise<Pick<Place, "confined" | "finish" | "takeNotes">> {
    const { settings, cwd, startingEnv, judgement } = request;
    const backend = this.#backend;
    if (!backend) throw new Error("the sandbox has ended");
    // A line that only reads connects to nothing.
    if (!judgement.readOnly) await backend.refreshPorts();
    this.#commandsInside++;
    this.#trust.expose(workspace.folders, () => this.#findRepositories(settings, cwd));
    const limits = workspace.limits(settings, cwd);
    const { access } = limits;
    const isInRealTmp = this.#belowPrivateTmp(cwd) !== undefined && this.#existingInPrivateTmp(cwd) === undefined;
    if (isInRealTmp || (isWithinAny(cwd, access.hidden) && !isWithinAny(cwd, access.writable))) {
      const advice = "Pass outside: true, or pass another cwd and leave this one with `cd`";
      throw new Error(`the directory ${cwd} cannot be seen in the sandbox. ${advice}`);
    }
    const confinement = backend.confine(access, startingEnv.PATH ?? "");
    const user = new NetworkUser(request);
    this.#connections.add(user);

    const pathNotes = new Set(this.#notesBetweenCommands(limits));
    this.#mayWrite ||= !judgement.readOnly;
    const lookForNewPaths = (): void => {
      const now = workspace.limits(settings, cwd, judgement.readOnly ? "routine" : "afterWrites");
      for (const made of this.#newPaths.duringCommand(limits, now)) {
        // "Always allow" on a question about a host makes the settings file while the command runs.
        const isUsersOwn = user.gotApproval && !this.#mayWrite && holdsOnlyOurSettings(made);
        if (!isUsersOwn) pathNotes.add(newPathNote(made, "while this command ran"));
      }
      if (pathNotes.size > 0) this.#trust.record(workspace.protectedPaths.repositories);
    };
    const told = new Set<string>();
    const hasDied = (): boolean => !backend.alive && !this.#closed;
    return {
      confined: { confinement, folders: this.#folders, onStarted: (session) => (user.session = session) },
      finish: async () => {
        user.running = false;
        this.#mayWrite &&= !this.#isQuiet();
        lookForNewPaths();
        this.#pruneCaches(workspace);
        await this.#tmpFiles.synchronize(shared, { mayRemove: !judgement.readOnly });
      },
      takeNotes(output) {
        if (user.running) lookForNewPaths();
        const notes = [
          ...[...user.refusedHosts].map(refusedHostNote),
          ...limitNotes(output, access.hidden),
          ...pathNotes,
          ...(hasDied() ? ["the sandbox ended, and with it all that ran in it"] : []),
        ];
        return notes.filter((note) => !told.has(note) && told.add(note));
      },
    };
  }

  #placeOutside(
    { settings, cwd, approved, judgement }: PlaceRequest,
    workspace: WorkspaceAccess,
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
    const workspace = this.#workspaceOf(settings);
    workspace.limits(settings, cwd, "always");
    return workspace.protectedPaths.repositories;
  }

  #workspaceOf({ policy }: Settings): WorkspaceAccess {
    const key = policy.workspace.join("\0");
    let workspace = this.#workspaces.get(key);
    if (!workspace) {
      workspace = new WorkspaceAccess(policy.workspace, this.tempFolder.path);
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
      const workspace = this.#workspaceOf(settings);
      const { searchPath, home } = workspace;
      const { root, shellFiles, tmp } = this.#folders;
      this.tempFolder.ensure();
      for (const folder of [shellFiles, tmp]) mkdirSync(folder, { recursive: true, mode: 0o700 });
      backend = await startBackend({
        folders: this.#folders,
        searchPath,
        filter: (destination, client) => this.#connections.allows(destination, client),
        userEnv: () => this.#userEnv,
        hasRunningCommand: () => this.#connections.hasRunningCommand,
      });
      workspace.caches.prepare();
      const { access } = workspace.limits(settings, settings.cwd);
      await proveConfinement(backend, access, { root, home, searchPath });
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

  #pruneCaches({ caches }: WorkspaceAccess): void {
    if (performance.now() - this.#prunedAt < PRUNE_EVERY_MS) return;
    this.#prunedAt = performance.now();
    // Another server may be pruning too. What is left over goes the next time.
    caches.prune(() => this.#connections.hasRunningCommand).catch(() => {});
  }
}
