// The verdict on an action of a line that leaves the sandbox. What a sandboxed command could have prepared is not trusted.
import { posix } from "node:path";
import { type Action, type CommandAction, folderOf, onlyReads } from "../action";
import type { Context, SandboxVariable, SandboxView } from "../context";
import { namedPaths } from "../named-paths";
import { type PathResolver, under } from "../path-resolver";
import { findRepository } from "../programs/git";
import type { Concern } from "../rules/concerns";
import { type ActionVerdict, Decider } from "../rules/decide";
import { isHarmlessVariable, steersShell } from "../known-paths";
import type { Areas } from "./areas";
import { changesRepository, runsHook } from "./git-lines";
import { type OutsideNeed, outsideNeeds } from "./outside-needs";

const MAX_VALUE_SHOWN = 500;
const TAKEN_ALONG = "would run outside the sandbox too, with the rest of its line";

export class OutsideDecider {
  private readonly decider: Decider;

  constructor(
    context: Context,
    private readonly sandbox: SandboxView,
    private readonly areas: Areas,
    private readonly resolver: PathResolver,
  ) {
    this.decider = new Decider(context.settings, resolver);
  }

  /** Why this action takes its line out of the sandbox, if it does. */
  whyLeaves(action: Action): string | undefined {
    const rule = this.decider.outsideRuleFor(action);
    return rule ? `the rule "${rule.pattern}" runs it outside` : this.needsOf(action)[0]?.why;
  }

  hasOutsideRule(action: Action): boolean {
    return this.decider.outsideRuleFor(action) !== undefined;
  }

  decide(action: Action): ActionVerdict | undefined {
    const decided = this.decider.decide(action);
    if (!decided || decided.verdict === "deny") return decided;
    const hasOutsideRule = decided.rule?.verdict === "outside";
    const fromRepository = action.kind === "command" ? this.whyRepositoryAsks(action, hasOutsideRule) : undefined;
    if (fromRepository) return { verdict: "ask", why: fromRepository, by: "guard" };
    const isTakenAlong = !this.sandbox.outside && !hasOutsideRule && !onlyReads(action) && !this.needsOf(action).length;
    if (decided.verdict === "ask")
      return decided.by === "unlisted" && isTakenAlong
        ? { ...decided, why: TAKEN_ALONG, by: "guard", isGeneral: true }
        : decided;
    const why = hasOutsideRule ? undefined : this.whyAllowIsNotEnough(action);
    return why ? { verdict: "ask", why, by: "guard" } : decided;
  }

  private needsOf(action: Action): OutsideNeed[] {
    return outsideNeeds(action, this.sandbox, this.areas, this.resolver);
  }

  /** For an action that is a read or has an `allow` rule. */
  private whyAllowIsNotEnough(action: Action): string | undefined {
    const needs = this.needsOf(action);
    // A workspace's settings can hide any path with no acceptance, so hiding must never be a way out.
    if (needs.some(({ kind }) => kind === "hidden") || this.searchesHidden(action))
      return "could read what the sandbox hides";
    if (onlyReads(action)) return undefined;
    if ((!needs.length && !changesRepository(action)) || this.runsWritableProgram(action))
      return `is allowed only inside the sandbox${this.sandbox.outside ? "" : `, and ${TAKEN_ALONG}`}`;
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

  /** A repository's hooks and configuration run programs, and `gh` runs git. An `outside` rule covers the user's own. */
  private whyRepositoryAsks(command: CommandAction, hasOutsideRule: boolean): string | undefined {
    const { name, args, usage, variables } = command;
    const { resolver } = this;
    if (name !== "gh" && !(name === "git" && usage.subcommand)) return undefined;
    const folder = folderOf(command);
    const redirected =
      args.some(({ text }) => /^--(git-dir|bare)(=|$)/.test(text)) ||
      variables.some((variable) => /^GIT_(COMMON_)?DIR$/.test(variable.name));
    const found = folder === undefined ? undefined : findRepository(folder, resolver);
    // A push to a repository on the disk runs that one's hooks.
    const isWritableRepository = (real: string): boolean =>
      this.areas.inWritableArea(real) && ["HEAD", ".git"].some((name) => resolver.kind(`${real}/${name}`));
    const hasWritableRemote =
      /^(push|pull|fetch)$/.test(usage.subcommand?.name ?? "") &&
      namedPaths(command, resolver).some(({ real }) => [real, `${real}.git`].some(isWritableRepository));
    if (
      redirected ||
      hasWritableRemote ||
      folder === undefined ||
      (found?.bare && this.areas.inWritableArea(found.path))
    )
      return "uses a repository that the sandbox does not protect, whose hooks and configuration could run anything";
    const repository = found && this.areas.inWritableArea(found.path) && this.sandbox.repository?.(found.path);
    if (!repository) return undefined;

    const unprotected = repository.unprotectedCode();
    if (unprotected) return `could run ${unprotected}, which a sandboxed command may have written`;
    if (hasOutsideRule) return undefined;
    const hook = repository.hooks().find((path) => runsHook(command, posix.basename(path)));
    if (hook) return `runs the hook ${resolver.describe(hook)}, and so code that a sandboxed command may have changed`;
    const setting = repository.settingWithWritablePath();
    return setting && `uses git's setting ${setting}, which names a path that sandboxed commands can write to`;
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
