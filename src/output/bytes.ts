// Sizes and ranges in bytes, and text that is cut to a size in bytes.
export const KiB = 1024;
export const MiB = 1024 * KiB;
export const NEWLINE = 0x0a;

/** Offsets in a stream's raw bytes. */
export interface ByteRange {
  start: number;
  end: number;
}

/** What lies between `start` and `end` of each range. Empty ones are left out. */
export function clip(ranges: ByteRange[], start: number, end: number): ByteRange[] {
  return ranges
    .map((range) => ({ start: Math.max(range.start, start), end: Math.min(range.end, end) }))
    .filter((range) => range.start < range.end);
}

export const byteLength = (text: string): number => Buffer.byteLength(text);
export const continuesCharacter = (byte: number | undefined): boolean => ((byte ?? 0) & 0xc0) === 0x80;

/** The longest start of `text` that fits, cut between characters. */
export function firstBytes(text: string, maxBytes: number): string {
  if (byteLength(text) <= maxBytes) return text;
  const bytes = Buffer.from(text);
  let end = Math.max(0, Math.floor(maxBytes));
  while (continuesCharacter(bytes[end])) end--;
  return bytes.toString("utf8", 0, end);
}

/** The longest end of `text` that fits, cut between characters. */
export function lastBytes(text: string, maxBytes: number): string {
  if (byteLength(text) <= maxBytes) return text;
  const bytes = Buffer.from(text);
  let start = Math.ceil(bytes.length - maxBytes);
  while (continuesCharacter(bytes[start])) start++;
  return bytes.toString("utf8", start);
}

/** The start of `text`, and an ellipsis if that is not all. */
export function shorten(text: string, maxBytes: number): string {
  return byteLength(text) <= maxBytes ? text : `${firstBytes(text, maxBytes - 3)}…`;
}

export function describeSize(bytes: number): string {
  if (bytes < 10 * KiB) return `${bytes} bytes`;
  return bytes < MiB ? `${Math.round(bytes / KiB)} KiB` : `${Number((bytes / MiB).toFixed(1))} MiB`;
}

/** Counts four bytes at a step. A call of `indexOf` for each line is up to 20 times slower where lines are short. */
export function countNewlines(bytes: Uint8Array): number {
  const lead = -bytes.byteOffset & 3;
  const wordCount = Math.max(0, bytes.length - lead) >> 2;
  const oneByOne = (some: Uint8Array): number => some.reduce((count, byte) => count + Number(byte === NEWLINE), 0);
  if (wordCount === 0) return oneByOne(bytes);
  const words = new Int32Array(bytes.buffer, bytes.byteOffset + lead, wordCount);
  return oneByOne(bytes.subarray(0, lead)) + countInWords(words) + oneByOne(bytes.subarray(lead + 4 * wordCount));
}

function countInWords(words: Int32Array): number {
  let others = 0;
  for (let at = 0; at < words.length;) {
    // Each byte of `lanes` counts the bytes in its place that are not newlines. Their sum must fit one byte.
    let lanes = 0;
    for (const end = Math.min(words.length, at + 63); at < end; at++) {
      const word = (words[at] as number) ^ 0x0a0a0a0a;
      lanes = (lanes + (((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101)) | 0;
    }
    others += Math.imul(lanes, 0x01010101) >>> 24;
  }
  return 4 * words.length - others;
}
