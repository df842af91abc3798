import { KiB } from "./bytes";
import { OMITTED, type Selection } from "./excerpt";
import type { Pattern } from "./pattern";
import type { StreamText } from "./stream-text";

/** How far back in the previous piece a match may start. */
const OVERLAP = 4 * KiB;

/** The part of one stream that the model has not been given yet. */
export class UnreadOutput {
  /** Everything before this offset was given, and cannot change. */
  #start = 0;
  /** The lines from `#start` on as they were given: an unfinished line, or a terminal's screen. */
  #given: string[] = [];
  /** For each pattern, the offset up to which it is known not to match. */
  #searched = new WeakMap<Pattern, number>();

  constructor(private readonly source: StreamText) {}

  get selection(): Selection {
    const given = this.#given;
    const edit = given.length > 0 ? (text: string): string => withoutGiven(text, given) : undefined;
    return { source: this.source, start: this.#start, edit };
  }

  markGiven(): void {
    const { source } = this;
    const start = this.#startOfLastLines(1);
    const text = source.render(start, source.size);
    this.#restart(start, text === "" ? [] : text.split("\n"));
  }

  matches(pattern: Pattern): boolean {
    const { source, start, edit } = this.selection;
    const searched = this.#searched.get(pattern) ?? start;
    // The lines that were given are recognised by their number from `start`, so a search near it must begin there.
    const from = edit && searched < start + 64 * KiB ? start : searched;
    for (const part of source.partsFrom(from)) {
      let carried = "";
      for (const piece of source.pieces(part)) {
        const added = edit && piece.start === start ? edit(piece.text).replaceAll(`${OMITTED}\n`, "") : piece.text;
        const text = carried + added.replace(OMITTED, "");
        const skip = carried.length === OVERLAP ? 1 : 0;
        if (text !== "" && pattern.timed((find) => find(text, skip))) return true;
        carried = text.slice(-OVERLAP);
      }
    }
    this.#searched.set(pattern, this.#startOfLastLines(8));
    return false;
  }

  /** Treats everything from `offset` on as unread, even lines that are the same as those given before. */
  markUnreadFrom(offset: number): void {
    const { source } = this;
    if (this.#given.length === 0 || offset - this.#start > 64 * KiB) return;
    const before = source.partsFrom(this.#start)[0]?.start === this.#start && source.render(this.#start, offset);
    this.#restart(this.#start, before ? this.#given.slice(0, before.split("\n").length - 1) : []);
  }

  /** Marks a cleared screen as given, unless unread text comes before it. Returns whether it skipped unread text. */
  skipScreen(start: number, end: number): boolean {
    const { source, edit } = this.selection;
    if (start - this.#start > 64 * KiB || source.partsFrom(this.#start)[0]?.start !== this.#start) return false;
    const hasUnread = (until: number): boolean => {
      const text = source.render(this.#start, until);
      return /[^\s\x01]/.test(edit ? edit(text) : text);
    };
    if (hasUnread(start)) return false;
    const missed = hasUnread(end);
    this.#restart(end, []);
    return missed;
  }

  #restart(start: number, given: string[]): void {
    this.#start = start;
    this.#given = given;
    this.#searched = new WeakMap();
  }

  /** The start of the last `lines` lines before the screen. */
  #startOfLastLines(lines: number): number {
    const { source } = this;
    const start = Math.max(this.#start, source.parts().at(-1)?.start ?? 0);
    return source.startOfLastLines({ start, end: source.raw.length }, lines);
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
