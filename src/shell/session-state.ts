// A session's state between commands. With the sandbox on, the session has one shell inside and one outside. They share
// the directory and the plain variables. Nothing else that the inside reports is ever given to a shell outside.
import { resolve } from "node:path";
import type { SandboxVariable } from "../policy";
import { cwdProblem } from "../files/disk";
import type { Place } from "./place";
import { SharedVariables } from "./shared-variables";
import { quote } from "./shell-code";
import type { ShellState } from "./state";

const MAX_NAMED_VARIABLES = 30;

/** With no sandbox, every command runs on the side "outside". */
export type Side = "inside" | "outside";

export function sideOf(place: Place | undefined): Side {
  return place?.inside ? "inside" : "outside";
}

/** What a shell in `place` calls a directory. It differs outside, for one in the sandbox's own /tmp. */
export function directoryIn(place: Place | undefined, cwd: string): string {
  return place && !place.inside ? place.hostPath(cwd) : cwd;
}

/** What a shell needs before it runs a command. */
export interface Preparation {
  /** The state that a new shell starts from, and that a running one is in. */
  saved: ShellState;
  /** Shell code that brings the variables up to date. Empty if they are. */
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
    const saved = this.#saved(sideOf(place));
    const changes = this.#shared.assignmentsFor(saved, place, isNewShell);
    return { saved, assignments: changes.map(assignmentCode).join(""), before: withVariables(saved, changes) };
  }

  /** Takes the state that a command has left. */
  record(place: Place | undefined, before: ShellState, after: ShellState, movedTo: string | undefined): void {
    if (after.variables !== before.variables && (place || this.#shared.inUse || this.#inside)) {
      this.#shared.record(before, after, place, !before.restore);
    }
    if (place?.inside) this.#inside = after;
    else this.#outside = after;
    if (movedTo !== undefined) this.cwd = place?.inside ? resolve(movedTo) : (place?.sandboxPath(movedTo) ?? movedTo);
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
