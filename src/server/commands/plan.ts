// What a tool hands to `runCommand`: how its command is judged, started and replied to.
import type { Output } from "../../output";
import type { AccessRequest, Context, SandboxVariable, ShellView } from "../../policy";
import type { Decided } from "../../protocol/events";
import type { Coverage } from "../../protocol/undo";
import type { Judgement } from "../../protocol/verdict";
import type { Settings } from "../../settings/table";
import type { Execution, Place } from "../../shell/execution";
import type { Queue } from "../../shell/session";
import type { Call, Reply } from "../call";
import type { Command, RunOptions } from "./command";

/** A command that may run. `line` is as the user edited it, and `settings` are those that it was last judged by. */
export interface Approved {
  line: string;
  judgement: Judgement;
  settings: Settings;
  /** Present if the user allowed this very line, rather than a rule. It names the variables that they were shown. */
  byUser?: { variables: readonly string[] };
  /** Whether Undo's snapshot has just been taken, for the verdict. */
  hasSnapshot?: boolean;
  /** What Undo could not take back. It is looked up only where the verdict, the question or the sandbox depends on it. */
  coverage?: Coverage;
}

/** What the policy needs that is the same for every tool. The tool adds the state of its shell. */
export interface JudgingContext extends Omit<Context, "shell"> {
  /** The PATH of a line that runs outside the sandbox unasked. Present whenever `sandbox` is. */
  safePath?: string;
}

export interface Plan extends Pick<RunOptions, "job" | "limit">, Pick<Decided, "reverses" | "rewind"> {
  kind: Exclude<Decided["kind"], "edits">;
  command: string;
  /** What a question shows under the command: see `Question.detail`. */
  detail?: string;
  description?: string;
  cwd: string;
  /** The model asked to run it outside the sandbox, or it is input for a job that runs there. */
  outside?: boolean;
  /** What the model asked for with the argument of that name. */
  access?: AccessRequest[];
  /** The state of the shell that it will run in. Absent for what runs in no shell. */
  shell?: ShellView;
  /** The variables of that shell that were changed inside the sandbox. */
  changedVariables?: readonly SandboxVariable[];
  /** Sentences for a question, on what would not be taken back. */
  warnings?: string[];
  /** Called after the user's yes. Resolves to true if `detail` was out of date, so that they must be asked again. */
  refresh?(): Promise<boolean>;
  judge(line: string, context: JudgingContext): Judgement;
  /** `place` is absent when the sandbox is off. */
  start(approved: Approved, place: Place | undefined): Promise<Execution>;
  /** Called when the command has ended, or has become a job. */
  reply(command: Command, call: Call): Reply | Promise<Reply>;
}

export interface CommandRequest {
  /** Where its output goes. The id of this is the command's id. */
  output: Output | Promise<Output>;
  /** The queue in which it waits for its turn. With none, it starts at once. */
  queue?: Queue;
  /** The job that it is input for. The reply then tells of that job. */
  about?: Command;
  /** Called when its turn has come. Throws if the command cannot run. It may add `notes` for the reply. */
  plan(settings: Settings, notes: string[]): Plan | Promise<Plan>;
}
