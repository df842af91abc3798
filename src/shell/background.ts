// The processes that a command leaves running in its session, as `server &` does.
import { setTimeout as sleep } from "node:timers/promises";
import type { Execution, OutputSink } from "./execution";
import type { OutputPipes } from "./fifo-pool";
import { sendSignal, type ProcessTree } from "./processes";

const FIRST_CHECK_MS = 50;
const MAX_CHECK_MS = 1000;
/**
 * Listing all processes is slow, above all on macOS. While a known member is there, it is done ever more rarely, up to
 * this. It finds new members, and those that have ended but that no parent collects.
 */
const MAX_LISTING_MS = 15_000;

/** `ended` gives no exit code: the processes are the shell's children, and only a parent learns one. */
export interface BackgroundProcesses extends Execution<void> {
  /** Their output goes to the sink of the command that started them, until this names another. */
  sendOutputTo(sink: OutputSink): void;
}

/** Follows the processes of `tree`, which write to `pipes`, until all have ended. It keeps no program alive. */
export function followBackground(tree: ProcessTree, pipes: OutputPipes): BackgroundProcesses {
  const stopped = new AbortController();
  const follow = async (): Promise<void> => {
    const options = { ref: false, signal: stopped.signal };
    const began = performance.now();
    let nextListing = began;
    for (let ms = FIRST_CHECK_MS; !stopped.signal.aborted; ms = Math.min(2 * ms, MAX_CHECK_MS)) {
      await sleep(ms, undefined, options).catch(() => {});
      const now = performance.now();
      if (now < nextListing && [...tree.members].some((pid) => sendSignal(pid, 0))) continue;
      const members = tree.refresh();
      if (members?.size === 0) break;
      nextListing = now + Math.min(now - began, MAX_LISTING_MS);
    }
    if (stopped.signal.aborted) await tree.end();
    await pipes.drain();
  };
  return { ended: follow(), stop: () => stopped.abort(), sendOutputTo: (sink) => pipes.sendTo(sink) };
}
