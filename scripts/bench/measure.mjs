// What all the benchmark's rows are made with.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const ms = (time) => `${time.toFixed(time < 10 ? 2 : 0)} ms`;

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each piece of work. They take turns, so that whatever else the machine does slows all alike. */
export async function interleaved(rounds, works) {
  const times = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) times[index].push(await timed(work));
  }
  return times.map(median);
}

export function timesAsLong(work, time, base, baseName, goal) {
  const ratio = time / base;
  return {
    work,
    ours: ms(time),
    theirs: `${ms(base)} (${baseName})`,
    ratio: `${ratio.toFixed(2)}× as long`,
    goal: `at most ${goal}×`,
    met: ratio <= goal,
  };
}

export const residentMiB = (pid) =>
  Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;

/** The processor time that a process has used. On Linux that includes the children that it has waited for. */
export function processorMs(pid) {
  if (process.platform !== "linux") {
    const [minutes, seconds] = execFileSync("ps", ["-o", "time=", "-p", String(pid)], { encoding: "utf8" }).split(":");
    return (minutes * 60 + Number(seconds)) * 1000;
  }
  const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").slice(11, 15);
  return ticks.reduce((sum, count) => sum + 10 * count, 0);
}

export function peakMiB(pid) {
  if (process.platform !== "linux") return residentMiB(pid);
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}
