// A toolbox, served over MCP.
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
import { messageOf } from "../../protocol/errors";
import { ONLY_CHAT, type Answer, type Question } from "../../protocol/events";
import { MAX_DELAY_MS } from "../../protocol/settings";
import { toolResult, type Call, type Reply, type Toolbox } from "../call";
import { shorten } from "../output";
import { VERSION } from "../version";
import { elicitation } from "./elicitation";

type Extra = Parameters<NonNullable<Server["fallbackRequestHandler"]>>[1];

export interface EndpointOptions {
  heartbeatMs: number;
  info?: { name: string; version: string; title?: string };
  instructions?: string;
  onClose?: () => void;
}

export function replyTo(toolbox: Toolbox, name: string, args: Record<string, unknown>, call: Call): Promise<Reply> {
  return toolbox
    .call(name, args, call)
    .catch((error) => ({ blocks: [shorten(messageOf(error), 2000)], isError: true }));
}

export class Endpoint {
  readonly #server: Server;

  constructor(
    private readonly toolbox: Toolbox,
    private readonly options: EndpointOptions,
  ) {
    const { info = { name: "bash-mcp", title: toolbox.title, version: VERSION } } = options;
    const instructions = [options.instructions, toolbox.instructions].filter(Boolean).join("\n\n") || undefined;
    const capabilities = { tools: { listChanged: !!toolbox.onChange } };
    const server = (this.#server = new Server(info, { capabilities, instructions }));
    server.onclose = options.onClose;
    server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: await toolbox.list() }));
    // A handler of its own would have each call checked three times, and a wrong one answered as our fault.
    server.fallbackRequestHandler = async ({ method, params }, extra) => {
      if (method !== "tools/call")
        throw new McpError(ErrorCode.MethodNotFound, `Method not found: ${shorten(method, 99)}`);
      const { data } = CallToolRequestParamsSchema.safeParse({ ...params, arguments: params?.arguments ?? {} });
      if (!data) throw new McpError(ErrorCode.InvalidParams, 'tools/call takes a "name" and an object of "arguments"');
      return this.#call(data, extra);
    };
    toolbox.onChange?.(() => void server.sendToolListChanged().catch(() => {}));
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
      signal: extra.signal,
      progress: progress?.say,
      elicit: canAsk && ((question, signal) => this.#elicit(question, signal, extra)),
    };
    try {
      return toolResult(await replyTo(this.toolbox, name, args, call));
    } finally {
      progress?.end();
    }
  }

  /** Clients give up on a silent call, so the last message is repeated. */
  #progress(progressToken: ProgressToken, extra: Extra): { say: (message: string) => void; end: () => void } {
    let progress = 0;
    let last = "Running";
    const say = (message: string): void => {
      last = message;
      const params = { progressToken, progress: ++progress, message };
      extra.sendNotification({ method: "notifications/progress", params }).catch(() => {});
    };
    const heartbeat = setInterval(() => say(last), this.options.heartbeatMs);
    return { say, end: () => clearInterval(heartbeat) };
  }

  async #elicit(question: Question, signal: AbortSignal, extra: Extra): Promise<Answer> {
    const request = { method: "elicitation/create", params: elicitation(question) } as const;
    // The SDK would give up after a minute, and takes Infinity for no time at all.
    const { action, content } = await extra.sendRequest(request, ElicitResultSchema, { signal, timeout: MAX_DELAY_MS });
    return { decision: action === "accept" && content?.decision === "run" ? "run" : "deny" };
  }
}
