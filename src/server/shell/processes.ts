// Finding and ending the processes of a process session.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { uptime } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const GRACE_MS = 1000;
const GIVE_UP_MS = 3000;
const LINUX = process.platform === "linux";

export interface Process {
  pid: number;
  parent: number;
  session: number;
  /** In hundredths of a second since boot. */
  started: number;
}

function fromProc(name: string): Process[] {
  try {
    const stat = readFileSync(`/proc/${name}/stat`, "latin1");
    const [state, parent, , session, ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (state === "Z" || state === "X") return [];
    return [{ pid: Number(name), parent: Number(parent), session: Number(session), started: Number(rest[15]) }];
  } catch {
    return []; // It ended since the folder was listed.
  }
}

/** macOS's ps shows no session ids. The group stands in, and descent finds those who left it. */
function fromPs(): Process[] {
  const table = execFileSync("/bin/ps", ["-A", "-o", "pid=,ppid=,pgid=,state=,etime="], { encoding: "latin1" });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]+ +(\S+)/gm)].map(([, pid, parent, group, age = ""]) => {
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = age.split(/\D/).reverse().map(Number);
    const started = (uptime() - (((days * 24 + hours) * 60 + minutes) * 60 + seconds)) * 100;
    return { pid: Number(pid), parent: Number(parent), session: Number(group), started };
  });
}

export function listProcesses(): Process[] {
  return LINUX ? readdirSync("/proc").flatMap((name) => (/^\d/.test(name) ? fromProc(name) : [])) : fromPs();
}

/** Returns the test of whether a process was there before this moment. */
export function markMoment(): (process: Process) => boolean {
  const now = Math.round(uptime() * 100);
  // The clock is coarse. Within one tick the order of ids tells.
  const lastPid = LINUX ? Number(readFileSync("/proc/loadavg", "latin1").split(" ")[4]) : 0;
  return ({ pid, started }) => started < now || (started === now && pid <= lastPid);
}

function withDescendants(all: Process[], isRoot: (process: Process) => boolean): Set<number> {
  const found = new Set(all.filter(isRoot).map(({ pid }) => pid));
  for (const pid of found) for (const other of all) if (other.parent === pid) found.add(other.pid);
  return found;
}

/** Whether the process was there to get the signal. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

interface Ending {
  /** Members that are left alone, with their descendants. */
  spare?: (process: Process) => boolean;
  /** A shell that trapped TERM would go on to the rest of its line. */
  killLeader?: boolean;
}

/**
 * Ends the members of the session that `leader` began and their descendants, with TERM and then KILL. A daemon is
 * neither, so it stays.
 */
export async function endProcesses(leader: number, { spare, killLeader }: Ending = {}): Promise<void> {
  let doomed = new Set([leader]);
  const began = Date.now();
  for (let round = 0; Date.now() - began < GIVE_UP_MS; round++) {
    const all = listProcesses();
    const spared = withDescendants(all, (one) => one.session === leader && one.pid !== leader && !!spare?.(one));
    doomed = withDescendants(all, ({ pid, session }) => session === leader || doomed.has(pid));
    for (const pid of spared) doomed.delete(pid);
    if (doomed.size === 0) return;

    const late = Date.now() - began > GRACE_MS;
    if ((killLeader || late) && doomed.has(leader)) signal(leader, "SIGKILL");
    if (late || round === 0) for (const pid of doomed) signal(pid, late ? "SIGKILL" : "SIGTERM");
    await sleep(Math.min(5 << round, 100));
  }
}
