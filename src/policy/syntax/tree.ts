// A line as the policy sees it: only what decides which commands run, where, and with which words.
import type { ParsedScript } from "unbash";
import { runInNewContext } from "node:vm";

/** A stretch of the line, to show and to mark. */
export interface LinePart {
  text: string;
  range: [number, number] | undefined;
}

export type WordPiece =
  | { kind: "text"; text: string; quoted: boolean }
  /** `bare` is `$x`, whose name a brace expansion can lengthen. */
  | { kind: "variable"; name: string; quoted: boolean; bare: boolean }
  /** Any other expansion. `runs` is what bash does to work it out, and `name` the variable that it starts from. */
  | { kind: "unknown"; shape: "number" | "word" | "words"; runs: SyntaxNode[]; name?: string }
  /** `<(…)` or `>(…)`. */
  | { kind: "pipe"; runs: SyntaxNode[] };

export interface Word {
  source: string;
  pieces: WordPiece[];
  /** `NAME=value` after `export` and its kin, which bash neither splits nor globs. */
  whole?: boolean;
}

export interface Redirection {
  /** What it does with its file. Or it copies a descriptor, as `2>&1` does, or gives a here-document or here-string. */
  kind: "read" | "write" | "overwrite" | "copy" | "text";
  part: LinePart;
  word: Word;
  descriptor: number | undefined;
}

export interface SimpleCommand {
  kind: "command";
  part: LinePart;
  assignments: { name: string; value: Word }[];
  words: Word[];
  redirections: Redirection[];
}

export type SyntaxNode =
  | SimpleCommand
  | { kind: "sequence"; items: SyntaxNode[] }
  | { kind: "chain"; first: SyntaxNode; rest: { after: "ok" | "failed"; node: SyntaxNode }[] }
  | { kind: "not"; body: SyntaxNode }
  | { kind: "pipeline"; stages: SyntaxNode[] }
  | { kind: "subshell"; body: SyntaxNode; background: boolean }
  | { kind: "redirected"; body: SyntaxNode; redirections: Redirection[] }
  | { kind: "if"; branches: { test: SyntaxNode; body: SyntaxNode }[]; otherwise: SyntaxNode }
  | { kind: "case"; words: Word[]; bodies: SyntaxNode[] }
  | { kind: "for"; part: LinePart; name: string; words: Word[]; body: SyntaxNode }
  | { kind: "while"; test: SyntaxNode; body: SyntaxNode }
  | { kind: "function"; part: LinePart; name: string; body: SyntaxNode }
  /** Words that are only expanded, as in `[[ … ]]`. Those in `files` are looked up on the disk. */
  | { kind: "words"; part: LinePart; texts: Word[]; files: Word[] }
  /** Arithmetic on plain variables, which is harmless if those that it `reads` hold numbers. */
  | { kind: "arithmetic"; part: LinePart; reads: string[]; maySet: string[]; surelySets: string | undefined }
  /** Anything may run here: a command that cannot be known, or a value that bash evaluates. */
  | { kind: "unknown" | "evaluation"; part: LinePart; why: string }
  | { kind: "syntax"; part: LinePart; why: string };

export type Span = { pos: number; end: number };

/** What reading a word needs of the script around it. */
export interface EnclosingScript {
  part(span: Span): LinePart;
  /** The surroundings one level of nesting down. */
  inside(span: Span): EnclosingScript;
  substitution(script: ParsedScript | undefined, span: Span): SyntaxNode;
  /** The substitutions that bash would run if it expanded `text` once more. */
  substitutionsInText(text: string, part: LinePart): SyntaxNode[];
}

/** Thrown when a line is past a limit of depth, length or work. The message is a clause: `is nested too deeply`. */
export class TooComplex extends Error {}

/** A shorter line cannot take long, and the guard costs a millisecond. */
const GUARDED_LENGTH = 500;
const MAX_MILLISECONDS = 3000;

/**
 * Does the work on a line, unless that takes too long. The limits on depth and size bound our own work, but not the
 * parser's on a broken line, and only `vm` can interrupt code that never yields.
 */
export function withTimeLimit<T>(line: string, work: () => T): T {
  if (line.length < GUARDED_LENGTH) return work();
  try {
    return runInNewContext("work()", { work }, { timeout: MAX_MILLISECONDS }) as T;
  } catch (error) {
    const late = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    throw late ? new TooComplex("takes too long to read") : error;
  }
}
