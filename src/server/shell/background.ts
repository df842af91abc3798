// The processes that a command leaves running in its session, as `server &` does.
import { setTimeout as sleep } from "node:timers/promises";
import type { Execution, OutputSink } from "./execution";
import type { OutputPipes } from "./fifo-pool";
import type { ProcessTree } from "./processes";

const FIRST_CHECK_MS = 50;
const USUAL_CHECK_MS = 1000;
/** Checks are rarer where they are slow, as on macOS, so that they take no more than this share of the time. */
const MAX_CHECK_SHARE = 0.005;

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
    for (let ms = FIRST_CHECK_MS; !stopped.signal.aborted;) {
      await sleep(ms, undefined, options).catch(() => {});
      const began = performance.now();
      if (tree.find()?.size === 0) break;
      ms = Math.min(2 * ms, Math.max(USUAL_CHECK_MS, (performance.now() - began) / MAX_CHECK_SHARE));
    }
    if (stopped.signal.aborted) await tree.end();
    await pipes.drain();
  };
  return { ended: follow(), stop: () => stopped.abort(), sendOutputTo: (sink) => pipes.sendTo(sink) };
}
