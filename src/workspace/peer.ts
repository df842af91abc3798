// One server on the socket. It can ask and report, but never answer. A message that does not parse ends the connection.
import type { Socket } from "node:net";
import {
  createMessageConnection,
  ErrorCodes,
  ResponseError,
  SocketMessageReader,
  SocketMessageWriter,
  type CancellationToken,
  type MessageConnection,
} from "vscode-jsonrpc/node";
import * as z from "zod";
import { messageOf } from "../files/errors";
import { OutputPart, Resume, ServerProblem, SettingsRequest, TerminalData } from "../protocol/bridge";
import type { Order, OutputRequest, PermissionTrial } from "../protocol/bridge";
import { Event, Question, type Answer } from "../protocol/events";
import { CoverageRequest, UndoOrder, UndoRequest, type UndoService } from "../protocol/undo";
import type { Settings } from "../settings/table";

const HEADER = "Content-Length: ";
const TrialResponse = z.string().nullish();

export interface PeerHandlers {
  settings(peer: Peer, request: SettingsRequest): Promise<Settings>;
  ask(peer: Peer, question: Question, withdrawal: AbortSignal): Promise<Answer>;
  report(peer: Peer, event: Event): Promise<string[]>;
  resume(peer: Peer, command: Resume): void;
  problem(problem: ServerProblem): void;
  undo: UndoService;
  /** `fault` says how it broke the protocol, if it did. */
  closed(peer: Peer, fault?: string): void;
}

export class Peer {
  /** For each job that is open in a terminal, by its id: the function that shows what the job prints. */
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
    this.handlers.closed(this, fault);
  }

  /** Async, since a connection that has closed throws at once. */
  async #notify(method: string): Promise<void> {
    await this.#connection.sendNotification(method);
  }

  #handle(method: string, params: unknown, withdrawal?: CancellationToken): unknown {
    const { handlers } = this;
    if (!this.#open) return undefined;
    switch (method) {
      case "settings":
        return handlers.settings(this, SettingsRequest.parse(params)).catch(asResponse);
      case "ask":
        if (!withdrawal) return this.close("it asked a question as a notification");
        return handlers.ask(this, Question.parse(params), signalOf(withdrawal));
      case "report":
        return handlers.report(this, Event.parse(params));
      case "resume":
        return handlers.resume(this, Resume.parse(params));
      case "problem":
        return handlers.problem(ServerProblem.parse(params));
      case "terminal": {
        const { id, data } = TerminalData.parse(params);
        return this.terminals.get(id)?.(data);
      }
      case "undoCoverage":
        return handlers.undo.undoCoverage(CoverageRequest.parse(params));
      case "undoPreview":
        return handlers.undo.undoPreview(UndoRequest.parse(params)).catch(asResponse);
      case "undoDiff":
        return handlers.undo.undoDiff(UndoRequest.parse(params)).catch(asResponse);
      case "undo":
        return handlers.undo.undo(UndoOrder.parse(params)).catch(asResponse);
      default:
        return this.close(`it sent ${JSON.stringify(method.slice(0, 40))}, which is not a known method`);
    }
  }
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
