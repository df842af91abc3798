// One JSON-RPC connection from a server to a window. src/protocol/bridge.ts lists the methods.
import { once } from "node:events";
import { lstatSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { dirname } from "node:path";
import type * as JsonRpc from "vscode-jsonrpc/node";
import { isPrivateFolder } from "../../files/own-folders";
import { Order, OutputRequest, RulesTrial } from "../../protocol/bridge";
import { withUniqueChat, type SupervisedServer } from "./supervisor";

export class WindowConnection {
  isOpen = true;
  readonly #messages: JsonRpc.MessageConnection;

  private constructor(
    private readonly rpc: typeof JsonRpc,
    private readonly socket: Socket,
    /** Of the socket's file. */
    private readonly inode: number,
  ) {
    const { createMessageConnection, SocketMessageReader, SocketMessageWriter } = rpc;
    this.#messages = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
    this.#messages.onClose(() => this.close());
    socket.on("error", () => this.close());
  }

  /** Connects, and tells the window of the commands that are running already. */
  static async open(path: string, server: SupervisedServer): Promise<WindowConnection> {
    const [folder, inode] = [dirname(path), lstatSync(path).ino];
    if (!isPrivateFolder(folder)) throw new Error(`${folder} is open to other users`);
    const rpc = await import("vscode-jsonrpc/node");
    const socket = connect(path);
    await once(socket, "connect");

    const connection = new WindowConnection(rpc, socket, inode);
    connection.#serve(server);
    for (const { decided, events } of server.runningCommands()) {
      connection.notify("resume", { decided: withUniqueChat(decided), events });
    }
    return connection;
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

  close(): void {
    this.isOpen = false;
    this.#messages.dispose();
    this.socket.end();
  }

  #serve(server: SupervisedServer): void {
    const messages = this.#messages;
    messages.onRequest("order", (params: unknown) => {
      const order = Order.parse(params);
      return server.carryOut(order, (data) => this.notify("terminal", { id: order.id, data }));
    });
    messages.onRequest("readOutput", (params: unknown) => server.readOutput(OutputRequest.parse(params)));
    messages.onRequest("tryRules", (params: unknown) => server.tryRules(RulesTrial.parse(params)));
    messages.onNotification("settingsChanged", () => server.settingsChanged());
    messages.listen();
  }
}
