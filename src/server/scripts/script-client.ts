// Speaks MCP to a script, in the revision that the script knows.
//
// The SDK's client cannot do this. It does not know MCP 2026-07-28, and it refuses what working scripts send: an
// `initialize` result with no `serverInfo` or with a made-up version, and a tool with no `inputSchema`.
import * as z from "zod";
import type { ToolListing } from "../call";
import type { Launcher } from "../../shell/launcher";
import { version } from "../../../package.json";
import { type ScriptAnswer, type ScriptLaunch, ScriptProcess } from "./script-process";

const CLIENT_INFO = { name: "bash-mcp", version };
const INITIALIZE_PARAMS = { protocolVersion: "2025-03-26", capabilities: {}, clientInfo: CLIENT_INFO };
/** MCP 2026-07-28 has no `initialize`. Each request carries these parameters instead. */
const PARAMS_OF_2026 = {
  _meta: {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
  },
};
/** A script that has not answered its first request by then is checked: see `#initialize`. */
const USUAL_START_MS = 2000;

const HasInstructions = z.object({ instructions: z.string() });
const ToolList = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      title: z.string().optional(),
      description: z.string().optional(),
      inputSchema: z.looseObject({ type: z.literal("object").default("object") }).default({ type: "object" }),
      annotations: z.looseObject({ readOnlyHint: z.boolean().optional() }).optional(),
    }),
  ),
});
const ToolResult = z.object({
  content: z.array(z.object({ type: z.string(), text: z.string().optional() })).default([]),
  isError: z.boolean().optional(),
  resultType: z.literal("complete").optional(),
});

export class ScriptClient {
  /** Once `connect` has resolved, `process` is the one that serves. */
  process: ScriptProcess;
  instructions?: string;
  #commonParams = {};

  /** Starts the script. `limitMs` is how long it may take over any request but a tool's call. */
  constructor(
    private readonly launch: ScriptLaunch,
    private readonly launcher: Launcher,
    private readonly limitMs: number,
  ) {
    this.process = new ScriptProcess(launch, launcher);
  }

  /** Finds out which revision the script speaks. If it speaks neither, this stops it and rejects. */
  async connect(): Promise<void> {
    const initialized = await this.#initialize();
    if (initialized.error === undefined) await this.process.send({ method: "notifications/initialized" });
    const { result } = initialized.error === undefined ? initialized : await this.#discover(initialized.error);
    this.instructions = HasInstructions.safeParse(result).data?.instructions;
  }

  async listTools(): Promise<ToolListing[]> {
    const { result, error } = await this.#request("tools/list");
    const list = ToolList.safeParse(result);
    if (!list.success)
      throw new Error(`${this.process.name} gave no list of tools: ${error ?? z.prettifyError(list.error)}`);
    return list.data.tools;
  }

  async callTool(name: string, args: object): Promise<{ text: string; isError?: boolean }> {
    const params = { ...this.#commonParams, name, arguments: args };
    const { result, error } = await this.process.request("tools/call", params);
    if (error !== undefined) return { text: error, isError: true };
    const { data } = ToolResult.safeParse(result);
    if (!data) return { text: `The script's answer is not a tool's result: ${JSON.stringify(result)}`, isError: true };
    const texts = data.content.map(({ type, text }) => text ?? `(${type} content, left out)`);
    return { text: texts.join("\n"), isError: data.isError };
  }

  /**
   * A script that reads requests and never answers looks the same as one that is slow to start. Closing its input tells
   * them apart without a long wait: the first ends at once, and the second answers, and is then started again.
   */
  async #initialize(): Promise<ScriptAnswer> {
    let inputClosed = false;
    const closeInput = (): void => {
      inputClosed = true;
      this.process.endInput();
    };
    const timer = setTimeout(closeInput, USUAL_START_MS);
    const answer = await this.#request("initialize", INITIALIZE_PARAMS).finally(() => clearTimeout(timer));
    if (!inputClosed) return answer;
    void this.process.stop();
    this.process = new ScriptProcess(this.launch, this.launcher);
    return this.#request("initialize", INITIALIZE_PARAMS);
  }

  async #discover(whyNotInitialized: string): Promise<ScriptAnswer> {
    this.#commonParams = PARAMS_OF_2026;
    const discovered = await this.#request("server/discover");
    // A script whose configuration file is missing refuses both requests, yet its tools work.
    if (discovered.error === undefined || (await this.#request("tools/list")).error === undefined) return discovered;
    await this.process.stop();
    throw new Error(
      `${this.process.name} answers neither protocol, MCP 2026-07-28 or an earlier one. To initialize it said ` +
        `${JSON.stringify(whyNotInitialized)}, and to server/discover ${JSON.stringify(discovered.error)}`,
    );
  }

  #request(method: string, params: object = this.#commonParams): Promise<ScriptAnswer> {
    return this.process.request(method, params, this.limitMs);
  }
}
