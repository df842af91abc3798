// The verdict on an action of a line that leaves the sandbox. What a sandboxed command could have prepared is not trusted.
import { type Action, type CommandAction, folderOf, onlyReads } from "../action";
import type { Context, SandboxVariable } from "../context";
import { namedPaths } from "../named-paths";
import { type PathResolver, under } from "../path-resolver";
import { findRepository } from "../programs/git";
import type { Concern } from "../rules/concerns";
import { type ActionVerdict, Decider } from "../rules/decide";
import { isHarmlessVariable, steersShell } from "../known-paths";
import type { Areas } from "./areas";
import { type OutsideNeed, outsideNeeds } from "./outside-needs";

const MAX_VALUE_SHOWN = 500;

export class OutsideDecider {
  private readonly decider: Decider;

  constructor(
    context: Context,
    private readonly areas: Areas,
    private readonly resolver: PathResolver,
  ) {
    this.decider = new Decider(context.settings, resolver);
  }

  /** Why this action takes its line out of the sandbox, if it does. */
  whyLeaves(action: Action): string | undefined {
    const rule = this.decider.outsideRuleFor(action);
    return rule
      ? `the rule "${rule.pattern}" runs it outside`
      : outsideNeeds(action, this.areas, this.resolver)[0]?.why;
  }

  hasOutsideRule(action: Action): boolean {
    return this.decider.outsideRuleFor(action) !== undefined;
  }

  decide(action: Action): ActionVerdict | undefined {
    const decided = this.decider.decide(action);
    if (!decided || decided.verdict === "deny") return decided;
    const question = action.kind === "command" ? this.questionAboutRepository(action) : undefined;
    // A question that a rule or `unlisted` would ask anyway must still warn of a repository that a command could have made.
    if (question && (decided.verdict === "allow" || question.untrustedRepository)) return question;
    if (decided.verdict === "ask") return decided;
    const why = decided.rule?.verdict === "outside" ? undefined : this.whyAllowIsNotEnough(action);
    return why ? { verdict: "ask", why, by: "guard" } : decided;
  }

  /** For an action that is a read or has an `allow` rule. */
  private whyAllowIsNotEnough(action: Action): string | undefined {
    const needs = outsideNeeds(action, this.areas, this.resolver);
    // A workspace's settings can hide any path with no acceptance, so hiding must never be a way out.
    if (needs.some(({ kind }) => kind === "hidden") || this.searchesHidden(action))
      return "could read what the sandbox hides";
    if (onlyReads(action)) return undefined;
    if (!needs.length || this.runsWritableProgram(action)) return "is allowed only inside the sandbox";
    const concerns = needs.flatMap(concernOf);
    return this.decider.allowSpellsOut(action, concerns) ? undefined : "writes to a path that its rule does not name";
  }

  private searchesHidden(action: Action): boolean {
    if (action.kind !== "command" || !/^([ef]?grep|rg|diff|find|fd|fdfind|tree|cp)$/.test(action.name)) return false;
    const named = namedPaths(action, this.resolver).filter(({ use }) => use.access === "read");
    const searchesHere = !named.length && !action.hasInput;
    const folders = searchesHere ? [this.resolver.resolve(action.cwd ?? "/")] : named.map(({ real }) => real);
    return folders.some((folder) => this.areas.holdsHidden(folder));
  }

  /** `./docker` is not the program that the table means. */
  private runsWritableProgram(action: Action): boolean {
    const program = action.kind === "command" ? (action.args[0]?.text ?? "") : "";
    return program.includes("/") && this.areas.inWritableArea(this.resolver.resolve(under(action.cwd ?? "/", program)));
  }

  /** A repository's hooks and configuration run programs, and `gh` runs git. */
  private questionAboutRepository(command: CommandAction): ActionVerdict | undefined {
    const { name, args, usage, variables } = command;
    if (name !== "gh" && !(name === "git" && usage.subcommand)) return undefined;
    const folder = folderOf(command);
    const redirected =
      args.some(({ text }) => /^--(git-dir|bare)(=|$)/.test(text)) ||
      variables.some((variable) => /^GIT_(COMMON_)?DIR$/.test(variable.name));
    const repository = folder === undefined ? undefined : findRepository(folder, this.resolver);
    if (name === "gh" && !repository) return undefined;
    const dotGit = repository && !redirected && !repository.bare ? repository.path : undefined;
    if (dotGit && this.areas.isTrustedRepository(dotGit)) return undefined;
    const why =
      "uses a repository that the sandbox has not protected, whose hooks and configuration could run anything";
    return { verdict: "ask", why, by: "guard", untrustedRepository: dotGit };
  }
}

function concernOf({ kind, why, path }: OutsideNeed): Concern[] {
  return path ? [{ ...path, kind: kind === "write" ? "outside" : "trust", why }] : [];
}

/** The variables changed inside the sandbox that could change what this text does outside it. */
export function crossingVariables(changed: readonly SandboxVariable[], text: string): SandboxVariable[] {
  if (!changed.length) return [];
  const words = new Set(text.replaceAll("\\\n", "").match(/[A-Za-z_]\w*/g));
  return changed.filter(
    ({ name, exported }) =>
      // The policy follows the directory itself.
      !/^(PWD|OLDPWD)$/.test(name) && ((exported && !isHarmlessVariable(name)) || steersShell(name) || words.has(name)),
  );
}

export function describeCrossing({ name, value }: SandboxVariable): string {
  if (value === undefined) return `would run without ${name}, which was unset inside the sandbox`;
  const rest = value.length - MAX_VALUE_SHOWN;
  const shown = rest > 0 ? `${value.slice(0, MAX_VALUE_SHOWN)}… (${rest} more characters)` : value;
  return `would run with ${name}=${shown}, which was set inside the sandbox`;
}
