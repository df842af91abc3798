// The steps of every command, from every tool: queue, judge, ask, run, record, reply.
import { messageOf } from "../../files/errors";
import type { Output } from "../../output";
import type { PermissionOutcome } from "../../protocol/events";
import type { Execution } from "../../shell/execution";
import type { Call, Reply } from "../call";
import type { Runtime } from "../runtime";
import { NoWindowError } from "../supervisors/supervisor";
import { Command } from "./command";
import { decide, decidePermission } from "./decide";
import type { PermissionNeed } from "./host-need";
import { secretSources, type Undecided } from "./judge";
import type { Approved, CommandRequest } from "./plan";
import { inBrackets } from "./reply";

/** With more new lines than this at once, progress shows only the last. */
const MAX_PROGRESS_LINES = 10;

export function runCommand(runtime: Runtime, call: Call, request: CommandRequest): Promise<Reply> {
  call.onCommand?.(request.output);
  const work = async (): Promise<Reply> => {
    const output = await request.output;
    return judgeAndRun(runtime, call, request, output).catch((error) => replyToError(runtime, output, error));
  };
  return request.queue?.add(work) ?? work();
}

async function judgeAndRun(runtime: Runtime, call: Call, request: CommandRequest, output: Output): Promise<Reply> {
  const { supervisor, commands } = runtime;
  call.signal.throwIfAborted();
  const notes: string[] = [];
  const { settingsChanges } = runtime.questions;
  const settings = await runtime.refreshSettings(call.chat, notes);
  const plan = await request.plan(settings, notes);

  const undecided = { runtime, call, id: output.id, plan, notes, approvedVariables: [], settingsChanges };
  const decision = await decide(undecided, settings);
  void supervisor.report(decision.decided);
  if ("refusal" in decision) {
    runtime.store.drop(output);
    const blocks = [decision.refusal.text, ...inBrackets([...notes, ...commands.takeMissedNotes(call.chat)])];
    return { blocks, isError: true, meta: { id: output.id, status: decision.refusal.status, cwd: plan.cwd } };
  }

  const { decided, approved } = decision;
  const command = new Command(decided, output, supervisor, commands);
  command.notes.push(...notes);
  const { job, limit } = plan;
  const start = (): Promise<Execution> => startCommand(undecided, command, approved);
  const answerable = command.run({
    job,
    limit,
    judgement: approved.judgement,
    startingPath: runtime.startingPath,
    folders: approved.settings.workspace,
    hasSnapshot: approved.hasSnapshot,
    start,
  });
  commands.add(command);

  return whileCallLasts(call, command, async () => {
    await answerable;
    const about = request.about ?? command;
    if (!call.signal.aborted) command.notes.push(...commands.takeMissedNotes(call.chat, about));
    try {
      return await plan.reply(command, call);
    } finally {
      if (call.signal.aborted) commands.noteCancelledCall(about);
    }
  });
}

async function startCommand(undecided: Undecided, command: Command, approved: Approved): Promise<Execution> {
  const { runtime, plan } = undecided;
  const ask = (need: PermissionNeed): Promise<PermissionOutcome> => decidePermission(undecided, approved.line, need);
  if (plan.kind === "command") command.place = await runtime.sandbox.place(command, approved, ask);
  const execution = await plan.start(approved, command.place);
  if (approved.judgement.readOnly) return execution;
  // It may have written a file of secrets, and printed one of them.
  const ended = execution.ended.finally(() => runtime.mask.learnForCommand(...secretSources(plan, approved)));
  return { ...execution, ended };
}

/** Until its reply is made, a call gets the command's lines as progress, and cancelling the call stops the command. */
async function whileCallLasts(call: Call, command: Command, reply: () => Promise<Reply>): Promise<Reply> {
  const { progress, signal } = call;
  const cancel = (): void => void command.stop("cancelled");
  command.onLines = progress && sendNewLines(progress);
  signal.addEventListener("abort", cancel);
  try {
    if (signal.aborted) cancel();
    return await reply();
  } finally {
    signal.removeEventListener("abort", cancel);
    command.onLines = undefined;
  }
}

function replyToError({ store, commands, mask, cwd }: Runtime, output: Output, error: unknown): Reply {
  if (!commands.get(output.id)) store.drop(output);
  const denied = error instanceof NoWindowError;
  const text = mask.apply(denied ? `Denied, and nothing ran: ${error.message}.` : messageOf(error));
  return { blocks: [text], isError: true, meta: { id: output.id, status: denied ? "denied" : "failed", cwd } };
}

/** Returns a listener for a command's last lines, which passes each line to `progress` once. */
function sendNewLines(progress: (message: string) => void): (lines: string[]) => void {
  let seen: string[] = [];
  return (lines) => {
    const fresh = lines.filter((line) => line.trim() && !seen.includes(line));
    seen = lines;
    for (const line of fresh.length > MAX_PROGRESS_LINES ? fresh.slice(-1) : fresh) progress(line.trim().slice(0, 200));
  };
}
