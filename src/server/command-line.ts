// What the command line asks for: to serve, or to print something and exit. Each loads only the code that it needs.
import { version } from "../../package.json";
import type { DoctorReport } from "../protocol/bridge";
import type { Settings } from "../settings/table";
import { printHistory, revertCommand } from "./local-workspace";
import { parseFlags, usage } from "./options/flags";
import { readCommandLine, standaloneSettings } from "./options/settings";
import { serve } from "./serve";

/** Resolves to the exit code. */
export async function runCommandLine(args: string[]): Promise<number> {
  const { flags, bans } = parseFlags(args);
  if (flags.help || flags.version) {
    process.stdout.write(flags.help ? usage() : `${version}\n`);
    return 0;
  }
  if (flags.check !== undefined && flags.window) {
    throw new Error("--check does not go with --window. To judge by a workspace's rules, give its file to --settings");
  }
  const settings = (): Settings => standaloneSettings(readCommandLine(flags, bans));
  if (flags.check !== undefined) return (await import("./check")).check(flags.check, settings());
  if (flags.revert !== undefined) return revertCommand(settings(), flags.revert);
  if (flags.rewind !== undefined) return revertCommand(settings(), flags.rewind, { isRewind: true });
  if (flags.history) return printHistory(settings());
  if (flags.doctor) {
    const { works, text: ofMachine, problem } = await (await import("../sandbox")).doctor(settings());
    const text = [ofMachine, ...(await import("../undo/estimate")).describeCoverage(settings())].join("\n");
    process.stdout.write(`${text.trimEnd()}\n`);
    if (process.send) await new Promise((sent) => process.send?.({ text, problem } satisfies DoctorReport, sent));
    return works ? 0 : 1;
  }
  await serve(flags, bans);
  return 0;
}
