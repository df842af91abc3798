// Waits for a running command, and words a reply with the output that the model has not seen yet.
import { setTimeout as sleep } from "node:timers/promises";
import { lastBytes, Pattern, shorten } from "../../output";
import type { Call } from "../call";
import { seconds, type Command } from "../commands/command";
import { outputBlocks, tellState } from "../commands/reply";
import { USUAL_WAIT_MS } from "../options/limits";

const POLL_MS = 25;
/** Output counts as settled after a pause of `QUIET_MS`, and is waited for up to `SETTLE_MS`. */
const QUIET_MS = 400;
const SETTLE_MS = 2000;
const NOTHING_NEW = "nothing new; above are its last lines";

export interface Wait {
  ms: number;
  until?: Pattern;
  /** The wait also ends once the output has grown past this many bytes and settled. */
  settleFrom?: number;
}

export function patternOf(source: string | undefined): Pattern | undefined {
  return source ? new Pattern(source) : undefined;
}

/** The wait after starting a job or typing into it. */
export function waitAfterAction(until: Pattern | undefined, bytesBefore: number): Wait {
  return until ? { ms: USUAL_WAIT_MS, until } : { ms: SETTLE_MS, settleFrom: bytesBefore };
}

/** Always ends when the command does. Resolves to notes, which say so if `until` did not match. */
export async function waitFor(command: Command, wait: Wait, call: Call): Promise<string[]> {
  if (!command.isJob || command.ending || wait.ms <= 0) return pollOutput(command, wait, call);
  await command.beginCall("waiting");
  return pollOutput(command, wait, call).finally(() => command.endCall("waiting"));
}

async function pollOutput(command: Command, wait: Wait, { signal, deadline = Infinity }: Call): Promise<string[]> {
  const { output } = command;
  const { until, settleFrom } = wait;
  const began = Date.now();
  const ms = Math.max(0, Math.min(wait.ms, deadline - began));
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

/**
 * `missed` are the notes of `waitFor`. If `until` did not match and nothing is new, this gives the last lines, so that
 * the model sees where the job is stuck.
 */
export function newOutputBlocks(command: Command, missed: string[], bytes: number, more: string[] = []): string[] {
  const { output } = command;
  command.noteSandboxLimits();
  const notes = [...missed, tellState(command), ...command.notes.splice(0), ...more];
  return outputBlocks(
    (room) => {
      const unread = output.takeNew(room);
      if (unread.stdout || unread.stderr || output.bytes === 0) return unread;
      const last = missed.length ? lastBytes(output.lastLines(5).join("\n").trimEnd(), room - NOTHING_NEW.length) : "";
      return { ...unread, stdout: last, notes: [...unread.notes, last ? NOTHING_NEW : "nothing new"] };
    },
    notes,
    bytes,
    command.changeNotes,
  );
}
