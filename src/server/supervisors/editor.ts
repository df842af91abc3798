// The editor's window, over its socket. With no window nothing runs, and the next command connects again.
import { once } from "node:events";
import { lstatSync } from "node:fs";
import { connect } from "node:net";
import { dirname } from "node:path";
import type { CancellationTokenSource, MessageConnection } from "vscode-jsonrpc/node";
import { isPrivate, Notes, Order } from "../../protocol/bridge";
import { codeOf, messageOf } from "../../protocol/errors";
import { Answer, type Event, type Question } from "../../protocol/events";
import { Settings } from "../../protocol/settings";
import type { Call } from "../call";
import { Unsupervised, type Subordinate, type Supervisor } from "./supervisor";

/** A window that is stuck must not make a call hang. Only a question may wait for longer. */
const PATIENCE_MS = 20_000;
const RETRY_MS = 1000;

interface Link {
  connection: MessageConnection;
  inode: number;
  newWithdrawal(): CancellationTokenSource;
  close(): void;
}

export class Editor implements Supervisor {
  readonly listens = true;
  readonly watches = true;
  subordinate?: Subordinate;
  #link?: Link;
  #connecting?: Promise<Link>;
  /** Jobs should show in a reloaded window without waiting for a command. */
  readonly #retry = setInterval(() => {
    if (this.subordinate?.live().length) this.#connected().catch(() => {});
  }, RETRY_MS).unref();

  constructor(
    private readonly socket: string,
    private readonly script?: string,
  ) {}

  async settings(): Promise<Settings> {
    try {
      const { connection } = await this.#connected();
      return Settings.parse(await patiently(connection.sendRequest("settings", { script: this.script })));
    } catch (error) {
      const cause = ["ENOENT", "ECONNREFUSED"].includes(codeOf(error) ?? "") ? "" : ` (${messageOf(error)})`;
      throw new Unsupervised(
        `no VS Code window with Bash MCP answers for this workspace${cause}. Ask the user to open it, then try again`,
      );
    }
  }

  async ask(question: Question, { signal, progress }: Call): Promise<Answer> {
    progress?.("Waiting for approval in Bash MCP");
    const withdrawal = this.#link?.newWithdrawal();
    const withdraw = (): void => withdrawal?.cancel();
    signal.addEventListener("abort", withdraw);
    try {
      const answer = Answer.parse(await this.#link?.connection.sendRequest("ask", question, withdrawal?.token));
      // Or the heartbeat would go on saying that it waits.
      progress?.(answer.decision === "run" ? "Running" : "Not approved");
      return answer;
    } catch {
      return { decision: "unanswered", why: "the VS Code window closed before the user answered" };
    } finally {
      signal.removeEventListener("abort", withdraw);
    }
  }

  async report(event: Event): Promise<string[]> {
    try {
      const connection = this.#link?.connection;
      if (event.type === "output" || event.type === "decided") await connection?.sendNotification("report", event);
      else if (connection) return Notes.parse(await patiently(connection.sendRequest("report", event)));
    } catch {
      // The window has gone. A command that it approved runs to its end all the same.
    }
    return [];
  }

  problem(text: string): void {
    this.#notify("problem", { text });
  }

  close(): void {
    clearInterval(this.#retry);
    this.#link?.close();
  }

  #notify(method: string, params: object): void {
    this.#link?.connection.sendNotification(method, params).catch(() => {});
  }

  /** A new window takes over the socket's name, while the extension host of the old one may linger. */
  async #connected(): Promise<Link> {
    const inode = lstatSync(this.socket, { throwIfNoEntry: false })?.ino;
    if (this.#link && (inode === undefined || inode === this.#link.inode)) return this.#link;
    return (this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined)));
  }

  async #connect(): Promise<Link> {
    const folder = dirname(this.socket);
    if (!isPrivate(lstatSync(folder), process.getuid?.())) throw new Error(`${folder} is open to other users`);
    const inode = lstatSync(this.socket).ino;
    const rpc = await import("vscode-jsonrpc/node");
    const socket = connect(this.socket);
    await once(socket, "connect");

    const connection = rpc.createMessageConnection(
      new rpc.SocketMessageReader(socket),
      new rpc.SocketMessageWriter(socket),
    );
    const close = (): void => {
      if (this.#link === link) this.#link = undefined;
      connection.dispose();
      socket.end();
    };
    const link = { connection, inode, close, newWithdrawal: () => new rpc.CancellationTokenSource() };
    this.#link?.close();
    this.#link = link;
    socket.on("error", close);
    connection.onClose(close);
    connection.onRequest("order", (params: unknown) => {
      const order = Order.parse(params);
      return this.subordinate?.obey(order, (data) => this.#notify("terminal", { id: order.id, data }));
    });
    connection.listen();
    for (const command of this.subordinate?.live() ?? []) this.#notify("resume", command);
    return link;
  }
}

function patiently<T>(request: Promise<T>): Promise<T> {
  return new Promise((done, fail) => {
    const timer = setTimeout(() => fail(new Error(`it was silent for ${PATIENCE_MS / 1000} s`)), PATIENCE_MS);
    void request.then(done, fail).finally(() => clearTimeout(timer));
  });
}
