import type { Judgement, Policy } from "../protocol/verdict";
import type { Context } from "./context";

export type { Context, Disk, ShellView } from "./context";

function unlisted(part: string, policy: Policy): Judgement {
  const verdict = policy.doubt && policy.unlisted === "allow" ? "ask" : policy.unlisted;
  const reasons = [{ part, verdict, why: "no rule covers it", by: "unlisted" as const }];
  return { verdict, reasons, suggest: [], readOnly: false, changesShell: true };
}
export function judge(line: string, context: Context, stdin?: string): Judgement {
  return unlisted(stdin === undefined ? line : `${line}\n${stdin}`, context.policy);
}
export function judgeInput(input: string, jobCommand: string, context: Context): Judgement {
  return unlisted(input || jobCommand, context.policy);
}
export function judgeScriptCall(fileBaseName: string, tool: string, policy: Policy): Judgement {
  return unlisted(`${fileBaseName} ${tool}`, policy);
}
export function patternProblem(pattern: string): string | undefined {
  return pattern.trim() ? undefined : "it is empty";
}
export function liftsBan(pattern: string): boolean {
  return pattern.trim() !== "";
}
