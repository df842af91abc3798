import * as z from "zod";
import { judgeInput } from "../../policy";
import type { Call, Reply } from "../call";
import type { Command } from "../command";
import { disk } from "../disk";
import type { Pattern } from "../output";
import { describeState, failed } from "../reply";
import { travel } from "../road";
import type { Runtime } from "../runtime";
import type { Terminal } from "../shell/execution";
import { defineTool, Line } from "./tool";
import { briefly, newsOf, patternOf, waitFor } from "./wait";

function terminalOf(job: Command): Terminal {
  if (job.ending) throw new Error(`nothing was typed: ${describeState(job)}`);
  if (job.terminal) return job.terminal;
  throw new Error(`${job.id} has no terminal and takes no input. Stop it, and start it again with background: true`);
}

async function news(runtime: Runtime, call: Call, job: Command, until?: Pattern, bytesBefore = 0): Promise<Reply> {
  const missed = await waitFor(job, briefly(until, bytesBefore), call.signal);
  return { blocks: newsOf(job, missed, runtime.tuning.replyBytes), isError: false, facts: job.facts };
}

function type(runtime: Runtime, call: Call, job: Command, input: string, until?: Pattern): Promise<Reply> {
  return travel(runtime, call, {
    async plan(settings, notes) {
      terminalOf(job);
      const { cwd, decided } = job;
      const state = runtime.sessions.of(decided.chat).state ?? (await runtime.startingState(settings, notes));
      const context = { policy: settings.policy, shell: { ...state, cwd }, disk };
      let bytesBefore = 0;
      return {
        kind: "input",
        command: input,
        detail: decided.command,
        cwd,
        output: runtime.store.create(),
        job: "no",
        judge: (text) => judgeInput(text, decided.command, context),
        start(text) {
          bytesBefore = job.output.bytes;
          // The Enter key sends CR, and programs that read keys one by one wait for that.
          terminalOf(job).type(text.replace(/\r?\n/g, "\r"));
          return Promise.resolve({ ended: Promise.resolve({ status: "exited", exitCode: 0 }), stop() {} });
        },
        async reply({ ending }) {
          if (ending?.why) return { blocks: [ending.why], isError: true, facts: job.facts };
          const reply = await news(runtime, call, job, until, bytesBefore);
          return { ...reply, isError: failed(job) };
        },
      };
    },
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
    const target = runtime.commands.find(id);
    const pattern = patternOf(until);
    if (!input && !stop && !pattern) throw new Error("job needs input or stop. To read a job, use the output tool");
    if (input && stop) throw new Error("job takes input or stop, not both");
    if (input) return type(runtime, call, target, input, pattern);
    if (stop) await target.stop("stopped");
    return news(runtime, call, target, stop ? undefined : pattern);
  },
});
