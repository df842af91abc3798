// A rule's pattern, read as bash would read its words.
import { parseLine } from "../syntax/parse";
import type { Piece, Word } from "../syntax/tree";

/** A word of a pattern: the texts between its stars. */
export type Template = string[];

export interface CommandPattern {
  kind: "command";
  variables: { name: string; value: Template }[];
  /** Empty in a pattern that only sets variables. */
  words: Template[];
  /** It ends in `$`. */
  closed: boolean;
}

export type Pattern = CommandPattern | { kind: "write"; path: Template } | { kind: "broken"; problem: string };

class Problem extends Error {}

export function parsePattern(text: string, home = "~"): Pattern {
  try {
    return read(text, home);
  } catch (error) {
    return { kind: "broken", problem: error instanceof Problem ? error.message : "it is nested too deeply" };
  }
}

function read(text: string, home: string): Pattern {
  if (!text.trim()) throw new Problem("it is empty");
  // After a program's name no word is a keyword, so `time` and `[[` can be named too.
  const node = parseLine(`: ${text.trim()}`);
  const error = node.kind === "sequence" && node.items.find((item) => item.kind === "syntax");
  if (error) throw new Problem(`it ${error.why}`);
  if (node.kind !== "command") throw new Problem("it must be one command; write a rule for each, or quote ; & and |");
  if (node.part.text.length < text.trim().length + 2) throw new Problem("it has more than words; quote # and ;");
  const words = node.words.slice(1);
  const [redirection, another] = node.redirections;
  if (redirection) {
    if (words.length || another || redirection.kind !== "file" || !redirection.writes) {
      throw new Problem("a redirection is a rule of its own, written > PATH");
    }
    return { kind: "write", path: template(redirection.target, home) };
  }

  const closed = words.at(-1)?.source === "$";
  if (closed) words.pop();
  const assigns = ({ source }: Word): boolean => /^[A-Za-z_]\w*=/.test(source);
  if (words[0]?.source === "export" && words.length > 1 && words.slice(1).every(assigns)) words.shift();
  const count = words.every(assigns) ? words.length : words.findIndex((word) => !assigns(word));
  const variables = words.splice(0, count).map((word) => {
    const name = word.source.slice(0, word.source.indexOf("="));
    const [first = "", ...rest] = template(word, home);
    return { name, value: [first.slice(name.length + 1), ...rest] };
  });
  if (!words.length && !variables.length) throw new Problem("it names no command");
  return { kind: "command", variables, words: words.map((word) => template(word, home)), closed };
}

function template({ pieces, source }: Word, home: string): Template {
  const texts = [""];
  const stretches = (piece: Piece, i: number): string[] => {
    if (piece.kind === "variable" && piece.name === "HOME") return [home];
    if (piece.kind !== "text") throw new Problem(`${source} is an expansion; write * for any text, or quote it`);
    if (piece.quoted) return [piece.text];
    const [first = "", ...rest] = piece.text.split("*");
    const tilde = /^(\w+=)?~(?=\/)/.test(first) || source === "~";
    return [i === 0 && tilde ? first.replace("~", () => home) : first, ...rest];
  };
  for (const [first = "", ...rest] of pieces.map(stretches)) texts.push(`${texts.pop()}${first}`, ...rest);
  return texts;
}

/** Whether each star can stand for some text so that the template gives this word. */
export function fits(template: Template, text: string): boolean {
  const [first = "", ...middle] = template;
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

/** As `fits`, but a star takes an `@` only at the start of the word: `localhost:1@example.com` is not local. */
export function fitsStrictly(template: Template, text: string): boolean {
  const signs = (within: string): number => within.split("@").length;
  const leading = template.length > 1 && template[0] === "" && text.startsWith("@");
  return fits(template, text) && signs(leading ? text.slice(1) : text) <= signs(template.join(""));
}

/** Whether `longer` says all that `shorter` does, and more. */
export function extendsPattern(longer: Pattern, shorter: Pattern): boolean {
  const within = (a: Template | undefined, b: Template): boolean => a !== undefined && fits(b, a.join("\0"));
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
