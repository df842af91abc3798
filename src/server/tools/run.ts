// The stateless tool, whose replies read as those of @sealgate/bash-mcp do.
import { basename } from "node:path";
import * as z from "zod";
import { judge } from "../../policy";
import type { Command } from "../command";
import { disk } from "../disk";
import { shorten, type Excerpt, type Stream } from "../output";
import { describeEnding, inBrackets, replyAbout, roomBeside } from "../reply";
import { travel } from "../road";
import type { Tuning } from "../runtime";
import type { Execution } from "../shell/execution";
import { startOneShot } from "../shell/one-shot";
import { watchingSecrets } from "../shell/secrets";
import { freshView } from "../shell/state";
import { defineTool, directoryOf, Line, Milliseconds } from "./tool";

const STREAM_BYTES = 5 << 20;

function heads({ output }: Command): Excerpt {
  const head = (stream: Stream): string => {
    const { text, truncated } = output.head(stream, STREAM_BYTES);
    return truncated ? `${text}\n[output truncated at ${STREAM_BYTES} bytes]` : text.trimEnd();
  };
  return { stdout: head("stdout"), stderr: head("stderr"), notes: [] };
}

function textOf(command: Command, { boundsRun, replyBytes }: Tuning): string {
  const { ending = { status: "failed" }, notes, decided, output } = command;
  if (ending.status === "failed") return describeEnding(ending);
  const timedOut = ending.status === "timeout";
  const headline = timedOut
    ? `command timed out and was killed: ${shorten(decided.command, 600)}`
    : describeEnding(ending);
  const excerpt = boundsRun
    ? output.excerpt(roomBeside([headline, "--- stdout ---", ...notes], replyBytes))
    : heads(command);
  const streams = (["stdout", "stderr"] as const).flatMap((name) =>
    excerpt[name] ? `--- ${name} ---\n${excerpt[name]}` : [],
  );
  if (streams.length === 0 && !timedOut && excerpt.notes.length === 0) streams.push("(no output)");
  return [headline, ...streams, ...inBrackets([...notes.splice(0), ...excerpt.notes])].join("\n\n");
}

export const run = defineTool({
  name: "run",
  title: "Run in a fresh shell",
  describe: (start) =>
    `Runs a command in a new shell in ${start}, and returns its exit code, stdout and stderr. Nothing carries over ` +
    "between calls, and they run side by side.",
  arguments: {
    command: Line.min(1),
    cwd: z.string().optional().describe("Directory to run in"),
    stdin: z.string().optional().describe("Text for its standard input"),
    timeout_ms: Milliseconds.optional().describe("Kill it after this long"),
  },
  call: (runtime, { command, stdin, timeout_ms, ...args }, call) =>
    travel(runtime, call, {
      async plan(settings, notes) {
        const { env } = await runtime.startingState(settings, notes);
        const cwd = directoryOf(args.cwd, settings, settings.cwd);
        const context = { policy: settings.policy, shell: freshView(cwd, env), disk };
        const output = runtime.store.create();
        const start = (line: string): Promise<Execution> =>
          startOneShot({ program: settings.shell, command: line, cwd, env, stdin }, runtime, output);
        return {
          kind: "command",
          command,
          detail: stdin,
          cwd,
          output,
          job: "no",
          limit: { ms: timeout_ms ?? settings.timeoutMs, detaches: false },
          judge: (line) => judge(line, context, stdin),
          start: (line) =>
            basename(settings.shell).includes("bash") ? watchingSecrets(runtime, line, start) : start(line),
          reply: (ran) => replyAbout(ran, [textOf(ran, runtime.tuning)]),
        };
      },
    }),
});
