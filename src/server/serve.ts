// Builds a server from the command line's flags, and serves it on stdin and stdout.
import { messageOf } from "../files/errors";
import type { ToolSet } from "./call";
import { Endpoint } from "./mcp/endpoint";
import { Stdio } from "./mcp/stdio";
import { checkedFile, logFileOf, oneOf, splitAtCommas, type Flags } from "./options/flags";
import { limitsOf, type ServerMode } from "./options/limits";
import { settingsOf } from "./options/settings";
import { Runtime } from "./runtime";
import { HostedScript } from "./scripts/hosted";
import { openStandardInput } from "./input";
import { AnyWindowSupervisor } from "./supervisors/any-window";
import { StandaloneSupervisor } from "./supervisors/standalone";
import type { Supervisor } from "./supervisors/supervisor";
import { WindowSupervisor } from "./supervisors/window";
import { ALL_TOOLS, builtInTools, SESSION_TOOLS } from "./tools";

function supervisorOf(mode: ServerMode, flags: Flags, bans: string[]): Supervisor {
  const { socket, script } = flags;
  if (mode === "editor") return new WindowSupervisor(() => Promise.resolve(socket), { script });
  if (mode === "standalone") return new StandaloneSupervisor(settingsOf(flags, bans), logFileOf(flags));

  if (script !== undefined) throw new Error("--window does not go with --script. List the script in bashMcp.scripts");
  const settings = settingsOf(flags, bans, "ask");
  // With the loosest default, `unlisted` restricts the window only if a flag or the settings file gives it.
  const { rules, unlisted, hidden } = settingsOf(flags, bans, "allow").policy;
  const ownFlags = { rules, unlisted, hidden, bans, onlyPrograms: limitsOf(mode).onlyPrograms };
  return new AnyWindowSupervisor(new StandaloneSupervisor(settings, logFileOf(flags)), settings.cwd, ownFlags);
}

function chosenTools({ tools }: Flags, { undo }: Supervisor): string[] | undefined {
  const written = splitAtCommas(tools);
  const names = (written?.length === 0 ? [""] : written)?.flatMap((name) => oneOf("--tools", name, ALL_TOOLS) ?? []);
  if (names?.includes("undo") && !undo) throw new Error("--tools names undo, which needs --undo");
  return names;
}

async function toolsOf(mode: ServerMode, flags: Flags, runtime: Runtime): Promise<ToolSet> {
  if (flags.script === undefined) {
    const usual = mode === "editor" ? SESSION_TOOLS : ALL_TOOLS;
    return builtInTools(runtime, chosenTools(flags, runtime.supervisor) ?? usual);
  }
  const script = checkedFile("--script", flags.script);
  if (flags.tools !== undefined) throw new Error("--tools chooses among our own tools, and does not go with --script");
  const hosted = new HostedScript(runtime, script);
  await hosted.start();
  return hosted;
}

/** Resolves when the input has ended or a signal has come, and all that the server started has been ended. */
export async function serve(flags: Flags, bans: string[]): Promise<void> {
  const mode = flags.socket ? "editor" : flags.window ? "window" : "standalone";
  const supervisor = supervisorOf(mode, flags, bans);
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
