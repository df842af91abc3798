// From the actions of a line to its judgement: where it runs, the verdict on each action there, the reasons to show, the
// rules to suggest, and what Undo must know.
import type { Judgement, Permission, Reason } from "../protocol/verdict";
import { withPermissions } from "../settings/merge";
import { folderOf, onlyReads, type Action, type CommandAction } from "./action";
import type { Context } from "./context";
import { lostAt, namedPaths } from "./named-paths";
import type { PathResolver } from "./path-resolver";
import { destructiveEffect, ordinaryEffect } from "./programs/effects";
import { NOT_A_READ } from "./programs/program";
import { decideEach, Decider, STRICTNESS, type ActionVerdict, type PartVerdict } from "./rules/decide";
import { patternFor } from "./rules/suggest";
import { Areas } from "./sandbox/areas";
import { decideWithSandbox, type LineVerdict } from "./sandbox/line";
import { tmpNamesOf } from "./sandbox/tmp-names";
import type { LinePart } from "./syntax/tree";

const MAX_REASONS = 50;
const MAX_SUGGESTIONS = 12;

/** What the walk found in a line. */
export interface Findings {
  line: LinePart;
  /** The text given to its standard input. */
  stdin?: string | undefined;
  actions: Action[];
  forkBombs: LinePart[];
  changesShell: boolean;
  sessionChanges?: readonly string[];
  inheritedVariables?: ReadonlySet<string>;
  /** The text is typed into a job, whose place is settled already. */
  isJobInput?: boolean;
  /** It is a call to a hosted script, which the sandbox never holds. */
  runsOutsideSandbox?: boolean;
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
    reasons.push(...verdictsOnEveryLine(context).map((one) => ({ ...located(line), ...one })));
  }

  const shown = distinct(reasons);
  const verdict = shown[0]?.verdict ?? "ask";
  const canBeSpared = verdict === "ask" && verdictsOnEveryLine(context).length === 0;
  const asked = verdicts.flatMap((one) => (one.verdict === "ask" && one.action) || []);
  const named = actions.map((action) => ({ action, paths: namedPaths(action, resolver) }));
  return {
    verdict,
    reasons: shown,
    suggest: [],
    ...(canBeSpared && !findings.isJobInput && suggestions(asked, findings, context, resolver)),
    readOnly: actions.every(onlyReads),
    changesShell,
    sessionChanges,
    ...place,
    ...(canBeSpared && sandboxWouldAllow(findings, context, resolver) && { sandboxWouldAllow: true }),
    removedOrOverwritten: [...new Set(named.flatMap(({ paths }) => paths.flatMap((path) => lostAt(path, resolver))))],
    ...((place.sandbox || place.leavesSandbox) && {
      inTmp: tmpNamesOf([line.text, findings.stdin ?? ""], named, context, resolver),
    }),
    pushes: actions.some(
      (one) => one.kind === "command" && one.name === "git" && one.usage.subcommand?.name === "push",
    ),
    writesGit: actions.some((one) => one.kind === "command" && one.name === "git" && !onlyReads(one)),
    syntaxError: !findings.isJobInput && actions.some(({ kind }) => kind === "syntax"),
  };
}

/** While a rule may be missing, or a protected file may hold a command's code, nothing is allowed unasked. */
export function verdictsOnEveryLine({ settings: { rulesProblem }, sandbox }: Context): ActionVerdict[] {
  const whys = [rulesProblem && `a rule may be missing until this is mended: ${rulesProblem}`, sandbox?.whyAllAsk];
  return whys.flatMap((why) => (why ? { verdict: "ask", why, by: "guard" } : []));
}

/** Whether the line would run unasked in this other context. */
function wouldAllow(findings: Findings, context: Context, resolver: PathResolver): boolean {
  return decideLine(findings, context, resolver).verdicts.every(({ verdict }) => verdict === "allow");
}

function located({ text, range }: LinePart): Pick<Reason, "part" | "range"> {
  return { part: text, range };
}

