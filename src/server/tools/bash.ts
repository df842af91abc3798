// The `bash` tool: a command in the chat's persistent shell, or a job that starts from that shell's state.
import * as z from "zod";
import { messageOf } from "../../files/errors";
import type { Output, Pattern, TerminalOutput } from "../../output";
import type { Judgement } from "../../protocol/verdict";
import type { Settings } from "../../settings/table";
import type { BackgroundProcesses } from "../../shell/background";
import type { Execution } from "../../shell/execution";
import { JOB_COLUMNS, JOB_ROWS, startJob } from "../../shell/job";
import type { CommandResult, Session } from "../../shell/session";
import type { SessionState } from "../../shell/session-state";
import type { Call, Reply } from "../call";
import { Command, stamp, type Ending, type TimeLimit } from "../commands/command";
import { judgeInShell } from "../commands/judge";
import type { Plan } from "../commands/plan";
import { describeEnding, hasFailed, inBrackets, replyAbout, replyWithExcerpt } from "../commands/reply";
import { runCommand } from "../commands/run-command";
import type { Runtime } from "../runtime";
import { inputHint } from "./input-hint";
import { Access, accessRequests, Count, defineTool, directoryOf, Line, Outside } from "./tool";
import { newOutputBlocks, patternOf, waitAfterAction, waitFor } from "./wait";

const Arguments = z.object({
  command: Line.optional(),
  description: z.string().optional().describe("What it is for, in a few words, for the user who approves it"),
  cwd: z.string().optional().describe("Directory for this call alone. A relative one begins at the starting directory"),
  timeout_ms: Count.optional().describe("Kill it after this long"),
  background: z.boolean().optional().describe("Run as a job on a terminal: for servers, watchers and prompts"),
  until: z.string().optional().describe("With background: wait until output matches this regex"),
  restart: z.boolean().optional().describe("First clear the shell's state and end its jobs"),
  stop: z.boolean().optional().describe("Afterwards end the shell and its jobs"),
  access: Access,
  outside: Outside,
});

interface BashCall extends z.infer<typeof Arguments> {
  runtime: Runtime;
  call: Call;
  session: Session;
  untilPattern?: Pattern;
}

/** A call whose turn has come, with the state and the directory that its command starts in. */
interface StartingCall extends BashCall {
  settings: Settings;
  state: SessionState;
  cwd: string;
}

/** The part of a plan that differs between a command in the shell and a job. */
type HowToRun = Pick<Plan, "limit" | "job" | "start" | "reply">;

const HOW_TO_FOLLOW = "read or wait for it with the output tool; type into it or stop it with the job tool";
const HOW_TO_FOLLOW_WITHOUT_TERMINAL = "it takes no input; read or wait for it with the output tool";

function timeLimitOf({ runtime, settings, timeout_ms, stop }: StartingCall): TimeLimit {
  if (timeout_ms) return { ms: timeout_ms, fromCall: true, onTimeout: "kill" };
  const { answerWithinMs = Infinity } = runtime.limits;
  // A command that was approved after its call had been answered becomes a job too, like any other slow one.
  if (!stop && answerWithinMs < settings.timeoutMs) return { ms: answerWithinMs, onTimeout: "background" };
  return { ms: settings.timeoutMs, onTimeout: settings.onTimeout };
}

/** A job has a shell of its own, so the model must not count on what its line changes there. */
function notesOnLostChanges({ sessionChanges = [] }: Judgement, { cwd }: SessionState): string[] {
  if (sessionChanges.length === 0) return [];
  const lost = sessionChanges.join(", ");
  return [`a job has its own shell, so this did not last: ${lost}. The session is as it was before, in ${cwd}`];
}

/**
 * Reports the processes that a command left running, as `server &` does, as a job of their own. The user can then see
 * and stop them in the panel, and the rows of edits that are made meanwhile name it.
 */
