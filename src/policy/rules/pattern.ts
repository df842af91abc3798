// A rule's pattern, read as bash would read its words.
import type { Arg } from "../arg";
import { foldCase } from "../../files/path-names";
import { parseLine } from "../syntax/parse";
import type { WordPiece, Word } from "../syntax/tree";

/** A word of a pattern: the texts between its stars. */
export type Wildcard = string[];

export interface CommandPattern {
  kind: "command";
  variables: { name: string; value: Wildcard }[];
  /** Empty in a pattern that only sets variables. */
  words: Wildcard[];
  /** It ends in `$`. */
  closed: boolean;
}

export type RulePattern = CommandPattern | { kind: "write"; path: Wildcard } | { kind: "broken"; problem: string };

class PatternProblem extends Error {}

export function parsePattern(text: string, home = "~"): RulePattern {
  try {
    return read(text, home);
  } catch (error) {
    return { kind: "broken", problem: error instanceof PatternProblem ? error.message : "it is nested too deeply" };
  }
}

function read(text: string, home: string): RulePattern {
  if (!text.trim()) throw new PatternProblem("it is empty");
  // After a program's name no word is a keyword, so `time` and `[[` can be named too.
  const node = parseLine(`: ${text.trim()}`);
  const error = node.kind === "sequence" && node.items.find((item) => item.kind === "syntax");
  if (error) throw new PatternProblem(`it ${error.why}`);
  if (node.kind !== "command")
    throw new PatternProblem("it must be one command; write a rule for each, or quote ; & and |");
  if (node.part.text.length < text.trim().length + 2) throw new PatternProblem("it has more than words; quote # and ;");
  const words = node.words.slice(1);
  const [redirection, another] = node.redirections;
  if (redirection) {
    if (words.length || another || (redirection.kind !== "write" && redirection.kind !== "overwrite")) {
      throw new PatternProblem("a redirection is a rule of its own, written > PATH");
    }
    return { kind: "write", path: wildcard(redirection.word, home) };
  }

  const closed = words.at(-1)?.source === "$";
  if (closed) words.pop();
  const assigns = ({ source }: Word): boolean => /^[A-Za-z_]\w*=/.test(source);
  if (words[0]?.source === "export" && words.length > 1 && words.slice(1).every(assigns)) words.shift();
  const count = words.every(assigns) ? words.length : words.findIndex((word) => !assigns(word));
  const variables = words.splice(0, count).map((word) => {
    const name = word.source.slice(0, word.source.indexOf("="));
    const [first = "", ...rest] = wildcard(word, home);
    return { name, value: [first.slice(name.length + 1), ...rest] };
  });
  if (!words.length && !variables.length) throw new PatternProblem("it names no command");
  return { kind: "command", variables, words: words.map((word) => wildcard(word, home)), closed };
}

function wildcard({ pieces, source }: Word, home: string): Wildcard {
  const texts = [""];
  const stretches = (piece: WordPiece, i: number): string[] => {
    if (piece.kind === "variable" && piece.name === "HOME") return [home];
    if (piece.kind !== "text") throw new PatternProblem(`${source} is an expansion; write * for any text, or quote it`);
    if (piece.quoted) return [piece.text];
    const [first = "", ...rest] = piece.text.split("*");
    const tilde = /^(\w+=)?~(?=\/)/.test(first) || source === "~";
    return [i === 0 && tilde ? first.replace("~", () => home) : first, ...rest];
  };
  for (const [first = "", ...rest] of pieces.map(stretches)) texts.push(`${texts.pop()}${first}`, ...rest);
  return texts;
}

/** Whether each star can stand for some text so that the template gives this word. */
export function fits(wildcard: Wildcard, text: string): boolean {
  const [first = "", ...middle] = wildcard;
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const stretch of middle) {
    at = text.indexOf(stretch, at);
    if (at < 0) return false;
    at += stretch.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** As `fits`, for the rules that refuse: macOS's disks ignore case. */
export function fitsAnyCase(wildcard: Wildcard, text: string): boolean {
  return fits(wildcard.map(foldCase), foldCase(text));
}

/** The texts that a pattern may match a word by. To curl and wget, `http://localhost` and `localhost` are the same. */
export function spellingsOf({ text }: Arg, program: string): string[] {
  return /^(curl|wget)$/.test(program) && text.startsWith("http://") ? [text, text.slice("http://".length)] : [text];
}

/** As `fits`, but a star takes an `@` only at the start of the word: `localhost:1@example.com` is not local. */
export function fitsStrictly(wildcard: Wildcard, text: string): boolean {
  const signs = (within: string): number => within.split("@").length;
  const leading = wildcard.length > 1 && wildcard[0] === "" && text.startsWith("@");
  return fits(wildcard, text) && signs(leading ? text.slice(1) : text) <= signs(wildcard.join(""));
}

/** Whether `longer` says all that `shorter` does, and more. */
export function extendsPattern(longer: RulePattern, shorter: RulePattern): boolean {
  const within = (a: Wildcard | undefined, b: Wildcard): boolean => a !== undefined && fits(b, a.join("\0"));
  if (JSON.stringify(longer) === JSON.stringify(shorter)) return false;
  if (longer.kind === "write" && shorter.kind === "write") return within(longer.path, shorter.path);
  if (longer.kind !== "command" || shorter.kind !== "command" || shorter.closed) return false;
  return (
    shorter.words.every((word, i) => within(longer.words[i], word)) &&
    shorter.variables.every(({ name, value }) =>
      within(longer.variables.find((other) => other.name === name)?.value, value),
    )
  );
}

/** A word written so that a pattern takes it as it is. */
export function quote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
