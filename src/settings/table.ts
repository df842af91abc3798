// Every setting, in one row each. Reading, merging, the flags, `--help` and the schema for the socket all come from here.
import * as z from "zod";
import { isLooser, Rule, Unlisted, type RuleVerdict } from "../protocol/verdict";
import { hostProblem } from "./hosts";
import { absolutePath, exactPath, hiddenEntry, pathProblem, readableProblem, variableProblem } from "./paths";
import { withVariablesFilled, type PathBase } from "./paths";

/** The longest delay that a timer can hold. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

/** Lists and `env` add up across layers, an entry at a time. Any other value is one entry, and the last that counts wins. */
type EntryOf<Value> = [Value] extends [(infer Item)[]] ? Item : Value;

/** What is allowed at the point where an entry is merged. */
interface AllowedSoFar<Value> {
  /** The value that the earlier layers have given the entry's own setting. */
  value: Value;
  /** Rows are merged from the top, so for those below it this is final. So are the bans. */
  unlisted: Unlisted;
  /** Whether a program, or what a rule's pattern names, is banned. */
  isBanned(pattern: string): boolean;
}

export interface CommandLineFlag {
  name: string;
  /** What `--help` calls its value. A flag with none is a switch. */
  takes?: string;
  /** The value that a switch gives. For `rules`, the verdict. */
  sets?: boolean | string;
  help: string;
  /** The heading in `--help` that it stands under. */
  topic: "running" | "rules" | "sandbox" | "records" | "printing";
}

export interface Row<Value = unknown> {
  /** The type of the merged value. Apart from `rules`, people write it the same way. */
  schema: z.ZodType<Value>;
  default: Value;
  /** The default of a server with no editor, where that differs. */
  standaloneDefault?: Value;
  /**
   * Where it can be written. Without this, in the user's settings and in the window's. `folder` adds each folder of a
   * multi-root window. `user` is the user's settings alone, and `commandLine` is no settings file at all.
   */
  scope?: "folder" | "user" | "commandLine";
  flags?: CommandLineFlag[];
  /** The environment variable that sets it for a server with no editor. */
  variable?: string;
  /** Why an entry that is text cannot be understood, if it cannot. */
  problem?(text: string): string | undefined;
  /** Makes an entry's paths absolute and fills in its variables. It may throw the reason why it cannot. */
  resolve?(entry: EntryOf<Value>, base: PathBase): EntryOf<Value>;
  /** Whether an entry lets commands do more, or runs code. From a workspace it then counts only once it is accepted. */
  givesMore?(entry: EntryOf<Value>, soFar: AllowedSoFar<Value>): boolean;
  /**
   * The entries that do not give more take something away. They count also in a layer that can only restrict, and while
   * one cannot be read, every command is asked about.
   */
  canRestrict?: true;
  /** What a layer that can only restrict gives in place of an entry that gives more. Without this, nothing. */
  restricted?(entry: EntryOf<Value>, soFar: AllowedSoFar<Value>): EntryOf<Value> | undefined;
}

const Text = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");
/** `null` removes a variable. */
export const Environment = z.record(z.string().regex(/^[^=\0]+$/, "is not a variable's name"), Text.nullable());
export type Environment = z.infer<typeof Environment>;

const row = <Value>(definition: { schema: z.ZodType<Value> } & Row<NoInfer<Value>>): Row<Value> => definition;
const always = (): boolean => true;
const filledEnvironment = (env: Environment = {}, base: PathBase): Environment =>
  Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value && withVariablesFilled(value, base)]));
const ruleFlag = (name: RuleVerdict, topic: CommandLineFlag["topic"], help: string): CommandLineFlag => ({
  name,
  takes: "PATTERN",
  sets: name,
  topic,
  help,
});

