// The command line's flags, and the checks that their values share.
import { closeSync, openSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../../files/errors";
import { normalizeChoice } from "../../protocol/settings";

export const USAGE = `Usage: bash-mcp [options] [PROGRAM...]

An MCP server for bash on stdin and stdout. Each PROGRAM is banned.

Where commands run
  --cwd DIR                      where commands start (BASH_MCP_CWD)
  --folder DIR                   one more folder that counts as the workspace
  --setup COMMAND                run once; sessions start from the state it leaves
  --on-timeout kill|background   what becomes of a slow command (kill)
  --window                       use the rules, panel and Undo of the VS Code window on this folder

What may run
  --allow PATTERN                run matching commands unasked
  --ask PATTERN                  ask about them
  --deny PATTERN                 refuse them
  --unlisted allow|sandbox|ask|deny
                                 for commands that no rule covers (allow)
  --no-default-bans              lift the bans on curl, sudo, editors and the like
  --settings FILE                read bashMcp.* from a settings.json

The sandbox, which --unlisted sandbox turns on
  --outside PATTERN              run matching commands outside it, unasked
  --host HOST                    let it connect there unasked: example.com, *.example.com, localhost:5432
  --hide PATH                    one more path that it cannot read

Tools and records
  --undo                         keep a history, and offer the undo tool
  --script FILE                  serve this script's tools in place of ours
  --tools a,b                    offer only these of bash, run, output, job, undo
  --no-mask                      leave secrets in the output
  --log FILE                     append a JSON line for each decision and ending

Print something and exit
  --check COMMAND                its verdict, with nothing run; - reads JSON lines
  --history                      this workspace's recent commands
  --revert ID                    undo that command, and say what changed
  --doctor                       what works on this machine, and how to mend the rest
  --help, --version

Variables: BASH_MCP_SHELL, BASH_MCP_TIMEOUT_MS, BASH_MCP_HEARTBEAT_MS, BASH_MCP_REPLY_BYTES, BASH_MCP_ALLOW
`;

const one = { type: "string" } as const;
const many = { type: "string", multiple: true } as const;
const flag = { type: "boolean" } as const;
const FLAGS = {
  cwd: one,
  folder: many,
  setup: one,
  "on-timeout": one,
  window: flag,
  allow: many,
  ask: many,
  deny: many,
  unlisted: one,
  "no-default-bans": flag,
  settings: one,
  outside: many,
  host: many,
  hide: many,
  undo: flag,
  script: one,
  tools: one,
  "no-mask": flag,
  log: one,
  check: one,
  history: flag,
  revert: one,
  doctor: flag,
  help: { ...flag, short: "h" },
  version: flag,
  // The extension passes this to the servers that it defines. It is not public.
  socket: one,
} as const;

type Parsed = ReturnType<typeof parseArgs<{ options: typeof FLAGS; allowPositionals: true }>>;
export type Flags = Parsed["values"];

export function parseFlags(args: string[]): Parsed {
  return parseArgs({ args, options: FLAGS, allowPositionals: true });
}

/** The one of `options` that the flag `name` chooses, if it is given. Throws on any other value. */
export function oneOf<T extends string>(name: string, value: string | undefined, options: readonly T[]): T | undefined {
  const chosen = options.find((option) => option === normalizeChoice(value));
  if (chosen || value === undefined) return chosen;
  throw new Error(`${name} takes ${options.join(", ")}, not ${JSON.stringify(value)}`);
}

export function splitAtCommas(text: string | undefined): string[] | undefined {
  return text?.split(",").flatMap((word) => word.trim() || []);
}

/** The absolute path of the file that the flag `name` gives. Throws if `open` fails on it. */
export function checkedFile(name: string, path: string, open: (path: string) => unknown = readFileSync): string {
  try {
    open(path);
    return resolve(path);
  } catch (error) {
    throw new Error(`${name}: ${messageOf(error)}`);
  }
}

export function logFileOf({ log }: Flags): string | undefined {
  return log && checkedFile("--log", log, (path) => closeSync(openSync(path, "a", 0o600)));
}
