// The command line's flags: those of the table of settings, and those here, which set no setting.
import { closeSync, openSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../../files/errors";
import { isList, ROWS, type CommandLineFlag } from "../../settings/table";

const OTHER_FLAGS = [
  { name: "window", topic: "running", help: "use the rules, panel and Undo of the VS Code window on this folder" },
  { name: "settings", takes: "FILE", topic: "rules", help: "read bashMcp.* from a settings.json" },
  { name: "script", takes: "FILE", topic: "records", help: "serve this script's tools in place of ours" },
  { name: "tools", takes: "a,b", topic: "records", help: "offer only these of bash, run, output, job, undo" },
  { name: "log", takes: "FILE", topic: "records", help: "append a JSON line for each decision and ending" },
  { name: "check", takes: "COMMAND", topic: "printing", help: "its verdict, with nothing run; - reads JSON lines" },
  { name: "history", topic: "printing", help: "this workspace's recent commands" },
  { name: "revert", takes: "ID", topic: "printing", help: "undo that command, and say what changed" },
  { name: "rewind", takes: "ID", topic: "printing", help: "put everything back as it was before that; it asks first" },
  { name: "doctor", topic: "printing", help: "what works on this machine, and how to mend the rest" },
  { name: "help", topic: "printing", help: "this text" },
  { name: "version", topic: "printing", help: "the version" },
] as const satisfies CommandLineFlag[];

const TOPICS: Record<CommandLineFlag["topic"], string> = {
  running: "Where commands run",
  rules: "What may run",
  sandbox: "The sandbox, which --unlisted sandbox turns on",
  records: "Tools and records",
  printing: "Print something and exit",
};
const HELP_COLUMN = 33;

const ALL_FLAGS = [...ROWS.flatMap(([, row]) => row.flags ?? []), ...OTHER_FLAGS] as CommandLineFlag[];

/** The extension passes `socket` to the servers that it defines. It is not public. */
export type Flags = {
  [One in (typeof OTHER_FLAGS)[number] as One["name"]]?: One extends { takes: string } ? string : true;
} & {
  socket?: string;
} & Record<string, unknown>;

export function usage(): string {
  const line = ({ name, takes = "", help }: CommandLineFlag): string => {
    const left = `  --${name} ${takes}`;
    return (left.length < HELP_COLUMN ? left.padEnd(HELP_COLUMN) : `${left}\n${" ".repeat(HELP_COLUMN)}`) + help;
  };
  const topics = Object.entries(TOPICS).map(([topic, title]) =>
    [title, ...ALL_FLAGS.filter((flag) => flag.topic === topic).map(line)].join("\n"),
  );
  const variables = [
    ...ROWS.flatMap(([, { variable }]) => variable ?? []),
    "BASH_MCP_HEARTBEAT_MS",
    "BASH_MCP_REPLY_BYTES",
  ];
  const about = "An MCP server for bash on stdin and stdout. Each PROGRAM is banned.";
  return ["Usage: bash-mcp [options] [PROGRAM...]", about, ...topics, `Variables: ${variables.join(", ")}\n`].join(
    "\n\n",
  );
}

/** `bans` are the arguments that are no flags. A flag of a list may be repeated, and its value is then a list. */
export function parseFlags(args: string[]): { flags: Flags; bans: string[] } {
  const ofLists = ROWS.flatMap(([, row]) => (isList(row) && row.flags) || []);
  const optionOf = (flag: CommandLineFlag) =>
    ({ type: flag.takes ? "string" : "boolean", multiple: ofLists.includes(flag) }) as const;
  const options = Object.fromEntries(ALL_FLAGS.map((flag) => [flag.name, optionOf(flag)]));
  const { values, positionals } = parseArgs({
    args,
    options: { ...options, help: { type: "boolean", short: "h" }, socket: { type: "string" } },
    allowPositionals: true,
  });
  return { flags: values as Flags, bans: positionals };
}

export function splitAtCommas(text: string | undefined): string[] | undefined {
  return text?.split(",").flatMap((word) => word.trim() || []);
}

/** Opens the file that a flag names. An error names the flag. */
export function openFileOfFlag<T>(flag: string, path: string, open: (path: string) => T): T {
  try {
    return open(path);
  } catch (error) {
    throw new Error(`${flag}: ${messageOf(error)}`);
  }
}

export function logFileOf({ log }: Flags): string | undefined {
  if (!log) return undefined;
  closeSync(openFileOfFlag("--log", log, (path) => openSync(path, "a", 0o600)));
  return resolve(log);
}
