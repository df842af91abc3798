// The `job` tool: types into a job's terminal, or stops the job.
import * as z from "zod";
import type { Pattern } from "../../output";
import { judgeInput } from "../../policy";
import type { Call, Reply } from "../call";
import type { Command } from "../commands/command";
import { describeState, hasFailed } from "../commands/reply";
import { runCommand } from "../commands/run-command";
import type { Runtime } from "../runtime";
import { defineTool, Line } from "./tool";
import { newOutputBlocks, patternOf, waitAfterAction, waitFor } from "./wait";

function checkTakesInput(job: Command): void {
  if (job.ending) throw new Error(`nothing was typed: ${describeState(job)}`);
  if (job.terminal) return;
  throw new Error(`${job.id} has no terminal and takes no input. Stop it, and start it again with background: true`);
}

/** `missed` are the notes of `waitFor`. */
function replyWithNewOutput(runtime: Runtime, call: Call, job: Command, missed: string[]): Reply {
  const others = runtime.commands.takeMissedNotes(call.chat, job);
  return { blocks: newOutputBlocks(job, missed, runtime.limits.replyBytes, others), isError: false, meta: job.meta };
}

function typeInto(runtime: Runtime, call: Call, job: Command, input: string, until?: Pattern): Promise<Reply> {
  return runCommand(runtime, call, {
    output: runtime.store.create(),
    async plan(settings, notes) {
      checkTakesInput(job);
      const { cwd, decided } = job;
      const state =
        runtime.sessions.use(decided.chat).state?.view(decided.sandbox ? "inside" : "outside") ??
        (await runtime.startingState(settings, notes));
      let bytesBefore = 0;
      return {
        kind: "input",
        command: input,
        detail: decided.command,
        cwd,
        outside: !decided.sandbox,
        job: "never",
        shell: state,
        judge: (text, context) => judgeInput(text, decided.command, { ...context, shell: { ...state, cwd } }),
        async start({ line }) {
          await job.beginCall("active");
          try {
            bytesBefore = job.output.bytes;
            checkTakesInput(job);
            // The Enter key sends CR, and programs that read keys one by one wait for that.
            job.type(line.replace(/\r?\n/g, "\r"));
          } catch (error) {
            await job.endCall("active");
            throw error;
          }
          return { ended: Promise.resolve({ status: "exited", exitCode: 0 }), stop() {} };
        },
        async reply(typing, call) {
          const why = typing.ending?.why;
          job.notes.push(...typing.notes);
          const waited = why ? Promise.resolve([]) : waitFor(job, waitAfterAction(until, bytesBefore), call);
          const missed = await waited.finally(() => typing.hasStarted && job.endCall("active"));
          if (why) return { blocks: [why], isError: true, meta: job.meta };
          return { ...replyWithNewOutput(runtime, call, job, missed), isError: hasFailed(job) };
        },
      };
    },
    about: job,
  });
}

export const job = defineTool({
  name: "job",
  title: "Type into or stop a job",
  describe: () => "Types into a job's terminal, or stops the job, and gives its new output.",
  arguments: {
    id: z.string(),
    input: Line.optional().describe("End a line with \\n; \\u0003 is Ctrl-C"),
    until: z.string().optional().describe("Then wait until new output matches this regex"),
    stop: z.boolean().optional(),
  },
  async call(runtime, { id, input, until, stop }, call) {
    const pattern = patternOf(until);
    if (!input && !stop && !pattern) throw new Error("job needs input or stop. To read a job, use the output tool");
    if (input && stop) throw new Error("job takes input or stop, not both");
    if (runtime.lateReplies.isWaiting(id)) {
      if (!stop) throw new Error(`${id} has not started. Wait for it with the output tool, or withdraw it with stop`);
      return runtime.lateReplies.withdraw(id);
    }
    const target = runtime.commands.find(id);
    if (input) return typeInto(runtime, call, target, input, pattern);
    if (stop) await target.stop("stopped");
    const missed = await waitFor(target, waitAfterAction(stop ? undefined : pattern, 0), call);
    return replyWithNewOutput(runtime, call, target, missed);
  },
});
