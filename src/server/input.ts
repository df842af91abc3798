// Reads the server's own input, and splits input into lines.
import { constants, fstatSync, openSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { MAX_DELAY_MS } from "../settings/table";
import { readerOf } from "../shell/fifo-reader";
import { USES_LINUX_FEATURES } from "../shell/processes";

/** On macOS an anonymous pipe, which kqueue handles well, is on no device. */
function isNamedFifo(descriptor: number): boolean {
  const stats = fstatSync(descriptor);
  return stats.isFIFO() && stats.dev !== 0;
}

/** Where the input is a named FIFO on macOS, Node would miss a long message and the end of the input. */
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

const MAX_LINE_BYTES = 16 << 20;
/** How much is kept of each end of a line that is too long. */
const END_BYTES = 1024;

/** The first and last bytes of a line that is too long. */
export interface TooLongLine {
  first: string;
  last: string;
}

/** Unlike Node's readline, it limits a line's length. It skips blank lines, and trims spaces, a CR and a BOM from others. */
export async function readLines(
  input: Readable,
  onLine: (line: string | TooLongLine) => void,
  maxBytes = MAX_LINE_BYTES,
): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;
  let first = "";
  const add = (part: Buffer): void => {
    size += part.length;
    parts.push(part);
    if (size <= maxBytes) return;
    const kept = Buffer.concat(parts);
    first ||= kept.toString("utf8", 0, END_BYTES);
    parts = [kept.subarray(-END_BYTES)];
  };
  const endLine = (): void => {
    const line = Buffer.concat(parts).toString().trim();
    if (size > maxBytes) onLine({ first: first.trim(), last: line });
    else if (line) onLine(line);
    [parts, size, first] = [[], 0, ""];
  };
  input.on("data", (chunk: Buffer) => {
    let from = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, from)) {
      add(chunk.subarray(from, end));
      endLine();
      from = end + 1;
    }
    add(chunk.subarray(from));
  });
  await finished(input, { writable: false });
  endLine();
}
