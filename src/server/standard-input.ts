// The server's own input. Where that is a named FIFO on macOS, Node would miss a long message and the end of the input.
import { constants, fstatSync, openSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { MAX_DELAY_MS } from "../protocol/settings";
import { readerOf } from "../shell/fifo-reader";
import { USES_LINUX_FEATURES } from "../shell/platform";

/** On macOS an anonymous pipe, which kqueue handles well, is on no device. */
function isNamedFifo(descriptor: number): boolean {
  const stats = fstatSync(descriptor);
  return stats.isFIFO() && stats.dev !== 0;
}

export function openStandardInput(): Readable {
  // Asking Node for it makes the descriptor non-blocking, and on macOS also the copy that is opened below.
  const { stdin } = process;
  if (USES_LINUX_FEATURES || !isNamedFifo(0)) return stdin;
  const input = new PassThrough();
  const reader = readerOf(openSync("/dev/fd/0", constants.O_RDONLY | constants.O_NONBLOCK), Buffer.alloc(1 << 16));
  reader.start((chunk) => input.write(Buffer.from(chunk)));
  const keepNodeAlive = setInterval(() => {}, MAX_DELAY_MS);
  void reader.closed.then(() => {
    clearInterval(keepNodeAlive);
    input.end();
  });
  return input;
}
