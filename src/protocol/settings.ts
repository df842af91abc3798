// The `bashMcp.*` settings as people write them, and the resolved form that a server works from.
import * as z from "zod";
import { Policy, Verdict } from "./verdict";

/** The longest delay that a timer can hold. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

const Text = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");
const VariableName = z.string().regex(/^[^=\0]+$/, "is not a variable's name");

/** `null` removes a variable. */
export const Environment = z.record(VariableName, Text.nullable());
export type Environment = z.infer<typeof Environment>;

export const ScriptSetting = z.strictObject({ path: Text.min(1), env: Environment.optional() });
export type ScriptSetting = z.infer<typeof ScriptSetting>;

/** One key for each `bashMcp.*` setting. A test holds the manifest and the manual to this. */
export const Values = z.object({
  rules: z.record(z.string(), Verdict),
  unlisted: Verdict,
  defaultBans: z.boolean(),
  folders: z.array(Text.min(1)),
  cwd: Text,
  shell: Text,
  setup: Text,
  env: Environment,
  timeoutMs: z.int().positive().max(MAX_DELAY_MS),
  onTimeout: z.enum(["kill", "background"]),
  mask: z.boolean(),
  scripts: z.array(ScriptSetting),
  undo: z.boolean(),
  historyDays: z.int().positive(),
});
export type Values = z.infer<typeof Values>;

export const EDITOR_DEFAULTS: Values = {
  rules: {},
  unlisted: "ask",
  defaultBans: true,
  folders: [],
  cwd: "",
  shell: "bash",
  setup: "",
  env: {},
  timeoutMs: 120_000,
  onTimeout: "background",
  mask: true,
  scripts: [],
  undo: true,
  historyDays: 30,
};

export const STANDALONE_DEFAULTS: Values = {
  ...EDITOR_DEFAULTS,
  unlisted: "allow",
  shell: "/bin/bash",
  onTimeout: "kill",
};

/** All sources merged, with `cwd` absolute. */
export const Settings = Values.pick({
  cwd: true,
  shell: true,
  setup: true,
  env: true,
  timeoutMs: true,
  onTimeout: true,
  mask: true,
}).extend({ policy: Policy });
export type Settings = z.infer<typeof Settings>;
