// Names the process that owns a file in the store, so that others can tell when it has died.
import { attempt, codeOf } from "../../files/errors";
import { readProcessStat } from "../../files/process-stat";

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

export const THIS_PROCESS = `${process.pid}-${startOf(process.pid)}`;

export function isAlive(owner: string | undefined): boolean {
  const [, pid, start] = /^([1-9]\d*)-(\d+)$/.exec(owner ?? "") ?? [];
  return pid !== undefined && startOf(Number(pid)) === start;
}
