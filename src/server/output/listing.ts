import { byteLength, firstBytes } from "./measure";
import type { Range, Transcript } from "./transcript";

/** What a page or a search has to say of one stream. Notes are without brackets. */
export interface Listing {
  lines: string[];
  notes: string[];
}

/** Room for the heading and the notes of one stream. */
const FRAME_BYTES = 360;

/** Lists the smaller stream first, so that the larger has the room that it leaves. */
export async function listStreams(
  transcripts: readonly Transcript[],
  maxBytes: number,
  list: (transcript: Transcript, maxBytes: number) => Listing | Promise<Listing>,
): Promise<string> {
  const written = transcripts.filter((transcript) => transcript.size > 0);
  const smallestFirst = written.toSorted((a, b) => a.size - b.size);
  const texts = new Map<Transcript, string>();
  let left = maxBytes;
  for (const [index, transcript] of smallestFirst.entries()) {
    const share = left / (written.length - index);
    const { lines, notes } = await list(transcript, Math.max(share / 2, share - FRAME_BYTES));
    const heading =
      transcript.stream === "stderr" && transcripts.length > 1 && lines.length > 0 ? ["--- stderr ---"] : [];
    const text = [...heading, ...lines, ...notes.map((note) => `[${note}]`)].join("\n");
    texts.set(transcript, text);
    left -= byteLength(text) + 1;
  }
  const nothing = transcripts.length > 1 ? "(no output)" : `(no output on ${transcripts[0]?.stream})`;
  return firstBytes(written.map((transcript) => texts.get(transcript)).join("\n") || nothing, maxBytes);
}

/** The parts of a stream from line `from` on, which counts from the end if negative. */
export function partsFromLine(transcript: Transcript, from: number): Range[] {
  const parts = transcript.parts();
  const last = parts.at(-1) ?? parts[0];
  let line = from;
  if (from < 0) {
    const start = transcript.backLines({ start: last.start, end: Math.max(last.start, last.end - 1) }, -from);
    if (start > last.start || parts.length === 1) return [{ start, end: last.end }];
    line = countOf(transcript) + from + 1;
    if (Number.isNaN(line)) return transcript.partsFrom(last.start);
  }
  return parts
    .map((part) => ({ start: transcript.findLine(part, line), end: part.end }))
    .filter(({ start, end }) => start < end);
}

/** How many lines a stream has; NaN if they were lost uncounted. */
export function countOf(transcript: Transcript): number {
  const { size, spool } = transcript;
  return spool.gap?.end === size ? spool.gap.newlines : transcript.lineAt(size - 1);
}

/** Says which lines are gone and why, if any are. */
export function goneNotes(transcript: Transcript): string[] {
  const [head, tail] = transcript.parts();
  if (!tail) return [];
  const { stream, whyGone } = transcript;
  if (head.end === 0 && tail.start === tail.end) return [`all of ${stream} is gone: ${whyGone}`];
  const [first, next] = [transcript.lineAt(head.end), transcript.lineAt(tail.start)];
  if (Number.isNaN(next)) return [`${stream} is gone from line ${first} to near its end: ${whyGone}`];
  return [
    `${next > first ? `lines ${first}-${next - 1} of ${stream} are` : `part of line ${first} of ${stream} is`} gone: ${whyGone}`,
  ];
}
