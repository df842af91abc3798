// When the guard looks: before and after each command, and all the time while something runs inside.
import type { Guard } from "./guard";
import type { GuardedCommand } from "./guarded-file";

const POLL_MS = 50;
/** A pause is at least this many times as long as the look before it. */
const PAUSE_FACTOR = 20;

export interface WatchOptions {
  /** Whether it is certain that no process runs inside but shells that wait for a command. */
  hasOnlyShells(): boolean;
  /** The repositories that a snapshot finds now. Undefined if Undo is off, or cannot take one. */
  findRepositories(): Promise<string[] | undefined>;
}

export interface WatchedCommand extends GuardedCommand {
  isReadOnly: boolean;
}

export class Watch {
  readonly #running = new Set<WatchedCommand>();
  #commandsBegun = 0;
  /** Whether a repository may have been made since a snapshot last looked for them. */
  #needsSnapshot = false;
  /** Whether what runs inside has outlasted a pause between two looks, or its own command. */
  #hasRunLong = false;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly guard: Guard,
    private readonly options: WatchOptions,
  ) {}

  begin(command: WatchedCommand): void {
    this.#running.add(command);
    this.#commandsBegun++;
    this.#needsSnapshot ||= !command.isReadOnly;
    this.#announce();
    this.#pollIn(POLL_MS);
  }

  /** For a command outside that may change any protected file. Returns the function to call when it has ended. */
  beginOutside(writer: Pick<GuardedCommand, "isAwaited">): () => Promise<void> {
    this.guard.outsideWriters.add(writer);
    this.#announce();
    return async () => {
      await this.look();
      this.guard.outsideWriters.delete(writer);
      this.#announce();
    };
  }

  /**
   * Call it when the command has ended. `repositoriesAfter` takes Undo's snapshot, and gives null if it cannot yet.
   * Resolves to whether that snapshot was taken, and no file has been put back since.
   */
  async end(command: WatchedCommand, repositoriesAfter?: () => Promise<string[] | null>): Promise<boolean> {
    const { guard } = this;
    const isQuiet = this.#running.size === 1 && this.options.hasOnlyShells();
    const begun = this.#commandsBegun;
    // What is known is put back first, since a snapshot can take seconds.
    await guard.look({ isQuiet, opener: command, findsNew: !this.#awaited().length });
    const tops = command.isReadOnly ? undefined : await repositoriesAfter?.();
    const hasNew = !!tops && guard.scope.addRepositories(tops);
    if (hasNew) await guard.look({ isQuiet, opener: command });
    guard.end(command);
    this.#running.delete(command);
    const isComplete = !!tops || !this.#needsSnapshot || !repositoriesAfter;
    if (isQuiet && isComplete) this.#stop(begun);
    else this.#hasRunLong = true;
    this.#announce();
    return !!tops && !hasNew;
  }

  /** Call it before a command is judged, and before a reply about a job. */
  look(): Promise<void> {
    return this.guard.look({ findsNew: !this.#awaited().length || !this.guard.isWatching });
  }

  /** Call it when all that ran inside has been ended. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    if (this.guard.isWatching) await this.#lookLast();
    this.guard.outsideWriters.clear();
    this.guard.announce(false, []);
  }

  #awaited(): WatchedCommand[] {
    return [...this.#running].filter((command) => command.isAwaited());
  }

  #isQuiet(): boolean {
    return this.#running.size === 0 && this.options.hasOnlyShells();
  }

  #stop(commandsBegun: number): void {
    if (commandsBegun !== this.#commandsBegun) return;
    this.#needsSnapshot = this.#hasRunLong = false;
    this.guard.stopWatching();
  }

  #announce(): void {
    this.guard.announce(this.#hasRunLong && this.#needsSnapshot, this.#running);
  }

  async #lookLast(): Promise<void> {
    const begun = this.#commandsBegun;
    await this.guard.look({ isQuiet: true });
    const tops = this.#needsSnapshot ? await this.options.findRepositories() : undefined;
    if (tops && this.guard.scope.addRepositories(tops))
      await this.guard.look({ isQuiet: begun === this.#commandsBegun });
    this.#stop(begun);
    this.#announce();
  }

  #pollIn(ms: number): void {
    this.#timer ??= setTimeout(() => void this.#poll(), ms).unref();
  }

  async #poll(): Promise<void> {
    const began = performance.now();
    if (this.guard.isWatching) {
      this.#hasRunLong ||= this.#running.size > 0;
      this.#announce();
      // A repository that a command makes for a test, and removes again, is left alone.
      await (this.#isQuiet() ? this.#lookLast() : this.guard.look({ findsNew: this.#awaited().length === 0 }));
    }
    this.#timer = undefined;
    if (this.guard.isWatching)
      this.#pollIn(Math.min(1000, Math.max(POLL_MS, PAUSE_FACTOR * (performance.now() - began))));
  }
}
