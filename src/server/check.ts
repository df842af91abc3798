// --check: verdicts, with nothing run.
import * as z from "zod";
import { disk } from "../files/disk";
import { attempt } from "../files/errors";
import { parseJson } from "../files/whole-files";
import { judge, type SandboxView } from "../policy";
import type { Coverage } from "../protocol/undo";
import type { Judgement } from "../protocol/verdict";
import type { Settings } from "../settings/table";
import { Launcher } from "../shell/launcher";
import { freshState } from "../shell/state";
import { Estimate } from "../undo/estimate";
import { secretsOf } from "./commands/secrets";
import { openStandardInput, readLines } from "./input";

const Request = z.object({ command: z.string() });

/** What the policy is told of the sandbox, given what Undo leaves out. It is taken to work, since nothing is started. */
async function viewOfSandbox(
  settings: Settings,
  env: Record<string, string>,
): Promise<(coverage?: Coverage) => SandboxView> {
  if (settings.unlisted !== "sandbox") return () => ({});
  const { Sandbox } = await import("../sandbox");
  const sandbox = new Sandbox({ launcher: new Launcher(), holdsSecret: () => false }, settings);
  await sandbox.look(settings, settings.cwd);
  const { withheld } = secretsOf(env, settings);
  return (coverage) => ({ ...sandbox.view({ settings, env, coverage }), withheld });
}

/** Resolves to the exit code, which is 0 whatever the verdicts. */
export async function check(command: string, settings: Settings): Promise<number> {
  const shell = freshState(settings.cwd, settings);
  const viewWith = await viewOfSandbox(settings, shell.env);
  const context = { settings, shell, disk, sandbox: viewWith() };
  const estimate = new Estimate(settings);
  /** In the sandbox, a line asks if it would lose what Undo cannot bring back. */
  const judgeWithUndo = (line: string): Judgement => {
    const judgement = judge(line, context);
    const named = (judgement.sandbox && judgement.removedOrOverwritten) || [];
    const coverage = settings.undo && named.length > 0 ? attempt(() => estimate.coverage(named)) : undefined;
    const undo = { uncovered: coverage?.uncovered ?? named, noSnapshot: false };
    return undo.uncovered.length ? judge(line, { ...context, sandbox: viewWith(coverage), undo }) : judgement;
  };
  const print = (result: object): void => void process.stdout.write(`${JSON.stringify(result)}\n`);
  const printVerdict = (line: string): void => {
    const { verdict, reasons, suggest, sandbox } = judgeWithUndo(line);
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
