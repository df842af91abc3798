// Merges the user's and the workspace's settings. What the workspace grants itself is left out until it is accepted.
import { isAbsolute } from "node:path";
import { liftsBan } from "../../policy";
import { EDITOR_DEFAULTS, type Environment, type Settings, type Values } from "../../protocol/settings";
import { describeProblem, type Problem, type Reading } from "../../protocol/settings-file";
import { isLooser, type Rule, type RuleVerdict, type Unlisted } from "../../protocol/verdict";
import { grantOf, type Grant, type GrantingSetting } from "./grants";
import { withPython, type PythonEnvironment } from "./environment";
import { SettingVariables } from "./variables";

/** The settings of one file. */
export interface SettingsSource extends Reading {
  /** Its path, or a name for it where it has none. */
  file: string;
  /** The folder of a multi-root window that it belongs to. */
  folder?: string;
  /** `terminal.integrated.env.*` for this platform. */
  terminalEnv?: Environment;
}

export interface MergeInputs {
  user: SettingsSource;
  /** The first is the whole window's. Those of a multi-root window's folders follow, and give `rules` and `hidden`. */
  workspace: [SettingsSource, ...SettingsSource[]];
  /** The window's folders. */
  folders: string[];
  ownFolders: string[];
  processEnv: Record<string, string | undefined>;
  /** The Python that is selected in the editor. */
  python?: PythonEnvironment;
  isAccepted(grant: Grant): boolean;
}

export interface FileProblem extends Problem {
  file: string;
}

export interface Merged {
  settings: Settings;
  scripts: { file: string; env: Environment }[];
  /** All of the workspace's grants, accepted or not. */
  grants: Grant[];
  /** Each `text` names its file and line. */
  problems: FileProblem[];
}

/** Decides which of the workspace's values count, and lists the grants that it meets on the way. */
class Merger {
  readonly grants: Grant[] = [];
  readonly user: Values;
  readonly window: SettingsSource;

  constructor(private readonly inputs: MergeInputs) {
    this.user = { ...EDITOR_DEFAULTS, ...inputs.user.values };
    [this.window] = inputs.workspace;
  }

  isAccepted(setting: GrantingSetting, value: unknown, file = this.window.file): boolean {
    const grant = grantOf(file, setting, value);
    this.grants.push(grant);
    return this.inputs.isAccepted(grant);
  }

  /** The workspace's value, unless that gives more and has not been accepted. */
  value<Key extends keyof Values>(key: Key, givesMore: (value: Values[Key]) => boolean): Values[Key] {
    const value = this.window.values[key];
    if (value === undefined || value === this.user[key]) return this.user[key];
    return !givesMore(value) || this.isAccepted(key, value) ? value : this.user[key];
  }

  /** The user's items, and the accepted ones of the workspace. */
  list<Key extends "folders" | "hosts" | "scripts">(key: Key): Values[Key][number][] {
    const items: Values[Key][number][] = this.window.values[key] ?? [];
    return [...this.user[key], ...items.filter((item) => this.isAccepted(key, item))];
  }

  environment(): Environment {
    const accepted = (setting: "env" | "terminal", env: Environment = {}): Environment =>
      Object.fromEntries(Object.entries(env).filter(([name, value]) => this.isAccepted(setting, { [name]: value })));
    return {
      ...this.inputs.user.terminalEnv,
      ...accepted("terminal", this.window.terminalEnv),
      ...this.user.env,
      ...accepted("env", this.window.values.env),
    };
  }

  userRules(unlisted: Unlisted): Rule[] {
    const all = Object.entries(this.user.rules).map(([pattern, verdict]): Rule => ({
      pattern,
      verdict,
      origin: "user",
    }));
    const others = all.filter(({ verdict }) => verdict !== "allow");
    // A workspace's `ask` or `deny` is stricter than the user's `sandbox`, and counts at once. But it turns the sandbox
    // off, so the user's `allow` rules would run their commands outside it. Those rules wait for acceptance.
    const turnsSandboxOff = this.user.unlisted === "sandbox" && isLooser("sandbox", unlisted);
    return turnsSandboxOff && others.length < all.length && !this.isAccepted("unlisted", unlisted) ? others : all;
  }

