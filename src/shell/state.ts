// What a shell holds between commands, kept by the server so that it outlives the shell.
import type { ShellView } from "../policy";
import type { Settings } from "../settings/table";
import { declarationsIn, decode, type Declaration } from "./declarations";
import { quote } from "./shell-code";

export interface ShellState extends ShellView {
  /** The exported variables. */
  env: Record<string, string>;
  /**
   * Shell code that recreates the state, but for its directory, in a shell with an empty environment. A fresh state has
   * none: its shell starts with `env`. The variables in `without` are left out.
   */
  restore?: (without?: readonly string[]) => Buffer;
  /** Its functions, arrays and umask, each by the code that removes it and with the code that makes it. A fresh state has none. */
  definitions?: () => Map<string, string>;
  /** Shell code that has yet to run, in a shell that has this state or is restored to it. */
  pending?: string;
  /** The ids of the processes that the shell started with `&`. */
  children: number[];
  /** The large variables that no function names. They are read again only if a command may have changed them. */
  largeVariables: ReadonlyMap<string, Declaration>;
}

/** These keep programs from waiting in a pager or an editor, where no one can press a key. */
export const UNATTENDED_VARIABLES = { PAGER: "cat", GIT_PAGER: "cat", GIT_EDITOR: "true", PYTHONUNBUFFERED: "1" };

/** How many fields prologue.sh reports after the status. */
export const STATE_FIELDS = 7;

/** Reading a variable back costs about 40 ms for each megabyte. */
const LARGE_VARIABLE_BYTES = 1 << 16;
/** What prologue.sh reports as the value of a large variable whose size has not changed. */
const UNCHANGED = "__bmcp_unchanged";

/** The variables that bash or the prologue sets by itself, which are not saved. */
const AUTOMATIC_VARIABLE =
  /^(_|__bmcp_\w+|BASH|BASHOPTS|BASHPID|BASH_(ALIASES|ARGC|ARGV0?|CMDS|COMMAND|LINENO|MONOSECONDS|REMATCH|SOURCE|SUBSHELL|VERSINFO|VERSION|XTRACEFD)|COMP_WORDBREAKS|DIRSTACK|EPOCH(REALTIME|SECONDS)|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|PIPESTATUS|PPID|PWD|S?RANDOM|SECONDS|SHELLOPTS)$/;
/** The options of `set -o` that last. All others of a state are those of `shopt`. */
export const KEPT_OPTIONS = new Set(["allexport", "keyword", "noclobber", "noglob", "physical", "posix"]);
const OUR_FUNCTIONS = /^__bmcp_\w+ \(\) \n[^]*?^\}.*\n|^declare -\w+ __bmcp_\w+\n/gm;

/** They would confuse a Node or an editor that a command starts. */
const EDITOR_VARIABLE = /^(ELECTRON_RUN_AS_NODE$|VSCODE_)/;
/** The Snap of VS Code points GTK_PATH and others at its own libraries, and keeps their values under this suffix. */
const SNAP_SUFFIX = "_VSCODE_SNAP_ORIG";

/** `env` as it was before the editor changed it for itself. Commands inherit this. */
export function withoutEditorChanges(env: NodeJS.ProcessEnv): Record<string, string> {
  const entries = Object.entries(env).flatMap(([name, value]): [string, string][] => {
    if (value === undefined || EDITOR_VARIABLE.test(name) || Object.hasOwn(env, name + SNAP_SUFFIX)) return [];
    if (!name.endsWith(SNAP_SUFFIX)) return [[name, value]];
    // An empty one says that the variable was not set.
    return value ? [[name.slice(0, -SNAP_SUFFIX.length), value]] : [];
  });
  return Object.fromEntries(entries);
}

/** What a shell that has just started with `env` holds. */
export function freshView(cwd: string, env: Record<string, string>): ShellView {
  const functions = Object.keys(env).flatMap((name) => /^BASH_FUNC_(.+?)(?:%%|\(\))$/.exec(name)?.[1] ?? []);
  const variables = new Map(Object.entries(env)).set("PWD", cwd);
  return { cwd, variables, functions: new Set(functions), options: new Set() };
}

