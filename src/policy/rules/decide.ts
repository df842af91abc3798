// The verdict on one action: our own folders and BASH_MCP_ALLOW, then rules, then bans, then reads, then `unlisted`.
import type { Policy, Reason, Rule, Verdict } from "../../protocol/verdict";
import { type Action, type Command, folderOf, type Obstacle, type Opening } from "../action";
import { brief } from "../arg";
import { type Places, under } from "../places";
import { type Ban, banOn, namesTop, programOf } from "./bans";
import { type Parsed, RuleBook } from "./book";
import { type Concern, concernsOf, isStream, pathConcerns } from "./concerns";
import { align, matchesWrite, namesPath, spellsOut } from "./cover";
import { extendsPattern } from "./pattern";
import { refuses } from "./refuse";

export type Decision = Omit<Reason, "part" | "range">;

export const STRICTNESS: Record<Verdict, number> = { allow: 0, ask: 1, deny: 2 };

/** Why a command is not known to only read. */
export function doubtAbout({ usage, transparent }: Command): string | undefined {
  if (transparent) return undefined;
  const written = usage.paths.find((use) => (use.access === "write" || use.access === "remove") && !isStream(use));
  return usage.doubt ?? (written && `writes to ${brief(written.text)}`);
}

export class Decider {
  private readonly book: RuleBook;

  constructor(
    private readonly policy: Policy,
    private readonly places: Places,
  ) {
    this.book = new RuleBook(policy.rules, places);
  }

  /** Nothing, for an action that has no verdict of its own. */
  decide(action: Action): Decision | undefined {
    const decision =
      action.kind === "command"
        ? this.command(action)
        : action.kind === "file"
          ? this.file(action)
          : this.obstacle(action);
    if (!action.refusalsOnly) return decision;
    const refused = decision?.by === "ban" || decision?.by === "rule";
    return refused && decision?.verdict !== "allow" ? decision : undefined;
  }

  /** The verdict where no rule decides, raised to `ask` if `cautious`. */
  unlisted(why: string, by: "unlisted" | "guard" = "unlisted", cautious = false): Decision {
    const { unlisted } = this.policy;
    if (unlisted !== "allow") return { verdict: unlisted, why, by };
    return cautious
      ? { verdict: "ask", why, by: "guard" }
      : { verdict: "allow", why: "is not banned, and no rule refuses it", by: "unlisted" };
  }

  private obstacle({ kind, why, cwd }: Obstacle): Decision {
    const { policy } = this;
    if (kind === "unlisted") return this.unlisted(why);
    if (policy.onlyPrograms)
      return { verdict: "deny", why: `${why}, so it cannot be held to BASH_MCP_ALLOW`, by: "guard" };
    const refusing = policy.bans.length > 0 || this.book.refusesAnything(cwd);
    return this.unlisted(why, "guard", refusing || kind === "limit" || (kind === "syntax" && policy.defaultBans));
  }

  private file({ target, writes, cwd }: Opening): Decision | undefined {
    const use = { arg: target, text: target.text, access: writes ? "write" : "read" } as const;
    if (!target.unknown && isStream(use)) return undefined;
    const concerns = pathConcerns(use, cwd, this.places);
    const ours = concerns.find(({ kind }) => kind === "ours");
    if (ours) return { verdict: "deny", why: ours.why, by: "guard" };
    const rules = writes ? this.book.forWrites(cwd) : [];
    if (target.unknown || concerns[0]?.kind === "unknown") {
      const why = `${writes ? "writes to" : "reads"} ${brief(target.source)}, which cannot be known beforehand`;
      return this.unlisted(
        why,
        "guard",
        rules.some(({ rule }) => rule.verdict !== "allow"),
      );
    }
    if (!writes)
      return concerns[0]
        ? this.unlisted(concerns[0].why, "guard")
        : { verdict: "allow", why: "only reads", by: "read" };

    const real = this.places.resolve(under(cwd ?? "/", target.text));
    const matching = rules.filter(({ rule, pattern }) => {
      if (pattern.kind !== "write" || !matchesWrite(pattern.path, real, rule.verdict !== "allow", this.places))
        return false;
      const spelt = (concern: Concern): boolean =>
        "real" in concern && namesPath(pattern.path, { ...concern, cwd: this.places.root }, this.places);
      return rule.verdict !== "allow" || concerns.every(spelt);
    });
    const why =
      concerns[0]?.why.replace(/^(names|may write to)/, "writes to") ?? `writes to ${brief(this.places.shown(real))}`;
    return byRules(matching) ?? this.unlisted(why, concerns.length ? "guard" : "unlisted");
  }

