import type { Terminal } from "@xterm/headless";
import { HOW_TO_READ_BINARY, looksBinary } from "./binary";
import type { Excerpt } from "./excerpt";
import type { Mask } from "./mask/mask";
import { byteLength } from "./bytes";
import { Output } from "./output";
import type { StoredOutput, Stream } from "./stored-output";
import { endLine, Screen } from "./screen";
import { StoredCopyLost } from "./stored-stream";

const CLEARED = "the screen was cleared; output with from or grep reads what it showed before";
const BINARY = `it has binary output, which its terminal may garble; ${HOW_TO_READ_BINARY}`;

/** The output of a job on a pseudo-terminal: lines that scrolled off or were cleared, then what the screen shows. */
export class TerminalOutput extends Output {
  /** Undefined once the job has ended. */
  #live?: { terminal: Terminal; screen: Screen };
  #backlog = 0;
  #waiting: { bytes: number; resolve: () => void }[] = [];
  #changed = false;
  /** For the next `takeNew`. */
  readonly #notes = new Set<string>();

  constructor(id: string, stored: StoredOutput, mask: Mask, terminal: Terminal) {
    super(id, stored, mask);
    const screen: Screen = new Screen(terminal, {
      scrolled: (text) => this.#appendText(text),
      clearing: (alternate) => this.#clear(screen, alternate),
    });
    this.#live = { terminal, screen };
  }

  /** Bytes that were written and are not drawn yet. */
  get backlog(): number {
    return this.#backlog;
  }

  override write(stream: Stream, chunk: Uint8Array): void {
    if (!this.#live || stream === "stderr") return super.write(stream, chunk);
    const { length } = chunk;
    const bytes = Buffer.from(chunk);
    // The terminal drops NULs, so what it shows no longer looks binary.
    if (bytes.includes(0) && looksBinary(bytes)) this.#notes.add(BINARY);
    try {
      this.#live.terminal.write(bytes, () => this.#onDrawn(length));
    } catch {
      // The terminal refuses more than 50 MB of backlog. The caller pauses the job long before that.
      return;
    }
    this.written += length;
    this.#backlog += length;
  }

  /** Resolves when all that was written so far is drawn. */
  drawn(): Promise<void> {
    if (this.#backlog === 0) return Promise.resolve();
    return new Promise((resolve) => this.#waiting.push({ bytes: this.written, resolve }));
  }

  resize(columns: number, rows: number): void {
    this.#live?.screen.resize(columns, rows);
    this.#changed = true;
  }

  /** The terminal's answers to queries, such as for the cursor's position. */
  onReply(listener: (data: string) => void): void {
    this.#live?.terminal.onData(listener);
  }

  override end(): void {
    if (this.#live) {
      const { screen, terminal } = this.#live;
      screen.flush();
      this.#appendText(screen.text());
      this.#live = undefined;
      terminal.dispose();
      this.#onDrawn(this.#backlog);
    }
    super.end();
  }

  override takeNew(maxBytes: number): Excerpt {
    this.refresh();
    const notes = [...this.#notes];
    this.#notes.clear();
    const room = maxBytes - byteLength(notes.join(""));
    const result = super.takeNew(Math.max(0, room));
    if (room >= 0) result.notes.push(...notes);
    return result;
  }

  protected override refresh(): void {
    if (!this.#live || !this.#changed) return;
    this.#live.screen.flush();
    this.stored.stdout.screen = Buffer.from(this.#live.screen.text());
    this.#changed = false;
  }

  #onDrawn(bytes: number): void {
    this.#changed = true;
    this.#backlog = Math.max(0, this.#backlog - bytes);
    while (this.#waiting[0] && this.#waiting[0].bytes <= this.written - this.#backlog) this.#waiting.shift()?.resolve();
  }

  #appendText(text: string): void {
    if (!this.#live) return;
    const { stdout } = this.stored;
    stdout.screen = Buffer.alloc(0);
    this.stored.append("stdout", Buffer.from(text));
    this.#changed = true;
  }

  #clear(screen: Screen, alternate: boolean): void {
    if (!this.#live) return;
    const { stdout } = this.stored;
    const [unread] = this.unread;
    const start = stdout.length;
    const text = endLine(screen.normalText());
    this.#changed = true;
    try {
      if (alternate) {
        stdout.screen = Buffer.from(text);
        unread.markUnreadFrom(stdout.size);
      } else {
        this.#appendText(text);
        if (unread.skipScreen(start, stdout.length)) this.#notes.add(CLEARED);
        unread.markUnreadFrom(stdout.length);
      }
    } catch (error) {
      // This runs inside the terminal's parser. The next reply tells of the loss.
      if (!(error instanceof StoredCopyLost)) throw error;
    }
  }
}
