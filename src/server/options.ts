// Flags, variables and a settings file, made into what a server works from. Flags win, then variables.
import { closeSync, openSync, readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { parseArgs } from "node:util";
import { patternProblem } from "../policy";
import { messageOf } from "../protocol/errors";
import { MAX_DELAY_MS, STANDALONE_DEFAULTS, Values, type Settings } from "../protocol/settings";
import { describeProblem, readSettingsFile } from "../protocol/settings-file";
import { Verdict, type Rule } from "../protocol/verdict";
import type { Tuning } from "./runtime";
import { ALL_TOOLS } from "./tools";
import { USUAL_WAIT_MS } from "./tools/wait";

export const USAGE = `Usage: bash-mcp [options] [PROGRAM...]

An MCP server for bash on stdin and stdout. Each PROGRAM is banned.

  --cwd DIR                      where commands start (BASH_MCP_CWD)
  --folder DIR                   one more folder that counts as the workspace
  --allow PATTERN                run matching commands unasked
  --ask PATTERN                  ask about them
  --deny PATTERN                 refuse them
  --unlisted allow|ask|deny      for commands that no rule covers (allow)
  --no-default-bans              lift the bans on curl, sudo, editors and the like
  --no-mask                      leave secrets in the output
  --on-timeout kill|background   what becomes of a slow command (kill)
  --setup COMMAND                run once; sessions start from the state it leaves
  --script FILE                  serve this script's tools in place of ours
  --settings FILE                read bashMcp.* from a settings.json
  --tools a,b                    offer only these of ${ALL_TOOLS.join(", ")}
  --log FILE                     append a JSON line for each decision and ending
  --check COMMAND                print its verdict and run nothing; - reads JSON lines
  --help, --version

Variables: BASH_MCP_SHELL, BASH_MCP_TIMEOUT_MS, BASH_MCP_HEARTBEAT_MS, BASH_MCP_REPLY_BYTES, BASH_MCP_ALLOW
`;

const one = { type: "string" } as const;
const many = { type: "string", multiple: true } as const;
const flag = { type: "boolean" } as const;
const FLAGS = {
  ...{ cwd: one, folder: many, allow: many, ask: many, deny: many, unlisted: one, "on-timeout": one, setup: one },
  ...{ script: one, settings: one, tools: one, log: one, check: one, "no-default-bans": flag, "no-mask": flag },
  ...{ help: { ...flag, short: "h" }, version: flag },
  // The editor's own, and not public.
  socket: one,
} as const;

type Parsed = ReturnType<typeof parseArgs<{ options: typeof FLAGS; allowPositionals: true }>>;
export type Flags = Parsed["values"];

export function parseFlags(args: string[]): Parsed {
  return parseArgs({ args, options: FLAGS, allowPositionals: true });
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() ? process.env[name] : undefined;
}

function numberIn(name: string, least = 1): number | undefined {
  const text = variable(name)?.trim();
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least) return Math.min(Number(text), MAX_DELAY_MS);
  throw new Error(`${name} must be a whole number of ${least} or more, not ${JSON.stringify(text)}`);
}

function choice<T extends string>(name: string, value: string | undefined, options: readonly T[]): T | undefined {
  const chosen = options.find((option) => option === value);
  if (chosen || value === undefined) return chosen;
  throw new Error(`${name} takes ${options.join(", ")}, not ${JSON.stringify(value)}`);
}

function listIn(text: string | undefined): string[] | undefined {
  return text?.split(",").flatMap((word) => word.trim() || []);
}

export function tuningOf(inEditor: boolean): Tuning {
  const replyBytes = numberIn("BASH_MCP_REPLY_BYTES", 200);
  return {
    heartbeatMs: numberIn("BASH_MCP_HEARTBEAT_MS") ?? 10_000,
    // VS Code hands a model only the path of a longer reply.
    replyBytes: replyBytes ?? (inEditor ? 8000 : 30_000),
    boundsRun: replyBytes !== undefined,
    maxWaitMs: inEditor ? 600_000 : USUAL_WAIT_MS,
    onlyPrograms: listIn(variable("BASH_MCP_ALLOW")),
  };
}

export function toolsOf({ tools }: Flags): string[] | undefined {
  const names = listIn(tools);
  for (const name of names?.length === 0 ? [""] : (names ?? [])) choice("--tools", name, ALL_TOOLS);
  return names;
}

/** The absolute path of the file that a flag names, once `test` has passed. */
function fileOf(name: string, path: string, test: (path: string) => unknown): string {
  try {
    test(path);
    return resolve(path);
  } catch (error) {
    throw new Error(`${name}: ${messageOf(error)}`);
  }
}

export function logOf({ log }: Flags): string | undefined {
  return log && fileOf("--log", log, (path) => closeSync(openSync(path, "a", 0o600)));
}

export function scriptOf({ script }: Flags): string | undefined {
  return script === undefined ? undefined : fileOf("--script", script, readFileSync);
}

function valuesIn(path: string): Partial<Values> {
  const file = fileOf("--settings", path, readFileSync);
  const { values, problems } = readSettingsFile(new TextDecoder().decode(readFileSync(file)), patternProblem);
  if (problems.length > 0) throw new Error(problems.map((problem) => describeProblem(path, problem)).join("\n"));
  // Its paths start where the editor would start them.
  const base = basename(dirname(file)) === ".vscode" ? dirname(dirname(file)) : ".";
  const folders = values.folders?.map((folder) => resolve(base, folder)) ?? [];
  return { ...values, folders, cwd: values.cwd ? resolve(base, values.cwd) : "" };
}

function rulesOf(flags: Flags, values: Values): Rule[] {
  const written = Object.entries(values.rules).map(([pattern, verdict]): Rule => ({
    pattern,
    verdict,
    origin: "workspace",
  }));
  const given = Verdict.options.flatMap((verdict) =>
    (flags[verdict] ?? []).map((pattern): Rule => {
      const problem = patternProblem(pattern);
      if (problem) throw new Error(`--${verdict} ${JSON.stringify(pattern)}: ${problem}`);
      return { pattern, verdict, origin: "flag" };
    }),
  );
  return [...written, ...given];
}

export function settingsOf(flags: Flags, bans: string[]): Settings {
  const values = { ...STANDALONE_DEFAULTS, ...(flags.settings !== undefined && valuesIn(flags.settings)) };
  const cwd = resolve((flags.cwd?.trim() && flags.cwd) || (variable("BASH_MCP_CWD") ?? values.cwd));
  return {
    cwd,
    shell: variable("BASH_MCP_SHELL") ?? (values.shell || STANDALONE_DEFAULTS.shell),
    setup: flags.setup ?? values.setup,
    env: values.env,
    timeoutMs: numberIn("BASH_MCP_TIMEOUT_MS") ?? values.timeoutMs,
    onTimeout: choice("--on-timeout", flags["on-timeout"], Values.shape.onTimeout.options) ?? values.onTimeout,
    mask: values.mask && !flags["no-mask"],
    policy: {
      rules: rulesOf(flags, values),
      unlisted: choice("--unlisted", flags.unlisted, Verdict.options) ?? values.unlisted,
      defaultBans: values.defaultBans && !flags["no-default-bans"],
      bans,
      workspace: [cwd, ...values.folders, ...(flags.folder ?? []).map((folder) => resolve(folder))],
      windowFolders: [],
      ownFolders: [],
    },
  };
}
