// What the parts of the walk hand each other.
import type { Action, Obstacle, Variable } from "../action";
import type { Arg } from "../arg";
import type { ShellView } from "../context";
import type { Places } from "../places";
import type { Node, Part } from "../syntax/tree";
import type { Expander } from "./expand";
import type { Outcome, State } from "./state";

/** A command's standard input. */
export type Input =
  | { kind: "none" }
  /** All of it is known, and nothing else has read from it. */
  | { kind: "text"; text: string }
  /** A file or a pipe. `guess` is the text that probably comes through it. */
  | { kind: "unknown"; guess?: string | undefined }
  /** The rest of the script that the shell is reading. */
  | { kind: "script" };

/** What a command inherits from the text around it, and does not hand back. */
export interface Scope {
  input: Input;
  refusalsOnly: boolean;
  /** The variables set for an enclosing `eval` or function call. */
  variables: Variable[];
  /** How many shells, `eval`s, wrappers and calls enclose it. */
  depth: number;
}

/** One command about to run, in one directory. */
export interface Call {
  part: Part;
  args: Arg[];
  wrappers: Arg[];
  cwd: string | undefined;
  state: State;
  scope: Scope;
  /** Where bash looks for the name: `command` skips functions, and other wrappers find only programs. */
  finds: "all" | "builtins" | "programs";
}

/** The walk, as the handling of one command sees it. */
export interface Scene {
  readonly shell: ShellView;
  readonly places: Places;
  readonly expander: Expander;
  /** The states in which `break`, `continue` or `return` left the innermost loop or function. */
  readonly jumps: State[];
  changesShell: boolean;
  /** Files may have been moved or removed, so a folder that the disk shows may be gone. */
  diskChanged: boolean;
  add(action: Action): void;
  obstacle(kind: Obstacle["kind"], why: string, at: Pick<Call, "part" | "cwd" | "scope">): void;
  walk(node: Node, state: State, scope: Scope): Outcome;
}

export function guessAt(input: Input): string | undefined {
  return input.kind === "text" ? input.text : input.kind === "unknown" ? input.guess : undefined;
}

/** The input as one of several commands gets it: another may have read a part. */
export function shared(scope: Scope): Scope {
  return scope.input.kind === "text" ? { ...scope, input: { kind: "unknown", guess: scope.input.text } } : scope;
}