  workspaceRules(unlisted: Unlisted, defaultBans: boolean): Rule[] {
    const givesMore = (pattern: string, verdict: RuleVerdict): boolean =>
      verdict === "ask" ? unlisted === "deny" || (defaultBans && liftsBan(pattern)) : verdict !== "deny";
    return this.inputs.workspace.flatMap(({ values, file, folder }) =>
      Object.entries(values.rules ?? {})
        .filter(
          ([pattern, verdict]) =>
            !givesMore(pattern, verdict) || this.isAccepted("rules", { [pattern]: verdict }, file),
        )
        .map(([pattern, verdict]): Rule => ({ pattern, verdict, origin: "workspace", folder })),
    );
  }
}

/** Hiding a path only takes away, so every file's paths count at once. */
function hiddenPaths({ user, workspace, folders, processEnv }: MergeInputs): [string[], FileProblem[]] {
  const paths = new Set<string>();
  const problems: FileProblem[] = [];
  for (const { values, file, folder } of [user, ...workspace]) {
    const variables = new SettingVariables(folder ?? folders[0] ?? "/", processEnv);
    for (const written of values.hidden ?? []) {
      const unresolved = variables.firstUnresolved(written);
      const text = `bashMcp.hidden cannot hold ${JSON.stringify(written)}: ${unresolved} has no value`;
      if (unresolved) problems.push({ file, text, hidesRules: true });
      else paths.add(variables.inPath(written));
    }
  }
  return [[...paths], problems];
}

export function merge(inputs: MergeInputs): Merged {
  const { folders, processEnv } = inputs;
  const merger = new Merger(inputs);
  const { user, window } = merger;
  const variables = new SettingVariables(folders[0] ?? "/", processEnv);

  const unlisted = merger.value("unlisted", (value) => isLooser(value, user.unlisted));
  const defaultBans = merger.value("defaultBans", (on) => !on);
  const rules = [...merger.userRules(unlisted), ...merger.workspaceRules(unlisted, defaultBans)];
  const cwd = variables.inPath(merger.value("cwd", Boolean));
  const moreFolders = merger.list("folders").map((folder) => variables.inPath(folder));
  const scripts = merger
    .list("scripts")
    .map(({ path, env }) => ({ file: variables.inPath(path), env: variables.inEnvironment(env) }));

  const [hidden, hiddenProblems] = hiddenPaths(inputs);
  const problems = [inputs.user, ...inputs.workspace]
    .flatMap(({ file, problems }) => problems.map((problem): FileProblem => ({ ...problem, file })))
    .concat(hiddenProblems)
    .map((problem) => ({ ...problem, text: describeProblem(problem.file, problem) }));
  const serious = problems.find(({ hidesRules }) => hidesRules);

  const settings: Settings = {
    cwd,
    shell: variables.inText(user.shell) || EDITOR_DEFAULTS.shell,
    setup: merger.value("setup", Boolean),
    env: withPython(variables.inEnvironment(merger.environment()), inputs.python, processEnv.PATH),
    timeoutMs: window.values.timeoutMs ?? user.timeoutMs,
    onTimeout: window.values.onTimeout ?? user.onTimeout,
    mask: merger.value("mask", (on) => !on),
    undo: user.undo,
    historyDays: user.historyDays,
    policy: {
      rules,
      unlisted,
      defaultBans,
      bans: [],
      workspace: [...new Set([...folders, cwd, ...moreFolders])],
      windowFolders: folders,
      ownFolders: inputs.ownFolders,
      hosts: [...new Set(merger.list("hosts"))],
      hidden,
      protectedFiles: [...inputs.workspace, ...scripts].map(({ file }) => file).filter((file) => isAbsolute(file)),
      doubt: serious && `a rule may be missing until this is mended: ${serious.text}`,
    },
  };
  return { settings, scripts, grants: merger.grants, problems };
}
