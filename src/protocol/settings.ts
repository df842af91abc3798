// The `bashMcp.*` settings as people write them, and the resolved form that a server works from.
import * as z from "zod";
import { Policy, RuleVerdict, Unlisted } from "./verdict";

/** The longest delay that a timer can hold. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

const Text = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");
const VariableName = z.string().regex(/^[^=\0]+$/, "is not a variable's name");

/** One of a fixed set of words, such as `deny`, as it is meant: its case and the blanks around it do not count. */
export function normalizeChoice(written: unknown): unknown {
  return typeof written === "string" ? written.trim().toLowerCase() : written;
}

export interface HostPattern {
  /** As a URL would hold it: lower case, in ASCII, and an IPv6 address in brackets. */
  name: string;
  /** Whether it was written `*.name`, which stands for the names below `name` and not for `name` itself. */
  subdomains: boolean;
  port?: number;
}

const HOST = /^(\*\.)?(\[[\da-f:.]+\]|[\p{L}\p{M}\p{N}_.-]+)(?::(\d+))?$/iu;
const HOST_EXAMPLES = "example.com, *.example.com or localhost:5432";

export function parseHost(text: string): HostPattern | { problem: string } {
  if (text.includes("/")) return { problem: `give a host with no scheme or path, such as ${HOST_EXAMPLES}` };
  const [, star, written, digits] = HOST.exec(text) ?? [];
  if (!written || !URL.canParse(`http://${written}`)) return { problem: `give one host, such as ${HOST_EXAMPLES}` };

  const name = new URL(`http://${written}`).hostname.replace(/\.$/, "");
  if (name.split(".").includes("")) return { problem: "a part of the name is empty" };
  const isIPv4 = /^[\d.]+$/.test(name);
  // A URL reads `5432` and `010.0.0.1` as other addresses than they seem to be.
  if (isIPv4 && name !== written) return { problem: "write an address as four numbers, and a port as HOST:PORT" };
  if (star && (isIPv4 || name.startsWith("["))) return { problem: "*. goes before a name, not before an address" };

  const port = digits === undefined ? undefined : Number(digits);
  if (port !== undefined && (port < 1 || port > 65535)) return { problem: "a port is a number from 1 to 65535" };
  return { name, subdomains: star !== undefined, port };
}

/** Why an entry of `hosts` cannot be understood, if it cannot. */
export function hostProblem(text: string): string | undefined {
  const parsed = parseHost(text);
  return "problem" in parsed ? parsed.problem : undefined;
}

/** Why an entry of `hidden` cannot be understood, if it cannot. Taken as it stands, such an entry would hide nothing. */
export function hiddenProblem(text: string): string | undefined {
  if (!text.trim()) return "the path is empty";
  if (text !== text.trim()) return "the path starts or ends with white space";
  if (/[\0-\x1f]/.test(text)) return "the path holds a control character";
  if (/[*?]/.test(text)) return "wildcards are not supported; name a file or a folder";
  if (/^~[^/]/.test(text) || /\$[A-Za-z_]/.test(text)) return "write the path in full, or start it with ~/";
  if (/^\/+$/.test(text)) return "the root folder cannot be hidden";
  return undefined;
}

/** A string for which `problemOf` finds nothing wrong. */
function checkedBy(problemOf: (text: string) => string | undefined): z.ZodString {
  return z.string().superRefine((text, context) => {
    const message = problemOf(text);
    if (message) context.addIssue({ code: "custom", message });
  });
}

/** `null` removes a variable. */
export const Environment = z.record(VariableName, Text.nullable());
export type Environment = z.infer<typeof Environment>;

export const ScriptSetting = z.strictObject({ path: Text.min(1), env: Environment.optional() });
export type ScriptSetting = z.infer<typeof ScriptSetting>;

/** One key for each `bashMcp.*` setting. A test holds the manifest and the manual to this. */
export const Values = z.object({
  rules: z.record(z.string(), RuleVerdict),
  unlisted: Unlisted,
  defaultBans: z.boolean(),
  folders: z.array(Text.min(1)),
  hosts: z.array(checkedBy(hostProblem)),
  hidden: z.array(checkedBy(hiddenProblem)),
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
  hosts: [],
  hidden: [],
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

/** What a server works from: all sources merged, and all paths absolute. `hosts` and `hidden` are in `policy`. */
export const Settings = Values.pick({
  cwd: true,
  shell: true,
  setup: true,
  env: true,
  timeoutMs: true,
  onTimeout: true,
  mask: true,
}).extend({
  policy: Policy,
  /** Where `setup` runs, if that is not `cwd`: another agent may start below the folder that it was written for. */
  setupCwd: z.string().optional(),
  /** Variables of the window's own process. Commands inherit them in a server that another agent has started. */
  windowEnv: z.record(z.string(), z.string()).optional(),
  /** Whether commands get snapshots, and the `undo` tool is offered. */
  undo: Values.shape.undo.optional(),
  historyDays: Values.shape.historyDays.optional(),
});
export type Settings = z.infer<typeof Settings>;
