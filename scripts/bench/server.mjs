// The `bash` tool, with policy and masking on, against the better of two peers.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checked, installPeers, OURS, start } from "./contenders.mjs";
import { interleaved, ms, peakMiB, processorMs, residentMiB, timesAsLong } from "./measure.mjs";

const LINE = "a line of a build log, of about the usual length";
const flood = (megabytes) => `yes '${LINE}' | head -c ${megabytes}000000`;

function versus(work, [ours, ...theirs], names, goal) {
  const best = Math.min(...theirs);
  const ratio = best / ours;
  const peer = `${ms(best)} (${names[theirs.indexOf(best) + 1]})`;
  return {
    work,
    ours: ms(ours),
    theirs: peer,
    ratio: `${ratio.toFixed(2)}×`,
    goal: `${goal}× or more`,
    met: ratio >= goal,
  };
}

/** A peer that cannot do the work at all is left out of its row. */
async function race(servers, { work, command, expected, rounds, goal }) {
  const able = [];
  for (const server of servers) if (server === servers[0] || (await server.run(command, expected))) able.push(server);
  const works = able.map((server) => checked(server, command, expected));
  await interleaved(Math.ceil(rounds / 5), works);
  return versus(
    work,
    await interleaved(rounds, works),
    able.map(({ name }) => name),
    goal,
  );
}

async function startRow(contenders, cwd) {
  const started = [];
  const firstReply = (contender) => async () => {
    const server = await start(contender, cwd);
    started.push(server);
    await checked(server, "echo hi", "hi")();
  };
  const closeAll = () => Promise.all(started.splice(0).map((server) => server.close()));
  // Node writes its compile cache when a process ends, so one start of each comes first and is not counted.
  await interleaved(1, contenders.map(firstReply));
  await closeAll();
  const times = await interleaved(15, contenders.map(firstReply));
  await closeAll();
  return versus(
    "Start to first reply",
    times,
    contenders.map(({ name }) => name),
    0.6,
  );
}

/** Looking for secrets must not slow the shell itself. It has its own server, so that no other row has an env file. */
async function loopRow() {
  const cwd = mkdtempSync(join(tmpdir(), "bench-"));
  writeFileSync(join(cwd, ".env"), "API_TOKEN=zq81hd72kq6Lm40\n");
  const loop = 'source .env; sum=0; for ((i = 0; i < 100000; i++)); do sum=$((sum + i)); done; echo "$sum $API_TOKEN"';
  const server = await start(OURS, cwd);
  try {
    const [ours, plain] = await interleaved(11, [
      checked(server, loop, "4999950000 [masked: API_TOKEN]"),
      () => execFileSync("/bin/bash", ["--norc", "-c", loop], { cwd, env: { LANG: "C.UTF-8" } }),
    ]);
    return timesAsLong("A 100,000-step shell loop after `source .env`", ours, plain, "bash -c", 1.5);
  } finally {
    await server.close();
    rmSync(cwd, { recursive: true, force: true });
  }
}

async function floodRows(ours) {
  const barePipe = () => once(spawn("bash", ["--norc", "-c", `${flood(50)} | cat >/dev/null`]), "close");
  const [small, large, bare] = await interleaved(7, [
    checked(ours, flood(50), LINE),
    checked(ours, flood(500), LINE),
    barePipe,
  ]);
  return [
    { ...timesAsLong("50 MB against a bare pipe", small, bare, "cat >/dev/null", 1.5), aim: true },
    timesAsLong("500 MB against 50 MB", large, small, "50 MB", 12),
  ];
}

/** The reader that macOS uses. On Linux, fcntl 1031 makes the FIFO as small as it is there. */
async function pollingRows(cwd) {
  const server = await start({ ...OURS, variables: { BASH_MCP_LIKE_MACOS: "1" } }, cwd);
  try {
    const smallFifo = process.platform === "linux" ? "python3 -c 'import fcntl; fcntl.fcntl(1, 1031, 8192)'; " : "";
    const [time] = await interleaved(7, [checked(server, smallFifo + flood(50), LINE)]);
    const perSecond = 50_000 / time;

    await checked(server, "sleep 600 & echo hi", "hi")();
    // The polls have slowed down by then, and V8 has collected what the floods left.
    await sleep(15_000);
    const before = processorMs(server.pid);
    await sleep(20_000);
    const percent = ((processorMs(server.pid) - before) / 20_000) * 100;
    return [
      {
        work: "50 MB of output, read as on macOS",
        ours: `${perSecond.toFixed(0)} MB a second`,
        goal: "20 MB a second or more",
        met: perSecond >= 20,
      },
      {
        work: "The same reader, while a silent child keeps its FIFOs open",
        ours: `${percent.toFixed(1)}% of a core`,
        goal: "at most 1%",
        met: percent <= 1,
      },
    ];
  } finally {
    await server.close();
  }
}

async function memoryRows(cwd) {
  const flooded = await start(OURS, cwd);
  await checked(flooded, flood(1000), LINE)();
  const peak = peakMiB(flooded.pid);
  await flooded.close();

  // V8 grows its heap for the first thousands of calls whatever they keep, so those are not counted.
  const busy = await start(OURS, cwd);
  const after = async (calls) => {
    for (let n = 0; n < calls; n++) await checked(busy, `n=${n}; echo hi $n`, `hi ${n}`)();
    return residentMiB(busy.pid);
  };
  const [before, later] = [await after(10_000), await after(10_000)];
  await busy.close();
  const mib = (size) => `${size.toFixed(0)} MiB`;
  return [
    { work: "Peak memory at 1 GB of output", ours: mib(peak), goal: "under 160 MiB", met: peak < 160 },
    {
      work: "Memory after 10,000 and 20,000 calls",
      ours: `${mib(before)}, ${mib(later)}`,
      goal: "within 10%",
      met: later <= before * 1.1,
    },
  ];
}

export async function serverRows() {
  const contenders = [OURS, ...installPeers()];
  const cwd = mkdtempSync(join(tmpdir(), "bench-"));
  const servers = await Promise.all(contenders.map((contender) => start(contender, cwd)));
  try {
    const races = [
      { work: "`echo hi`", command: "echo hi", expected: "hi", rounds: 1000, goal: 1.5 },
      { work: "`/bin/echo hi`", command: "/bin/echo hi", expected: "hi", rounds: 1000, goal: 1 },
      {
        work: "`x=1; echo hi`, which changes the shell",
        command: "x=1; echo hi",
        expected: "hi",
        rounds: 1000,
        goal: 1,
      },
      { work: "50 MB of output", command: flood(50), expected: LINE, rounds: 11, goal: 2 },
    ];
    const rows = [];
    for (const one of races) rows.push(await race(servers, one));
    return [
      ...rows,
      await startRow(contenders, cwd),
      await loopRow(),
      ...(await floodRows(servers[0])),
      ...(await pollingRows(cwd)),
      ...(await memoryRows(cwd)),
    ];
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    rmSync(cwd, { recursive: true, force: true });
  }
}
