// A session's state between commands. With the sandbox on, the session has one shell inside and one outside. They share
// the directory and the plain variables. Nothing else that the inside reports is ever given to a shell outside.
import { resolve } from "node:path";
import { cwdProblem } from "../files/disk";
import type { SandboxVariable } from "../policy";
import type { Place } from "./execution";
import { quote } from "./shell-code";
import { changedVariable, withChangedDefinitions, type StartChange } from "./start-change";
import type { ShellState } from "./state";

const MAX_NAMED_VARIABLES = 30;

/** With no sandbox, every command runs on the side "outside". */
export type Side = "inside" | "outside";

export function sideOf(place: Place | undefined): Side {
  return place?.confinement ? "inside" : "outside";
}

/** What a shell needs before it runs a command. */
export interface Preparation {
  /** The state that a new shell starts from, and that a running one is in. */
  saved: ShellState;
  /** Shell code that brings the variables up to date, and what the settings define. Empty if they are. */
  assignments: string;
  /** The state after that code. */
  before: ShellState;
}

function withVariables(state: ShellState, changes: SandboxVariable[]): ShellState {
  if (changes.length === 0) return state;
  const variables = new Map(state.variables);
  const env = new Map(Object.entries(state.env));
  const largeVariables = new Map(state.largeVariables);
  for (const { name, value, exported } of changes) {
    for (const map of [variables, env, largeVariables]) map.delete(name);
    if (value === undefined) continue;
    variables.set(name, value);
    if (exported) env.set(name, value);
  }
  return { ...state, variables, env: Object.fromEntries(env), largeVariables };
}

/** The state with no trace of these variables, also not in the code that restores it. */
function withoutVariables(state: ShellState, names: readonly string[]): ShellState {
  const { restore } = state;
  const unset = names.map((name) => ({ name, value: undefined, exported: false }));
  return { ...withVariables(state, unset), restore: restore && ((more = []) => restore([...names, ...more])) };
}

/**
 * The variable is unset first, so that it loses its attributes: bash would evaluate what is assigned to an integer, and
 * follow a reference. `declare` fails on a read-only variable, where a plain assignment would drop the rest of the line.
 */
function assignmentCode({ name, value, exported }: SandboxVariable): string {
  const unset = `\\builtin unset -n ${name}; \\builtin unset -v ${name}`;
  const assign = value === undefined ? "" : ` && \\builtin declare ${exported ? "-x" : "+x"} ${name}=${quote(value)}`;
  return `{ ${unset}${assign}; } 2>/dev/null\n`;
}

export class SessionState {
  cwd: string;
  /** A directory that a shell could not enter. The server may well be able to, since it has more rights than the sandbox. */
  refusedDirectory?: string;
  #outside: ShellState;
  /** Absent until a command has run inside. That shell starts from the outside's state. */
  #inside?: ShellState;
  readonly #shared = new SharedVariables();

  constructor(initial: ShellState) {
    this.#outside = initial;
    this.cwd = initial.cwd;
  }

  /** The variables that were changed inside the sandbox, and that the user has not approved. */
  get changedVariables(): SandboxVariable[] {
    return this.#shared.unapproved;
  }

  /** Moves to `home` if the directory can no longer be entered. Returns the directory that it left. */
  leaveLostDirectory(home: string, hostPath = (path: string): string => path): string | undefined {
    const lost = this.cwd;
    const wasRefused = lost === this.refusedDirectory;
    this.refusedDirectory = undefined;
    if (lost === home || !(wasRefused || cwdProblem(hostPath(lost)))) return undefined;
    this.cwd = home;
    return lost;
  }