/** The key of each in a settings file is `bashMcp.NAME`. A test holds the manifest and the manual to this table. */
export const SETTINGS = {
  unlisted: row({
    schema: Unlisted,
    default: "ask",
    standaloneDefault: "allow",
    flags: [
      {
        name: "unlisted",
        takes: "allow|sandbox|ask|deny",
        topic: "rules",
        help: "for commands that no rule covers (allow)",
      },
    ],
    givesMore: (value, soFar) => isLooser(value, soFar.value),
    canRestrict: true,
  }),
  defaultBans: row({
    schema: z.boolean(),
    default: true,
    flags: [
      {
        name: "no-default-bans",
        sets: false,
        topic: "rules",
        help: "lift the bans on curl, sudo, editors and the like",
      },
    ],
    givesMore: (isOn) => !isOn,
    canRestrict: true,
  }),
  /** More banned programs: the arguments of the command line, or those given to the library. */
  bans: row({ schema: z.array(z.string()), default: [], scope: "commandLine", canRestrict: true }),
  /** The only programs that may run. A program on this list is not banned. */
  onlyPrograms: row({
    schema: z.array(z.string()).optional(),
    default: undefined,
    scope: "commandLine",
    variable: "BASH_MCP_ALLOW",
    givesMore: (programs, soFar) => !!programs?.some((program) => soFar.isBanned(program)),
    canRestrict: true,
    restricted: (programs, soFar) => programs?.filter((program) => !soFar.isBanned(program)),
  }),
  /** People write them as an object, from each pattern to its verdict. */
  rules: row({
    schema: z.array(Rule),
    default: [],
    scope: "folder",
    flags: [
      ruleFlag("allow", "rules", "run matching commands unasked"),
      ruleFlag("ask", "rules", "ask about them"),
      ruleFlag("deny", "rules", "refuse them"),
      ruleFlag("outside", "sandbox", "run matching commands outside it, unasked"),
    ],
    // An `ask` rule turns a ban, or the refusal of an unlisted command, into a question.
    givesMore: ({ pattern, verdict }, soFar) =>
      verdict === "ask" ? soFar.unlisted === "deny" || soFar.isBanned(pattern) : verdict !== "deny",
    canRestrict: true,
    restricted: (rule) => (rule.verdict === "ask" ? { ...rule, verdict: "deny" as const } : undefined),
  }),
  cwd: row({
    schema: Text,
    default: "",
    flags: [{ name: "cwd", takes: "DIR", topic: "running", help: "where commands start" }],
    variable: "BASH_MCP_CWD",
    resolve: absolutePath,
    givesMore: Boolean,
  }),
  folders: row({
    schema: z.array(Text.min(1)),
    default: [],
    flags: [{ name: "folder", takes: "DIR", topic: "running", help: "one more folder that counts as the workspace" }],
    resolve: absolutePath,
    givesMore: always,
  }),
  hosts: row({
    schema: z.array(z.string()),
    default: [],
    flags: [
      {
        name: "host",
        takes: "HOST",
        topic: "sandbox",
        help: "let it connect there unasked: *.example.com, localhost:5432, *",
      },
    ],
    problem: hostProblem,
    givesMore: always,
  }),
  hidden: row({
    schema: z.array(z.string()),
    default: [],
    scope: "folder",
    flags: [{ name: "hide", takes: "PATTERN", topic: "sandbox", help: "what it cannot read: a path, or **/.env" }],
    problem: pathProblem,
    resolve: hiddenEntry,
    canRestrict: true,
  }),
  readable: row({
    schema: z.array(z.string()),
    default: [],
    flags: [{ name: "readable", takes: "PATH", topic: "sandbox", help: "let it read this, in your home folder too" }],
    problem: readableProblem,
    resolve: exactPath,
    givesMore: always,
  }),
  variables: row({
    schema: z.array(z.string()),
    default: [],
    flags: [{ name: "variable", takes: "NAME", topic: "sandbox", help: "let it have this secret variable" }],
    problem: variableProblem,
    givesMore: always,
  }),
  shell: row({
    schema: Text,
    default: "bash",
    standaloneDefault: "/bin/bash",
    scope: "user",
    variable: "BASH_MCP_SHELL",
    resolve: (shell, base) => withVariablesFilled(shell, base) || "bash",
  }),
  setup: row({
    schema: Text,
    default: "",
    flags: [
      { name: "setup", takes: "COMMAND", topic: "running", help: "run once; sessions start from the state it leaves" },
    ],
    givesMore: Boolean,
  }),
  env: row({ schema: Environment, default: {}, resolve: filledEnvironment, givesMore: always }),
  timeoutMs: row({ schema: z.int().positive().max(MAX_DELAY_MS), default: 120_000, variable: "BASH_MCP_TIMEOUT_MS" }),
  onTimeout: row({
    schema: z.enum(["kill", "background"]),
    default: "background",
    standaloneDefault: "kill",
    flags: [
      { name: "on-timeout", takes: "kill|background", topic: "running", help: "what becomes of a slow command (kill)" },
    ],
  }),
  mask: row({
    schema: z.boolean(),
    default: true,
    flags: [{ name: "no-mask", sets: false, topic: "records", help: "leave secrets in the output" }],
    givesMore: (isOn) => !isOn,
    canRestrict: true,
  }),
  scripts: row({
    schema: z.array(z.strictObject({ path: Text.min(1), env: Environment.optional() })),
    default: [],
    resolve: ({ path, env }, base) => ({ path: absolutePath(path, base), env: filledEnvironment(env, base) }),
    givesMore: always,
  }),
  undo: row({
    schema: z.boolean(),
    default: true,
    scope: "user",
    flags: [{ name: "undo", sets: true, topic: "records", help: "keep a history, and offer the undo tool" }],
  }),
  undoSizeGB: row({ schema: z.number().positive(), default: 5, scope: "user" }),
  historyDays: row({ schema: z.int().positive(), default: 30, scope: "user" }),
};

