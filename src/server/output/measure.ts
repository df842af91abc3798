export const KiB = 1024;
export const MiB = 1024 * KiB;
export const NEWLINE = 0x0a;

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

/** `text` for one line of a reply: its start, and an ellipsis if that is not all. */
export function shorten(text: string, maxBytes: number): string {
  return byteLength(text) <= maxBytes ? text : `${firstBytes(text, maxBytes - 3)}…`;
}

export function describeSize(bytes: number): string {
  if (bytes < 10 * KiB) return `${bytes} bytes`;
  return bytes < MiB ? `${Math.round(bytes / KiB)} KiB` : `${Number((bytes / MiB).toFixed(1))} MiB`;
}

/** Counts four bytes at a step, which beats a call of `indexOf` for each line unless lines are long. */
export function countNewlines(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const length = bytes.length;
  let count = 0;
  let at = 0;
  for (; at + 4 <= length; at += 4) {
    const word = view.getInt32(at, true) ^ 0x0a0a0a0a;
    const zeroBytes = ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word | 0x7f7f7f7f);
    count += Math.imul(zeroBytes >>> 7, 0x01010101) >>> 24;
  }
  for (; at < length; at++) if (bytes[at] === NEWLINE) count++;
  return count;
}
