// Which pattern should "Always allow" save: wide enough that the question stays away, and no wider?
import type { Action, CommandAction, AssignedVariable } from "../action";
import { baseName, isFlag } from "../arg";
import { type PathResolver, under } from "../path-resolver";
import { isShell } from "../programs/shells";
import { isHarmlessVariable, steersShell } from "../sensitive";
import { concernsOf } from "./concerns";
import { quote } from "./pattern";
import { holdsSecret } from "./secret-shapes";
import { widened } from "./widen";

const MAX_PATTERN = 300;
/** Programs that run the code that comes through their input. Shells do too. */
const INTERPRETER =
  /^(python[\d.]*|pypy3?|node|nodejs|deno|tsx|ts-node|ruby|perl|php|lua|Rscript|osascript|pwsh|java|sqlite3|psql|mysql|redis-cli|mongosh|ed|ex|patch)$/;

/** The pattern that would allow this action, if a safe one can be written. */
export function patternFor(action: Action, width: "wide" | "exact", resolver: PathResolver): string | undefined {
  if (action.kind === "file") {
    const { use, cwd } = action;
    return use.access !== "read" && !use.arg.unknown
      ? `> ${quote(resolver.asPattern(resolver.resolve(under(cwd ?? "/", use.text))))}`
      : undefined;
  }
  if (action.kind !== "command") return undefined;
  const mustBeExact = width === "exact" || concernsOf(action, resolver).some(({ kind }) => kind !== "variable");
  const words = (mustBeExact ? undefined : widened(action.args, action)) ?? exactWords(action);
  const variables = action.variables.filter(({ name }) => !isHarmlessVariable(name)).map(variablePattern);
  const pattern = words && !variables.includes(undefined) ? [...variables, ...words].join(" ") : undefined;
  return pattern && pattern.length <= MAX_PATTERN && !/[\0-\x1f]/.test(pattern) && !holdsSecret(pattern)
    ? pattern
    : undefined;
}

function variablePattern({ name, value }: AssignedVariable): string | undefined {
  if (!steersShell(name) || /^GIT_(AUTHOR|COMMITTER)_/.test(name)) return `${name}=*`;
  return value.unknown ? undefined : `${name}=${quote(value.text)}`;
}

function exactWords({ name, args, hasInput }: CommandAction): string[] | undefined {
  if (args.some(({ unknown, found }) => unknown ?? found)) return undefined;
  const texts = args.map(({ text }) => text);
  const hasMessage =
    /^(git|gh|hg|svn|jj|npm)$/.test(name) &&
    texts.some(
      (text) => /^(-[a-z]*m|--(message|body|title|notes)(=|$))/.test(text) || (name === "gh" && /^-[bt]/.test(text)),
    );
  // The program comes through the input, so the same words would allow any other.
  const runs = texts.findIndex((text) => INTERPRETER.test(baseName(text)) || isShell(baseName(text)));
  const script = texts.slice(runs + 1).find((text) => !isFlag(text));
  const readsCode =
    hasInput &&
    runs >= 0 &&
    (script === undefined ||
      /^(-|\/dev\/.*)$/.test(script) ||
      /sql|-cli|mongosh|^e[dx]$|patch/.test(texts[runs] ?? ""));
  return hasMessage || readsCode ? undefined : [...texts.map(quote), "$"];
}
