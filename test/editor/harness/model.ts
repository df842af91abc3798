// The one stand-in: an OpenAI-style endpoint that makes the tool calls that a test asks for.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export const MODEL = { id: "scripted", name: "Scripted" };

/** A tool of ours by its short name, such as `bash`, and its arguments. */
export type ToolCall = [tool: string, args?: object];

export interface Tool {
  name: string;
  description: string;
  parameters: object;
}

interface Request {
  tools?: { function: Tool }[];
  messages: { role: string; content?: string | { text?: string }[] | null; tool_call_id?: string }[];
}

const textOf = ({ content }: Request["messages"][number]) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

/** Each of VS Code's two harnesses has a prefix of its own. Undefined for a tool that is not ours. */
export const shortName = (name: string) => /^(?:mcp_bash_mcp_|Bash-MCP-)(.+)$/.exec(name)?.[1];

/** A test may leave it unawaited, so its rejection is never an unhandled one. */
function deferred<T>() {
  let resolve!: (value: T) => void;
  let reject!: (error: Error) => void;
  const promise = new Promise<T>((...settle) => ([resolve, reject] = settle));
  promise.catch(() => {});
  return { promise, resolve, reject };
}

/** One prompt, and what the model does about it. */
export class Turn {
  readonly prompt: string;
  readonly offer = deferred<{ tools: Tool[]; system: string }>();
  readonly calls;
  #answered = false;

  constructor(number: number, calls: ToolCall[]) {
    this.prompt = `Take step ${number}.`;
    this.calls = calls.map(([tool, args = {}], index) => ({
      id: `call_${number}_${index}_`,
      tool,
      args,
      reply: deferred<string>(),
    }));
  }

  /** The tool calls that answer `request`: none, once they have been made. */
  answer({ tools = [], messages }: Request) {
    for (const { id, reply } of this.calls) {
      // VS Code appends a suffix of its own to the id.
      const result = messages.find((message) => message.tool_call_id?.startsWith(id));
      if (result) reply.resolve(textOf(result));
    }
    if (this.#answered) return [];
    this.#answered = true;

    const names = tools.map((tool) => tool.function.name);
    // Never a bare name, which in the Copilot harness may be one of its own tools. A script's tool goes by its whole name.
    const isOurs = (name: string, tool: string) =>
      shortName(name) === tool || (name === tool && name.startsWith("mcp_"));
    const fullName = (tool: string) => names.find((name) => isOurs(name, tool));
    const missing = this.calls.find(({ tool }) => !fullName(tool));
    if (missing) {
      this.abandon(`The model was not offered Bash MCP's "${missing.tool}", only: ${names.join(", ")}`);
      return [];
    }
    const system = messages.filter(({ role }) => role === "system").map(textOf);
    this.offer.resolve({ tools: tools.map((tool) => tool.function), system: system.join("\n") });
    return this.calls.map(({ id, tool, args }, index) => ({
      index,
      id,
      type: "function",
      function: { name: fullName(tool), arguments: JSON.stringify(args) },
    }));
  }

  abandon(why: string) {
    for (const { reject } of [this.offer, ...this.calls.map((call) => call.reply)]) reject(new Error(why));
  }
}

function stream(response: ServerResponse, { calls = [], content = "Done." }: { calls?: object[]; content?: string }) {
  const chunks = [
    { delta: { role: "assistant", ...(calls.length > 0 ? { tool_calls: calls } : { content }) } },
    { delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" },
  ].map((choice) =>
    JSON.stringify({ id: "1", object: "chat.completion.chunk", model: MODEL.id, choices: [{ index: 0, ...choice }] }),
  );
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end([...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
}

export class ScriptedModel {
  readonly #turns: Turn[] = [];
  readonly #server = createServer((request, response) => {
    json(request).then(
      (body) => stream(response, this.#answer(body as Request)),
      () => response.writeHead(400).end(),
    );
  });

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
  }

  get url() {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  /** Its entry in chatLanguageModels.json. */
  get provider() {
    const abilities = { toolCalling: true, vision: false, maxInputTokens: 1_000_000, maxOutputTokens: 4096 };
    const models = [{ ...MODEL, ...abilities, url: `${this.url}/chat/completions` }];
    return { name: MODEL.name, vendor: "customendpoint", apiType: "chat-completions", models };
  }

  plan(calls: ToolCall[]) {
    const turn = new Turn(this.#turns.length + 1, calls);
    this.#turns.push(turn);
    return turn;
  }

  #answer(request: Request) {
    // Chats run side by side, so a request belongs to the newest prompt that it holds.
    const said = request.messages.filter(({ role }) => role === "user").map(textOf);
    const turn = this.#turns.findLast(({ prompt }) => said.some((text) => text.includes(prompt)));
    // With no tools, Chat asks for a title or a summary. So a chat's title is its first prompt.
    return request.tools?.length ? { calls: turn?.answer(request) } : { content: turn?.prompt };
  }

  close() {
    for (const turn of this.#turns) turn.abandon("The editor was closed.");
    this.#server.close().closeAllConnections();
  }
}
