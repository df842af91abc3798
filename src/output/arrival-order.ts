// Both streams of a command together, in the order that they came.
import type { OutputPart } from "../protocol/bridge";
import type { Stream } from "../shell/execution";
import { KiB, lastBytes, NEWLINE, shorten } from "./bytes";
import { goneNotes } from "./page";
import type { StreamText } from "./stream-text";

const LINE_BYTES = 500;
const MAX_RUNS = 4096;
const MAX_POSITIONS = 64;
/** For one call of `read`. Each run also counts as `RUN_COST`, since it is masked with the text around it. */
const READ_BYTES = 256 * KiB;
const RUN_COST = 2 * KiB;

/** Consecutive writes to one stream. They reach from the end of that stream's previous run to `end`. */
interface Run {
  stream: Stream;
  end: number;
}

type StreamOffsets = Record<Stream, number>;

export class ArrivalOrder {
  #runs: Run[] = [];
  /** The positions that were last given out. Each is the sum of an offset in stdout and one in stderr. */
  #positions?: Map<number, StreamOffsets>;

  constructor(private readonly sources: Record<Stream, StreamText>) {}

  /** Called after each write to a stream. */
  record(stream: Stream): void {
    const end = this.sources[stream].raw.length;
    const last = this.#runs.at(-1);
    if (last?.stream === stream) last.end = end;
    else this.#runs.push({ stream, end });
    // To bound memory, the older half loses every other pair of runs. Their bytes then count to the next pair.
    if (this.#runs.length > MAX_RUNS) this.#runs = this.#runs.filter((_, at) => at >= MAX_RUNS / 2 || at % 4 >= 2);
  }

  lastLines(count: number, streams = this.sources): string[] {
    if (count <= 0) return [];
    const runOf = (stream: Stream, offset: number): number => {
      const index = this.#runs.findIndex((run) => run.stream === stream && offset < run.end);
      return index < 0 ? this.#runs.length : index;
    };
    return Object.values(streams)
      .flatMap((source) =>
        lastLinesOf(source, count).map(({ text, end }) => ({ text, run: runOf(source.stream, end) })),
      )
      .sort((a, b) => a.run - b.run)
      .slice(-count)
      .map(({ text }) => text);
  }

  /**
   * Reads whole lines from `position` on, which is 0 or an earlier `next`. A line has its place where its last byte came.
   * `next` stays the same while there is no more `text`.
   */
  read(position: number, commandEnded: boolean, streams = this.sources): OutputPart {
    const known = position === 0 ? { stdout: 0, stderr: 0 } : this.#positions?.get(position);
    if (!known) throw new Error(`The output has no position ${position}. Read it again from 0.`);
    const at = { ...known };
    const sources = Object.values(streams);
    let text = "";
    let left = READ_BYTES;
    // A terminal's lines belong to no run, so each stream's end is added.
    for (const { stream, end } of [...this.#runs, ...sources.map(({ stream, raw }) => ({ stream, end: raw.length }))]) {
      if (end <= at[stream]) continue;
      const source = streams[stream];
      const part = readLines(source, at[stream], end, left, commandEnded);
      left -= part.end - at[stream] + (part.text ? RUN_COST : 0);
      at[stream] = part.end;
      const endsInsideLine = commandEnded && part.end === source.size && /[^\n]$/.test(part.text.slice(-1));
      const otherFollows = sources.some((other) => at[other.stream] < other.size);
      text += endsInsideLine && otherFollows ? `${part.text}\n` : part.text;
      if (part.more || left <= 0) return { text, pending: "", next: this.#rememberPosition(at), ended: false };
    }
    const rests = sources.map((source) => source.render(at[source.stream], source.size));
    const pending = rests.filter(Boolean).join("\n");
    return { text, pending, next: this.#rememberPosition(at), ended: commandEnded };
  }

  #rememberPosition(offsets: StreamOffsets): number {
    const positions = (this.#positions ??= new Map<number, StreamOffsets>());
    const position = offsets.stdout + offsets.stderr;
    positions.delete(position);
    positions.set(position, offsets);
    for (const oldest of positions.keys()) if (positions.size > MAX_POSITIONS) positions.delete(oldest);
    return position;
  }
}

/** The whole lines from `start` to `end`, or a note if they are gone. `more` says that it stopped early. */
function readLines(
  source: StreamText,
  start: number,
  end: number,
  maxBytes: number,
  commandEnded: boolean,
): { text: string; end: number; more: boolean } {
  const [part] = source.partsFrom(start);
  if (part?.start !== start) {
    return { text: `[${goneNotes(source).join()}]\n`, end: part?.start ?? source.size, more: true };
  }
  // At least 8 KiB, so that a read makes progress even inside a very long line.
  const limit = Math.min(end, part.end, start + Math.max(maxBytes, 8 * KiB));
  const cannotGrow = limit === part.end && (commandEnded || source.parts().at(-1)?.end !== part.end);
  const stop = cannotGrow ? limit : source.startOfLastLines({ start, end: limit }, 1);
  return { text: source.render(start, stop), end: stop, more: limit < end };
}

/** A stream's last lines, each with the offset of its last byte. */
function lastLinesOf(source: StreamText, count: number): { text: string; end: number }[] {
  const part = source.parts().at(-1);
  if (!part || part.start >= part.end) return [];
  const reach = part.end - Math.min(128 * KiB, 8 * KiB + count * LINE_BYTES);
  const floor = reach > part.start ? source.boundary(reach) : part.start;
  const start = source.backLines({ start: floor, end: part.end }, count + 1);
  const bytes = source.raw.read(start, part.end);
  const texts = source.render(start, part.end).split("\n");
  if (texts.at(-1) === "") texts.pop();
  let at = -1;
  return texts.map((text, index) => {
    at = bytes.indexOf(NEWLINE, at + 1);
    const startIsMissing = index === 0 && start === floor && start > 0 && text.length > LINE_BYTES;
    return {
      text: startIsMissing ? `…${lastBytes(text, LINE_BYTES - 3)}` : shorten(text, LINE_BYTES),
      end: at < 0 ? part.end - 1 : start + at,
    };
  });
}
