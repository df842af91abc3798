// A window's settings as they are now, the grants that wait to be accepted, and what the panel saves.
import { join } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { messageOf } from "../../files/errors";
import { patternProblem } from "../../policy";
import type { GrantsCard, SetupOffer } from "../../protocol/panel";
import { hostProblem, type ScriptSetting } from "../../protocol/settings";
import type { RuleVerdict } from "../../protocol/verdict";
import { Emitter } from "../emitter";
import { withSetting } from "./edit";
import { findPythonEnvironment, isIsolated, offerFor } from "./environment";
import { editFile, settingsFileOf } from "./files";
import { fingerprint, grantOf, type Grant } from "./grants";
import { folderHolding, readWorkspaceSources, windowFileOf, type SettingsHost } from "./host";
import { merge, type Merged } from "./merge";
import { StoredSet } from "./stored-set";

export interface CurrentSettings extends Merged {
  /** The grants that have not been accepted. */
  pending: Grant[];
  /** At most one `setup` command to offer. */
  offers: SetupOffer[];
}

export type SaveScope = "workspace" | "user";

/** One value to write. `path` is as `withSetting` takes it. */
interface SettingChange {
  path: JSONPath;
  value: unknown;
}

export class SettingsStore {
  readonly #accepted: StoredSet;
  readonly #answeredOffers: StoredSet;
  readonly #changed = new Emitter();
  #current: CurrentSettings;
  #postponedToken?: string;

  /** `storage` is this workspace's own folder, where no command may write. */
  constructor(
    private readonly host: SettingsHost,
    storage: string,
  ) {
    this.#accepted = new StoredSet(join(storage, "accepted.json"), "accepted");
    this.#answeredOffers = new StoredSet(join(storage, "setup-offers.json"), "answered");
    this.#current = this.#read([]);
  }

  /** The settings as they were last read. */
  get current(): CurrentSettings {
    return this.#current;
  }

  get offers(): SetupOffer[] {
    return this.#current.offers;
  }

