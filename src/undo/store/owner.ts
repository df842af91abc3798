// Names the process that owns a file in the store, so that others can tell when it has died.
import { codeOf } from "../../files/errors";
import { readIfExists } from "./store";

/** When a process started, which tells it from a later one with the same id. Undefined if it is not running. */
function startOf(pid: number): string | undefined {
  if (process.platform === "linux") {
    try {
      // The fields after the program's name, which may itself hold spaces and brackets.
      const fields = readIfExists(`/proc/${pid}/stat`)?.split(") ").at(-1)?.split(" ");
      return fields?.[0] === "Z" ? undefined : fields?.[19];
    } catch {
      return undefined;
    }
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
