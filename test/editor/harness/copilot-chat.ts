// VS Code's Copilot harness. Its Chat view needs a sign-in in a remote window, so this hands the server definition that
// VS Code forwarded to the same runtime, through the SDK that VS Code ships.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Chat } from "./chat";
import { MODEL, type ScriptedModel, type Turn } from "./model";
import { killTree } from "./processes";
import { awaited, eventually } from "./waiting";

const LABEL = "Bash MCP";

/** They make that harness the default, and only then does VS Code forward its servers. */
export const COPILOT_SETTINGS = {
  "chat.defaultToCopilotHarness": true,
  "chat.editor.preferCopilotHarness": true,
  "chat.agentHost.allowSignedOutWhenUsable": true,
  "chat.agentHost.githubMcpServer.enabled": false,
};

export function forwardedDefinition(profile: string, folder: string) {
  const plugins = join(profile, "data/agentPlugins");
  return eventually(`VS Code to forward "${LABEL}", which needs the option \`copilot\``, () =>
    readdirSync(plugins, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".mcp.json"))
      .map((name) => JSON.parse(readFileSync(join(plugins, name), "utf8")).mcpServers[LABEL])
      .find((definition) => definition?.cwd === folder),
  );
}

interface Session {
  send(message: { prompt: string }): Promise<unknown>;
  abort(): Promise<void>;
  disconnect(): Promise<void>;
  on(event: string, listener: () => void): unknown;
}

export class CopilotChat extends Chat {
  #busy = false;

  constructor(
    model: ScriptedModel,
    private readonly session: Session,
  ) {
    super(model);
    session.on("session.idle", () => (this.#busy = false));
  }

  #idle() {
    return eventually("the chat's turn to end", () => !this.#busy);
  }

  protected async send({ prompt }: Turn) {
    await this.#idle();
    this.#busy = true;
    await this.session.send({ prompt });
  }

  protected async cancel() {
    await this.session.abort();
    await this.#idle();
  }

  /** Ends the chat, and with it the server that it started. */
  close() {
    return this.session.disconnect();
  }
}

/** Starts the runtime, one process for all chats. */
export async function startCopilotRuntime(edition: string, env: { HOME: string }) {
  const sdk = await import(
    pathToFileURL(join(edition, "lib/vscode/node_modules/@github/copilot-sdk/dist/index.js")).href
  );
  const client = new sdk.CopilotClient({ env, useLoggedInUser: false, baseDirectory: join(env.HOME, "copilot") });
  await awaited("the Copilot runtime to start", client.start());
  const pid: number = client.cliProcess.pid;
  const kill = () => killTree(pid);
  process.on("exit", kill);
  return {
    pid,
    async stop() {
      process.off("exit", kill);
      kill();
      await client.forceStop();
    },
    async openChat(model: ScriptedModel, definition: object, workingDirectory: string) {
      const opening = client.createSession({
        model: MODEL.id,
        provider: { type: "openai", baseUrl: model.url },
        streaming: true,
        workingDirectory,
        // As VS Code sets it.
        largeOutput: { maxSizeBytes: 8192 },
        mcpServers: { [LABEL]: { ...definition, type: "local", tools: ["*"] } },
        onPermissionRequest: sdk.approveAll,
      });
      return new CopilotChat(model, await awaited<Session>("a chat in the Copilot harness", opening));
    },
  };
}