export function freshState(
  cwd: string,
  { env: changes, windowEnv }: Partial<Pick<Settings, "env" | "windowEnv">> = {},
): ShellState {
  const merged = Object.entries({
    ...withoutEditorChanges(process.env),
    ...windowEnv,
    ...UNATTENDED_VARIABLES,
    ...changes,
  });
  const env = Object.fromEntries(merged.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
  return { ...freshView(cwd, env), env, children: [], largeVariables: new Map() };
}

/** A restored shell inherits none of the server's variables. It gets a PATH only so that the shell itself can be found. */
export function launchEnvironment({ restore, env }: ShellState): NodeJS.ProcessEnv {
  return restore ? { PATH: process.env.PATH } : env;
}

function captures(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), ([, name = ""]) => decode(name));
}

function mentions(code: string, variable: string): boolean {
  return new RegExp(`\\b${variable}\\b`).test(code);
}

/** The large variables that `command` does not name. Such a variable counts as unchanged if its size stays the same. */
export function largeVariablesNotNamedIn(command: string, { largeVariables }: ShellState): string[] {
  return [...largeVariables.keys()].filter((name) => !mentions(command, name));
}

/** Code that runs `part` by itself, so that a failure loses only that part. */
export function evalQuietly(part: string): string {
  return `\\builtin eval ${quote(part)} 2>/dev/null\n`;
}

function definitionsOf(functions: string, declarations: Declaration[], umask: string): Map<string, string> {
  const definitions = new Map([["", `\\builtin ${umask}`]]);
  for (const code of decode(functions).split(/^(?=(?:function )?\S+ \(\) \n\{ $)/m)) {
    const name = /^(?:function )?(\S+) \(\) /.exec(code)?.[1];
    if (name) definitions.set(`\\builtin unset -f ${quote(name)}`, code);
  }
  for (const { name, flags, statement } of declarations) {
    if (/[aA]/.test(flags)) definitions.set(`\\builtin unset -v ${name}`, decode(statement));
  }
  return definitions;
}

/** `fields` are those that prologue.sh reports, in Latin-1. */
export function parseState(fields: string[], before: ShellState): ShellState {
  const [cwd = "", shopts = "", declarations = "", allFunctions = "", aliases = "", umask = "", jobs = ""] = fields;
  const variables = new Map<string, string>();
  const env: Record<string, string> = {};
  let setOptions: string[] = [];
  const kept: Declaration[] = [];
  const variablesWithAttributes = new Set<string>();
  const largeVariables = new Map<string, Declaration>();
  for (const reported of declarationsIn(declarations)) {
    const declaration = (reported.text === UNCHANGED && before.largeVariables.get(reported.name)) || reported;
    const { statement, flags, name, text } = declaration;
    if (name === "SHELLOPTS" && text) setOptions = text.split(":").filter((one) => KEPT_OPTIONS.has(one));
    if (/[rinluc]/.test(flags)) variablesWithAttributes.add(name);
    if (AUTOMATIC_VARIABLE.test(name)) continue;
    kept.push(declaration);
    const isLarge = statement.length > LARGE_VARIABLE_BYTES && !flags.includes("x");
    if (isLarge && !mentions(allFunctions, name)) largeVariables.set(name, declaration);
    if (text === undefined) continue;
    variables.set(name, text);
    if (flags.includes("x")) env[name] = text;
  }

  const functions = allFunctions.replace(OUR_FUNCTIONS, "");
  const options = new Set([...captures(shopts, /^shopt -s (\w+)/gm), ...setOptions]);
  const aliased = options.has("expand_aliases") ? captures(aliases, /^alias (?:-- )?([^=\n]+)=/gm) : [];
  // Functions may need extglob to be parsed. What follows them uses `builtin`, since a function may have the name of one.
  const parts = (without: readonly string[]): string[] => [
    "unset PATH",
    kept.flatMap(({ name, statement }) => (without.includes(name) ? [] : statement)).join("\n"),
    aliases,
    umask,
    "shopt -s extglob",
    functions,
    // Turning off a `compat` option that is off already would make bash set BASH_COMPAT.
    shopts.replace(/^shopt -u compat.*\n/gm, "").replace(/^shopt/gm, "\\builtin shopt"),
    ...setOptions.map((option) => `\\builtin set -o ${option}`),
  ];
  return {
    cwd: cwd.startsWith("/") ? decode(cwd.slice(0, -1)) : before.cwd,
    variables,
    variablesWithAttributes,
    functions: new Set([...captures(functions, /^(?:function )?(\S+) \(\) $/gm), ...aliased]),
    options,
    env,
    restore: (without = []) => Buffer.from(parts(without).map(evalQuietly).join(""), "latin1"),
    definitions: () => definitionsOf(functions, kept, umask),
    children: captures(jobs, /^(\d+)$/gm).map(Number),
    largeVariables,
  };
}
