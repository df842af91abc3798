// One server's sandbox: wires its parts together, and tells the policy what they know.
import { homedir } from "node:os";
import { join } from "node:path";
import { realPath } from "../files/disk";
import { isWithin } from "../files/path-names";
import { findProgram, withoutWritable } from "../files/programs";
import type { SandboxView } from "../policy";
import type { Coverage } from "../protocol/undo";
import type { Settings } from "../settings/table";
import type { Place } from "../shell/execution";
import type { Launcher } from "../shell/launcher";
import { withoutEditorChanges } from "../shell/state";
import type { Backend, SandboxFolders } from "./backend";
import { GitFiles } from "./guard/git-files";
import { Guard, type GuardOptions } from "./guard/guard";
import { viewOfRepository } from "./guard/repository-view";
import type { GuardEvent } from "./guard/review";
import { Watch, type WatchOptions } from "./guard/watch";
import { HiddenInGit } from "./hidden-in-git";
import { PrivateHome } from "./home/private-home";
import { Connections } from "./network/connections";
import { Places, type PlaceRequest } from "./places";
import { PrivatePaths } from "./private-paths";
import { proveConfinement } from "./self-check";
import { Starter } from "./starter";
import { PrivateTmp } from "./tmp/private-tmp";
import { RealTmp } from "./tmp/real-tmp";
import { TmpStore } from "./tmp/store";
import type { Tmp } from "./tmp/tmp";
import { unshareGitObjects } from "./without-undo";
import { withoutRedirectedFolders, WorkspacePaths, type PathsRequest } from "./workspace-paths";

const PRUNE_EVERY_MS = 30 * 60_000;

/** What the sandbox needs of the server around it. */
export interface SandboxHost extends Partial<
  Pick<GuardOptions, "usersChanges"> & Pick<WatchOptions, "findRepositories">
> {
  launcher: Launcher;
  /** The test that masking has for a line of text. */
  holdsSecret: (line: string) => boolean;
  onGuardEvent?(event: GuardEvent): void;
}

export class Sandbox {
  readonly privatePaths: PrivatePaths;
  readonly #home = realPath(homedir());
  readonly #folders: SandboxFolders;
  readonly #searchPath: string;
  readonly #privateHome: PrivateHome;
  readonly #tmp: Tmp;
  readonly #git: GitFiles;
  readonly #guard: Guard;
  readonly #watch: Watch;
  readonly #paths: WorkspacePaths;
  readonly #starter: Starter;
  readonly #places: Places;
  #userEnv: NodeJS.ProcessEnv = process.env;
  /** The latest, for the lines that only read and so take no snapshot. */
  #coverage?: Coverage;
  #prunedAt = -Infinity;

  /** Starts nothing. The first folder of the workspace in `settings` names the private home. */
  constructor(
    private readonly host: SandboxHost,
    settings: Settings,
  ) {
    const [home, ownFolder] = [this.#home, host.launcher.tempFolder.path];
    const root = join(ownFolder, "sandbox");
    const folders = (this.#folders = { root, shellFiles: join(root, "files") });
    const writable = settings.workspace.map(realPath);
    const [workspace = settings.cwd] = writable;
    const searchPath = (this.#searchPath = withoutWritable(`${process.env.PATH ?? ""}:/usr/bin:/bin`, writable));
    const privateHome = (this.#privateHome = new PrivateHome(workspace, home, process.env));
    const git = (this.#git = new GitFiles(findProgram("git", searchPath, writable)));
    const connections = new Connections(() => this.#backend);
    const guard = (this.#guard = new Guard({
      ...{ git, home, workspace, locksMissingPaths: process.platform === "darwin" },
      lockInRunning: (paths) => this.#backend?.lockInRunning(paths) ?? Promise.resolve(false),
      usersChanges: (changes) => host.usersChanges?.(changes) ?? Promise.resolve([]),
      onEvent: (event) => {
        this.#places.noteGuardEvent(event);
        host.onGuardEvent?.(event);
      },
    }));
    const liveBackend = (): Backend | undefined => (this.#backend?.alive ? this.#backend : undefined);
    const watch = (this.#watch = new Watch(guard, {
      hasOnlyShells: () => !this.#backend?.alive || this.#backend.commandProcesses()?.length === 0,
      findRepositories: () => host.findRepositories?.() ?? Promise.resolve(undefined),
    }));
    const { holdsSecret } = host;
    const isReserved = (name: string): boolean => this.#paths.latest?.isReservedInTmp(name) ?? false;
    const store = new TmpStore(workspace);
    const tmp = (this.#tmp =
      process.platform === "darwin" ? new RealTmp(store, isReserved) : new PrivateTmp(store, isReserved, liveBackend));
    const paths = (this.#paths = new WorkspacePaths({
      home,
      privateHome,
      guard,
      tmp,
      ownFolder,
      searchPath,
      holdsSecret,
    }));
    const privatePaths = (this.privatePaths = new PrivatePaths(tmp));
    const starter = (this.#starter = new Starter({
      ...{ folders, tmp, searchPath, network: connections, userEnv: () => this.#userEnv },
      hasRunningCommand: () => connections.hasRunningCommand,
    }));
    const hiddenInGit = new HiddenInGit(git, folders);
    this.#places = new Places({ starter, guard, watch, paths, privatePaths, tmp, connections, hiddenInGit });
  }

