// --check: verdicts, with nothing run.
import * as z from "zod";
import { judge } from "../policy";
import type { Settings } from "../protocol/settings";
import { disk } from "./disk";
import { readLines, TOO_LONG } from "./lines";
import type { Tuning } from "./runtime";
import { freshState } from "./shell/state";

const Request = z.object({ command: z.string() });

function commandIn(line: string | typeof TOO_LONG): string | undefined {
  try {
    return line === TOO_LONG ? undefined : Request.parse(JSON.parse(line)).command;
  } catch {
    return undefined;
  }
}

/** Resolves to the exit code, which is 0 whatever the verdicts. */
export async function check(command: string, settings: Settings, { onlyPrograms }: Tuning): Promise<number> {
  const context = { policy: { ...settings.policy, onlyPrograms }, shell: freshState(settings.cwd, settings.env), disk };
  const print = (result: object): void => void process.stdout.write(`${JSON.stringify(result)}\n`);
  const printVerdict = (line: string): void => {
    const { verdict, reasons, suggest } = judge(line, context);
    print({
      verdict,
      reasons: reasons.map(({ part, verdict, why, rule }) => ({ part, verdict, why, rule: rule?.pattern })),
      suggest,
    });
  };
  if (command !== "-") return (printVerdict(command), 0);

  let [count, exitCode] = [0, 0];
  await readLines(process.stdin, (line) => {
    count++;
    const next = commandIn(line);
    if (next !== undefined) return printVerdict(next);
    // It gets a line all the same, so that those after it stay in step.
    const why =
      line === TOO_LONG ? "it is over the limit of 16 MiB" : 'it is not a JSON object with a "command" string';
    print({ verdict: "deny", reasons: [{ part: "", verdict: "deny", why }], suggest: [] });
    process.stderr.write(`bash-mcp: --check: entry ${count} of the input: ${why}\n`);
    if (line !== TOO_LONG) exitCode = 2;
  });
  return exitCode;
}
