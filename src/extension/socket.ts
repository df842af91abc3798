// The socket that servers reach this window on.
//
// The window listens under a name of its own and links the workspace's fixed name to it. So the newest window gets the
// servers that know only the fixed name, and an older one that closes takes nothing away from it.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, linkSync, lstatSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { isPrivate } from "../protocol/bridge";

const CHECK_MS = 2000;

export class Listener {
  /** Reaches this window, whichever holds the fixed name. */
  readonly ownPath: string;
  #server?: Server;
  #checking?: Promise<void>;
  readonly #timer = setInterval(() => void this.check(), CHECK_MS);

  constructor(
    private readonly fixedPath: string,
    private readonly onSocket: (socket: Socket) => void,
    /** Gets each failure to listen, and nothing once it listens. */
    private readonly onState: (error?: unknown) => void,
  ) {
    this.ownPath = join(dirname(fixedPath), `w${randomBytes(6).toString("hex")}`);
  }

  /** Listens, also anew after the temporary folder was emptied, and takes the fixed name back from a closed window. */
  check(): Promise<void> {
    const mend = async (): Promise<void> => {
      if (!existsSync(this.ownPath)) await this.#listen();
      else if (this.#holdsFixedPath() || (await answers(this.fixedPath))) return;
      const temporary = `${this.ownPath}.link`;
      linkSync(this.ownPath, temporary);
      renameSync(temporary, this.fixedPath);
    };
    return (this.#checking ??= mend()
      .then(() => this.onState(), this.onState)
      .finally(() => (this.#checking = undefined)));
  }

  dispose(): void {
    clearInterval(this.#timer);
    if (this.#holdsFixedPath()) rmSync(this.fixedPath, { force: true });
    this.#server?.close();
  }

  #holdsFixedPath(): boolean {
    const [own, fixed] = [this.ownPath, this.fixedPath].map((path) => lstatSync(path, { throwIfNoEntry: false })?.ino);
    return own !== undefined && own === fixed;
  }

  async #listen(): Promise<void> {
    const folder = dirname(this.fixedPath);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!isPrivate(lstatSync(folder), process.getuid?.())) throw new Error(`${folder} is open to other users`);
    this.#server?.close();
    this.#server = createServer(this.onSocket).listen(this.ownPath);
    await once(this.#server, "listening");
    this.#server.on("error", this.onState);
  }
}

async function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
