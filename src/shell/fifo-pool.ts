// The FIFOs that carry a command's output. Node's own pipes will not do: they are sockets, on which `>/dev/stderr`
// fails. Each command has FIFOs of its own, so that a child left behind `&` cannot write into the next reply.
import { execFile } from "node:child_process";
import { closeSync, constants, existsSync, openSync } from "node:fs";
import { promisify } from "node:util";
import { attempt } from "../files/errors";
import { systemEnvironment } from "../files/programs";
import type { OutputSink } from "./execution";
import { readerOf, type FifoReader } from "./fifo-reader";
import type { TempFolder } from "./temp-folder";

/** On macOS a sandboxed command can replace a FIFO, so no link is followed. */
const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_WRONLY } = constants;
const MADE_AT_ONCE = 8;
const KEPT_IDLE = 16;
/** How long a reply waits for a writer that is still open when the command ends, as in `tee >(sort)`. */
const LINGER_MS = 60;
/** This many reads empty a full FIFO. More data can come only from a writer that is still running. */
const DRAIN_READS = 32;

class Fifo {
  readonly reader: FifoReader;
  /** The server's own writing end. While it is open there is no EOF, however the command opens and closes its ends. */
  writer: number;

  constructor(
    readonly path: string,
    buffer: Buffer,
    private readonly tempFolder: TempFolder,
  ) {
    const readingEnd = openSync(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    try {
      this.writer = openSync(path, O_WRONLY | O_NOFOLLOW);
    } catch (error) {
      closeSync(readingEnd);
      throw error;
    }
    this.reader = readerOf(readingEnd, buffer);
  }

  /**
   * Reads what the command has written. Returns whether the FIFO can serve another command. If not, it is still read
   * until its last writer closes it, since that writer would otherwise die of SIGPIPE.
   */
  release(): boolean {
    closeSync(this.writer);
    let size = this.reader.readNow();
    for (let reads = 1; size !== "end" && size > 0 && reads < DRAIN_READS; reads++) size = this.reader.readNow();
    // The command may have removed the FIFO.
    const writer = size === "end" ? attempt(() => openSync(this.path, O_WRONLY | O_NOFOLLOW)) : undefined;
    if (writer === undefined) {
      this.tempFolder.remove(this.path);
      return false;
    }
    this.writer = writer;
    this.reader.stop();
    return true;
  }

  /** Gives the writers that outlived `release` a moment to finish. */
  drain(): Promise<void> {
    return new Promise((done) => {
      const timer = setTimeout(done, LINGER_MS);
      void this.reader.closed.then(() => (clearTimeout(timer), done()));
    });
  }

  close(): void {
    closeSync(this.writer);
    this.reader.close();
    this.tempFolder.remove(this.path);
  }
}

/** The two FIFOs of one command. */
export interface OutputPipes {
  stdout: { path: string; writer: number };
  stderr: { path: string; writer: number };
  /** Call it once, when the command has ended. Resolves to whether another process still had a FIFO open. */
  finish(): Promise<boolean>;
  /** After `finish`: waits a moment for the last output of those other processes. */
  drain(): Promise<void>;
  /** Sends later output to another sink. */
  sendTo(sink: OutputSink): void;
  /** Says that stdout is about to get output, so that it is read with no delay. */
  expectOutput(): void;
}

export class FifoPool {
  /** One buffer serves all FIFOs, since a sink is done with a chunk when its `write` returns. */
  readonly #buffer = Buffer.allocUnsafeSlow(1 << 16);
  readonly #idle: Fifo[] = [];
  readonly #unopened: string[] = [];
  #making?: Promise<void>;
  #closed = false;

  constructor(private readonly tempFolder: TempFolder) {}

  /** Makes the first FIFOs ahead of the first command. If that fails, the command tries again and reports why. */
  prepare(): void {
    this.#makeMore().catch(() => {});
  }

  async open(firstSink: OutputSink): Promise<OutputPipes> {
    const stdout = await this.#take();
    const stderr = await this.#take().catch((error: unknown) => {
      stdout.close();
      throw error;
    });
    let sink = firstSink;
    stdout.reader.start((chunk) => sink.write("stdout", chunk));
    stderr.reader.start((chunk) => sink.write("stderr", chunk));

    const stillOpen: Fifo[] = [];
    const drain = async (): Promise<void> => void (await Promise.all(stillOpen.map((fifo) => fifo.drain())));
    const finish = async (): Promise<boolean> => {
      for (const fifo of [stderr, stdout]) {
        if (!fifo.release()) stillOpen.push(fifo);
        else if (this.#closed || this.#idle.length >= KEPT_IDLE) fifo.close();
        else this.#idle.push(fifo);
      }
      await drain();
      return stillOpen.length > 0;
    };
    const expectOutput = (): void => stdout.reader.expectData();
    return { stdout, stderr, finish, drain, expectOutput, sendTo: (next) => void (sink = next) };
  }

  close(): void {
    this.#closed = true;
    for (const fifo of this.#idle.splice(0)) fifo.close();
  }

  /** Checks that a FIFO still exists, since the temporary folder may have been emptied. */
  async #take(): Promise<Fifo> {
    for (;;) {
      const fifo = this.#idle.pop();
      if (fifo && existsSync(fifo.path)) return fifo;
      fifo?.close();
      if (fifo) continue;
      const path = this.#unopened.pop();
      if (!path) await this.#makeMore();
      else if (existsSync(path)) return new Fifo(path, this.#buffer, this.tempFolder);
    }
  }

  /** Callers that run out at the same time share one `mkfifo`. */
  #makeMore(): Promise<void> {
    return (this.#making ??= this.#runMkfifo().finally(() => (this.#making = undefined)));
  }

  async #runMkfifo(): Promise<void> {
    const paths = Array.from({ length: MADE_AT_ONCE }, () => this.tempFolder.newPath());
    await promisify(execFile)("mkfifo", ["-m", "600", ...paths], { cwd: "/", env: systemEnvironment() });
    this.#unopened.push(...paths);
  }
}
