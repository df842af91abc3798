// Two ways to read a FIFO as data arrives. Linux says when there is some. macOS does not, reliably: it tells kqueue of a
// write only once that write has returned, which one of over 8 KiB does not do until it is read, and it never tells of
// the last writer's close. So there the FIFO is polled.
import { closeSync, readSync } from "node:fs";
import { Socket } from "node:net";
import { codeOf } from "../files/errors";
import { USES_LINUX_FEATURES } from "./processes";

/** The pause between two polls is a tenth of the time for which the FIFO has been silent, up to this. */
const MAX_PAUSE_MS = 250;
/**
 * What a FIFO holds on macOS. A timer fires once a millisecond at most, so a writer that is faster than this much in a
 * millisecond is read with no pause.
 */
const FIFO_BYTES = 8192;
/** How long the server's other work waits for that. */
const MAX_BUSY_MS = 5;

/** Owns a FIFO's non-blocking reading end. It never keeps Node alive. */
export abstract class FifoReader {
  /** The chunk's memory is reused after the call. */
  protected onData?: (chunk: Uint8Array) => void;
  #isClosed = false;
  #onClosed?: () => void;
  /** Resolves when the reader has closed, as it does by itself once all is read and no writer is left. */
  readonly closed = new Promise<void>((done) => (this.#onClosed = done));

  constructor(
    protected readonly descriptor: number,
    protected readonly buffer: Buffer,
  ) {}

  start(onData: (chunk: Uint8Array) => void): void {
    this.onData = onData;
  }

  /** Says that data is about to come, however long the FIFO has been silent. */
  expectData(): void {}

  /** For a FIFO that waits for its next command. */
  stop(): void {
    this.onData = undefined;
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.stop();
    this.closeDescriptor();
    this.#onClosed?.();
  }

  protected abstract closeDescriptor(): void;

  /** Reads once, and returns how many bytes it has passed on. "end" means that there are none, and no writer is left. */
  readNow(): number | "end" {
    // The descriptor's number may stand for another file by now.
    if (this.#isClosed) return "end";
    let size: number;
    try {
      size = readSync(this.descriptor, this.buffer);
    } catch (error) {
      return codeOf(error) === "EAGAIN" ? 0 : "end";
    }
    if (size === 0) return "end";
    this.onData?.(this.buffer.subarray(0, size));
    return size;
  }
}

class EventReader extends FifoReader {
  readonly #socket: Socket;

  constructor(descriptor: number, buffer: Buffer) {
    super(descriptor, buffer);
    const callback = (size: number): void => this.onData?.(buffer.subarray(0, size));
    const options = { fd: descriptor, writable: false, onread: { buffer, callback } };
    this.#socket = new Socket(options);
    for (const event of ["end", "error"]) this.#socket.on(event, () => this.close());
    this.#socket.resume().unref();
  }

  protected closeDescriptor(): void {
    this.#socket.destroy();
  }
}

class PollingReader extends FifoReader {
  #timer?: NodeJS.Timeout;
  #lastDataAt = 0;

  override start(onData: (chunk: Uint8Array) => void): void {
    super.start(onData);
    this.expectData();
  }

  override expectData(): void {
    if (!this.onData) return;
    this.#lastDataAt = performance.now();
    this.#pollLater();
  }

  override stop(): void {
    super.stop();
    clearTimeout(this.#timer);
  }

  protected closeDescriptor(): void {
    closeSync(this.descriptor);
  }

  #pollLater(): void {
    const pause = Math.min(Math.ceil((performance.now() - this.#lastDataAt) / 10), MAX_PAUSE_MS);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#poll(), pause).unref();
  }

  #poll(): void {
    const began = performance.now();
    let bytes = 0;
    do {
      const size = this.readNow();
      if (size === "end") return this.close();
      bytes += size;
    } while (performance.now() - began < Math.min(bytes / FIFO_BYTES, MAX_BUSY_MS));
    if (bytes > 0) this.#lastDataAt = performance.now();
    this.#pollLater();
  }
}

export function readerOf(descriptor: number, buffer: Buffer): FifoReader {
  return new (USES_LINUX_FEATURES ? EventReader : PollingReader)(descriptor, buffer);
}
