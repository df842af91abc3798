// Keeps a session's variables the same in its shell inside the sandbox and in its shell outside. What the inside
// reports is untrusted, so only names and plain values cross, and the server writes the code that assigns them.
import type { SandboxVariable } from "../policy";
import type { Place } from "./place";

/** The part of a shell's state that holds its variables. */
interface Variables {
  variables: ReadonlyMap<string, string>;
  /** The exported ones. */
  env: Record<string, string>;
}

const NAME = /^[A-Za-z_]\w*$/;
/** Bash keeps these by itself in each shell. */
const OWN_TO_EACH_SHELL = /^(_|PWD|SHLVL|SHELLOPTS|BASHOPTS)$/;
/** What bash sets or drops when it starts. In a shell's first report that is no command's doing. */
const SET_AT_START = /^(BASH\w*|HOSTNAME|HOSTTYPE|MACHTYPE|OSTYPE|SHELL|TERM|PATH|PS[12]|COLUMNS|LINES|E?UID|PPID)$/;
const DEFAULTS: Record<string, string> = { IFS: " \t\n", PS4: "+ ", OPTIND: "1", OPTERR: "1" };

function variableIn({ variables, env }: Variables, name: string): SandboxVariable {
  return { name, value: variables.get(name), exported: Object.hasOwn(env, name) };
}

function isSame(a: SandboxVariable, b: SandboxVariable): boolean {
  return a.value === b.value && a.exported === b.exported;
}

export class SharedVariables {
  /** Each variable that a command has changed in either place, as it is now. */
  readonly #current = new Map<string, SandboxVariable>();
  /** Those that were changed inside and not yet shown to the user, each as it was before. */
  readonly #trusted = new Map<string, SandboxVariable>();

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

  /** Takes note of what a command changed. `isFirstReport` says that `before` is an environment, not a report. */
  record(before: Variables, after: Variables, place: Place | undefined, isFirstReport: boolean): void {
    const sandboxOwn = place?.confined?.confinement.variables ?? {};
    for (const name of new Set([...before.variables.keys(), ...after.variables.keys()])) {
      const [was, now] = [variableIn(before, name), variableIn(after, name)];
      if (isSame(was, now) || !NAME.test(name) || OWN_TO_EACH_SHELL.test(name) || Object.hasOwn(sandboxOwn, name))
        continue;
      if (isFirstReport && Object.hasOwn(DEFAULTS, name) && now.value === DEFAULTS[name]) continue;
      if (isFirstReport && !now.exported && SET_AT_START.test(name)) continue;
      if (now.value?.includes("\0")) continue;

      this.#current.set(name, now);
      const trusted = this.#trusted.get(name) ?? was;
      // `cd` sets OLDPWD, and the policy follows `cd -` by its value.
      if (place?.inside && name !== "OLDPWD" && !isSame(trusted, now)) this.#trusted.set(name, trusted);
      else this.#trusted.delete(name);
    }
  }

  /** What must be assigned in a shell with these variables, for it to have the session's. */
  missingFrom(state: Variables): SandboxVariable[] {
    return [...this.#current.values()].filter((wanted) => !isSame(wanted, variableIn(state, wanted.name)));
  }

  /**
   * What must be assigned in a shell with these variables before it runs a command in `place`. The variables that the
   * user approved with that command count as approved from now on.
   */
  assignmentsFor(state: Variables, place: Place | undefined, isNewShell: boolean): SandboxVariable[] {
    const wanted = new Map(this.#current);
    const exported = (name: string, value: string): unknown => wanted.set(name, { name, value, exported: true });
    if (place?.confined) {
      for (const [name, value] of Object.entries(place.confined.confinement.variables)) {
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