  /** The state in which a command on that side is judged. */
  view(side: Side): ShellState {
    const saved = this.#saved(side);
    return withVariables(saved, this.#shared.missingFrom(saved));
  }

  /** Call it when a command is about to start in `place`. */
  prepare(place: Place | undefined, isNewShell: boolean): Preparation {
    if (!place) this.#dropChangedVariables();
    const whole = this.#saved(sideOf(place));
    const saved = isNewShell && place?.secrets ? withoutVariables(whole, place.secrets.withheld) : whole;
    const changes = this.#shared.prepareAssignments(saved, place, isNewShell);
    const assignments = changes.map(assignmentCode).join("") + (saved.pending ?? "");
    return { saved, assignments, before: withVariables(saved, changes) };
  }

  /**
   * Takes on a change of the settings. Its shells get the change before their next command. Returns whether they must be
   * new ones for that, as they must if the change is to a variable that may be read-only in them.
   */
  follow(change: StartChange): boolean {
    const { from, to } = change;
    if (this.cwd === from.cwd) this.cwd = to.cwd;
    const names = [...new Set([...from.variables.keys(), ...to.variables.keys()])];
    const changed = names.filter((name) => !isSame(variableIn(from, name), variableIn(to, name)));
    for (const name of changed) this.#shared.follow(variableIn(this.#outside, name), change);
    const states = [this.#outside, this.#inside];
    const stuck = changed.filter((name) => states.some((state) => state?.variablesWithAttributes?.has(name)));
    if (stuck.length > 0) {
      this.#outside = withoutVariables(this.#outside, stuck);
      this.#inside &&= withoutVariables(this.#inside, stuck);
    }
    this.#outside = withChangedDefinitions(this.#outside, change);
    this.#inside &&= withChangedDefinitions(this.#inside, change);
    return stuck.length > 0;
  }

  /** Takes the state that a command has left. */
  record(place: Place | undefined, before: ShellState, after: ShellState, movedTo: string | undefined): void {
    if (after.variables !== before.variables && (place || this.#shared.inUse || this.#inside)) {
      this.#shared.record(before, after, place);
    }
    if (!place?.confinement) this.#outside = after;
    // Of a shell that one command had for itself, only the directory and the variables last.
    else if (!place.ownShell) this.#inside = after;
    if (movedTo !== undefined)
      this.cwd = place?.confinement ? resolve(movedTo) : (place?.sandboxPath(movedTo) ?? movedTo);
  }

  /**
   * With no sandbox, no one is asked about the variables that were set in it, so they cannot stay. The command fails
   * rather than run without one that it counts on, such as AWS_PROFILE.
   */
  #dropChangedVariables(): void {
    const names = this.changedVariables.map(({ name }) => name);
    if (names.length === 0) return;
    this.#shared.dropUnapproved();
    const list = names.slice(0, MAX_NAMED_VARIABLES).join(", ") + (names.length > MAX_NAMED_VARIABLES ? ", …" : "");
    throw new Error(
      `the sandbox is no longer in use, so the variables that were changed in it are back as they were: ${list}. ` +
        "Set again those that you need, and then send the command again",
    );
  }

  #saved(side: Side): ShellState {
    return { ...((side === "inside" && this.#inside) || this.#outside), cwd: this.cwd };
  }
}

const NAME = /^[A-Za-z_]\w*$/;
/** Bash keeps these by itself in each shell. */
const OWN_TO_EACH_SHELL = /^(_|PWD|SHLVL|SHELLOPTS|BASHOPTS)$/;
/** What bash sets or drops when it starts. In a shell's first report that is no command's doing. */
const SET_AT_START = /^(BASH\w*|HOSTNAME|HOSTTYPE|MACHTYPE|OSTYPE|SHELL|TERM|PATH|PS[12]|COLUMNS|LINES|E?UID|PPID)$/;
const DEFAULTS: Record<string, string> = { IFS: " \t\n", PS4: "+ ", OPTIND: "1", OPTERR: "1" };

function variableIn({ variables, env }: ShellState, name: string): SandboxVariable {
  return { name, value: variables.get(name), exported: Object.hasOwn(env, name) };
}

function isSame(a: SandboxVariable, b: SandboxVariable): boolean {
  return a.value === b.value && a.exported === b.exported;
}

/**
 * Keeps a session's variables the same in its two shells. What the inside reports is untrusted, so only names and plain
 * values cross, and the server writes the code that assigns them.
 */
class SharedVariables {
  /** Each variable that a command has changed in either place, as it is now. */
  readonly #current = new Map<string, SandboxVariable>();
  /** Those that were changed inside and not yet shown to the user, each as it was before. */
  readonly #trusted = new Map<string, SandboxVariable>();
  /** Those that a change of the settings has given their value, and no command. */
  readonly #fromSettings = new Set<string>();

  /** The variables that were changed inside, less those that the user has approved since. */
  get unapproved(): SandboxVariable[] {
    return [...this.#trusted.values()].map((earlier) => {
      const now = this.#current.get(earlier.name) ?? earlier;
      // Taking a variable out of the environment matters as much as putting one in.
      return { ...now, exported: now.exported || earlier.exported };
    });
  }

  /** Whether there is any variable to keep the same in both shells. */
  get inUse(): boolean {
    return this.#current.size > 0;
  }

  /** Takes note of what a command changed. */
  record(before: ShellState, after: ShellState, place: Place | undefined): void {
    // Until a shell has reported, `before` is only the environment that it started with.
    const isFirstReport = !before.restore;
    const sandboxOwn = place?.confinement?.variables ?? {};
    for (const name of new Set([...before.variables.keys(), ...after.variables.keys()])) {
      const [was, now] = [variableIn(before, name), variableIn(after, name)];
      if (isSame(was, now) || !NAME.test(name) || OWN_TO_EACH_SHELL.test(name) || Object.hasOwn(sandboxOwn, name))
        continue;
      if (isFirstReport && Object.hasOwn(DEFAULTS, name) && now.value === DEFAULTS[name]) continue;
      if (isFirstReport && !now.exported && SET_AT_START.test(name)) continue;
      if (now.value?.includes("\0")) continue;

      this.#current.set(name, now);
      this.#fromSettings.delete(name);
      const trusted = this.#trusted.get(name) ?? was;
      // `cd` sets OLDPWD, and the policy follows `cd -` by its value.
      if (place?.confinement && name !== "OLDPWD" && !isSame(trusted, now)) this.#trusted.set(name, trusted);
      else this.#trusted.delete(name);
    }
  }

  /** Takes on what `change` does to one variable. `outside` is that variable as the shell outside has it. */
  follow(outside: SandboxVariable, change: StartChange): void {
    const { name } = outside;
    const [from, to] = [variableIn(change.from, name), variableIn(change.to, name)];
    if (!NAME.test(name) || OWN_TO_EACH_SHELL.test(name) || name === "OLDPWD") return;
    const now = changedVariable(this.#current.get(name) ?? outside, from, to);
    this.#current.set(name, now);
    if (isSame(now, to)) this.#fromSettings.add(name);
    const earlier = this.#trusted.get(name);
    const trusted = earlier && changedVariable(earlier, from, to);
    if (trusted && !isSame(trusted, now)) this.#trusted.set(name, trusted);
    else this.#trusted.delete(name);
  }

  /** What must be assigned in a shell with these variables, for it to have the session's. */
  missingFrom(state: ShellState): SandboxVariable[] {
    return [...this.#current.values()].filter((wanted) => !isSame(wanted, variableIn(state, wanted.name)));
  }

  /**
   * What must be assigned in a shell with these variables before it runs a command in `place`. The variables that the
   * user approved with that command count as approved from now on.
   */
  prepareAssignments(state: ShellState, place: Place | undefined, isNewShell: boolean): SandboxVariable[] {
    const wanted = new Map(this.#current);
    const exported = (name: string, value: string): unknown => wanted.set(name, { name, value, exported: true });
    if (place?.confinement) {
      for (const name of place.secrets?.withheld ?? []) if (this.#fromSettings.has(name)) wanted.delete(name);
      for (const [name, value] of Object.entries(place.secrets?.given ?? {}))
        if (!wanted.has(name)) exported(name, value);
      for (const [name, value] of Object.entries(place.confinement.variables)) {
        if (isNewShell) exported(name, value);
        else wanted.delete(name);
      }
    } else if (place?.approved) {
      for (const name of place.approved.variables) this.#trusted.delete(name);
    } else if (place) {
      // The policy has found that no variable from inside can change this line. Only exported ones can be of use to it.
      for (const [name, earlier] of this.#trusted) {
        if (!earlier.exported && !wanted.get(name)?.exported) wanted.set(name, earlier);
      }
      if (!this.#current.has("PATH")) this.#current.set("PATH", variableIn(state, "PATH"));
      exported("PATH", place.safePath);
    }
    return [...wanted.values()].filter((one) => !isSame(one, variableIn(state, one.name)));
  }

  /** Takes back the changes that were made inside and not approved. */
  dropUnapproved(): void {
    for (const [name, earlier] of this.#trusted) this.#current.set(name, earlier);
    this.#trusted.clear();
  }
}
