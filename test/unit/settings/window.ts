// A window's settings over real files in a scratch folder, with no editor.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { patternProblem } from "../../../src/policy";
import { editFile } from "../../../src/settings/edit";
import { readSettingsAt } from "../../../src/settings/read";
import { SettingsStore } from "../../../src/workspace/settings/store";

export const SETTINGS = "a/.vscode/settings.json";

/** Call it in a `describe`. Each test gets a window on the folder `a`. */
export function useWindow() {
  const window = {
    root: "",
    multiRoot: false,
    python: undefined,
    unsaved: [],
    path: (name) => join(window.root, name),
    read: (name) => fs.readFileSync(window.path(name), "utf8"),
    write(name, content) {
      fs.mkdirSync(dirname(window.path(name)), { recursive: true });
      fs.writeFileSync(window.path(name), typeof content === "string" ? content : JSON.stringify(content));
    },
    /** Loads the window, or loads it again. */
    open() {
      const { path, root, multiRoot } = window;
      const host = {
        ownFolders: [],
        processEnv: { HOME: path("home"), PATH: `${path("bin")}:${path("system/bin")}` },
        layout: () =>
          multiRoot
            ? { folders: [path("a"), path("b")], multiRoot, workspaceFile: path("both.code-workspace") }
            : { folders: [path("a")], multiRoot },
        readUser: () => ({
          file: "User settings",
          ...readSettingsAt(path("user.json"), { origin: "user", patternProblem }),
        }),
        readUnsavedWorkspace: () => assert.fail("this workspace has a file"),
        workspaceTerminalEnv: () => undefined,
        selectedPython: () => window.python,
        hasUnsavedChanges: (file) => window.unsaved.map(path).includes(file),
        editUserSettings: (change) => Promise.resolve().then(() => editFile(path("user.json"), change)),
        displayPath: (file) => relative(root, file),
        warn: assert.fail,
      };
      return new SettingsStore(host, path("storage"));
    },
  };
  beforeEach(() => {
    const root = fs.mkdtempSync(join(tmpdir(), "settings-"));
    Object.assign(window, { root, multiRoot: false, python: undefined, unsaved: [] });
  });
  afterEach(() => fs.rmSync(window.root, { recursive: true }));
  return window;
}
