// From the actions of a line to its judgement.
import type { Judgement, Policy, Reason, Rule } from "../protocol/verdict";
import { type Action, folderOf } from "./action";
import type { Places } from "./places";
import { isStream } from "./rules/concerns";
import { Decider, doubtAbout, STRICTNESS } from "./rules/decide";
import { patternFor } from "./rules/suggest";
import { isHarmlessVariable } from "./sensitive";
import type { Part } from "./syntax/tree";

const MAX_REASONS = 50;
const MAX_SUGGESTIONS = 12;

export interface Findings {
  line: Part;
  actions: Action[];
  forkBombs: Part[];
  changesShell: boolean;
}

export function conclude(findings: Findings, policy: Policy, places: Places): Judgement {
  const { line, actions, forkBombs, changesShell } = findings;
  const decider = new Decider(policy, places);
  const reasons: Reason[] = [];
  const asked: Action[] = [];
  for (const action of actions) {
    const decision = decider.decide(action);
    const cwd = policy.windowFolders.length > 1 ? folderOf(action) : undefined;
    const folder = cwd && places.windowFolder(cwd);
    if (decision) reasons.push({ ...located(action.part), ...decision, ...(folder && { folder }) });
    if (decision?.verdict === "ask") asked.push(action);
  }
  for (const part of policy.defaultBans ? forkBombs : []) {
    reasons.push({ ...located(part), verdict: "deny", why: "is a fork bomb", by: "ban" });
  }
  if (!reasons.length) reasons.push({ ...located(line), verdict: "allow", why: "runs no program", by: "read" });
  if (policy.doubt !== undefined && reasons.every(({ verdict }) => verdict === "allow")) {
    reasons.push({ ...located(line), verdict: "ask", why: policy.doubt, by: "guard" });
  }

  const shown = distinct(reasons);
  const verdict = shown[0]?.verdict ?? "ask";
  const suggest = verdict === "ask" && policy.doubt === undefined ? suggestions(asked, actions, policy, places) : [];
  return { verdict, reasons: shown, suggest, readOnly: actions.every(onlyReads), changesShell };
}

function located({ text, range }: Part): Pick<Reason, "part" | "range"> {
  return range ? { part: text, range } : { part: text };
}

/** Strictest first, and among those that allow, reads last: they say least about why the line ran. */
function distinct(reasons: Reason[]): Reason[] {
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

function onlyReads(action: Action): boolean {
  if (action.kind === "file")
    return !action.writes || (!action.target.unknown && isStream({ text: action.target.text, access: "write" }));
  if (action.kind !== "command") return false;
  const { name, args, usage, variables, transparent } = action;
  const known = args.every(
    (arg) => !arg.unknown || usage.anyWords || (arg.unknown !== "words" && usage.texts.has(arg)),
  );
  // On a terminal, nohup writes nohup.out.
  if (transparent) return name !== "nohup";
  return known && !doubtAbout(action) && variables.every((variable) => isHarmlessVariable(variable.name));
}

/** A pattern for each action that is asked about, if together they allow the whole line. */
function suggestions(asked: Action[], actions: Action[], policy: Policy, places: Places): string[] {
  const patterns = new Set<string>();
  for (const action of asked) {
    const pattern = patternFor(action, places);
    if (pattern === undefined || patterns.add(pattern).size > MAX_SUGGESTIONS) return [];
  }
  const added = [...patterns].map((pattern): Rule => ({ pattern, verdict: "allow", origin: "chat" }));
  const decider = new Decider({ ...policy, rules: [...policy.rules, ...added] }, places);
  return actions.every((action) => (decider.decide(action)?.verdict ?? "allow") === "allow") ? [...patterns] : [];
}
