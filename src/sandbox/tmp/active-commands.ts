// The commands that may be at work in /tmp: those that run, and those that have left processes running inside.
import type { TmpCommand } from "./tmp";

interface Activity {
  /** The processes that were there before it. */
  earlier: string[];
  /** Present once it has ended. */
  leftRunning?: string[];
}

export class ActiveCommands {
  readonly #activities = new Map<TmpCommand, Activity>();

  /** See `Backend.commandProcesses`. */
  constructor(private readonly processes: () => string[]) {}

  get all(): TmpCommand[] {
    return [...this.#activities.keys()];
  }

  get isAnyInside(): boolean {
    return this.all.some(({ isInside }) => isInside);
  }

  has(command: TmpCommand): boolean {
    return this.#activities.has(command);
  }

  naming(name: string): TmpCommand[] {
    return this.all.filter(({ names }) => names.includes(name));
  }

  begin(command: TmpCommand): void {
    this.#activities.set(command, { earlier: this.isAnyInside ? this.processes() : [] });
  }

  /** It stays until `forgetEnded`. */
  end(command: TmpCommand): void {
    const activity = this.#activities.get(command);
    if (activity)
      activity.leftRunning = command.isInside ? this.processes().filter((id) => !activity.earlier.includes(id)) : [];
  }

  forgetEnded(): void {
    const hasLeftAny = [...this.#activities.values()].some(({ leftRunning }) => leftRunning?.length);
    const running = hasLeftAny ? this.processes() : [];
    for (const [command, { leftRunning }] of this.#activities)
      if (leftRunning?.every((id) => !running.includes(id))) this.#activities.delete(command);
  }
}
