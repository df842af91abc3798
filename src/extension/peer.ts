// One server on the socket. It can ask and report. All that it sends is parsed, and what does not parse ends it.
import type { Socket } from "node:net";
import {
  createMessageConnection,
  SocketMessageReader,
  SocketMessageWriter,
  type CancellationToken,
  type MessageConnection,
} from "vscode-jsonrpc/node";
import * as z from "zod";
import { Resume, ServerProblem, SettingsRequest, TerminalData, type Order } from "../protocol/bridge";
import { messageOf } from "../protocol/errors";
import { Event, Question, type Answer } from "../protocol/events";
import type { Settings } from "../protocol/settings";

const HEADER = "Content-Length: ";

export interface PeerHandlers {
  settings(peer: Peer, script: string | undefined): Settings;
  ask(peer: Peer, question: Question, withdrawal: CancellationToken): Promise<Answer>;
  report(peer: Peer, event: Event): Promise<string[]>;
  resume(peer: Peer, command: Resume): void;
  problem(text: string): void;
  /** `fault` says how it broke the protocol, if it did. */
  closed(peer: Peer, fault?: string): void;
}

export class Peer {
  /** Those who watch a job's terminal, by the job's id. */
  readonly terminals = new Map<string, (data: string) => void>();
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
        return this.#handle(method, params, withdrawal);
      } catch (error) {
        if (error instanceof z.ZodError) this.close(`its ${method} could not be understood`);
        throw error;
      }
    };
    connection.onRequest(handle);
    connection.onNotification((method, params) => void handle(method, params));
    connection.onError(([error]) => this.close(socket.destroyed ? undefined : messageOf(error).slice(0, 200)));
    // Its last messages are still in the connection's queue, which gives one to each turn of the event loop.
    connection.onClose(() => setTimeout(() => this.close(), 100));
    // The reader would wait for the end of a header for ever.
    socket.once("data", (first) => {
      if (!HEADER.startsWith(first.toString("latin1", 0, HEADER.length))) this.close("it does not speak JSON-RPC");
    });
    connection.listen();
  }

  async order(order: Order): Promise<string | null> {
    return (
      z
        .string()
        .nullish()
        .parse(await this.#connection.sendRequest("order", order)) ?? null
    );
  }

  close(fault?: string): void {
    if (!this.#open) return;
    this.#open = false;
    this.#connection.dispose();
    this.socket.destroy();
    this.handlers.closed(this, fault);
  }

  #handle(method: string, params: unknown, withdrawal?: CancellationToken): unknown {
    const { handlers } = this;
    if (!this.#open) return undefined;
    if (method === "settings") return handlers.settings(this, SettingsRequest.parse(params).script);
    if (method === "ask" && withdrawal) return handlers.ask(this, Question.parse(params), withdrawal);
    if (method === "report") return handlers.report(this, Event.parse(params));
    if (method === "resume") return handlers.resume(this, Resume.parse(params));
    if (method === "problem") return handlers.problem(ServerProblem.parse(params).text);
    if (method !== "terminal") return this.close(`it sent ${JSON.stringify(method.slice(0, 40))}, which is no method`);
    const { id, data } = TerminalData.parse(params);
    return this.terminals.get(id)?.(data);
  }
}
