// What does a sed script do beside printing?
import { shorten } from "../arg";
import { given, type ParsedArgs } from "./flags";
import { type ProgramUsage, addPath } from "./program";

interface SedEffects {
  reads: string[];
  writes: string[];
  runs: boolean;
}

export function refineSed(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  const inPlace = given(parsedArgs, "-i", "--in-place");
  const { operands } = parsedArgs;
  // BSD sed takes the backup's suffix as a word of its own.
  if (inPlace && operands.length > 2 && operands[0]?.text === "" && !operands[0].unknown) operands.shift();
  const expressions = parsedArgs.flags.filter(({ name }) => name === "-e" || name === "--expression");
  const fromFile = given(parsedArgs, "-f", "--file");
  const scripts =
    expressions.length || fromFile ? expressions.flatMap(({ value }) => value ?? []) : operands.splice(0, 1);
  for (const { valueArg } of expressions) usage.texts.delete(valueArg);

  const source = scripts.map(({ text }) => text).join("\n");
  const effects = scripts.some(({ found }) => found) ? undefined : effectsOf(source);
  const arg = expressions[0]?.valueArg ?? scripts[0];
  if (arg && !scripts.some(({ unknown }) => unknown)) {
    if (!effects) usage.whyNotRead = `has a sed script that cannot be understood: ${shorten(arg.text)}`;
    if (effects?.runs ?? source.includes("e")) usage.whyRunsUnknown = "has a sed script that may run commands";
    for (const file of effects?.reads ?? []) addPath(usage, arg, "read", file);
    for (const file of effects?.writes ?? []) addPath(usage, arg, "overwrite", file);
  }
  if (!inPlace) return;
  usage.whyNotRead = "edits files in place";
  const suffix = inPlace.value?.text;
  for (const file of operands.splice(0)) {
    addPath(usage, file, "overwrite");
    if (suffix)
      addPath(usage, file, "overwrite", suffix.includes("*") ? suffix.replaceAll("*", file.text) : file.text + suffix);
  }
}

/** Nothing, if the script cannot be read with certainty. */
function effectsOf(script: string): SedEffects | undefined {
  const effects: SedEffects = { reads: [], writes: [], runs: false };
  let at = 0;
  const take = (sticky: RegExp): string => {
    sticky.lastIndex = at;
    const found = sticky.exec(script)?.[0] ?? "";
    at += found.length;
    return found;
  };
  const delimited = (delimiter: string, isRegex: boolean): boolean => {
    if (!/^[ -~]$/.test(delimiter) || "\\[]".includes(delimiter)) return false;
    while (at < script.length && script[at] !== "\n") {
      // Within brackets the delimiter is a plain character.
      if (isRegex && script[at] === "[") {
        if (!take(/\[\^?\]?(?:\[:\w+:\]|\[(?![:.=])|[^\][\n])*\]/y)) return false;
      } else {
        const character = script[at];
        at += character === "\\" ? 2 : 1;
        if (character === delimiter) return true;
      }
    }
    return false;
  };
  const address = (): boolean => {
    const opening = take(/\/|\\./y);
    if (opening && !delimited(opening.slice(-1), true)) return false;
    take(opening ? /[IM \t]*/y : /(?:[+~]?\d+(?:~\d+)?|\$)?[ \t]*/y);
    return true;
  };
  const file = (): string => take(/[^\n]*/y).trimStart();

  for (take(/[\s;]*/y); at < script.length; take(/[\s;]*/y)) {
    if (!address() || (take(/,[ \t]*/y) && !address())) return undefined;
    take(/[! \t]*/y);
    const command = script.charAt(at++);
    if (command === "s" || command === "y") {
      const delimiter = script.charAt(at++);
      if (!delimited(delimiter, command === "s") || !delimited(delimiter, false)) return undefined;
      if (take(/[gpiImMe\d \t]*/y).includes("e")) effects.runs = true;
      if (take(/w/y)) effects.writes.push(file());
    } else if (command === "{") continue;
    else if (/[wW]/.test(command)) effects.writes.push(file());
    else if (/[rR]/.test(command)) effects.reads.push(file());
    else if (/[aic]/.test(command)) take(/(?:\\[^]|[^\n\\])*\\?/y);
    else if (/[:btT]/.test(command)) {
      // BSD's sed takes the whole rest of the line as the label, so to it a backslash there does not join the next line.
      if (take(/[^\n]*\\\n/y)) return undefined;
      take(/[ \t]*[\w.-]*/y);
    } else if (/[qQl]/.test(command)) take(/[ \t]*\d*/y);
    else if (command === "#") file();
    else if (command === "e") return { ...effects, runs: true };
    else if (!/[}=dDgGhHnNpPxzF]/.test(command)) return undefined;
    take(/[ \t]*/y);
    if (at < script.length && !/[;\n}#]/.test(script.charAt(at))) return undefined;
  }
  return effects;
}
