// Tells binary output from text, so that a reply describes it and does not show it.
import { isUtf8 } from "node:buffer";
import { type ByteRange, describeSize, KiB, NEWLINE } from "./bytes";
import type { StreamText } from "./stream-text";

const SAMPLE = 8 * KiB;
export const HOW_TO_READ_BINARY = "pipe that through file, xxd or strings, or through iconv if it is UTF-16 or UTF-32";

/** Counts control bytes that do not occur in text. One NUL, as between file names, is text; three in a row are not. */
function countNonText(bytes: Buffer): number {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte >= 0x20) continue;
    if (byte === 0 ? bytes[at + 1] === 0 && bytes[at + 2] === 0 : byte < 7 || (byte > 15 && byte !== 0x1b)) count++;
  }
  return count;
}

/**
 * Signs of UTF-16 and UTF-32, in bytes that are held as Latin-1. NULs alone are none, since `find -print0` and
 * `git log -z` put them between names and beside newlines too.
 */
const WIDE_TEXT = [
  // CRLF. A terminal adds a second CR.
  /\r\0+\r?\n/,
  // A whole line of wide characters with its end: little-endian, and then big-endian.
  /^(?:[^\0\r\n]\0+)+(?:\r?\n|\r)\0/m,
  /^(?:\0+[^\0\r\n])+\0+[\r\n]/m,
  // More wide characters in a row than a list is likely to have names of one letter.
  /(?:[^\0]\0){8}/,
  // UTF-32 in another script than Latin.
  /(?:[^\0]{2}\0\0){3}/,
];
const BYTE_ORDER_MARK = /^(\xff\xfe|(\0\0)?\xfe\xff)/;

function isWideText(bytes: Buffer): boolean {
  if (BYTE_ORDER_MARK.test(bytes.toString("latin1", 0, 4)) && !isPlainText(bytes.subarray(2))) return true;
  if (!bytes.includes(0)) return false;
  const text = bytes.toString("latin1");
  if (WIDE_TEXT.some((sign) => sign.test(text))) return true;
  // In a script such as Chinese only the newlines have a NUL, and much of the rest is not UTF-8.
  return /\n\0|\0\r?\n/.test(text) && bytes.toString().split("\ufffd").length - 1 > bytes.length / 8;
}

function isPlainText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0) && countNonText(bytes) === 0;
}

/** Whether the bytes would be unreadable as UTF-8. It looks only at their start. */
export function looksBinary(all: Buffer): boolean {
  const bytes = all.subarray(0, SAMPLE);
  if (isWideText(bytes)) return true;
  const odd = countNonText(bytes);
  if (odd < 3 || odd < bytes.length / 50) return false;
  // Valid UTF-8 with a control character here and there is text with separators, as from `git log --format=%x1f`.
  return odd > bytes.length / 3 || (bytes.includes(0) && odd > bytes.length / 8) || !isUtf8(bytes);
}

/** If either end of a stream's parts is binary: the range between the lines of text that come before and after. */
export function findBinary({ raw }: StreamText, first: ByteRange, last: ByteRange): ByteRange | undefined {
  const tailStart = Math.max(last.start, last.end - SAMPLE);
  const head = raw.read(first.start, Math.min(first.end, first.start + SAMPLE));
  const tail = tailStart === first.start ? head : raw.read(tailStart, last.end);
  if (!looksBinary(head) && (tail === head || !looksBinary(tail))) return undefined;

  let start = 0;
  const nextLine = (): number => head.indexOf(NEWLINE, start) + 1;
  while (nextLine() > 0 && isPlainText(head.subarray(start, nextLine()))) start = nextLine();
  let end = tail.length;
  while (end > 1) {
    let line = tail.lastIndexOf(NEWLINE, end - 2) + 1;
    if (line === 0) break;
    // The NULs of a little-endian newline belong to the line before.
    while (line < end - 1 && tail[line] === 0) line++;
    if (!isPlainText(tail.subarray(line, end))) break;
    end = line;
  }
  return { start: first.start + start, end: tailStart + end };
}

export function describeBinary({ stream }: StreamText, { start, end }: ByteRange): string {
  return `${describeSize(end - start)} of ${stream} not shown, as it has binary output; ${HOW_TO_READ_BINARY}`;
}
