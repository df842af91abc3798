// A window's side of its servers: it listens for them, and passes what each asks and reports to the workspace.
import type { Socket } from "node:net";
import { ErrorCodes, ResponseError, type CancellationToken } from "vscode-jsonrpc/node";
import { messageOf } from "../files/errors";
import {
  BRIDGE_VERSION,
  OTHER_VERSION,
  OutputRequest,
  Resume,
  ServerProblem,
  SettingsRequest,
  TerminalData,
  type OutputPart,
} from "../protocol/bridge";
import { Event, Question } from "../protocol/events";
import { serverNoticeId } from "../protocol/notice-ids";
import { UNDO_METHODS } from "../protocol/undo";
import { withPermissions } from "../settings/merge";
import type { Settings } from "../settings/table";
import { Announcement, socketsOfWorkspace } from "./announcements";
import type { Subscription } from "./emitter";
import { JobLinks } from "./job-links";
import { Peer, readOutputOfWindow } from "./peer";
import { ScriptNotices } from "./script-notices";
import { Listener } from "./socket";
import type { Workspace } from "./workspace";

const CHECK_MS = 2000;

/** The window's settings, as far as its servers need them. */
interface ServerSettings {
  /** Reads them afresh, for a command. */
  read(): Promise<Settings>;
  /** As they were last read. */
  current(): Settings;
  onChange(listener: () => void): Subscription;
}

export class Servers {
  readonly startedAt = Date.now();
  readonly #peers = new Set<Peer>();
  readonly #listener: Listener;
  readonly #announcement: Announcement;
  readonly #subscriptions: Subscription[];
  readonly #timer = setInterval(() => void this.check(), CHECK_MS);
  #isDisposed = false;

