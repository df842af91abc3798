// Lines of input, with a limit on their length, which Node's readline lacks.
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";

const MAX_LINE_BYTES = 16 << 20;

export const TOO_LONG = Symbol("a line over 16 MiB");

/** Passes over blank lines, and trims the rest of spaces, a CR and a BOM. A long line is refused before its end. */
export async function readLines(input: Readable, onLine: (line: string | typeof TOO_LONG) => void): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    if (size > MAX_LINE_BYTES) return;
    size += part.length;
    parts.push(part);
    if (size <= MAX_LINE_BYTES) return;
    parts = [];
    onLine(TOO_LONG);
  };
  const endLine = (): void => {
    const line = Buffer.concat(parts).toString().trim();
    [parts, size] = [[], 0];
    if (line) onLine(line);
  };
  input.on("data", (chunk: Buffer) => {
    let from = 0;
    for (let end; (end = chunk.indexOf(10, from)) >= 0; from = end + 1) {
      add(chunk.subarray(from, end));
      endLine();
    }
    add(chunk.subarray(from));
  });
  await finished(input, { writable: false });
  endLine();
}
