// The commands that a server has run, by id, and what the user does to them in the panel.
import { shorten, type OutputStore } from "../../output";
import type { Order } from "../../protocol/bridge";
import { MAX_JOBS, type Command } from "./command";
import { describeEnding } from "./reply";

/** Finished commands whose output can still be read. */
const MAX_FINISHED = 1000;
/** In one reply. Any others are told in the next. */
const MAX_ENDED_JOB_NOTES = 5;

/** A job that stands for processes left behind `&` is for the panel alone. The model started no such job. */
const isModelsJob = ({ isJob, decided }: Command): boolean => isJob && !decided.leftBy;

export class CommandList {
  /** Oldest first. */
  readonly #byId = new Map<string, Command>();
  readonly #live = new Set<Command>();
  /** The jobs, and commands that outlived their calls, whose end the model may not have been told of. */
  readonly #endedJobs = new Set<Command>();
  /** The commands and jobs whose call was cancelled, and so got no reply. */
  readonly #cancelled = new Set<Command>();

  constructor(private readonly store: OutputStore) {}

  /** Takes a command that has been set running. */
  add(command: Command): void {
    this.#byId.set(command.id, command);
    this.#live.add(command);
    void command.ended.then(() => this.#moveToFinished(command));
  }

  get(id: string): Command | undefined {
    return this.#byId.get(id);
  }

  /** Like `get`, but throws an error for the model. */
  find(id: string): Command {
    const command = this.get(id);
    if (command) return command;
    throw new Error(`no command has the id ${JSON.stringify(id.slice(0, 80))}. Call output with no id for a list`);
  }

  /** The commands that the model of a chat ran, oldest first. */
  inChat(chat: string): Command[] {
    const all = [...this.#byId.values()];
    return all.filter(({ decided }) => decided.chat === chat && decided.kind !== "input" && !decided.leftBy);
  }

  running(): Command[] {
    return [...this.#live].filter(({ ending }) => !ending);
  }

  hasRoomForJob(): boolean {
    return this.running().filter(isModelsJob).length < MAX_JOBS;
  }

  async stop(why: string, which: (command: Command) => boolean = () => true): Promise<void> {
    await Promise.all([...this.#live].filter(which).map((command) => command.stop(why)));
  }

  noteCancelledCall(command: Command): void {
    this.#cancelled.add(command);
  }

  /**
   * Notes on what the chat's model has missed: what its cancelled calls had changed, and the jobs that have ended
   * unnoticed. `except` is the command that the reply is about.
   */
  takeMissedNotes(chat: string, except?: Command): string[] {
    const cancelled = [...this.#cancelled].filter(({ decided }) => decided.chat === chat);
    for (const command of cancelled) this.#cancelled.delete(command);
    const changes = cancelled.flatMap(({ changeNotes }) => changeNotes.map((note) => `in a cancelled call, ${note}`));
    const notes: string[] = [];
    for (const job of this.#endedJobs) {
      if (job.decided.chat !== chat || job === except || notes.length === MAX_ENDED_JOB_NOTES) continue;
      this.#endedJobs.delete(job);
      if (job.endWasTold || !job.ending) continue;
      const command = shorten(job.decided.command.replace(/\s+/g, " "), 60);
      notes.push(`${job.isJob ? "job " : ""}${job.id} has ended meanwhile, ${describeEnding(job.ending)}: ${command}`);
    }
    return [...changes, ...notes];
  }

  #moveToFinished(command: Command): void {
    this.#live.delete(command);
    if (isModelsJob(command) || command.outlivedCall) this.#endedJobs.add(command);
    // A job that ran for long counts as recent when it ends.
    this.#byId.delete(command.id);
    this.#byId.set(command.id, command);
    for (const oldest of this.#byId.values()) {
      if (this.#byId.size - this.#live.size <= MAX_FINISHED) break;
      if (this.#live.has(oldest)) continue;
      this.#byId.delete(oldest.id);
      this.#endedJobs.delete(oldest);
      this.#cancelled.delete(oldest);
      this.store.drop(oldest.output);
    }
  }
}

/** Carries out what the user does to a command in the panel. `showTerminal` gets what an attached job prints. */
export async function carryOut(order: Order, command: Command, showTerminal: (data: string) => void): Promise<void> {
  switch (order.type) {
    case "stop":
      return command.stop("stopped by the user");
    case "background":
      command.continueAsJob("the user sent it to the background");
      if (command.isJob || command.ending) return;
      throw new Error(`it cannot become a job. At most ${MAX_JOBS} run at once`);
    case "attach":
    case "detach":
      return command.terminal?.watch(order.type === "attach" ? showTerminal : undefined);
    case "input":
      return command.type(order.data);
    case "resize":
      return command.terminal?.resize(order.columns, order.rows);
  }
}
