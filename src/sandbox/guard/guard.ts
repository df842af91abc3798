// The guard over the protected files. One that exists is read-only inside by a mount. The guard does what a mount cannot:
// for a path that does not exist, or that git must replace, it compares with its copy and puts that back.
import { dirname } from "node:path";
import { entryAt } from "../../files/disk";
import { isWithin, isWithinAny, pathsOverlap } from "../../files/path-names";
import { ActivityFile } from "../../files/running-sandboxes";
import type { PathRow } from "../../policy";
import type { GitFiles } from "./git-files";
import { GuardedFile, type GuardedCommand, type Reading } from "./guarded-file";
import { KnownVersions } from "./known-versions";
import { ProtectedFiles, type ProtectedFile, type ProtectedList } from "./protected-files";
import { Repositories } from "./repositories";
import { review, type GuardEvent, type ReviewContext } from "./review";
import { GuardScope } from "./scope";
import { StashedFiles } from "./stashed-files";
import { changesBetween, removeEmptyFolders } from "./versions";

/** A shell's start takes a time that grows with the square of its mounts. Further repositories have the guard alone. */
const MAX_MOUNTED_REPOSITORIES = 24;
/** Putting a file back, or making it read-only again, is followed by another look. */
const MAX_ROUNDS = 5;

export interface GuardOptions extends Pick<ReviewContext, "usersChanges"> {
  git: GitFiles;
  home: string;
  /** The workspace's first folder. */
  workspace: string;
  /** See `Backend.lockInRunning`. */
  lockInRunning(paths: string[]): Promise<boolean>;
  /** Whether the system can refuse a write to a path that does not exist yet, as macOS can. */
  locksMissingPaths: boolean;
  onEvent(event: GuardEvent): void;
}

/** Why a command needs protected files to be writable, beside those that it `opens`. */
interface WriteNeeds {
  isGitLine: boolean;
  /** The paths that it removes or moves. A nested repository can go with those. */
  removes: readonly string[];
}

interface LookOptions {
  /** False leaves the repositories and workspace files that have appeared for a later look. */
  findsNew?: boolean;
  /** Whether it is certain that nothing runs inside but shells that wait for a command. */
  isQuiet?: boolean;
  /** The command that may have made the new ones. */
  opener?: GuardedCommand;
}

