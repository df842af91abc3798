// Runs several mocha processes at once, and keeps their reports apart.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { readJson, root } from "../project.mjs";

/** Tests wait for much of their time, so one more process than there are cores keeps all of those busy. */
const AT_ONCE = availableParallelism() + 1;

/** `launcher` is a command that runs the rest of its line. With `live`, the report is shown as it comes. */
async function mocha({ name, files, launcher = [] }, flags, live) {
  const scratch = mkdtempSync(join(tmpdir(), "test-report-"));
  const [outcome, report] = [join(scratch, "outcome.json"), join(scratch, "report.txt")];
  // The sandbox's tests can end as another user than they started as.
  chmodSync(scratch, 0o1777);
  const reporter = ["--reporter", join(root, "scripts/test/reporter.cjs"), "--reporter-option", `outcome=${outcome}`];
  const colors = process.stdout.isTTY ? ["--color"] : [];
  const args = ["node_modules/mocha/bin/mocha.js", ...reporter, ...colors, ...flags, ...files];
  const [program, ...rest] = [...launcher, process.execPath, ...args];

  console.log(`Started: ${name}`);
  const began = Date.now();
  // A file, since a pipe stays open for as long as any process that a test has left behind.
  const output = live ? "inherit" : openSync(report, "a");
  const [status] = await once(spawn(program, rest, { cwd: root, stdio: ["ignore", output, output] }), "exit");
  const seconds = Math.round((Date.now() - began) / 1000);
  if (!live) {
    closeSync(output);
    console.log(`\n== ${name} ==${readFileSync(report, "utf8")}`);
  }
  const { passed = 0, failures = [] } = existsSync(outcome) ? readJson(outcome) : {};
  rmSync(scratch, { recursive: true });
  // A file that does not load, or a crash, fails mocha with no failed test.
  if (status !== 0 && failures.length === 0) failures.push("Mocha failed outside any test. Its report says why.");
  return { name, seconds, passed, failures };
}

/** Starts the `runs` in their order. Resolves to `{ name, seconds, passed, failures }` for each. */
export async function runSideBySide(runs, flags) {
  const [waiting, results] = [[...runs], []];
  const takeRuns = async () => {
    while (waiting.length > 0) results.push(await mocha(waiting.shift(), flags, runs.length === 1));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, takeRuns));
  return results;
}
