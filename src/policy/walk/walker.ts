// What the files of the walk share: where a command stands, and what the walk has found so far.
import type { Action, ActionBase, AssignedVariable, UnclearAction } from "../action";
import type { Arg } from "../arg";
import type { ShellView } from "../context";
import type { PathResolver } from "../path-resolver";
import { TooComplex, type LinePart, type SyntaxNode } from "../syntax/tree";
import { Expander } from "./expand";
import type { EndStates, WalkState } from "./state";

export const MAX_STEPS = 20_000;

/** A command's standard input. */
export type StandardInput =
  | { kind: "none" }
  /** All of it is known, and nothing else has read from it. */
  | { kind: "text"; text: string }
  /** A file or a pipe. `likely` is the text that probably comes through it. */
  | { kind: "unknown"; likely?: string | undefined }
  /** The rest of the script that the shell is reading. */
  | { kind: "script" };

/** What a command inherits from the text around it, and does not hand back. */
export interface WalkScope {
  input: StandardInput;
  refusalsOnly: boolean;
  /** The variables set for an enclosing `eval` or function call. */
  variables: AssignedVariable[];
  /** How many shells, `eval`s, wrappers and calls enclose it. */
  depth: number;
}

/** A part of the line, as it runs in one directory. */
export interface PartInContext {
  part: LinePart;
  cwd: string | undefined;
  scope: WalkScope;
}

/** One command about to run. */
export interface Invocation extends PartInContext {
  args: Arg[];
  wrappers: Arg[];
  state: WalkState;
  /** Where bash looks for the name: `command` skips functions, and other wrappers find only programs. */
  finds: "all" | "builtins" | "programs";
}

/** The walk, as the handling of one command sees it. `LineWalker` adds bash's control flow. */
export abstract class Walker {
  readonly actions: Action[] = [];
  /** The states in which `break`, `continue` or `return` left the innermost loop or function. */
  readonly jumps: WalkState[] = [];
  readonly expander: Expander;
  /** The variables that may be read-only, integers or references, or change their case, in the session or in the line. */
  readonly variablesWithAttributes: Set<string>;
  /** The variables that the line expands, and that it has not set itself. */
  readonly inheritedVariables = new Set<string>();
  changesShell = false;
  /** Files may have been moved or removed, so a folder that the disk shows may be gone. */
  diskChanged = false;

  constructor(
    readonly shell: ShellView,
    readonly resolver: PathResolver,
  ) {
    this.expander = new Expander(resolver);
    this.variablesWithAttributes = new Set(shell.variablesWithAttributes);
  }

  abstract walk(node: SyntaxNode, state: WalkState, scope: WalkScope): EndStates;

  add(action: Action): void {
    this.actions.push(action);
    if (this.actions.length > MAX_STEPS) throw new TooComplex("has too many commands");
  }

  addUnclear(kind: UnclearAction["kind"], why: string, at: PartInContext): void {
    this.changesShell = true;
    this.add({ kind, why, ...actionAt(at) });
  }
}

export function actionAt({ part, cwd, scope }: PartInContext): ActionBase {
  return { part, cwd, refusalsOnly: scope.refusalsOnly };
}

export function likelyText(input: StandardInput): string | undefined {
  return input.kind === "text" ? input.text : input.kind === "unknown" ? input.likely : undefined;
}

/** The input as one of several commands gets it: another may have read a part. */
export function withSharedInput(scope: WalkScope): WalkScope {
  return scope.input.kind === "text" ? { ...scope, input: { kind: "unknown", likely: scope.input.text } } : scope;
}
