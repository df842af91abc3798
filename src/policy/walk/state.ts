// What is known of the shell at one point of a line.
import type { Arg } from "../arg";
import type { ShellView } from "../context";
import type { Node } from "../syntax/tree";

const MAX_FOLDERS = 8;
const MAX_KNOWN = 64;

export interface State {
  /** Each directory that the shell may be in. `undefined` is one that cannot be known. */
  folders: readonly (string | undefined)[];
  /** The variables whose values count as known: HOME, OLDPWD, CDPATH and loop variables. */
  known: ReadonlyMap<string, Arg>;
  /** The directories that `pushd` left in this line. */
  stack: readonly State["folders"][];
  /** The functions that this line may have defined. */
  functions: ReadonlyMap<string, Node>;
  options: ReadonlySet<string>;
  /** PWD, IFS, CDPATH or GLOBIGNORE is not what bash would make it. */
  upset: boolean;
}

/** The states in which a command may end. One that is missing cannot happen. */
export interface Outcome {
  ok?: State | undefined;
  failed?: State | undefined;
}

export function initialState({ cwd, variables, options }: ShellView): State {
  const known = new Map<string, Arg>();
  for (const name of ["HOME", "OLDPWD", "CDPATH"]) {
    const text = variables.get(name);
    if (text !== undefined) known.set(name, { text, source: `$${name}` });
  }
  const upset = Boolean(variables.get("GLOBIGNORE")) || (variables.get("IFS") ?? " \t\n") !== " \t\n";
  return { folders: [cwd], known, stack: [], functions: new Map(), options, upset };
}

export function either(state: State | undefined): Outcome {
  return { ok: state, failed: state };
}

export function whatever({ ok, failed }: Outcome): State | undefined {
  return join(ok, failed);
}

export function joinOutcomes(a: Outcome, b: Outcome): Outcome {
  return { ok: join(a.ok, b.ok), failed: join(a.failed, b.failed) };
}

/** What is known if the shell may be in either state. It is `a` itself when `b` adds nothing. */
export function join(a: State | undefined, b: State | undefined): State | undefined {
  if (!a || !b || a === b) return a ?? b;
  const all = [...new Set([...a.folders, ...b.folders])];
  const joined: State = {
    folders: all.length > MAX_FOLDERS ? [...shortest(all), undefined] : all,
    known: new Map([...a.known].filter(([name, { text }]) => b.known.get(name)?.text === text)),
    stack: a.stack === b.stack ? a.stack : [],
    functions: a.functions === b.functions ? a.functions : new Map([...a.functions, ...b.functions]),
    options: a.options === b.options ? a.options : new Set([...a.options, ...b.options]),
    upset: a.upset || b.upset,
  };
  const measure = ({ folders, known, stack, functions, options, upset }: State): string =>
    [folders, known.size, stack.length, functions.size, options.size, upset].join();
  return measure(joined) === measure(a) ? a : joined;
}

/** Keeping the short ones stops `cd a; cd a; …` from making ever longer paths. */
function shortest(folders: State["folders"]): string[] {
  const known = folders.filter((folder) => folder !== undefined);
  return known.sort((a, b) => a.length - b.length).slice(0, MAX_FOLDERS);
}

/** The state after a variable is set: to `value` if that counts as known, else to anything. */
export function assign(state: State, name: string, value?: Arg): State {
  const upset = state.upset || /^(PWD|IFS|CDPATH|GLOBIGNORE)$/.test(name);
  if (!value && !state.known.has(name) && upset === state.upset) return state;
  const known = new Map(state.known);
  if (value && known.size < MAX_KNOWN) known.set(name, value);
  else known.delete(name);
  return { ...state, known, upset };
}
