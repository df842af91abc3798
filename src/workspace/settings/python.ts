// The variables that make commands use a given Python, as activating its environment would. Runs nothing.
import { basename, dirname, isAbsolute, join } from "node:path";
import { statOf } from "../../files/disk";
import type { Environment } from "../../protocol/settings";

export interface PythonEnvironment {
  /** The folder of its programs. */
  bin: string;
  /** What its activation sets, but for `PATH`. Empty for a Python that is installed for the whole machine or user. */
  variables: Environment;
}

/** `selected` is an interpreter or an environment's folder. A bare name such as `python` means that none is selected. */
export function findPythonEnvironment(selected: string | undefined): PythonEnvironment | undefined {
  const stats = selected && isAbsolute(selected) && !selected.includes(":") && statOf(selected);
  if (!selected || !stats) return undefined;
  const bin = stats.isDirectory() ? join(selected, "bin") : dirname(selected);
  const prefix = dirname(bin);
  if (statOf(join(prefix, "pyvenv.cfg"))) return { bin, variables: { VIRTUAL_ENV: prefix, PYTHONHOME: null } };
  if (statOf(join(prefix, "conda-meta"))) {
    const name = basename(dirname(prefix)) === "envs" ? basename(prefix) : prefix;
    return { bin, variables: { CONDA_PREFIX: prefix, CONDA_DEFAULT_ENV: name } };
  }
  return { bin, variables: {} };
}

export function isIsolated({ variables }: PythonEnvironment): boolean {
  return Object.keys(variables).length > 0;
}

/** `env` with the Python added. A variable that `env` sets is kept, and its `PATH` comes after the Python's folder. */
export function withPython(env: Environment, python: PythonEnvironment | undefined, inheritedPath = ""): Environment {
  if (!python) return env;
  const path = ((env.PATH === undefined ? inheritedPath : env.PATH) ?? "").split(":").filter(Boolean);
  // Moving a shared folder such as /usr/bin to the front would change which `node` or `git` runs too.
  if (!isIsolated(python) && path.includes(python.bin)) return env;
  return { ...python.variables, ...env, PATH: [...new Set([python.bin, ...path])].join(":") };
}
