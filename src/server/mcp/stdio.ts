// MCP on stdin and stdout, as people drive it by hand too. The SDK's transport ignores EOF, drops a bad line without a
// word, and closes on a long one.
import type { Readable, Writable } from "node:stream";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  JSONRPCMessageSchema,
  LATEST_PROTOCOL_VERSION,
  RequestIdSchema,
  type JSONRPCMessage,
  type RequestId,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { messageOf } from "../../protocol/errors";
import { readLines, TOO_LONG } from "../lines";

const HasId = z.object({ id: RequestIdSchema });
const Cancellation = z.looseObject({ requestId: RequestIdSchema });
/** What people leave out of an `initialize` that they type. */
const Greeting = z.looseObject({
  protocolVersion: z.string().catch(LATEST_PROTOCOL_VERSION),
  capabilities: z.looseObject({}).catch({}),
  clientInfo: z.looseObject({ name: z.string(), version: z.string() }).catch({ name: "unnamed", version: "0" }),
});

export class Stdio implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** The client's id of each request that is owed a reply, by the id that the SDK has for it. */
  readonly #owed = new Map<RequestId, RequestId>();
  #lastId = 0;
  #onSettled?: () => void;
  #onInputEnd?: () => void;
  readonly inputEnded = new Promise<void>((done) => (this.#onInputEnd = done));

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  start(): Promise<void> {
    void readLines(this.input, (line) => this.#receive(line)).then(this.#onInputEnd, this.#onInputEnd);
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message || message.id === undefined) this.#write(message);
    else if (this.#owed.has(message.id)) this.#write({ ...message, id: this.#settle(message.id) });
    return Promise.resolve();
  }

  /** Resolves when every request has been answered or cancelled. */
  async settled(): Promise<void> {
    if (this.#owed.size > 0) await new Promise<void>((done) => (this.#onSettled = done));
  }

  async close(): Promise<void> {
    this.input.destroy();
    this.onclose?.();
    await new Promise((done) => this.output.write("", done));
  }

  #write(message: object): void {
    this.output.write(`${JSON.stringify(message)}\n`);
  }

  #refuse(id: RequestId | null, code: ErrorCode, message: string): void {
    this.#write({ jsonrpc: "2.0", id, error: { code, message } });
  }

  #settle(id: RequestId): RequestId | undefined {
    const clients = this.#owed.get(id);
    this.#owed.delete(id);
    if (this.#owed.size === 0) this.#onSettled?.();
    return clients;
  }

  #receive(line: string | typeof TOO_LONG): void {
    if (line === TOO_LONG)
      return this.#refuse(null, ErrorCode.InvalidRequest, "The message is over the limit of 16 MiB");
    let json: unknown;
    try {
      json = JSON.parse(line);
    } catch (error) {
      return this.#refuse(null, ErrorCode.ParseError, `Parse error: ${messageOf(error)}. Send one JSON message a line`);
    }
    const message = JSONRPCMessageSchema.safeParse(json).data;
    if (message) return this.onmessage?.(this.#forSdk(message));
    const expected = 'one object with "jsonrpc": "2.0", a "method", and perhaps an "id" and an object of "params"';
    this.#refuse(HasId.safeParse(json).data?.id ?? null, ErrorCode.InvalidRequest, `Invalid request: send ${expected}`);
  }

  /** Requests get ids of our own: the SDK cannot cancel request 0, and pasted lines repeat an id. */
  #forSdk(message: JSONRPCMessage): JSONRPCMessage {
    if (!("method" in message)) return message;
    if ("id" in message) {
      this.#owed.set(++this.#lastId, message.id);
      const params = message.method === "initialize" ? Greeting.parse({ ...message.params }) : message.params;
      return { ...message, id: this.#lastId, params };
    }
    if (message.method !== "notifications/cancelled") return message;
    const cancelled = Cancellation.safeParse(message.params).data?.requestId;
    const [requestId] = [...this.#owed].findLast(([, clients]) => clients === cancelled) ?? [];
    if (requestId) this.#settle(requestId);
    return { ...message, params: { requestId } };
  }
}
