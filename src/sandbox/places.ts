// Gives each command its place, inside the sandbox or outside it, and follows it to its end.
import { basename, dirname } from "node:path";
import { disk, realPath } from "../files/disk";
import { areasOf, isHidden, PathTable, type Areas } from "../policy";
import { shortPath } from "../protocol/permissions";
import { noteOf, type SandboxNote } from "../protocol/sandbox-note";
import type { Judgement } from "../protocol/verdict";
import type { CommandOutcome, Confinement, Place } from "../shell/execution";
import { quote } from "../shell/shell-code";
import { freshView } from "../shell/state";
import type { Backend, Limits } from "./backend";
import type { Guard } from "./guard/guard";
import type { GuardEvent } from "./guard/review";
import type { Watch, WatchedCommand } from "./guard/watch";
import type { HiddenInGit } from "./hidden-in-git";
import { ConnectingCommand, type Connections } from "./network/connections";
import type { HostRules } from "./network/host-questions";
import { networkNotes } from "./network/notes";
import { telemetryVariables } from "./network/telemetry";
import { guardNote, lfsNotes, limitNotes } from "./notes";
import type { PrivatePaths } from "./private-paths";
import type { Starter } from "./starter";
import type { Tmp, TmpCommand } from "./tmp/tmp";
import type { Paths, PathsRequest, WorkspacePaths } from "./workspace-paths";

const MAX_GUARD_NOTES = 5;
/** Git's upkeep must not go on in the background, where it would be ended with its line. */
const GIT_SETTINGS = ["gc.autodetach=false", "maintenance.autodetach=false"];

const ENDED_OTHERS = noteOf(
  "the processes that this line left running were ended with it, since it could write to protected files",
  "Start a server in a call of its own",
);

/** One command that is about to start. */
export interface PlaceRequest extends Omit<PathsRequest, "unlocked">, Pick<Place, "approved" | "safePath" | "secrets"> {
  line: string;
  /** The directory that it starts in. */
  cwd: string;
  judgement: Pick<Judgement, "readOnly"> & Partial<Judgement>;
  hostRules: HostRules;
  /** Whether it is a job, or has outlived its call. */
  isInBackground(): boolean;
  /** See `Watch.end`. Absent if Undo is off. */
  repositoriesAfter?: () => Promise<string[] | null>;
}

interface Parts {
  starter: Starter;
  guard: Guard;
  watch: Watch;
  paths: WorkspacePaths;
  privatePaths: PrivatePaths;
  tmp: Tmp;
  connections: Connections;
  hiddenInGit: HiddenInGit;
}

export class Places {
  /** What the guard has done, and no reply has told yet. */
  readonly #untold = new Map<string, GuardEvent>();
  readonly #limits = new WeakMap<Paths, { key: string; limits: Limits }>();

  constructor(private readonly parts: Parts) {}

  noteGuardEvent(event: GuardEvent): void {
    this.#untold.set(event.path, event);
  }

