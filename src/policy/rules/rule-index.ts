// The rules, indexed by the program that they name, so that a command is compared only with those that may match it.
import type { Rule } from "../../protocol/verdict";
import type { CommandAction } from "../action";
import { foldCase } from "../../files/path-names";
import type { PathResolver } from "../path-resolver";
import { programOf } from "./bans";
import { parsePattern, type RulePattern } from "./pattern";

export interface ParsedRule {
  rule: Rule;
  pattern: RulePattern;
}

/** Whether a rule holds a command back, as `deny` and `ask` do. */
export function isRefusal({ verdict }: Rule): boolean {
  return verdict === "deny" || verdict === "ask";
}

export class RuleIndex {
  readonly hasOutsideRules: boolean;
  private readonly parsed = new Map<Rule, ParsedRule>();
  /** Positions in `rules`. Under `undefined` are those that name no single program. */
  private readonly byProgram = new Map<string | undefined, number[]>();
  private readonly refusing: Rule[];

  constructor(
    private readonly rules: Rule[],
    private readonly resolver: PathResolver,
  ) {
    this.refusing = rules.filter(isRefusal);
    this.hasOutsideRules = rules.some(({ verdict }) => verdict === "outside");
    for (const [i, rule] of rules.entries()) {
      const program = this.keyOf(rule);
      const positions = this.byProgram.get(program) ?? [];
      this.byProgram.set(program, positions);
      positions.push(i);
    }
  }

  forCommand({ name, args, wrappers }: CommandAction, cwd: string | undefined): ParsedRule[] {
    return this.filedUnder([name, args[0]?.text, wrappers[0]?.text, "export", undefined], cwd);
  }

  forWrites(cwd: string | undefined): ParsedRule[] {
    return this.filedUnder([undefined], cwd).filter(({ pattern }) => pattern.kind === "write");
  }

  refusesAnything(cwd: string | undefined): boolean {
    return this.refusing.some(this.bindsIn(cwd));
  }

  private filedUnder(programs: (string | undefined)[], cwd: string | undefined): ParsedRule[] {
    return [...new Set(programs)]
      .flatMap((program) => this.byProgram.get(program) ?? [])
      .sort((a, b) => a - b)
      .flatMap((i) => this.rules[i] ?? [])
      .filter(this.bindsIn(cwd))
      .map((rule) => this.parse(rule));
  }

  /** Tests whether a rule applies in a directory. Where the directory is unknown, the refusing rules of every folder do. */
  private bindsIn(cwd: string | undefined): (rule: Rule) => boolean {
    const here = cwd === undefined ? undefined : this.resolver.windowFolder(cwd);
    return (rule) => rule.folder === undefined || (cwd === undefined ? isRefusal(rule) : rule.folder === here);
  }

  /** An `allow` is indexed without parsing it. A refusing rule is parsed, since a broken one applies to every command. */
  private keyOf(rule: Rule): string | undefined {
    if (!isRefusal(rule)) return /^[\w./-]+(?= |$)/.exec(rule.pattern)?.[0];
    const { pattern } = this.parse(rule);
    const program = pattern.kind === "command" ? programOf(pattern) : undefined;
    return program && foldCase(program);
  }

  private parse(rule: Rule): ParsedRule {
    const parsed = this.parsed.get(rule) ?? { rule, pattern: parsePattern(rule.pattern, this.resolver.home) };
    this.parsed.set(rule, parsed);
    return parsed;
  }
}
