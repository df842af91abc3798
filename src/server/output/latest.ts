import { KiB, lastBytes, NEWLINE, shorten } from "./measure";
import type { Stream, Transcript } from "./transcript";

const LINE_BYTES = 500;
const MAX_TURNS = 256;

/** Knows in which order the two streams were last written, and so the last lines of both together. */
export class Latest {
  /** Each change of stream, with that stream's size before it. */
  readonly #turns: { stream: Stream; start: number }[] = [];

  note(stream: Stream, start: number): void {
    if (this.#turns.at(-1)?.stream === stream) return;
    if (this.#turns.push({ stream, start }) > 2 * MAX_TURNS) this.#turns.splice(0, MAX_TURNS);
  }

  lines(transcripts: readonly Transcript[], count: number): string[] {
    if (count <= 0) return [];
    const lines = transcripts.flatMap((transcript) =>
      lastOf(transcript, count).map(({ text, end }) => ({
        text,
        turn: this.#turns.findLastIndex(({ stream, start }) => stream === transcript.stream && start <= end),
      })),
    );
    return lines
      .sort((a, b) => a.turn - b.turn)
      .slice(-count)
      .map(({ text }) => text);
  }
}

/** A stream's last lines, each with the offset of its last byte. */
function lastOf(transcript: Transcript, count: number): { text: string; end: number }[] {
  const part = transcript.parts().at(-1);
  if (!part || part.start >= part.end) return [];
  const reach = part.end - Math.min(128 * KiB, 8 * KiB + count * LINE_BYTES);
  const floor = reach > part.start ? transcript.boundary(reach) : part.start;
  const start = transcript.backLines({ start: floor, end: part.end }, count + 1);
  const bytes = transcript.spool.read(start, part.end);
  const texts = transcript.render(start, part.end).split("\n");
  if (texts.at(-1) === "") texts.pop();
  let at = -1;
  return texts.map((text, index) => {
    at = bytes.indexOf(NEWLINE, at + 1);
    const headless = index === 0 && start === floor && start > 0 && text.length > LINE_BYTES;
    return {
      text: headless ? `…${lastBytes(text, LINE_BYTES - 3)}` : shorten(text, LINE_BYTES),
      end: at < 0 ? part.end - 1 : start + at,
    };
  });
}
