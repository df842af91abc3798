// From the actions of a line to its judgement: where it runs, the verdict on each action there, the reasons to show, the
// rules to suggest, and what Undo must know.
import { isWithin } from "../files/path-names";
import type { Judgement, Permission, Reason } from "../protocol/verdict";
import { withPermissions } from "../settings/merge";
import type { Settings } from "../settings/table";
import { folderOf, onlyReads, type Action } from "./action";
import type { Context, SandboxView } from "./context";
import { lostAt, namedPaths } from "./named-paths";
import type { PathResolver } from "./path-resolver";
import { destructiveEffect } from "./programs/effects";
import { Decider, STRICTNESS, type ActionVerdict } from "./rules/decide";
import { patternFor } from "./rules/suggest";
import { Areas } from "./sandbox/areas";
import { InsideDecider } from "./sandbox/inside";
import { crossingVariables, describeCrossing, OutsideDecider } from "./sandbox/outside";
import type { LinePart } from "./syntax/tree";

const MAX_REASONS = 50;
const MAX_SUGGESTIONS = 12;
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

/** One with no action is about the whole line. */
type PartVerdict = ActionVerdict & { action?: Action };

interface LineVerdict {
  verdicts: PartVerdict[];
  sandbox?: true;
  leavesSandbox?: string;
  shownVariables?: string[];
}

export function conclude(findings: Findings, context: Context, resolver: PathResolver): Judgement {
  const { line, actions, forkBombs, changesShell, sessionChanges } = findings;
  const { settings } = context;
  const { verdicts, ...place } = decideLine(findings, context, resolver);
  const reasons = verdicts.map((verdict) => reasonFor(verdict, line, context, resolver));
  for (const part of settings.defaultBans ? forkBombs : []) {
    reasons.push({ ...located(part), verdict: "deny", why: "is a fork bomb", by: "ban", ban: "forkBomb" });
  }
  if (!reasons.length) reasons.push({ ...located(line), verdict: "allow", why: "runs no program", by: "read" });
  if (reasons.every(({ verdict }) => verdict !== "deny")) {
    reasons.push(...rulesProblemVerdicts(settings).map((one) => ({ ...located(line), ...one })));
  }

  const shown = distinct(reasons);
  const verdict = shown[0]?.verdict ?? "ask";
  const canBeSpared = verdict === "ask" && settings.rulesProblem === undefined;
  const asked = verdicts.flatMap((one) => (one.verdict === "ask" && one.action) || []);
  return {
    verdict,
    reasons: shown,
    suggest: canBeSpared && !findings.isJobInput ? suggestions(asked, findings, context, resolver) : [],
    readOnly: actions.every(onlyReads),
    changesShell,
    sessionChanges,
    ...place,
    untrustedRepositories: verdicts.flatMap(({ untrustedRepository }) => untrustedRepository ?? []),
    ...(canBeSpared && sandboxWouldAllow(findings, context, resolver) && { sandboxWouldAllow: true }),
    ...namedFiles(actions, resolver),
    pushes: actions.some(
      (one) => one.kind === "command" && one.name === "git" && one.usage.subcommand?.name === "push",
    ),
    writesGit: actions.some((one) => one.kind === "command" && one.name === "git" && !onlyReads(one)),
    syntaxError: !findings.isJobInput && actions.some(({ kind }) => kind === "syntax"),
  };
}

/** While a rule may be missing, nothing is allowed unasked. */
export function rulesProblemVerdicts({ rulesProblem }: Settings): ActionVerdict[] {
  if (rulesProblem === undefined) return [];
  return [{ verdict: "ask", why: `a rule may be missing until this is mended: ${rulesProblem}`, by: "guard" }];
}

/** Whether the line would run unasked in this other context. */
function wouldAllow(findings: Findings, context: Context, resolver: PathResolver): boolean {
  return decideLine(findings, context, resolver).verdicts.every(({ verdict }) => verdict === "allow");
}

function located({ text, range }: LinePart): Pick<Reason, "part" | "range"> {
  return { part: text, range };
}

