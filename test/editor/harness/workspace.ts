import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export interface WorkspaceOptions {
  /** Written before each test, by path. One that starts with `#!` is made executable. */
  files?: Record<string, string>;
  /** Opens these subfolders through `test.code-workspace`, which `files` may supply. With `[]`, no folder is open. */
  folders?: string[];
}

const WORKSPACE_FILE = "test.code-workspace";

export function emptyFolder(folder: string, except?: string) {
  for (const name of readdirSync(folder))
    if (name !== except) rmSync(join(folder, name), { recursive: true, force: true, maxRetries: 5 });
}

/** The scratch folder that an editor works in. Names are relative to it. */
export class Workspace {
  /** What makes the browser edition open it. */
  readonly query: string;

  constructor(
    readonly root: string,
    { files = {}, folders }: WorkspaceOptions,
  ) {
    for (const folder of folders ?? [".vscode"]) mkdirSync(this.path(folder), { recursive: true });
    if (!folders) this.query = `folder=${encodeURIComponent(root)}`;
    else if (folders.length === 0) this.query = "ew=true";
    else {
      this.write(WORKSPACE_FILE, JSON.stringify({ folders: folders.map((path) => ({ path })) }, null, 2));
      this.query = `workspace=${encodeURIComponent(this.path(WORKSPACE_FILE))}`;
    }
    for (const [name, text] of Object.entries(files)) this.write(name, text);
  }

  /** Leaves only these files. `.vscode` stays, since VS Code starts to watch a new folder too late for its first file. */
  reset(files: Record<string, string> = {}) {
    emptyFolder(this.root, ".vscode");
    emptyFolder(this.path(".vscode"));
    for (const [name, text] of Object.entries(files)) this.write(name, text);
  }

  path(name: string) {
    return join(this.root, name);
  }

  exists(name: string) {
    return existsSync(this.path(name));
  }

  read(name: string) {
    return readFileSync(this.path(name), "utf8");
  }

  write(name: string, text: string) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}
