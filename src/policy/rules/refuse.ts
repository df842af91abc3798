// Does a `deny` or `ask` pattern match a command? It looks past the program's path and the order of flags.
import { posix } from "node:path";
import type { CommandAction } from "../action";
import { type Arg, baseName, isFlag } from "../arg";
import { table } from "../programs/program";
import { type CommandPattern, fits, fitsAnyCase, spellingsOf, type Wildcard } from "./pattern";

/** `maybe` is where an unknown word could make it match. */
type RuleMatch = "yes" | "maybe" | "no";

const FORCE = ["-f", "--force"];
/** Spellings of one flag, for the programs that people most often refuse by flag. */
const SYNONYMS = table({ rm: [["-r", "-R", "--recursive"], FORCE], git: [FORCE] });

export function refuses(pattern: CommandPattern, command: CommandAction): RuleMatch {
  const sets = pattern.variables.every(({ name, value }) =>
    command.variables.some((set) => set.name === name && (set.value.unknown || fits(value, set.value.text))),
  );
  const [program, ...words] = pattern.words;
  const [called] = command.args;
  if (!sets || !program) return sets ? "yes" : "no";
  if (!called) return "no";
  const named = program.length === 1 ? [baseName(program.join(""))] : program;
  if (!fitsAnyCase(named, command.name) && !fitsAnyCase(program, called.text)) return "no";
  if (matches(words, pattern.closed, command, false)) return "yes";
  const hasUnknown = command.args.slice(1).some(({ unknown }) => unknown);
  return hasUnknown && matches(words, pattern.closed, command, true) ? "maybe" : "no";
}

function matches(words: Wildcard[], closed: boolean, command: CommandAction, unknownMatches: boolean): boolean {
  const { name, usage } = command;
  const args = command.args.slice(1);
  const open = (arg: Arg): boolean =>
    unknownMatches && (arg.unknown === "words" || (arg.unknown === "word" && !usage.texts.has(arg)));
  const same = (word: Wildcard, arg: Arg): boolean =>
    arg.unknown
      ? open(arg) && (word.length > 1 || word.join("").startsWith(arg.text))
      : spellingsOf(arg, name).some((text) => fitsAnyCase(word, text)) ||
        (arg.text.includes("/") && fitsAnyCase(word, posix.normalize(arg.text).replace(/(?<=.)\/$/, "")));

  const end = args.findIndex(({ text }) => text === "--");
  const takesValue = (flag: Arg | undefined): boolean => flag !== undefined && (usage.spans.get(flag) ?? 1) > 1;
  const isGivenFlag = (arg: Arg, i: number): boolean =>
    isFlag(arg.text) && !takesValue(args[i - 1]) && (end < 0 || i <= end || name === "npm");
  const flags = args.filter(isGivenFlag).map(({ text }) => text);
  const anyFlag = args.some((arg) => open(arg) && (arg.unknown === "words" || /^(-|$)/.test(arg.text)));
  const operands: Wildcard[] = [];
  const values = new Set<Arg>();
  const wanted: Wildcard[] = [];
  for (const [i, word] of words.entries()) {
    if (isFlagWord(word)) {
      wanted.push(word);
      continue;
    }
    const before = words[i - 1];
    const valueWords = before && isFlagWord(before) ? wordsOfValue(before, word, args) : undefined;
    if (valueWords) for (const arg of valueWords) values.add(arg);
    else operands.push(word);
  }
  if (!anyFlag && !wanted.every((flag) => hasFlag(flag, flags, args, name))) return false;
  const wantedTexts = wanted.map((word) => word.join(""));
  if (closed && !flags.every((flag) => hasFlag([flag], wantedTexts, [], name))) return false;

  // How many of the pattern's operands may have been met so far.
  let met = new Set([0]);
  let [skipping, afterUnknownFlag] = [0, false];
  for (const [i, arg] of args.entries()) {
    if (!closed && met.has(operands.length)) return true;
    if (open(arg) && arg.unknown === "words" && met.size) return true;
    skipping--;
    if (skipping >= 0 || values.has(arg)) continue;
    if (isGivenFlag(arg, i)) {
      skipping = (usage.spans.get(arg) ?? 1) - 1;
      afterUnknownFlag = !usage.spans.has(arg) && !arg.text.includes("=") && arg.text !== "--";
      continue;
    }
    // The word after a flag that no table knows may be its value. So may cargo's `+nightly`.
    const next = new Set(afterUnknownFlag || arg.text.startsWith("+") || (open(arg) && anyFlag) ? met : []);
    for (const count of met) {
      const word = operands[count];
      if (word && same(word, arg)) next.add(count + 1);
    }
    [met, afterUnknownFlag] = [next, false];
  }
  return met.has(operands.length);
}

function isFlagWord(word: Wildcard): boolean {
  return isFlag(word.join("*"));
}

/** If the command gives the flag this value, the words after the flag that it takes up: none if it is attached. */
function wordsOfValue(flag: Wildcard, value: Wildcard, args: Arg[]): Arg[] | undefined {
  const name = flag.join("");
  for (const [i, { text }] of args.entries()) {
    const next = args[i + 1];
    if (text === name && next && fitsAnyCase(value, next.text)) return [next];
    if (text !== name && text.startsWith(name) && fitsAnyCase(value, text.slice(name.length).replace(/^=/, "")))
      return [];
  }
  return undefined;
}

function hasFlag(flag: Wildcard, given: string[], args: Arg[], program: string): boolean {
  const pairs = args.map(({ text }, i) => `${text}=${args[i + 1]?.text}`);
  if ([...given, ...pairs.filter(() => flag[0]?.includes("="))].some((text) => fits(flag, text))) return true;
  if (flag.length > 1) return false;
  const has = (wanted: string): boolean =>
    given.some((text) => {
      const [name = ""] = text.split("=", 1);
      // Most programs take any start of a long flag for the whole.
      if (wanted.startsWith("--"))
        return name === wanted || (name === text && name.length > 2 && wanted.startsWith(name));
      return !name.startsWith("--") && name.includes(wanted.charAt(1));
    });
  const text = flag.join("");
  // A dash and a word, such as find's `-delete`, is one flag rather than a cluster.
  if (!text.startsWith("--") && text.length > 5) return given.some((other) => other.startsWith(`${text}=`));
  const each = text.startsWith("--") ? [text] : [...text.slice(1)].map((letter) => `-${letter}`);
  const spellings = (one: string): string[] => SYNONYMS.get(program)?.find((group) => group.includes(one)) ?? [one];
  return each.every((one) => spellings(one).some(has));
}
