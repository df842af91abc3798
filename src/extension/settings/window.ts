// This window's settings, from VS Code. They are read again whenever it reports a change that may concern them.
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { stateFolders } from "../../files/own-folders";
import { patternProblem } from "../../policy";
import type { Problem } from "../../settings/merge";
import { describeMistakenKey, mayBeOurs, mistakenKeys } from "../../settings/mistaken-keys";
import { readSetting, readSettingsAt, type Reading } from "../../settings/read";
import { Environment, WRITTEN_SETTINGS } from "../../settings/table";
import type { SettingsHost, WindowLayout } from "../../workspace/settings/layers";
import { SettingsStore } from "../../workspace/settings/store";
import { folderPaths, type WindowPaths } from "../paths";
import { SelectedPython } from "./python";
import { UserSettingsFile } from "./user-file";

export class WindowSettings extends SettingsStore implements vscode.Disposable {
  readonly #userFile: UserSettingsFile;
  readonly #python: SelectedPython;
  readonly #listeners: vscode.Disposable[];

  constructor(paths: WindowPaths, log: vscode.LogOutputChannel) {
    const refresh = (): void => void this.refresh();
    const python = new SelectedPython(refresh, log);
    const userFile = new UserSettingsFile(join(paths.storageRoot, "../../settings.json"));
    super(settingsHostOf(paths, userFile, python, log), paths.extensionStorage);
    this.#userFile = userFile;
    this.#python = python;
    const watcher = vscode.workspace.createFileSystemWatcher("**/.vscode/settings.json");
    this.#listeners = [
      python,
      watcher,
      watcher.onDidChange(refresh),
      watcher.onDidCreate(refresh),
      watcher.onDidDelete(refresh),
      vscode.workspace.onDidChangeConfiguration(refresh),
      vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    ];
  }

  /**
   * Resolves once the user's settings are up to date and the selected Python is known. Await it before giving a server
   * its settings. The Python extension is started only then, so that a window in which no agent works does not pay for it.
   */
  async ready(): Promise<void> {
    await Promise.all([this.#userFile.catchUp(), this.#python.start()]);
  }

  dispose(): void {
    for (const listener of this.#listeners) listener.dispose();
  }
}

export const USER_SETTINGS = "User settings";

type Level = "globalValue" | "workspaceValue";

export function windowLayout(): WindowLayout {
  const { workspaceFile } = vscode.workspace;
  return {
    folders: folderPaths(),
    multiRoot: workspaceFile !== undefined,
    workspaceFile: workspaceFile?.scheme === "untitled" ? undefined : workspaceFile?.fsPath,
  };
}

/** VS Code keeps the keys that no extension has declared too, in a tree that is split at their dots. */
function mistakenKeyProblems(level: Level): Problem[] {
  const all = vscode.workspace.getConfiguration();
  return Object.keys(all)
    .filter(mayBeOurs)
    .flatMap((key) => {
      const value = all.inspect(key)?.[level];
      if (value === undefined) return [];
      return mistakenKeys(key, value && typeof value === "object" ? Object.keys(value) : undefined);
    })
    .map((key) => ({ text: describeMistakenKey(key), hidesRules: true }));
}

function readThroughEditor(level: Level): Reading {
  const reading: Reading = { values: {}, problems: mistakenKeyProblems(level) };
  const configuration = vscode.workspace.getConfiguration("bashMcp");
  for (const name of WRITTEN_SETTINGS) {
    const value = configuration.inspect(name)?.[level];
    if (value !== undefined)
      readSetting(reading, name, value, { origin: level === "globalValue" ? "user" : "workspace", patternProblem });
  }
  return reading;
}

function terminalEnv(level: Level): Environment | undefined {
  const platform = process.platform === "darwin" ? "osx" : "linux";
  const written = vscode.workspace.getConfiguration("terminal.integrated.env").inspect(platform)?.[level];
  return Environment.safeParse(written).data;
}

function settingsHostOf(
  paths: WindowPaths,
  userFile: UserSettingsFile,
  python: SelectedPython,
  log: vscode.LogOutputChannel,
): SettingsHost {
  return {
    ownFolders: [dirname(paths.socket), paths.storageRoot, ...stateFolders()],
    processEnv: process.env,
    layout: windowLayout,
    readUser() {
      const { values, problems } = readThroughEditor("globalValue");
      // VS Code does not report a syntax error.
      const onDisk = readSettingsAt(userFile.localPath, { origin: "user", patternProblem });
      problems.push(...onDisk.problems.filter(({ syntax }) => syntax));
      return { file: USER_SETTINGS, values, problems, terminalEnv: terminalEnv("globalValue") };
    },
    readUnsavedWorkspace: () => readThroughEditor("workspaceValue"),
    workspaceTerminalEnv: () => terminalEnv("workspaceValue"),
    selectedPython: () => python.path,
    hasUnsavedChanges: (file) =>
      vscode.workspace.textDocuments.some(({ uri, isDirty }) => isDirty && uri.fsPath === file),
    editUserSettings: (change) => userFile.edit(change),
    displayPath: (file) => vscode.workspace.asRelativePath(file),
    warn: (text) => log.warn(text),
  };
}
