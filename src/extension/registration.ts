// Gives our servers to the editor's own agent, by whichever API the editor has for that.
import * as vscode from "vscode";
import { messageOf } from "../files/errors";
import { Emitter } from "../workspace/emitter";

/** In editors that are built from VS Code but have an agent of their own, the provider API is absent or does nothing. */
const EDITORS_WITH_CHAT = /^(Visual Studio Code|Code - OSS|code-server|OpenVSCode|VSCodium)/;
/** VS Code asks a provider for its servers as soon as it is registered. */
const ASKED_WITHIN_MS = 3000;

/** Who starts our servers: VS Code's Chat, Cursor's agent, or no one until the user connects an agent. */
export type ServerStarter = "chat" | "cursor" | "none";

export interface CursorServer {
  name: string;
  server: { command: string; args: string[]; env: Record<string, string> };
}

/** See https://cursor.com/docs/extension-api. */
interface CursorApi {
  registerServer(server: CursorServer): unknown;
  unregisterServer(name: string): unknown;
}

export interface ServerList extends vscode.McpServerDefinitionProvider<vscode.McpStdioServerDefinition> {
  serversForCursor(): CursorServer[];
}

export class Registration implements vscode.Disposable {
  readonly #changed = new Emitter();
  /** Fires when `starter` changes, as it does when an API turns out not to work. */
  readonly onChange = this.#changed.event;
  readonly #disposables: vscode.Disposable[] = [];
  starter: ServerStarter = "none";

  constructor(
    servers: ServerList,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const { cursor } = vscode as { cursor?: { mcp?: Partial<CursorApi> } };
    try {
      if (cursor?.mcp?.registerServer) this.#registerWithCursor(cursor.mcp as CursorApi, servers);
      else this.#registerProvider(servers);
    } catch (error) {
      this.#giveUp(messageOf(error));
    }
  }

  dispose(): void {
    for (const one of this.#disposables) one.dispose();
  }

  /** An editor that we do not know gets the servers too, since it may well start them. */
  #registerProvider(servers: ServerList): void {
    const neverAsked = setTimeout(() => this.#giveUp("it never asked for them"), ASKED_WITHIN_MS);
    this.#disposables.push({ dispose: () => clearTimeout(neverAsked) });
    this.#disposables.push(
      vscode.lm.registerMcpServerDefinitionProvider("bashMcp", {
        ...servers,
        provideMcpServerDefinitions(token) {
          clearTimeout(neverAsked);
          return servers.provideMcpServerDefinitions(token);
        },
      }),
    );
    if (EDITORS_WITH_CHAT.test(vscode.env.appName)) this.starter = "chat";
  }

  #registerWithCursor(cursor: CursorApi, servers: ServerList): void {
    // The API may return a promise, though its declaration does not say so.
    const call = (use: () => unknown): void =>
      void new Promise((done) => done(use())).catch((error) => this.#giveUp(messageOf(error)));
    // A server that is registered again would lose its shells, so only the differences are passed on.
    let registered: CursorServer[] = [];
    const register = (wanted: CursorServer[]): void => {
      const missingFrom = (list: CursorServer[]) => (one: CursorServer) => !list.some(({ name }) => name === one.name);
      for (const { name } of registered.filter(missingFrom(wanted))) call(() => cursor.unregisterServer(name));
      for (const server of wanted.filter(missingFrom(registered))) call(() => cursor.registerServer(server));
      registered = wanted;
    };
    this.starter = "cursor";
    register(servers.serversForCursor());
    const listener = servers.onDidChangeMcpServerDefinitions?.(() => register(servers.serversForCursor()));
    this.#disposables.push({ dispose: () => register([]) });
    if (listener) this.#disposables.push(listener);
  }

  #giveUp(why: string): void {
    this.log.info(`${vscode.env.appName} did not take Bash MCP's servers: ${why}`);
    if (this.starter === "none") return;
    this.starter = "none";
    this.#changed.fire();
  }
}