  /** `socket` is the path that the workspace's servers are started with. */
  constructor(
    private readonly workspace: Workspace,
    socket: string,
    private readonly settings: ServerSettings,
  ) {
    const { onProblem, storage } = workspace.options;
    this.#listener = new Listener(
      socket,
      (connection) => void this.#accept(connection),
      (error) => onProblem("socket", error ? socketProblem(error) : ""),
    );
    this.#announcement = new Announcement(this.#listener.ownPath, storage);
    const settingsChanged = (): void => {
      for (const peer of this.#peers) peer.settingsChanged();
      void this.#announce();
    };
    this.#subscriptions = [
      settings.onChange(settingsChanged),
      workspace.chats.onPermit(settingsChanged),
      new JobLinks(workspace.commands),
      new ScriptNotices(settings, onProblem),
    ];
    void this.check();
  }

  /** The socket that reaches this window even after another window has opened the same workspace. */
  get ownSocket(): string {
    return this.#listener.ownPath;
  }

  /** Makes sure that this window listens and can be found, and shows what other processes added to the history. */
  async check(): Promise<void> {
    await this.#listener.check();
    await this.#announce();
    await this.workspace.ready;
    this.workspace.history.refresh();
  }

  /** The next part of a command's whole output, or undefined if no window of the workspace has the server that holds it. */
  readOutput(request: OutputRequest): Promise<OutputPart | undefined> {
    const readElsewhere = (): Promise<OutputPart> => {
      const others = socketsOfWorkspace(this.workspace.options.storage).filter((path) => path !== this.ownSocket);
      return Promise.any(others.map((path) => readOutputOfWindow(path, request)));
    };
    return this.#readOutputHere(request)
      .catch(readElsewhere)
      .catch(() => undefined);
  }

  /** Call it just after `Workspace.close`, which leaves the records of running commands to the next start. */
  dispose(): void {
    this.#isDisposed = true;
    clearInterval(this.#timer);
    for (const one of [...this.#subscriptions, this.#listener]) one.dispose();
    for (const peer of this.#peers) peer.close();
  }

  #readOutputHere(request: OutputRequest): Promise<OutputPart> {
    const live = this.workspace.commands.find(request.id)?.peer;
    const peers = live ? [live] : [...this.#peers].filter(({ isServer }) => isServer);
    return Promise.any(peers.map((peer) => peer.readOutput(request)));
  }

  /** What the server sends meanwhile waits in the socket. */
  async #accept(connection: Socket): Promise<void> {
    connection.on("error", () => connection.destroy());
    await this.workspace.ready;
    if (this.#isDisposed || connection.destroyed) return void connection.destroy();
    const peer: Peer = new Peer(connection, {
      message: (method, params, withdrawal) => this.#handle(peer, method, params, withdrawal),
      closed: (fault) => this.#closed(peer, fault),
    });
    this.#peers.add(peer);
  }

  /** All that a server can send. It can ask and report, but never answer. */
  #handle(peer: Peer, method: string, params: unknown, withdrawal?: CancellationToken): unknown {
    const { questions, reports, undoTool, options } = this.workspace;
    switch (method) {
      case "settings":
        return this.#serveSettings(peer, SettingsRequest.parse(params)).catch(asResponse);
      case "ask":
        if (!withdrawal) return peer.close("it asked a question as a notification");
        return questions.ask(peer, Question.parse(params), signalOf(withdrawal));
      case "report":
        return reports.add(Event.parse(params), peer);
      case "resume":
        options.onProblem("moved", "");
        return reports.resume(Resume.parse(params), peer);
      case "moving":
        peer.isMoving = true;
        return peer.close();
      case "readOutput":
        // Another window asks for an output tab, and no peer may read what is masked.
        return this.#readOutputHere(OutputRequest.omit({ unmasked: true }).parse(params));
      case "problem": {
        const { key, text, rejected } = ServerProblem.parse(params);
        return options.onProblem(serverNoticeId(key), text, rejected);
      }
      case "terminal": {
        const { id, data } = TerminalData.parse(params);
        return peer.terminals.get(id)?.(data);
      }
      case "undoCoverage":
      case "repositoriesAfter":
      case "usersChanges":
      case "undoPreview":
      case "undoDiff":
      case "undo":
        return undoTool[method](UNDO_METHODS[method].request.parse(params) as never).catch(asResponse);
      default:
        return peer.close(`it sent ${JSON.stringify(method.slice(0, 40))}, which is not a known method`);
    }
  }

  async #announce(): Promise<void> {
    const { onProblem } = this.workspace.options;
    try {
      if (!this.#isDisposed) await this.#announcement.update(this.settings.current());
      onProblem("announcement", "");
    } catch (error) {
      onProblem("announcement", `Other agents cannot find this window: ${messageOf(error)}.`);
    }
  }

  async #serveSettings(peer: Peer, { v, script, chat, withEnvironment }: SettingsRequest): Promise<Settings> {
    if (v !== BRIDGE_VERSION) throw new Error(OTHER_VERSION);
    const settings = await this.settings.read();
    const hosted = settings.scripts.find(({ path }) => path === script);
    if (script !== undefined && !hosted) throw new Error(`${script} is not among the accepted bashMcp.scripts`);
    if (!peer.isServer) this.workspace.warm();
    peer.isServer = true;
    const windowEnv = withEnvironment ? (process.env as Record<string, string>) : undefined;
    const permissions = chat === undefined ? [] : this.workspace.chats.permissionsOf(chat);
    return withPermissions({ ...settings, env: { ...settings.env, ...hosted?.env }, windowEnv }, permissions);
  }

  #closed(peer: Peer, fault?: string): void {
    const { workspace } = this;
    this.#peers.delete(peer);
    const withdrawn = workspace.questions.withdrawAllOf(peer);
    const running = peer.isMoving ? workspace.reports.handOverAllOf(peer) : workspace.reports.endAllOf(peer);
    if (fault) {
      const advice = "If you have just updated Bash MCP, start a new chat.";
      workspace.options.onProblem("peer", `A program on Bash MCP's socket was cut off: ${fault}. ${advice}`);
    } else if (withdrawn + running > 0 && !this.#isDisposed) {
      const [key, ofServer, ofCommands] = peer.isMoving
        ? ["moved", "has moved to a newer window", "Its commands and jobs run on there, and return when that closes."]
        : ["peer", "ended", "Its running commands have ended with it."];
      const text = [
        `A Bash MCP server ${ofServer}.`,
        ...(withdrawn > 0 ? ["What waited for approval did not run."] : []),
        ...(running > 0 ? [ofCommands] : []),
      ];
      workspace.options.onProblem(key, text.join(" "));
    }
  }
}

function socketProblem(error: unknown): string {
  return `No command can run, since servers cannot reach this window: ${messageOf(error)}. Check that the temporary folder is writable and has room.`;
}

/** The library puts "Request … failed with message" before the text of any other error, and this text is for the model. */
function asResponse(error: unknown): ResponseError {
  return new ResponseError(ErrorCodes.InvalidParams, messageOf(error));
}

function signalOf(token: CancellationToken): AbortSignal {
  const controller = new AbortController();
  if (token.isCancellationRequested) controller.abort();
  else token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}
