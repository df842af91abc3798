// The settings of a server with no editor. Flags win over variables, and those over the file of `--settings`.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { stateFolders } from "../../files/own-folders";
import { patternProblem } from "../../policy";
import { merge, type Layer } from "../../settings/merge";
import type { PathBase } from "../../settings/paths";
import { readSetting, readSettingsFile, type Reading } from "../../settings/read";
import { defaultSettings, ROWS, SETTINGS, valuesWhere } from "../../settings/table";
import type { CommandLineFlag, SettingName, Settings, Values } from "../../settings/table";
import { openFileOfFlag, splitAtCommas, type Flags } from "./flags";
import { numberVariable, textVariable } from "./limits";

/** What the command line gives. Its paths are absolute. */
export interface CommandLine {
  /** Only the settings that it names, and `cwd` and `undo`. */
  values: Partial<Values> & Pick<Values, "cwd">;
  protectedFiles: string[];
}

const baseIn = (folder: string): PathBase => ({ folder: resolve(folder), env: process.env, isLiteral: true });

function fileLayer(path: string): Layer {
  const file = resolve(path);
  const text = openFileOfFlag("--settings", path, () => new TextDecoder().decode(readFileSync(file)));
  const reading = readSettingsFile(text, { origin: "workspace", patternProblem });
  // Relative paths in it start where the editor would start them.
  const base = baseIn(basename(dirname(file)) === ".vscode" ? dirname(dirname(file)) : ".");
  return { trust: "trusted", file: path, base, ...reading };
}

/** The layer of one flag or variable, which `label` names. */
function layerOf(label: string, name: SettingName, value: unknown): Layer {
  const reading: Reading = { values: {}, problems: [] };
  readSetting(reading, name, value, { origin: "flag", patternProblem, label });
  return { trust: "trusted", base: baseIn("."), ...reading };
}

/** The layer of the variable that sets a setting, if that is set. */
export function variableLayers(name: SettingName): Layer[] {
  const { variable, default: usual } = SETTINGS[name];
  const text = variable && textVariable(variable);
  if (!variable || !text) return [];
  if (typeof usual === "number") return [layerOf(variable, name, numberVariable(variable))];
  return [layerOf(variable, name, typeof usual === "string" ? text : splitAtCommas(text))];
}

function flagLayers(name: SettingName, flags: Flags): Layer[] {
  return (SETTINGS[name].flags ?? []).flatMap(({ name: flag, sets }) => {
    const given = flags[flag];
    if (given === undefined) return [];
    return layerOf(`--${flag}`, name, asWritten(name, given, sets));
  });
}

/** What a flag gives, as it would stand in a settings file. */
function asWritten(name: SettingName, given: unknown, sets: CommandLineFlag["sets"]): unknown {
  if (name === "rules") return Object.fromEntries((given as string[]).map((pattern) => [pattern, sets]));
  return typeof SETTINGS[name].default === "number" ? Number(given) : (sets ?? given);
}

/** `bans` are more banned programs. Throws with all that cannot be understood. */
export function readCommandLine(flags: Flags, bans: string[]): CommandLine {
  const layers: Layer[] = [
    { trust: "trusted", values: { cwd: process.cwd(), bans } },
    ...(flags.settings === undefined ? [] : [fileLayer(flags.settings)]),
    ...ROWS.flatMap(([name]) => [...variableLayers(name), ...flagLayers(name, flags)]),
  ];
  // A client's configuration often has an empty text for a value that was not filled in.
  for (const { values } of layers)
    for (const name of ["cwd", "shell"] as const) if (!values[name]?.trim()) delete values[name];
  const { settings, problems } = merge(defaultSettings("standalone"), layers);
  if (problems.length > 0) throw new Error(problems.map(({ text }) => text).join("\n"));

  const given = valuesWhere(settings, (_, name) => layers.some(({ values }) => name in values));
  // A settings file cannot turn Undo on. It can keep the sandbox and --window from doing so.
  const undo = !!flags.undo || (settings.undo && (!!flags.window || settings.unlisted === "sandbox"));
  const files = [flags.settings, flags.script].flatMap((file) => (file ? resolve(file) : []));
  return { values: { ...given, cwd: settings.cwd, undo }, protectedFiles: [...files, ...settings.protectedFiles] };
}

export function standaloneSettings({ values, protectedFiles }: CommandLine): Settings {
  const base = { ...defaultSettings("standalone"), ownFolders: stateFolders(), protectedFiles };
  return merge(base, [{ trust: "trusted", values }]).settings;
}
