// A program in a process session of its own, with its output on FIFOs.
import { spawn, type ChildProcess } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { exitOf, launchFailure, quote, type Execution, type Exit, type Sink } from "./execution";
import { endProcesses } from "./processes";
import type { Machine } from "./session";

/** Linux refuses one argument of 128 KiB. */
const MAX_ARGUMENT_BYTES = 100_000;

interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  stdin: number | "ignore" | "pipe";
}

export async function launch(
  { program, args, cwd, env, stdin }: Launch,
  { scratch, pipes }: Machine,
  sink: Sink,
): Promise<Execution & { child?: ChildProcess }> {
  const pair = await pipes.open(sink);
  let child: ChildProcess | undefined;
  let stopping: Promise<void> | undefined;
  const exited = new Promise<Exit>((done, fail) => {
    const stdio = [stdin, pair.stdout.writer, pair.stderr.writer];
    child = spawn(program, args, { cwd, env: { ...env, PWD: cwd }, detached: true, stdio }).on("error", fail);
    const { pid } = child;
    if (!pid) return;
    scratch.adopt(pid, scratch);
    child.on("exit", (code, signal) => {
      scratch.leaderEnded(pid);
      done(exitOf(code, signal));
    });
  });
  return {
    child,
    ended: exited.catch((error) => launchFailure(program, error)).finally(async () => (await stopping, pair.finish())),
    stop() {
      if (child?.pid) stopping ??= endProcesses(child.pid);
    },
  };
}

interface OneShot {
  program: string;
  command: string;
  cwd: string;
  env: Record<string, string>;
  stdin?: string;
}

/** `SHELL -c command`. Its stdin is a file, which can be opened as /dev/stdin and need not be read. */
export async function startOneShot(request: OneShot, machine: Machine, sink: Sink): Promise<Execution> {
  const { command, stdin } = request;
  const script = Buffer.byteLength(command) > MAX_ARGUMENT_BYTES ? machine.scratch.write(command) : undefined;
  const input = stdin === undefined ? undefined : machine.scratch.write(stdin);
  const descriptor = input ? openSync(input, "r") : undefined;
  const tidy = (): void => {
    if (descriptor !== undefined) closeSync(descriptor);
    for (const file of [script, input]) if (file) machine.scratch.remove(file);
  };
  try {
    const args = ["-c", script ? `. ${quote(script)}` : command];
    const execution = await launch({ ...request, args, stdin: descriptor ?? "ignore" }, machine, sink);
    return { ...execution, ended: execution.ended.finally(tidy) };
  } catch (error) {
    tidy();
    throw error;
  }
}
