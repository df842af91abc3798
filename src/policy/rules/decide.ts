// The verdict on one action: our own folders and BASH_MCP_ALLOW, then rules, then bans, then reads, then `unlisted`.
import type { Permission, Reason, Rule, RuleVerdict, Verdict } from "../../protocol/verdict";
import type { Settings } from "../../settings/table";
import { folderOf, writtenFile, writtenName } from "../action";
import type { Action, CommandAction, FileAction, UnclearAction } from "../action";
import { shorten } from "../arg";
import { describeUse } from "../named-paths";
import { under, type PathResolver } from "../path-resolver";
import { isStream, isSurelyStream } from "../programs/program";
import type { LinePart } from "../syntax/tree";
import { banOn, canLift, type Ban } from "./bans";
import { concernsOf, outsidePathOf, pathConcerns, type Concern } from "./concerns";
import { align, matchesWrite, namesPath, spellsOut } from "./cover";
import { extendsPattern } from "./pattern";
import { refuses } from "./refuse";
import { isRefusal, RuleIndex, type ParsedRule } from "./rule-index";

export interface ActionVerdict extends Omit<Reason, "part" | "range"> {
  /** The path outside the workspace that caused the question. */
  outsidePath?: string | undefined;
  /** See `Judgement`. */
  needs?: Permission[] | undefined;
  opens?: string[] | undefined;
}

/** One with no action is about `part`, or else about the whole line. */
export type PartVerdict = ActionVerdict & { action?: Action; part?: LinePart };

export function decideEach(actions: Action[], decider: Pick<Decider, "decide">): PartVerdict[] {
  return actions.flatMap((action) => {
    const verdict = decider.decide(action);
    return verdict ? [{ ...verdict, action }] : [];
  });
}

export const STRICTNESS: Record<Verdict, number> = { allow: 0, ask: 1, deny: 2 };
const READ: ActionVerdict = { verdict: "allow", why: "only reads", by: "read" };

interface Matches {
  matching: ParsedRule[];
  /** A `deny` or `ask` rule that an unknown word could make match. */
  possible?: Rule | undefined;
  /** What kept an `allow` rule from covering the command, though its words matched. */
  uncovered?: Concern | undefined;
}

export class Decider {
  private readonly index: RuleIndex;
  private readonly inSandbox: boolean;

  /** In the sandbox, what is unlisted is allowed, and the programs that reach the network are not banned. */
  constructor(
    private readonly settings: Settings,
    private readonly resolver: PathResolver,
    { inSandbox = false } = {},
  ) {
    this.index = new RuleIndex(settings.rules, resolver);
    this.inSandbox = inSandbox;
  }

  /** Undefined for an action that has no verdict of its own, such as a plain wrapper. */
  decide(action: Action): ActionVerdict | undefined {
    const decision = this.decideByKind(action);
    if (!action.refusalsOnly) return decision;
    const refused = decision?.by === "ban" || decision?.by === "rule";
    return refused && decision?.verdict !== "allow" ? decision : undefined;
  }

  /** Whether an `allow` or `outside` rule matches the action and spells out all of these concerns. */
  allowSpellsOut(action: Action, concerns: Concern[]): boolean {
    return this.rulesMatching(action, concerns).some(({ rule }) => !isRefusal(rule));
  }

  /** The `outside` rule whose words match the action, whether or not it covers the rest. */
  outsideRuleFor(action: Action): Rule | undefined {
    if (!this.index.hasOutsideRules || (action.kind === "command" && action.transparent)) return undefined;
    return this.rulesMatching(action, []).find(({ rule }) => rule.verdict === "outside")?.rule;
  }

  private decideByKind(action: Action): ActionVerdict | undefined {
    if (action.kind === "command") return this.command(action);
    return action.kind === "file" ? this.file(action) : this.unclear(action);
  }

  private rulesMatching(action: Action, concerns: Concern[]): ParsedRule[] {
    if (action.kind === "file") return this.matchWrite(action, concerns);
    return action.kind === "command" ? this.matchCommand(action, concerns, undefined).matching : [];
  }

  /** The verdict where no rule decides. `atLeastAsk` is for what a ban or a refusing rule might apply to. */
  private unlisted(why: string, by: "unlisted" | "guard" = "unlisted", atLeastAsk = false): ActionVerdict {
    const { unlisted } = this.settings;
    if (!this.inSandbox && unlisted !== "allow") return { verdict: unlisted === "deny" ? "deny" : "ask", why, by };
    if (atLeastAsk) return { verdict: "ask", why, by: "guard" };
    const allowed = this.inSandbox ? "runs in the sandbox" : "is not banned, and no rule refuses it";
    return { verdict: "allow", why: allowed, by: "unlisted" };
  }

  private unlistedFor(concern: Concern, atLeastAsk = false): ActionVerdict {
    return { ...this.unlisted(concern.why, "guard", atLeastAsk), outsidePath: outsidePathOf(concern) };
  }

  private unclear({ kind, why, cwd }: UnclearAction): ActionVerdict {
    const { settings } = this;
    if (kind === "unlisted") return this.unlisted(why);
    if (settings.onlyPrograms)
      return { verdict: "deny", why: `${why}, so it cannot be checked against BASH_MCP_ALLOW`, by: "guard" };
    if (kind === "evaluation" && this.inSandbox) return this.unlisted(why);
    const refusing = settings.bans.length > 0 || this.index.refusesAnything(cwd);
    return this.unlisted(why, "guard", refusing || kind === "limit" || (kind === "syntax" && settings.defaultBans));
  }

