// What Undo costs: a command, a first snapshot, a restart, memory, and the main thread's longest stall.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { checked, OURS, start } from "./contenders.mjs";
import { interleaved, median, ms, peakMiB, timed, timesAsLong } from "./measure.mjs";

const FILES_IN_FOLDER = 10;
const FIRST_FILE = "packages/package-0/module-0/file-0.ts";
const STALL_GOAL_MS = 50;
const MEMORY_GOAL_MIB = 400;

/** Both git and a snapshot read again a file that has only just been written. */
const SETTLE_MS = 2100;

const GIT = { env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" } };
export const git = (cwd, ...args) => execFileSync("git", args, { ...GIT, cwd });
const count = (files) => `${files.toLocaleString("en")} files`;

/** That many different files, `.gitignore` among them, three folders deep. */
export function makeFiles(root, files) {
  for (let index = 0; index < files - 1; index++) {
    const number = Math.floor(index / FILES_IN_FOLDER);
    const folder = join(root, "packages", `package-${Math.floor(number / 50)}`, `module-${number % 50}`);
    if (index % FILES_IN_FOLDER === 0) fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, `file-${index}.ts`), `export const value = ${index};\n`.repeat(20));
  }
  fs.writeFileSync(join(root, ".gitignore"), "node_modules/\ndist/\ncoverage/\n*.log\n");
}

export function commitAll(root) {
  git(root, "init", "--quiet");
  git(root, "add", ".");
  git(root, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Files");
}

function must(result) {
  if (result.why || result.obstacles?.length)
    throw new Error(`Undo failed in the benchmark: ${JSON.stringify(result)}`);
  return result;
}

async function firstSnapshot(undo, root) {
  undo.warm([root]);
  await undo.search([], "queued behind the first snapshot");
}

/** A command that changes one file, sent until the server has its first snapshot and reports the change. */
async function changeOneFile(server) {
  let round = 0;
  const command = () => `echo ${++round} >${FIRST_FILE}`;
  const report = `changed ${FIRST_FILE}`;
  for (let tries = 0; tries < 10 && !(await server.run(command(), report)); tries++);
  return () => checked(server, command(), report)();
}

/** Through the built server, with and without `--undo`. */
async function commandRow({ root, home, files }, goal) {
  const [server, plain] = [await start({ ...OURS, args: ["--undo"] }, root, home), await start(OURS, root, home)];
  try {
    const works = [
      await changeOneFile(server),
      checked(plain, `echo plain >${FIRST_FILE}`, ""),
      () => git(root, "status", "--porcelain"),
    ];
    await interleaved(3, works);
    const [withUndo, without, status] = await interleaved(21, works);
    const work = `What Undo adds to a command that changes one file, ${count(files)}`;
    return timesAsLong(work, withUndo - without, status, "git status", goal);
  } finally {
    await Promise.all([server.close(), plain.close()]);
  }
}

async function memoryRow({ root, home, files }) {
  const server = await start({ ...OURS, args: ["--undo"] }, root, home);
  try {
    await interleaved(5, [await changeOneFile(server)]);
    // One file in a hundred, so the count is right only if no folder was left out for the workspace's size.
    const report = `changed ${files / 100} files in packages/`;
    await checked(server, "find packages -name 'file-*98.ts' -exec chmod +x {} +", report)();
    const peak = peakMiB(server.pid);
    const work = `Peak memory of a server with Undo, ${count(files)}`;
    return { work, ours: `${peak.toFixed(0)} MiB`, goal: `under ${MEMORY_GOAL_MIB} MiB`, met: peak < MEMORY_GOAL_MIB };
  } finally {
    await server.close();
  }
}

/** Each round starts a new worker thread on the store that the last one left. */
async function restartRow({ root, files, withUndo }) {
  await withUndo((undo) => firstSnapshot(undo, root));
  const [ours, theirs] = [[], []];
  for (let round = 0; round < 7; round++) {
    theirs.push(await timed(() => git(root, "status", "--porcelain")));
    ours.push(await withUndo((undo) => timed(() => firstSnapshot(undo, root))));
  }
  return timesAsLong(`First snapshot after a restart, ${count(files)}`, median(ours), median(theirs), "git status", 3);
}

async function growthRow(small, large) {
  const timeOf = ({ root, withUndo }) => withUndo((undo) => timed(() => firstSnapshot(undo, root)));
  const [smallMs, largeMs] = [await timeOf(small), await timeOf(large)];
  return timesAsLong(`First snapshot ever, ${count(large.files)}`, largeMs, smallMs, count(small.files), 12);
}

/**
 * The longest that the main thread is busy between two ticks of a timer while `work` runs. The timer's lateness would
 * not do: it also counts the time that an idle thread waits for a core.
 */
async function longestStall(work) {
  let last = performance.eventLoopUtilization().active;
  let longest = 0;
  const tick = () => {
    const { active } = performance.eventLoopUtilization();
    longest = Math.max(longest, active - last);
    last = active;
  };
  const timer = setInterval(tick, 5);
  await work().finally(() => clearInterval(timer));
  tick();
  return longest;
}

/** A first snapshot, a command that removes every file, a diff, undoing it, and pruning. */
async function removeAndUndo(undo, { root, files }) {
  await firstSnapshot(undo, root);
  must(await undo.begin("remove", [root]));
  await fs.promises.rename(join(root, "packages"), `${root}-removed`);
  const { changes } = must(await undo.end("remove"));
  if (changes.total !== files - 1) throw new Error(`The snapshot held ${changes.total} of the files.`);
  await undo.fileVersions("remove", changes.files[0].key);
  must(await undo.reverse({ ids: ["remove"] }, "undo"));
  await undo.prune(30);
}

async function stallRow(workspace) {
  const longest = await workspace.withUndo((undo) => longestStall(() => removeAndUndo(undo, workspace)));
  return {
    work: `Longest stall of the main thread, undoing ${count(workspace.files)}`,
    ours: ms(longest),
    goal: `at most ${STALL_GOAL_MS} ms`,
    met: longest <= STALL_GOAL_MS,
  };
}

export async function* undoRows() {
  const scratch = fs.mkdtempSync(join(tmpdir(), "bash-mcp-bench-"));
  try {
    const entryPoints = ["index", "worker"].map((name) =>
      fileURLToPath(new URL(`../../src/undo/${name}.ts`, import.meta.url)),
    );
    await build({ entryPoints, outdir: scratch, bundle: true, platform: "node" });
    const { Undo } = createRequire(import.meta.url)(join(scratch, "index.js"));

    const settings = () => ({ sizeGB: 5, gitSearch: { writable: [] } });

    async function workspaceOf(files, { committed = false } = {}) {
      const [root, home, storage] = ["work", "home", "storage"].map((name) => join(scratch, `${name}-${files}`));
      makeFiles(root, files);
      fs.mkdirSync(home);
      if (committed) commitAll(root);
      execFileSync("sync");
      await sleep(SETTLE_MS);
      const withUndo = (work) => {
        const undo = new Undo({
          worker: join(scratch, "worker.js"),
          storage,
          userChangesFile: `${storage}-saves`,
          settings,
        });
        return work(undo).finally(() => undo.close());
      };
      return { root, home, files, withUndo };
    }

    yield commandRow(await workspaceOf(5000, { committed: true }), 1.5);
    const medium = await workspaceOf(50_000, { committed: true });
    yield commandRow(medium, 0.5);
    yield restartRow(medium);
    yield stallRow(medium);
    const [small, large] = [await workspaceOf(20_000), await workspaceOf(200_000)];
    yield growthRow(small, large);
    yield memoryRow(large);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
