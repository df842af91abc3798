// From a word as written to the words that a program receives.
import { type Arg, PIPE } from "../arg";
import type { PathResolver } from "../path-resolver";
import { type WordPiece, TooComplex, type Word } from "../syntax/tree";
import { expandBraces } from "./braces";
import { expandGlob, isGlob, quoteGlob, unquoteGlob } from "./glob";
import type { WalkState } from "./state";

/** For a whole line: how many names its globs may compare, and how many characters its words may come to. */
const MAX_NAMES = 200_000;
const MAX_CHARACTERS = 4 << 20;
const WORD_COST = 100;

/** A word that is being put together from its pieces. Its text is a glob pattern. */
interface PartialWord {
  pattern: string;
  unknown?: Arg["unknown"];
  /** What follows the known start. */
  rest: string;
}

export class Expander {
  private names = 0;
  private characters = 0;
  /** An earlier command of the line may have made a file whose name is a flag, which the disk does not show yet. */
  private madeFlagLikeFile = false;

  constructor(private readonly resolver: PathResolver) {}

  /** Call it for each path that the line may write to. */
  noteWrite(path: string): void {
    if (/(^|\/)-[^/]+$/.test(path)) this.madeFlagLikeFile = true;
  }

  /** Half of what a line may expand to is used up. */
  get isHalfSpent(): boolean {
    return this.characters > MAX_CHARACTERS / 2;
  }

  expand({ source, pieces, whole }: Word, state: WalkState, cwd: string | undefined): Arg[] {
    const [only] = pieces;
    this.charge(source.length);
    if (pieces.length === 1 && only?.kind === "text" && (only.quoted || !/[~{*?[]/.test(only.text))) {
      return [{ text: only.text, source }];
    }
    const valueOf = (piece: WordPiece): string => (piece.kind === "variable" && state.variables.text(piece.name)) || "";
    const length = pieces.reduce((sum, piece) => sum + valueOf(piece).length, source.length);
    const words = whole ? [pieces] : expandBraces(pieces);
    if (!words) return [{ text: "", source, unknown: "words" }];
    this.charge(words.length * (length + WORD_COST) - source.length - WORD_COST);
    return words
      .flatMap((word) => fieldsOf(withTilde(joinText(word)), Boolean(whole), state, cwd))
      .flatMap(({ pattern, unknown, rest }): Arg[] => {
        const text = unquoteGlob(pattern);
        const globs = !whole && !state.options.has("noglob") && isGlob(pattern);
        if (unknown)
          return [{ text, source, unknown: globs ? "words" : unknown, approximation: text + unquoteGlob(rest) }];
        if (!globs) return [{ text, source }];
        const matches = this.matches(pattern, state, cwd);
        if (!matches) return [{ text: "", source, unknown: "words", glob: text }];
        if (!matches.length && !state.options.has("nullglob")) return [{ text, source, glob: text }];
        this.charge(matches.length * WORD_COST);
        return matches.map((match) => ({ text: match, source, glob: text }));
      });
  }

  private matches(pattern: string, state: WalkState, cwd: string | undefined): string[] | undefined {
    if (state.expansionChanged || (this.madeFlagLikeFile && isGlob(pattern.split("/")[0] ?? ""))) return undefined;
    if (cwd === undefined && !pattern.startsWith("/")) return undefined;
    return expandGlob(pattern, cwd ?? "/", state.options, this.resolver, (names) => (this.names += names) < MAX_NAMES);
  }

  private charge(characters: number): void {
    this.characters += characters + WORD_COST;
    if (this.characters > MAX_CHARACTERS) throw new TooComplex("expands to too many words");
  }
}

/** Joins unquoted text again after brace expansion, which can also lengthen a name: `$x{a,b}` is `$xa $xb`. */
function joinText(pieces: WordPiece[]): WordPiece[] {
  const joined: WordPiece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (piece.kind !== "text" || piece.quoted || !last) joined.push(piece);
    else if (last.kind === "text" && !last.quoted) joined.splice(-1, 1, { ...last, text: last.text + piece.text });
    else if (last.kind === "variable" && last.bare && !last.quoted && /^\w/.test(piece.text))
      joined.splice(-1, 1, unknownWords());
    else joined.push(piece);
  }
  // `{$,}x` makes an expansion that was not written as one.
  const made = (piece: WordPiece): boolean =>
    piece.kind === "text" && !piece.quoted && /\$[\w{[@*?#!$-]/.test(piece.text);
  return joined.map((piece) => (made(piece) ? unknownWords() : piece));
}

function unknownWords(): WordPiece {
  return { kind: "unknown", shape: "words", runs: [] };
}

const TILDES = new Map([
  ["", "HOME"],
  ["+", "PWD"],
  ["-", "OLDPWD"],
]);

/** Bash expands a tilde at the start of a word, and after the `=` of one that looks like an assignment. */
function withTilde(pieces: WordPiece[]): WordPiece[] {
  const [first, ...rest] = pieces;
  const found = first?.kind === "text" && !first.quoted && /^(\w+=)?~([^/]*)([^]*)$/.exec(first.text);
  if (!found) return pieces;
  const [, before = "", user = "", after = ""] = found;
  if (!after && rest.length) return pieces;
  const name = TILDES.get(user);
  const folder: WordPiece = name
    ? { kind: "variable", name, quoted: true, bare: false }
    : { kind: "unknown", shape: "word", runs: [] };
  return [{ kind: "text", text: before, quoted: true }, folder, { kind: "text", text: after, quoted: false }, ...rest];
}

function fieldsOf(pieces: WordPiece[], whole: boolean, state: WalkState, cwd: string | undefined): PartialWord[] {
  const fields: PartialWord[] = [];
  let field: PartialWord | undefined;
  const current = (): PartialWord => {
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
  const addUnknown = (shape: NonNullable<Arg["unknown"]>): void => {
    const { unknown, pattern } = current();
    current().rest += "${unknown}";
    if (!whole && (shape === "words" || unknown === "words")) current().unknown = "words";
    else current().unknown = shape === "number" && !unknown && !pattern ? shape : "word";
  };

  for (const piece of pieces) {
    if (piece.kind === "text" && piece.text === "" && field) continue;
    if (piece.kind === "text") add(piece.quoted ? quoteGlob(piece.text) : piece.text);
    else if (piece.kind === "pipe") add(PIPE);
    else if (piece.kind === "unknown") addUnknown(piece.shape);
    else {
      const value = piece.name !== "PWD" ? state.variables.text(piece.name) : state.expansionChanged ? undefined : cwd;
      const isNumber = !state.expansionChanged && state.variables.isNumber(piece.name);
      if (value === undefined) addUnknown(isNumber ? "number" : piece.quoted ? "word" : "words");
      else if (piece.quoted || whole) add(quoteGlob(value));
      else if (state.expansionChanged || /[\\(]/.test(value)) addUnknown("words");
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
