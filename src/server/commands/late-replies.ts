// Many clients give up on a call after 60 s, and a command or a person may take longer. So a call with a deadline is
// answered by then, if need be with only an id. Its work goes on, and its real reply is kept here under that id.
import { orTimeout } from "../../files/time-limit";
import { newId } from "../../output";
import type { Call, Reply } from "../call";
import type { CommandList } from "./command-list";
import { inBrackets } from "./reply";

/** Of replies that no one has fetched. The oldest goes first. */
const MAX_KEPT = 100;
/** A wait that ends at the deadline, or a command that becomes a job then, has this long to make its own reply. */
export const GRACE_MS = 1000;

const INTERIM_NOTES = {
  waiting:
    "has not started: it waits for the user's approval, or for an earlier command. It runs once it is allowed, so do " +
    "not send it again. Wait for it with the output tool and this id, or withdraw it with the job tool and stop",
  running:
    "is still running, and the call had to be answered. Do not send it again. Wait for its result with the output " +
    "tool and this id, or end it with the job tool and stop",
  unfinished: "is this call, which has not finished and goes on. Wait for its reply with the output tool and this id",
};

interface LateReply {
  chat: string;
  reply: Promise<Reply>;
  /** False for a call that runs no command, such as a long search. */
  hasCommand: boolean;
  /** Whether `reply` has settled. */
  ready: boolean;
  /** Takes back its question, or its place in the queue. */
  withdraw(): void;
}

export class LateReplies {
  readonly #byId = new Map<string, LateReply>();

  constructor(
    private readonly commands: CommandList,
    private readonly startingDirectory: () => string,
  ) {}

  /** `work` gets a call that can outlast the client's own. */
  async answerWithin(ms: number, call: Call, work: (call: Call) => Promise<Reply>): Promise<Reply> {
    const withdrawal = new AbortController();
    const withdraw = (): void => withdrawal.abort();
    let answered = false;
    let output: { id: string } | Promise<{ id: string }> | undefined;
    const longerCall: Call = {
      ...call,
      deadline: Date.now() + ms,
      signal: withdrawal.signal,
      progress: call.progress && ((message) => void (answered || call.progress?.(message))),
      onCommand: (itsOutput) => void (output = itsOutput),
    };
    call.signal.addEventListener("abort", withdraw);
    if (call.signal.aborted) withdraw();
    const reply = work(longerCall);
    const inTime = await orTimeout(reply, ms);
    if (inTime) return inTime;

    const id = (await output)?.id ?? newId();
    const command = this.commands.get(id);
    command?.continueAsJob("still running, and the call had to be answered", { keepsOwnTimeLimit: true });
    const mayBeReadySoon = !output || command?.isJob || command?.ending;
    const justInTime = mayBeReadySoon && (await orTimeout(reply, GRACE_MS));
    if (justInTime) return justInTime;

    answered = true;
    longerCall.deadline = undefined;
    call.signal.removeEventListener("abort", withdraw);
    if (command) command.outlivedCall = true;
    this.#keep(id, { chat: call.chat, reply, hasCommand: !!output, ready: false, withdraw });
    return this.#interimReply(id);
  }

  /** Whether the call with this id has been answered, and its real reply is yet to be fetched with the output tool. */
  has(id: string): boolean {
    return this.#byId.has(id);
  }

  /** Whether the command has been answered with `waiting`, and still waits for approval or for its turn. */
  isWaiting(id: string): boolean {
    return this.#byId.get(id)?.ready === false && !this.commands.get(id);
  }

  waitingIn(chat: string): string[] {
    return [...this.#byId].flatMap(([id, late]) => (late.chat === chat && this.isWaiting(id) ? id : []));
  }

  /** The command's real reply, or `waiting` again. Undefined if it has none, or is running now. */
  async waitFor(id: string, ms: number, signal: AbortSignal): Promise<Reply | undefined> {
    const late = this.#byId.get(id);
    const reply = late && (await orTimeout(late.reply, ms, signal));
    if (!reply) return this.isWaiting(id) ? this.#interimReply(id) : undefined;
    // From now on a command that ran is read like any other. One that was refused has only this reply.
    const command = this.commands.get(id);
    if (command) this.#byId.delete(id);
    if (command && reply.meta?.status !== "running") command.endWasTold = true;
    return reply;
  }

  withdraw(id: string): Reply {
    this.#byId.get(id)?.withdraw();
    this.#byId.delete(id);
    const meta = { id, status: "denied", cwd: this.startingDirectory() } as const;
    return { blocks: inBrackets([`${id} has been withdrawn, and will not run`]), isError: false, meta };
  }

  withdrawWaitingIn(chat: string): void {
    for (const id of this.waitingIn(chat)) this.#byId.get(id)?.withdraw();
  }

  withdrawAll(): void {
    for (const late of this.#byId.values()) late.withdraw();
  }

  #keep(id: string, late: LateReply): void {
    const markReady = (): void => void (late.ready = true);
    late.reply.then(markReady, markReady);
    this.#byId.set(id, late);
    const unfetched = [...this.#byId].filter(([, { ready }]) => ready);
    for (const [oldId] of unfetched.slice(0, -MAX_KEPT)) this.#byId.delete(oldId);
  }

  #interimReply(id: string): Reply {
    const command = this.commands.get(id);
    const status = command?.hasStarted ? "running" : "waiting";
    const state = status === "running" || this.#byId.get(id)?.hasCommand ? status : "unfinished";
    const cwd = command?.cwd ?? this.startingDirectory();
    return { blocks: inBrackets([`${id} ${INTERIM_NOTES[state]}`]), isError: false, meta: { id, status, cwd } };
  }
}
