// The connection to one program on the socket, and what the window asks of it. A message that does not parse ends it.
import { connect, type Socket } from "node:net";
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from "vscode-jsonrpc/node";
import type { CancellationToken, MessageConnection } from "vscode-jsonrpc/node";
import * as z from "zod";
import { messageOf } from "../files/errors";
import { OutputPart, type Order, type OutputRequest, type PermissionTrial } from "../protocol/bridge";

const HEADER = "Content-Length: ";
const TrialResponse = z.string().nullish();

interface PeerHandlers {
  /** Returns the response. `withdrawal` is absent for a notification. */
  message(method: string, params: unknown, withdrawal?: CancellationToken): unknown;
  /** `fault` says how it broke the protocol, if it did. */
  closed(fault?: string): void;
}

/** Rejects if none of the servers of the window at `path` holds that output. */
export function readOutputOfWindow(path: string, request: OutputRequest): Promise<OutputPart> {
  const window = new Peer(connect(path), { message: () => undefined, closed: () => undefined });
  return window.readOutput(request).finally(() => window.close());
}

export class Peer {
  /** For each job that is open in a terminal, by its id: the function that shows what the job prints. */
  readonly terminals = new Map<string, (data: string) => void>();
  /** Whether it has asked for its settings. Until then it may only be checking that this window is there. */
  isServer = false;
  /** Whether it has said that it goes on in another window. */
  isMoving = false;
  readonly #connection: MessageConnection;
  #open = true;

  constructor(
    private readonly socket: Socket,
    private readonly handlers: PeerHandlers,
  ) {
    const connection = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
    this.#connection = connection;
    const handle = (method: string, params: unknown, withdrawal?: CancellationToken): unknown => {
      try {
        return this.#open ? handlers.message(method, params, withdrawal) : undefined;
      } catch (error) {
        if (error instanceof z.ZodError) this.close(`its ${method} could not be understood`);
        throw error;
      }
    };
    connection.onRequest(handle);
    connection.onNotification((method, params) => void handle(method, params));
    connection.onError(([error]) => this.close(socket.destroyed ? undefined : messageOf(error).slice(0, 200)));
    // The server's last messages may still be in the library's queue, which handles one in each turn of the event loop.
    connection.onClose(() => setTimeout(() => this.close(), 100));
    // Given bytes that are not JSON-RPC, the reader would wait for the end of a header for ever.
    socket.once("data", (first) => {
      if (!HEADER.startsWith(first.toString("latin1", 0, HEADER.length))) this.close("it does not speak JSON-RPC");
    });
    connection.listen();
  }

  async order(order: Order): Promise<void> {
    await this.#connection.sendRequest("order", order);
  }

  /** Rejects if this server does not hold that output. */
  async readOutput(request: OutputRequest): Promise<OutputPart> {
    return OutputPart.parse(await this.#connection.sendRequest("readOutput", request));
  }

  /** Resolves to why the permissions would not settle the waiting question, if they would not. */
  async tryPermissions(trial: PermissionTrial): Promise<string | undefined> {
    return TrialResponse.parse(await this.#connection.sendRequest("tryPermissions", trial)) ?? undefined;
  }

  settingsChanged(): void {
    this.#notify("settingsChanged").catch(() => this.close());
  }

  close(fault?: string): void {
    if (!this.#open) return;
    this.#open = false;
    this.#connection.dispose();
    this.socket.destroy();
    this.handlers.closed(fault);
  }

  /** Async, since a connection that has closed throws at once. */
  async #notify(method: string): Promise<void> {
    await this.#connection.sendNotification(method);
  }
}
