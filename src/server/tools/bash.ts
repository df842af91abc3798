import * as z from "zod";
import { judge } from "../../policy";
import { messageOf } from "../../protocol/errors";
import type { Settings } from "../../protocol/settings";
import type { Call, Reply } from "../call";
import type { Command } from "../command";
import { cwdProblem, disk } from "../disk";
import type { Pattern } from "../output";
import { blocksOf, describeEnding, failed, inBrackets, replyAbout } from "../reply";
import { travel, type Plan } from "../road";
import type { Runtime } from "../runtime";
import { COLUMNS, ROWS, startJob } from "../shell/job";
import { watchingSecrets } from "../shell/secrets";
import type { Session } from "../shell/session";
import type { State } from "../shell/state";
import { defineTool, directoryOf, Line, Milliseconds } from "./tool";
import { briefly, newsOf, patternOf, waitFor } from "./wait";

const Arguments = z.object({
  command: Line.optional(),
  description: z.string().optional().describe("What it is for, in a few words, for the user who approves it"),
  cwd: z.string().optional().describe("Directory for this call alone"),
  timeout_ms: Milliseconds.optional().describe("Kill it after this long"),
  background: z.boolean().optional().describe("Run as a job on a terminal: for servers, watchers and prompts"),
  until: z.string().optional().describe("With background: wait until output matches this regex"),
  restart: z.boolean().optional().describe("First clear the shell's state and end its jobs"),
  stop: z.boolean().optional().describe("Afterwards end the shell and its jobs"),
});

interface Request extends z.infer<typeof Arguments> {
  runtime: Runtime;
  call: Call;
  session: Session;
  pattern?: Pattern;
}

/** What differs between a command in the shell and a job. */
type Manner = Pick<Plan, "output" | "limit" | "job" | "start" | "reply">;

const HOW_TO_FOLLOW = "read or wait for it with the output tool; type into it or stop it with the job tool";

function inShell(request: Request, settings: Settings, state: State, cwd: string): Manner {
  const { runtime, session, timeout_ms } = request;
  const output = runtime.store.create();
  let left: State | undefined;
  const onState = (next: State): void => {
    if (next.variables !== state.variables) runtime.mask.learn(next.variables);
    left = next;
  };

  const notesOn = (command: Command): string[] => {
    const { ending } = command;
    const notes = ending && failed(command) ? [describeEnding(ending)] : [];
    if (command.cwd !== cwd) notes.push(`now in ${command.cwd}`);
    else if (failed(command) && cwd !== settings.cwd) notes.push(`in ${cwd}`);
    if (!left && ending?.status !== "failed")
      notes.push("the shell ended; the next has the state from before this command");
    return [...notes, ...command.notes.splice(0)];
  };
  return {
    output,
    job: "may",
    limit: { ms: timeout_ms ?? settings.timeoutMs, detaches: !timeout_ms && settings.onTimeout === "background" },
    start: (line, { changesShell }) =>
      watchingSecrets(runtime, line, (command) => {
        const readState = changesShell || command !== line;
        return session.start({ program: settings.shell, command, state, cwd, readState, onState }, output);
      }),
    reply(command) {
      const bytes = runtime.tuning.replyBytes;
      if (!command.isJob) command.cwd = left?.cwd ?? cwd;
      const blocks = command.isJob
        ? newsOf(command, [], bytes, ["it takes no input; read or wait for it with the output tool"])
        : blocksOf((room) => output.excerpt(room), notesOn(command), bytes);
      return replyAbout(command, blocks);
    },
  };
}

async function asJob(request: Request, settings: Settings, state: State, cwd: string): Promise<Manner> {
  const { runtime, call, session, timeout_ms, pattern } = request;
  const output = await runtime.store.createTerminal(COLUMNS, ROWS);
  return {
    output,
    job: "is",
    limit: timeout_ms ? { ms: timeout_ms, detaches: false } : undefined,
    start: (line) =>
      watchingSecrets(runtime, line, (command) =>
        startJob({ program: settings.shell, command, state, cwd, scratch: runtime.scratch, owner: session }, output),
      ),
    async reply(command) {
      // Whatever becomes of the wait, the model must learn of the job.
      const missed = await waitFor(command, briefly(pattern, 0), call.signal).catch((error) => [messageOf(error)]);
      const blocks = newsOf(command, missed, runtime.tuning.replyBytes, command.ending ? [] : [HOW_TO_FOLLOW]);
      return replyAbout(command, blocks);
    },
  };
}

async function plan(request: Request, command: string, settings: Settings, notes: string[]): Promise<Plan> {
  const { runtime, session, description } = request;
  let state = session.state ?? (await runtime.startingState(settings, notes));
  if (state.cwd !== settings.cwd && cwdProblem(state.cwd)) {
    notes.push(`${state.cwd} is gone, so the shell is back in ${settings.cwd}`);
    state = { ...state, cwd: settings.cwd };
  }
  const cwd = directoryOf(request.cwd, settings, state.cwd);
  const context = { policy: settings.policy, shell: { ...state, cwd }, disk };
  const manner = await (request.background ? asJob : inShell)(request, settings, state, cwd);
  return { kind: "command", command, description, cwd, judge: (line) => judge(line, context), ...manner };
}

function reset({ runtime, call, session }: Request, why: string): Promise<void> {
  return session.queue.add(async () => {
    if (call.signal.aborted) return;
    await runtime.commands.stop(why, ({ isJob, decided }) => isJob && decided.chat === call.chat);
    await session.reset();
  });
}

async function answer(request: Request): Promise<Reply> {
  const { runtime, call, session, command, restart, stop } = request;
  // All three join the queue at once, so that no other call comes between them.
  const restarted = restart && reset(request, "stopped by a restart");
  const queue = session.queue;
  const ran =
    command && travel(runtime, call, { queue, plan: (settings, notes) => plan(request, command, settings, notes) });
  const stopped = stop && reset(request, "stopped with its shell");
  const [, reply] = await Promise.all([restarted, ran, stopped]);
  runtime.sessions.closeSpareShells();
  if (reply) return reply;
  return { blocks: inBrackets([`the shell has been ${stop ? "stopped" : "restarted"}`]), isError: false };
}

export const bash = defineTool({
  name: "bash",
  title: "Bash",
  describe: (start) =>
    `Runs a command in this chat's persistent bash shell, which starts in ${start}. The directory, variables and ` +
    "functions carry over. There is no terminal or stdin unless you set background. Long output is cut to its head, " +
    "errors and tail, and the output tool has the rest, so there is no need for head or tail. The user may be asked " +
    "to approve a command.",
  arguments: Arguments.shape,
  call(runtime, args, call) {
    if (!args.command && !args.restart && !args.stop) throw new Error("bash needs a command, or restart or stop");
    if (args.until && !args.background) throw new Error("until needs background: true");
    return answer({ ...args, runtime, call, session: runtime.sessions.of(call.chat), pattern: patternOf(args.until) });
  },
});