export type SettingName = keyof typeof SETTINGS;
export type Values = { [Name in SettingName]: (typeof SETTINGS)[Name]["default"] };

/** The table, for code that treats every row alike. */
export const ROWS = Object.entries(SETTINGS) as [SettingName, Row][];

export const isList = (row: Row): boolean => Array.isArray(row.default);

export const SECTION = "bashMcp";
/** The settings that have a key in a settings file. */
export const WRITTEN_SETTINGS = ROWS.flatMap(([name, { scope }]) => (scope === "commandLine" ? [] : name));

/** Those of `values` whose row passes `test`. */
export function valuesWhere(values: Partial<Values>, test: (row: Row, name: SettingName) => unknown): Partial<Values> {
  return Object.fromEntries(
    ROWS.flatMap(([name, row]) => (name in values && test(row, name) ? [[name, values[name]]] : [])),
  );
}

/** What a server and the policy work from: all layers merged, all paths absolute, and what follows from them. */
export const Settings = z.object({
  ...(Object.fromEntries(ROWS.map(([name, { schema }]) => [name, schema])) as {
    [Name in SettingName]: z.ZodType<Values[Name]>;
  }),
  /** All that counts as the workspace: the window's folders, `cwd` and `folders`. Relative `> PATH` patterns start at the first. */
  workspace: z.array(z.string()),
  /** The window's folders in order, which `Rule.folder` names. Empty away from the editor. */
  windowFolders: z.array(z.string()),
  /** Our own folders, which no command may write to. */
  ownFolders: z.array(z.string()),
  /** The settings files in use and the hosted scripts. They are read-only in the sandbox. */
  protectedFiles: z.array(z.string()),
  /** A mistake because of which something that restricts may be missing. While it is set, nothing is allowed unasked. */
  rulesProblem: z.string().optional(),
  /** The origins whose `allow` rules do not count, since they were written for a sandbox that is now turned off. */
  allowRulesHeldBack: z.array(Rule.shape.origin).optional(),
  /** Where `setup` runs, if that is not `cwd`: another agent may start below the folder that it was written for. */
  setupCwd: z.string().optional(),
  /** Variables of the window's own process. Commands inherit them in a server that another agent has started. */
  windowEnv: z.record(z.string(), z.string()).optional(),
});
export type Settings = z.infer<typeof Settings>;

/** The settings before any layer. */
export function defaultSettings(where: "editor" | "standalone"): Settings {
  const defaultOf = (row: Row): unknown =>
    where === "standalone" ? (row.standaloneDefault ?? row.default) : row.default;
  const values = Object.fromEntries(ROWS.map(([name, row]) => [name, defaultOf(row)])) as Values;
  return { ...values, workspace: [], windowFolders: [], ownFolders: [], protectedFiles: [] };
}