  get grantsCard(): GrantsCard | null {
    const { pending } = this.#current;
    if (pending.length === 0) return null;
    const token = fingerprint(...pending);
    const items = pending.map((grant) => ({ ...grant, file: this.host.displayPath(grant.file) }));
    return { token, items, postponed: token === this.#postponedToken };
  }

  /** Calls `listener` whenever `current` or `grantsCard` has changed. */
  readonly onChange = this.#changed.event;

  /** Reads the settings again. Every command does so, and is never judged by rules that have since been changed. */
  refresh(): CurrentSettings {
    const before = this.#current;
    this.#current = this.#read(before.grants);
    if (JSON.stringify(this.#current) !== JSON.stringify(before)) this.#changed.fire();
    return this.#current;
  }

  /** Accepts the list of grants that `token` names, or postpones it until it changes or the window reloads. */
  answerGrants(token: string, accept: boolean): void {
    const { pending } = this.refresh();
    if (token !== fingerprint(...pending)) return;
    if (accept) return this.#accept(pending);
    this.#postponedToken = token;
    this.#changed.fire();
  }

  /** In a multi-root window, workspace rules are saved in each folder that holds one of `directories`. */
  async saveRules(patterns: string[], verdict: RuleVerdict, scope: SaveScope, ...directories: string[]): Promise<void> {
    const { rules } = this.refresh().settings.policy;
    for (const pattern of patterns) {
      const denied = rules.some((rule) => rule.pattern === pattern && rule.verdict === "deny");
      const problem = denied ? "a rule denies exactly that" : patternProblem(pattern);
      if (problem) throw new Error(`${JSON.stringify(pattern)}: ${problem}`);
    }
    const changes = patterns.map((pattern) => ({ path: ["rules", pattern], value: verdict }));
    if (scope === "user") return this.#saveForUser(changes);

    const { folders } = this.host.layout();
    for (const file of new Set(directories.map((directory) => settingsFileOf(folderHolding(directory, folders))))) {
      const grants = patterns.map((pattern) => grantOf(file, "rules", { [pattern]: verdict }));
      this.#saveIn(file, changes, grants);
    }
  }

  /** Turns the sandbox on in the user's settings, and so for every workspace. */
  async turnOnSandbox(): Promise<void> {
    const [{ file, values }] = readWorkspaceSources(this.host);
    const isPending = this.refresh().pending.some(({ setting }) => setting === "bashMcp.unlisted");
    if (values.unlisted && values.unlisted !== "sandbox" && !(values.unlisted === "allow" && isPending)) {
      throw new Error(
        `${this.host.displayPath(file)} sets bashMcp.unlisted to "${values.unlisted}". Change that to "sandbox"`,
      );
    }
    await this.#saveForUser([{ path: ["unlisted"], value: "sandbox" }]);
    const { unlisted } = this.#current.settings.policy;
    if (unlisted !== "sandbox") {
      throw new Error(`It is saved in your user settings, but other settings keep bashMcp.unlisted at "${unlisted}"`);
    }
  }

  async saveHost(host: string, scope: SaveScope): Promise<void> {
    const problem = hostProblem(host);
    if (problem) throw new Error(`${JSON.stringify(host)}: ${problem}`);
    if (scope === "user") await this.#saveForUser([{ path: ["hosts", 0], value: host }]);
    else this.#addToList("hosts", host);
  }

  /** Adds an absolute path to the workspace's `folders`. */
  saveFolder(path: string): void {
    // The name comes from a command, and would be read back as another folder.
    if (path.includes("${"))
      throw new Error(`${JSON.stringify(path)}: a setting cannot name a folder with "\${" in it`);
    this.#addToList("folders", path);
  }

  addScript(script: ScriptSetting): void {
    this.#addToList("scripts", script);
  }

  /** Saves the `setup` that is on offer. Any other text is ignored, as the offer may have changed since it was shown. */
  useSetup(setup: string): boolean {
    if (!this.refresh().offers.some((offer) => offer.setup === setup)) return false;
    const file = this.#windowFile();
    this.#saveIn(file, [{ path: ["setup"], value: setup }], [grantOf(file, "setup", setup)]);
    this.#answeredOffers.add([setup]);
    return true;
  }

  /** The `setup` that is on offer is not offered again in this workspace. */
  declineSetup(): void {
    this.#answeredOffers.add(this.offers.map(({ setup }) => setup));
    this.refresh();
  }

  #read(earlierGrants: Grant[]): CurrentSettings {
    const { host } = this;
    const accepted = this.#accepted.read();
    const isAccepted = (grant: Grant): boolean => accepted.has(fingerprint(grant));
    const workspace = readWorkspaceSources(host);
    const python = findPythonEnvironment(host.selectedPython());
    const { ownFolders, processEnv } = host;
    const { folders } = host.layout();
    const merged = merge({ user: host.readUser(), workspace, folders, ownFolders, processEnv, python, isAccepted });

    const brokenFiles = workspace
      .filter(({ problems }) => problems.some(({ syntax }) => syntax))
      .map(({ file }) => file);
    this.#forgetRemoved(accepted, merged.grants, earlierGrants, brokenFiles);

    const { cwd, setup } = merged.settings;
    const hasSetup = setup || workspace[0].values.setup;
    const offer = hasSetup ? undefined : offerFor(cwd, processEnv, python !== undefined && isIsolated(python));
    return {
      ...merged,
      pending: merged.grants.filter((grant) => !isAccepted(grant)),
      offers: offer && !this.#answeredOffers.read().has(offer.setup) ? [offer] : [],
    };
  }

  /** A grant that was taken out of its file has to be accepted again if it comes back. */
  #forgetRemoved(accepted: Set<string>, grants: Grant[], earlierGrants: Grant[], brokenFiles: string[]): void {
    const present = new Set(grants.map((grant) => fingerprint(grant)));
    // A file with a syntax error may still hold grants that cannot be read, and a fingerprint does not name its file.
    // So while a file is broken, only what was just seen in another file is known to be gone.
    const candidates =
      brokenFiles.length === 0
        ? [...accepted]
        : earlierGrants.filter(({ file }) => !brokenFiles.includes(file)).map((grant) => fingerprint(grant));
    const removed = candidates.filter((one) => accepted.has(one) && !present.has(one));
    try {
      if (removed.length > 0) this.#accepted.write([...this.#accepted.read()].filter((one) => !removed.includes(one)));
    } catch (error) {
      this.host.warn(`Could not update the accepted settings: ${messageOf(error)}`);
    }
  }

  #accept(grants: Grant[]): void {
    this.#accepted.add(grants.map((grant) => fingerprint(grant)));
    this.refresh();
  }

  #addToList(setting: "hosts" | "folders" | "scripts", item: unknown): void {
    const file = this.#windowFile();
    this.#saveIn(file, [{ path: [setting, 0], value: item }], [grantOf(file, setting, item)]);
  }

  /** The user has just asked for these changes in the panel, so their `grants` are accepted with them. */
  #saveIn(file: string, changes: SettingChange[], grants: Grant[]): void {
    try {
      if (this.host.hasUnsavedChanges(file)) throw new Error("it has unsaved changes");
      editFile(file, (text) => withChanges(text, changes, file === this.host.layout().workspaceFile));
    } catch (error) {
      throw new Error(`${this.host.displayPath(file)}: ${messageOf(error)}`);
    }
    this.#accept(grants);
  }

  async #saveForUser(changes: SettingChange[]): Promise<void> {
    try {
      await this.host.editUserSettings((text) => withChanges(text, changes, false));
    } catch (error) {
      throw new Error(`User settings: ${messageOf(error)}`);
    }
    this.refresh();
  }

  #windowFile(): string {
    const file = windowFileOf(this.host.layout());
    if (!file) throw new Error('This workspace has no file yet. Run "Save Workspace As" first');
    return file;
  }
}

function withChanges(text: string, changes: SettingChange[], inWorkspaceFile: boolean): string {
  return changes.reduce((changed, { path, value }) => withSetting(changed, path, value, inWorkspaceFile), text);
}
