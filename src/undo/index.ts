// Undo, as the extension's main thread sees it. It only keeps time: the work is done in a worker thread.
import { messageOf } from "../protocol/errors";
import type { Outcome, Reversal, Sides } from "./engine";
import type { ReverseOptions } from "./reverse";
import { Thread } from "./thread";

export type { Outcome, Reversal, ReverseOptions, Sides };

/** A little under the three seconds that a command may be kept waiting, since a timer fires late. */
const BEGIN_MS = 2850;
const END_MS = 10_000;
const CLOSE_MS = 3000;

interface Command {
  /** Why it has no snapshot. */
  why?: string;
  /** Whether a command with no snapshot ran at the same time. */
  overlapsUnknown: boolean;
}

/** Rejects with `late` after `ms`. The work is told so, and may go on. */
function within<T>(ms: number, late: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      controller.abort();
      reject(new Error(late));
    }, ms);
    void work(controller.signal)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

export class Undo {
  private readonly thread: Thread;
  private readonly commands = new Map<string, Command>();

  /** `worker` is the built worker file. `storage` is our folder for this workspace, which two windows may share. */
  constructor(options: { worker: string; storage: string }) {
    this.thread = new Thread(options.worker, options.storage);
  }

  /** Takes the first snapshot in the background. If that fails, so will `begin`, which says why. */
  warm(roots: string[]): void {
    this.thread.call("warm", [roots]).catch(() => undefined);
  }

  /** Takes the snapshot before a command. Never rejects. Every `begin` needs its `end`, even one that gave a `why`. */
  async begin(id: string, roots: string[]): Promise<{ why?: string }> {
    if (this.commands.has(id)) return { why: "No snapshot was taken: another command has the same id." };
    const command: Command = { overlapsUnknown: [...this.commands.values()].some(({ why }) => why) };
    this.commands.set(id, command);
    try {
      await within(BEGIN_MS, "it was not ready within 3 seconds", (signal) =>
        this.thread.call("begin", [id, roots], signal),
      );
      return {};
    } catch (error) {
      // A snapshot that finishes once the command has started is no picture of the time before it.
      this.thread.call("forget", [id]).catch(() => undefined);
      for (const other of this.commands.values()) other.overlapsUnknown = true;
      command.why = `No snapshot was taken: ${messageOf(error)}.`;
      return { why: command.why };
    }
  }

  /** Takes the snapshot after a command and stores the record. Never rejects. A late record is stored all the same. */
  async end(id: string, savedInEditor: string[]): Promise<Outcome> {
    const command = this.commands.get(id);
    this.commands.delete(id);
    if (!command || command.why) return { why: command?.why ?? "No snapshot was taken before this command." };
    const ending = { savedInEditor, overlapsUnknown: command.overlapsUnknown, deadline: Date.now() + END_MS };
    try {
      return await within(END_MS, "it took over 10 seconds", () => this.thread.call("end", [id, ending]));
    } catch (error) {
      return { why: `The changes were not recorded: ${messageOf(error)}.` };
    }
  }

  /** The changes in a stored record, or why it cannot be had. */
  changes(id: string): Promise<Outcome> {
    return this.thread
      .call("changes", [id])
      .catch((error) => ({ why: `The changes were not read: ${messageOf(error)}.` }));
  }

  /** A file before and after, for the diff editor. An absent side is empty, and a link's side is its target. */
  sides(id: string, key: string): Promise<Sides> {
    return this.thread.call("sides", [id, key]);
  }

  /** Undoes `id` and records that under `undoId`, which must be new. Reversing `undoId` in turn is Redo. */
  reverse(id: string, undoId: string, options: ReverseOptions): Promise<Reversal> {
    return this.thread.call("reverse", [id, undoId, options]);
  }

  prune(days: number): Promise<void> {
    return this.thread.call("prune", [days]);
  }

  /** Removes all records and copies. A command that is running loses its undo. */
  clear(): Promise<void> {
    return this.thread.call("clear", []);
  }

  /** Gives the work in hand a moment to finish. Whatever is cut short is as safe as after a kill. */
  async close(): Promise<void> {
    await within(CLOSE_MS, "late", () => this.thread.call("close", [])).catch(() => undefined);
    await this.thread.stop();
  }
}