  private file(action: FileAction): ActionVerdict | undefined {
    const { use, cwd } = action;
    const writes = use.access !== "read";
    if (isSurelyStream(use)) return undefined;
    const concerns = pathConcerns(use, cwd, this.resolver);
    const [concern] = concerns;
    if (concern?.kind === "ownFolder") return { verdict: "deny", why: concern.why, by: "guard" };
    if (use.arg.unknown || concern?.kind === "unknown") {
      const why = `${writes ? "writes to" : "reads"} ${shorten(use.arg.source)}, which cannot be known beforehand`;
      return this.unlisted(why, "guard", writes && this.index.forWrites(cwd).some(({ rule }) => isRefusal(rule)));
    }
    const ruled = byRules(this.matchWrite(action, concerns));
    if (ruled) return ruled;
    if (concern) return this.unlistedFor(concern);
    if (!writes) return READ;
    const real = this.resolver.resolve(under(cwd ?? "/", use.text));
    const verb = use.access === "overwrite" && this.resolver.isFile(real) ? "overwrites" : "writes to";
    return this.unlisted(`${verb} ${this.resolver.describe(real)}`);
  }

  private matchWrite({ use, cwd }: FileAction, concerns: Concern[]): ParsedRule[] {
    const { resolver } = this;
    if (use.access === "read" || use.arg.unknown || isStream(use)) return [];
    const real = resolver.resolve(under(cwd ?? "/", use.text));
    return this.index.forWrites(cwd).filter(({ rule, pattern }) => {
      if (pattern.kind !== "write" || !matchesWrite(pattern.path, real, isRefusal(rule), resolver)) return false;
      const isSpelledOut = (concern: Concern): boolean =>
        "use" in concern && namesPath(pattern.path, { ...concern, cwd: resolver.root }, resolver);
      return isRefusal(rule) || concerns.every(isSpelledOut);
    });
  }

  private command(command: CommandAction): ActionVerdict | undefined {
    const { settings, resolver } = this;
    const { transparent, refusalsOnly } = command;
    const name = writtenName(command);
    if (name && settings.onlyPrograms && !settings.onlyPrograms.includes(name) && !refusalsOnly) {
      return { verdict: "deny", why: `"${name}" is not in BASH_MCP_ALLOW`, by: "guard" };
    }
    const found = banOn(command, settings, resolver);
    const ban = this.inSandbox && found?.kind === "network" ? undefined : found;
    const concerns = transparent ? [] : concernsOf(command, resolver);
    const ownFolder = concerns.find(({ kind }) => kind === "ownFolder");
    if (ownFolder && !ban?.target) return { verdict: "deny", why: ownFolder.why, by: "guard" };

    const { matching, possible, uncovered } = this.matchCommand(command, concerns, ban);
    const ruled = byRules(matching);
    if (ruled && ruled.verdict !== "allow") return ruled;
    if (ownFolder && ruled) return { verdict: "deny", why: ownFolder.why, by: "guard" };
    if (ban && !ruled && (!uncovered || ban.target))
      return { verdict: ban.verdict, why: ban.why, by: "ban", ban: ban.kind, lift: ban.lift };
    if (possible) {
      const why = `has an unknown word, so the ${possible.verdict} rule "${possible.pattern}" may match`;
      return { ...this.unlisted(why, "guard", true), rule: possible };
    }
    if (transparent && (ruled || !ban)) return undefined;
    if (ruled) return ruled;
    const concern = uncovered ?? concerns[0];
    if (concern) return this.unlistedFor(concern, Boolean(ban));
    const written = writtenFile(command);
    const why = command.usage.whyNotRead ?? (written && `writes to ${describeUse(written, command, resolver)}`);
    return why ? this.unlisted(why) : READ;
  }

  private matchCommand(command: CommandAction, concerns: Concern[], ban: Ban | undefined): Matches {
    const matches: Matches = { matching: [] };
    for (const parsed of this.index.forCommand(command, folderOf(command))) {
      const { rule, pattern } = parsed;
      // A refusing rule that cannot be understood could have meant any command.
      if (pattern.kind === "broken" && isRefusal(rule)) matches.possible ??= rule;
      if (pattern.kind !== "command") continue;
      if (ban && rule.verdict !== "deny" && !canLift(pattern, ban, command)) continue;
      if (isRefusal(rule)) {
        const match = refuses(pattern, command);
        if (match === "yes") matches.matching.push(parsed);
        if (match === "maybe") matches.possible ??= rule;
        continue;
      }
      const alignment = align(pattern, command);
      if (!alignment) continue;
      const left = concerns.find((concern) => !spellsOut(pattern, alignment, concern, this.resolver));
      if (left) matches.uncovered ??= left;
      else matches.matching.push(parsed);
    }
    return matches;
  }
}

function byRules(matching: ParsedRule[]): ActionVerdict | undefined {
  const having = (verdict: RuleVerdict): ParsedRule[] => matching.filter(({ rule }) => rule.verdict === verdict);
  const allows = [...having("outside"), ...having("allow")];
  const asks = having("ask").filter((ask) => !allows.some((allow) => extendsPattern(allow.pattern, ask.pattern)));
  const rule = (having("deny")[0] ?? asks[0] ?? allows[0])?.rule;
  if (!rule) return undefined;
  const verdict = rule.verdict === "outside" ? "allow" : rule.verdict;
  return { verdict, why: `matches the ${rule.verdict} rule "${rule.pattern}"`, by: "rule", rule };
}
