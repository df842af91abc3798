// --check: verdicts, with nothing run.
import * as z from "zod";
import { disk } from "../files/disk";
import { attempt } from "../files/errors";
import { parseJson } from "../files/whole-files";
import { judge, type Context } from "../policy";
import type { Judgement } from "../protocol/verdict";
import type { Settings } from "../settings/table";
import { freshState } from "../shell/state";
import { Estimate } from "../undo/estimate";
import { openStandardInput, readLines } from "./input";

const Request = z.object({ command: z.string() });

/** In the sandbox, a line asks if it would lose what Undo cannot bring back. */
function judgeWithUndo(line: string, context: Context, estimate: Estimate): Judgement {
  const judgement = judge(line, context);
  const named = (judgement.sandbox && judgement.removedOrOverwritten) || [];
  const uncovered =
    (context.settings.undo && named.length > 0 && attempt(() => estimate.coverage(named).uncovered)) || named;
  return uncovered.length ? judge(line, { ...context, undo: { uncovered } }) : judgement;
}

/** Resolves to the exit code, which is 0 whatever the verdicts. */
export async function check(command: string, settings: Settings): Promise<number> {
  // The sandbox is taken to work, since nothing is started.
  const context = { settings, shell: freshState(settings.cwd, settings), disk, sandbox: {} };
  const estimate = new Estimate(settings);
  const print = (result: object): void => void process.stdout.write(`${JSON.stringify(result)}\n`);
  const printVerdict = (line: string): void => {
    const { verdict, reasons, suggest, sandbox } = judgeWithUndo(line, context, estimate);
    print({
      verdict,
      reasons: reasons.map(({ part, verdict, why, rule }) => ({ part, verdict, why, rule: rule?.pattern })),
      suggest,
      sandbox,
    });
  };
  if (command !== "-") {
    printVerdict(command);
    return 0;
  }

  let [count, exitCode] = [0, 0];
  await readLines(openStandardInput(), (line) => {
    count++;
    const isTooLong = typeof line !== "string";
    const next = isTooLong ? undefined : Request.safeParse(parseJson(line)).data?.command;
    if (next !== undefined) return printVerdict(next);
    // It gets a line all the same, so that those after it stay in step.
    const why = isTooLong ? "it is over the limit of 16 MiB" : 'it is not a JSON object with a "command" string';
    print({ verdict: "deny", reasons: [{ part: "", verdict: "deny", why }], suggest: [] });
    process.stderr.write(`bash-mcp: --check: entry ${count} of the input: ${why}\n`);
    if (!isTooLong) exitCode = 2;
  });
  return exitCode;
}
