// Does an `allow` pattern match a command, and does it spell out all that needs it?
import { isWithin } from "../../files/path-names";
import type { CommandAction } from "../action";
import type { Arg } from "../arg";
import { type PathResolver, under } from "../path-resolver";
import { aimsAtSecret, grantsTrust, isSecretFile } from "../known-paths";
import type { Concern, PathConcern } from "./concerns";
import { type CommandPattern, fits, fitsAnyCase, fitsStrictly, spellingsOf, type Wildcard } from "./pattern";

/** For each word of the command that the pattern matched, the pattern's word. */
type Alignment = ReadonlyMap<Arg, Wildcard>;

export function align(pattern: CommandPattern, command: CommandAction): Alignment | undefined {
  const { words } = pattern;
  if (!words.length || !command.args.length) return words.length || command.args.length ? undefined : new Map();
  const direct = alignWords(pattern, command.args, command);
  // `sudo apt update` names the command behind the wrapper too, but `timeout` alone does not.
  if (direct || !command.wrappers.length || words.length <= command.wrappers.length) return direct;
  return alignWords(pattern, [...command.wrappers, ...command.args], command);
}

function alignWords(
  { words, closed }: CommandPattern,
  args: Arg[],
  { name, usage }: CommandAction,
): Alignment | undefined {
  // For each position in the command that the words so far can reach, one way to reach it.
  let reached = new Map<number, [Arg, Wildcard][]>([[0, []]]);
  for (const word of words) {
    const next = new Map<number, [Arg, Wildcard][]>();
    for (const [i, pairs] of reached) {
      const arg = args[i];
      if (!arg) continue;
      const fitsText = (text: string): boolean =>
        arg.unknown ? word.length === 2 && text.startsWith(word[0] ?? "") && !word[1] : fitsStrictly(word, text);
      if (spellingsOf(arg, name).some(fitsText)) next.set(i + 1, [...pairs, [arg, word]]);
      const span = usage.spans.get(arg);
      if (span && !usage.harmful.has(arg) && !reached.has(i + span)) reached.set(i + span, pairs);
    }
    if (!next.size) return undefined;
    reached = next;
  }
  const pairs = closed ? reached.get(args.length) : [...reached.values()][0];
  return pairs && new Map(pairs);
}

export function spellsOut(
  pattern: CommandPattern,
  alignment: Alignment,
  concern: Concern,
  resolver: PathResolver,
): boolean {
  if (concern.kind === "unknown" || concern.kind === "folder") return false;
  if (concern.kind === "setting") return true;
  if (concern.kind === "variable") {
    const { name, value } = concern.variable;
    const covers = (wildcard: Wildcard): boolean =>
      (wildcard.join("*") === "*" && wildcard.length === 2) || (!value.unknown && fitsStrictly(wildcard, value.text));
    // `env NAME=value` sets it with a word of the command.
    const asWord = ([arg, [first]]: [Arg, Wildcard]): boolean =>
      arg.source === value.source && Boolean(first?.startsWith(`${name}=`)) && arg.text === `${name}=${value.text}`;
    return pattern.variables.some((named) => named.name === name && covers(named.value)) || [...alignment].some(asWord);
  }
  // `git clean -fdx $` names no path, but says all that the command does.
  if (concern.kind === "loss" && pattern.closed && pattern.words.every((one) => one.length === 1)) return true;
  const word = alignment.get(concern.use.arg);
  if (!word) return false;
  if (word.length === 1) return true;
  // The path may be only the end of the word: `--out=/tmp/*`.
  const [first = "", ...rest] = word;
  const { arg, text } = concern.use;
  const lead = arg.text.endsWith(text) ? arg.text.length - text.length : 0;
  return lead <= first.length && namesPath([first.slice(lead), ...rest], concern, resolver);
}

/** A path pattern with the folders before its first star resolved. */
function resolveWildcard([first = "", ...rest]: Wildcard, cwd: string, resolver: PathResolver): Wildcard {
  if (!rest.length) return [resolver.resolve(under(cwd, first))];
  const cut = first.lastIndexOf("/") + 1;
  return [`${resolver.resolve(under(cwd, first.slice(0, cut))).replace(/\/$/, "")}/${first.slice(cut)}`, ...rest];
}

/** Whether the pattern's own text shows what is at stake: `/tmp/*` is outside, `.env*` is secret, and `*` is neither. */
export function namesPath(wildcard: Wildcard, { kind, cwd, real }: PathConcern, resolver: PathResolver): boolean {
  const resolved = resolveWildcard(wildcard, cwd, resolver);
  if (!fits(resolved, real)) return false;
  if (wildcard.length === 1) return true;
  const samples = [wildcard.join(""), wildcard.join("x")];
  if (kind === "secret") return samples.some(isSecretFile) || aimsAtSecret(wildcard.join("*"));
  if (kind === "hidden") return resolver.isHiddenBySettings(resolved.join("x"));
  if (kind === "loss") return wildcard[0] !== "";
  if (kind === "trust") return samples.some(grantsTrust);
  return !resolver.inWorkspace(resolved.join("x")) && wildcard[0] !== "";
}

/** Whether a `> PATH` pattern matches. One that starts outside the workspace says nothing of the files inside it. */
export function matchesWrite(wildcard: Wildcard, real: string, refusing: boolean, resolver: PathResolver): boolean {
  if (wildcard.length === 2 && wildcard.join("") === "") return true;
  const resolved = resolveWildcard(wildcard, resolver.root, resolver);
  if (refusing && wildcard[0] === "" && fitsAnyCase(wildcard, real)) return true;
  if (isWithin(real, resolver.root) && !isWithin(resolved[0] ?? "", resolver.root)) return false;
  return refusing ? fitsAnyCase(resolved, real) : fits(resolved, real);
}
