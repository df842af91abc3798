// Where a line runs, and the verdict on each of its actions there.
import type { Action } from "./action";
import type { Context, SandboxView } from "./context";
import type { PathResolver } from "./path-resolver";
import { type ActionVerdict, Decider } from "./rules/decide";
import { Areas } from "./sandbox/areas";
import { InsideDecider } from "./sandbox/inside";
import { crossingVariables, describeCrossing, OutsideDecider } from "./sandbox/outside";
import type { LinePart } from "./syntax/tree";

/** With more than this, the later ones are shown by the next question. */
const MAX_VARIABLES_SHOWN = 30;

/** What the walk found in a line. */
export interface Findings {
  line: LinePart;
  /** The text given to its standard input. */
  stdin?: string | undefined;
  actions: Action[];
  forkBombs: LinePart[];
  changesShell: boolean;
  sessionChanges?: readonly string[];
  /** The text is typed into a job, whose place is settled already. */
  isJobInput?: boolean;
  /** It is a call to a hosted script, which the sandbox never holds. */
  runsOutsideSandbox?: boolean;
}

export interface LineVerdict {
  /** One with no action is about the whole line. */
  verdicts: (ActionVerdict & { action?: Action })[];
  sandbox?: true;
  leavesSandbox?: string;
  shownVariables?: string[];
}

export function decideLine(findings: Findings, context: Context, resolver: PathResolver): LineVerdict {
  const sandbox = context.policy.unlisted === "sandbox" ? context.sandbox : undefined;
  if (sandbox) return decideWithSandbox(findings, context, sandbox, resolver);
  return { verdicts: decideEach(findings.actions, new Decider(context.policy, resolver)) };
}

function decideEach(actions: Action[], decider: Pick<Decider, "decide">): LineVerdict["verdicts"] {
  return actions.flatMap((action) => {
    const verdict = decider.decide(action);
    return verdict ? [{ ...verdict, action }] : [];
  });
}

function decideWithSandbox(
  { line, stdin, actions, isJobInput }: Findings,
  context: Context,
  sandbox: SandboxView,
  resolver: PathResolver,
): LineVerdict {
  const areas = new Areas(context, resolver);
  const outside = new OutsideDecider(context, areas, resolver);
  if (isJobInput && sandbox.outside)
    return { verdicts: decideEach(actions, outside), leavesSandbox: "the job runs outside the sandbox" };

  const known = isJobInput ? undefined : actions.map((action) => outside.whyLeaves(action)).find(Boolean);
  const leavesSandbox = known ?? (sandbox.outside ? "the agent asked to run it outside" : undefined);
  if (!leavesSandbox)
    return { verdicts: decideEach(actions, new InsideDecider(context, areas, resolver)), sandbox: true };

  const verdicts = decideEach(actions, outside);
  if (sandbox.outside && !actions.some((action) => outside.hasOutsideRule(action)))
    verdicts.push({ verdict: "ask", why: "would run outside the sandbox, at the agent's request", by: "guard" });
  const text = `${line.text}\n${stdin ?? ""}\n${actions.map(({ part }) => (part.range ? "" : part.text)).join("\n")}`;
  const crossing = crossingVariables(sandbox.changedVariables ?? [], text).slice(0, MAX_VARIABLES_SHOWN);
  if (!crossing.length) return { verdicts, leavesSandbox };
  // They come first, so that no limit on the number of reasons can drop one.
  const questions = crossing.map((one): ActionVerdict => ({ verdict: "ask", why: describeCrossing(one), by: "guard" }));
  return { verdicts: [...questions, ...verdicts], leavesSandbox, shownVariables: crossing.map(({ name }) => name) };
}
