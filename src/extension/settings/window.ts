// This window's settings as they are now, what waits to be accepted, and writing to them.
import { accessSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { JSONPath } from "jsonc-parser";
import * as vscode from "vscode";
import { patternProblem } from "../../policy";
import { messageOf } from "../../protocol/errors";
import type { GrantsCard } from "../../protocol/panel";
import type { ScriptSetting } from "../../protocol/settings";
import type { Verdict } from "../../protocol/verdict";
import { folderOf, folderPaths, type Place } from "../place";
import { replaceFile } from "../replace-file";
import { Accepted, fingerprint } from "./accepted";
import { withSetting } from "./edit";
import { grantOf, merge, type Grant, type Merged } from "./merge";
import { readSources, settingsFileOf, windowFile } from "./sources";

export interface Current extends Merged {
  pending: Grant[];
}

export class WindowSettings implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange = this.#changed.event;
  readonly #accepted: Accepted;
  readonly #listeners: vscode.Disposable[];
  #last: Current;
  #putOff?: string;

  constructor(
    private readonly place: Place,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.#accepted = new Accepted(join(place.storage, "accepted.json"));
    this.#last = this.#read();
    const refresh = (): void => void this.refresh();
    const watcher = vscode.workspace.createFileSystemWatcher("**/.vscode/settings.json");
    this.#listeners = [
      watcher,
      watcher.onDidChange(refresh),
      watcher.onDidCreate(refresh),
      watcher.onDidDelete(refresh),
      vscode.workspace.onDidChangeConfiguration(refresh),
      vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    ];
  }

  /** As they were last read. */
  get current(): Current {
    return this.#last;
  }

  get grantsCard(): GrantsCard | null {
    const { pending } = this.#last;
    const token = fingerprint(...pending);
    if (pending.length === 0 || token === this.#putOff) return null;
    return { token, items: pending.map((grant) => ({ ...grant, file: vscode.workspace.asRelativePath(grant.file) })) };
  }

  /** Reads them again. Every command does, so none is judged by rules that have been changed. */
  refresh(): Current {
    const before = JSON.stringify(this.#last);
    this.#last = this.#read();
    if (JSON.stringify(this.#last) !== before) this.#changed.fire();
    return this.#last;
  }

  /** Accepts the list that `token` names, or puts it off until it changes or the window reloads. */
  answerGrants(token: string, accept: boolean): void {
    const { pending } = this.refresh();
    if (token !== fingerprint(...pending)) return;
    if (accept) return this.#accept(pending);
    this.#putOff = token;
    this.#changed.fire();
  }

  /** `cwd` chooses the folder of a multi-root window. */
  async saveRules(patterns: string[], verdict: Verdict, scope: "workspace" | "user", cwd: string): Promise<void> {
    for (const pattern of patterns) {
      const denied = this.#last.settings.policy.rules.some(
        (rule) => rule.pattern === pattern && rule.verdict === "deny",
      );
      const problem = denied ? "a rule denies just that" : patternProblem(pattern);
      if (problem) throw new Error(`${JSON.stringify(pattern)}: ${problem}`);
    }
    if (scope === "workspace") {
      const file = settingsFileOf(folderOf(cwd) ?? cwd);
      for (const pattern of patterns)
        this.#save(file, ["rules", pattern], verdict, grantOf(file, "rules", { [pattern]: verdict }));
      return;
    }
    const configuration = vscode.workspace.getConfiguration("bashMcp");
    const rules = {
      ...configuration.inspect<object>("rules")?.globalValue,
      ...Object.fromEntries(patterns.map((one) => [one, verdict])),
    };
    await configuration.update("rules", rules, vscode.ConfigurationTarget.Global);
    this.refresh();
  }

  saveSetup(setup: string): void {
    const file = savedWindowFile();
    this.#save(file, ["setup"], setup, grantOf(file, "setup", setup));
  }

  addScript(script: ScriptSetting): void {
    const file = savedWindowFile();
    this.#save(file, ["scripts", 0], script, grantOf(file, "scripts", script));
  }

  dispose(): void {
    for (const listener of [...this.#listeners, this.#changed]) listener.dispose();
  }

  #read(): Current {
    const { socket, storageRoot } = this.place;
    const accepted = this.#accepted.read();
    const merged = merge({
      ...readSources(join(storageRoot, "../../settings.json")),
      folders: folderPaths(),
      ownFolders: [dirname(socket), storageRoot],
      processEnv: process.env,
      isAccepted: (grant) => accepted.has(fingerprint(grant)),
    });
    const pending = merged.grants.filter((grant) => !accepted.has(fingerprint(grant)));
    return { ...merged, pending };
  }

  #accept(grants: Grant[]): void {
    this.#accepted.write([...this.#accepted.read(), ...grants.map((grant) => fingerprint(grant))]);
    this.refresh();
  }

  /** A grant that was taken out must not come back by itself. Called for a command, when no save is half done. */
  forgetRemovedGrants(): void {
    const { grants, problems } = this.#last;
    const accepted = this.#accepted.read();
    const kept = new Set(grants.map((grant) => fingerprint(grant)).filter((one) => accepted.has(one)));
    try {
      if (problems.length === 0 && kept.size < accepted.size) this.#accepted.write(kept);
    } catch (error) {
      this.log.warn(`Could not update the accepted settings: ${messageOf(error)}`);
    }
  }

  /** What the panel itself saves needs no second yes. */
  #save(file: string, path: JSONPath, value: unknown, grant: Grant): void {
    try {
      const open = vscode.workspace.textDocuments.find(({ uri }) => uri.fsPath === file);
      if (open?.isDirty) throw new Error("it has unsaved changes");
      const exists = existsSync(file);
      if (exists && !(statSync(file).mode & 0o222)) throw new Error("it is read-only");
      if (exists) accessSync(file, constants.W_OK);
      // Fatal, since a file in another encoding would be written back damaged.
      const text = exists ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file)) : "";
      replaceFile(file, withSetting(text, path, value, file === vscode.workspace.workspaceFile?.fsPath));
    } catch (error) {
      throw new Error(`${vscode.workspace.asRelativePath(file)}: ${messageOf(error)}`);
    }
    this.#accept([grant]);
  }
}

function savedWindowFile(): string {
  const file = windowFile();
  if (!file) throw new Error('this workspace has no file yet. Run "Save Workspace As" first');
  return file;
}
