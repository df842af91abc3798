// What is known at one point of a line: first of the shell as a whole, then of its variables.
import type { Arg } from "../arg";
import type { ShellView } from "../context";
import type { SyntaxNode } from "../syntax/tree";

const MAX_FOLDERS = 8;
const MAX_CHANGES = 8;
const MAX_VARIABLES = 64;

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

/** Their values in the session count as known, since `~` and `cd` use them. */
const FOLDER_VARIABLES = ["HOME", "OLDPWD", "CDPATH"];
/** Bash changes these itself, so they do not keep the value that a line gives them. */
const SET_BY_BASH =
  /^(_|BASH\w*|COMP\w+|EPOCH\w+|REPLY|MAPFILE|OPT(ARG|IND)|PIPESTATUS|FUNCNAME|DIRSTACK|GROUPS|E?UID|PPID|SHELLOPTS|COLUMNS|LINES)$/;
/** These always hold a number, whatever is assigned to them. */
const COUNTERS = /^(S?RANDOM|SECONDS|LINENO|HISTCMD)$/;

export type VariableValue = { kind: "text"; text: string } | { kind: "number" } | { kind: "anything" };

export const SOME_NUMBER: VariableValue = { kind: "number" };
export const ANY_VALUE: VariableValue = { kind: "anything" };

/** Whether arithmetic takes the text as a number. `08` is an error there. */
export function isNumber(text: string): boolean {
  return /^-?(0|[1-9]\d*)$/.test(text);
}

function holdsNumber(value: VariableValue): boolean {
  return value.kind === "number" || (value.kind === "text" && isNumber(value.text));
}

/** The value that assigning this word gives. */
export function valueOf({ text, source, unknown, found }: Arg): VariableValue {
  if (unknown) return unknown === "number" ? SOME_NUMBER : ANY_VALUE;
  // In an assignment, bash expands a tilde at other places than it does in a word.
  return found || text.includes("~") || source.includes("=~") ? ANY_VALUE : { kind: "text", text };
}

/** Immutable. A method that changes nothing returns the same object. */
class Variables {
  /**
   * A name that is not in `values` holds what the session gave it, or a number. If `untracked`, it may hold anything.
   */
  private constructor(
    private readonly values: ReadonlyMap<string, VariableValue>,
    private readonly untracked: boolean,
  ) {}

  static of({ variables }: ShellView): Variables {
    const values = new Map<string, VariableValue>();
    for (const name of FOLDER_VARIABLES) {
      const text = variables.get(name);
      if (text !== undefined) values.set(name, { kind: "text", text });
    }
    return new Variables(values, false);
  }

  text(name: string): string | undefined {
    const value = this.values.get(name);
    return value?.kind === "text" ? value.text : undefined;
  }

  /** Whether the line has surely set the variable to a number. */
  isNumber(name: string): boolean {
    return holdsNumber(this.values.get(name) ?? ANY_VALUE);
  }

  /** Whether the line has set the variable to nothing but numbers, if at all. */
  mayKeepSessionValue(name: string): boolean {
    return !this.untracked && !this.values.has(name) && !SET_BY_BASH.test(name);
  }

  isSetByLine(name: string): boolean {
    return this.values.has(name);
  }

  with(name: string, value: VariableValue): Variables {
    if (this.values.size >= MAX_VARIABLES && !this.values.has(name)) return new Variables(this.values, true);
    const kept = SET_BY_BASH.test(name) || COUNTERS.test(name) ? ANY_VALUE : value;
    return new Variables(new Map(this.values).set(name, kept), this.untracked);
  }

  /** After code that may have set any variable. `kept` are taken to stay, so that `rm -rf ~` is still recognised. */
  forgotten(kept = FOLDER_VARIABLES): Variables {
    return new Variables(new Map([...this.values].filter(([name]) => kept.includes(name))), true);
  }

  /** What is known if either may hold. */
  join(other: Variables): Variables {
    if (other === this) return this;
    const values = new Map<string, VariableValue>();
    let changed = other.untracked && !this.untracked;
    for (const name of new Set([...this.values.keys(), ...other.values.keys()])) {
      const own = this.values.get(name);
      const joined = joinValues(own, other.values.get(name));
      if (joined) values.set(name, joined);
      changed ||= joined !== own;
    }
    return changed ? new Variables(values, this.untracked || other.untracked) : this;
  }
}

function joinValues(a: VariableValue | undefined, b: VariableValue | undefined): VariableValue | undefined {
  if (a?.kind === "text" && b?.kind === "text" && a.text === b.text) return a;
  if ((a && !holdsNumber(a)) || (b && !holdsNumber(b))) return ANY_VALUE;
  return a && b && SOME_NUMBER;
}