export class Guard {
  list: ProtectedList = { files: [], repositories: [], own: [], writable: [] };
  /** Changes whenever `rows` would, or a path among them has been replaced. */
  version = 0;
  /** Whether something has run inside since the last look that found the sandbox quiet. */
  isWatching = false;
  /** Why the protected files that could not be put back were not, by path. */
  failures = new Map<string, string>();
  /** The commands that the user allowed to run outside, while they run. */
  readonly outsideWriters = new Set<Pick<GuardedCommand, "isAwaited">>();
  readonly repositories: Repositories;
  readonly scope: GuardScope;
  readonly #lister: ProtectedFiles;
  readonly #known: KnownVersions;
  readonly #stashed = new StashedFiles();
  readonly #activity = new ActivityFile();
  #files = new Map<string, GuardedFile>();
  /** The tops of the repositories that commands have made. Their scripts may want to remove them, so they get no mounts. */
  readonly #madeInside = new Set<string>();
  #mountedTops = new Set<string>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: GuardOptions) {
    this.repositories = new Repositories(options.git);
    this.scope = new GuardScope(options.home, () => this.list.repositories);
    this.#lister = new ProtectedFiles(this.repositories, options.home);
    this.#known = new KnownVersions(options.workspace);
  }

  /** The rows of the table of paths, less those of the paths that a command is to write to. */
  rows(writable: readonly string[]): PathRow[] {
    return [...this.#files.values()].flatMap((guarded) => {
      const { path, kind } = guarded.file;
      const reason = kind === "settings" || kind === "program" ? "protected" : "git";
      return this.#getsMount(guarded) && !writable.includes(path) ? { path, reason } : [];
    });
  }

  /** Call it just before a command starts inside. Returns the protected paths that must be writable for it. */
  begin(command: GuardedCommand, { isGitLine, removes }: WriteNeeds): string[] {
    const { opens } = command;
    this.isWatching = true;
    if (opens.length === 0 && !isGitLine && removes.length === 0) return [];
    const writable: string[] = [];
    for (const guarded of this.#files.values()) {
      const { path, kind, gitFolder, repository } = guarded.file;
      const isOpened = guarded.isOpenedBy(command) || opens.some((open) => isWithin(open, path));
      const isGitsToReplace = isGitLine && (kind !== "hooks" || gitFolder === undefined);
      const isNested = !!repository && (gitFolder === undefined || !this.list.own.includes(repository));
      const goesWithFolder =
        isNested && removes.some((one) => isWithin(path, one) && !this.list.writable.includes(one));
      if (!isOpened && !isGitsToReplace && !goesWithFolder) continue;
      // The user may have edited it under its mount.
      if (guarded.isLocked && guarded.writers.size === 0 && !guarded.copy.stamps.unchanged)
        this.#accept(guarded, guarded.read());
      if (!isOpened && !guarded.hasWholeCopy) continue;
      guarded.writers.add(command);
      if (isGitsToReplace) this.#stashed.takeAway(guarded, command);
      if (this.#getsMount(guarded) && (guarded.canBeMounted || this.options.locksMissingPaths)) writable.push(path);
    }
    this.#known.save();
    return writable;
  }

  /** Call it when the command's last look has been taken. */
  end(command: GuardedCommand): void {
    for (const guarded of this.#files.values()) guarded.writers.delete(command);
  }

  /** Tells other servers what runs here. They must know what the user has allowed before they learn that it has ended. */
  announce(runsInside: boolean, running: Iterable<GuardedCommand>): void {
    const { writable } = this.list;
    const ofCommands = [...running].flatMap((command) =>
      command.opens.length > 0 ? [...this.#files.values()].filter((one) => one.isOpenedBy(command)) : [],
    );
    const opens = [...this.outsideWriters].some((one) => one.isAwaited())
      ? writable
      : [...ofCommands.map(({ path }) => path), ...[...running].flatMap((command) => command.opens)];
    if (this.#activity.hasOpens) this.#known.save();
    this.#activity.write({ folders: writable, runsInside, opens });
  }

  /** Never rejects. */
  look(options: LookOptions = {}): Promise<void> {
    const next = this.#queue.then(() => this.#look(options));
    return (this.#queue = next.catch((error: unknown) => this.#fail(this.options.workspace, String(error))));
  }

  /** Call it after a look that began when nothing ran inside, unless a command has begun since. */
  stopWatching(): void {
    if (this.failures.size > 0) return;
    this.isWatching = false;
    for (const guarded of this.#files.values()) {
      if (!guarded.isLocked) guarded.isLocked = this.#canBeLocked(guarded);
      guarded.isNew = guarded.isUnclear = guarded.wasRejected = false;
    }
  }

  async #look({ findsNew = true, isQuiet = !this.isWatching, opener }: LookOptions): Promise<void> {
    const failures = this.failures;
    this.failures = new Map();
    for (let round = 0; round < MAX_ROUNDS; round++) {
      // The configuration is judged before the paths that it names are listed.
      const hasActed = await this.#compare(isQuiet, failures);
      const hasNew = findsNew && !hasActed && this.#listAgain(opener);
      if (!hasActed && !hasNew) break;
    }
  }

  /** Returns whether it has changed a file or a mount, so that another look is needed. */
  async #compare(isQuiet: boolean, earlierFailures: Map<string, string>): Promise<boolean> {
    const toJudge: [GuardedFile, Reading][] = [];
    const toLock: GuardedFile[] = [];
    for (const guarded of this.#files.values()) {
      const { writers, copy } = guarded;
      if (!guarded.mayHaveChanged()) continue;
      const now = guarded.read();
      const isFromOutside = guarded.isLocked && writers.size === 0 && now.folderIdentity === copy.folderIdentity;
      if (this.isWatching && !isFromOutside) toJudge.push([guarded, now]);
      else this.#accept(guarded, now, isQuiet ? undefined : toLock);
    }
    const wereUsers = toLock.slice();
    const hasOutsideWriter = [...this.outsideWriters].some((one) => one.isAwaited());
    const context = {
      ...this.options,
      known: this.#known,
      list: this.list,
      hasOutsideWriter,
      activity: this.#activity,
    };
    // Those are judged only in part, and their commands can end meanwhile.
    const unfinished = new Set(toJudge.flatMap(([guarded]) => (guarded.isBeingWritten ? guarded : [])));
    const events = toJudge.length > 0 ? await review(toJudge, context) : [];
    for (const [guarded, now] of toJudge) {
      const acted = events.filter(({ type, path }) => type !== "unclear" && pathsOverlap(path, guarded.path));
      if (acted.length === 0 && !unfinished.has(guarded)) this.#accept(guarded, now, isQuiet ? undefined : toLock);
      else if (isQuiet && !guarded.copy.identity)
        for (const { path } of acted) removeEmptyFolders(path, guarded.path, guarded.root);
    }
    for (const event of events) {
      const isTold = event.type === "failed" && (earlierFailures.has(event.path) || this.failures.has(event.path));
      if (event.type === "failed") this.failures.set(event.path, event.why);
      const writers = toJudge.find(([{ path }]) => isWithin(event.path, path))?.[0].writers ?? [];
      const toTell = !isTold && this.#stashed.note(event, writers);
      if (toTell) this.options.onEvent(toTell);
    }

    const isLocked = toLock.length > 0 && (await this.options.lockInRunning(toLock.map(({ path }) => path)));
    for (const guarded of toLock) {
      guarded.isUnclear = !isLocked && wereUsers.includes(guarded);
      // A process may have written to it just before the mount.
      guarded.isLocked = isLocked && (wereUsers.includes(guarded) || isUnchangedSince(guarded));
    }
    return events.some(({ type }) => type === "rejected");
  }

  /** Takes what a file holds now for the user's. If it has lost its mount in what still runs, it is added to `toLock`. */
  #accept(guarded: GuardedFile, now: Reading, toLock?: GuardedFile[]): void {
    const [earlier, targets] = [guarded.copy, guarded.linkTargets.join()];
    const isReplaced = now.identity !== earlier.identity;
    guarded.copy = now;
    this.#known.add(now.versions, guarded.namesOf);
    if (targets !== guarded.linkTargets.join()) this.list = { ...this.list };
    if (isReplaced) this.version++;
    if (isReplaced) guarded.isLocked = !toLock && this.#canBeLocked(guarded);
    const needsMount = !guarded.isLocked && !guarded.isUnclear && guarded.canBeMounted && this.#getsMount(guarded);
    // A git line that runs as a job is not done with it.
    if ([...guarded.writers].some((command) => command.isRunning())) return;
    // An empty folder that a running command has made must stay writable for it.
    if (toLock && needsMount && isReplaced && (now.versions.size > 0 || earlier.identity)) toLock.push(guarded);
  }

  #getsMount({ file: { repository } }: GuardedFile): boolean {
    return !repository || this.#mountedTops.has(repository.top);
  }

  #canBeLocked(guarded: GuardedFile): boolean {
    const isMissingButLocked =
      this.options.locksMissingPaths && !guarded.copy.identity && !!entryAt(dirname(guarded.path));
    return this.#getsMount(guarded) && (guarded.canBeMounted || isMissingButLocked);
  }

  /** Brings the set of files up to date. Returns whether it has files that must be judged. */
  #listAgain(opener: GuardedCommand | undefined): boolean {
    const justAdded = this.scope.takeJustAdded();
    const wasWritable = (path: string): boolean =>
      this.isWatching && isWithinAny(path, this.list.writable) && !isWithinAny(path, justAdded);
    const list = this.#lister.list(this.scope.current, (folder) => !wasWritable(folder));
    if (list === this.list) return false;
    const [earlier, earlierTops] = [this.#files, new Set(this.list.repositories.map(({ top }) => top))];
    for (const { top } of list.repositories) if (!earlierTops.has(top) && wasWritable(top)) this.#madeInside.add(top);
    const mounted = list.repositories.filter((one) => list.own.includes(one) || !this.#madeInside.has(one.top));
    const earlierMounted = this.#mountedTops;
    this.#mountedTops = new Set(mounted.slice(0, MAX_MOUNTED_REPOSITORIES).map(({ top }) => top));

    const files = new Map<string, GuardedFile>();
    let hasUnjudged = false;
    const queue: ProtectedFile[] = [...list.files];
    for (const file of queue) {
      const root = list.writable.find((folder) => isWithin(file.path, folder));
      if (root === undefined || files.has(file.path) || list.writable.includes(file.path)) continue;
      const isUnjudged = !earlier.has(file.path) && !file.isNamed && wasWritable(file.path);
      const guarded = earlier.get(file.path) ?? new GuardedFile(file, root, isUnjudged);
      guarded.file = file;
      if (!earlier.has(file.path)) {
        guarded.isNew = isUnjudged;
        guarded.isLocked = !wasWritable(file.path) && this.#canBeLocked(guarded);
        if (isUnjudged && opener) guarded.writers.add(opener);
        this.#known.add(guarded.copy.versions, guarded.namesOf);
      } else if (file.repository && earlierMounted.has(file.repository.top) !== this.#getsMount(guarded)) {
        guarded.isLocked = !this.isWatching && this.#canBeLocked(guarded);
      }
      hasUnjudged ||= isUnjudged;
      files.set(file.path, guarded);
      for (const path of guarded.linkTargets) queue.push({ ...file, path, gitFolder: undefined, isNamed: true });
    }
    const pathsOf = (some: Map<string, GuardedFile>): string => [...some.keys(), ...this.list.writable].join("\0");
    const before = pathsOf(earlier);
    [this.list, this.#files] = [list, files];
    if (pathsOf(files) !== before) this.version++;
    return hasUnjudged;
  }

  #fail(path: string, why: string): void {
    this.failures.set(path, why);
    this.options.onEvent({ type: "failed", path, why });
  }
}

function isUnchangedSince(guarded: GuardedFile): boolean {
  const now = guarded.read();
  return now.identity === guarded.copy.identity && changesBetween(guarded.copy.versions, now.versions).length === 0;
}