  /**
   * Starts the sandbox if need be, and has it prove itself. Call it before each line is judged. If the sandbox cannot be
   * used, it resolves to sentences that say what is wrong and how to mend it.
   */
  async ensureWorking(settings: Settings): Promise<string | undefined> {
    const holder = settings.workspace.map(realPath).find((folder) => isWithin(this.#home, folder));
    if (holder !== undefined) {
      return `The workspace ${holder} holds the home folder, so a sandbox would protect nothing. Open a project's own folder.`;
    }
    const { launcher } = this.host;
    const { root } = this.#folders;
    const prepare = (): void => {
      launcher.tempFolder.ensure();
      this.#privateHome.open(join(root, "home"));
      this.#tmp.open();
    };
    return this.#starter.ensureWorking(prepare, (backend) => {
      const env = withoutEditorChanges(process.env);
      const limits = { paths: this.#paths.get({ settings, env }).table, env, variables: {} };
      return proveConfinement(backend, limits, { launcher, root, searchPath: this.#searchPath });
    });
  }

  /** Has the guard look at the protected files, for a command that is about to be judged or started in `cwd`. */
  async look(settings: Settings, cwd: string): Promise<void> {
    this.#guard.scope.cover(
      withoutRedirectedFolders(settings).workspace.map(realPath),
      this.#paths.namedFiles(settings),
    );
    if (!settings.undo) this.#guard.scope.addRepositoryAround(cwd);
    await this.#watch.look();
  }

  /** What the policy is told. Call `look` first. */
  view(request: PathsRequest): SandboxView {
    const [failure] = this.#guard.failures;
    const { privatePaths } = this;
    const { table } = this.#paths.get({ coverage: this.#coverage, ...request });
    privatePaths.table = table;
    return {
      paths: table,
      isUsersInTmp: (name) => this.#tmp.isUsers(name),
      sharesLoopback: process.platform === "darwin",
      isInPrivateHome: privatePaths.isInPrivateHome,
      repository: (dotGit) => viewOfRepository(dotGit, this.#guard, this.#git, privatePaths.hostPath),
      whyAllAsk: failure && `${failure[0]} was changed in the sandbox, and could not be put back (${failure[1]})`,
    };
  }

  /** Takes what Undo's snapshot before a command has found. */
  async takeCoverage(coverage: Coverage): Promise<void> {
    if (coverage.noSnapshot || !coverage.repositories) return;
    const hasNew = this.#guard.scope.addRepositories(coverage.repositories);
    if (hasNew) await this.#watch.look();
    coverage.hardLinked &&= unshareGitObjects(coverage.hardLinked, this.#guard.list.writable);
    this.#coverage = coverage;
  }

  /** Rejects if the command is to run inside and cannot. It must then not run at all. */
  async place(request: PlaceRequest): Promise<Place> {
    const { settings, env, judgement, coverage = this.#coverage } = request;
    const problem = judgement.sandbox && !this.#backend?.alive ? await this.ensureWorking(settings) : undefined;
    if (problem) throw new Error(problem);
    this.#userEnv = env;
    if (judgement.sandbox) this.#prunePrivateHomes();
    // The entries of /tmp that this command may own follow from its table.
    this.#paths.get({ settings, env, coverage });
    return this.#places.of({ ...request, coverage });
  }

  async close(): Promise<void> {
    await this.#starter.close();
    await this.#watch.close();
    await this.#tmp.close();
    if (this.#starter.backend) this.#privateHome.close();
  }

  get #backend(): Backend | undefined {
    return this.#starter.backend;
  }

  #prunePrivateHomes(): void {
    if (performance.now() - this.#prunedAt < PRUNE_EVERY_MS) return;
    this.#prunedAt = performance.now();
    // Another server may be pruning too. What is left over goes the next time.
    this.#privateHome.prune().catch(() => {});
  }
}
