import { execFileSync } from "node:child_process";
import { signalIfAlive } from "../../../scripts/editor/browser.mjs";

function liveProcesses() {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8", maxBuffer: 1e8 });
  return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

export function descendantsOf(ancestor: number, all = liveProcesses()): typeof all {
  return all.filter(({ parent }) => parent === ancestor).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

/** A zombie counts as ended: in a container nothing may ever collect it. */
export const isRunning = (pid: number) => liveProcesses().some((process) => process.pid === pid);

/** Kills a process that we started and all under it, also what has moved to a process group of its own. */
export function killTree(pid: number) {
  for (const each of [pid, ...descendantsOf(pid).map((child) => child.pid)]) signalIfAlive(each, "SIGKILL");
}
