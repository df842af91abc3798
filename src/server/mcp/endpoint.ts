// Serves a set of tools over MCP, with progress and the client's way of asking its user.
import { Protocol, type RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  CallToolRequestParamsSchema,
  ElicitResultSchema,
  ErrorCode,
  LATEST_PROTOCOL_VERSION,
  McpError,
  SUPPORTED_PROTOCOL_VERSIONS,
  type CallToolRequest,
  type JSONRPCRequest,
  type ProgressToken,
  type ServerNotification,
  type ServerRequest,
  type ServerResult,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { version } from "../../../package.json";
import { messageOf } from "../../files/errors";
import { shorten } from "../../output";
import type { Answer, Question } from "../../protocol/events";
import { MAX_DELAY_MS } from "../../settings/table";
import { ONLY_CHAT, toolResult, type Call, type Reply, type ToolSet } from "../call";
import { answerOf, formOf } from "./elicitation";

type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** What is used of an `initialize`. People who type one by hand leave parts out. */
const Greeting = z.object({
  protocolVersion: z.string().catch(""),
  capabilities: z.object({ elicitation: z.looseObject({}).optional() }).catch({}),
  clientInfo: z.object({ name: z.string() }).catch({ name: "" }),
});

interface EndpointOptions {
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

/**
 * It extends the SDK's `Protocol` and not its `Server`. That one loads a validator for JSON Schema which we never use,
 * refuses an `initialize` with no `clientInfo`, and checks each call three times.
 */
export class Endpoint extends Protocol<ServerRequest, ServerNotification, ServerResult> {
  #client = { name: "", canAsk: false };

  constructor(
    private readonly tools: ToolSet,
    private readonly options: EndpointOptions,
  ) {
    super();
    this.onclose = options.onClose;
    this.fallbackRequestHandler = (request, extra) => this.#answer(request, extra);
    tools.onChange?.(() => void this.notification({ method: "notifications/tools/list_changed" }).catch(() => {}));
  }

  // We send only what the client has said that it takes, and offer no tasks.
  protected assertCapabilityForMethod(): void {}
  protected assertNotificationCapability(): void {}
  protected assertRequestHandlerCapability(): void {}
  protected assertTaskCapability(): void {}
  protected assertTaskHandlerCapability(): void {}

  async #answer({ method, params }: JSONRPCRequest, extra: Extra): Promise<ServerResult> {
    if (method === "initialize") return this.#greet(Greeting.parse({ ...params }));
    if (method === "tools/list") return { tools: await this.tools.list() };
    if (method !== "tools/call")
      throw new McpError(ErrorCode.MethodNotFound, `Method not found: ${shorten(method, 99)}`);
    const { data } = CallToolRequestParamsSchema.safeParse({ ...params, arguments: params?.arguments ?? {} });
    if (!data) throw new McpError(ErrorCode.InvalidParams, 'tools/call takes a "name" and an object of "arguments"');
    return this.#call(data, extra);
  }

  #greet({ protocolVersion, capabilities: { elicitation }, clientInfo }: z.infer<typeof Greeting>): ServerResult {
    const { tools, options } = this;
    // An empty capability stands for forms.
    const canAsk = !!elicitation && ("form" in elicitation || Object.keys(elicitation).length === 0);
    this.#client = { name: clientInfo.name.trim(), canAsk };
    return {
      protocolVersion: SUPPORTED_PROTOCOL_VERSIONS.includes(protocolVersion)
        ? protocolVersion
        : LATEST_PROTOCOL_VERSION,
      capabilities: { tools: { listChanged: !!tools.onChange } },
      serverInfo: options.info ?? { name: "bash-mcp", title: tools.title, version },
      instructions: [options.instructions, tools.instructions].filter(Boolean).join("\n\n") || undefined,
    };
  }

  async #call(
    { name, arguments: args = {}, _meta }: CallToolRequest["params"],
    extra: Extra,
  ): Promise<ReturnType<typeof toolResult>> {
    const chat = _meta?.["vscode.conversationId"];
    const progress = _meta?.progressToken === undefined ? undefined : this.#progress(_meta.progressToken, extra);
    const call: Call = {
      chat: typeof chat === "string" ? chat : ONLY_CHAT,
      client: this.options.namesClient ? shorten(this.#client.name || "unnamed client", 60) : undefined,
      signal: extra.signal,
      progress: progress?.say,
      elicit: this.#client.canAsk ? (question, signal) => this.#elicit(question, signal, extra) : undefined,
    };
    try {
      return toolResult(await replyTo(this.tools, name, args, call));
    } finally {
      progress?.end();
    }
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
