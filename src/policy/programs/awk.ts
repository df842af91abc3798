// Does an awk program only print?
import { given, type ParsedArgs } from "./flags";
import type { ProgramUsage } from "./program";

const TOKEN = /"(?:\\[^]|[^"\\\n])*"|#[^\n]*|[A-Za-z_]\w*|[\d.][\w.]*|\\\n|\|\||&&|\+\+|--|>=|[^ \t]/y;
/** Some awks end an expression at a slash within brackets. That is safe only where they must then fail, as on `[^/]`. */
const REGEX =
  /(?:\\.|\[[^\][/\\\n]*\/[^\][\\\n]*\]|\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:\w+:\]|\[(?!:)|\\[^/\n]|[^\][/\\\n])*\]|[^/\\[\n])*\//y;
const STREAM = /[ \t]*"\/dev\/(stderr|stdout|null)"(?=[ \t]*[;}])/y;
/** After these, a slash divides in one awk or context and starts an expression in another. */
const AMBIGUOUS = /^(\+\+|--|length|getline|\$)$/;
const KEYWORD = /^(print|printf|return|else|do|in|case|exit|delete|next|nextfile|break|continue|BEGIN|END)$/;

export function refineAwk(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  const script = given(parsedArgs, "-f", "--file") ? undefined : parsedArgs.operands.shift();
  const whyNotRead = script?.found ? "holds a found name" : script && whyNotARead(script.text);
  if (whyNotRead) usage.whyNotRead ??= `has an awk program that ${whyNotRead}`;
}

function whyNotARead(source: string): string | undefined {
  /** For each open parenthesis, whether it is a statement's condition, after which an expression starts anew. */
  const parentheses: boolean[] = [];
  let [at, previous, afterValue] = [0, "", false];
  let printingAt: number | undefined;
  let getting = false;
  const take = (sticky: RegExp): string | undefined => {
    sticky.lastIndex = at;
    const found = sticky.exec(source)?.[0];
    at += found?.length ?? 0;
    return found;
  };
  const takeToken = (): string | undefined => (take(/[ \t]*/y), take(TOKEN));

  for (let token = takeToken(); token; token = takeToken()) {
    if (token === "\\\n" || token.startsWith("#")) continue;
    if (token === "system" || token === "|" || token === "@") return "may run commands";
    if (/^(ARGV|ARGC|ENVIRON|SYMTAB|extension)$/.test(token) || (getting && token === "<"))
      return "may read more than its files";
    if (token.startsWith(">") && printingAt !== undefined && parentheses.length <= printingAt && !take(STREAM))
      return "writes to a file";
    if (/^["\\]$|^[\d.].*[^\d.eE]/.test(token)) return "cannot be understood";

    let isValue = /^["\w.\]]|^(\+\+|--)$/.test(token) && !KEYWORD.test(token);
    if (token === "/") {
      if (AMBIGUOUS.test(previous) || (!afterValue && !take(REGEX))) return "cannot be understood";
      isValue = !afterValue;
    } else if (token === "(") parentheses.push(/^(if|while|for|switch)$/.test(previous));
    else if (token === ")") isValue = !parentheses.pop();
    else if (token === "print" || token === "printf") printingAt = parentheses.length;
    else if (token === "getline") getting = true;
    else if (token === "\n" && !afterValue && !KEYWORD.test(previous)) continue;
    else if (/^[;}\n]$/.test(token)) [printingAt, getting] = [undefined, false];
    [previous, afterValue] = [token, isValue];
  }
  return undefined;
}
