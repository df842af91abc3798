// A shell that runs or checks one command or script, and then ends.
import { closeSync, openSync } from "node:fs";
import type { Writable } from "node:stream";
import { directoryIn, type ShellCommand, type Execution, type OutputSink } from "./execution";
import type { Launcher, LaunchRequest } from "./launcher";
import { quote } from "./shell-code";

/** Linux refuses one argument of 128 KiB. */
const MAX_ARGUMENT_BYTES = 100_000;

export interface ProgramExecution extends Execution {
  /** Present if the request's `stdin` was "pipe". */
  stdin?: Writable;
  /** Call it after writing something that the program will answer. */
  expectOutput(): void;
}

/** Starts a program whose output goes to `sink`. A number as `stdin` is a file descriptor. */
export async function startProgram(
  launcher: Launcher,
  request: LaunchRequest & { stdin: number | "ignore" | "pipe" },
  sink: OutputSink,
): Promise<ProgramExecution> {
  const pipes = await launcher.filesFor(request.place).fifos.open(sink);
  const env = { ...request.env, PWD: request.cwd };
  const launched = await launcher
    .spawn({ ...request, env }, [request.stdin, pipes.stdout.writer, pipes.stderr.writer])
    .catch(async (error: unknown) => {
      await pipes.finish();
      throw error;
    });
  let stopping: Promise<void> | undefined;
  return {
    stdin: launched.child.stdin?.on("error", () => {}),
    expectOutput: () => pipes.expectOutput(),
    ended: launched.exited.finally(async () => {
      await stopping;
      if (request.place?.ownShell) await launched.endWithDaemons();
      await pipes.finish();
    }),
    stop: () => void (stopping ??= launched.end()),
  };
}

interface OneShotRequest extends ShellCommand {
  env: Record<string, string>;
  stdin?: string;
}

/** Runs `SHELL -c command`. Its stdin is a file, so that the command can open /dev/stdin, or leave it unread. */
export async function startOneShot(launcher: Launcher, request: OneShotRequest, sink: OutputSink): Promise<Execution> {
  const { shell, stdin, place } = request;
  const cwd = directoryIn(place, request.cwd);
  const env = place && !place.confinement && !place.approved ? { ...request.env, PATH: place.safePath } : request.env;
  const command = await launcher.commandFor({ program: shell, env }, request.command);
  // Under -c, bash 3.2 counts lines from 0. A blank first line makes up for that.
  const blankLine = command.includes("\n") && (await launcher.isOldBash({ program: shell, env })) ? "\n" : "";
  const { folder, pathInShell } = launcher.filesFor(place);
  let scriptFile: string | undefined;
  let inputFile: string | undefined;
  let input: number | undefined;
  const cleanUp = (): void => {
    if (input !== undefined) closeSync(input);
    for (const file of [scriptFile, inputFile]) if (file) folder.remove(file);
  };
  try {
    if (Buffer.byteLength(command) > MAX_ARGUMENT_BYTES) scriptFile = folder.write(command);
    if (stdin !== undefined) inputFile = folder.write(stdin);
    if (inputFile) input = openSync(inputFile, "r");
    const args = ["-c", scriptFile ? `. ${quote(pathInShell(scriptFile))}` : blankLine + command];
    const execution = await startProgram(
      launcher,
      { program: shell, args, cwd, env, place, stdin: input ?? "ignore" },
      sink,
    );
    return { ...execution, ended: execution.ended.finally(cleanUp) };
  } catch (error) {
    cleanUp();
    throw error;
  }
}

const SYNTAX_CHECK_MS = 5000;
/** The exit code does not tell: bash exits 0 after an error in `[[ … ]]`, and a shell may fail for other reasons. */
const SYNTAX_ERROR = /syntax error|parse error|unexpected|conditional/i;

/** The shell's own message if it rejects `line`, which our parser cannot always tell. With `-n` it runs none of it. */
export async function syntaxErrorIn(line: string, program: string, launcher: Launcher): Promise<string | undefined> {
  // The session may have turned extglob on, and a line that uses it would be rejected without.
  const shell = { program, env: { PATH: process.env.PATH, BASHOPTS: "extglob" } };
  const errors: Buffer[] = [];
  const sink: OutputSink = { write: (_stream, chunk) => void errors.push(Buffer.from(chunk)) };
  try {
    const args = (await launcher.isOldBash(shell)) ? ["-O", "extglob", "-n"] : ["-n"];
    const script = await launcher.commandFor(shell, line).catch(() => line);
    const check = await startProgram(launcher, { ...shell, args, cwd: "/", stdin: "pipe" }, sink);
    check.stdin?.end(`${script}\n`);
    const timer = setTimeout(() => check.stop(), SYNTAX_CHECK_MS);
    await check.ended.finally(() => clearTimeout(timer));
  } catch {
    // A shell that cannot be started is reported when the command is to run.
    return undefined;
  }
  const messages = Buffer.concat(errors).toString().trim().split("\n");
  const complaints = messages.filter((message) => !message.includes(": warning: "));
  return complaints.some((message) => SYNTAX_ERROR.test(message)) ? complaints.join("\n") : undefined;
}
