// MCP on stdin and stdout, as people drive it by hand too. The SDK's transport ignores EOF, drops a bad line without a
// word, and closes on a long one.
import type { Readable, Writable } from "node:stream";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, JSONRPCMessageSchema, RequestIdSchema } from "@modelcontextprotocol/sdk/types.js";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { messageOf } from "../../files/errors";
import { readLines, type TooLongLine } from "../input";

/** How often to check that a client which has ended its input still reads the replies. */
const READER_CHECK_MS = 2000;
/** An `id` that only plain values follow before the message's closing brace, so that it is the message's own. */
const LAST_ID = /[,{]\s*("id"\s*:\s*(?:-?\d+|"[^"]*"))(?:\s*,\s*"\w+"\s*:\s*"[^"]*")*\s*}$/;

const HasId = z.object({ id: RequestIdSchema });
const Cancellation = z.looseObject({ requestId: RequestIdSchema });

/** The id of a message that is too long to parse. Clients write it before the `params` or after them. */
function idIn({ first, last }: TooLongLine): RequestId | undefined {
  // This parser reads as much as it can of JSON that is cut short.
  const [atStart, atEnd] = [first, `{${LAST_ID.exec(last)?.[1] ?? ""}}`].map((text) => HasId.safeParse(parse(text)));
  return (atStart?.data ?? atEnd?.data)?.id;
}

export class Stdio implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** For each request that has no reply yet, the client's id, by the id that the SDK knows it by. */
  readonly #unanswered = new Map<RequestId, RequestId>();
  #lastId = 0;
  #onAllAnswered?: () => void;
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
    else if (this.#unanswered.has(message.id)) this.#write({ ...message, id: this.#markAnswered(message.id) });
    return Promise.resolve();
  }

  /**
   * Resolves when every request has been answered or cancelled. Only a write can show that the client has died
   * meanwhile, as an error of the output. So this writes a space now and then, which JSON allows before a message.
   */
  async allAnswered(): Promise<void> {
    if (this.#unanswered.size === 0) return;
    const check = setInterval(() => this.output.write(" "), READER_CHECK_MS);
    await new Promise<void>((done) => (this.#onAllAnswered = done));
    clearInterval(check);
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

  #markAnswered(id: RequestId): RequestId | undefined {
    const clientId = this.#unanswered.get(id);
    this.#unanswered.delete(id);
    if (this.#unanswered.size === 0) this.#onAllAnswered?.();
    return clientId;
  }

  #receive(line: string | TooLongLine): void {
    if (typeof line !== "string")
      return this.#refuse(idIn(line) ?? null, ErrorCode.InvalidRequest, "The message is over the limit of 16 MiB");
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
      this.#unanswered.set(++this.#lastId, message.id);
      return { ...message, id: this.#lastId };
    }
    if (message.method !== "notifications/cancelled") return message;
    const cancelled = Cancellation.safeParse(message.params).data?.requestId;
    const [requestId] = [...this.#unanswered].findLast(([, clientId]) => clientId === cancelled) ?? [];
    if (requestId) this.#markAnswered(requestId);
    return { ...message, params: { requestId } };
  }
}
