// A line as the policy sees it: only what decides which commands run, where, and with which words.

/** A stretch of the line, to show and to mark. */
export interface Part {
  text: string;
  range: [number, number] | undefined;
}

export type Piece =
  | { kind: "text"; text: string; quoted: boolean }
  /** `bare` is `$x`, whose name a brace expansion can lengthen. */
  | { kind: "variable"; name: string; quoted: boolean; bare: boolean }
  /** Any other expansion. `runs` is what bash does to work it out. */
  | { kind: "unknown"; shape: "number" | "word" | "words"; runs: Node[] }
  /** `<(…)` or `>(…)`. */
  | { kind: "pipe"; runs: Node[] };

export interface Word {
  source: string;
  pieces: Piece[];
  /** `NAME=value` after `export` and its kin, which bash neither splits nor globs. */
  whole?: boolean;
}

export interface Assignment {
  name: string;
  value: Word;
}

export type Redirection =
  | { kind: "file"; part: Part; target: Word; writes: boolean; descriptor: number | undefined }
  | { kind: "copy"; part: Part; target: Word; descriptor: number | undefined }
  | { kind: "text"; text: Word; descriptor: number | undefined };

export interface SimpleCommand {
  kind: "command";
  part: Part;
  assignments: Assignment[];
  words: Word[];
  redirections: Redirection[];
}

export type Node =
  | SimpleCommand
  | { kind: "sequence"; items: Node[] }
  | { kind: "chain"; first: Node; rest: { after: "ok" | "failed"; node: Node }[] }
  | { kind: "not"; body: Node }
  | { kind: "pipeline"; stages: Node[] }
  | { kind: "subshell"; body: Node; background: boolean }
  | { kind: "redirected"; body: Node; redirections: Redirection[] }
  | { kind: "if"; branches: { test: Node; body: Node }[]; otherwise: Node }
  | { kind: "case"; words: Word[]; bodies: Node[] }
  | { kind: "for"; part: Part; name: string; words: Word[]; body: Node }
  | { kind: "while"; test: Node; body: Node }
  | { kind: "function"; part: Part; name: string; body: Node }
  /** Words that are only expanded, as in `[[ … ]]`. Those in `files` are looked up on the disk. */
  | { kind: "words"; part: Part; texts: Word[]; files: Word[] }
  /** Bash takes a value as code here, so anything may run. */
  | { kind: "unknown"; part: Part; why: string }
  | { kind: "syntax"; part: Part; why: string };

/** Thrown when a line is past a limit of depth, length or work. The message is a clause: `is nested too deeply`. */
export class TooComplex extends Error {}
