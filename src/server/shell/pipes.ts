// FIFOs that carry a command's output. Node's own pipes are sockets, on which `>/dev/stderr` fails, and a pair for each
// command keeps a child left behind `&` out of the next reply.
import { execFile } from "node:child_process";
import { closeSync, constants, existsSync, openSync, readSync } from "node:fs";
import { Socket } from "node:net";
import { promisify } from "node:util";
import type { Sink } from "./execution";
import { systemEnvironment, type Scratch } from "./scratch";

const BATCH = 8;
const KEPT_IDLE = 16;
/** How long a writer that is still open when the command ends may hold its reply, as `tee >(sort)` needs to. */
const LINGER_MS = 60;
/** A FIFO holds less than this many reads. More come only from a writer that is still going. */
const DRAIN_READS = 32;

class Fifo {
  onData?: (chunk: Uint8Array) => void;
  /** While we hold a writing end there is no EOF, however the command opens and closes its own. */
  writer: number;
  readonly #reader: number;
  readonly #socket: Socket;

  constructor(
    readonly path: string,
    private readonly buffer: Buffer,
    private readonly scratch: Scratch,
  ) {
    this.#reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.writer = openSync(path, constants.O_WRONLY);
    const callback = (size: number): void => this.onData?.(buffer.subarray(0, size));
    const options = { fd: this.#reader, writable: false, onread: { buffer, callback } };
    this.#socket = new Socket(options);
    this.#socket.on("error", () => {}).resume();
    this.#socket.unref();
  }

  /** Takes in what was written. Resolves to whether no writer is left, so that it can serve another command. */
  async finish(): Promise<boolean> {
    closeSync(this.writer);
    try {
      for (let reads = 0; reads < DRAIN_READS; reads++) {
        const size = readSync(this.#reader, this.buffer);
        if (size > 0) {
          this.onData?.(this.buffer.subarray(0, size));
          continue;
        }
        this.writer = openSync(this.path, constants.O_WRONLY);
        this.onData = undefined;
        return true;
      }
    } catch {
      // EAGAIN: a writer is still open. Or the command removed the FIFO.
    }
    // It is read to its end all the same, or that writer would die of SIGPIPE.
    this.scratch.remove(this.path);
    await new Promise<void>((done) => {
      const timer = setTimeout(done, LINGER_MS);
      this.#socket.on("close", () => (clearTimeout(timer), done()));
    });
    return false;
  }

  close(): void {
    closeSync(this.writer);
    this.#socket.destroy();
    this.scratch.remove(this.path);
  }
}

export interface Pair {
  stdout: { path: string; writer: number };
  stderr: { path: string; writer: number };
  /** Called once, when the command has ended. */
  finish(): Promise<void>;
}

export class Pipes {
  /** One buffer serves all, since a sink is done with a chunk when it returns. */
  readonly #buffer = Buffer.allocUnsafeSlow(1 << 16);
  readonly #idle: Fifo[] = [];
  readonly #unopened: string[] = [];
  #making?: Promise<void>;
  #closed = false;

  constructor(private readonly scratch: Scratch) {}

  /** Makes the first batch while the client is still greeting us. If that fails, so will the first command, and say why. */
  prepare(): void {
    this.#more().catch(() => {});
  }

  async open(sink: Sink): Promise<Pair> {
    const [stdout, stderr] = [await this.#take(), await this.#take()];
    stdout.onData = (chunk) => sink.write("stdout", chunk);
    stderr.onData = (chunk) => sink.write("stderr", chunk);
    const finish = async (fifo: Fifo): Promise<void> => {
      if (!(await fifo.finish())) return;
      if (this.#closed || this.#idle.length >= KEPT_IDLE) fifo.close();
      else this.#idle.push(fifo);
    };
    return { stdout, stderr, finish: async () => void (await Promise.all([finish(stderr), finish(stdout)])) };
  }

  close(): void {
    this.#closed = true;
    for (const fifo of this.#idle.splice(0)) fifo.close();
  }

  /** The temporary folder may have been emptied since a FIFO was made. */
  async #take(): Promise<Fifo> {
    for (;;) {
      const fifo = this.#idle.pop();
      if (fifo && existsSync(fifo.path)) return fifo;
      fifo?.close();
      if (fifo) continue;
      const path = this.#unopened.pop();
      if (!path) await this.#more();
      else if (existsSync(path)) return new Fifo(path, this.#buffer, this.scratch);
    }
  }

  #more(): Promise<void> {
    return (this.#making ??= this.#make().finally(() => (this.#making = undefined)));
  }

  async #make(): Promise<void> {
    const paths = Array.from({ length: BATCH }, () => this.scratch.newPath());
    await promisify(execFile)("mkfifo", ["-m", "600", ...paths], { cwd: "/", env: systemEnvironment() });
    this.#unopened.push(...paths);
  }
}
