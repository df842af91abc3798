// The rules, filed by the program that they name, so that a command meets only those that may concern it.
import type { Rule } from "../../protocol/verdict";
import type { Command } from "../action";
import type { Places } from "../places";
import { programOf } from "./bans";
import { parsePattern, type Pattern } from "./pattern";

export interface Parsed {
  rule: Rule;
  pattern: Pattern;
}

export class RuleBook {
  private readonly parsed = new Map<Rule, Parsed>();
  /** Positions in `rules`. Under `undefined` are those that name no single program. */
  private readonly byProgram = new Map<string | undefined, number[]>();
  private readonly refusing: Rule[];

  constructor(
    private readonly rules: Rule[],
    private readonly places: Places,
  ) {
    this.refusing = rules.filter(({ verdict }) => verdict !== "allow");
    for (const [i, rule] of rules.entries()) {
      const program = this.programOf(rule);
      const positions = this.byProgram.get(program) ?? [];
      this.byProgram.set(program, positions);
      positions.push(i);
    }
  }

  forCommand({ name, args, wrappers }: Command, cwd: string | undefined): Parsed[] {
    return this.filedUnder([name, name.toLowerCase(), args[0]?.text, wrappers[0]?.text, "export", undefined], cwd);
  }

  forWrites(cwd: string | undefined): Parsed[] {
    return this.filedUnder([undefined], cwd).filter(({ pattern }) => pattern.kind === "write");
  }

  refusesAnything(cwd: string | undefined): boolean {
    return this.refusing.some(this.bindsIn(cwd));
  }

  private filedUnder(programs: (string | undefined)[], cwd: string | undefined): Parsed[] {
    return [...new Set(programs)]
      .flatMap((program) => this.byProgram.get(program) ?? [])
      .sort((a, b) => a - b)
      .flatMap((i) => this.rules[i] ?? [])
      .filter(this.bindsIn(cwd))
      .map((rule) => this.parse(rule));
  }

  /** Where the folder is unknown, all rules that refuse bind. */
  private bindsIn(cwd: string | undefined): (rule: Rule) => boolean {
    const here = cwd === undefined ? undefined : this.places.windowFolder(cwd);
    return ({ folder, verdict }) => folder === undefined || (cwd === undefined ? verdict !== "allow" : folder === here);
  }

  /** An `allow` is filed without parsing it. A refusal is parsed, since a broken one concerns every command. */
  private programOf(rule: Rule): string | undefined {
    if (rule.verdict === "allow") return /^[\w./-]+(?= |$)/.exec(rule.pattern)?.[0];
    const { pattern } = this.parse(rule);
    return pattern.kind === "command" ? programOf(pattern) : undefined;
  }

  private parse(rule: Rule): Parsed {
    const parsed = this.parsed.get(rule) ?? { rule, pattern: parsePattern(rule.pattern, this.places.home) };
    this.parsed.set(rule, parsed);
    return parsed;
  }
}
