// Reads the settings where they are written. Workspace files are read from the disk and not through VS Code, which
// lags behind a write and says nothing of a syntax error.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { patternProblem } from "../../policy";
import { isAbsence, messageOf } from "../../protocol/errors";
import { Environment, Values } from "../../protocol/settings";
import { readSetting, readSettingsFile, type Reading } from "../../protocol/settings-file";
import { folderPaths } from "../place";
import type { Source } from "./merge";

export const USER_SETTINGS = "User settings";
const UNSAVED_WORKSPACE = "Workspace settings";

type Level = "globalValue" | "workspaceValue";

export function settingsFileOf(folder: string): string {
  return join(folder, ".vscode", "settings.json");
}

/** The file with the settings of the whole window. A workspace that was never saved has none. */
export function windowFile(): string | undefined {
  const { workspaceFile } = vscode.workspace;
  if (!workspaceFile) return settingsFileOf(folderPaths()[0] ?? "/");
  return workspaceFile.scheme === "untitled" ? undefined : workspaceFile.fsPath;
}

function fromFile(file: string): Reading {
  try {
    return readSettingsFile(new TextDecoder().decode(readFileSync(file)), patternProblem);
  } catch (error) {
    return { values: {}, problems: isAbsence(error) ? [] : [{ text: messageOf(error), hidesRules: true }] };
  }
}

function fromEditor(level: Level): Reading {
  const reading: Reading = { values: {}, problems: [] };
  const configuration = vscode.workspace.getConfiguration("bashMcp");
  for (const name of Object.keys(Values.shape)) {
    const value = configuration.inspect(name)?.[level];
    if (value !== undefined) readSetting(reading, [name, value], patternProblem);
  }
  return reading;
}

function terminalEnv(level: Level): Environment | undefined {
  const platform = process.platform === "darwin" ? "osx" : "linux";
  return Environment.safeParse(vscode.workspace.getConfiguration("terminal.integrated.env").inspect(platform)?.[level])
    .data;
}

/** `userFile` is where the user's settings are when they are on this machine. Only its syntax is checked. */
export function readSources(userFile: string): { user: Source; workspace: Source[] } {
  const user = { file: USER_SETTINGS, ...fromEditor("globalValue"), terminalEnv: terminalEnv("globalValue") };
  user.problems.push(...fromFile(userFile).problems.filter(({ syntax }) => syntax));

  const file = windowFile();
  const reading = file ? fromFile(file) : fromEditor("workspaceValue");
  const whole = { file: file ?? UNSAVED_WORKSPACE, ...reading, terminalEnv: terminalEnv("workspaceValue") };
  const folders = vscode.workspace.workspaceFile ? folderPaths() : [];
  const own = folders.map((folder) => ({ file: settingsFileOf(folder), folder, ...fromFile(settingsFileOf(folder)) }));
  return { user, workspace: [whole, ...own] };
}
