// What is known of the shell at one point of a line.
import type { ShellView } from "../context";
import type { SyntaxNode } from "../syntax/tree";
import { ANY_VALUE, Variables } from "./variables";

const MAX_FOLDERS = 8;
const MAX_CHANGES = 8;

export interface WalkState {
  /** Each directory that the shell may be in. `undefined` is one that cannot be known. */
  folders: readonly (string | undefined)[];
  variables: Variables;
  /** The directories that `pushd` left in this line. */
  stack: readonly WalkState["folders"][];
  /** The functions that this line may have defined. */
  functions: ReadonlyMap<string, SyntaxNode>;
  inFunction: boolean;
  options: ReadonlySet<string>;
  /** PWD, IFS, CDPATH or GLOBIGNORE is not what bash would make it. */
  expansionChanged: boolean;
  /** The first few things that the line has changed for later commands, but for the directory: `the variable A`. */
  changes: readonly string[];
}

/** The states in which a command may end. One that is missing cannot happen. */
export interface EndStates {
  ok?: WalkState | undefined;
  failed?: WalkState | undefined;
}

export function initialState(shell: ShellView): WalkState {
  const { cwd, variables, options } = shell;
  const expansionChanged = Boolean(variables.get("GLOBIGNORE")) || (variables.get("IFS") ?? " \t\n") !== " \t\n";
  return {
    folders: [cwd],
    variables: Variables.of(shell),
    stack: [],
    functions: new Map(),
    inFunction: false,
    options,
    expansionChanged,
    changes: [],
  };
}

export function okOrFailed(state: WalkState | undefined): EndStates {
  return { ok: state, failed: state };
}

export function anyEnd({ ok, failed }: EndStates): WalkState | undefined {
  return join(ok, failed);
}

export function joinEnds(a: EndStates, b: EndStates): EndStates {
  return { ok: join(a.ok, b.ok), failed: join(a.failed, b.failed) };
}

/** What is known if the shell may be in either state. It is `a` itself when `b` adds nothing. */
export function join(a: WalkState | undefined, b: WalkState | undefined): WalkState | undefined {
  if (!a || !b || a === b) return a ?? b;
  const all = [...new Set([...a.folders, ...b.folders])];
  const joined: WalkState = {
    folders: all.length > MAX_FOLDERS ? [...shortest(all), undefined] : all,
    variables: a.variables.join(b.variables),
    stack: a.stack === b.stack ? a.stack : [],
    functions: a.functions === b.functions ? a.functions : new Map([...a.functions, ...b.functions]),
    inFunction: a.inFunction && b.inFunction,
    options: a.options === b.options ? a.options : new Set([...a.options, ...b.options]),
    expansionChanged: a.expansionChanged || b.expansionChanged,
    changes: a.changes === b.changes ? a.changes : b.changes.reduce(withChange, a).changes,
  };
  const measure = ({ folders, stack, functions, options, expansionChanged, changes }: WalkState): string =>
    [folders, stack.length, functions.size, options.size, expansionChanged, changes.length].join();
  return joined.variables === a.variables && measure(joined) === measure(a) ? a : joined;
}

/** Keeping the short ones stops `cd a; cd a; …` from making ever longer paths. */
function shortest(folders: WalkState["folders"]): string[] {
  const known = folders.filter((folder) => folder !== undefined);
  return known.sort((a, b) => a.length - b.length).slice(0, MAX_FOLDERS);
}

export function assign(state: WalkState, name: string, value = ANY_VALUE): WalkState {
  const expansionChanged = state.expansionChanged || /^(PWD|IFS|CDPATH|GLOBIGNORE)$/.test(name);
  return { ...state, variables: state.variables.with(name, value), expansionChanged };
}

export function withChange(state: WalkState, change: string): WalkState {
  const { changes } = state;
  return changes.length >= MAX_CHANGES || changes.includes(change)
    ? state
    : { ...state, changes: [...changes, change] };
}

/** The state after code that may have set any variable. */
export function forgetVariables(state: WalkState): WalkState {
  return { ...state, variables: state.variables.forgotten() };
}

export function mapEnds({ ok, failed }: EndStates, change: (state: WalkState) => WalkState): EndStates {
  return { ok: ok && change(ok), failed: failed && change(failed) };
}
