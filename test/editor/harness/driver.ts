// Runs commands and changes settings from inside the extension host, where each has an end to wait for.
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { createMessageConnection, type MessageConnection } from "vscode-jsonrpc/node";
import { awaited, eventually, PATIENCE_MS } from "./waiting";

export class Driver {
  /** The folder of the test-only extension. */
  readonly folder: string;
  /** The newest extension host. After a reload the one before it may linger. */
  #host?: { pid: number; hasFolders: boolean; connection: MessageConnection };

  readonly #server = createServer((socket) => {
    const connection = createMessageConnection(socket, socket);
    connection.onNotification("ready", (host) => void (this.#host = { ...host, connection }));
    connection.onClose(() => {
      if (this.#host?.connection === connection) this.forgetHost();
      connection.dispose();
    });
    connection.listen();
  });

  /** VS Code adopts the folders that it finds in a profile that it has never used, so this comes before all else. */
  constructor(profile: string) {
    const harnessSocket = join(profile, "driver.sock");
    this.folder = join(profile, "extensions/test.driver-1.0.0");
    buildSync({
      entryPoints: [join(__dirname, "driver-extension.ts")],
      outfile: join(this.folder, "extension.js"),
      bundle: true,
      platform: "node",
      external: ["vscode"],
      supported: { "dynamic-import": false },
    });
    const manifest = {
      publisher: "test",
      name: "driver",
      version: "1.0.0",
      engines: { vscode: "^1.106.0" },
      main: "extension.js",
      activationEvents: ["onStartupFinished"],
      capabilities: { untrustedWorkspaces: { supported: true } },
      harnessSocket,
    };
    writeFileSync(join(this.folder, "package.json"), JSON.stringify(manifest));
    this.#server.listen(harnessSocket);
  }

  host() {
    return eventually("the extension host to start", () => this.#host, 2 * PATIENCE_MS);
  }

  get hasHost() {
    return this.#host !== undefined;
  }

  forgetHost() {
    this.#host = undefined;
  }

  /** Gives the process id of the extension host that `open` starts. Commands go on going to the present one. */
  async otherHost(open: () => Promise<void>) {
    const present = await this.host();
    await open();
    const other = await eventually("another extension host", () => this.#host !== present && this.#host);
    this.#host = present;
    return other.pid;
  }

  async #request(what: string, method: string, params: object, limitMs?: number) {
    const { connection } = await this.host();
    return awaited(what, connection.sendRequest(method, params), limitMs);
  }

  command(id: string, ...args: unknown[]) {
    return this.#request(`the command ${id} to end`, "command", { id, args });
  }

  setting(key: string, value: unknown) {
    return this.#request(`the setting ${key} to change`, "setting", { key, value });
  }

  /** VS Code reads the user's settings after every update, and removing a key that is not there writes nothing. */
  rereadSettings() {
    return this.setting("test.noSuchKey", undefined);
  }

  /** `file` is relative to `folder`. */
  runSuite(file: string) {
    return this.#request("the extension-host suite to end", "runSuite", { file }, 5 * PATIENCE_MS);
  }

  close() {
    this.#server.close();
  }
}
