// Builds a server from the command line's flags, and serves it on stdin and stdout.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../files/errors";
import type { ToolSet } from "./call";
import { openStandardInput } from "./input";
import { Endpoint } from "./mcp/endpoint";
import { Stdio } from "./mcp/stdio";
import { openFileOfFlag, logFileOf, splitAtCommas, type Flags } from "./options/flags";
import { limitsOf, type ServerMode } from "./options/limits";
import { readCommandLine, standaloneSettings, variableLayers } from "./options/settings";
import { Runtime } from "./runtime";
import { StandaloneSupervisor } from "./supervisors/standalone";
import type { Supervisor } from "./supervisors/supervisor";
import { ALL_TOOLS, builtInTools, SESSION_TOOLS } from "./tools";

async function supervisorOf(mode: ServerMode, flags: Flags, bans: string[]): Promise<Supervisor> {
  const { socket, script } = flags;
  if (mode === "editor") {
    const { WindowSupervisor } = await import("./supervisors/window");
    return new WindowSupervisor(() => Promise.resolve(socket), { script }, variableLayers("onlyPrograms"));
  }
  if (mode === "standalone")
    return new StandaloneSupervisor(standaloneSettings(readCommandLine(flags, bans)), logFileOf(flags));
  if (script !== undefined) throw new Error("--window does not go with --script. List the script in bashMcp.scripts");
  const { AnyWindowSupervisor } = await import("./supervisors/any-window");
  return new AnyWindowSupervisor(readCommandLine(flags, bans), logFileOf(flags));
}

function chosenTools({ tools }: Flags, { undo }: Supervisor): string[] | undefined {
  const names = splitAtCommas(tools)?.map((name) => name.toLowerCase());
  const unknown = names?.length === 0 ? "" : names?.find((name) => !ALL_TOOLS.includes(name));
  if (unknown !== undefined) throw new Error(`--tools takes ${ALL_TOOLS.join(", ")}, not ${JSON.stringify(unknown)}`);
  if (names?.includes("undo") && !undo) throw new Error("--tools names undo, which needs --undo");
  return names;
}

async function toolsOf(mode: ServerMode, flags: Flags, runtime: Runtime): Promise<ToolSet> {
  if (flags.script === undefined) {
    const usual = mode === "editor" ? SESSION_TOOLS : ALL_TOOLS;
    return builtInTools(runtime, chosenTools(flags, runtime.supervisor) ?? usual);
  }
  const script = resolve(flags.script);
  // The editor does not start a server again that has failed, so there it waits for a missing script to come back.
  if (mode !== "editor") openFileOfFlag("--script", script, readFileSync);
  if (flags.tools !== undefined) throw new Error("--tools chooses among our own tools, and does not go with --script");
  const { HostedScript } = await import("./scripts/hosted");
  const hosted = new HostedScript(runtime, script);
  await hosted.start();
  return hosted;
}

/** Resolves when the input has ended or a signal has come, and all that the server started has been ended. */
export async function serve(flags: Flags, bans: string[]): Promise<void> {
  const mode = flags.socket ? "editor" : flags.window ? "window" : "standalone";
  const supervisor = await supervisorOf(mode, flags, bans);
  const runtime = new Runtime(supervisor, limitsOf(mode));
  // A fault in one command's bookkeeping must not cost every chat its shell and jobs.
  process.on("unhandledRejection", (error) => supervisor.problem(runtime.mask.apply(messageOf(error))));
  const tools = await toolsOf(mode, flags, runtime);

  runtime.launcher.fifos.prepare();
  const stdio = new Stdio(openStandardInput(), process.stdout);
  const endpoint = new Endpoint(tools, { heartbeatMs: runtime.limits.heartbeatMs, namesClient: mode !== "editor" });
  const interrupted = new Promise((done) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, done);
    process.stdout.on("error", done);
  });
  const finished = async (): Promise<void> => {
    await stdio.inputEnded;
    // VS Code closes our input to stop us. A pipe that has sent its last line still wants its answers.
    if (!supervisor.endInput) return;
    supervisor.endInput();
    await stdio.allAnswered();
  };
  await endpoint.connect(stdio);
  await Promise.race([finished(), interrupted]);
  await Promise.all([runtime.close(), Promise.race([endpoint.close(), interrupted])]);
}
