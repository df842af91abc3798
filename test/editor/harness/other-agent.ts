// An MCP client that VS Code did not start. It reaches the window as Claude Code or Codex does, through `--window`.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { PATIENCE_MS } from "./waiting";

export class OtherAgent {
  readonly #client: Client;
  readonly #connected: Promise<void>;

  constructor(name: string, server: string, cwd: string, env: Record<string, string>) {
    this.#client = new Client({ name, version: "1" });
    const args = [server, "--window"];
    this.#connected = this.#client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));
    this.#connected.catch(() => {});
  }

  /** Resolves to the reply's text. A test may leave it unawaited. */
  call(name: string, args = {}) {
    const reply = this.#connected
      .then(() => this.#client.callTool({ name, arguments: args }, undefined, { timeout: 2 * PATIENCE_MS }))
      .then(({ content }) => (content as { text: string }[]).map(({ text }) => text).join(""));
    reply.catch(() => {});
    return reply;
  }

  bash(command: string, more = {}) {
    return this.call("bash", { command, ...more });
  }

  close() {
    return this.#client.close();
  }
}
