// Serves a set of tools over MCP, with progress and the client's way of asking its user.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestParamsSchema,
  ElicitResultSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type CallToolRequest,
  type ProgressToken,
} from "@modelcontextprotocol/sdk/types.js";
import type { jsonSchemaValidator as SchemaValidator } from "@modelcontextprotocol/sdk/validation";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { version } from "../../../package.json";
import { messageOf } from "../../files/errors";
import { shorten } from "../../output";
import { ONLY_CHAT, type Answer, type Question } from "../../protocol/events";
import { MAX_DELAY_MS } from "../../settings/table";
import { toolResult, type Call, type Reply, type ToolSet } from "../call";
import { answerOf, formOf } from "./elicitation";

type Extra = Parameters<NonNullable<Server["fallbackRequestHandler"]>>[1];

/** The SDK's own validator, made only when it is used. By default the SDK makes it at once, which slows the start. */
const jsonSchemaValidator: SchemaValidator = {
  getValidator: (schema) => new AjvJsonSchemaValidator().getValidator(schema),
};

export interface EndpointOptions {
  heartbeatMs: number;
  /** Whether questions and records should say which client made the call. */
  namesClient?: boolean;
  info?: { name: string; version: string; title?: string };
  instructions?: string;
  onClose?: () => void;
}

/** Calls a tool. If it throws, the reply is the error's message. */
export function replyTo(tools: ToolSet, name: string, args: Record<string, unknown>, call: Call): Promise<Reply> {
  return tools.call(name, args, call).catch((error) => ({ blocks: [shorten(messageOf(error), 2000)], isError: true }));
}

export class Endpoint {
  readonly #server: Server;

  constructor(
    private readonly tools: ToolSet,
    private readonly options: EndpointOptions,
  ) {
    const { info = { name: "bash-mcp", title: tools.title, version } } = options;
    const instructions = [options.instructions, tools.instructions].filter(Boolean).join("\n\n") || undefined;
    const capabilities = { tools: { listChanged: !!tools.onChange } };
    const server = (this.#server = new Server(info, { capabilities, instructions, jsonSchemaValidator }));
    server.onclose = options.onClose;
    server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: await tools.list() }));
    // With `setRequestHandler` the SDK would validate each call three times, and answer a bad one as an internal error.
    server.fallbackRequestHandler = async ({ method, params }, extra) => {
      if (method !== "tools/call")
        throw new McpError(ErrorCode.MethodNotFound, `Method not found: ${shorten(method, 99)}`);
      const { data } = CallToolRequestParamsSchema.safeParse({ ...params, arguments: params?.arguments ?? {} });
      if (!data) throw new McpError(ErrorCode.InvalidParams, 'tools/call takes a "name" and an object of "arguments"');
      return this.#call(data, extra);
    };
    tools.onChange?.(() => void server.sendToolListChanged().catch(() => {}));
  }

  connect(transport: object): Promise<void> {
    return this.#server.connect(transport as Transport);
  }

  close(): Promise<void> {
    return this.#server.close();
  }

  async #call(
    { name, arguments: args = {}, _meta }: CallToolRequest["params"],
    extra: Extra,
  ): Promise<ReturnType<typeof toolResult>> {
    const chat = _meta?.["vscode.conversationId"];
    const progress = _meta?.progressToken === undefined ? undefined : this.#progress(_meta.progressToken, extra);
    const canAsk = this.#server.getClientCapabilities()?.elicitation?.form;
    const call: Call = {
      chat: typeof chat === "string" ? chat : ONLY_CHAT,
      client: this.options.namesClient ? this.#clientName() : undefined,
      signal: extra.signal,
      progress: progress?.say,
      elicit: canAsk && ((question, signal) => this.#elicit(question, signal, extra)),
    };
    try {
      return toolResult(await replyTo(this.tools, name, args, call));
    } finally {
      progress?.end();
    }
  }

  #clientName(): string {
    return shorten(this.#server.getClientVersion()?.name.trim() || "unnamed client", 60);
  }

  /** Clients give up on a silent call, so the last message is repeated. */
  #progress(progressToken: ProgressToken, extra: Extra): { say: (message: string) => void; end: () => void } {
    let progress = 0;
    let last = "Running";
    let ended = false;
    const say = (message: string): void => {
      if (ended) return;
      last = message;
      const params = { progressToken, progress: ++progress, message };
      extra.sendNotification({ method: "notifications/progress", params }).catch(() => {});
    };
    const heartbeat = setInterval(() => say(last), this.options.heartbeatMs);
    const end = (): void => {
      ended = true;
      clearInterval(heartbeat);
    };
    return { say, end };
  }

  async #elicit(question: Question, signal: AbortSignal, extra: Extra): Promise<Answer> {
    const request = { method: "elicitation/create", params: formOf(question) } as const;
    // The SDK would give up after a minute, and times out at once if given Infinity.
    return answerOf(await extra.sendRequest(request, ElicitResultSchema, { signal, timeout: MAX_DELAY_MS }), question);
  }
}