function reasonFor(decided: PartVerdict, line: LinePart, context: Context, resolver: PathResolver): Reason {
  const { action, outsidePath, ...verdict } = decided;
  delete verdict.untrustedRepository;
  const reason: Reason = { ...located(action?.part ?? line), ...verdict };
  const cwd = action && context.settings.windowFolders.length > 1 ? folderOf(action) : undefined;
  const folder = cwd && resolver.windowFolder(cwd);
  if (folder) reason.folder = folder;
  if (reason.verdict !== "ask") return reason;

  const folderToAdd = outsidePath && new Areas(context, resolver).folderToAdd(outsidePath);
  if (folderToAdd) reason.settledBy = { kind: "folder", value: folderToAdd };
  const effect = action?.kind === "command" && destructiveEffect(action, resolver);
  if (effect) reason.why = reason.by === "unlisted" ? effect : `${effect}, and ${reason.why}`;
  return reason;
}

/** Strictest first. Among those that allow, reads come last, since they say least about why the line ran. */
export function distinct(reasons: Reason[]): Reason[] {
  if (reasons.length === 1) return reasons;
  const rank = ({ verdict, by }: Reason): number => STRICTNESS[verdict] * 2 + Number(by !== "read");
  const kept: Reason[] = [];
  for (const reason of reasons.sort((a, b) => rank(b) - rank(a))) {
    const same = ({ part, why, range }: Reason): boolean =>
      range?.[0] === reason.range?.[0] && why === reason.why && part === reason.part;
    if (!kept.some(same)) kept.push(reason);
    if (kept.length === MAX_REASONS) break;
  }
  return kept;
}

function namedFiles(actions: Action[], resolver: PathResolver): Pick<Judgement, "removedOrOverwritten" | "tmpPaths"> {
  const paths = actions.flatMap((action) => namedPaths(action, resolver));
  const temporary = paths.filter(
    ({ use, written }) => !use.arg.unknown && isWithin(written, "/tmp") && written !== "/tmp",
  );
  return {
    removedOrOverwritten: [...new Set(paths.flatMap((path) => lostAt(path, resolver)))],
    tmpPaths: [...new Set(temporary.filter(({ real }) => resolver.isTemporary(real)).map(({ written }) => written))],
  };
}

function sandboxWouldAllow(findings: Findings, context: Context, resolver: PathResolver): boolean {
  if (context.settings.unlisted !== "ask" || findings.isJobInput || findings.runsOutsideSandbox) return false;
  const turnedOn: Context = { ...context, settings: { ...context.settings, unlisted: "sandbox" }, sandbox: {} };
  return wouldAllow(findings, turnedOn, resolver);
}

/** A pattern for each action that is asked about, if together they allow the whole line. Wide ones are tried first. */
function suggestions(asked: Action[], findings: Findings, context: Context, resolver: PathResolver): string[] {
  for (const width of ["wide", "exact"] as const) {
    const patterns = new Set<string>();
    for (const action of asked) {
      const pattern = patternFor(action, width, resolver);
      if (pattern === undefined) return [];
      patterns.add(pattern);
      if (patterns.size > MAX_SUGGESTIONS) return [];
    }
    const rules = [...patterns].map((value): Permission => ({ kind: "rule", value }));
    const settings = withPermissions(context.settings, rules);
    if (wouldAllow(findings, { ...context, settings }, resolver)) return [...patterns];
  }
  return [];
}

function decideLine(findings: Findings, context: Context, resolver: PathResolver): LineVerdict {
  const sandbox = context.settings.unlisted === "sandbox" ? context.sandbox : undefined;
  if (sandbox) return decideWithSandbox(findings, context, sandbox, resolver);
  return { verdicts: decideEach(findings.actions, new Decider(context.settings, resolver)) };
}

function decideEach(actions: Action[], decider: Pick<Decider, "decide">): PartVerdict[] {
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
  // A part inside `eval` can name a variable that the line's own text spells in pieces.
  const text = [line.text, stdin, ...actions.map(({ part }) => part.text)].join("\n");
  const crossing = crossingVariables(sandbox.changedVariables ?? [], text).slice(0, MAX_VARIABLES_SHOWN);
  if (!crossing.length) return { verdicts, leavesSandbox };
  // They come first, so that no limit on the number of reasons can drop one.
  const questions = crossing.map((one): ActionVerdict => ({ verdict: "ask", why: describeCrossing(one), by: "guard" }));
  return { verdicts: [...questions, ...verdicts], leavesSandbox, shownVariables: crossing.map(({ name }) => name) };
}
