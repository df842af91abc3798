// The editor's window, reached over its socket. With no window nothing runs, and the next command connects again.
import { once } from "node:events";
import { lstatSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { dirname } from "node:path";
import type * as JsonRpc from "vscode-jsonrpc/node";
import { codeOf, messageOf } from "../../files/errors";
import { isPrivateFolder } from "../../files/own-folders";
import { orTimeout } from "../../files/time-limit";
import { liftsBan } from "../../policy";
import { BRIDGE_VERSION, Notes, Order, OTHER_VERSION, OutputRequest, PermissionTrial } from "../../protocol/bridge";
import type { RejectedVersion, SettingsRequest } from "../../protocol/bridge";
import { Answer, type Event, type Question } from "../../protocol/events";
import { forwardUndo, UNDO_METHODS } from "../../protocol/undo";
import { merge, type Layer } from "../../settings/merge";
import { Settings } from "../../settings/table";
import type { Call } from "../call";
import { NoWindowError, withUniqueChat, type SupervisedServer, type Supervisor } from "./supervisor";

/** A window that is stuck must not make a call hang. Only a question has no limit. */
const SETTINGS_MS = 20_000;
/** The window may wait 30 s for its first snapshot. */
const SNAPSHOT_MS = 45_000;
const UNDO_MS = 600_000;
const RECONNECT_MS = 1000;
const LEAVE_MS = 1000;
/** The JSON-RPC code with which a window refuses a request. */
const INVALID_PARAMS = "-32602";

/** Strict, since a setting that this server does not know may be one that restricts. */
const WindowSettings = Settings.strict();

export class WindowSupervisor implements Supervisor {
  readonly wantsEvents = true;
  readonly usesWindow = true;
  readonly undo = forwardUndo(async (method, request) => {
    const limitMs = method === "undo" || method === "undoPreview" || method === "undoDiff" ? UNDO_MS : SNAPSHOT_MS;
    return UNDO_METHODS[method].response.parse(await this.#request(method, request, limitMs));
  });
  #server?: SupervisedServer;
  #connection?: WindowConnection;
  #connecting?: Promise<void>;
  #reconnect?: NodeJS.Timeout;
  /** The ends of commands that no window has heard of. */
  readonly #missedEnds: Event[] = [];

  /** `request` is sent with each request for the settings. `ownLayers` are this server's, which go on top of them. */
  constructor(
    private readonly findSocket: () => Promise<string | undefined>,
    private readonly request: Omit<SettingsRequest, "chat">,
    private readonly ownLayers: Layer[],
  ) {}

  attach(server: SupervisedServer): void {
    this.#server = server;
  }

  /**
   * From now on, finds a window that has reloaded without waiting for the next command, so that it can show this server's
   * jobs and read its output. Running commands also follow the newest window.
   */
  stayConnected(): void {
    this.#reconnect ??= setInterval(() => {
      const isNeeded = !this.#connection?.isOpen || this.#missedEnds.length || this.#server?.runningCommands().length;
      if (isNeeded) this.fetchSettings().catch(() => {});
    }, RECONNECT_MS).unref();
  }

  async fetchSettings(chat?: string): Promise<Settings> {
    const socket = await this.findSocket();
    if (!socket) throw new NoWindowError("no VS Code window with Bash MCP has this folder open");
    return this.fetchSettingsAt(socket, chat);
  }

  /** `otherLayers` go on top too. */
  async fetchSettingsAt(socket: string, chat?: string, otherLayers: Layer[] = []): Promise<Settings> {
    try {
      await this.#connect(socket);
      const response = await this.#request("settings", { ...this.request, v: BRIDGE_VERSION, chat }, SETTINGS_MS);
      const settings = WindowSettings.safeParse(response).data;
      if (!settings) throw new Error(OTHER_VERSION);
      for (const ended of this.#missedEnds.splice(0)) void this.report(ended);
      return merge(settings, [...this.ownLayers, ...otherLayers], { liftsBan }).settings;
    } catch (error) {
      // The window has answered, and says why it does not serve this script.
      if (this.request.script && codeOf(error) === INVALID_PARAMS) throw error;
      const cause = ["ENOENT", "ECONNREFUSED"].includes(codeOf(error) ?? "") ? "" : ` (${messageOf(error)})`;
      throw new NoWindowError(
        `no VS Code window with Bash MCP answers for this workspace${cause}. Ask the user to open it, then try again`,
        { cause: error },
      );
    }
  }

  async ask(question: Question, { signal, progress }: Call): Promise<Answer> {
    progress?.("Waiting for approval in Bash MCP");
    try {
      const answer = Answer.parse(await this.#connection?.requestUntil(signal, "ask", withUniqueChat(question)));
      // Otherwise the heartbeat would go on saying that it waits.
      progress?.(answer.decision === "deny" ? "Not approved" : "Running");
      return answer;
    } catch {
      return { decision: "unanswered", why: "the VS Code window closed before the user answered" };
    }
  }

  async report(event: Event): Promise<string[]> {
    this.stayConnected();
    if (event.type === "output" || event.type === "decided" || event.type === "answered") {
      this.#connection?.notify("report", withUniqueChat(event));
      return [];
    }
    const connection = this.#connection;
    try {
      return Notes.parse(await this.#request("report", event, SNAPSHOT_MS));
    } catch {
      // The window has gone. A command that it approved runs to its end all the same.
      if (event.type === "ended" && !connection?.isOpen) this.#missedEnds.push(event);
      return [];
    }
  }

  problem(text: string, key?: string, rejected?: RejectedVersion): void {
    this.#connection?.notify("problem", { key, text, rejected });
  }

  close(): Promise<void> {
    clearInterval(this.#reconnect);
    this.#connection?.close();
    return Promise.resolve();
  }

  #request(method: string, params: object, limitMs: number): Promise<unknown> {
    if (!this.#connection?.isOpen) return Promise.reject(new Error("the VS Code window has closed"));
    return this.#connection.request(method, withUniqueChat(params), limitMs);
  }

  async #connect(socket: string): Promise<void> {
    if (this.#connection?.isOpenTo(socket) || !this.#server) return;
    await (this.#connecting ??= this.#moveTo(socket, this.#server).finally(() => (this.#connecting = undefined)));
  }

  /** The earlier window lets go of the running commands before the next one is told of them. */
  async #moveTo(socket: string, server: SupervisedServer): Promise<void> {
    const connection = await WindowConnection.open(socket, server);
    await this.#connection?.leave();
    this.#connection = connection;
    for (const { decided, events } of server.runningCommands()) {
      connection.notify("resume", { decided: withUniqueChat(decided), events });
    }
  }
}

/** One JSON-RPC connection to a window. src/protocol/bridge.ts lists the methods. */
class WindowConnection {
  isOpen = true;
  readonly #messages: JsonRpc.MessageConnection;
  /** The ids of the jobs that are open in the window's terminals. */
  readonly #attached = new Set<string>();

  private constructor(
    private readonly rpc: typeof JsonRpc,
    private readonly socket: Socket,
    /** Of the socket's file. */
    private readonly inode: number,
    private readonly server: SupervisedServer,
  ) {
    const { createMessageConnection, SocketMessageReader, SocketMessageWriter } = rpc;
    this.#messages = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
    this.#messages.onClose(() => this.close());
    socket.on("error", () => this.close());
    this.#serve();
  }

  static async open(path: string, server: SupervisedServer): Promise<WindowConnection> {
    const [folder, inode] = [dirname(path), lstatSync(path).ino];
    if (!isPrivateFolder(folder)) throw new Error(`${folder} is open to other users`);
    const rpc = await import("vscode-jsonrpc/node");
    const socket = connect(path);
    await once(socket, "connect");
    return new WindowConnection(rpc, socket, inode, server);
  }

  /** A reloaded window makes a new socket under the same name, while the extension host of the old one may linger. */
  isOpenTo(path: string): boolean {
    return this.isOpen && (lstatSync(path, { throwIfNoEntry: false })?.ino ?? this.inode) === this.inode;
  }

  request(method: string, params: object, limitMs: number): Promise<unknown> {
    const response = this.#messages.sendRequest(method, params);
    return new Promise((done, fail) => {
      const timer = setTimeout(() => fail(new Error(`the window was silent for ${limitMs / 1000} s`)), limitMs);
      void response.then(done, fail).finally(() => clearTimeout(timer));
    });
  }

  /** A request with no time limit, which `signal` cancels. */
  async requestUntil(signal: AbortSignal, method: string, params: object): Promise<unknown> {
    signal.throwIfAborted();
    const cancellation = new this.rpc.CancellationTokenSource();
    const cancel = (): void => cancellation.cancel();
    signal.addEventListener("abort", cancel);
    try {
      return await this.#messages.sendRequest(method, params, cancellation.token);
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }

  notify(method: string, params: object): void {
    if (this.isOpen) this.#messages.sendNotification(method, params).catch(() => {});
  }

  /** Tells the window that this server goes on in another one, and waits for it to close the connection. */
  async leave(): Promise<void> {
    if (!this.isOpen) return;
    this.notify("moving", {});
    await orTimeout(new Promise((done) => this.#messages.onDispose(done)), LEAVE_MS);
    this.close();
  }

  close(): void {
    this.isOpen = false;
    this.#messages.dispose();
    this.socket.end();
    // A job would otherwise wait for ever for a terminal that has gone to answer its queries.
    for (const id of this.#attached) void this.#detach(id);
    this.#attached.clear();
  }

  async #detach(id: string): Promise<void> {
    try {
      await this.server.carryOut({ type: "detach", id }, () => {});
    } catch {
      // The job ended so long ago that the server has forgotten it.
    }
  }

  #serve(): void {
    const [messages, server] = [this.#messages, this.server];
    messages.onRequest("order", (params: unknown) => {
      const order = Order.parse(params);
      if (order.type === "attach") this.#attached.add(order.id);
      if (order.type === "detach") this.#attached.delete(order.id);
      return server.carryOut(order, (data) => this.notify("terminal", { id: order.id, data }));
    });
    messages.onRequest("readOutput", (params: unknown) => server.readOutput(OutputRequest.parse(params)));
    messages.onRequest("tryPermissions", (params: unknown) => server.tryPermissions(PermissionTrial.parse(params)));
    messages.onNotification("settingsChanged", () => server.settingsChanged());
    messages.listen();
  }
}
