// The server's side of the relay, through which it listens and connects in the sandbox's network.
import { spawn, type ChildProcess } from "node:child_process";
import { Socket as UdpSocket } from "node:dgram";
import { Server, Socket } from "node:net";
import { join } from "node:path";
import { startFailure } from "../problems";

export interface RelayRequest {
  id: number;
  action: "listen" | "listenForUdp" | "connect";
  host: string;
  port: number;
}

/** A reply that has no `error` comes with a socket. */
export interface RelayReply {
  id: number;
  error?: string;
}

export class Relay {
  readonly #child: ChildProcess;
  readonly #waiting = new Map<number, (result: unknown) => void>();
  #lastId = 0;
  #said = "";
  #ended = false;

  constructor(nsenter: string, holderPid: number, onExit: () => void) {
    const enter = ["-t", `${holderPid}`, "-U", "-n", "--preserve-credentials"];
    this.#child = spawn(nsenter, [...enter, process.execPath, join(__dirname, "sandbox-relay.js")], {
      cwd: "/",
      // In the editor, `execPath` is Electron.
      env: { ELECTRON_RUN_AS_NODE: "1", LC_ALL: "C" },
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    const end = (): void => {
      this.#ended = true;
      for (const settle of this.#waiting.values()) settle(startFailure(this.#said));
      onExit();
    };
    this.#child.on("error", end).on("close", end).unref();
    this.#child.on("message", ({ id, error }: RelayReply, handle) =>
      this.#waiting.get(id)?.(handle ?? new Error(error)),
    );
    this.#child.channel?.unref();
    const stderr = this.#child.stderr as Socket;
    stderr.on("data", (chunk: Buffer) => (this.#said ||= chunk.toString())).unref();
  }

  get alive(): boolean {
    return !this.#ended && this.#child.connected;
  }

  async listen(host: string, port: number): Promise<Server> {
    const server = await this.#request({ action: "listen", host, port });
    if (!(server instanceof Server)) throw server;
    return server.on("error", () => {}).unref();
  }

  async listenForUdp(host: string, port: number): Promise<UdpSocket> {
    const socket = await this.#request({ action: "listenForUdp", host, port });
    if (!(socket instanceof UdpSocket)) throw socket;
    return socket.on("error", () => {}).unref();
  }

  async connect(host: string, port: number): Promise<Socket> {
    const socket = await this.#request({ action: "connect", host, port });
    if (!(socket instanceof Socket)) throw socket;
    return socket;
  }

  close(): void {
    this.#child.kill("SIGKILL");
  }

  /** Resolves to the socket, or to an error. */
  #request(request: Omit<RelayRequest, "id">): Promise<unknown> {
    if (this.#ended) return Promise.resolve(startFailure(this.#said));
    const id = ++this.#lastId;
    // The timer also keeps Node alive while the reply is awaited.
    let timer: NodeJS.Timeout;
    return new Promise((settle) => {
      timer = setTimeout(() => settle(new Error("the sandbox's relay did not answer")), 15_000);
      this.#waiting.set(id, settle);
      this.#child.send({ id, ...request }, () => {});
    }).finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(id);
    });
  }
}
