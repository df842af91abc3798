// The files that a command line may name. These are guesses from its words, with no parser, so that they also cover a
// script inside quotes or a here-document. A wrong guess costs one `stat`.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { isSecretName } from "./names-and-values";

/** Of a longer line, the start and the end are searched. */
const MAX_LINE = 16_384;
const MAX_WORDS = 64;
const MAX_DIRECTORIES = 4;
const WORD = String.raw`(?:"[^"\n]{0,512}"|'[^'\n]{0,512}'|\\.|[^\s;&|<>()"'\x60\\]){1,512}`;
const SOURCED = new RegExp(String.raw`(?:(?<![\w./-])(?:source|\.)[ \t]+|--env-file[ =])(${WORD})`, "g");
const DIRECTORY = new RegExp(String.raw`(?<![\w-])(?:cd|pushd|-C|--prefix|--cwd)[ \t]+(${WORD})`, "g");
/** `NAME=$(cat file)`, `NAME=$(<file)` and `read NAME <file`, with the name and the text that holds the file. */
const FILLED_VARIABLE = /\b(\w{1,128})(?:="?(?:\$\(|`)([^)`\n]{1,512})|[ \t]*<(?!<)[ \t]*([^;&|\n]{1,512}))/g;
const VARIABLE = /\$(?:\{(\w+)\}|(\w+))/g;

export interface NamedFile {
  path: string;
  /** Whether the line loads variables from it. */
  sourced?: boolean;
  /** The secret-named variable that the line fills from it. */
  variable?: string;
}

type ShellVariables = ReadonlyMap<string, string> | undefined;

/** The directories that the line may work in, and the files that it may name, the likeliest to hold secrets first. */
export function namedIn(
  line: string,
  cwd: string,
  variables: ShellVariables,
): { directories: string[]; files: NamedFile[] } {
  const text = line.length <= MAX_LINE ? line : `${line.slice(0, MAX_LINE / 2)}\n${line.slice(-MAX_LINE / 2)}`;
  const expand = (word: string): string => expandWord(word, cwd, variables);
  const directories = [cwd];
  for (const [, word = ""] of [...text.matchAll(DIRECTORY)].slice(0, MAX_DIRECTORIES)) {
    directories.push(resolve(directories.at(-1) ?? cwd, expand(word)), resolve(cwd, expand(word)));
  }
  const unique = [...new Set(directories)];
  const files = [...loadedFiles(text), ...wordsOf(text).map((path) => ({ path }))].flatMap((file) =>
    unique.map((directory) => ({ ...file, path: resolve(directory, expand(file.path)) })),
  );
  return { directories: unique, files };
}

/** The files that a script sources or fills a secret's variable from. Each path is still as the script spells it. */
export function loadedFiles(script: string): NamedFile[] {
  const sourced = [...script.matchAll(SOURCED)].map(([, path = ""]) => ({ path, sourced: true }));
  const filled = [...script.matchAll(FILLED_VARIABLE)].flatMap(([, variable = "", substitution, input]) =>
    isSecretName(variable) ? wordsOf(substitution ?? input ?? "").map((path) => ({ path, variable })) : [],
  );
  return [...sourced.slice(0, MAX_WORDS), ...filled.slice(0, MAX_WORDS)];
}

/** A word without its quotes, and with `~` and known variables replaced. */
export function expandWord(word: string, cwd: string, variables: ShellVariables): string {
  const valueOf = (name: string): string | undefined =>
    name === "PWD" ? cwd : (variables?.get(name) ?? (name === "HOME" ? homedir() : undefined));
  return word
    .replace(/^~(?=\/|$)/, "$HOME")
    .replace(/"([^"]*)"|'([^']*)'|\\(.)/g, "$1$2$3")
    .replace(
      VARIABLE,
      (whole, braced?: string, bare?: string) => valueOf(braced ?? bare ?? "")?.slice(0, 4096) ?? whole,
    );
}

/** The words that may be paths. Those with a dot or a slash come first, so that the limit drops prose and not paths. */
function wordsOf(text: string): string[] {
  const quotedWithBlanks = text.match(/"[^"\n]{1,256}"|'[^'\n]{1,256}'|(?:[\w./-]{1,128}\\ ){1,8}[\w./-]+/g) ?? [];
  const words = new Set([
    ...text.split(/[\s;&|<>()"'`=,:]+/),
    ...quotedWithBlanks.filter((word) => word.includes(" ")),
  ]);
  const possible = [...words].filter((word) => word !== "" && word.length < 1024 && !word.startsWith("-"));
  const looksLikePath = (word: string): boolean => /[./]/.test(word);
  return [...possible.filter(looksLikePath), ...possible.filter((word) => !looksLikePath(word))].slice(0, MAX_WORDS);
}
