// The socket that servers reach this window on.
//
// A workspace's servers are started with a fixed path, but two windows can have one workspace open. So each window
// listens at a path of its own, and makes the fixed path a hard link to it. The newest window then gets the servers that
// know only the fixed path, and an older window can close without removing the newer one's socket.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, linkSync, lstatSync, renameSync, rmSync } from "node:fs";
import { connect, createServer, type NetConnectOpts, type Server, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { makePrivateFolder } from "../files/own-folders";

const CONNECT_MS = 1000;

export class Listener {
  /** Always reaches this window, whichever window holds the fixed path. */
  readonly ownPath: string;
  #server?: Server;
  #checking?: Promise<void>;
  #isDisposed = false;

  constructor(
    private readonly fixedPath: string,
    private readonly onSocket: (socket: Socket) => void,
    /** Called after each check: with the error if the window cannot listen, and else with nothing. */
    private readonly onState: (error?: unknown) => void,
  ) {
    this.ownPath = join(dirname(fixedPath), `w${randomBytes(6).toString("hex")}`);
  }

  /** Listens, if it has not begun to or its socket was removed. Takes the fixed path over if no window listens there. */
  check(): Promise<void> {
    const repair = async (): Promise<void> => {
      if (this.#isDisposed) return;
      if (!existsSync(this.ownPath)) await this.#listen();
      else if (this.#holdsFixedPath() || (await isListening({ path: this.fixedPath }))) return;
      if (this.#isDisposed) return;
      const temporary = `${this.ownPath}.link`;
      linkSync(this.ownPath, temporary);
      renameSync(temporary, this.fixedPath);
    };
    return (this.#checking ??= repair()
      .then(() => this.onState(), this.onState)
      .finally(() => (this.#checking = undefined)));
  }

  dispose(): void {
    this.#isDisposed = true;
    if (this.#holdsFixedPath()) rmSync(this.fixedPath, { force: true });
    this.#server?.close();
  }

  #holdsFixedPath(): boolean {
    const [own, fixed] = [this.ownPath, this.fixedPath].map((path) => lstatSync(path, { throwIfNoEntry: false })?.ino);
    return own !== undefined && own === fixed;
  }

  async #listen(): Promise<void> {
    makePrivateFolder(dirname(this.fixedPath));
    this.#server?.close();
    this.#server = createServer(this.onSocket).listen(this.ownPath);
    await once(this.#server, "listening");
    this.#server.on("error", this.onState);
  }
}

export async function isListening(address: NetConnectOpts): Promise<boolean> {
  const socket = connect(address);
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
