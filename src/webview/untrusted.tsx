// Draws text that a model, a command or a file name chose. Each invisible character gets a sign that names it.
import type { ComponentChildren, JSX } from "preact";
import { count } from "./format";

/** Controls, format characters, spaces that bash does not take for one, and letters that are drawn as nothing. */
const INVISIBLE = String.raw`[[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC\u{1D159}]--[ \t\n]]`;
/** The selector that makes ⚠️ an emoji has an effect that can be seen. */
const NOT_EMOJI_STYLE = String.raw`(?!(?<=\p{Extended_Pictographic})\uFE0F)`;
const NEEDS_SIGN = String.raw`${NOT_EMOJI_STYLE}${INVISIBLE}+|[ \t]{64,}`;
const NEEDS_SIGN_IN_BLOCK = new RegExp(String.raw`(?<=\n)(?:[ \t]*\n){3,}|${NEEDS_SIGN}`, "gv");
const NEEDS_SIGN_IN_LINE = new RegExp(String.raw`\n+|\t+|${NEEDS_SIGN}`, "gv");

const NAMES: Record<string, string> = { "\0": "NUL", "\t": "TAB", "\n": "↵", "\r": "CR", "\x1b": "ESC" };
const NAMED_IN_RUN = 4;
/** Each styled sign is an element. Past this many they are written as plain text, which costs far less. */
const STYLED_SIGNS = 100;

function nameOf(character: string): string {
  return NAMES[character] ?? `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** The sign that stands for a run, and the line break that follows it. */
function signFor(run: string, block: boolean): [sign: string, after: string] {
  if (run.length === 1) return [nameOf(run), ""];
  if (block && run.endsWith("\n")) return [count(run.split("\n").length - 1, "blank line"), "\n"];
  if (run.length >= 64 && /^[ \t]/.test(run)) return [count(run.length, "space"), ""];
  const characters = [...run];
  const [first = ""] = characters;
  if (characters.length > 1 && characters.every((character) => character === first)) {
    return [`${nameOf(first)} ×${characters.length}`, ""];
  }
  const more = characters.length > NAMED_IN_RUN ? [`and ${characters.length - NAMED_IN_RUN} more`] : [];
  return [[...characters.slice(0, NAMED_IN_RUN).map(nameOf), ...more].join(" "), ""];
}

/** The same as `Untrusted`, as a string: for labels and tooltips. */
export function showInvisible(text: string, block = false): string {
  return text.replace(block ? NEEDS_SIGN_IN_BLOCK : NEEDS_SIGN_IN_LINE, (run) => {
    const [sign, after] = signFor(run, block);
    return `‹${sign}›${after}`;
  });
}

export const hasInvisibleText = (text: string): boolean => text.search(NEEDS_SIGN_IN_BLOCK) >= 0;

/** In a `block`, line breaks and tabs are layout. Elsewhere they get a sign too. */
export function Untrusted({ text, block = false }: { text: string; block?: boolean }): JSX.Element {
  const parts: ComponentChildren[] = [];
  let from = 0;
  let signs = 0;
  for (const { 0: run, index } of text.matchAll(block ? NEEDS_SIGN_IN_BLOCK : NEEDS_SIGN_IN_LINE)) {
    const [sign, after] = signFor(run, block);
    parts.push(text.slice(from, index), <span class="sign">{sign}</span>, after);
    from = index + run.length;
    signs++;
    if (signs === STYLED_SIGNS) break;
  }
  return <>{[...parts, showInvisible(text.slice(from), block)]}</>;
}

/** The same as `Untrusted`, for text that wraps. A word with a flag or a port in it is broken only if it fills a line. */
export function Words({ text, block }: { text: string; block?: boolean }): JSX.Element {
  const parts: ComponentChildren[] = [];
  let from = 0;
  for (const { 0: word, index } of text.matchAll(/[!-~]+/g)) {
    if (!/-|:\d/.test(word)) continue;
    const pieces = word.split(/(:\d{1,5})/).map((piece, at) => (at % 2 ? <span class="port">{piece}</span> : piece));
    parts.push(<Untrusted block={block} text={text.slice(from, index)} />, <span class="word">{pieces}</span>);
    from = index + word.length;
  }
  return <>{[...parts, <Untrusted block={block} text={text.slice(from)} />]}</>;
}

/** A message of Bash MCP's own, which may hold untrusted text. What it has between backticks is drawn as code. */
export function Message({ text }: { text: string }): JSX.Element {
  const parts = text.split(/`([^`\n]+)`/);
  return <>{parts.map((part, at) => (at % 2 ? <Code text={part} /> : <Untrusted block text={part} />))}</>;
}

/** Untrusted text in the font for code. */
export function Code({ text }: { text: string }): JSX.Element {
  return (
    <code>
      <Words text={text} />
    </code>
  );
}
