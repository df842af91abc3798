// A chat's persistent shell: a saved state, and whichever bash process holds it at the moment.
import type { Execution, Exit, Sink } from "./execution";
import type { Pipes } from "./pipes";
import { signal } from "./processes";
import { Queue } from "./queue";
import type { Scratch } from "./scratch";
import { Shell } from "./shell";
import type { State } from "./state";

/** What every way of running a command needs of the machine. */
export interface Machine {
  scratch: Scratch;
  pipes: Pipes;
}

export interface SessionCommand {
  program: string;
  command: string;
  /** The session's state, or the one that it starts from. */
  state: State;
  /** For this command alone. */
  cwd: string;
  readState: boolean;
  interactive?: boolean;
  /** Gets the state that the command left, also where the session has moved on without it. */
  onState?: (state: State) => void;
}

export class Session {
  readonly queue = new Queue();
  /** Absent until the first command, and after `reset`. */
  state?: State;
  #shell?: Shell;

  constructor(private readonly machine: Machine) {}

  get hasShell(): boolean {
    return !!this.#shell?.alive;
  }

  get hasChildren(): boolean {
    return !!this.state?.children.some((pid) => signal(pid, 0));
  }

  async start(request: SessionCommand, sink: Sink): Promise<Execution> {
    const { program, command, state, cwd, readState, interactive, onState } = request;
    this.state = state;
    if (!this.#shell?.alive) {
      this.#shell = new Shell({ program, state, interactive, scratch: this.machine.scratch, owner: this });
    }
    const shell = this.#shell;
    const pair = await this.machine.pipes.open(sink);

    let stopping: Promise<void> | undefined;
    let running = true;
    const finish = async (): Promise<Exit> => {
      const outcome = await shell.run(command, cwd, pair, readState);
      running = false;
      if (outcome.state) onState?.(outcome.state);
      if (outcome.state && shell === this.#shell) {
        this.state = outcome.state.cwd === cwd ? { ...outcome.state, cwd: state.cwd } : outcome.state;
      } else {
        shell.close();
      }
      await stopping;
      await pair.finish();
      return outcome.exit;
    };
    const detach = (): void => {
      if (running && shell === this.#shell) this.#shell = undefined;
    };
    const stop = (): void => {
      detach();
      if (running) stopping ??= shell.interrupt();
    };
    return { ended: finish(), stop, detach };
  }

  /** Ends the shell alone. The next command gets another, from the saved state. */
  closeShell(): void {
    this.#shell?.close();
    this.#shell = undefined;
  }

  /** Ends its shells and all that they started, and forgets the state. */
  async reset(): Promise<void> {
    this.#shell = this.state = undefined;
    await this.machine.scratch.endAllOf(this);
  }
}