  async of(request: PlaceRequest): Promise<Place> {
    const { judgement, approved, safePath } = request;
    const { tmp, privatePaths } = this.parts;
    const { sandbox: isInside = false, inTmp: named = { names: [], prefixes: [], mayReplace: [], removes: [] } } =
      judgement;
    const opens = (judgement.opens ?? []).flatMap((path) => (dirname(path) === realPath("/tmp") ? basename(path) : []));
    const inTmp: TmpCommand = {
      ...named,
      line: request.line,
      isInside,
      opens,
      isInBackground: () => request.isInBackground(),
    };
    await tmp.begin(inTmp);
    const place = isInside
      ? await this.#inside(request, inTmp).catch((error: unknown) => {
          tmp.end(inTmp);
          throw error;
        })
      : this.#outside(request);
    const finish = (): Promise<boolean> => {
      tmp.end(inTmp);
      return place.finish();
    };
    const { hostPath, sandboxPath } = privatePaths;
    return { ...place, approved, safePath, hostPath, sandboxPath, finish };
  }

  #outside(request: PlaceRequest): Pick<Place, "finish" | "takeNotes"> {
    const isWriter = request.approved || request.judgement.writesGit;
    const end = isWriter ? this.parts.watch.beginOutside({ isAwaited: () => !request.isInBackground() }) : undefined;
    const finish = async (): Promise<boolean> => {
      await end?.();
      return false;
    };
    return { finish, takeNotes: (outcome) => this.#takeGuardNotes(outcome) };
  }

  async #inside(
    request: PlaceRequest,
    inTmp: TmpCommand,
  ): Promise<Omit<Place, "safePath" | "hostPath" | "sandboxPath">> {
    const { cwd, judgement, secrets } = request;
    const { starter, guard, watch, privatePaths, tmp, connections } = this.parts;
    const { backend } = starter;
    if (!backend) throw new Error("the sandbox has ended");
    if (isHidden(privatePaths.table?.rowAt(cwd))) {
      const advice = "Pass outside: true, or pass another cwd and leave this one with `cd`";
      throw new Error(`the directory ${cwd} cannot be seen in the sandbox. ${advice}`);
    }
    // A line that only reads connects to nothing.
    if (!judgement.readOnly) await backend.refreshPorts();

    const connecting = new ConnectingCommand(request.hostRules, () => request.isInBackground());
    const { opens = [], removedOrOverwritten = [], checksOut } = judgement;
    const isRunning = (): boolean => connecting.running;
    const isAwaited = (): boolean => isRunning() && !request.isInBackground();
    const command: WatchedCommand = { opens, checksOut, isRunning, isAwaited, isReadOnly: judgement.readOnly };
    const isGitLine = this.#getsGitsShell(request, backend);
    const removes = backend.canEndDaemons ? removedOrOverwritten : [];
    const unlocked = [...guard.begin(command, { isGitLine, removes }), ...opens];
    const hasOwnShell = isGitLine || unlocked.length > 0;
    watch.begin(command);
    const confine = async (): Promise<[Paths, Confinement]> => {
      const paths = this.parts.paths.get({ ...request, unlocked });
      return [
        paths,
        backend.confine(await this.#limitsOf(paths, request, backend, hasOwnShell ? unlocked : undefined)),
      ];
    };
    const [paths, confinement] = await confine().catch(async (error: unknown) => {
      await watch.end(command);
      throw error;
    });
    connections.add(connecting);

    const notes = new Set<SandboxNote>();
    const told = new Set<string>();
    return {
      confinement,
      secrets,
      ownShell: hasOwnShell ? { onEndedOthers: () => void notes.add(ENDED_OTHERS) } : undefined,
      onStarted: (leader) => (connecting.leader = leader),
      async beforeReply() {
        tmp.update();
        await Promise.all([watch.look(), backend.publishPorts()]);
      },
      finish() {
        connections.end(connecting);
        return watch.end(command, request.repositoriesAfter);
      },
      takeNotes: (outcome) => {
        const all = [
          ...networkNotes(connecting, outcome, backend),
          ...connections.takeNotes().map((text) => noteOf(text)),
          ...tmp.takeNotes(inTmp, outcome).map((forModel) => ({ forModel })),
          ...this.#limitNotes(outcome, request, paths),
          ...notes,
          ...(!backend.alive && !starter.isClosed ? [noteOf("the sandbox ended, and with it all that ran in it")] : []),
        ].filter(({ forModel }) => !told.has(forModel));
        for (const { forModel } of all) told.add(forModel);
        return [...this.#takeGuardNotes(outcome), ...all];
      },
    };
  }

  #limitNotes(outcome: CommandOutcome, request: PlaceRequest, { table: paths, filtered }: Paths): SandboxNote[] {
    const { settings, cwd, env, judgement, secrets } = request;
    const { guard, privatePaths, tmp } = this.parts;
    const isUsersInTmp = (name: string): boolean => tmp.isUsers(name);
    const sandbox = { paths, isInPrivateHome: privatePaths.isInPrivateHome, isUsersInTmp };
    let areas: Areas | undefined;
    const context = {
      ...{ paths, cwd, endCwd: outcome.cwd, filtered, repositories: guard.list.own },
      ...{ withheld: secrets?.withheld ?? [], findsProcesses: judgement.findsProcesses },
      // Most commands meet no limit.
      get areas() {
        return (areas ??= areasOf({ settings, disk, shell: freshView(cwd, env), sandbox }));
      },
    };
    return [...limitNotes(outcome, context), ...(judgement.gitLine ? lfsNotes(guard.list.own) : [])];
  }

  /** What runs long, or cannot be ended, must not keep git's configuration writable for other programs than git. */
  #getsGitsShell(request: PlaceRequest, backend: Backend): boolean {
    const { gitLine } = request.judgement;
    return gitLine === "alone" || (gitLine === "mixed" && backend.canEndDaemons && !request.isInBackground());
  }

  async #limitsOf(
    paths: Paths,
    { env }: PlaceRequest,
    backend: Backend,
    unlocked: string[] | undefined,
  ): Promise<Limits> {
    const { guard, hiddenInGit } = this.parts;
    const { standIns, excludesFile } = await hiddenInGit.prepare(paths.hiddenInWorkspace, guard.list.repositories);
    const key = JSON.stringify([[...standIns], excludesFile, !unlocked]);
    const known = this.#limits.get(paths);
    if (known?.key === key) return known.limits;
    const git = [
      ...GIT_SETTINGS,
      ...(standIns.size > 0 ? ["core.checkstat=minimal", "core.trustctime=false"] : []),
      ...(excludesFile ? [`core.excludesfile=${backend.pathInside(excludesFile)}`] : []),
    ];
    const rows = paths.table.rows.map((row) =>
      isHidden(row) && standIns.has(row.path) ? { ...row, replacement: standIns.get(row.path) } : row,
    );
    const variables = {
      ...telemetryVariables(env),
      ...paths.variables,
      GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS ?? [], git.map(quote)].flat().join(" "),
    };
    const limits = { paths: standIns.size > 0 ? new PathTable(rows) : paths.table, env, variables, unlocked };
    this.#limits.set(paths, { key, limits });
    return limits;
  }

  #takeGuardNotes({ cwd }: CommandOutcome): SandboxNote[] {
    const events = [...this.#untold.values()];
    this.#untold.clear();
    const notes = events.slice(0, MAX_GUARD_NOTES).map((event) => guardNote(event, shortPath(event.path, cwd)));
    const more = events.length - notes.length;
    return more > 0 ? [...notes, noteOf(`the same holds for ${more} more protected files`)] : notes;
  }
}
