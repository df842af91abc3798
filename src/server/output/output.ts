import { writeFile } from "node:fs/promises";
import { type Excerpt, excerpt, open, type Passage } from "./excerpt";
import { Latest } from "./latest";
import { goneNotes, listStreams } from "./listing";
import type { Mask } from "./mask/mask";
import { firstBytes, MiB } from "./measure";
import { News } from "./news";
import { page, type PageRequest } from "./page";
import type { Pattern } from "./pattern";
import type { Recording } from "./recording";
import { search, type SearchRequest } from "./search";
import { CopyLost } from "./spool";
import { type Stream, Transcript } from "./transcript";

/**
 * A log of any usual size is searched for errors whole. Of a flood, the search covers a little, and more for each whole
 * second that the command ran, so that it adds only a fraction to the time.
 */
const WHOLE_SCAN_BYTES = 32 * MiB;
const SCAN_BYTES = MiB;
const SCAN_BYTES_A_SECOND = 64 * MiB;

/** The output of one command. It is kept raw, and cleaned and masked when read, so secrets learned later count. */
export class Output {
  readonly id: string;
  protected readonly recording: Recording;
  protected written = 0;
  readonly #transcripts: [Transcript, Transcript];
  readonly #latest = new Latest();
  readonly #started = performance.now();
  #news?: [News, News];
  #closed = false;

  constructor(id: string, recording: Recording, mask: Mask) {
    this.id = id;
    this.recording = recording;
    this.#transcripts = [new Transcript("stdout", recording, mask), new Transcript("stderr", recording, mask)];
  }

  /** All that was written so far. */
  get bytes(): number {
    return this.written;
  }

  /** Copies the chunk. It may come after `end`, from a child that was left behind. */
  write(stream: Stream, chunk: Uint8Array): void {
    if (this.#closed || chunk.length === 0) return;
    this.written += chunk.length;
    this.#latest.note(stream, this.recording[stream].length);
    this.recording.append(this.recording[stream], chunk);
  }

  /** The command ended, so an unfinished last line is whole. */
  end(): void {
    this.recording.end();
  }

  /** For the store: takes no more writes. */
  close(): void {
    this.end();
    this.#closed = true;
  }

  /** All of it, as head, tail and the error-like lines between. The three parts together fit `maxBytes`. */
  excerpt(maxBytes: number): Excerpt {
    const [stdout, stderr] = this.#transcripts;
    const passages: [Passage, Passage] = [
      { transcript: stdout, start: 0 },
      { transcript: stderr, start: 0 },
    ];
    return this.#read(() => excerpt(this.id, passages, maxBytes, this.#scanBytes));
  }

  /** The start of one stream. If it is binary or partly gone, a last line in brackets says so. */
  head(stream: Stream, maxBytes: number): { text: string; truncated: boolean } {
    const transcript = this.#transcripts[stream === "stdout" ? 0 : 1];
    const { text: all, whole, notes } = this.#read(() => open({ transcript, start: 0 }, maxBytes));
    const text = firstBytes(all, maxBytes);
    const truncated = text.length < all.length;
    if (notes.length === 0 || truncated) return { text, truncated };
    const told = [text.trimEnd(), ...notes.map((note) => `[${note}]`)].filter(Boolean).join("\n");
    return { text: firstBytes(told, maxBytes), truncated: !whole };
  }

  /** Like `excerpt`, of what came since this was last called. */
  takeNew(maxBytes: number): Excerpt {
    const [stdout, stderr] = this.news;
    const result = this.#read(() => excerpt(this.id, [stdout.passage, stderr.passage], maxBytes, this.#scanBytes));
    this.#read(() => this.news.forEach((news) => news.markGiven()));
    return result;
  }

  /** Whether what `takeNew` would cover matches. Asking again with the same pattern reads only what came since. */
  hasNew(pattern: Pattern): boolean {
    return this.#read(() => this.news.some((news) => news.matches(pattern)));
  }

  /** The last lines of both streams, in the order that they came. */
  lastLines(count: number): string[] {
    return this.#read(() => this.#latest.lines(this.#transcripts, count));
  }

  page(request: PageRequest & { stream?: Stream }, maxBytes: number): Promise<string> {
    return this.#readSlowly(() =>
      listStreams(this.#select(request.stream), maxBytes, async (transcript, room) => {
        await transcript.countLines();
        return page(transcript, request, room);
      }),
    );
  }

  search(request: SearchRequest & { stream?: Stream }, maxBytes: number): Promise<string> {
    return this.#readSlowly(() =>
      listStreams(this.#select(request.stream), maxBytes, async (transcript, room) => {
        if (request.from !== undefined) await transcript.countLines();
        return search(transcript, request, room);
      }),
    );
  }

  saveAs(file: string): Promise<void> {
    return this.#readSlowly(() => writeFile(file, this.#everything(), { mode: 0o600 }));
  }

  protected get news(): [News, News] {
    return (this.#news ??= [new News(this.#transcripts[0]), new News(this.#transcripts[1])]);
  }

  /** Called before each read. */
  protected refresh(): void {}

  get #scanBytes(): number {
    if (this.written <= WHOLE_SCAN_BYTES) return WHOLE_SCAN_BYTES;
    return SCAN_BYTES + SCAN_BYTES_A_SECOND * Math.floor((performance.now() - this.#started) / 1000);
  }

  #select(stream: Stream | undefined): Transcript[] {
    return this.#transcripts.filter((transcript) => !stream || transcript.stream === stream);
  }

  *#everything(): Generator<string> {
    let last = "\n";
    const lineOf = (text: string): string => `${last.endsWith("\n") ? "" : "\n"}${text}\n`;
    for (const transcript of this.#transcripts) {
      if (transcript.stream === "stderr" && transcript.size > 0) yield (last = lineOf("--- stderr ---"));
      for (const [index, part] of transcript.parts().entries()) {
        if (index > 0) yield (last = lineOf(`[${goneNotes(transcript).join()}]`));
        for (const { text } of transcript.pieces(part)) if (text !== "") yield (last = text);
      }
    }
  }

  /** A read that finds the stored copy lost is done again, on what is left in memory. */
  #read<T>(read: () => T): T {
    this.refresh();
    try {
      return read();
    } catch (error) {
      if (!(error instanceof CopyLost)) throw error;
      return read();
    }
  }

  async #readSlowly<T>(read: () => Promise<T>): Promise<T> {
    this.refresh();
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof CopyLost)) throw error;
      return read();
    }
  }
}