function reportLeftRunning(
  { supervisor, commands, store }: Runtime,
  parent: Command,
  processes: BackgroundProcesses,
): void {
  const output = store.create();
  // The model still reads their output under the id of its own command.
  processes.sendOutputTo({
    write(stream, chunk) {
      parent.output.write(stream, chunk);
      output.write(stream, chunk);
    },
  });
  const execution: Execution<Ending> = {
    ended: processes.ended.then(() => ({ status: "exited", why: "the processes that it left running have ended" })),
    stop: () => processes.stop(),
  };
  const decided = { ...parent.decided, ...stamp(output.id), leftBy: parent.id };
  const job = new Command(decided, output, supervisor, { hasRoomForJob: () => true });
  void supervisor.report(decided);
  void job.run({ job: "fromStart", start: () => Promise.resolve(execution) });
  commands.add(job);
}

function inShell(starting: StartingCall, output: Output): HowToRun {
  const { runtime, session, settings, state, cwd } = starting;
  let result: CommandResult | undefined;
  let lostChanges: string[] = [];

  const notesOn = (command: Command): string[] => {
    const { ending, decided } = command;
    const notes = ending && hasFailed(command) ? [describeEnding(ending)] : [];
    if (command.cwd !== cwd) notes.push(`now in ${command.cwd}`);
    else if (hasFailed(command) && cwd !== settings.cwd) notes.push(`in ${cwd}`);
    if (!result?.state && ending?.status !== "failed") {
      notes.push("the shell ended; the next has the state from before this command");
    }
    const hint =
      ending?.status === "exited" && inputHint(decided.command, hasFailed(command), () => output.lastLines(8));
    return [...notes, ...(hint ? [hint] : []), ...command.notes.splice(0)];
  };
  return {
    // `stop` ends the session's jobs as soon as the command has left the queue.
    job: starting.stop ? "never" : "possible",
    limit: timeLimitOf(starting),
    async start({ line, judgement }, place) {
      lostChanges = notesOnLostChanges(judgement, state);
      const execution = await session.start(
        {
          shell: settings.shell,
          command: line,
          initialState: state,
          cwd,
          mayChangeState: judgement.changesShell,
          place,
        },
        output,
      );
      const ended = execution.ended.then((reported) => {
        result = reported;
        if (result.state && result.wasStateRead) runtime.mask.learn(result.state.variables);
        return result.exit;
      });
      return { ...execution, ended, movedTo: () => result?.movedTo };
    },
    reply(command) {
      const { replyBytes } = runtime.limits;
      if (command.isJob) {
        const advice = [...lostChanges, HOW_TO_FOLLOW_WITHOUT_TERMINAL];
        return replyAbout(command, newOutputBlocks(command, [], replyBytes, advice));
      }
      if (result?.background && (runtime.supervisor.usesWindow || settings.undo))
        reportLeftRunning(runtime, command, result.background);
      return replyWithExcerpt(command, notesOn(command), replyBytes);
    },
  };
}

function asJob(starting: StartingCall, output: TerminalOutput): HowToRun {
  const { runtime, session, settings, state, cwd, timeout_ms, untilPattern } = starting;
  let lostChanges: string[] = [];
  return {
    job: "fromStart",
    limit: timeout_ms ? { ms: timeout_ms, onTimeout: "kill" } : undefined,
    start({ line, judgement }, place) {
      lostChanges = notesOnLostChanges(judgement, state);
      const request = { shell: settings.shell, command: line, state, cwd, owner: session, place };
      return startJob(runtime.launcher, request, output);
    },
    async reply(command, call) {
      // Even if the wait fails, the model must learn of the job.
      const missed = await waitFor(command, waitAfterAction(untilPattern, 0), call).catch((error) => [
        messageOf(error),
      ]);
      await command.endCall("active");
      const advice = command.ending ? lostChanges : [...lostChanges, HOW_TO_FOLLOW];
      return replyAbout(command, newOutputBlocks(command, missed, runtime.limits.replyBytes, advice));
    },
  };
}

