// Which pattern should "Always allow" save: wide enough that the question stays away, and no wider?
import type { Action, Command, Variable } from "../action";
import { baseName, isFlag } from "../arg";
import { type Places, under } from "../places";
import { isHarmlessVariable, steersShell } from "../sensitive";
import { concernsOf } from "./concerns";
import { quote } from "./pattern";
import { holdsSecret } from "./secret-shapes";
import { isInterpreter, widened } from "./widen";

const MAX_PATTERN = 300;

/** The pattern that would allow this action, if a safe one can be written. */
export function patternFor(action: Action, places: Places): string | undefined {
  if (action.kind === "file") {
    const { target, writes, cwd } = action;
    return writes && !target.unknown
      ? `> ${quote(places.shown(places.resolve(under(cwd ?? "/", target.text))))}`
      : undefined;
  }
  if (action.kind !== "command") return undefined;
  const spelt = concernsOf(action, places).some(({ kind }) => kind !== "variable");
  const words = (spelt ? undefined : widened(action.args, action)) ?? exact(action);
  const variables = action.variables.filter(({ name }) => !isHarmlessVariable(name)).map(variablePattern);
  const pattern = words && !variables.includes(undefined) ? [...variables, ...words].join(" ") : undefined;
  return pattern && pattern.length <= MAX_PATTERN && !/[\0-\x1f]/.test(pattern) && !holdsSecret(pattern)
    ? pattern
    : undefined;
}

function variablePattern({ name, value }: Variable): string | undefined {
  if (!steersShell(name) || /^GIT_(AUTHOR|COMMITTER)_/.test(name)) return `${name}=*`;
  return value.unknown ? undefined : `${name}=${quote(value.text)}`;
}

function exact({ name, args, fed }: Command): string[] | undefined {
  if (args.some(({ unknown, found }) => unknown ?? found)) return undefined;
  const texts = args.map(({ text }) => text);
  const hasMessage =
    /^(git|gh|hg|svn|jj|npm)$/.test(name) &&
    texts.some(
      (text) => /^(-[a-z]*m|--(message|body|title|notes)(=|$))/.test(text) || (name === "gh" && /^-[bt]/.test(text)),
    );
  // The program comes through the input, so the same words would allow any other.
  const runs = texts.findIndex((text) => isInterpreter(baseName(text)));
  const script = texts.slice(runs + 1).find((text) => !isFlag(text));
  const readsCode =
    fed &&
    runs >= 0 &&
    (script === undefined ||
      /^(-|\/dev\/.*)$/.test(script) ||
      /sql|-cli|mongosh|^e[dx]$|patch/.test(texts[runs] ?? ""));
  return hasMessage || readsCode ? undefined : [...texts.map(quote), "$"];
}
