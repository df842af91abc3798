// The `run` tool: a command in a new shell. Its replies read as those of @sealgate/bash-mcp do.
import * as z from "zod";
import { shorten, type Excerpt } from "../../output";
import type { Stream } from "../../shell/execution";
import { startOneShot } from "../../shell/one-shot";
import { freshView } from "../../shell/state";
import type { Command } from "../commands/command";
import { judgeInShell } from "../commands/judge";
import { describeEnding, inBrackets, replyAbout, roomBeside } from "../commands/reply";
import { runCommand } from "../commands/run-command";
import type { Runtime } from "../runtime";
import { Access, accessRequests, Count, defineTool, directoryOf, Line, Outside } from "./tool";

const STREAM_BYTES = 5 << 20;

function startOfEachStream({ output }: Command): Excerpt {
  const head = (stream: Stream): string => {
    const { text, truncated } = output.head(stream, STREAM_BYTES);
    return truncated ? `${text}\n[output truncated at ${STREAM_BYTES} bytes]` : text.trimEnd();
  };
  return { stdout: head("stdout"), stderr: head("stderr"), notes: [] };
}

function textOf(command: Command, { limits, lateReplies }: Runtime): string {
  const { ending = { status: "failed" }, notes, decided, output } = command;
  if (ending.status === "failed") return describeEnding(ending);
  const timedOut = ending.status === "timeout";
  const headline = timedOut
    ? `command timed out and was killed: ${shorten(decided.command, 600)}`
    : describeEnding(ending);
  // A late reply is fetched with the output tool, whose replies are always bounded.
  const isBounded = limits.boundsRun || lateReplies.has(command.id);
  const excerpt = isBounded
    ? output.excerpt(roomBeside([headline, "--- stdout ---", ...notes], limits.replyBytes))
    : startOfEachStream(command);
  const streams = (["stdout", "stderr"] as const).flatMap((name) =>
    excerpt[name] ? `--- ${name} ---\n${excerpt[name]}` : [],
  );
  if (streams.length === 0 && !timedOut && excerpt.notes.length === 0) streams.push("(no output)");
  return [headline, ...streams, ...inBrackets([...notes.splice(0), ...excerpt.notes])].join("\n\n");
}

export const run = defineTool({
  name: "run",
  title: "Run in a fresh shell",
  describe: ({ cwd }) =>
    `Runs a command in a new shell in ${cwd}, and returns its exit code, stdout and stderr. Nothing carries over ` +
    "between calls, and they run side by side.",
  arguments: {
    command: Line.min(1),
    cwd: z.string().optional().describe("Directory to run in. A relative one begins at the starting directory"),
    stdin: z.string().optional().describe("Text for its standard input"),
    timeout_ms: Count.optional().describe("Kill it after this long"),
    access: Access,
    outside: Outside,
  },
  call(runtime, { command, stdin, timeout_ms, outside, ...args }, call) {
    const output = runtime.store.create();
    return runCommand(runtime, call, {
      output,
      async plan(settings, notes) {
        const { env } = await runtime.startingState(settings, notes);
        const cwd = directoryOf(args.cwd, settings, settings.cwd, runtime.sandbox.hostPath);
        const shell = freshView(cwd, env);
        return {
          kind: "command",
          command,
          detail: stdin,
          cwd,
          outside,
          access: accessRequests(args.access, cwd, settings),
          job: "never",
          limit: { ms: timeout_ms ?? settings.timeoutMs, onTimeout: "kill" },
          shell,
          judge: (line, context) => judgeInShell(line, context, () => shell, stdin),
          start: ({ line }, place) =>
            startOneShot(runtime.launcher, { shell: settings.shell, command: line, cwd, env, stdin, place }, output),
          reply: (ran) => replyAbout(ran, [textOf(ran, runtime)]),
        };
      },
    });
  },
});
