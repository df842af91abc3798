// Bash 3.2, which macOS ships, finds the end of `$(…)` by counting parentheses and quotes rather than by parsing. A `)`
// in a here-document, a comment or a `case` pattern ends the substitution early, and text that was judged to be data
// runs as a command.
import { parse, type CommandExpansionPart, type ProcessSubstitutionPart } from "unbash";

type Substitution = CommandExpansionPart | ProcessSubstitutionPart;
const SUBSTITUTION_TYPES: unknown[] = ["CommandExpansion", "ProcessSubstitution", "ArithmeticCommandExpansion"];

/** A body with none of these ends at the same place in every bash. */
const MAY_BE_MISREAD = /[()#\\]|<</;
/** `$(<file)` reads the file only if it is written just so. */
const READS_A_FILE = /^\s*<(?![<(])\s*(?:[^\s"'`#()\\]|"[^"`()\\]*"|'[^']*')+\s*$/;
/** Each level of nesting quotes the quotes of the level within it. */
const MAX_LENGTH = 8 << 20;
const TOO_DEEP = "the line is nested too deeply to be run safely by bash 3";

function isSubstitution(node: object): node is Substitution {
  return "type" in node && SUBSTITUTION_TYPES.includes(node.type);
}

/** Collects the outermost substitutions by position. unbash parses lazily, and `toJSON` gives all of a node's children. */
function collect(node: unknown, found: Map<number, Substitution>): void {
  if (typeof node !== "object" || node === null) return;
  if (isSubstitution(node)) return void found.set(node.pos, node);
  const fields = (node as { toJSON?: () => object }).toJSON?.() ?? node;
  for (const child of Object.values(fields)) collect(child, found);
}

function rewriteSubstitution({ text, pos, end, script }: Substitution, source: string): string {
  // Bash 3.2 refuses `${ command; }` as a whole.
  if (text.startsWith("${")) return text;
  if (!script) throw new Error(TOO_DEEP);
  const inBackticks = text.startsWith("`");
  const original = script.source ?? source.slice(pos + (inBackticks ? 1 : 2), end - 1);
  if (READS_A_FILE.test(original) || !MAY_BE_MISREAD.test(original)) return text;
  const body = rewriteForOldBash(original);
  // Backticks end at the same place in every bash.
  if (inBackticks && body === original) return text;
  return `${inBackticks ? "$(" : text.slice(0, 2)}\\builtin eval -- '${body.replaceAll("'", "'\\''")}')`;
}

/**
 * Returns a line that bash 3.2 reads as a current bash reads `line`. The body of each substitution that it could
 * misread becomes one quoted word for `eval`, which does parse it. Throws if the line is too broken or too deeply nested for that.
 */
export function rewriteForOldBash(line: string): string {
  if (!/[$<>]\(/.test(line)) return line;
  const found = new Map<number, Substitution>();
  const script = parse(line);
  collect(script, found);
  let [rewritten, done] = ["", 0];
  for (const substitution of [...found.values()].sort((a, b) => a.pos - b.pos)) {
    rewritten += line.slice(done, substitution.pos) + rewriteSubstitution(substitution, line);
    done = substitution.end;
    if (rewritten.length > MAX_LENGTH) throw new Error(TOO_DEEP);
  }
  rewritten += line.slice(done);
  // In a broken line, the end of a substitution is only the parser's guess.
  const [error] = script.errors ?? [];
  if (error && rewritten !== line) throw new Error(`the line has a syntax error: ${error.message}`);
  return rewritten;
}
