// What a server tells its supervisor about a command, and asks of it.
import * as z from "zod";
import { Reason, Rule } from "./verdict";

export const Question = z.object({
  id: z.string(),
  /** `input` is text for a job's terminal; `script` is a call of a hosted script's tool. */
  kind: z.enum(["command", "input", "script"]),
  /** Whole and unmasked: the user must see what will run. */
  command: z.string(),
  /** The command's stdin, the script tool's arguments, or the job that gets the input. */
  detail: z.string().optional(),
  description: z.string().optional(),
  cwd: z.string(),
  chat: z.string(),
  reasons: z.array(Reason),
  suggest: z.array(z.string()),
});
export type Question = z.infer<typeof Question>;

export const Answer = z.discriminatedUnion("decision", [
  z.object({
    decision: z.literal("run"),
    /** The command as the user edited it. */
    command: z.string().optional(),
    /** Patterns to allow for the rest of this chat. */
    chatRules: z.array(z.string()).optional(),
  }),
  z.object({ decision: z.literal("deny"), note: z.string().optional() }),
  z.object({ decision: z.literal("unanswered"), why: z.string() }),
]);
export type Answer = z.infer<typeof Answer>;

export const Status = z.enum(["exited", "killed", "timeout", "running", "denied", "failed"]);
export type Status = z.infer<typeof Status>;

const stamp = { id: z.string(), at: z.iso.datetime() };

/** With `v`, a line of `--log` and of the history. Its texts are masked. */
export const Decided = z.object({
  type: z.literal("decided"),
  ...stamp,
  kind: z.enum([...Question.shape.kind.options, "undo", "redo"]),
  command: z.string(),
  description: z.string().optional(),
  cwd: z.string(),
  chat: z.string(),
  verdict: z.enum(["allow", "deny"]),
  /** `nobody`: there was no one to ask. `cancel`: the call was withdrawn while it waited. */
  by: z.enum([...Reason.shape.by.options, "user", "nobody", "cancel"]),
  /** The policy's reason, or the user's note. */
  why: z.string().optional(),
  rule: Rule.optional(),
  lift: z.string().optional(),
  edited: z.boolean().optional(),
  /** On an undo or a redo, the id of what it reversed. */
  reverses: z.string().optional(),
  readOnly: z.boolean(),
});
export type Decided = z.infer<typeof Decided>;

/** The other line of `--log` and of the history. */
export const Ended = z.object({
  type: z.literal("ended"),
  ...stamp,
  status: Status.exclude(["running", "denied"]),
  exitCode: z.number().optional(),
  signal: z.string().optional(),
  /** Who stopped it, or why it failed. */
  why: z.string().optional(),
  durationMs: z.number(),
  /** A masked excerpt. */
  output: z.string(),
});
export type Ended = z.infer<typeof Ended>;

export const Event = z.discriminatedUnion("type", [
  Decided,
  z.object({ type: z.literal("started"), ...stamp, detachable: z.boolean() }),
  z.object({ type: z.literal("output"), ...stamp, lines: z.array(z.string()) }),
  /** Its call has been answered, and it goes on as a job. */
  z.object({ type: z.literal("job"), ...stamp, terminal: z.boolean() }),
  Ended,
]);
export type Event = z.infer<typeof Event>;

/** The chat of a client that names none. */
export const ONLY_CHAT = "default";

export const LOG_VERSION = 1;
