import type { OutputPart } from "../protocol/bridge";
import type { Stream } from "../shell/execution";
import { ArrivalOrder } from "./arrival-order";
import { firstBytes, MiB } from "./bytes";
import { excerpt, type Excerpt, readPreview } from "./excerpt";
import type { Mask } from "./mask/mask";
import { PROMPT_LINES, TypedAnswers } from "./mask/typed-answers";
import { type ListStream, listStreams, page, type PageRequest } from "./page";
import type { Pattern } from "./pattern";
import { search, type SearchRequest } from "./search";
import type { StoredOutput } from "./stored-output";
import { StoredCopyLost } from "./stored-stream";
import { StreamText } from "./stream-text";
import { UnreadOutput } from "./unread";

/**
 * Output of up to 32 MiB is searched for errors whole. Of more, 1 MiB is searched, and 16 MiB for each whole second that
 * the command ran, so that the search adds only a fraction to the command's time.
 */
const WHOLE_SCAN_BYTES = 32 * MiB;
const SCAN_BYTES = MiB;
const SCAN_BYTES_A_SECOND = 16 * MiB;

type Streams = Record<Stream, StreamText>;

/** The output of one command. It is kept raw, and cleaned and masked when read, so secrets learned later count. */
export class Output {
  /** Bytes that were written and cannot be read yet, since a terminal has not drawn them. */
  backlog = 0;
  /** How many bytes were written so far. */
  bytes = 0;
  readonly #sources: Streams;
  readonly #order: ArrivalOrder;
  readonly #started = performance.now();
  #unread?: [UnreadOutput, UnreadOutput];
  #typed?: TypedAnswers;
  #closed = false;

  constructor(
    readonly id: string,
    protected readonly stored: StoredOutput,
    private readonly mask: Mask,
  ) {
    this.#sources = this.#streams((...stretch) => mask.applyBetween(...stretch, this.#typed));
    this.#order = new ArrivalOrder(this.#sources);
  }

  /** Copies the chunk. It may come after `end`, from a child that was left behind. */
  write(stream: Stream, chunk: Uint8Array): void {
    if (this.#closed || chunk.length === 0) return;
    this.bytes += chunk.length;
    this.stored.append(stream, chunk);
    this.#order.record(stream);
  }

  /** Takes note of keys that are about to be sent to the command, so that an answer which is a secret is masked. */
  noteTyped(keys: string): void {
    const lines = this.#read(() => this.#order.lastLines(PROMPT_LINES, this.#unmasked));
    (this.#typed ??= new TypedAnswers((label, value) => this.mask.learnTyped(label, value))).add(keys, lines);
  }

  /** The command ended, so an unfinished last line is whole. */
  end(): void {
    this.stored.end();
  }

  /** Ends the output and ignores later writes. Only the store calls this. */
  close(): void {
    this.end();
    this.#closed = true;
  }

  /**
   * Both streams, cut to their head, tail and error-like lines so that they and the notes fit `maxBytes`. With
   * `offerRest`, a note on a cut says how to read the rest.
   */
  excerpt(maxBytes: number, { offerRest = true } = {}): Excerpt {
    const stdout = { source: this.#sources.stdout, start: 0 };
    const stderr = { source: this.#sources.stderr, start: 0 };
    return this.#read(() => excerpt(stdout, stderr, maxBytes, this.#scanBytes, offerRest ? this.id : undefined));
  }

  /** The start of one stream. If it is binary or partly gone, a last line in brackets says so. */
  head(stream: Stream, maxBytes: number): { text: string; truncated: boolean } {
    const source = this.#sources[stream];
    const { text: all, whole, notes } = this.#read(() => readPreview({ source, start: 0 }, maxBytes));
    const text = firstBytes(all, maxBytes);
    const truncated = text.length < all.length;
    if (notes.length === 0 || truncated) return { text, truncated };
    const withNotes = [text.trimEnd(), ...notes.map((note) => `[${note}]`)].filter(Boolean).join("\n");
    return { text: firstBytes(withNotes, maxBytes), truncated: !whole };
  }

  /** Like `excerpt`, of what came since this was last called. */
  takeNew(maxBytes: number): Excerpt {
    const [stdout, stderr] = this.unread;
    const result = this.#read(() => excerpt(stdout.selection, stderr.selection, maxBytes, this.#scanBytes, this.id));
    this.#read(() => this.unread.forEach((unread) => unread.markGiven()));
    return result;
  }

  /** Whether what `takeNew` would cover matches. Asking again with the same pattern reads only what came since. */
  hasNew(pattern: Pattern): boolean {
    return this.#read(() => this.unread.some((unread) => unread.matches(pattern)));
  }

  /** The last lines of both streams, in the order that they came. */
  lastLines(count: number): string[] {
    return this.#read(() => this.#order.lastLines(count));
  }

  /** Both streams in the order that they came, a part at a time. `from` is 0, or the `next` of an earlier part. */
  readInOrder(from: number, { unmasked = false } = {}): OutputPart {
    return this.#read(() => this.#order.read(from, this.stored.ended, unmasked ? this.#unmasked : this.#sources));
  }

  page(request: PageRequest & { stream?: Stream }, maxBytes: number): Promise<string> {
    return this.#list(request.stream, maxBytes, (source, room) => page(source, request, room));
  }

  search(request: SearchRequest & { stream?: Stream }, maxBytes: number): Promise<string> {
    return this.#list(request.stream, maxBytes, (source, room) => search(source, request, room));
  }

  protected get unread(): [UnreadOutput, UnreadOutput] {
    return (this.#unread ??= [new UnreadOutput(this.#sources.stdout), new UnreadOutput(this.#sources.stderr)]);
  }

  /** Called before each read, so that a terminal can store what its screen shows now. */
  protected refresh(): void {}

  #streams(applyBetween: (before: string, text: string, after: string, mayGoOn: boolean) => string): Streams {
    const textOf = (stream: Stream): StreamText => new StreamText(stream, this.stored, { applyBetween });
    return { stdout: textOf("stdout"), stderr: textOf("stderr") };
  }

  /** Never for the model, the history or a log. */
  get #unmasked(): Streams {
    return this.#streams((_before, text) => text);
  }

  get #scanBytes(): number {
    if (this.bytes <= WHOLE_SCAN_BYTES) return WHOLE_SCAN_BYTES;
    return SCAN_BYTES + SCAN_BYTES_A_SECOND * Math.floor((performance.now() - this.#started) / 1000);
  }

  /** A read that finds the stored copy lost is done again, on what is left in memory. */
  #read<T>(read: () => T): T {
    this.refresh();
    try {
      return read();
    } catch (error) {
      if (!(error instanceof StoredCopyLost)) throw error;
      return read();
    }
  }

  /** Lists one stream, or both. Like `#read`, it starts again if the stored copy is lost. */
  async #list(only: Stream | undefined, maxBytes: number, list: ListStream): Promise<string> {
    const sources = only ? [this.#sources[only]] : Object.values(this.#sources);
    this.refresh();
    try {
      return await listStreams(sources, maxBytes, list);
    } catch (error) {
      if (!(error instanceof StoredCopyLost)) throw error;
      return listStreams(sources, maxBytes, list);
    }
  }
}
