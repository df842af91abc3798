// What Undo costs with large files and with much to restore. Every row goes through the built server.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checked, OURS, start } from "./contenders.mjs";
import { interleaved, median, peakMiB, timed, timesAsLong } from "./measure.mjs";
import { commitAll, git, makeFiles } from "./undo.mjs";

const MEMORY_GOAL_MIB = 400;
const PROJECT_FILES = 500;

/** Longer than the pause after which Undo does its idle work. */
const IDLE_MS = 3000;

const sh = (cwd, line) => execFileSync("bash", ["-ec", line], { cwd });
const randomFile = (name, megabytes) => `head -c ${megabytes * 10 ** 6} /dev/urandom >${name}`;

/** Gives `use` a server with Undo in a new workspace that `prepare` has filled, once its first snapshot is taken. */
async function withServer(prepare, use) {
  const scratch = fs.mkdtempSync(join(tmpdir(), "bash-mcp-bench-"));
  const [root, home] = ["work", "home"].map((name) => join(scratch, name));
  for (const folder of [root, home]) fs.mkdirSync(folder);
  prepare(root);
  execFileSync("sync");
  const server = await start({ ...OURS, args: ["--undo"] }, root, home);
  try {
    for (let round = 0; !(await server.run(`echo ${round} >>ready`, "ready")); round++);
    await sleep(IDLE_MS);
    return await use(server, root);
  } finally {
    await server.close();
    execFileSync("rm", ["-rf", scratch]);
  }
}

const project = (line) => (root) => {
  makeFiles(root, PROJECT_FILES);
  sh(root, line);
};
const smallChange = (server) => checked(server, "echo more >>ready", "changed ready");

/** What it takes to keep one version of the file `big`. */
const copyAndHash = (root) => () => sh(root, "cp big ../copy; openssl sha256 ../copy; rm ../copy");

const untouchedRow = () =>
  withServer(project(randomFile("big", 1000)), (beside) =>
    withServer(project("true"), async (without) => {
      const [time, base] = await interleaved(101, [smallChange(beside), smallChange(without)]);
      return timesAsLong("A command that does not touch a 1 GB file", time, base, "no such file", 1.1);
    }),
  );

const changedRow = () =>
  withServer(project(randomFile("big", 200)), async (server, root) => {
    const change = checked(server, "head -c 4096 /dev/urandom | dd of=big conv=notrunc", "changed big");
    const [time, small, base] = await interleaved(5, [change, smallChange(server), copyAndHash(root)]);
    return timesAsLong(
      "What Undo adds to a command that changes a 200 MB file",
      time - small,
      base,
      "cp and a hash",
      2,
    );
  });

const appendingRow = () =>
  withServer(project(randomFile("big", 200)), async (server, root) => {
    await server.run("echo up; while sleep 0.05; do date >>big; done", "up", { background: true, until: "up" });
    const [time, base] = await interleaved(7, [checked(server, "echo more >>ready", "ready"), copyAndHash(root)]);
    const row = timesAsLong("A command beside a job that keeps appending to that file", time, base, "cp and a hash");
    return { ...row, goal: "none", met: true };
  });

/** The time of the undo of `line`, as the median of so many rounds. */
const undoTime = (prepare, line, rounds) =>
  withServer(prepare, async (server) => {
    const times = [];
    for (let round = 0; round < rounds; round++) {
      await checked(server, line, "")();
      times.push(await timed(() => server.call("undo", {})));
    }
    return median(times);
  });

async function refsRow() {
  const timeOf = (count) => {
    const prepare = (root) => {
      makeFiles(root, 10);
      commitAll(root);
      sh(root, `seq ${count} | sed 's|.*|create refs/tags/t& HEAD|' | git update-ref --stdin`);
      git(root, "pack-refs", "--all");
    };
    return undoTime(prepare, "git for-each-ref --format='delete %(refname)' refs/tags | git update-ref --stdin", 1);
  };
  return timesAsLong("Restoring 20,000 deleted refs", await timeOf(20_000), await timeOf(2000), "2,000", 12);
}

async function depthRow() {
  const nest = (levels) => `for n in $(seq ${levels}); do mkdir d; cd d; for f in 1 2 3; do echo $n $f >$f; done; done`;
  const timeOf = (levels) => undoTime((root) => sh(root, nest(levels)), "rm -r d", 5);
  return timesAsLong("Restoring 300 levels of folders", await timeOf(300), await timeOf(30), "30 levels", 12);
}

function memoryRow() {
  const prepare = (root) => {
    fs.mkdirSync(join(root, "data"));
    for (let index = 0; index < 100_000; index++) fs.writeFileSync(join(root, `data/file-${index}`), `${index}\n`);
  };
  return withServer(prepare, async (server, root) => {
    await checked(server, "rm -r data", "")();
    await server.call("undo", {});
    if (fs.readdirSync(join(root, "data")).length !== 100_000) throw new Error("Not every file came back.");
    const peak = peakMiB(server.pid);
    const work = "Peak memory, removing and restoring one folder of 100,000 files";
    return { work, ours: `${peak.toFixed(0)} MiB`, goal: `under ${MEMORY_GOAL_MIB} MiB`, met: peak < MEMORY_GOAL_MIB };
  });
}

export async function* scaleRows() {
  for (const row of [untouchedRow, changedRow, appendingRow, refsRow, depthRow, memoryRow]) yield row();
}
