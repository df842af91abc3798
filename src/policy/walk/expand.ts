// From a word as written to the words that a program receives.
import { type Arg, PIPE } from "../arg";
import type { Places } from "../places";
import { type Piece, TooComplex, type Word } from "../syntax/tree";
import { expandBraces } from "./braces";
import { expandGlob, isGlob, quoteGlob, unquoteGlob } from "./glob";
import type { State } from "./state";

/** For a whole line: how many names its globs may compare, and how many characters its words may come to. */
const MAX_NAMES = 200_000;
const MAX_CHARACTERS = 4 << 20;
const WORD_COST = 100;

/** A word in the making. Its text is a glob pattern. */
interface Field {
  pattern: string;
  unknown?: Arg["unknown"];
  /** What follows the known start. */
  rest: string;
}

export class Expander {
  private names = 0;
  private characters = 0;
  /** An earlier command of the line may have made a file whose name is a flag, which the disk does not show yet. */
  flagNamed = false;

  constructor(private readonly places: Places) {}

  expand({ source, pieces, whole }: Word, state: State, cwd: string | undefined): Arg[] {
    const [only] = pieces;
    this.spend(source.length);
    if (pieces.length === 1 && only?.kind === "text" && (only.quoted || !/[~{*?[]/.test(only.text))) {
      return [{ text: only.text, source }];
    }
    const valueOf = (piece: Piece): string => (piece.kind === "variable" && state.known.get(piece.name)?.text) || "";
    const length = pieces.reduce((sum, piece) => sum + valueOf(piece).length, source.length);
    const words = whole ? [pieces] : expandBraces(pieces);
    if (!words) return [{ text: "", source, unknown: "words" }];
    this.spend(words.length * (length + WORD_COST) - source.length - WORD_COST);
    return words
      .flatMap((word) => fieldsOf(withTilde(joinText(word)), Boolean(whole), state, cwd))
      .flatMap(({ pattern, unknown, rest }): Arg[] => {
        const text = unquoteGlob(pattern);
        const globs = !whole && !state.options.has("noglob") && isGlob(pattern);
        if (unknown) return [{ text, source, unknown: globs ? "words" : unknown, sketch: text + unquoteGlob(rest) }];
        if (!globs) return [{ text, source }];
        const matches = this.matches(pattern, state, cwd);
        if (!matches) return [{ text: "", source, unknown: "words", glob: text }];
        if (!matches.length && !state.options.has("nullglob")) return [{ text, source, glob: text }];
        this.spend(matches.length * WORD_COST);
        return matches.map((match) => ({ text: match, source, glob: text }));
      });
  }

  private matches(pattern: string, state: State, cwd: string | undefined): string[] | undefined {
    if (state.upset || (this.flagNamed && isGlob(pattern.split("/")[0] ?? ""))) return undefined;
    if (cwd === undefined && !pattern.startsWith("/")) return undefined;
    return expandGlob(pattern, cwd ?? "/", state.options, this.places, (names) => (this.names += names) < MAX_NAMES);
  }

  private spend(characters: number): void {
    if ((this.characters += characters + WORD_COST) > MAX_CHARACTERS) throw new TooComplex("expands to too many words");
  }
}

/** Joins unquoted text again after brace expansion, which can also lengthen a name: `$x{a,b}` is `$xa $xb`. */
function joinText(pieces: Piece[]): Piece[] {
  const joined: Piece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (piece.kind !== "text" || piece.quoted || !last) joined.push(piece);
    else if (last.kind === "text" && !last.quoted) joined.splice(-1, 1, { ...last, text: last.text + piece.text });
    else if (last.kind === "variable" && last.bare && !last.quoted && /^\w/.test(piece.text))
      joined.splice(-1, 1, anything());
    else joined.push(piece);
  }
  // `{$,}x` makes an expansion that was not written as one.
  const made = (piece: Piece): boolean => piece.kind === "text" && !piece.quoted && /\$[\w{[@*?#!$-]/.test(piece.text);
  return joined.map((piece) => (made(piece) ? anything() : piece));
}

function anything(): Piece {
  return { kind: "unknown", shape: "words", runs: [] };
}

const TILDES = new Map([
  ["", "HOME"],
  ["+", "PWD"],
  ["-", "OLDPWD"],
]);

/** Bash expands a tilde at the start of a word, and after the `=` of one that looks like an assignment. */
function withTilde(pieces: Piece[]): Piece[] {
  const [first, ...rest] = pieces;
  const found = first?.kind === "text" && !first.quoted && /^(\w+=)?~([^/]*)([^]*)$/.exec(first.text);
  if (!found) return pieces;
  const [, before = "", user = "", after = ""] = found;
  if (!after && rest.length) return pieces;
  const name = TILDES.get(user);
  const folder: Piece = name
    ? { kind: "variable", name, quoted: true, bare: false }
    : { kind: "unknown", shape: "word", runs: [] };
  return [{ kind: "text", text: before, quoted: true }, folder, { kind: "text", text: after, quoted: false }, ...rest];
}

function fieldsOf(pieces: Piece[], whole: boolean, state: State, cwd: string | undefined): Field[] {
  const fields: Field[] = [];
  let field: Field | undefined;
  const current = (): Field => {
    if (!field) fields.push((field = { pattern: "", rest: "" }));
    return field;
  };
  const add = (pattern: string): void => {
    if (!current().unknown) current().pattern += pattern;
    else {
      current().unknown = current().unknown === "words" || isGlob(pattern) ? "words" : "word";
      current().rest += pattern;
    }
  };
  const lose = (shape: NonNullable<Arg["unknown"]>): void => {
    const { unknown, pattern } = current();
    current().rest += "${unknown}";
    if (!whole && (shape === "words" || unknown === "words")) current().unknown = "words";
    else current().unknown = shape === "number" && !unknown && !pattern ? shape : "word";
  };

  for (const piece of pieces) {
    if (piece.kind === "text" && piece.text === "" && field) continue;
    if (piece.kind === "text") add(piece.quoted ? quoteGlob(piece.text) : piece.text);
    else if (piece.kind === "pipe") add(PIPE);
    else if (piece.kind === "unknown") lose(piece.shape);
    else {
      const value = piece.name !== "PWD" ? state.known.get(piece.name)?.text : state.upset ? undefined : cwd;
      if (value === undefined) lose(piece.quoted ? "word" : "words");
      else if (piece.quoted || whole) add(quoteGlob(value));
      else if (state.upset || /[\\(]/.test(value)) lose("words");
      else {
        for (const [i, stretch] of value.split(/[ \t\n]+/).entries()) {
          if (i > 0) field = undefined;
          if (stretch) add(stretch);
        }
      }
    }
  }
  return whole && !fields.length ? [{ pattern: "", rest: "" }] : fields;
}
