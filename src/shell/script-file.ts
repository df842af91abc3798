// What can be known of a hosted script from its file, without running any of it.
import { execFile } from "node:child_process";
import { constants, readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { mayAccess, realPath, statOf } from "../files/disk";
import { isAbsence, messageOf } from "../files/errors";
import { findProgram, systemEnvironment } from "../files/programs";
import type { Settings } from "../settings/table";

const POLL_MS = 250;
const SYNTAX_CHECK_MS = 5000;
/** The shells whose `-n` runs nothing. A script may turn extglob on, and its patterns would be rejected without. */
const SYNTAX_CHECK_ARGS = new Map([
  ["bash", ["-O", "extglob", "-n"]],
  ["sh", ["-n"]],
  ["dash", ["-n"]],
]);

interface ScriptFile {
  content: Buffer;
  /** The program that its #! line names. Absent if the shell of the settings reads the file. */
  interpreter?: string;
  isExecutable: boolean;
}

/** Throws if the script cannot be started. The message is for the user, and calls the script `name`. */
export function readScript(file: string, name: string): ScriptFile {
  const content = readContent(file, name);
  const text = content.toString("latin1");
  if (/^.*\r\n/.test(text))
    throw new Error(`The script ${name} has CRLF line ends, which a shell cannot run. Save it with LF.`);
  const interpreter = /^#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]+)?)?(\S+)/.exec(text)?.[1];
  const isExecutable = mayAccess(file, constants.X_OK);
  if (isExecutable) return { content, interpreter, isExecutable };
  if (interpreter && !basename(interpreter).endsWith("sh"))
    throw new Error(`The script ${name} is not executable. Run chmod +x on it.`);
  return { content, isExecutable };
}

function readContent(file: string, name: string): Buffer {
  const advice = "or remove it from the settings.";
  try {
    // Reading a FIFO would wait for ever.
    if (statSync(file).isFile()) return readFileSync(file);
  } catch (error) {
    if (isAbsence(error)) throw new Error(`The script is missing: ${name}. Put it back, ${advice}`);
    throw new Error(`The script ${name} cannot be read. Check its permissions and those of its folder, ${advice}`);
  }
  const kind = statOf(file)?.isDirectory() ? "a folder" : "not an ordinary file";
  throw new Error(`The script ${name} is ${kind}. Put the script back in its place, ${advice}`);
}

/**
 * What is wrong with the script, in words for the user. A syntax error is no reason to refuse a call: the shell may
 * never read that far, as when data follows the script's last command.
 */
export async function scriptProblem(file: string, name: string, settings: Settings): Promise<string | undefined> {
  try {
    const error = await syntaxErrorOf(readScript(file, name), settings);
    return error && `The script ${name} has an error on ${error}. Mend it, and save it.`;
  } catch (error) {
    return messageOf(error);
  }
}

/** Such as `line 6: syntax error near unexpected token "}"`. A script in another language is not checked. */
async function syntaxErrorOf({ content, interpreter }: ScriptFile, settings: Settings): Promise<string | undefined> {
  const shell = interpreter ?? settings.shell;
  const args = SYNTAX_CHECK_ARGS.get(basename(shell));
  // A changed #! line must not get a program of its choice started, so it can only pick among the installed shells.
  const installed = [process.env.PATH, systemEnvironment().PATH, dirname(settings.shell)].join(":").split(":");
  const folders = installed.filter((folder) => !shell.includes("/") || folder === dirname(shell));
  const program = findProgram(basename(shell), folders.join(":"), settings.workspace.map(realPath));
  if (!args || !program) return undefined;

  const stderr = await new Promise<string>((done) => {
    const options = { cwd: "/", env: systemEnvironment(), timeout: SYNTAX_CHECK_MS };
    const check = execFile(program, args, options, (_error, _stdout, printed) => done(printed));
    check.stdin?.on("error", () => {}).end(content);
  });
  // The exit code does not tell: bash exits 0 after an error in `[[ … ]]`.
  const [, line, message] = /^[^:\n]*: (?:line )?(\d+): (?!warning: )(.{1,200})/m.exec(stderr) ?? [];
  // Bash quotes a word as `word'.
  return (
    message &&
    `line ${line}: ${message
      .replace("``'", "backtick")
      .replace(/`(.*)'/, '"$1"')
      .replaceAll("`", "'")}`
  );
}

/**
 * Calls `listener` when the file has changed, gone or come back, and has then stayed so for a moment: an editor saves in
 * several steps. It polls, since a watcher is lost with the file's folder. It keeps no program alive.
 */
export function watchScript(file: string, listener: () => void): { dispose(): void } {
  const stamp = (): string => {
    const stats = statOf(file);
    return [stats?.ino, stats?.ctimeMs, stats?.size, stats?.mode].join();
  };
  let told = stamp();
  let last = told;
  const timer = setInterval(() => {
    const before = last;
    last = stamp();
    if (last !== before || last === told) return;
    told = last;
    listener();
  }, POLL_MS).unref();
  return { dispose: () => clearInterval(timer) };
}
