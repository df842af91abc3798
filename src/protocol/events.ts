// What a server tells its supervisor about a command, and asks of it.
import * as z from "zod";
import { Permission, Reason, Rule, Scope } from "./verdict";

export const Question = z.object({
  id: z.string(),
  /**
   * `input` is text for a job's terminal, `script` a call of a hosted script's tool, and `undo` a call of the undo tool.
   * `permission` asks for `offers` alone, and `command` is then the command that needs them. If that runs already, it is masked.
   */
  kind: z.enum(["command", "input", "script", "undo", "permission"]),
  /** Whole and unmasked: the user must see what will run. For `undo`, the command that would be reversed. */
  command: z.string(),
  /** The command's stdin, the script tool's arguments, the job that gets the input, or what an undo changes, a line each. */
  detail: z.string().optional(),
  /** The model's own words on what the command is for. */
  description: z.string().optional(),
  cwd: z.string(),
  chat: z.string(),
  /** The name that a client other than VS Code gave itself. Untrusted text. */
  client: z.string().optional(),
  reasons: z.array(Reason),
  /** The texts as `decided` would hold them, for a history row if the question is never answered. */
  masked: z.object({ command: z.string(), description: z.string().optional() }).optional(),
  /** What the user can permit, so that this is not asked again. The rules among them go together. */
  offers: z.array(Permission),
  /** Present if the offers are all package registries. "Always allow" then saves them for every workspace. */
  forEveryWorkspace: z.literal(true).optional(),
  /** The scopes in which a rule would not count, and that are therefore not offered for one. */
  noRulesIn: z.array(Scope).optional(),
  /** Present if the command would run inside the sandbox. */
  sandbox: z.literal(true).optional(),
  /** Present if the sandbox is on and the command would leave it. A clause that says why. */
  leavesSandbox: z.string().optional(),
  /** The sandbox is off, and with it on this command would have run unasked. */
  sandboxWouldSpare: z.boolean().optional(),
  /** The sandbox is turned on but does not work on this machine. Says why, and how to mend that. */
  sandboxProblem: z.string().optional(),
  /** Present on an undo that would put the whole workspace back as it was before the command. */
  rewind: z.literal(true).optional(),
  /** Present on an undo of an undo. */
  redo: z.literal(true).optional(),
  /** Sentences on what Undo could not take back afterwards. */
  notUndoable: z.array(z.string()).optional(),
});
export type Question = z.infer<typeof Question>;

export const Answer = z.discriminatedUnion("decision", [
  /** `command` is the user's edit of it. */
  z.object({ decision: z.literal("run"), command: z.string().optional() }),
  /** It is judged again with these. With no `scope` they could not be saved, and hold for this question alone. */
  z.object({ decision: z.literal("permit"), permissions: z.array(Permission), scope: Scope.optional() }),
  z.object({ decision: z.literal("deny"), note: z.string().optional() }),
  z.object({ decision: z.literal("unanswered"), why: z.string() }),
]);
export type Answer = z.infer<typeof Answer>;

/** `waiting`: the call had to be answered while its command still waited for approval or for its turn. */
export const Status = z.enum(["exited", "killed", "timeout", "running", "denied", "failed", "waiting"]);
export type Status = z.infer<typeof Status>;

/** The fields that every event and every line of the history has. */
export const stampFields = { id: z.string(), at: z.iso.datetime() };

