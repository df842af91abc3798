// Judges a command with all that the policy needs from the rest of the server.
import type { SecretSources } from "../../output";
import { judge, type ShellView } from "../../policy";
import type { Judgement } from "../../protocol/verdict";
import { withPermissions } from "../../settings/merge";
import type { Settings } from "../../settings/table";
import type { Side } from "../../shell/session-state";
import type { Runtime } from "../runtime";
import type { Approved, JudgingContext, Plan } from "./plan";
import type { AskingCommand } from "./questions";

/** A command whose turn has come, and that is not yet allowed or refused. */
export interface Undecided extends AskingCommand {
  runtime: Runtime;
  plan: Plan;
  /** For its reply. */
  notes: string[];
  /** The variables set inside the sandbox that the user has been shown with this command, and has allowed. */
  approvedVariables: string[];
}

export interface Judged extends Approved {
  /** Why the sandbox does not work, though it is turned on. */
  sandboxProblem?: string;
}

/** Where masking looks for secrets: the command's text, and the directory, folders and variables that it can read. */
export function secretSources(plan: Plan, { line, settings }: Omit<Approved, "judgement">): [string, SecretSources] {
  const { workspace, unlisted, hidden } = settings;
  const sources = { cwd: plan.cwd, folders: workspace, variables: plan.shell?.variables };
  const text = plan.kind === "input" || plan.detail === undefined ? line : `${line}\n${plan.detail}`;
  return [text, unlisted === "sandbox" ? { ...sources, hidden } : sources];
}

/**
 * Without `withUndo`, what Undo could not bring back is not looked up. That never leads to a denial. `isApproved` says
 * that the user has allowed the line, so that it is about to run.
 */
export async function judgeCommand(
  undecided: Undecided,
  line: string,
  settings: Settings,
  { withUndo = true, isApproved = false } = {},
): Promise<Judged> {
  const { runtime, plan, notes, approvedVariables } = undecided;
  runtime.mask.learnForCommand(...secretSources(plan, { line, settings }));
  const { disk, viewWith, safePath, problem } = await runtime.sandbox.prepare(plan, settings, notes);
  const changedVariables = plan.changedVariables?.filter(({ name }) => !approvedVariables.includes(name));
  const context = { settings, disk, sandbox: viewWith && { ...viewWith(), changedVariables }, safePath };
  const judgement = plan.judge(line, context);
  const judged = { line, settings, judgement, sandboxProblem: problem };

  const paths = judgement.removedOrOverwritten ?? [];
  const isUnasked = judgement.verdict === "allow" && !!judgement.sandbox;
  const mayNeedWarning = judgement.verdict === "ask" && (!isApproved || paths.length > 0 || judgement.sandbox);
  const mayWrite = !judgement.readOnly || plan.access?.some(({ kind }) => kind === "write");
  if (!withUndo || plan.kind !== "command" || !mayWrite || !(isUnasked || mayNeedWarning)) return judged;

  // The verdict and the snapshot belong together: what could not be copied is read-only, or is asked about.
  const takesSnapshot = isUnasked || isApproved;
  const { workspace: folders } = withPermissions(settings, (takesSnapshot && judgement.needs) || []);
  const request = { id: undecided.id, paths, folders, takesSnapshot };
  const coverage = settings.undo ? await runtime.supervisor.undo?.undoCoverage(request) : undefined;
  if (coverage && judgement.sandbox) await runtime.sandbox.takeCoverage(coverage);
  const undo = { uncovered: coverage?.uncovered ?? paths, noSnapshot: !!coverage?.noSnapshot };
  const sandbox = viewWith && { ...viewWith(coverage), changedVariables };
  const isAsBefore = undo.uncovered.length === 0 && !undo.noSnapshot && sandbox?.paths === context.sandbox?.paths;
  return {
    ...judged,
    coverage,
    hasSnapshot: takesSnapshot && coverage && !coverage.noSnapshot,
    judgement: !judgement.sandbox || isAsBefore ? judgement : plan.judge(line, { ...context, sandbox, undo }),
  };
}

/** Judges a line in the state of the shell that would run it. With the sandbox on, that depends on the line's place. */
export function judgeInShell(
  line: string,
  { safePath, ...context }: JudgingContext,
  shellOn: (side: Side) => ShellView,
  stdin?: string,
): Judgement {
  const judgeIn = (shell: ShellView): Judgement => judge(line, { ...context, shell }, stdin);
  if (safePath === undefined) return judgeIn(shellOn("outside"));
  const inside = judgeIn(withUsersHome(shellOn("inside"), context));
  if (!inside.leavesSandbox) return inside;

  // A line that runs outside unasked gets the safe PATH. One that the user approves gets the session's.
  const outside = shellOn("outside");
  const unasked = judgeIn({ ...outside, variables: new Map(outside.variables).set("PATH", safePath) });
  if (unasked.verdict === "allow") return unasked;
  const asked = judgeIn(outside);
  return asked.verdict === "allow" ? unasked : asked;
}

/** On macOS, HOME inside names the private home. A line that writes `~` means the user's all the same. */
function withUsersHome(shell: ShellView, { sandbox }: JudgingContext): ShellView {
  const home = sandbox?.paths?.home;
  const isPrivate = home && home.replacement === shell.variables.get("HOME");
  return isPrivate ? { ...shell, variables: new Map(shell.variables).set("HOME", home.path) } : shell;
}
