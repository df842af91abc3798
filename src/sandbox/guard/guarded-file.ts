// One protected file or folder as the guard follows it: its copy, and whether a process inside can write to it.
import { dirname, join, relative, resolve } from "node:path";
import { entryAt } from "../../files/disk";
import { isWithin } from "../../files/path-names";
import type { Judgement } from "../../protocol/verdict";
import { identify, Stamps } from "../stamps";
import type { ProtectedFile } from "./protected-files";
import { canBeRestored, readVersions, type Versions } from "./versions";

/** A command, as the guard knows it. */
export interface GuardedCommand extends Pick<Judgement, "checksOut"> {
  /** The protected paths that the user has let it change. */
  opens: readonly string[];
  isRunning(): boolean;
  /** Whether it still runs, and its call still waits for it. */
  isAwaited(): boolean;
}

/** What is at a protected path at one moment. */
export interface Reading {
  versions: Versions;
  stamps: Stamps;
  /** Of the path itself, and of the folder that holds it. See `identify`. */
  identity: string;
  folderIdentity: string;
}

export class GuardedFile {
  /** The user's version, or the last that was accepted. */
  copy: Reading;
  /** Whether all that runs inside has it read-only. A change to it then comes from outside. */
  isLocked = false;
  /** It could not be made read-only again after the user had replaced it. So nobody knows whose a change is. */
  isUnclear = false;
  /** A command has made its repository, and something has run inside ever since. */
  isNew = false;
  /** A change to it has been rejected, and something has run inside ever since. */
  wasRejected = false;
  /** The latest rejected version that was kept, so that a process which writes it again and again fills no disk. */
  lastKept?: { path: string; content: Buffer | undefined; keptAt: string | undefined };
  /** The running commands for which it is writable. */
  readonly writers = new Set<GuardedCommand>();

  /** `root` is the writable folder that holds it. With `isUnjudged`, all that it holds counts as a command's change. */
  constructor(
    public file: ProtectedFile,
    readonly root: string,
    isUnjudged: boolean,
  ) {
    const nothing = { versions: new Map(), stamps: Stamps.outdated(), identity: "" };
    this.copy = isUnjudged ? { ...nothing, folderIdentity: identify(dirname(file.path)) } : this.read();
  }

  get path(): string {
    return this.file.path;
  }

  /** A link cannot be made read-only, and neither can what does not exist. */
  get canBeMounted(): boolean {
    return this.copy.identity !== "" && this.linksOnTheWay.length === 0;
  }

  /** Whether git may be in the middle of its work on it. */
  get isBeingWritten(): boolean {
    return [...this.writers].some((command) => command.isAwaited());
  }

  /** Whether the guard could put all of it back. */
  get hasWholeCopy(): boolean {
    return this.file.kind !== "program" && [...this.copy.versions.values()].every(canBeRestored);
  }

  /** What its links lead to, which is trusted just as much. A hook's link leads to one of the project's own scripts. */
  get linkTargets(): string[] {
    const links = this.file.kind === "hooks" ? this.linksOnTheWay : [...this.copy.versions.keys()];
    return links.flatMap((link) => {
      const { linkTo } = this.copy.versions.get(link) ?? {};
      const rest = isWithin(this.path, link) ? relative(link, this.path) : "";
      return linkTo === undefined ? [] : join(resolve(dirname(link), linkTo), rest);
    });
  }

  private get linksOnTheWay(): string[] {
    return [...this.copy.versions].flatMap(([path, { linkTo }]) =>
      linkTo !== undefined && isWithin(this.path, path) ? path : [],
    );
  }

  read(): Reading {
    const stamps = new Stamps();
    const [identity, folderIdentity] = [identify(this.path), identify(dirname(this.path))];
    // The parent may be replaced by a link.
    if (!identity && dirname(this.path) !== (this.file.gitFolder ?? this.root)) stamps.add(dirname(this.path));
    const versions = this.file.kind === "program" ? new Map() : readVersions(this.file, this.root, stamps);
    return { versions, stamps, identity, folderIdentity };
  }

  /** A quick test. Under a mount, only a replacement of the whole matters. */
  mayHaveChanged(): boolean {
    const isMounted = this.isLocked && this.writers.size === 0;
    return isMounted ? identify(this.path) !== this.copy.identity : !this.copy.stamps.unchanged;
  }

  /**
   * The names under which a file in it is remembered. One of git's is also known by its folder, wherever that is moved.
   * Any other is known by its place in the workspace, which is the same in a new worktree.
   */
  namesOf = (path: string): string[] => {
    const { gitFolder } = this.file;
    if (gitFolder === undefined) return [relative(this.root, path)];
    return entryAt(gitFolder) ? [path, `${identify(gitFolder)}/${relative(gitFolder, path)}`] : [path];
  };

  /** Whether the user has let `command` change this path of it. Who may change a repository's settings may add hooks. */
  isOpenedBy({ opens }: GuardedCommand, path = this.path): boolean {
    const { repository } = this.file;
    const ofRepository = repository ? [join(repository.top, ".git"), join(repository.commonDir, "config")] : [];
    return opens.some((open) => isWithin(path, open) || ofRepository.includes(open));
  }
}
