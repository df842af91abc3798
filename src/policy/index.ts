// The policy: a line and the rules in, a verdict out. It does no I/O, and never throws.
import { posix } from "node:path";
import { foldCase } from "../files/path-names";
import type { Judgement, Reason } from "../protocol/verdict";
import type { Settings } from "../settings/table";
import { commandAction, type Action } from "./action";
import { literal, type Arg } from "./arg";
import type { Context } from "./context";
import { conclude, type Findings } from "./judgement";
import { PathResolver } from "./path-resolver";
import { isShell, readShellCall } from "./programs/shells";
import { liftsDefaultBan } from "./rules/bans";
import { parsePattern } from "./rules/pattern";
import { Areas } from "./sandbox/areas";
import { AT_AGENTS_REQUEST } from "./sandbox/line";
import { parseLine } from "./syntax/parse";
import { TooComplex, withTimeLimit, type LinePart } from "./syntax/tree";
import { anyEnd, initialState } from "./walk/state";
import { LineWalker } from "./walk/walk";
import { likelyText, type StandardInput } from "./walk/walker";

export type { AccessRequest, Context, Disk, RepositoryView, SandboxVariable, SandboxView, ShellView } from "./context";
export { AGENT_FOLDERS, CREDENTIAL_STORES, grantsTrust, isWorkspaceFile, PROTECTED_NAMES } from "./known-paths";
export { isSystemPath, type Areas } from "./sandbox/areas";
export { isHarmlessGitSetting } from "./sandbox/git-settings";
export { accessOf, isHidden, isOutOfSight, PATH_REASONS, PathTable } from "./sandbox/path-table";
export { readablePaths, rowsFromSettings, rowsOf, type PathRow } from "./sandbox/path-table";
export { entryOfTmp, namesInTmp } from "./sandbox/tmp-names";
export { judgeUndo, readableUnasked } from "./undo-verdict";

const MAX_LENGTH = 1 << 20;
const NO_INPUT: StandardInput = { kind: "none" };

/** Judges every command of a line. `stdin` is judged too where it feeds a shell. */
export function judge(line: string, context: Context, stdin?: string): Judgement {
  const resolver = new PathResolver(context);
  const input: StandardInput = stdin === undefined ? NO_INPUT : { kind: "text", text: stdin };
  return concludeSafely({ ...walkLine(line, context, resolver, input), stdin }, context, resolver);
}

/** Judges text typed into a job. Nothing is known of what reads it, so it is never a read and no `allow` covers it. */
export function judgeInput(input: string, jobCommand: string, context: Context): Judgement {
  const resolver = new PathResolver(context);
  const line = whole(input);
  const why = "is typed into a running job";
  const typed: Action = { kind: "unlisted", why, part: line, cwd: context.shell.cwd, refusalsOnly: false };
  const findings: Findings = { line, actions: [typed], forkBombs: [], changesShell: false, isJobInput: true };
  if (walkLine(jobCommand, context, resolver).actions.some(startsShell)) {
    const { actions, forkBombs } = walkLine(input.replace(/\r\n?/g, "\n"), context, resolver);
    const held = (action: Action): Action => ({
      ...action,
      refusalsOnly: !context.settings.onlyPrograms && !/^(limit|unknown|evaluation)$/.test(action.kind),
    });
    findings.actions = [typed, ...actions.map(held)];
    findings.forkBombs = forkBombs;
  }
  return concludeSafely(findings, context, resolver);
}

/** Judges a call to a hosted script's tool as the command `FILE TOOL`: by the user's rules, else as unlisted. */
export function judgeScriptCall(fileBaseName: string, tool: string, settings: Settings): Judgement {
  const cwd = settings.workspace[0] ?? "/";
  const context: Context = {
    settings: { ...settings, workspace: [cwd], defaultBans: false, bans: [], onlyPrograms: undefined },
    shell: { cwd, variables: new Map(), functions: new Set(), options: new Set() },
    disk: { kind: () => undefined, readLink: () => undefined, list: () => [] },
  };
  const line = whole(`${fileBaseName} ${tool}`);
  const call = commandAction(
    { part: line, cwd, refusalsOnly: false },
    { name: foldCase(fileBaseName), args: [literal(fileBaseName), literal(tool)] },
  );
  call.usage.whyNotRead = "is a script's tool that no rule covers";
  const findings = { line, actions: [call], forkBombs: [], changesShell: false, runsOutsideSandbox: true };
  return concludeSafely(findings, context, new PathResolver(context));
}

