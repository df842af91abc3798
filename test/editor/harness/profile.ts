// The files of the scratch profile that differ from test to test: the user's settings, and more extensions.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FIRST_SETTINGS } from "../../../scripts/editor/profile.mjs";
import { readJson } from "../../../scripts/project.mjs";

const TEST_SETTINGS = {
  ...FIRST_SETTINGS,
  "extensions.autoCheckUpdates": false,
  "workbench.enableExperiments": false,
  // With no GPU, a spinner takes a core.
  "workbench.reduceMotion": "on",
  "chat.mcp.gallery.enabled": false,
  // Otherwise a banner over the chat input asks for it.
  "chat.byokUtilityModelDefault": "mainAgent",
  "security.workspace.trust.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  // A tab or view that VS Code restores late takes the focus, which would close a picker just before its click.
  "workbench.quickOpen.closeOnFocusLost": false,
};

export class Profile {
  readonly settingsFile: string;
  /** The folders of the extensions that were last added. */
  #added: string[] = [];

  constructor(readonly folder: string) {
    this.settingsFile = join(folder, "data/User/settings.json");
  }

  /** Leaves only these settings, and those that every test has. Returns whether the file has changed. */
  writeSettings(settings: object) {
    const text = `${JSON.stringify({ ...TEST_SETTINGS, ...settings }, null, 2)}\n`;
    if (existsSync(this.settingsFile) && readFileSync(this.settingsFile, "utf8") === text) return false;
    writeFileSync(this.settingsFile, text);
    return true;
  }

  /** Adds extensions in place of those that were added before. `files` go by their paths in the extensions folder. */
  replaceExtensions(files: Record<string, string>) {
    const path = (name: string) => join(this.folder, "extensions", name);
    const list = path("extensions.json");
    const others = readJson(list).filter(({ relativeLocation }) => !this.#added.includes(relativeLocation));
    const added = [...new Set(Object.keys(files).map((name) => name.split("/")[0]))];
    if (added.length + this.#added.length === 0) return;

    for (const folder of this.#added) rmSync(path(folder), { recursive: true, force: true });
    // VS Code notes here the folders that left its list, and ignores them if they come back.
    rmSync(path(".obsolete"), { force: true });
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), text);
    }
    const entries = added.map((folder) => {
      const { publisher, name, version } = readJson(path(`${folder}/package.json`));
      const location = { scheme: "file", path: path(folder) };
      return { identifier: { id: `${publisher}.${name}` }, version, location, relativeLocation: folder };
    });
    writeFileSync(list, JSON.stringify([...others, ...entries]));
    this.#added = added;
  }
}