  private command(command: Command): Decision | undefined {
    const { policy, places } = this;
    const { name, transparent, refusalsOnly } = command;
    if (name && policy.onlyPrograms && !policy.onlyPrograms.includes(name) && !refusalsOnly) {
      return { verdict: "deny", why: `"${name}" is not in BASH_MCP_ALLOW`, by: "guard" };
    }
    const ban = banOn(command, policy, places);
    const concerns = transparent ? [] : concernsOf(command, places);
    const ours = concerns.find(({ kind }) => kind === "ours");
    if (ours && !ban?.target) return { verdict: "deny", why: ours.why, by: "guard" };

    const { matching, possible, uncovered } = this.match(command, concerns, ban);
    const ruled = byRules(matching);
    if (ruled && ruled.verdict !== "allow") return ruled;
    if (ours && ruled) return { verdict: "deny", why: ours.why, by: "guard" };
    if (ban && !ruled && (!uncovered || ban.target))
      return { verdict: ban.verdict, why: ban.why, by: "ban", lift: ban.lift };
    if (possible) {
      const why = `has an unknown word, so the ${possible.verdict} rule "${possible.pattern}" may match`;
      return { ...this.unlisted(why, "guard", true), rule: possible };
    }
    if (ruled || (transparent && !ban)) return transparent ? undefined : ruled;
    const doubt = doubtAbout(command);
    const concern = uncovered ?? concerns[0];
    if (concern) return this.unlisted(concern.why, "guard", Boolean(ban));
    return doubt ? this.unlisted(doubt) : { verdict: "allow", why: "only reads", by: "read" };
  }

  /** The rules that match, one that an unknown word could make refuse, and what kept an `allow` from matching. */
  private match(
    command: Command,
    concerns: Concern[],
    ban: Ban | undefined,
  ): { matching: Parsed[]; possible?: Rule | undefined; uncovered?: Concern | undefined } {
    const matching: Parsed[] = [];
    const possible: Parsed[] = [];
    let uncovered: Concern | undefined;
    for (const parsed of this.book.forCommand(command, folderOf(command))) {
      const { rule, pattern } = parsed;
      // A refusal that cannot be read could have meant anything.
      if (pattern.kind === "broken" && rule.verdict !== "allow") possible.push(parsed);
      if (pattern.kind !== "command") continue;
      if (ban && rule.verdict !== "deny") {
        const spelt =
          !ban.target ||
          (namesTop(ban.target.source) &&
            pattern.words.some((word) => word.length === 1 && word[0] === ban.target?.text));
        if (programOf(pattern) !== command.name || !spelt) continue;
      }
      if (rule.verdict !== "allow") {
        const match = refuses(pattern, command);
        if (match !== "no") (match === "yes" ? matching : possible).push(parsed);
        continue;
      }
      const alignment = align(pattern, command);
      if (!alignment) continue;
      const left = concerns.find((concern) => !spellsOut(pattern, alignment, concern, this.places));
      if (left) uncovered ??= left;
      else matching.push(parsed);
    }
    return { matching, possible: possible[0]?.rule, uncovered };
  }
}

function byRules(matching: Parsed[]): Decision | undefined {
  const having = (verdict: Verdict): Parsed[] => matching.filter(({ rule }) => rule.verdict === verdict);
  const allows = having("allow");
  const asks = having("ask").filter((ask) => !allows.some((allow) => extendsPattern(allow.pattern, ask.pattern)));
  const rule = (having("deny")[0] ?? asks[0] ?? allows[0])?.rule;
  return rule && { verdict: rule.verdict, why: `matches the ${rule.verdict} rule "${rule.pattern}"`, by: "rule", rule };
}
