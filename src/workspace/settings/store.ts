// A window's settings as they are now, the grants that wait to be accepted, and what the panel saves.
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../files/errors";
import { sha256 } from "../../files/hashes";
import { readJson, writeJson } from "../../files/whole-files";
import { patternProblem } from "../../policy";
import type { GrantsCard, SetupOffer } from "../../protocol/panel";
import type { Rule } from "../../protocol/verdict";
import { editFile, withSetting } from "../../settings/edit";
import { grantOf, type Grant, type Merged } from "../../settings/merge";
import { settingsFileOf } from "../../settings/read";
import { isList, SETTINGS, type Row, type SettingName, type Settings } from "../../settings/table";
import { Emitter } from "../emitter";
import { findPythonEnvironment, isIsolated, offerFor, withPython } from "./environment";
import { folderHolding, mergeWindowSettings, readWorkspaceSources, windowFileOf, type SettingsHost } from "./layers";

interface CurrentSettings extends Merged {
  /** The grants that have not been accepted. */
  pending: Grant[];
  /** At most one `setup` command to offer. */
  offers: SetupOffer[];
}

/** An entry to add to a setting, or the whole value of one that is no list. */
export type NewEntry = [name: SettingName, entry: unknown];

const STORED_VERSION = 1;
const Versioned = z.looseObject({ v: z.literal(STORED_VERSION) });
const Items = z.array(z.string());

/** A set of strings in a small JSON file. It is read afresh each time, since another window may have written it. */
export class StoredSet {
  /** `field` is the name of the list in the file. */
  constructor(
    private readonly file: string,
    private readonly field: string,
  ) {}

  /** A file that cannot be read is empty. */
  read(): Set<string> {
    return new Set(Items.safeParse(Versioned.safeParse(readJson(this.file)).data?.[this.field]).data);
  }

  write(items: Iterable<string>): void {
    writeJson(this.file, { v: STORED_VERSION, [this.field]: [...new Set(items)] });
  }

  add(items: string[]): void {
    this.write([...this.read(), ...items]);
  }
}

/** What is stored of an accepted grant. It is a hash because a value of `env` may be a secret. */
export function fingerprint(...grants: Grant[]): string {
  return sha256(JSON.stringify(grants.map(({ file, setting, value }) => [file, setting, value])));
}

