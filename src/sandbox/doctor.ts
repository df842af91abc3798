// What `--doctor` prints: what works on this machine, and how to mend what does not.
import { spawnSync } from "node:child_process";
import { realPath } from "../files/disk";
import { findProgram, withoutWritable } from "../files/programs";
import type { Settings } from "../settings/table";
import { Launcher } from "../shell/launcher";
import { Sandbox } from "./sandbox";

function versionOf(program: string, searchPath: string): string | undefined {
  const path = program.includes("/") ? program : findProgram(program, searchPath);
  if (path === undefined) return undefined;
  const { stdout, status } = spawnSync(path, ["--version"], { cwd: "/", encoding: "utf8", timeout: 5000 });
  return status === 0 ? `${stdout.split("\n")[0]} (${path})` : undefined;
}

export async function doctor(settings: Settings): Promise<{ works: boolean; text: string; problem?: string }> {
  const { workspace, unlisted } = settings;
  const searchPath = withoutWritable(`${process.env.PATH ?? ""}:/usr/bin:/bin`, workspace.map(realPath));
  const row = (label: string, program: string, advice: string): string => {
    const version = versionOf(program, searchPath);
    return version === undefined ? `FAIL  ${label}: ${program} does not run. ${advice}` : `ok    ${label}: ${version}`;
  };
  const lines = [
    `ok    System: ${process.platform} ${process.arch}, Node ${process.versions.node}`,
    row("Shell", settings.shell, "Install bash, or name it in BASH_MCP_SHELL or bashMcp.shell."),
    row("Git", "git", "Undo needs it to restore branches and the index."),
  ];
  if (process.platform === "linux") {
    lines.push(row("Bubblewrap", "bwrap", "The sandbox needs it."), row("nsenter", "nsenter", "The sandbox needs it."));
  }

  const launcher = new Launcher();
  const sandbox = new Sandbox({ launcher, holdsSecret: () => true }, settings);
  const problem = await sandbox.ensureWorking(settings);
  await sandbox.close();
  await launcher.close();
  if (problem) {
    lines.push(
      `FAIL  Sandbox: ${problem.replaceAll("\n", "\n      ")}`,
      "      Until that is mended, commands are asked about instead.",
    );
  } else {
    lines.push(
      "ok    Sandbox: a command could write in the workspace, and git, mktemp and the proxy worked. It could not write",
      "      elsewhere or to a protected path, and saw neither your home folder nor a withheld variable.",
      ...(unlisted === "sandbox"
        ? []
        : ['      To turn it on, set bashMcp.unlisted to "sandbox" or pass --unlisted sandbox.']),
    );
  }
  return { works: !problem, text: lines.join("\n"), problem };
}
