// Brace expansion, which bash does before any other and by its own loose rules.
import type { WordPiece } from "../syntax/tree";

const MAX_WORDS = 1024;
const MAX_TOKENS = 256;
const TOKEN = /[{},]|[^{},]+/g;

/** The words that a word's braces make, or nothing if they are too many. */
export function expandBraces(pieces: WordPiece[]): WordPiece[][] | undefined {
  if (!pieces.some((piece) => unquoted(piece).includes("{"))) return [pieces];
  if (pieces.some((piece) => unquoted(piece).split(/[{},]/, MAX_TOKENS + 1).length > MAX_TOKENS)) return undefined;
  const tokens = pieces.flatMap((piece) => unquoted(piece).match(TOKEN)?.map(plain) ?? [piece]);
  return tokens.length > MAX_TOKENS ? undefined : expand(tokens);
}

function unquoted(piece: WordPiece | undefined): string {
  return piece?.kind === "text" && !piece.quoted ? piece.text : "";
}

function plain(text: string): WordPiece {
  return { kind: "text", text, quoted: false };
}

function expand(tokens: WordPiece[]): WordPiece[][] | undefined {
  for (let open = 0; open < tokens.length; open++) {
    if (unquoted(tokens[open]) !== "{" || (open === 0 && unquoted(tokens[1]) === "}")) continue;
    const group = groupAt(tokens, open);
    if (!group) continue;
    const tails = expand(tokens.slice(group.close + 1));
    const choices = group.items.length > 1 ? alternatives(group.items) : sequence(tokens.slice(open, group.close + 1));
    if (!tails || !choices || choices.length * tails.length > MAX_WORDS) return undefined;
    return choices.flatMap((choice) => tails.map((tail) => [...tokens.slice(0, open), ...choice, ...tail]));
  }
  return [tokens];
}

/** A `}` closes the group only once a comma or `..` has been seen: `{a}b,c}` is `a}b` and `c`. */
function groupAt(tokens: WordPiece[], open: number): { items: WordPiece[][]; close: number } | undefined {
  const items: WordPiece[][] = [];
  let [start, level, dots] = [open + 1, 0, false];
  for (let i = start; i < tokens.length; i++) {
    const text = unquoted(tokens[i]);
    if (text === "{") level++;
    else if (text === "}" && level > 0) level--;
    else if (level > 0) continue;
    else if (text === "}" && (items.length || dots)) return { items: [...items, tokens.slice(start, i)], close: i };
    else if (text.includes("..")) dots = true;
    else if (text === ",") {
      items.push(tokens.slice(start, i));
      start = i + 1;
    }
  }
  return undefined;
}

function alternatives(items: WordPiece[][]): WordPiece[][] | undefined {
  const all: WordPiece[][] = [];
  for (const item of items) {
    const words = expand(item);
    if (!words || all.length + words.length > MAX_WORDS) return undefined;
    all.push(...words);
  }
  return all;
}

function sequence(group: WordPiece[]): WordPiece[][] | undefined {
  if (group.length !== 3) return undefined;
  const range = /^(?:(-?\d+)\.\.(-?\d+)|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.-?(\d+))?$/.exec(unquoted(group[1]));
  if (!range) return unquoted(group[1]).includes("+") ? undefined : [group];
  const [, low, high, lowLetter = "", highLetter = "", by] = range;
  const [from, to] = low ? [Number(low), Number(high)] : [lowLetter.charCodeAt(0), highLetter.charCodeAt(0)];
  const step = (Number(by) || 1) * (to < from ? -1 : 1);
  const length = Math.floor((to - from) / step) + 1;
  // Between `Z` and `a` lie a backslash and a backquote, which bash goes on to interpret.
  if (!(length <= MAX_WORDS) || (!low && from < 97 !== to < 97)) return undefined;
  const width = Math.max(...[low, high].map((end = "") => (/^-?0\d/.test(end) ? end.length : 0)));
  const text = (n: number): string => (low ? String(n).padStart(width, "0") : String.fromCharCode(n));
  return Array.from({ length }, (_, i) => [plain(text(from + i * step))]);
}
