// The commands that a server has run, by id, and the orders that its supervisor gives about them.
import type { Order, Resume } from "../protocol/bridge";
import { MAX_JOBS, type Command } from "./command";
import type { OutputStore } from "./output";
import type { Scratch } from "./shell/scratch";
import type { Subordinate } from "./supervisors/supervisor";

/** Finished commands whose output can still be read. */
const REMEMBERED = 1000;
/** Files made for "Open output", which the store's limits do not count. */
const SAVED_COPIES = 8;

export class Commands implements Subordinate {
  /** Oldest first. */
  readonly #byId = new Map<string, Command>();
  readonly #live = new Set<Command>();
  readonly #saved: string[] = [];

  constructor(
    private readonly store: OutputStore,
    private readonly scratch: Scratch,
  ) {}

  /** Takes a command that has been set running. */
  add(command: Command): void {
    this.#byId.set(command.id, command);
    this.#live.add(command);
    void command.ended.then(() => this.#retire(command));
  }

  find(id: string): Command {
    const command = this.#byId.get(id);
    if (command) return command;
    throw new Error(`no command has the id ${JSON.stringify(id.slice(0, 80))}. Call output with no id for a list`);
  }

  of(chat: string): Command[] {
    return [...this.#byId.values()].filter(({ decided }) => decided.chat === chat && decided.kind !== "input");
  }

  hasRoomForJob(): boolean {
    return [...this.#live].filter(({ isJob, ending }) => isJob && !ending).length < MAX_JOBS;
  }

  live(): Resume[] {
    return [...this.#live].filter(({ ending }) => !ending).map(({ resume }) => resume);
  }

  async stop(why: string, which: (command: Command) => boolean = () => true): Promise<void> {
    await Promise.all([...this.#live].filter(which).map((command) => command.stop(why)));
  }

  async obey(order: Order, show: (data: string) => void): Promise<string | null> {
    const command = this.find(order.id);
    switch (order.type) {
      case "stop":
        await command.stop("stopped by the user");
        break;
      case "background":
        if (command.continueAsJob("the user sent it to the background") || command.ending) break;
        throw new Error(`it cannot become a job. At most ${MAX_JOBS} run at once`);
      case "save":
        return this.#save(command);
      case "attach":
      case "detach":
        command.terminal?.watch(order.type === "attach" ? show : undefined);
        break;
      case "input":
        command.terminal?.type(order.data);
        break;
      case "resize":
        command.terminal?.resize(order.columns, order.rows);
    }
    return null;
  }

  async #save({ id, output }: Command): Promise<string> {
    const file = this.scratch.newPath(`-${id}.log`);
    this.#saved.push(file);
    for (const old of this.#saved.splice(0, this.#saved.length - SAVED_COPIES)) this.scratch.remove(old);
    await output.saveAs(file);
    return file;
  }

  #retire(command: Command): void {
    this.#live.delete(command);
    // A job that ran for long counts as recent when it ends.
    this.#byId.delete(command.id);
    this.#byId.set(command.id, command);
    for (const oldest of this.#byId.values()) {
      if (this.#byId.size - this.#live.size <= REMEMBERED) break;
      if (this.#live.has(oldest)) continue;
      this.#byId.delete(oldest.id);
      this.store.drop(oldest.output);
    }
  }
}
