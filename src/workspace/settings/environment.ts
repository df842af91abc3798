// What the editor adds to the environment of commands: the `setup` command that suits a folder, such as a version
// manager's, and the variables that make commands use the selected Python. Nothing here runs a program.
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { statOf } from "../../files/disk";
import type { SetupOffer } from "../../protocol/panel";
import type { Environment } from "../../settings/table";

type ProcessEnv = Record<string, string | undefined>;

interface Recipe {
  /** The files that call for it, relative to the folder. */
  files: string[];
  /** Files that other tools read too. They call for it only where its tool is installed. */
  sharedFiles?: string[];
  setup: string;
  /** Of the recipes that provide the same thing, only the first is offered. */
  provides?: "node" | "python";
  isInstalled: (env: ProcessEnv) => boolean;
}

const onPath =
  (program: string) =>
  ({ PATH = "" }: ProcessEnv): boolean =>
    PATH.split(":").some((folder) => folder && existsSync(join(folder, program)));

function virtualEnvironment(name: string): Recipe {
  const file = `${name}/bin/activate`;
  return { files: [file], setup: `source ${file}`, provides: "python", isInstalled: () => true };
}

/** In the order that they run: a later one comes first on `PATH`. A test holds docs/settings.md to these. */
export const RECIPES = {
  mise: {
    files: [
      ...["mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".config/mise.toml"],
      ...["mise/config.toml", ".mise/config.toml", ".config/mise/config.toml"],
    ],
    sharedFiles: [".tool-versions"],
    setup: 'vars=$(mise env -s bash) && eval "$vars"',
    isInstalled: onPath("mise"),
  },
  nvm: {
    files: [".nvmrc"],
    setup: 'source "${NVM_DIR:-$HOME/.nvm}/nvm.sh" --no-use && nvm use',
    provides: "node",
    isInstalled: ({ NVM_DIR, HOME }) => existsSync(join(NVM_DIR || `${HOME}/.nvm`, "nvm.sh")),
  },
  fnm: {
    files: [],
    sharedFiles: [".nvmrc", ".node-version"],
    setup: 'vars=$(fnm env --shell bash) && eval "$vars" && fnm use',
    provides: "node",
    isInstalled: onPath("fnm"),
  },
  direnv: {
    files: [".envrc"],
    setup: 'vars=$(direnv export bash) && eval "$vars"',
    isInstalled: onPath("direnv"),
  },
  venv: virtualEnvironment(".venv"),
  plainVenv: virtualEnvironment("venv"),
} satisfies Record<string, Recipe>;

/**
 * One command for all that is found in `folder`. A recipe whose tool is not installed would stop the others, so it is
 * offered only if there is no other. `hasPython` leaves out the virtual environment.
 */
export function offerFor(folder: string, env: ProcessEnv, hasPython: boolean): SetupOffer | undefined {
  const matches = Object.values<Recipe>(RECIPES).flatMap((recipe) => {
    const isInstalled = recipe.isInstalled(env);
    const files = [...recipe.files, ...((isInstalled && recipe.sharedFiles) || [])];
    const file = files.find((name) => existsSync(join(folder, name)));
    return file && !(hasPython && recipe.provides === "python") ? [{ ...recipe, file, isInstalled }] : [];
  });
  const installed = matches.filter(({ isInstalled }) => isInstalled);
  const chosen = (installed.length > 0 ? installed : matches.slice(0, 1)).filter(
    (one, _, all) => !one.provides || one === all.find(({ provides }) => provides === one.provides),
  );
  if (chosen.length === 0) return undefined;
  return {
    found: chosen.map(({ file }) => file.replace(/\/bin\/activate$/, "")).join(" and "),
    setup: chosen.map(({ setup }) => setup).join(" && "),
  };
}

interface PythonEnvironment {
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