function queueCommand(bashCall: BashCall, command: string): Promise<Reply> {
  const { runtime, call, session, description, background } = bashCall;
  const terminalOutput = background ? runtime.store.createTerminal(JOB_COLUMNS, JOB_ROWS) : undefined;
  const output = terminalOutput ?? runtime.store.create();
  return runCommand(runtime, call, {
    output,
    queue: session.queue,
    async plan(settings, notes) {
      const state = await runtime.stateOf(session, settings, notes);
      const lost = state.leaveLostDirectory(settings.cwd, runtime.sandbox.hostPath);
      if (lost) notes.push(`${lost} is gone or cannot be entered, so the shell is back in ${settings.cwd}`);
      const cwd = directoryOf(bashCall.cwd, settings, state.cwd, runtime.sandbox.hostPath);
      const starting = { ...bashCall, settings, state, cwd };
      return {
        kind: "command",
        command,
        description,
        outside: bashCall.outside,
        access: accessRequests(bashCall.access, cwd, settings),
        cwd,
        shell: state.view("inside"),
        changedVariables: state.changedVariables,
        judge: (line, context) => judgeInShell(line, context, (side) => ({ ...state.view(side), cwd })),
        ...(terminalOutput ? asJob(starting, await terminalOutput) : inShell(starting, await output)),
      };
    },
  });
}

/** Clears the session's state, and ends its processes and jobs. */
function queueReset({ runtime, call, session }: BashCall, why: string): Promise<void> {
  return session.queue.add(async () => {
    if (call.signal.aborted) return;
    const isChatsJob = ({ isJob, decided }: Command): boolean => isJob && decided.chat === call.chat;
    for (const job of runtime.commands.running().filter(isChatsJob)) job.endWasTold = true;
    await runtime.commands.stop(why, isChatsJob);
    await session.reset();
  });
}

async function answer(bashCall: BashCall): Promise<Reply> {
  const { runtime, call, command, restart, stop } = bashCall;
  // Otherwise the reset would wait for the user too.
  if (restart || (stop && !command)) runtime.lateReplies.withdrawWaitingIn(call.chat);
  // All three join the queue at once, so that no other call comes between them.
  const restarted = restart && queueReset(bashCall, "stopped by a restart");
  const ran = command ? queueCommand(bashCall, command) : undefined;
  const stopped = stop && queueReset(bashCall, "stopped with its shell");
  const reply = await ran;
  await Promise.all([restarted, stopped]);
  runtime.sessions.closeSpareShells();
  return reply ?? { blocks: inBrackets([`the shell has been ${stop ? "stopped" : "restarted"}`]), isError: false };
}

const WITHOUT_SANDBOX = "The user may be asked to approve a command.";
const WITH_SANDBOX =
  "Commands run unasked in a sandbox that can write only to the workspace and /tmp, and has a home folder of its own. " +
  "Those that need the user's keys or services, such as git push or docker, run outside it and the user may be asked, " +
  "so send each of them in a call of its own.";

export const bash = defineTool({
  name: "bash",
  title: "Bash",
  describe: ({ cwd, sandbox }) =>
    `Runs a command in this chat's persistent bash shell, which starts in ${cwd}. The directory, variables and ` +
    "functions carry over. There is no terminal or stdin unless you set background. Long output is cut to its head, " +
    "errors and tail, and the output tool has the rest, so there is no need for head or tail. " +
    (sandbox ? WITH_SANDBOX : WITHOUT_SANDBOX),
  arguments: Arguments.shape,
  call(runtime, args, call) {
    if (!args.command && !args.restart && !args.stop) throw new Error("bash needs a command, or restart or stop");
    if (args.until && !args.background) throw new Error("until needs background: true");
    if (args.restart || !runtime.sessions.has(call.chat)) runtime.forgetFailedSetup();
    const session = runtime.sessions.use(call.chat);
    return answer({ ...args, runtime, call, session, untilPattern: patternOf(args.until) });
  },
});
