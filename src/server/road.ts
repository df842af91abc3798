// The road that every command takes, from every tool: queue, judge, ask, run, record, reply.
import { messageOf } from "../protocol/errors";
import type { Question } from "../protocol/events";
import type { Settings } from "../protocol/settings";
import type { Judgement } from "../protocol/verdict";
import type { Call, Reply } from "./call";
import { Command, type Launch } from "./command";
import { decide } from "./decision";
import type { Output } from "./output";
import type { Runtime } from "./runtime";
import type { Execution } from "./shell/execution";
import type { Queue } from "./shell/queue";
import { Unsupervised } from "./supervisors/supervisor";

/** How a tool would run its command, worked out when its turn has come. */
export interface Plan
  extends Pick<Question, "kind" | "command" | "detail" | "description" | "cwd">, Omit<Launch, "start"> {
  output: Output;
  judge(command: string): Judgement;
  start(command: string, judgement: Judgement): Promise<Execution>;
  reply(command: Command): Reply | Promise<Reply>;
}

export interface Errand {
  queue?: Queue;
  /** Throws where the command cannot run. It may add notes for the reply. */
  plan(settings: Settings, notes: string[]): Plan | Promise<Plan>;
}

export function travel(runtime: Runtime, call: Call, errand: Errand): Promise<Reply> {
  const { supervisor, commands, store } = runtime;
  const go = async (): Promise<Reply> => {
    call.signal.throwIfAborted();
    const notes: string[] = [];
    const plan = await errand.plan(await runtime.settings(call.chat), notes);

    const decision = await decide(runtime, call, plan, notes);
    void supervisor.report(decision.decided);
    if ("refusal" in decision) {
      store.drop(plan.output);
      return decision.refusal;
    }

    const command = new Command(decision.decided, plan.output, supervisor, commands);
    command.notes.push(...notes);
    const released = command.run({ ...plan, start: () => plan.start(decision.line, decision.judgement) });
    commands.add(command);
    return attend(call, command, () => released.then(() => plan.reply(command)));
  };
  return (errand.queue?.add(go) ?? go()).catch((error: unknown) => failure(runtime, error));
}

/** Until its reply is made, a call gets the command's lines as progress, and cancelling it stops the command. */
async function attend({ progress, signal }: Call, command: Command, reply: () => Promise<Reply>): Promise<Reply> {
  const cancel = (): void => void command.stop("cancelled");
  command.onLines = progress && newLinesTo(progress);
  signal.addEventListener("abort", cancel);
  try {
    if (signal.aborted) cancel();
    return await reply();
  } finally {
    signal.removeEventListener("abort", cancel);
    command.onLines = undefined;
  }
}

function failure({ store, mask, cwd }: Runtime, error: unknown): Reply {
  const output = store.create();
  store.drop(output);
  const denied = error instanceof Unsupervised;
  const text = mask.apply(denied ? `Denied, and nothing ran: ${error.message}.` : messageOf(error));
  const facts = { id: output.id, status: denied ? "denied" : "failed", cwd } as const;
  return { blocks: [text], isError: true, facts };
}

/** Each line once. When all that can be seen is new it is a flood, and the last line stands for it. */
function newLinesTo(progress: (message: string) => void): (lines: string[]) => void {
  let seen: string[] = [];
  return (lines) => {
    const fresh = lines.filter((line) => line.trim() && !seen.includes(line));
    seen = lines;
    for (const line of fresh.length > 10 ? fresh.slice(-1) : fresh) progress(line.trim().slice(0, 200));
  };
}
