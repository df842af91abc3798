// A server with no editor: its settings come from flags, and its questions go to the client's own user.
import { appendFileSync } from "node:fs";
import { messageOf } from "../../files/errors";
import type { Answer, Event, Question } from "../../protocol/events";
import { forwardUndo, type UndoService } from "../../protocol/undo";
import type { Permission } from "../../protocol/verdict";
import { withPermissions } from "../../settings/merge";
import type { Settings } from "../../settings/table";
import type { StandaloneWorkspace } from "../../workspace/standalone";
import type { Call } from "../call";
import { openLocalWorkspace, printProblem } from "../local-workspace";
import { withUniqueChat, type SupervisedServer, type Supervisor } from "./supervisor";

const LOG_VERSION = 1;

export class StandaloneSupervisor implements Supervisor {
  readonly wantsEvents: boolean;
  readonly usesWindow = false;
  readonly undo?: UndoService;
  /** The folders that Undo covers, the first of which names the history. It counts until the first command. */
  undoFolders: string[];
  readonly #inputEnded = new AbortController();
  /** What the user has permitted in the client's forms: for one chat, or with none until the server ends. */
  readonly #permitted: { chat?: string; permissions: Permission[] }[] = [];
  #server?: SupervisedServer;
  #workspace?: Promise<StandaloneWorkspace>;

  /** `logFile` is that of `--log`. */
  constructor(
    private readonly fixedSettings: Settings,
    private readonly logFile?: string,
  ) {
    this.undoFolders = fixedSettings.workspace;
    this.wantsEvents = !!logFile || fixedSettings.undo;
    if (!fixedSettings.undo) return;
    this.undo = forwardUndo(async (method, request) => (await this.#openWorkspace())[method](withUniqueChat(request)));
  }

  attach(server: SupervisedServer): void {
    this.#server = server;
  }

  fetchSettings(chat?: string): Promise<Settings> {
    // Opening it starts the first snapshot, which the first command would otherwise wait for.
    if (this.undo) void this.#openWorkspace();
    return Promise.resolve(withPermissions(this.fixedSettings, this.permissionsOf(chat)));
  }

  permissionsOf(chat: string | undefined): Permission[] {
    return this.#permitted.flatMap((one) => (one.chat === undefined || one.chat === chat ? one.permissions : []));
  }

  async ask(question: Question, { elicit, signal }: Call): Promise<Answer> {
    if (!elicit) return { decision: "unanswered", why: "this client cannot ask its user" };
    const ended = this.#inputEnded.signal;
    try {
      const answer = await elicit(question, AbortSignal.any([signal, ended]));
      if (answer.decision !== "permit") return answer;
      this.#permitted.push({
        chat: answer.scope === "chat" ? question.chat : undefined,
        permissions: answer.permissions,
      });
      this.#server?.settingsChanged();
      return answer;
    } catch (error) {
      const why = ended.aborted ? "the input ended before an answer came" : `asking failed: ${messageOf(error)}`;
      return { decision: "unanswered", why };
    }
  }

  /** No answer can come now, to the questions that wait or to later ones. */
  endInput(): void {
    this.#inputEnded.abort();
  }

  async report(event: Event): Promise<string[]> {
    this.log(event);
    if (!this.undo) return [];
    try {
      return await (await this.#openWorkspace()).report(withUniqueChat(event));
    } catch (error) {
      this.problem(`a command was not recorded: ${messageOf(error)}`);
      return [];
    }
  }

  log(event: Event): void {
    if (!this.logFile || (event.type !== "decided" && event.type !== "ended")) return;
    try {
      appendFileSync(this.logFile, `${JSON.stringify({ v: LOG_VERSION, ...event, hasSnapshot: undefined })}\n`, {
        mode: 0o600,
      });
    } catch (error) {
      this.problem(`a line of the log was lost: ${messageOf(error)}`);
    }
  }

  problem(text: string): void {
    if (text) printProblem(text);
  }

  async close(): Promise<void> {
    this.endInput();
    await (await this.#workspace)?.close();
  }

  #openWorkspace(): Promise<StandaloneWorkspace> {
    return (this.#workspace ??= openLocalWorkspace(this.fixedSettings, this.undoFolders));
  }
}
