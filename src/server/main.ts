// The `bash-mcp` program.
import { messageOf } from "../protocol/errors";
import type { Toolbox } from "./call";
import { check } from "./check";
import { Endpoint } from "./mcp/endpoint";
import { Stdio } from "./mcp/stdio";
import { logOf, parseFlags, scriptOf, settingsOf, toolsOf, tuningOf, USAGE, type Flags } from "./options";
import { Runtime } from "./runtime";
import { HostedScript } from "./scripts/hosted";
import { Editor } from "./supervisors/editor";
import { Standalone } from "./supervisors/standalone";
import { ALL_TOOLS, builtInTools, SESSION_TOOLS } from "./tools";
import { VERSION } from "./version";

function runtimeOf(flags: Flags, bans: string[]): Runtime {
  if (!flags.socket) return new Runtime(new Standalone(settingsOf(flags, bans), logOf(flags)), tuningOf(false));
  const editor = new Editor(flags.socket, flags.script);
  const runtime = new Runtime(editor, tuningOf(true));
  editor.subordinate = runtime.commands;
  return runtime;
}

async function toolboxOf(flags: Flags, runtime: Runtime): Promise<Toolbox> {
  const script = scriptOf(flags);
  if (!script) return builtInTools(runtime, toolsOf(flags) ?? (flags.socket ? SESSION_TOOLS : ALL_TOOLS));
  if (flags.tools !== undefined) throw new Error("--tools chooses among our own tools, and does not go with --script");
  const hosted = new HostedScript(runtime, script);
  await hosted.greet();
  return hosted;
}

async function serve(runtime: Runtime, toolbox: Toolbox): Promise<void> {
  runtime.pipes.prepare();
  const stdio = new Stdio(process.stdin, process.stdout);
  const endpoint = new Endpoint(toolbox, runtime.tuning);
  const interrupted = new Promise((done) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, done);
    process.stdout.on("error", done);
  });
  const finished = async (): Promise<void> => {
    await stdio.inputEnded;
    // A pipe wants its answers. The editor closes our input to stop us.
    if (!(runtime.supervisor instanceof Standalone)) return;
    runtime.supervisor.endInput();
    await stdio.settled();
  };
  await endpoint.connect(stdio);
  await Promise.race([finished(), interrupted]);
  await Promise.all([runtime.close(), Promise.race([endpoint.close(), interrupted])]);
}

async function main(): Promise<number> {
  const { values: flags, positionals: bans } = parseFlags(process.argv.slice(2));
  if (flags.help || flags.version) return (process.stdout.write(flags.help ? USAGE : `${VERSION}\n`), 0);
  if (flags.check !== undefined) return check(flags.check, settingsOf(flags, bans), tuningOf(false));
  const runtime = runtimeOf(flags, bans);
  // A fault in one command's bookkeeping must not cost every chat its shell and jobs.
  process.on("unhandledRejection", (error) => runtime.supervisor.problem(runtime.mask.apply(messageOf(error))));
  await serve(runtime, await toolboxOf(flags, runtime));
  return 0;
}

// A client that has gone must not turn a warning into a crash.
process.stderr.on("error", () => {});
main().then(
  (exitCode) => process.stdout.write("", () => process.exit(exitCode)),
  (error) => {
    process.stderr.write(`bash-mcp: ${messageOf(error)}\nSee bash-mcp --help.\n`, () => process.exit(2));
  },
);
