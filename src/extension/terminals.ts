// A job in one of VS Code's terminals, where the user can type. What they type is neither judged nor recorded.
import * as vscode from "vscode";
import type { Order } from "../protocol/bridge";
import type { LiveCommand, LiveCommands } from "../workspace/live-commands";

export class Terminals {
  readonly #byJob = new Map<string, vscode.Terminal>();

  constructor(private readonly commands: LiveCommands) {}

  open(job: LiveCommand): void {
    const { id, command } = job.decided;
    const oneLine = command.replace(/[\s\p{C}]+/gu, " ").replaceAll("$(", "$ (");
    const name = `Job: ${oneLine.slice(0, 30)}`;
    const terminal =
      this.#byJob.get(id) ?? vscode.window.createTerminal({ name, pty: this.#attach(job), isTransient: true });
    this.#byJob.set(id, terminal);
    terminal.show();
  }

  /** Closing the terminal leaves the job running. */
  #attach({ peer, decided: { id } }: LiveCommand): vscode.Pseudoterminal {
    const screen = new vscode.EventEmitter<string>();
    // An order fails if the job has just ended. The terminal says so already.
    const order = (what: Order): void => void peer?.order(what).catch(() => {});
    const resize = (size?: vscode.TerminalDimensions): void => size && order({ type: "resize", id, ...size });
    const ending = this.commands.onEnd((ended) => ended === id && screen.fire("\r\n[The job has ended.]\r\n"));
    return {
      onDidWrite: screen.event,
      open(size) {
        peer?.terminals.set(id, (data) => screen.fire(data));
        order({ type: "attach", id });
        resize(size);
      },
      handleInput: (data) => order({ type: "input", id, data }),
      setDimensions: resize,
      close: () => {
        order({ type: "detach", id });
        peer?.terminals.delete(id);
        this.#byJob.delete(id);
        ending.dispose();
      },
    };
  }
}
