// What does a `find` expression do beside printing names?
import { type Arg, literal, names } from "../arg";
import { TooComplex } from "../syntax/tree";
import { emptyUsage, notHarmless, type PathUse, type ProgramUsage, addPath } from "./program";

const MAX_WORDS = 20_000;
const PLAIN = names(`( ) ! , -not -a -and -o -or -print -print0 -ls -prune -quit -true -false -empty -depth -xdev -mount
  -readable -writable -executable -nouser -nogroup -daystart -noleaf -nowarn -warn -ignore_readdir_race --version --help`);
const NAME_TESTS = names("-name -iname -path -ipath -wholename -iwholename");
const TAKE_TEXT =
  names(`-regex -iregex -lname -ilname -regextype -type -xtype -maxdepth -mindepth -size -perm -user -group
  -uid -gid -links -inum -fstype -mtime -mmin -atime -amin -ctime -cmin -used -printf -newermt -newerat -newerct`);
const TAKE_FILE = names("-newer -anewer -cnewer -samefile");
const WRITE_FILE = names("-fprint -fprint0 -fprintf -fls");
const RUN = names("-exec -execdir -ok -okdir");
/** With only these, `-delete` removes a whole tree, and `{}` stands for as much as `*`. */
const SELECT_ALL = names("-delete -exec -execdir -depth -xdev -mount -print -mindepth -type");

export function findUsage(args: readonly Arg[]): ProgramUsage {
  const usage = emptyUsage();
  const rest = args.toReversed();
  const peek = (): string => rest.at(-1)?.text ?? "-";
  for (; /^-([HLPEXdsx]+|O\d|-)$/.test(peek()); rest.pop()) if (peek().includes("L")) usage.follows = true;
  const starts: Arg[] = [];
  while (!/^-|^[(!]$/.test(peek())) starts.push(...rest.splice(-1));
  // With no starting point, BSD's find reads `-fstype /etc` as `-f stype` and the starting point `/etc`.
  if (!starts.length && peek().startsWith("-f")) usage.whyNotRead = "may start anywhere on macOS";
  if (!starts.length) starts.push(literal("."));

  const patterns: Arg[] = [];
  const primaries = new Set<string>();
  for (let arg = rest.pop(), previous = ""; arg; previous = arg.text, arg = rest.pop()) {
    const { text } = arg;
    primaries.add(text);
    if (PLAIN.has(text)) continue;
    if (text === "-follow") usage.follows = true;
    else if (text === "-delete") usage.whyNotRead = "deletes what it finds";
    else if (RUN.has(text)) addCommand(rest, starts, text.endsWith("dir"), usage);
    else if (NAME_TESTS.has(text) || TAKE_TEXT.has(text)) {
      const value = rest.pop() ?? arg;
      usage.texts.add(value);
      if (NAME_TESTS.has(text) && previous !== "!" && previous !== "-not") patterns.push(value);
    } else if (TAKE_FILE.has(text) || WRITE_FILE.has(text)) {
      addPath(usage, rest.pop() ?? arg, TAKE_FILE.has(text) ? "read" : "overwrite");
      if (text === "-fprintf") rest.pop();
    } else {
      usage.whyNotRead ??= notHarmless(arg);
      addPath(usage, arg, "read");
    }
  }

  const findsAll = [...primaries].every((text) => SELECT_ALL.has(text));
  const deletes = primaries.has("-delete");
  const onlyNames = requiredNames(args);
  for (const start of starts) {
    // A search with tests takes only some of the tree, so `find ~ -mtime +9 -delete` is not a removal of home.
    const access = !deletes ? "read" : findsAll ? "deleteTree" : "delete";
    const use: PathUse = { arg: start, text: start.text, access };
    if (deletes) use.onlyNames = onlyNames ?? (findsAll ? undefined : []);
    usage.paths.push(use);
  }
  for (const arg of usage.runs.flatMap((run) => run.args).filter(({ found }) => found)) {
    arg.foundNames = onlyNames;
    if (findsAll && arg.text.endsWith("/{}")) arg.glob = arg.text.replace(/\{\}$/, "*");
  }
  if (deletes) for (const pattern of patterns) addPath(usage, pattern, "guess", pattern.text.replace(/^[*/]+/, ""));
  if (usage.runs.length) for (const pattern of patterns) addPath(usage, pattern, "name");
  return usage;
}

/** The patterns of `-name`, if every name that the first action gets must fit one of them. */
function requiredNames(args: readonly Arg[]): string[] | undefined {
  const end = args.findIndex(({ text }) => text === "-delete" || RUN.has(text));
  const isName = (i: number): boolean => /^-i?name$/.test(args[i]?.text ?? "") && !args[i + 1]?.unknown;
  const isNot = (i: number): boolean => /^(!|-not)$/.test(args[i]?.text ?? "");
  const patterns: string[] = [];
  for (const [i, { text }] of args.entries()) {
    const isAlternative = /^(-o|-or|,)$/.test(text);
    const isBetweenNames = i < end && isName(i - 2) && !isNot(i - 3) && isName(i + 1);
    if ((isAlternative && !isBetweenNames) || (text === "(" && isNot(i - 1))) return undefined;
    if (i < end && isName(i) && !isNot(i - 1)) patterns.push(args[i + 1]?.text ?? "*");
  }
  return patterns.length ? patterns : undefined;
}

function addCommand(rest: Arg[], starts: Arg[], elsewhere: boolean, usage: ProgramUsage): void {
  const words: Arg[] = [];
  for (let word = rest.pop(); word; word = rest.pop()) {
    if (!word.unknown && (word.text === ";" || (word.text === "+" && words.at(-1)?.text === "{}"))) break;
    words.push(word);
  }
  // With `+`, one command gets many names: `uniq {} +` writes to the second.
  const fill = (word: Arg, start: Arg): Arg[] => {
    if (!word.text.includes("{}")) return [word];
    const filled: Arg = { ...word, text: word.text.replaceAll("{}", () => `${start.text}/{}`), found: true };
    if (start.unknown) filled.unknown = "word";
    return word.text === "{}" ? [filled, { ...filled }] : [filled];
  };
  if ((usage.runs.length + starts.length) * words.length > MAX_WORDS) throw new TooComplex("has too many commands");
  for (const start of starts) {
    const args = words.flatMap((word) => fill(word, start));
    // Under `-execdir`, only a command whose operands are the found names means the same in every folder.
    const relative = words.slice(1).some(({ text }) => /(^|\/)\.\.(\/|$)/.test(text)) || words[0]?.text.includes("/");
    usage.runs.push({ args, elsewhere: elsewhere && (Boolean(relative) || words[0]?.text === "git") });
  }
}
