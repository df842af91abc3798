// Searches a stream with a regular expression that a model wrote.
import { setImmediate as nextTurn } from "node:timers/promises";
import { findBinary, HOW_TO_READ_BINARY } from "./binary";
import { byteLength, type ByteRange, firstBytes, lastBytes, shorten } from "./bytes";
import { goneNotes, partsFromLine, type Listing } from "./page";
import type { Pattern } from "./pattern";
import type { StreamText } from "./stream-text";

export interface SearchRequest {
  pattern: Pattern;
  context?: number;
  from?: number;
  /** How many matching lines at most. */
  lines?: number;
}

const LINE_BYTES = 600;
/** How long a match may be and still be found where a huge line is searched in pieces. */
const OVERLAP = 4096;
/** For one stream, so that a search of both stays under the 60 s that clients usually allow a call. */
const TIME_LIMIT_MS = 20_000;

/** Lines of a stream, and what to show of those that match, by index. */
interface SearchedLines {
  lines: string[];
  hits: Map<number, string>;
}

/** Matching lines as `grep -n` prints them. The masked text is searched, so a pattern cannot probe for a secret. */
export async function search(source: StreamText, request: SearchRequest, maxBytes: number): Promise<Listing> {
  const { pattern, context = 0, from = 1, lines: most = Infinity } = request;
  const { stream } = source;
  if (request.from !== undefined) await source.countLines();
  const deadline = performance.now() + TIME_LIMIT_MS;
  const found = new MatchList(Math.min(context, 1000), maxBytes);
  const notes = goneNotes(source);
  const [head, tail = head] = source.parts();
  if (findBinary(source, head, tail)) {
    notes.push(`${stream} has binary output, whose text a pattern can miss; ${HOW_TO_READ_BINARY}`);
  }
  const stop = (why: string, line: number): Listing => ({
    lines: found.lines,
    notes: [...notes, `${why}; go on with stream="${stream}" from=${line || -100}, or use a narrower pattern`],
  });

  // The first lines of all parts are taken now, as a job's gap may grow during the search.
  for (const [part, first] of partsFromLine(source, from).map((part) => [part, source.lineAt(part.start)] as const)) {
    let number = first;
    found.forgetContext();
    for (const { lines, hits } of searchLines(source, part, pattern)) {
      for (let index = 0; index < lines.length; index++, number++) {
        const hit = hits.get(index);
        const hadRoom = (hit === undefined || found.count < most) && found.add(number, lines[index] ?? "", hit);
        if (!hadRoom) return stop(`${found.count} matching lines of ${stream} shown, and there is more`, number);
      }
      if (performance.now() > deadline) return stop(`the search of ${stream} ran out of time`, number);
      await nextTurn();
    }
  }
  const count = found.count === 1 ? "1 line" : `${found.count || "no"} lines`;
  notes.push(
    `${count} of ${stream} ${found.count === 1 ? "matches" : "match"}${from === 1 ? "" : ` from line ${from} on`}`,
  );
  return { lines: found.lines, notes };
}

/** The lines of a part, a piece at a time. Of a line longer than a piece, only the end is carried along. */
function* searchLines(source: StreamText, part: ByteRange, pattern: Pattern): Generator<SearchedLines> {
  let carried = "";
  let hit: string | undefined;
  for (const piece of source.pieces(part)) {
    const texts = (carried + piece.text).split("\n");
    const unfinished = piece.end < part.end || texts.at(-1) === "" ? (texts.pop() ?? "") : "";
    // One character is passed over, so that `^` does not match in the middle of a line.
    const skip = carried.length > OVERLAP ? 1 : 0;
    yield pattern.timed((find) => {
      const hits = new Map<number, string>();
      for (let index = 0; index < texts.length; index++) {
        const text = texts[index] ?? "";
        const shown = index === 0 ? (hit ?? around(text, find(text, skip))) : around(text, find(text));
        if (shown !== undefined) hits.set(index, shown);
      }
      if (texts.length > 0) hit = undefined;
      if (unfinished !== "" && hit === undefined) {
        const match = find(unfinished, texts.length === 0 ? skip : 0);
        const comesAgain = match && match.index > unfinished.length - OVERLAP / 2;
        if (match && !comesAgain && match.index + match[0].length < unfinished.length) hit = around(unfinished, match);
      }
      return { lines: texts, hits };
    });
    carried = unfinished.slice(-OVERLAP - 1);
  }
}

function around(line: string, match: RegExpExecArray | null): string | undefined {
  if (!match) return undefined;
  if (byteLength(line) <= LINE_BYTES) return line;
  const before = line.slice(0, match.index);
  const lead = lastBytes(before, LINE_BYTES / 3);
  const rest = line.slice(match.index);
  const shown = firstBytes(rest, LINE_BYTES - byteLength(lead));
  return `${lead.length < before.length ? "…" : ""}${lead}${shown}${shown.length < rest.length ? "…" : ""}`;
}

/** Matching lines with their context, as far as they fit. */
class MatchList {
  readonly lines: string[] = [];
  count = 0;
  #left: number;
  #before: string[] = [];
  #after = 0;
  #last?: number;

  constructor(
    private readonly context: number,
    private readonly maxBytes: number,
  ) {
    this.#left = maxBytes;
  }

  forgetContext(): void {
    this.#before = [];
    this.#after = 0;
  }

  /** False if there is no room for a line that should be shown. */
  add(number: number, text: string, hit: string | undefined): boolean {
    if (hit === undefined) {
      this.#after--;
      if (this.#after >= 0) return this.#show(number, [format(number, "-", text)]);
      if (this.context > 0) this.#before.push(text);
      if (this.#before.length > this.context) this.#before.shift();
      return true;
    }
    const group = this.#before.map((line, index, all) => format(number - all.length + index, "-", line));
    group.push(shorten(`${number || "?"}:${hit}`, this.maxBytes - 1));
    if (this.context > 0 && this.#last !== undefined && number - group.length > this.#last) group.unshift("--");
    // The first match is shown whatever becomes of its context, or going on would never get past it.
    while (this.count === 0 && group.length > 1 && byteLength(group.join("\n")) > this.#left / 2) group.shift();
    const hadRoom = this.#show(number, group);
    if (!hadRoom) return false;
    this.count++;
    this.#before = [];
    this.#after = this.context;
    return true;
  }

  #show(number: number, lines: string[]): boolean {
    this.#left -= byteLength(lines.join("\n")) + 1;
    if (this.#left < 0) return false;
    this.lines.push(...lines);
    this.#last = number;
    return true;
  }
}

function format(number: number, separator: string, text: string): string {
  return `${number || "?"}${separator}${shorten(text, LINE_BYTES)}`;
}