const hasUnlisted = (grants: Grant[]): boolean => grants.some(({ setting }) => setting === "bashMcp.unlisted");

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
    this.#current = this.#load([]);
  }

  /** The settings as they were last read. */
  get current(): CurrentSettings {
    return this.#current;
  }

  get offers(): SetupOffer[] {
    return this.#current.offers;
  }

  get grantsCard(): GrantsCard | null {
    const { pending, settings } = this.#current;
    if (pending.length === 0) return null;
    const token = fingerprint(...pending);
    const items = pending.map((grant) => ({ ...grant, file: this.host.displayPath(grant.file) }));
    const isReplaced = settings.unlisted !== "sandbox" || hasUnlisted(pending);
    const turnsSandboxOff = isReplaced && this.host.readUser().values.unlisted === "sandbox";
    return { token, items, turnsSandboxOff, postponed: token === this.#postponedToken };
  }

  /** Calls `listener` whenever `current` or `grantsCard` has changed. */
  readonly onChange = this.#changed.event;
  readonly #wrote = new Emitter<{ file: string; isAhead: boolean }>();
  /** Fires just before a workspace's settings file is written, with `isAhead`, and again after. */
  readonly onWrite = this.#wrote.event;

  /** Reads the settings again. Every command does so, and is never judged by rules that have since been changed. */
  refresh(): CurrentSettings {
    const before = this.#current;
    this.#current = this.#load(before.grants);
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

  /**
   * Saves what the user has just asked for in the panel, so it needs no acceptance. Nothing is written if an entry is
   * wrong. In a multi-root window, a workspace's rule goes to each folder that holds one of `directories`.
   */
  async save(entries: NewEntry[], scope: "workspace" | "user", directories: string[] = []): Promise<void> {
    const { settings } = this.refresh();
    for (const entry of entries) checkEntry(entry, settings);
    if (scope === "user") return this.#saveForUser(entries);
    const { folders } = this.host.layout();
    const ofFolders = directories.map((directory) => settingsFileOf(folderHolding(directory, folders)));
    const filesFor = ([name]: NewEntry): string[] => (name === "rules" ? ofFolders : [this.#windowFile()]);
    for (const file of new Set(entries.flatMap(filesFor)))
      this.#saveIn(
        file,
        entries.filter((entry) => filesFor(entry).includes(file)),
      );
  }

  /** Turns the sandbox on in the user's settings, and so for every workspace. */
  async turnOnSandbox(): Promise<void> {
    const [{ file, values }] = readWorkspaceSources(this.host);
    const isPending = hasUnlisted(this.refresh().pending);
    if (values.unlisted && values.unlisted !== "sandbox" && !(values.unlisted === "allow" && isPending)) {
      throw new Error(
        `${this.host.displayPath(file)} sets bashMcp.unlisted to "${values.unlisted}". Change that to "sandbox"`,
      );
    }
    await this.#saveForUser([["unlisted", "sandbox"]]);
    const { unlisted } = this.#current.settings;
    if (unlisted !== "sandbox") {
      throw new Error(`It is saved in your user settings, but other settings keep bashMcp.unlisted at "${unlisted}"`);
    }
  }

  /** Saves the `setup` that is on offer. Any other text is ignored, as the offer may have changed since it was shown. */
  useSetup(setup: string): boolean {
    const { offers } = this.refresh();
    if (!offers.some((offer) => offer.setup === setup)) return false;
    this.#saveIn(this.#windowFile(), [["setup", setup]]);
    this.#answeredOffers.add([setup]);
    return true;
  }

  /** The `setup` that is on offer is not offered again in this workspace. */
  declineSetup(): void {
    this.#answeredOffers.add(this.offers.map(({ setup }) => setup));
    this.refresh();
  }

  #load(earlierGrants: Grant[]): CurrentSettings {
    const { host } = this;
    const accepted = this.#accepted.read();
    const isAccepted = (grant: Grant): boolean => accepted.has(fingerprint(grant));
    const workspace = readWorkspaceSources(host);
    const python = findPythonEnvironment(host.selectedPython());
    const { ownFolders, processEnv } = host;
    const { folders } = host.layout();
    const merged = mergeWindowSettings(
      { user: host.readUser(), workspace, folders, ownFolders, processEnv },
      isAccepted,
    );
    merged.settings.env = withPython(merged.settings.env, python, processEnv.PATH);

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

  #saveIn(file: string, entries: NewEntry[]): void {
    try {
      if (this.host.hasUnsavedChanges(file)) throw new Error("it has unsaved changes");
      this.#wrote.fire({ file, isAhead: true });
      editFile(file, (text) => withEntries(text, entries, file === this.host.layout().workspaceFile));
      this.#wrote.fire({ file, isAhead: false });
    } catch (error) {
      throw new Error(`${this.host.displayPath(file)}: ${messageOf(error)}`);
    }
    this.#accept(entries.map(([name, entry]) => grantOf({ file }, name, entry)));
  }

  async #saveForUser(entries: NewEntry[]): Promise<void> {
    try {
      await this.host.editUserSettings((text) => withEntries(text, entries, false));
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

function checkEntry([name, entry]: NewEntry, { rules }: Settings): void {
  const throwIfProblem = (text: string, problem: string | undefined): void => {
    if (problem) throw new Error(`${JSON.stringify(text)}: ${problem}`);
  };
  if (name === "rules") {
    const { pattern } = entry as Rule;
    const isDenied = rules.some((rule) => rule.pattern === pattern && rule.verdict === "deny");
    return throwIfProblem(pattern, isDenied ? "a rule denies exactly that" : patternProblem(pattern));
  }
  const row: Row = SETTINGS[name];
  const text = typeof entry === "string" ? entry : "";
  // A path comes from a command, and would be read back as another one.
  const hasVariable = row.resolve && text.includes("${");
  throwIfProblem(text, hasVariable ? 'a setting cannot name a path with "${" in it' : row.problem?.(text));
}

function withEntries(text: string, entries: NewEntry[], inWorkspaceFile: boolean): string {
  return entries.reduce((changed, [name, entry]) => {
    if (name === "rules")
      return withSetting(changed, [name, (entry as Rule).pattern], (entry as Rule).verdict, inWorkspaceFile);
    return withSetting(changed, isList(SETTINGS[name]) ? [name, 0] : [name], entry, inWorkspaceFile);
  }, text);
}
