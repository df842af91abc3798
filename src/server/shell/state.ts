// What a shell holds between commands, kept by the server so that it outlives the shell.
import type { ShellView } from "../../policy";
import type { Environment } from "../../protocol/settings";
import { decode, declarationsIn } from "./declarations";
import { quote } from "./execution";

export interface State extends ShellView {
  /** The exported variables. */
  env: Record<string, string>;
  /** Shell code that restores all else, in an empty environment. A fresh state has none, and starts from `env`. */
  restore?: () => Buffer;
  /** The children that it put behind `&`. */
  children: number[];
}

/** Nothing may wait for a key that no one can press. */
export const UNATTENDED = { PAGER: "cat", GIT_PAGER: "cat", GIT_EDITOR: "true", PYTHONUNBUFFERED: "1" };

/** How many fields prologue.sh reports after the status. */
export const STATE_FIELDS = 7;

const HOST_VARIABLE = /^(ELECTRON_RUN_AS_NODE$|VSCODE_)/;
const BASH_KEEPS =
  /^(_|__bash_mcp_\w+|BASH|BASHOPTS|BASHPID|BASH_(ALIASES|ARGC|ARGV0?|CMDS|COMMAND|LINENO|MONOSECONDS|REMATCH|SOURCE|SUBSHELL|VERSINFO|VERSION|XTRACEFD)|COMP_WORDBREAKS|DIRSTACK|EPOCH(REALTIME|SECONDS)|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|PIPESTATUS|PPID|PWD|S?RANDOM|SECONDS|SHELLOPTS)$/;
const KEPT_OPTIONS = new Set(["allexport", "keyword", "noclobber", "noglob", "physical", "posix"]);
const OUR_FUNCTIONS = /^__bash_mcp_\w+ \(\) \n[^]*?^\}.*\n|^declare -\w+ __bash_mcp_\w+\n/gm;

/** What a shell that has just started with `env` holds. */
export function freshView(cwd: string, env: Record<string, string>): ShellView {
  const functions = Object.keys(env).flatMap((name) => /^BASH_FUNC_(.+?)(?:%%|\(\))$/.exec(name)?.[1] ?? []);
  const variables = new Map(Object.entries(env)).set("PWD", cwd);
  return { cwd, variables, functions: new Set(functions), options: new Set() };
}

export function freshState(cwd: string, changes: Environment = {}): State {
  const inherited = Object.entries(process.env).filter(([name]) => !HOST_VARIABLE.test(name));
  const merged = Object.entries({ ...Object.fromEntries(inherited), ...UNATTENDED, ...changes });
  const env = Object.fromEntries(merged.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
  return { ...freshView(cwd, env), env, children: [] };
}

/** A restored shell has its state alone. It gets a PATH only to be found by. */
export function launchEnvironment({ restore, env }: State): NodeJS.ProcessEnv {
  return restore ? { PATH: process.env.PATH } : env;
}

function captures(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), ([, name = ""]) => decode(name));
}

export function parseState(fields: string[], before: State): State {
  const [cwd = "", shopts = "", declarations = "", allFunctions = "", aliases = "", umask = "", jobs = ""] = fields;
  const variables = new Map<string, string>();
  const env: Record<string, string> = {};
  let setOptions: string[] = [];
  const kept: string[] = [];
  for (const { statement, flags, name, text } of declarationsIn(declarations)) {
    if (name === "SHELLOPTS" && text) setOptions = text.split(":").filter((one) => KEPT_OPTIONS.has(one));
    if (BASH_KEEPS.test(name)) continue;
    kept.push(statement);
    if (text === undefined) continue;
    variables.set(name, text);
    if (flags.includes("x")) env[name] = text;
  }

  const functions = allFunctions.replace(OUR_FUNCTIONS, "");
  const options = new Set([...captures(shopts, /^shopt -s (\w+)/gm), ...setOptions]);
  const aliased = options.has("expand_aliases") ? captures(aliases, /^alias (?:-- )?([^=\n]+)=/gm) : [];
  // Each part is an eval of its own, so that a failure costs that part alone. A function's text may need extglob, and
  // its name may be a builtin's.
  const parts = (): string[] => [
    "unset PATH",
    kept.join("\n"),
    aliases,
    umask,
    "shopt -s extglob",
    functions,
    shopts.replace(/^shopt/gm, "\\builtin shopt"),
    ...setOptions.map((option) => `\\builtin set -o ${option}`),
  ];
  return {
    cwd: cwd.startsWith("/") ? decode(cwd.slice(0, -1)) : before.cwd,
    variables,
    functions: new Set([...captures(functions, /^(?:function )?(\S+) \(\) $/gm), ...aliased]),
    options,
    env,
    restore: () =>
      Buffer.from(
        parts()
          .map((part) => `\\builtin eval ${quote(part)} 2>/dev/null\n`)
          .join(""),
        "latin1",
      ),
    children: captures(jobs, /^(\d+)$/gm).map(Number),
  };
}
