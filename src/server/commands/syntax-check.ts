// Asks the shell itself whether it can parse a line. The policy's parser does not agree with it on every line.
import type { Launcher } from "../../shell/launcher";
import { commandFor } from "../../shell/old-bash";
import { startProgram } from "../../shell/one-shot";

const TIME_LIMIT_MS = 5000;
/** The exit code does not tell: bash exits 0 after an error in `[[ … ]]`, and a shell may fail for other reasons. */
const SYNTAX_ERROR = /syntax error|parse error|unexpected|conditional/i;

/** The shell's own message if it rejects `line`. With `-n` it runs none of it. */
export async function syntaxErrorIn(line: string, program: string, launcher: Launcher): Promise<string | undefined> {
  // The session may have turned extglob on, and a line that uses it would be rejected without.
  const shell = { program, env: { PATH: process.env.PATH, BASHOPTS: "extglob" } };
  const errors: Buffer[] = [];
  const sink = { write: (_stream: string, chunk: Uint8Array): void => void errors.push(Buffer.from(chunk)) };
  try {
    const args = (await launcher.isOldBash(shell)) ? ["-O", "extglob", "-n"] : ["-n"];
    const script = await commandFor(launcher, shell, line).catch(() => line);
    const check = await startProgram(launcher, { ...shell, args, cwd: "/", stdin: "pipe" }, sink);
    check.stdin?.end(`${script}\n`);
    const timer = setTimeout(() => check.stop(), TIME_LIMIT_MS);
    await check.ended.finally(() => clearTimeout(timer));
  } catch {
    // A shell that cannot be started is reported when the command is to run.
    return undefined;
  }
  const messages = Buffer.concat(errors).toString().trim().split("\n");
  const complaints = messages.filter((message) => !message.includes(": warning: "));
  return complaints.some((message) => SYNTAX_ERROR.test(message)) ? complaints.join("\n") : undefined;
}
