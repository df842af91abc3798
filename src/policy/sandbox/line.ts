// Where a line runs while the sandbox is on, the verdict on each of its actions there, and what it must be given.
import { posix } from "node:path";
import { isWithin } from "../../files/path-names";
import type { Judgement } from "../../protocol/verdict";
import { onlyReads, type Action, type CommandAction } from "../action";
import type { Context, SandboxView } from "../context";
import { namedPaths } from "../named-paths";
import type { PathResolver } from "../path-resolver";
import { decideEach, type ActionVerdict, type PartVerdict } from "../rules/decide";
import type { LinePart } from "../syntax/tree";
import { accessVerdict, variableVerdict } from "./access";
import { Areas } from "./areas";
import { erasesDatabase } from "./databases";
import { changesRepository, changesWholeTree, repositoryOf, runsHook } from "./git-lines";
import { InsideDecider } from "./inside";
import { crossingVariables, describeCrossing, OutsideDecider } from "./outside";

/** With more than this, the later ones are shown by the next question. */
const MAX_VARIABLES_SHOWN = 30;
export const AT_AGENTS_REQUEST = "the agent asks for that";

interface WalkedLine {
  line: LinePart;
  stdin?: string | undefined;
  actions: Action[];
  inheritedVariables?: ReadonlySet<string>;
  isJobInput?: boolean;
}

type PlaceFacts =
  | "sandbox"
  | "leavesSandbox"
  | "shownVariables"
  | "needs"
  | "opens"
  | "newFolders"
  | "gitLine"
  | "checksOut"
  | "findsProcesses"
  | "erasesDatabase";
export type LineVerdict = { verdicts: PartVerdict[] } & Pick<Judgement, PlaceFacts>;

export function decideWithSandbox(
  walked: WalkedLine,
  context: Context,
  sandbox: SandboxView,
  resolver: PathResolver,
): LineVerdict {
  const { line, stdin, actions, isJobInput } = walked;
  const areas = new Areas(context, resolver);
  const outside = new OutsideDecider(context, sandbox, areas, resolver);
  if (isJobInput && sandbox.outside) return { verdicts: decideEach(actions, outside), leavesSandbox: "the job does" };

  const known = isJobInput ? undefined : actions.map((action) => outside.whyLeaves(action)).find(Boolean);
  const leavesSandbox = known ?? (sandbox.outside ? AT_AGENTS_REQUEST : undefined);
  if (!leavesSandbox) return decideInside(walked, context, areas, resolver);

  const verdicts = decideEach(actions, outside);
  if (sandbox.outside && !actions.some((action) => outside.hasOutsideRule(action)))
    verdicts.push({
      verdict: "ask",
      why: "would run outside the sandbox, at the agent's request",
      by: "guard",
      isGeneral: true,
    });
  // A part inside `eval` can name a variable that the line's own text spells in pieces.
  const text = [line.text, stdin, ...actions.map(({ part }) => part.text)].join("\n");
  const crossing = crossingVariables(sandbox.changedVariables ?? [], text).slice(0, MAX_VARIABLES_SHOWN);
  if (!crossing.length) return { verdicts, leavesSandbox };
  // They come first, so that no limit on the number of reasons can drop one.
  const questions = crossing.map((one): ActionVerdict => ({ verdict: "ask", why: describeCrossing(one), by: "guard" }));
  return { verdicts: [...questions, ...verdicts], leavesSandbox, shownVariables: crossing.map(({ name }) => name) };
}

function decideInside(walked: WalkedLine, context: Context, areas: Areas, resolver: PathResolver): LineVerdict {
  const { line, stdin, actions, inheritedVariables, isJobInput } = walked;
  const { access = [], withheld = [] } = context.sandbox ?? {};
  const text = `${line.text}\n${stdin ?? ""}`;
  const ofActions = decideEach(actions, new InsideDecider(context, areas, resolver, text));
  // A job keeps the limits that it started with, so there is nothing to ask for.
  if (isJobInput) return { verdicts: ofActions.filter(({ settledBy }) => !settledBy), sandbox: true };

  const commands = actions.filter((action) => action.kind === "command");
  const printed = commands.flatMap(({ name, args }) => (name === "printenv" ? args.map(({ text }) => text) : []));
  const used = withheld.filter((name) => inheritedVariables?.has(name) || printed.includes(name));
  const verdicts: PartVerdict[] = [
    ...access.flatMap((request) => {
      const verdict = accessVerdict(request, context, areas, resolver);
      return verdict ? { ...verdict, part: { text: request.text, range: undefined } } : [];
    }),
    ...used.map(variableVerdict),
    ...askIfSharedWithOthers(ofActions),
  ];

  const needs = verdicts.flatMap((one) => one.needs ?? one.settledBy ?? []);
  const given = [...context.settings.folders, ...needs.flatMap(({ kind, value }) => (kind === "folder" ? value : []))];
  const missing = given.filter((folder) => !resolver.kind(resolver.resolve(folder)));
  const isWanted = (folder: string): boolean =>
    access.some(({ kind, value }) => kind === "write" && isWithin(resolver.resolve(value), folder)) ||
    actions.some((one) => namedPaths(one, resolver).some(({ use, real }) => use.isNewFolder && real === folder));
  const runsNoHook = (command: CommandAction): boolean => {
    const hooks = repositoryOf(command, context.sandbox, resolver)?.hooks();
    return !hooks?.some((hook) => runsHook(command, posix.basename(hook)));
  };
  const isGitAlone = (): boolean =>
    actions.every((one) => (one.kind === "command" && changesRepository(one) ? runsNoHook(one) : onlyReads(one)));
  const checkouts = commands.filter(changesWholeTree).map(({ usage }) => usage.subcommand?.name);
  return {
    verdicts,
    sandbox: true,
    needs,
    opens: verdicts.flatMap(({ opens }) => opens ?? []),
    newFolders: missing.filter(isWanted),
    gitLine: actions.some(changesRepository) ? (isGitAlone() ? "alone" : "mixed") : undefined,
    checksOut: checkouts.includes("stash") ? "withStash" : checkouts.length > 0 ? "withoutStash" : undefined,
    erasesDatabase: ofActions.some(({ action, by }) => by !== "rule" && action && erasesDatabase(action, text)),
    findsProcesses: commands.some(({ name }) => /^(pgrep|pkill|pidof|killall|lsof|fuser)$/.test(name)),
  };
}

/** A rule that names a path lets its own command write there. The whole line would get that, so the rest must only read. */
function askIfSharedWithOthers(verdicts: PartVerdict[]): PartVerdict[] {
  const isGiven = ({ needs, opens }: PartVerdict): boolean =>
    !!opens?.length || !!needs?.some(({ kind }) => kind === "folder");
  if (verdicts.every((one) => isGiven(one) || !one.action || onlyReads(one.action))) return verdicts;
  const why = "writes to a path that the other programs in its line could then change too";
  return verdicts.map((one) =>
    one.verdict === "allow" && isGiven(one) ? { ...one, verdict: "ask", why, by: "guard", rule: undefined } : one,
  );
}
