// What undo costs a command: a warm snapshot against `git status` on the same files, and the main thread's longest stall.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { median, ms, timed } from "./measure.mjs";

const SIZES = [
  { files: 5000, goal: 2 },
  { files: 50_000, goal: 3 },
];
const FILES_IN_FOLDER = 10;
/** Files share their content, which shortens the set-up. Neither side of a warm comparison reads it. */
const CONTENTS = 1000;
const WARM_UP_ROUNDS = 3;
const ROUNDS = 15;
const STALL_GOAL_MS = 50;

/** Both git and a snapshot read again a file that has only just been written. */
const SETTLE_MS = 2100;

const GIT = { env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" } };
const git = (cwd, ...args) => execFileSync("git", args, { ...GIT, cwd });

/** A committed repository of that many files, `.gitignore` among them, three folders deep. */
function makeRepository(root, files) {
  for (let index = 0; index < files - 1; index++) {
    const number = Math.floor(index / FILES_IN_FOLDER);
    const folder = join(root, "packages", `package-${Math.floor(number / 50)}`, `module-${number % 50}`);
    if (index % FILES_IN_FOLDER === 0) fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, `file-${index}.ts`), `export const value = ${index % CONTENTS};\n`.repeat(20));
  }
  fs.writeFileSync(join(root, ".gitignore"), "node_modules/\ndist/\ncoverage/\n*.log\n");
  git(root, "init", "--quiet");
  git(root, "add", ".");
  git(root, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Files");
}

function must(result) {
  if (result.why || result.obstacles) throw new Error(`Undo failed in the benchmark: ${JSON.stringify(result)}`);
  return result;
}

async function warmUp(undo, root) {
  undo.warm([root]);
  await undo.changes("queued behind the first snapshot");
}

async function snapshotRow(undo, root, { files, goal }) {
  const [ours, theirs] = [[], []];
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const status = await timed(() => git(root, "status", "--porcelain"));
    const snapshot = await timed(async () => must(await undo.begin(`round ${round}`, [root])));
    must(await undo.end(`round ${round}`, []));
    if (round < 0) continue;
    theirs.push(status);
    ours.push(snapshot);
  }
  const ratio = median(ours) / median(theirs);
  return {
    work: `Warm snapshot, ${files.toLocaleString("en")} files`,
    ours: ms(median(ours)),
    theirs: `${ms(median(theirs))} (git status)`,
    ratio: `${ratio.toFixed(2)}× as long`,
    goal: `at most ${goal}×`,
    met: ratio <= goal,
  };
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

/** In a new window: the first snapshot, a command that removes every file, a diff, undoing it, and pruning. */
async function removeAndUndo(undo, root, files) {
  await warmUp(undo, root);
  must(await undo.begin("remove", [root]));
  await fs.promises.rename(join(root, "packages"), `${root}-removed`);
  const { changes } = must(await undo.end("remove", []));
  if (changes.total !== files - 1) throw new Error(`The snapshot held ${changes.total} of the files.`);
  await undo.sides("remove", changes.files[0].key);
  must(await undo.reverse("remove", "undo", { skip: [], unsaved: [] }));
  await undo.prune(30);
}

async function stallRow(undo, root, { files }) {
  const longest = await longestStall(() => removeAndUndo(undo, root, files));
  return {
    work: `Longest stall of the main thread, undoing ${files.toLocaleString("en")} files`,
    ours: ms(longest),
    goal: `at most ${STALL_GOAL_MS} ms`,
    met: longest <= STALL_GOAL_MS,
  };
}

export async function undoRows() {
  const scratch = fs.mkdtempSync(join(tmpdir(), "bash-mcp-bench-"));
  try {
    const entryPoints = ["index", "worker"].map((name) =>
      fileURLToPath(new URL(`../../src/undo/${name}.ts`, import.meta.url)),
    );
    await build({ entryPoints, outdir: scratch, bundle: true, platform: "node" });
    const { Undo } = createRequire(import.meta.url)(join(scratch, "index.js"));
    const withUndo = async (name, work) => {
      const undo = new Undo({ worker: join(scratch, "worker.js"), storage: join(scratch, name) });
      return work(undo).finally(() => undo.close());
    };

    const rows = [];
    const rootOf = ({ files }) => join(scratch, `workspace-${files}`);
    for (const size of SIZES) {
      makeRepository(rootOf(size), size.files);
      await sleep(SETTLE_MS);
      await withUndo(`storage-${size.files}`, async (undo) => {
        await warmUp(undo, rootOf(size));
        rows.push(await snapshotRow(undo, rootOf(size), size));
      });
    }
    const largest = SIZES.at(-1);
    rows.push(await withUndo(`storage-${largest.files}`, (undo) => stallRow(undo, rootOf(largest), largest)));
    return rows;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
