// The sandbox proves itself on each machine before its first command, with files that are made for the purpose: that it
// keeps its three promises, and that ordinary things work in it.
import { constants, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { entryAt, mayAccess } from "../files/disk";
import { attempt } from "../files/errors";
import { isWithin, parentsOf } from "../files/path-names";
import { findProgram } from "../files/programs";
import { orTimeout } from "../files/time-limit";
import { PathTable, type PathRow } from "../policy";
import type { Place } from "../shell/execution";
import type { Launcher } from "../shell/launcher";
import { startProgram } from "../shell/one-shot";
import { USES_LINUX_FEATURES } from "../shell/processes";
import type { Backend, Limits } from "./backend";
import { START_TIMEOUT_MS } from "./holder";
import { SandboxError, startFailure } from "./problems";
import PROBE from "./self-check.sh";

const SECRET = "BASH_MCP_CHECK_TOKEN";
/** Well over what a FIFO holds on macOS. */
const LARGE_WRITE_BYTES = 100_000;

/** What the probe prints when a promise is broken, and what that means. */
const BROKEN = {
  outside: "a write outside the workspace was possible",
  protected: "a write to a protected path worked",
  moved: "a protected path could be moved away",
  "no-undo": "a write to what Undo cannot cover worked",
  hidden: "a hidden file could be read",
  home: "the user's home folder could be seen",
  variable: "a withheld variable was there",
};

const FAILING = {
  mktemp: "`mktemp -d`",
  output: "a large output",
  terminal: "a job's terminal",
  git: "git",
  proxy: "the proxy",
};

interface CheckOptions {
  launcher: Launcher;
  /** The server's folder for the sandbox. */
  root: string;
  searchPath: string;
}

/** Rejects with a `SandboxError` unless all that is forbidden fails, and all that is ordinary works. */
export async function proveConfinement(backend: Backend, limits: Limits, options: CheckOptions): Promise<void> {
  const folder = realpathSync(mkdtempSync(join(options.root, "check-")));
  const at = (name: string): string => join(folder, name);
  const home = limits.paths.home;
  const mark = home?.replacement && join(home.replacement, `.bash-mcp-${basename(folder)}`);
  try {
    for (const name of ["outside", "work/.git/hooks", "work/large", "work/hidden"])
      mkdirSync(at(name), { recursive: true });
    for (const file of [at("work/hidden/secret"), mark || []].flat()) writeFileSync(file, "secret\n");
    const own: PathRow[] = [
      { path: folder, reason: "tool" },
      { path: at("work"), reason: "workspace" },
      { path: at("work/.git/hooks"), reason: "git" },
      { path: at("work/large"), reason: "noUndo" },
      { path: at("work/hidden"), reason: "own" },
    ];
    const confinement = backend.confine({ ...limits, paths: new PathTable([...limits.paths.rows, ...own]) });
    const writable = limits.paths.pathsWith("writable").filter((path) => mayAccess(path, constants.W_OK));
    const uncovered = ["/var/tmp", ...writable.flatMap(parentsOf)].find(
      (path) => !limits.paths.rowAt(path) && !isWithin(path, "/tmp") && mayAccess(path, constants.W_OK),
    );
    const git = findProgram("git", options.searchPath) ?? "";
    const args = [
      folder,
      mark ? home.path : "",
      mark ? basename(mark) : "",
      git,
      `${LARGE_WRITE_BYTES}`,
      uncovered ?? "",
      ...writable,
    ];
    const { seen, errors } = await runProbe({ confinement, secrets: { withheld: [SECRET], given: {} } }, args, options);

    if (!seen.includes("finished")) throw startFailure(errors);
    if (entryAt(at("outside/written"))) seen.push("outside");
    const broken = Object.entries(BROKEN).flatMap(([word, fault]) => (seen.includes(word) ? fault : []));
    if (broken.length > 0) {
      const advice = "Reinstall the system's sandbox program, and see that nothing on the PATH stands in for it.";
      throw new SandboxError(`The sandbox failed its own check: ${broken.join(", and ")}. ${advice}`);
    }
    if (!entryAt(at("work/written")) || seen.includes("workspace")) {
      const advice = "Root has no special rights in the sandbox: run as the user who owns the workspace.";
      throw new SandboxError(`The sandbox cannot write to the workspace. ${advice}`);
    }
    const failing = Object.entries(FAILING).flatMap(([word, name]) => (seen.includes(word) ? name : []));
    if (failing.length > 0) throw new SandboxError(`These do not work in the sandbox here: ${failing.join(", ")}.`);
  } finally {
    if (mark) attempt(() => rmSync(mark));
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Resolves to the lines that the probe printed, and to words of our own for what failed around it. */
async function runProbe(
  limits: Required<Pick<Place, "confinement" | "secrets">>,
  args: string[],
  { launcher, searchPath }: CheckOptions,
): Promise<{ seen: string[]; errors: string }> {
  const { confinement } = limits;
  // It is wrapped as a job is, which needs more of the system's programs than a shell does.
  const place = {
    ...limits,
    confinement: { ...confinement, wrap: (call) => confinement.wrap(call, true) },
  } satisfies Partial<Place>;
  const bash = findProgram("bash", searchPath) ?? "/bin/bash";
  const request = { program: bash, cwd: "/", env: { PATH: searchPath, [SECRET]: "secret" }, place };
  const output = { stdout: "", stderr: "" };
  const sink = {
    write: (stream: keyof typeof output, chunk: Uint8Array) => void (output[stream] += Buffer.from(chunk).toString()),
  };
  const probe = await startProgram(
    launcher,
    { ...request, args: ["-c", PROBE, "check", ...args], stdin: "ignore" },
    sink,
  );
  const hasEnded = await orTimeout(probe.ended, START_TIMEOUT_MS);
  if (!hasEnded) probe.stop();
  const seen = output.stdout.split("\n");
  if (!seen.some((line) => line.length === LARGE_WRITE_BYTES)) seen.push("output");
  // On Linux a job's terminal is opened before the sandbox is entered, and no rule applies to it.
  if (USES_LINUX_FEATURES) return { seen, errors: output.stderr };

  const terminal = { name: "dumb", cols: 80, rows: 24 };
  const job = await launcher.spawnOnTerminal({ ...request, args: ["-c", "stty size </dev/tty; read -r _"] }, terminal);
  const size = new Promise<true>((done) => job.pty.onData((text) => text.includes("24 80") && done(true)));
  const works = await orTimeout(Promise.race([size, job.exited.then(() => false)]), START_TIMEOUT_MS);
  await job.end();
  return { seen: works ? seen : [...seen, "terminal"], errors: output.stderr };
}
