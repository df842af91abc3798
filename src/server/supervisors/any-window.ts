// For --window: the window that has this directory open, and a standalone server for as long as there is none.
import { messageOf } from "../../files/errors";
import type { Answer, Event, Question } from "../../protocol/events";
import type { Settings } from "../../protocol/settings";
import type { UndoService } from "../../protocol/undo";
import { findWindow, type WindowSearch } from "../../workspace/announcements";
import type { Call } from "../call";
import { restrict, restrictionsInFiles, withoutWhatFlagsAllow, type Restrictions } from "./restrictions";
import type { StandaloneSupervisor } from "./standalone";
import type { SupervisedServer, Supervisor } from "./supervisor";
import { WindowSupervisor } from "./window";
import { looksSecret } from "../../output";
import { withoutEditorChanges } from "../../shell/state";

const WITHOUT_WINDOW =
  "Until a window can be used, there is no panel, and a command that needs approval is asked about here or refused";

export class AnyWindowSupervisor implements Supervisor {
  readonly wantsEvents = true;
  readonly hasPanel = true;
  readonly settingsCanChange = true;
  readonly #window: WindowSupervisor;
  /** A card must not outlast the agent that asked. */
  readonly #inputEnded = new AbortController();
  /** The one that gave the latest settings. */
  #current: Supervisor;
  /** A command is reported to the one that it started under, to its end. */
  readonly #byCommand = new Map<string, Supervisor>();
  /** What the model was last told about which window is used. */
  #lastNote?: string;

  /** `ownFlags` are those of this server's flags that were given, which restrict the window's settings. */
  constructor(
    private readonly standalone: StandaloneSupervisor,
    private readonly cwd: string,
    private readonly ownFlags: Restrictions,
  ) {
    this.#window = new WindowSupervisor(async () => (await findWindow(cwd)).socket, { withEnvironment: true });
    this.#current = standalone;
  }

  get undo(): UndoService | undefined {
    return this.#current.undo;
  }

  attach(server: SupervisedServer): void {
    const isWindows = (id: string): boolean => this.#byCommand.get(id) === this.#window;
    const runningCommands: SupervisedServer["runningCommands"] = () =>
      server.runningCommands().filter(({ decided }) => isWindows(decided.id));
    this.standalone.attach(server);
    this.#window.attach({ ...server, runningCommands });
  }

  async settings(chat?: string, notes?: string[]): Promise<Settings> {
    const search = await findWindow(this.cwd);
    if (!search.socket) return this.#withoutWindow(search, notes);
    try {
      const { policy, ...settings } = await this.#window.settingsAt(search.socket, chat);
      this.#current = this.#window;
      this.#noteOnce(search.message, notes);
      const restricted = [this.ownFlags, ...search.otherPolicies].reduce(restrict, policy);
      const setupCwd = settings.cwd === this.cwd ? undefined : settings.cwd;
      const windowEnv = variablesToAdd(process.env, settings.windowEnv ?? {});
      return { ...settings, cwd: this.cwd, setupCwd, windowEnv, policy: restricted };
    } catch (error) {
      return this.#withoutWindow({ ...search, message: `${messageOf(error)}.` }, notes);
    }
  }

  ask(question: Question, call: Call): Promise<Answer> {
    return this.#current.ask(question, { ...call, signal: AbortSignal.any([call.signal, this.#inputEnded.signal]) });
  }

  report(event: Event): Promise<string[]> {
    const supervisor = this.#byCommand.get(event.id) ?? this.#current;
    if (event.type === "decided" && event.verdict === "allow") this.#byCommand.set(event.id, supervisor);
    if (event.type === "ended") this.#byCommand.delete(event.id);
    if (supervisor === this.#window) this.standalone.log(event);
    return supervisor.report(event);
  }

  problem(text: string, key?: string): void {
    this.#current.problem(text, key);
  }

  endInput(): void {
    this.standalone.endInput();
    this.#inputEnded.abort();
  }

  async close(): Promise<void> {
    await Promise.all([this.#window.close(), this.standalone.close()]);
  }

  /** Closing the editor must never allow more, so all that its window refused or asked about still holds. */
  async #withoutWindow({ message, withoutWindow }: WindowSearch, notes?: string[]): Promise<Settings> {
    this.#current = this.standalone;
    this.#noteOnce(`${message} ${WITHOUT_WINDOW}`, notes);
    // So that these commands are in the history when that window opens again.
    if (withoutWindow.folders) this.standalone.undoFolders = withoutWindow.folders;
    const own = await this.standalone.settings();
    // What this server's flags allow did not count in the window, so it must not begin to count once that has closed.
    const settings = withoutWindow.policies.length > 0 ? withoutWhatFlagsAllow(own) : own;
    const restrictions = [this.ownFlags, ...restrictionsInFiles(this.cwd), ...withoutWindow.policies];
    return { ...settings, policy: restrictions.reduce(restrict, settings.policy) };
  }

  #noteOnce(note: string | undefined, notes?: string[]): void {
    if (!notes || note === this.#lastNote) return;
    this.#lastNote = note;
    if (note) notes.push(note);
  }
}

/** These say where a shell is, and mean nothing in another process. */
const POSITION = /^(_|PWD|OLDPWD|SHLVL)$/;
/** A proxy's address may hold a password, and nothing can be downloaded without it. */
const PROXY = /_proxy$/i;

/**
 * What a server's `own` environment lacks of the window's. Codex and other clients pass only a few variables, but
 * `git push` needs SSH_AUTH_SOCK, and builds need proxies and JAVA_HOME. Secrets are left out, since the client may have
 * held them back on purpose.
 */
export function variablesToAdd(own: NodeJS.ProcessEnv, windowEnv: Record<string, string>): Record<string, string> {
  const offered = withoutEditorChanges(windowEnv);
  const missing = Object.entries(offered).filter(
    ([name, value]) =>
      own[name] === undefined && !POSITION.test(name) && (PROXY.test(name) || !looksSecret(name, value)),
  );
  // An app that was started from the Dock has only the system's folders on its PATH.
  const folders = new Set([own.PATH, offered.PATH].flatMap((searchPath) => searchPath?.split(":") ?? []));
  return { ...Object.fromEntries(missing), ...(folders.size > 0 && { PATH: [...folders].join(":") }) };
}
