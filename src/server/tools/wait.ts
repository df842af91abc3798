// Waiting for a running command, and replying with what is new.
import { setTimeout as sleep } from "node:timers/promises";
import { seconds, type Command } from "../command";
import { lastBytes, Pattern, shorten } from "../output";
import { blocksOf, describeState } from "../reply";

/** Below the 60 s after which clients usually give up. */
export const USUAL_WAIT_MS = 48_000;
const POLL_MS = 25;
const SETTLE_MS = 2000;
const QUIET_MS = 400;
const STALE = "nothing new; above are its last lines";

export interface Wait {
  ms: number;
  until?: Pattern;
  /** Ends once output has grown past this many bytes and paused. */
  settleFrom?: number;
}

export function patternOf(source: string | undefined): Pattern | undefined {
  return source ? new Pattern(source) : undefined;
}

/** After starting a job or typing into it. */
export function briefly(until: Pattern | undefined, bytesBefore: number): Wait {
  return until ? { ms: USUAL_WAIT_MS, until } : { ms: SETTLE_MS, settleFrom: bytesBefore };
}

/** Always ends when the command does. Resolves to notes, which say so if `until` was missed. */
export async function waitFor(
  command: Command,
  { ms, until, settleFrom }: Wait,
  signal: AbortSignal,
): Promise<string[]> {
  const { output } = command;
  const began = Date.now();
  let [bytes, changedAt] = [settleFrom, Infinity];
  for (;;) {
    signal.throwIfAborted();
    const over = !!command.ending;
    if (over) await command.ended;
    if (until && output.hasNew(until)) return [];
    if (output.bytes !== bytes) [bytes, changedAt] = [output.bytes, Date.now()];
    if (over || Date.now() - began >= ms || (settleFrom !== undefined && Date.now() - changedAt >= QUIET_MS)) break;
    await sleep(POLL_MS);
  }
  if (!until) return [];
  return [
    `until /${shorten(until.source, 60)}/ did not match ${command.ending ? "before it ended" : `within ${seconds(ms)}`}`,
  ];
}

/** A wait that missed gives the last lines where nothing is new, so that the model sees what it is stuck at. */
export function newsOf(command: Command, missed: string[], bytes: number, more: string[] = []): string[] {
  const { output } = command;
  const notes = [...missed, describeState(command), ...command.notes.splice(0), ...more];
  return blocksOf(
    (room) => {
      const news = output.takeNew(room);
      if (news.stdout || news.stderr || output.bytes === 0) return news;
      const last = missed.length ? lastBytes(output.lastLines(5).join("\n").trimEnd(), room - STALE.length) : "";
      return {
        ...news,
        stdout: last,
        notes: [...news.notes, last ? STALE : "nothing new"],
      };
    },
    notes,
    bytes,
  );
}