function reasonFor(decided: PartVerdict, line: LinePart, context: Context, resolver: PathResolver): Reason {
  const { action, outsidePath, part = action?.part ?? line, ...verdict } = decided;
  delete verdict.needs;
  delete verdict.opens;
  const reason: Reason = { ...located(part), ...verdict };
  const cwd = action && context.settings.windowFolders.length > 1 ? folderOf(action) : undefined;
  const folder = cwd && resolver.windowFolder(cwd);
  if (folder) reason.folder = folder;
  if (reason.verdict !== "ask") return reason;

  const folderToAdd = outsidePath && new Areas(context, resolver).folderToAdd(outsidePath);
  if (folderToAdd) reason.settledBy = [{ kind: "folder", value: folderToAdd }];
  return action?.kind === "command" ? withEffect(reason, action, resolver, outsidePath) : reason;
}

/** A question says what is at stake, where that is known, and not only that no rule covers the command. */
function withEffect(
  { isGeneral, ...reason }: Reason,
  command: CommandAction,
  resolver: PathResolver,
  outsidePath?: string,
): Reason {
  const isUncovered = reason.by === "unlisted" && command.usage.whyNotRead === NOT_A_READ;
  const effect = destructiveEffect(command, resolver);
  const ordinary = !effect && isUncovered && ordinaryEffect(command, resolver);
  if (ordinary) return { ...reason, why: ordinary, isOrdinary: true };
  if (!effect) return isGeneral || isUncovered ? { ...reason, isGeneral: true } : reason;
  const namesThatPath =
    outsidePath && command.usage.paths.length === 1 && effect.includes(resolver.describe(outsidePath));
  const why =
    reason.by === "unlisted" ? effect : `${effect}, ${namesThatPath ? "outside the workspace" : `and ${reason.why}`}`;
  return { ...reason, why, ...(reason.caution && { caution: `It ${effect}. ${reason.caution}` }) };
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

function sandboxWouldAllow(findings: Findings, context: Context, resolver: PathResolver): boolean {
  if (context.settings.unlisted !== "ask" || findings.isJobInput || findings.runsOutsideSandbox) return false;
  const turnedOn: Context = { ...context, settings: { ...context.settings, unlisted: "sandbox" }, sandbox: {} };
  return wouldAllow(findings, turnedOn, resolver);
}

/** A pattern for each action that is asked about, if together they allow the whole line. Wide ones are tried first. */
function suggestions(
  asked: Action[],
  findings: Findings,
  context: Context,
  resolver: PathResolver,
): Pick<Judgement, "suggest" | "suggestsOutside"> | undefined {
  // Only an `outside` rule covers a hook. It would also take a line outside that runs inside now.
  const leavesByItself = (): boolean =>
    asked.every((action) => action.kind === "command" && /^(git|gh)$/.test(action.name)) &&
    asked.every(
      (action) => decideLine({ ...findings, actions: [action] }, withoutRequest(context), resolver).leavesSandbox,
    );
  for (const kind of ["rule", "outsideRule"] as const) {
    if (kind === "outsideRule" && !leavesByItself()) return undefined;
    for (const width of ["wide", "exact"] as const) {
      const patterns = new Set<string>();
      for (const action of asked) {
        const pattern = patternFor(action, width, resolver);
        if (pattern === undefined) return undefined;
        patterns.add(pattern);
        if (patterns.size > MAX_SUGGESTIONS) return undefined;
      }
      const rules = [...patterns].map((value): Permission => ({ kind, value }));
      if (wouldAllow(findings, { ...context, settings: withPermissions(context.settings, rules) }, resolver))
        return { suggest: [...patterns], suggestsOutside: kind === "outsideRule" };
    }
  }
  return undefined;
}

function withoutRequest(context: Context): Context {
  return { ...context, sandbox: context.sandbox && { ...context.sandbox, outside: false } };
}

function decideLine(findings: Findings, context: Context, resolver: PathResolver): LineVerdict {
  const sandbox = context.settings.unlisted === "sandbox" ? context.sandbox : undefined;
  if (sandbox) return decideWithSandbox(findings, context, sandbox, resolver);
  return { verdicts: decideEach(findings.actions, new Decider(context.settings, resolver)) };
}