/** With `v`, a line of `--log` and of the history. Its texts are masked. */
export const Decided = z.object({
  type: z.literal("decided"),
  ...stampFields,
  /** `edits` is only in the history: the changes between commands, which have a row of their own. */
  kind: z.enum(["command", "input", "script", "undo", "redo", "edits"]),
  command: z.string(),
  description: z.string().optional(),
  cwd: z.string(),
  chat: z.string(),
  client: Question.shape.client,
  /** Present if it ran inside the sandbox. */
  sandbox: Question.shape.sandbox,
  /** Present if the sandbox was on and it ran outside. */
  leftSandbox: z.literal(true).optional(),
  /** On a job that stands for the processes which a command left running with `&`, that command's id. */
  leftBy: z.string().optional(),
  /** On input, the command of the job that it was typed into. */
  job: z.string().optional(),
  verdict: z.enum(["allow", "deny"]),
  /** `nobody`: there was no one to ask. `cancel`: the call was withdrawn while it waited. */
  by: z.enum([...Reason.shape.by.options, "user", "nobody", "cancel"]),
  /** The policy's reason, or the user's note. */
  why: z.string().optional(),
  rule: Rule.optional(),
  /** On a ban, the pattern of a rule that would lift it. */
  lift: z.string().optional(),
  edited: z.boolean().optional(),
  /** On an undo or a redo, the id of what it reversed. */
  reverses: z.string().optional(),
  /** Present on an undo that put the whole workspace back as it was before that. */
  rewind: z.literal(true).optional(),
  /** Whether it is known to change no file. */
  readOnly: z.boolean(),
});
export type Decided = z.infer<typeof Decided>;

/** What became of a running command's need for a permission. `why` is the user's note, or else the reason. */
export interface PermissionOutcome extends Pick<Decided, "verdict" | "why"> {
  by: Extract<Decided["by"], "user" | "rule" | "nobody" | "cancel">;
}

/** The other line of `--log` and of the history. */
export const Ended = z.object({
  type: z.literal("ended"),
  ...stampFields,
  status: Status.exclude(["running", "denied", "waiting"]),
  exitCode: z.number().optional(),
  signal: z.string().optional(),
  /** Who stopped it, or why it failed. */
  why: z.string().optional(),
  /** Only in the history: it was not killed, but runs on in another window. A later line gives its real end. */
  moved: z.literal(true).optional(),
  durationMs: z.number(),
  /** A masked excerpt. */
  output: z.string(),
  /** What the user should see on its row: a limit of the sandbox that it met, or a protected file that was put back. */
  warnings: z.array(z.string()).optional(),
});
export type Ended = z.infer<typeof Ended>;

/** The user has allowed or denied permissions for the command `id`: before it ran, while it ran, or for what it left running. */
export const Answered = z.object({
  type: z.literal("answered"),
  ...stampFields,
  verdict: Decided.shape.verdict,
  permissions: z.array(Permission),
  /** Absent if they were not kept. */
  scope: Scope.optional(),
  note: z.string().optional(),
});
export type Answered = z.infer<typeof Answered>;

export const Event = z.discriminatedUnion("type", [
  Decided,
  Answered,
  z.object({
    type: z.literal("started"),
    ...stampFields,
    /** Whether it can be sent to the background. */
    detachable: z.boolean(),
    /** The absolute paths that its line names for removal or overwriting. Undo covers them wherever they are. */
    overwrites: z.array(z.string()).optional(),
    /** Whether its line runs `git push`, which Undo cannot take back. */
    pushes: z.boolean().optional(),
    /** Whether its line names a git command that writes. */
    writesGit: z.boolean().optional(),
    /** All that counts as the workspace for it, with the folders that only its chat was given. */
    folders: z.array(z.string()).optional(),
    /** Whether its snapshot has just been taken, for its verdict. */
    hasSnapshot: z.boolean().optional(),
    /** The PATH that sessions start with, on which Undo finds the user's git. */
    startingPath: z.string().optional(),
  }),
  /** Its last lines so far. */
  z.object({ type: z.literal("output"), ...stampFields, lines: z.array(z.string()) }),
  /** It goes on as a job. `leader` is the process that leads the job's processes. */
  z.object({ type: z.literal("job"), ...stampFields, terminal: z.boolean(), leader: z.int().optional() }),
  /** It is `active` from its start. As a job, it is so during a call that types into it, and `waiting` during a wait. */
  z.object({ type: z.literal("call"), ...stampFields, state: z.enum(["active", "waiting", "idle"]) }),
  /** `hasSnapshot` says that the snapshot after it has just been taken, for the sandbox's guard. */
  Ended.extend({ hasSnapshot: z.boolean().optional() }),
]);
export type Event = z.infer<typeof Event>;
