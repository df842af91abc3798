import { OMITTED, type Passage } from "./excerpt";
import { KiB } from "./measure";
import type { Pattern } from "./pattern";
import type { Transcript } from "./transcript";

/** How much of an unfinished line is remembered, and how far back a match may start when more has come. */
const OVERLAP = 4 * KiB;

/** What a job's reader has not been given yet of one stream. */
export class News {
  readonly #transcript: Transcript;
  /** All before this was given, and cannot change. */
  #start = 0;
  /** The lines from there on as they were given: an unfinished line, or a terminal's screen. */
  #given: string[] = [];
  /** How far each pattern is known not to match. */
  #searched = new WeakMap<Pattern, number>();

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  get passage(): Passage {
    const given = this.#given;
    const edit = given.length > 0 ? (text: string): string => withoutGiven(text, given) : undefined;
    return { transcript: this.#transcript, start: this.#start, edit };
  }

  markGiven(): void {
    const transcript = this.#transcript;
    const start = this.#lineStart(1);
    const text = transcript.render(start, transcript.size);
    this.#restart(start, text === "" ? [] : text.split("\n"));
  }

  matches(pattern: Pattern): boolean {
    const { transcript, start, edit } = this.passage;
    const searched = this.#searched.get(pattern) ?? start;
    // Lines that were given can be told only by counting from the start.
    const from = edit && searched < start + 64 * KiB ? start : searched;
    for (const part of transcript.partsFrom(from)) {
      let carried = "";
      for (const piece of transcript.pieces(part)) {
        const added = edit && piece.start === start ? edit(piece.text).replaceAll(`${OMITTED}\n`, "") : piece.text;
        const text = carried + added.replace(OMITTED, "");
        const skip = carried.length === OVERLAP ? 1 : 0;
        if (text !== "" && pattern.timed((find) => find(text, skip))) return true;
        carried = text.slice(-OVERLAP);
      }
    }
    this.#searched.set(pattern, this.#lineStart(8));
    return false;
  }

  /** Makes all from `offset` on new, whatever was given in its place. */
  renew(offset: number): void {
    const transcript = this.#transcript;
    if (this.#given.length === 0 || offset - this.#start > 64 * KiB) return;
    const before =
      transcript.partsFrom(this.#start)[0]?.start === this.#start && transcript.render(this.#start, offset);
    this.#restart(this.#start, before ? this.#given.slice(0, before.split("\n").length - 1) : []);
  }

  /** Passes over a cleared screen, unless news came before it. Tells whether any of the screen was never given. */
  skipScreen(start: number, end: number): boolean {
    const { transcript, edit } = this.passage;
    if (start - this.#start > 64 * KiB || transcript.partsFrom(this.#start)[0]?.start !== this.#start) return false;
    const hasNews = (until: number): boolean => {
      const text = transcript.render(this.#start, until);
      return /[^\s\x01]/.test(edit ? edit(text) : text);
    };
    if (hasNews(start)) return false;
    const missed = hasNews(end);
    this.#restart(end, []);
    return missed;
  }

  #restart(start: number, given: string[]): void {
    this.#start = start;
    this.#given = given;
    this.#searched = new WeakMap();
  }

  /** The start of the last `lines` lines of what cannot change, or a place in a line that is too long. */
  #lineStart(lines: number): number {
    const transcript = this.#transcript;
    const end = transcript.spool.length;
    const floor = Math.max(this.#start, transcript.parts().at(-1)?.start ?? 0);
    const start = end - OVERLAP > floor ? transcript.boundary(end - OVERLAP) : floor;
    return transcript.backLines({ start, end }, lines);
  }
}

/** Leaves out lines that are as they were given, and the given start of a line that has only grown. */
function withoutGiven(text: string, given: string[]): string {
  const lines = text.split("\n");
  for (const [index, old] of given.entries()) {
    const line = lines[index];
    if (line === undefined || (old === "" && index === given.length - 1)) break;
    if (line === old) lines[index] = OMITTED;
    else if (index === given.length - 1 && line.startsWith(old)) lines[index] = line.slice(old.length);
  }
  return lines.join("\n");
}
