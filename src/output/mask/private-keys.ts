import type { Span } from "./span";

const BEGIN_OR_END = /-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
/** Line ends as a file has them, and as a JSON string has them. */
const LINE_END = /\n|(?:\\r)?\\n/g;
const HEADER = /(?:Proc-Type|DEK-Info|Version|Comment): /;
const BASE64 = /[A-Za-z0-9+/=]/;
const FULL_LINE = 32;

type Offsets = [start: number, end: number];

/**
 * The bodies of private keys. Either the BEGIN or the END line is enough, since `head` and `tail` show just one. Only lines that look
 * like a body count, so a program that mentions those lines stays whole.
 */
export function findPrivateKeys(text: string): Span[] {
  if (!text.includes("PRIVATE KEY")) return [];
  const markers = [...text.matchAll(BEGIN_OR_END)].map((match) => ({
    begins: match[1] === "BEGIN",
    start: match.index,
    end: match.index + match[0].length,
  }));
  const bodies = markers.flatMap(({ begins, start, end }, index) => {
    const [previous, next] = [markers[index - 1], markers[index + 1]];
    if (begins) return bodyAfter(text, linesOf(text, end, next?.start ?? text.length), next?.begins === false);
    return bodyBefore(text, linesOf(text, previous?.end ?? 0, start));
  });
  return bodies.map(([start, end]) => ({ start, end, label: "private key" }));
}

function linesOf(text: string, start: number, end: number): Offsets[] {
  const lines: Offsets[] = [];
  let from = start;
  for (const match of text.slice(start, end).matchAll(LINE_END)) {
    lines.push([from, start + match.index]);
    from = start + match.index + match[0].length;
  }
  lines.push([from, end]);
  return lines;
}

function bodyAfter(text: string, lines: Offsets[], closed: boolean): Offsets[] {
  const body: Offsets[] = [];
  for (const [index, range] of lines.entries()) {
    const line = text.slice(...range);
    const run = lastRun(text, range);
    const length = run[1] - run[0];
    // `echo $KEY` puts all of a key on one line, with spaces.
    const joined = index === 0 && /^[A-Za-z0-9+/= ]*$/.test(line) && line.length >= FULL_LINE;
    const bare = length > 0 && index > 0 && length === line.trim().length;
    const unfinished = length > 0 && index > 0 && range[1] === text.length && !line.trim().includes(" ");
    if (closed && index > 0 && index === lines.length - 1 && !bare) break;
    if (joined) body.push(range);
    else if (length >= FULL_LINE || bare || unfinished) body.push(run);
    else if (index > 0 && length > 0 && !HEADER.test(line)) break;
  }
  return body;
}

/** A body's last line may be short, and in a PGP key a short checksum follows it. */
function bodyBefore(text: string, lines: Offsets[]): Offsets[] {
  const runs = lines.slice(0, -1).map((line) => lastRun(text, line));
  const isFull = ([start, end]: Offsets): boolean => end - start >= FULL_LINE;
  const lastFull = runs.findLastIndex(isFull);
  if (lastFull < Math.max(0, runs.length - 3)) return [];
  const first = runs.findLastIndex((run, index) => index < lastFull && !isFull(run)) + 1;
  return runs.slice(first).filter(([start, end]) => end > start);
}

/** The base64 that ends a line, past the quotes of source code. What grep or a diff put before it is left out. */
function lastRun(text: string, [from, to]: Offsets): Offsets {
  let end = to;
  while (end > from && /[\s"',;\\]/.test(text[end - 1] ?? "")) end--;
  let start = end;
  while (start > from && BASE64.test(text[start - 1] ?? "")) start--;
  return [start, end];
}
