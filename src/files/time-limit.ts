// Waits for a promise, but only for so long.
import { setTimeout as sleep } from "node:timers/promises";

/** Resolves to undefined if `work` takes longer than `ms`. The work goes on. */
export async function orTimeout<T>(work: Promise<T>, ms: number, signal?: AbortSignal): Promise<T | undefined> {
  const finished = new AbortController();
  const stopTimer = signal ? AbortSignal.any([signal, finished.signal]) : finished.signal;
  try {
    return await Promise.race([work, sleep(Math.max(0, ms), undefined, { signal: stopTimer })]);
  } finally {
    finished.abort();
  }
}
