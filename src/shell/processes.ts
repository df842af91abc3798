// Listing, following and ending the machine's processes. Each program that we start is a *leader*: it is started with
// setsid, so the system marks all that descends from it with its id. In our code, "session" means only a chat's shell.
import { execFileSync } from "node:child_process";
import { openSync, readdirSync, readSync } from "node:fs";
import { uptime } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../files/errors";
import { readProcessStat } from "../files/process-stat";
import { systemEnvironment } from "../files/programs";

/**
 * Whether output and processes are followed in the ways that only Linux has. BASH_MCP_LIKE_MACOS=1 makes Linux use the
 * ways of macOS instead, so that they can be tested there.
 */
export const USES_LINUX_FEATURES = process.platform === "linux" && process.env.BASH_MCP_LIKE_MACOS !== "1";

/** How long a process has to act on TERM before it gets KILL. */
const GRACE_MS = 1000;
const GIVE_UP_MS = 3000;

interface ProcessInfo {
  pid: number;
  parent: number;
  /** The id of the leader that it descends from. */
  leader: number;
  /** In hundredths of a second since boot. */
  started: number;
}

export type ProcessTest = (process: ProcessInfo) => boolean;

function readFromProc(pid: string): ProcessInfo[] {
  try {
    const { state, ...stat } = readProcessStat(pid);
    return state === "Z" || state === "X" ? [] : [{ pid: Number(pid), ...stat }];
  } catch (error) {
    if (isOutOfDescriptors(error)) throw error;
    return []; // The process has ended since /proc was listed, or is hidden from this user.
  }
}

/**
 * macOS's ps does not show the id that setsid gives, so the process group is used. A process that left it is found through its parent.
 * Ages are in whole seconds, so a process can seem up to a second younger than it is.
 */
function readFromPs(): ProcessInfo[] {
  // In BSD's ps, all that follows a "=" can be taken for that column's title, so each column has its own -o.
  const columns = ["pid", "ppid", "pgid", "state", "etime"].flatMap((name) => ["-o", `${name}=`]);
  const table = execFileSync("ps", ["-A", ...columns], { cwd: "/", env: systemEnvironment(), encoding: "latin1" });
  const now = uptime();
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]+ +(\S+)/gm)].map(([, pid, parent, group, age = ""]) => {
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = age.split(/\D/).reverse().map(Number);
    const ageSeconds = ((days * 24 + hours) * 60 + minutes) * 60 + seconds;
    // The age of a process that has only just started can come out below zero, and wrap around.
    const started = Math.round((ageSeconds > now ? now : now - ageSeconds) * 100);
    return { pid: Number(pid), parent: Number(parent), leader: Number(group), started };
  });
}

export function isOutOfDescriptors(error: unknown): boolean {
  return codeOf(error) === "EMFILE" || codeOf(error) === "ENFILE";
}

/** The live processes. Undefined if they cannot be listed at the moment, as when no file descriptor is free. */
export function listProcesses(): ProcessInfo[] | undefined {
  try {
    if (!USES_LINUX_FEATURES) return readFromPs();
    return readdirSync("/proc").flatMap((name) => (/^\d/.test(name) ? readFromProc(name) : []));
  } catch {
    return undefined;
  }
}

/** The file stays open, since it is read for each command and opening it takes several times as long. */
let loadFile: number | undefined;

function newestPid(): number {
  const text = Buffer.allocUnsafe(128);
  loadFile ??= openSync("/proc/loadavg", "r");
  return Number(text.toString("latin1", 0, readSync(loadFile, text, 0, text.length, 0)).split(" ")[4]);
}

/** Returns a test of whether a process had already started at the time of this call. */
export function startedBeforeNow(): ProcessTest {
  const now = Math.round(uptime() * 100);
  // The clock is coarse. Of two processes that started in the same tick, the earlier has the lower id.
  const lastPid = USES_LINUX_FEATURES ? newestPid() : 0;
  return ({ pid, started }) => started < now || (started === now && pid <= lastPid);
}

/** Returns whether the process was there to get the signal. A negative `pid` names a process group. */
export function sendSignal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export function withDescendants(all: ProcessInfo[], isRoot: ProcessTest): Set<number> {
  const found = new Set(all.filter(isRoot).map(({ pid }) => pid));
  for (const pid of found) for (const other of all) if (other.parent === pid) found.add(other.pid);
  return found;
}

/** `pid`, its child, that one's child and so on, `forks` deep. Undefined if one of them is missing. */
export function lineOfDescent(pid: number, forks: number): number[] | undefined {
  const all = forks > 0 ? listProcesses() : [];
  const line = [pid];
  while (line.length <= forks) {
    const child = all?.find(({ parent }) => parent === line.at(-1));
    if (!child) return undefined;
    line.push(child.pid);
  }
  return line;
}

/** Some processes and their descendants. A process that was seen to be a member stays one when its parent ends. */
export class ProcessTree {
  #members: Set<number>;

  constructor(
    members: Iterable<number>,
    private readonly isMember: ProcessTest = () => false,
    /** Such a process and its descendants are never members. */
    private readonly isSpared: ProcessTest = () => false,
  ) {
    this.#members = new Set(members);
  }

  /** `leader` and what it has started. A daemon is its own leader and has left its parent, so it is no member. */
  static ledBy(leader: number, spare?: ProcessTest): ProcessTree {
    const isLed: ProcessTest = (one) => one.leader === leader;
    return new ProcessTree([], isLed, (one) => isLed(one) && one.pid !== leader && !!spare?.(one));
  }

  /** The ids of the members that were last found. */
  get members(): ReadonlySet<number> {
    return this.#members;
  }

  /** Finds the live members, and returns their ids. Undefined if processes cannot be listed at the moment. */
  refresh(): Set<number> | undefined {
    const all = listProcesses();
    if (!all) return undefined;
    const members = withDescendants(all, (one) => this.#members.has(one.pid) || this.isMember(one));
    for (const pid of withDescendants(all, this.isSpared)) members.delete(pid);
    return (this.#members = members);
  }

  /**
   * Sends the members TERM, and KILL to those that remain a second later. Resolves when they are gone. `fallback` is
   * signalled instead while processes cannot be listed: ending it may be what frees the descriptors to list them with.
   */
  async end(fallback: number[] = [...this.#members]): Promise<void> {
    const began = Date.now();
    for (let round = 0; Date.now() - began < GIVE_UP_MS; round++) {
      const members = this.refresh();
      if (members?.size === 0) return;
      const late = Date.now() - began > GRACE_MS;
      if (late || round === 0) for (const pid of members ?? fallback) sendSignal(pid, late ? "SIGKILL" : "SIGTERM");
      await sleep(Math.min(5 << round, 100));
    }
  }
}

/** Ends `leader` and what it has started, but for those that `spare` picks. */
export function endProcessesOf(leader: number, spare?: ProcessTest): Promise<void> {
  const tree = ProcessTree.ledBy(leader, spare);
  return tree.end(spare ? [] : [-leader]);
}
