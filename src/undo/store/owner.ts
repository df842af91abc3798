// Names the owner of the lock or of an open call, so that others can tell when its process has died.
import { randomUUID } from "node:crypto";
import { uptime } from "node:os";
import { attempt, codeOf } from "../../files/errors";
import { readProcessStat } from "../../files/process-stat";

/** The clock may have been set since the machine started. */
const BOOT_TIME_SLACK_MS = 30_000;

/** When a process started, which tells it from a later one with the same id. Undefined if it is not running. */
function startOf(pid: number): string | undefined {
  if (process.platform === "linux") {
    const stat = attempt(() => readProcessStat(pid));
    return stat && stat.state !== "Z" ? String(stat.started) : undefined;
  }
  try {
    process.kill(pid, 0);
    return "0";
  } catch (error) {
    return codeOf(error) === "EPERM" ? "0" : undefined;
  }
}

export const newOwner = (): string =>
  `${process.pid}-${startOf(process.pid)}-${Date.now()}-${randomUUID().slice(0, 8)}`;

export function isAlive(owner: string): boolean {
  const [, pid, start, namedAt = Infinity] = /^([1-9]\d*)-(\d+)(?:-(\d+))?/.exec(owner) ?? [];
  if (pid === undefined || startOf(Number(pid)) !== start) return false;
  // Without a start time, an id from before the machine started would pass for another process's.
  return start !== "0" || Number(namedAt) > Date.now() - uptime() * 1000 - BOOT_TIME_SLACK_MS;
}
