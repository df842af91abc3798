// What Linux tells about one process in /proc/PID/stat.
import { readFileSync } from "node:fs";

export interface ProcessStat {
  /** The name of its program, cut to 15 characters. */
  program: string;
  /** One letter. `Z` and `X` stand for a process that has ended. */
  state: string;
  parent: number;
  /** The id of the process that called setsid, and that this one descends from. */
  leader: number;
  /** In hundredths of a second since boot. */
  started: number;
}

/** Throws if the process is gone, or is hidden from this user. */
export function readProcessStat(pid: number | string): ProcessStat {
  const text = readFileSync(`/proc/${pid}/stat`, "latin1");
  // The fields after the program's name, which may itself hold spaces and brackets.
  const [state = "", parent, , leader, ...rest] = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const program = text.slice(text.indexOf("(") + 1, text.lastIndexOf(")"));
  return { program, state, parent: Number(parent), leader: Number(leader), started: Number(rest[15]) };
}
