// The `bash-mcp` program.
import type { DoctorReport } from "../protocol/bridge";
import { messageOf } from "../files/errors";
import { check } from "./check";
import { printHistory, revertCommand } from "./local-workspace";
import { parseFlags, USAGE } from "./options/flags";
import { limitsOf } from "./options/limits";
import { settingsOf } from "./options/settings";
import { serve } from "./serve";
import { VERSION } from "./version";

/** Resolves to the exit code. */
async function main(): Promise<number> {
  const { values: flags, positionals: bans } = parseFlags(process.argv.slice(2));
  if (flags.help || flags.version) {
    process.stdout.write(flags.help ? USAGE : `${VERSION}\n`);
    return 0;
  }
  if (flags.check !== undefined && flags.window) {
    throw new Error("--check does not go with --window. To judge by a workspace's rules, give its file to --settings");
  }
  if (flags.check !== undefined) return check(flags.check, settingsOf(flags, bans), limitsOf("standalone"));
  if (flags.revert !== undefined) return revertCommand(settingsOf(flags, bans), flags.revert);
  if (flags.history) return printHistory(settingsOf(flags, bans));
  if (flags.doctor) {
    const { works, text, problem } = await (await import("../sandbox")).doctor(settingsOf(flags, bans));
    process.stdout.write(`${text.trimEnd()}\n`);
    if (process.send) await new Promise((sent) => process.send?.({ text, problem } satisfies DoctorReport, sent));
    return works ? 0 : 1;
  }
  await serve(flags, bans);
  return 0;
}

// A client that has gone must not turn a warning into a crash.
process.stderr.on("error", () => {});
main().then(
  (exitCode) => process.stdout.write("", () => process.exit(exitCode)),
  (error) => {
    process.stderr.write(`bash-mcp: ${messageOf(error)}\nSee bash-mcp --help.\n`, () => process.exit(2));
  },
);