/** The absolute paths that the words of a line may name, programs given by a path included. They need not exist. */
export function filesNamedBy(line: string, context: Context): string[] {
  const named = walkLine(line, context, new PathResolver(context)).actions.flatMap((action) => {
    const words = action.kind === "command" ? action.args : action.kind === "file" ? [action.use.arg] : [];
    const isPath = (word: Arg, i: number): boolean =>
      !word.unknown && (action.kind === "file" || i > 0 || word.text.includes("/"));
    return words.filter(isPath).map(({ text }) => posix.resolve(action.cwd ?? context.shell.cwd, text));
  });
  return [...new Set(named)];
}

/** What the sandbox's notes need to name the `access` for a path. */
export function areasOf(context: Context): Areas {
  return new Areas(context, new PathResolver(context));
}

/** Why a rule's pattern cannot be understood, if it cannot. */
export function patternProblem(pattern: string): string | undefined {
  const parsed = parsePattern(pattern);
  return parsed.kind === "broken" ? parsed.problem : undefined;
}

/** Whether an `allow` or `ask` rule with this pattern would lift a default ban. */
export function liftsBan(pattern: string): boolean {
  const parsed = parsePattern(pattern);
  return parsed.kind === "command" && liftsDefaultBan(parsed);
}

function whole(text: string): LinePart {
  return { text, range: [0, text.length] };
}

function walkLine(text: string, { shell }: Context, resolver: PathResolver, input = NO_INPUT): Findings {
  const walk = new LineWalker(shell, resolver);
  const line = whole(text);
  try {
    if (text.length > MAX_LENGTH) throw new TooComplex("is too long");
    if (text.includes("\0")) throw new TooComplex("holds a NUL character");
    const scope = { input, refusalsOnly: false, variables: [], depth: 0 };
    const start = initialState(shell);
    const ends = withTimeLimit(text + (likelyText(input) ?? ""), () => walk.walk(parseLine(text), start, scope));
    const { folders, changes } = anyEnd(ends) ?? start;
    const sessionChanges = folders.some((folder) => folder !== shell.cwd) ? ["the cd", ...changes] : changes;
    const { actions, forkBombs, changesShell, inheritedVariables } = walk;
    return { line, actions, forkBombs, changesShell, sessionChanges, inheritedVariables };
  } catch (error) {
    const limit: Action = { kind: "limit", why: whyNotJudged(error), part: line, cwd: undefined, refusalsOnly: false };
    return { line, actions: [...walk.actions, limit], forkBombs: walk.forkBombs, changesShell: true };
  }
}

function concludeSafely(findings: Findings, context: Context, resolver: PathResolver): Judgement {
  try {
    return withTimeLimit(findings.line.text, () => conclude(findings, context, resolver));
  } catch (error) {
    const { line } = findings;
    const verdict = context.settings.unlisted === "deny" || context.settings.onlyPrograms ? "deny" : "ask";
    const reason: Reason = { part: line.text, range: line.range, verdict, why: whyNotJudged(error), by: "guard" };
    const judgement: Judgement = { verdict, reasons: [reason], suggest: [], readOnly: false, changesShell: true };
    if (context.settings.unlisted !== "sandbox" || !context.sandbox) return judgement;
    if (context.sandbox.outside) return { ...judgement, leavesSandbox: AT_AGENTS_REQUEST };
    return { ...judgement, sandbox: true };
  }
}

function whyNotJudged(error: unknown): string {
  const cause = error instanceof TooComplex ? error.message : `is not understood (${String(error)})`;
  return `cannot be judged, as it ${cause}`;
}

/** Whether a job's command leaves a shell reading the terminal. One that cannot be known may. */
function startsShell(action: Action): boolean {
  if (action.kind !== "command") return action.kind === "unknown" || action.kind === "limit";
  const args = action.args.slice(1);
  if (isShell(action.name))
    return readShellCall(args).from.kind === "input" || args.some(({ text }) => /^-\w*i/.test(text));
  return (
    /^(su|sudo|script|tmux|screen|chroot)$/.test(action.name) ||
    (/^(poetry|pipenv|nix|hatch)$/.test(action.name) && args[0]?.text === "shell")
  );
}
