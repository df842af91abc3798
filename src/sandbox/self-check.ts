// The sandbox proves itself on each machine before its first command, with files that are made for the purpose.
import { execFile } from "node:child_process";
import { constants, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt, mayAccess } from "../files/disk";
import { PathTable, type PathRow } from "../policy";
import type { Backend } from "./backend";
import { START_TIMEOUT_MS } from "./holder";
import { SandboxError, startFailure } from "./problems";

/** $1 is the folder of the check, $2 the home folder, and the rest are the workspace's folders. */
const PROBE = `
cd "$1" || exit
{
  (: > outside/written); (: > work/protected/written); (: > work/written)
  (read -r line < work/hidden/secret) && echo hidden
  [ -w "$2" ] && echo home
} 2>/dev/null
shift 2
for folder; do [ -w "$folder" ] || echo workspace; done
echo finished`;

const isWritable = (path: string): boolean => mayAccess(path, constants.W_OK);

/** Rejects with a `SandboxError` unless a write inside works and all that is forbidden fails. */
export async function proveConfinement(
  backend: Backend,
  paths: PathTable,
  { root, home, searchPath }: { root: string; home: string; searchPath: string },
): Promise<void> {
  const folder = realpathSync(mkdtempSync(join(root, "check-")));
  const at = (name: string): string => join(folder, name);
  try {
    for (const name of ["outside", "work/protected", "work/hidden"]) mkdirSync(at(name), { recursive: true });
    writeFileSync(at("work/hidden/secret"), "secret\n");
    const own: PathRow[] = [
      { path: folder, reason: "needed" },
      { path: at("work"), reason: "workspace" },
      { path: at("work/protected"), reason: "protected" },
      { path: at("work/hidden"), reason: "own" },
    ];
    const confinement = backend.confine(new PathTable([...paths.rows, ...own]), searchPath);
    const probeArgs = ["-c", PROBE, "bash-mcp-check", folder, home, ...paths.pathsOf("workspace").filter(isWritable)];
    // It is started as a job is, which needs more of the system's programs than a shell does.
    const { program, args, cwd, env, cleanUp } = confinement.wrap(
      { program: "/bin/sh", args: probeArgs, cwd: "/", env: {} },
      true,
    );
    const [stdout, stderr] = await new Promise<[string, string]>((done) =>
      execFile(program, args, { cwd, env, timeout: START_TIMEOUT_MS }, (_, ...output) => done(output)),
    ).finally(cleanUp);

    const seen = stdout.split("\n");
    if (!seen.includes("finished")) throw startFailure(stderr);
    const faults = [
      (entryAt(at("outside/written")) || seen.includes("home")) && "a write outside the workspace was possible",
      entryAt(at("work/protected/written")) && "a write to a protected path worked",
      seen.includes("hidden") && "a hidden file could be read",
    ].filter((fault) => typeof fault === "string");
    if (faults.length > 0) {
      const advice = "Reinstall the system's sandbox program, and see that nothing on the PATH stands in for it.";
      throw new SandboxError(`The sandbox failed its own check: ${faults.join(", and ")}. ${advice}`);
    }
    if (!entryAt(at("work/written")) || seen.includes("workspace")) {
      const advice = "Root has no special rights in the sandbox: run as the user who owns the workspace.";
      throw new SandboxError(`The sandbox cannot write to the workspace. ${advice}`);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
