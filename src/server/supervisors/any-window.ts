// For --window: the window that has this directory open, and a standalone server for as long as there is none.
import { dirname } from "node:path";
import { messageOf } from "../../files/errors";
import { looksSecret } from "../../output";
import { liftsBan, patternProblem } from "../../policy";
import type { Answer, Event, Question } from "../../protocol/events";
import type { UndoService } from "../../protocol/undo";
import { merge, withPermissions, type Layer } from "../../settings/merge";
import { readSettingsAt, settingsFileOf } from "../../settings/read";
import { isList, valuesWhere, type Settings } from "../../settings/table";
import { withoutEditorChanges } from "../../shell/state";
import { findWindow, type WindowSearch } from "../../workspace/announcements";
import type { Call } from "../call";
import { standaloneSettings, type CommandLine } from "../options/settings";
import { StandaloneSupervisor } from "./standalone";
import type { SupervisedServer, Supervisor } from "./supervisor";
import { WindowSupervisor } from "./window";

const WITHOUT_WINDOW =
  "Until a window can be used, there is no panel, and a command that needs approval is asked about here or refused";

export class AnyWindowSupervisor implements Supervisor {
  readonly wantsEvents = true;
  readonly usesWindow = true;
  readonly #window: WindowSupervisor;
  readonly #standalone: StandaloneSupervisor;
  /** A card must not outlast the agent that asked. */
  readonly #inputEnded = new AbortController();
  /** The one that gave the latest settings. */
  #current: Supervisor;
  /** A command is reported to the one that it started under, to its end. */
  readonly #byCommand = new Map<string, Supervisor>();
  /** What the model was last told about which window is used. */
  #lastNote?: string;

  constructor(
    private readonly commandLine: CommandLine,
    logFile: string | undefined,
  ) {
    const { values } = commandLine;
    const findSocket = async (): Promise<string | undefined> => (await findWindow(values.cwd)).socket;
    this.#window = new WindowSupervisor(findSocket, { withEnvironment: true }, [{ trust: "onlyRestricts", values }]);
    this.#current = this.#standalone = new StandaloneSupervisor(this.#ownSettings(values), logFile);
  }

  get undo(): UndoService | undefined {
    return this.#current.undo;
  }

  attach(server: SupervisedServer): void {
    const isWindows = (id: string): boolean => this.#byCommand.get(id) === this.#window;
    const runningCommands: SupervisedServer["runningCommands"] = () =>
      server.runningCommands().filter(({ decided }) => isWindows(decided.id));
    this.#standalone.attach(server);
    this.#window.attach({ ...server, runningCommands });
  }

  async fetchSettings(chat?: string, notes?: string[]): Promise<Settings> {
    const { cwd } = this.commandLine.values;
    const search = await findWindow(cwd);
    if (!search.socket) return this.#withoutWindow(search, chat, notes);
    try {
      const settings = await this.#window.fetchSettingsAt(search.socket, chat, search.otherWindows);
      this.#current = this.#window;
      this.#noteOnce(search.message, notes);
      const setupCwd = settings.cwd === cwd ? undefined : settings.cwd;
      return { ...settings, cwd, setupCwd, windowEnv: variablesToAdd(process.env, settings.windowEnv ?? {}) };
    } catch (error) {
      return this.#withoutWindow({ ...search, message: `${messageOf(error)}.` }, chat, notes);
    }
  }

  ask(question: Question, call: Call): Promise<Answer> {
    return this.#current.ask(question, { ...call, signal: AbortSignal.any([call.signal, this.#inputEnded.signal]) });
  }

  report(event: Event): Promise<string[]> {
    const supervisor = this.#byCommand.get(event.id) ?? this.#current;
    if (event.type === "decided" && event.verdict === "allow") this.#byCommand.set(event.id, supervisor);
    if (event.type === "ended") this.#byCommand.delete(event.id);
    if (supervisor === this.#window) this.#standalone.log(event);
    // A window that opens later has this command in its history, and may ask for its output.
    else if (this.#standalone.undo) this.#window.stayConnected();
    return supervisor.report(event);
  }

  problem(...problem: Parameters<Supervisor["problem"]>): void {
    this.#current.problem(...problem);
  }

  endInput(): void {
    this.#standalone.endInput();
    this.#inputEnded.abort();
  }

  async close(): Promise<void> {
    await Promise.all([this.#window.close(), this.#standalone.close()]);
  }

  #ownSettings(values: CommandLine["values"]): Settings {
    return standaloneSettings({ ...this.commandLine, values: { unlisted: "ask", ...values } });
  }

  /** Closing the editor must never allow more, so all that its window refused or asked about still holds. */
  async #withoutWindow({ message, withoutWindow }: WindowSearch, chat?: string, notes?: string[]): Promise<Settings> {
    this.#current = this.#standalone;
    this.#noteOnce(`${message} ${WITHOUT_WINDOW}`, notes);
    // So that these commands are in the history when that window opens again.
    if (withoutWindow.folders) this.#standalone.undoFolders = withoutWindow.folders;
    const { values } = this.commandLine;
    const restricting = [...settingsFilesAbove(values.cwd), ...withoutWindow.windows];
    let own = await this.#standalone.fetchSettings(chat);
    if (withoutWindow.windows.length > 0) {
      // What the flags add to a list did not count in the window, so it must not begin to count once that has closed.
      const withoutLists = { ...valuesWhere(values, (row) => !isList(row)), cwd: values.cwd };
      own = withPermissions(this.#ownSettings(withoutLists), this.#standalone.permissionsOf(chat));
      restricting.unshift({ trust: "onlyRestricts", values });
    }
    return merge(own, restricting, { liftsBan }).settings;
  }

  #noteOnce(note: string | undefined, notes?: string[]): void {
    if (!notes || note === this.#lastNote) return;
    this.#lastNote = note;
    if (note) notes.push(note);
  }
}

/** What `.vscode/settings.json` says, in `folder` and in each folder above it. */
function settingsFilesAbove(folder: string): Layer[] {
  const file = settingsFileOf(folder);
  const reading = readSettingsAt(file, { origin: "workspace", patternProblem });
  const here: Layer = { trust: "onlyRestricts", file, base: { folder, env: process.env }, ...reading };
  return folder === dirname(folder) ? [here] : [here, ...settingsFilesAbove(dirname(folder))];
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
function variablesToAdd(own: NodeJS.ProcessEnv, windowEnv: Record<string, string>): Record<string, string> {
  const offered = withoutEditorChanges(windowEnv);
  const missing = Object.entries(offered).filter(
    ([name, value]) =>
      own[name] === undefined && !POSITION.test(name) && (PROXY.test(name) || !looksSecret(name, value)),
  );
  // An app that was started from the Dock has only the system's folders on its PATH.
  const folders = new Set([own.PATH, offered.PATH].flatMap((searchPath) => searchPath?.split(":") ?? []));
  return { ...Object.fromEntries(missing), ...(folders.size > 0 && { PATH: [...folders].join(":") }) };
}
