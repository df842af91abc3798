// The settings of a server with no editor. Flags win over variables, and those over the file of `--settings`.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { patternProblem } from "../../policy";
import { hiddenProblem, hostProblem, STANDALONE_DEFAULTS, Values, type Settings } from "../../protocol/settings";
import { describeProblem, readSettingsFile } from "../../protocol/settings-file";
import { RuleVerdict, Unlisted, type Rule } from "../../protocol/verdict";
import { SettingVariables } from "../../workspace/settings/variables";
import { numberVariable, textVariable } from "./limits";
import { checkedFile, oneOf, type Flags } from "./flags";

/** Throws with the flag and the value, if `problemOf` finds fault with one. */
function checked(flag: string, values: string[] = [], problemOf: (value: string) => string | undefined): string[] {
  for (const value of values) {
    const problem = problemOf(value);
    if (problem) throw new Error(`${flag} ${JSON.stringify(value)}: ${problem}`);
  }
  return values;
}

/** A path with an unset variable in it would hide nothing, and is refused. */
function hiddenPaths(name: string, paths: string[] | undefined, base: string): string[] {
  const variables = new SettingVariables(base, process.env);
  const problemOf = (path: string): string | undefined => {
    const unresolved = variables.firstUnresolved(path);
    return hiddenProblem(path) ?? (unresolved && `${unresolved} has no value`);
  };
  return checked(name, paths, problemOf).map((path) => variables.inPath(path));
}

function valuesIn(path: string): Partial<Values> {
  const file = checkedFile("--settings", path);
  const { values, problems } = readSettingsFile(new TextDecoder().decode(readFileSync(file)), patternProblem);
  if (problems.length > 0) throw new Error(problems.map((problem) => describeProblem(path, problem)).join("\n"));
  // Relative paths in it start where the editor would start them.
  const base = resolve(basename(dirname(file)) === ".vscode" ? dirname(dirname(file)) : ".");
  return {
    ...values,
    cwd: values.cwd ? resolve(base, values.cwd) : "",
    folders: values.folders?.map((folder) => resolve(base, folder)) ?? [],
    hidden: hiddenPaths(`${path}: bashMcp.hidden`, values.hidden, base),
    scripts: values.scripts?.map((script) => ({ ...script, path: resolve(base, script.path) })) ?? [],
  };
}

function rulesOf(flags: Flags, values: Values): Rule[] {
  const fromFile = Object.entries(values.rules).map(([pattern, verdict]): Rule => {
    return { pattern, verdict, origin: "workspace" };
  });
  const fromFlags = RuleVerdict.options.flatMap((verdict) =>
    checked(`--${verdict}`, flags[verdict], patternProblem).map((pattern): Rule => ({
      pattern,
      verdict,
      origin: "flag",
    })),
  );
  return [...fromFile, ...fromFlags];
}

/** `bans` are more banned programs. `unlisted` is the default where neither a flag nor the file gives one. */
export function settingsOf(flags: Flags, bans: string[], unlisted = STANDALONE_DEFAULTS.unlisted): Settings {
  const values = { ...STANDALONE_DEFAULTS, unlisted, ...(flags.settings !== undefined && valuesIn(flags.settings)) };
  const cwd = resolve((flags.cwd?.trim() && flags.cwd) || (textVariable("BASH_MCP_CWD") ?? values.cwd));
  const namedFiles = [flags.settings, flags.script, ...values.scripts.map(({ path }) => path)];
  const policy = {
    rules: rulesOf(flags, values),
    unlisted: oneOf("--unlisted", flags.unlisted, Unlisted.options) ?? values.unlisted,
    defaultBans: values.defaultBans && !flags["no-default-bans"],
    bans,
    workspace: [cwd, ...values.folders, ...(flags.folder ?? []).map((folder) => resolve(folder))],
    windowFolders: [],
    ownFolders: [],
    hosts: [...values.hosts, ...checked("--host", flags.host, hostProblem)],
    hidden: [...values.hidden, ...hiddenPaths("--hide", flags.hide, process.cwd())],
    protectedFiles: namedFiles.flatMap((file) => (file ? resolve(file) : [])),
  };
  return {
    cwd,
    shell: textVariable("BASH_MCP_SHELL") ?? (values.shell || STANDALONE_DEFAULTS.shell),
    setup: flags.setup ?? values.setup,
    env: values.env,
    timeoutMs: numberVariable("BASH_MCP_TIMEOUT_MS") ?? values.timeoutMs,
    onTimeout: oneOf("--on-timeout", flags["on-timeout"], Values.shape.onTimeout.options) ?? values.onTimeout,
    mask: values.mask && !flags["no-mask"],
    undo: !!flags.undo || (values.undo && (!!flags.window || policy.unlisted === "sandbox")),
    historyDays: values.historyDays,
    policy,
  };
}
