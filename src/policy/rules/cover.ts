// Does an `allow` pattern match a command, and does it spell out all that needs it?
import type { Command } from "../action";
import type { Arg } from "../arg";
import { isWithin, type Places, under } from "../places";
import { aimsAtSecret, grantsTrust, isSecretFile } from "../sensitive";
import type { Concern, PathConcern } from "./concerns";
import { type CommandPattern, fits, fitsStrictly, type Template } from "./pattern";

/** For each word of the command that the pattern matched, the pattern's word. */
export type Alignment = ReadonlyMap<Arg, Template>;

export function align(pattern: CommandPattern, command: Command): Alignment | undefined {
  const { words } = pattern;
  if (!words.length || !command.args.length) return words.length || command.args.length ? undefined : new Map();
  const direct = alignWords(pattern, command.args, command);
  // `sudo apt update` names the command behind the wrapper too, but `timeout` alone does not.
  if (direct || !command.wrappers.length || words.length <= command.wrappers.length) return direct;
  return alignWords(pattern, [...command.wrappers, ...command.args], command);
}

function alignWords({ words, closed }: CommandPattern, args: Arg[], { usage }: Command): Alignment | undefined {
  // For each position in the command that the words so far can reach, one way to reach it.
  let reached = new Map<number, [Arg, Template][]>([[0, []]]);
  for (const word of words) {
    const next = new Map<number, [Arg, Template][]>();
    for (const [i, pairs] of reached) {
      const arg = args[i];
      if (!arg) continue;
      const fitting = arg.unknown
        ? word.length === 2 && arg.text.startsWith(word[0] ?? "") && !word[1]
        : fitsStrictly(word, arg.text);
      if (fitting) next.set(i + 1, [...pairs, [arg, word]]);
      const span = usage.spans.get(arg);
      if (span && !usage.harmful.has(arg) && !reached.has(i + span)) reached.set(i + span, pairs);
    }
    if (!next.size) return undefined;
    reached = next;
  }
  const pairs = closed ? reached.get(args.length) : [...reached.values()][0];
  return pairs && new Map(pairs);
}

export function spellsOut(pattern: CommandPattern, alignment: Alignment, concern: Concern, places: Places): boolean {
  if (concern.kind === "unknown") return false;
  if (concern.kind === "variable") {
    const { name, value } = concern.variable;
    const covers = (template: Template): boolean =>
      (template.join("*") === "*" && template.length === 2) || (!value.unknown && fitsStrictly(template, value.text));
    // `env NAME=value` sets it with a word of the command.
    const asWord = ([arg, [first]]: [Arg, Template]): boolean =>
      arg.source === value.source && Boolean(first?.startsWith(`${name}=`)) && arg.text === `${name}=${value.text}`;
    return pattern.variables.some((named) => named.name === name && covers(named.value)) || [...alignment].some(asWord);
  }
  const word = alignment.get(concern.use.arg);
  if (!word) return false;
  if (word.length === 1) return true;
  // The path may be only the end of the word: `--out=/tmp/*`.
  const [first = "", ...rest] = word;
  const { arg, text } = concern.use;
  const lead = arg.text.endsWith(text) ? arg.text.length - text.length : 0;
  return lead <= first.length && namesPath([first.slice(lead), ...rest], concern, places);
}

/** A path pattern with the folders before its first star resolved. */
function resolveTemplate([first = "", ...rest]: Template, cwd: string, places: Places): Template {
  if (!rest.length) return [places.resolve(under(cwd, first))];
  const cut = first.lastIndexOf("/") + 1;
  return [`${places.resolve(under(cwd, first.slice(0, cut))).replace(/\/$/, "")}/${first.slice(cut)}`, ...rest];
}

/** Whether the pattern's own text shows what is at stake: `/tmp/*` is outside, `.env*` is secret, and `*` is neither. */
export function namesPath(template: Template, { kind, cwd, real }: PathConcern, places: Places): boolean {
  const resolved = resolveTemplate(template, cwd, places);
  if (!fits(resolved, real)) return false;
  if (template.length === 1) return true;
  const samples = [template.join(""), template.join("x")];
  if (kind === "secret") return samples.some(isSecretFile) || aimsAtSecret(template.join("*"));
  if (kind === "trust") return samples.some(grantsTrust);
  return !places.inWorkspace(resolved.join("x")) && template[0] !== "";
}

/** Whether a `> PATH` pattern matches. One that starts outside the workspace says nothing of the files inside it. */
export function matchesWrite(template: Template, real: string, refusing: boolean, places: Places): boolean {
  if (template.length === 2 && template.join("") === "") return true;
  const resolved = resolveTemplate(template, places.root, places);
  if (refusing && template[0] === "" && fits(template, real)) return true;
  if (isWithin(real, places.root) && !isWithin(resolved[0] ?? "", places.root)) return false;
  return fits(resolved, real);
}
