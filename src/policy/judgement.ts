// From the actions of a line to its judgement: the reasons to show, the rules to suggest, and what Undo must know.
import { isWithin } from "../files/path-names";
import { type Judgement, type Reason, withAllowRules } from "../protocol/verdict";
import { type Action, folderOf, onlyReads } from "./action";
import type { Context } from "./context";
import { decideLine, type Findings, type LineVerdict } from "./line-verdict";
import { describeUse, lostAt, namedPaths } from "./named-paths";
import type { PathResolver } from "./path-resolver";
import { destructiveEffect } from "./programs/effects";
import { STRICTNESS } from "./rules/decide";
import { patternFor } from "./rules/suggest";
import { Areas } from "./sandbox/areas";
import type { LinePart } from "./syntax/tree";

const MAX_REASONS = 50;
const MAX_SUGGESTIONS = 12;

export function conclude(findings: Findings, context: Context, resolver: PathResolver): Judgement {
  const { line, actions, forkBombs, changesShell, sessionChanges } = findings;
  const { policy } = context;
  const { verdicts, ...place } = decideLine(findings, context, resolver);
  const reasons = verdicts.map((verdict) => reasonFor(verdict, line, context, resolver));
  for (const part of policy.defaultBans ? forkBombs : []) {
    reasons.push({ ...located(part), verdict: "deny", why: "is a fork bomb", by: "ban", ban: "forkBomb" });
  }
  if (!reasons.length) reasons.push({ ...located(line), verdict: "allow", why: "runs no program", by: "read" });
  if (policy.doubt !== undefined && reasons.every(({ verdict }) => verdict !== "deny")) {
    reasons.push({ ...located(line), verdict: "ask", why: policy.doubt, by: "guard" });
  }

  const shown = distinct(reasons);
  const verdict = shown[0]?.verdict ?? "ask";
  const canBeSpared = verdict === "ask" && policy.doubt === undefined;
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
    syntaxError: !findings.isJobInput && actions.some(({ kind }) => kind === "syntax"),
  };
}

function allAllow(verdicts: Pick<Reason, "verdict">[]): boolean {
  return verdicts.every(({ verdict }) => verdict === "allow");
}

function located({ text, range }: LinePart): Pick<Reason, "part" | "range"> {
  return range ? { part: text, range } : { part: text };
}

function reasonFor(
  { action, outsidePath, ...verdict }: LineVerdict["verdicts"][number],
  line: LinePart,
  context: Context,
  resolver: PathResolver,
): Reason {
  delete verdict.untrustedRepository;
  const reason: Reason = { ...located(action?.part ?? line), ...verdict };
  const cwd = action && context.policy.windowFolders.length > 1 ? folderOf(action) : undefined;
  const folder = cwd && resolver.windowFolder(cwd);
  if (folder) reason.folder = folder;
  if (reason.verdict !== "ask") return reason;

  const folderToAdd = outsidePath && new Areas(context, resolver).folderToAdd(outsidePath);
  if (folderToAdd) reason.folderToAdd = folderToAdd;
  if (action?.kind !== "command") return reason;
  const files = namedPaths(action, resolver).filter(({ use, real }) => use.arg.found ?? resolver.isFile(real));
  const effect = destructiveEffect(
    action,
    (use) => files.some((file) => file.use === use),
    (use) => describeUse(use, action, resolver),
  );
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
    if (!kept.some(same) && kept.push(reason) === MAX_REASONS) break;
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
  if (context.policy.unlisted !== "ask" || findings.isJobInput || findings.runsOutsideSandbox) return false;
  const turnedOn: Context = { ...context, policy: { ...context.policy, unlisted: "sandbox" }, sandbox: {} };
  return allAllow(decideLine(findings, turnedOn, resolver).verdicts);
}

/** A pattern for each action that is asked about, if together they allow the whole line. Wide ones are tried first. */
function suggestions(asked: Action[], findings: Findings, context: Context, resolver: PathResolver): string[] {
  for (const width of ["wide", "exact"] as const) {
    const patterns = new Set<string>();
    for (const action of asked) {
      const pattern = patternFor(action, width, resolver);
      if (pattern === undefined || patterns.add(pattern).size > MAX_SUGGESTIONS) return [];
    }
    const policy = withAllowRules(context.policy, [...patterns]);
    if (allAllow(decideLine(findings, { ...context, policy }, resolver).verdicts)) return [...patterns];
  }
  return [];
}
