// Judges a line in the state of the shell that would run it. With the sandbox on, that depends on the line's place.
import { judge, type ShellView } from "../../policy";
import type { Judgement } from "../../protocol/verdict";
import type { Side } from "../../shell/session-state";
import type { JudgingContext } from "./plan";

export function judgeInShell(
  line: string,
  { safePath, ...context }: JudgingContext,
  shellOn: (side: Side) => ShellView,
  stdin?: string,
): Judgement {
  const judgeIn = (shell: ShellView): Judgement => judge(line, { ...context, shell }, stdin);
  if (safePath === undefined) return judgeIn(shellOn("outside"));
  const inside = judgeIn(shellOn("inside"));
  if (!inside.leavesSandbox) return inside;

  // A line that runs outside unasked gets the safe PATH. One that the user approves gets the session's.
  const outside = shellOn("outside");
  const unasked = judgeIn({ ...outside, variables: new Map(outside.variables).set("PATH", safePath) });
  if (unasked.verdict === "allow") return unasked;
  const asked = judgeIn(outside);
  return asked.verdict === "allow" ? unasked : asked;
}
