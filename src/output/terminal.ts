// The output of a job, drawn on a headless terminal and read as text.
import type { IBuffer, IMarker, Terminal } from "@xterm/headless";
import type { Stream } from "../shell/execution";
import { HOW_TO_READ_BINARY, looksBinary } from "./binary";
import { byteLength } from "./bytes";
import type { Excerpt } from "./excerpt";
import type { Mask } from "./mask/mask";
import { Output } from "./output";
import type { StoredOutput } from "./stored-output";
import { StoredCopyLost } from "./stored-stream";

const CLEARED = "the screen was cleared; output with from or grep reads what it showed before";
const BINARY = `it has binary output, which its terminal may garble; ${HOW_TO_READ_BINARY}`;

/** The output of a job on a pseudo-terminal: lines that scrolled off or were cleared, then what the screen shows. */
export class TerminalOutput extends Output {
  /** Undefined once the job has ended. */
  #screen?: Screen;
  #waiting: { bytes: number; resolve: () => void }[] = [];
  #changed = false;
  #isAnswering = true;
  /** For the next `takeNew`. */
  readonly #notes = new Set<string>();

  constructor(id: string, stored: StoredOutput, mask: Mask, terminal: Terminal) {
    super(id, stored, mask);
    this.#screen = new Screen(terminal, {
      scrolled: (text) => this.#appendText(text),
      clearing: (alternate) => this.#beforeClear(alternate),
    });
  }

  override write(stream: Stream, chunk: Uint8Array): void {
    if (!this.#screen || stream === "stderr") return super.write(stream, chunk);
    const { length } = chunk;
    const bytes = Buffer.from(chunk);
    // The terminal drops NULs, so what it shows no longer looks binary.
    if (bytes.includes(0) && looksBinary(bytes)) this.#notes.add(BINARY);
    try {
      this.#screen.terminal.write(bytes, () => this.#onDrawn(length));
    } catch {
      // The terminal refuses more than 50 MB of backlog. The caller pauses the job long before that.
      return;
    }
    this.bytes += length;
    this.backlog += length;
  }

  /** Resolves when all that was written so far is drawn. */
  drawn(): Promise<void> {
    if (this.backlog === 0) return Promise.resolve();
    return new Promise((resolve) => this.#waiting.push({ bytes: this.bytes, resolve }));
  }

  resize(columns: number, rows: number): void {
    this.#screen?.resize(columns, rows);
    this.#changed = true;
  }

  /** The terminal's answers to queries, such as for the cursor's position. */
  onReply(listener: (data: string) => void): void {
    this.#screen?.terminal.onData((data) => this.#isAnswering && listener(data));
  }

  /** Says whether the queries that are written from now on get an answer. It does not affect those in the backlog. */
  setAnswering(isOn: boolean): void {
    this.#screen?.terminal.write(new Uint8Array(), () => (this.#isAnswering = isOn));
  }

  override end(): void {
    const screen = this.#screen;
    if (screen) {
      screen.flush();
      this.#appendText(screen.text());
      this.#screen = undefined;
      screen.terminal.dispose();
      this.#onDrawn(this.backlog);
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
    if (!this.#screen || !this.#changed) return;
    this.#screen.flush();
    this.stored.stdout.screen = Buffer.from(this.#screen.text());
    this.#changed = false;
  }

  #onDrawn(bytes: number): void {
    this.#changed = true;
    this.backlog = Math.max(0, this.backlog - bytes);
    while (this.#waiting[0] && this.#waiting[0].bytes <= this.bytes - this.backlog) this.#waiting.shift()?.resolve();
  }

  #appendText(text: string): void {
    if (!this.#screen) return;
    this.stored.stdout.screen = Buffer.alloc(0);
    this.stored.append("stdout", Buffer.from(text));
    this.#changed = true;
  }

  #beforeClear(alternate: boolean): void {
    if (!this.#screen) return;
    const { stdout } = this.stored;
    const [unread] = this.unread;
    const start = stdout.length;
    const text = endLine(this.#screen.normalText());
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

/** Rows that have scrolled off go to the listener in batches, well before the terminal would forget them. */
const BATCH = 64;
const SCROLLBACK = 2 * BATCH;
const ALTERNATE_SCREEN = [47, 1047, 1049];

interface ScreenListener {
  /** Text that can no longer change. It may end in the middle of a wrapped line. */
  scrolled(text: string): void;
  /** The screen is about to be cleared. The alternate one, of full-screen programs, leaves no history. */
  clearing(alternate: boolean): void;
}

/** A headless terminal as text: what has scrolled off, and what it shows, with wrapped lines joined. */
class Screen {
  /** The last row that the listener was given. The terminal moves this marker as rows scroll. */
  #lastGiven?: IMarker;

  constructor(
    readonly terminal: Terminal,
    private readonly listener: ScreenListener,
  ) {
    terminal.options.scrollback = SCROLLBACK;
    // Otherwise a narrower window cuts off the line that the cursor is on.
    terminal.options.reflowCursorLine = true;
    terminal.onScroll(() => {
      if (this.#normal.baseY - this.#firstRow >= BATCH) this.flush();
    });

    // Each handler returns false, so that the terminal goes on to do what was asked.
    const { parser } = terminal;
    parser.registerCsiHandler({ final: "J" }, ([mode = 0]) => {
      const { cursorX, cursorY } = terminal.buffer.active;
      this.flush();
      if (mode === 2 || (mode === 0 && cursorX === 0 && cursorY === 0)) listener.clearing(this.#alternate);
      return false;
    });
    parser.registerEscHandler({ final: "c" }, () => {
      this.flush();
      listener.clearing(false);
      this.#lastGiven?.dispose();
      return false;
    });
    parser.registerCsiHandler({ prefix: "?", final: "h" }, (modes) => {
      if (ALTERNATE_SCREEN.some((mode) => modes.includes(mode))) {
        this.flush();
        listener.clearing(true);
      }
      return false;
    });
  }

  /** Gives the listener the rows that have scrolled off. */
  flush(): void {
    const { baseY, cursorY } = this.#normal;
    if (baseY <= this.#firstRow || this.#alternate) return;
    const text = rowsOf(this.#normal, this.#firstRow, baseY);
    this.#lastGiven?.dispose();
    this.#lastGiven = this.terminal.registerMarker(-cursorY - 1);
    this.listener.scrolled(text);
  }

  /** The text that the listener has not been given, without a full-screen program's screen. */
  normalText(): string {
    return textOf(this.#normal, this.#firstRow);
  }

  text(): string {
    const normal = this.normalText();
    return this.#alternate ? endLine(normal) + textOf(this.terminal.buffer.active, 0) : normal;
  }

  resize(columns: number, rows: number): void {
    const { options } = this.terminal;
    this.flush();
    // Rows that the listener has must not come back into view, and those that reflowing pushes out must not be lost.
    options.scrollback = 0;
    options.scrollback = this.terminal.rows * this.terminal.cols;
    this.terminal.resize(columns, rows);
    this.flush();
    options.scrollback = Math.max(SCROLLBACK, this.#normal.baseY - this.#firstRow + BATCH);
  }

  /** Not kept in a field, since resetting the terminal replaces the buffer. */
  get #normal(): IBuffer {
    return this.terminal.buffer.normal;
  }

  get #firstRow(): number {
    return this.#lastGiven && !this.#lastGiven.isDisposed ? this.#lastGiven.line + 1 : 0;
  }

  get #alternate(): boolean {
    return this.terminal.buffer.active.type === "alternate";
  }
}

function endLine(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

function rowsOf(buffer: IBuffer, start: number, end: number): string {
  let text = "";
  for (let row = start, line = buffer.getLine(row); row < end; row++) {
    const next = row + 1 < buffer.length ? buffer.getLine(row + 1) : undefined;
    text += `${line?.translateToString(true) ?? ""}${next?.isWrapped ? "" : "\n"}`;
    line = next;
  }
  return text;
}

/** The rows from `start` to the last one with text, whose line is unfinished unless the cursor is below it. */
function textOf(buffer: IBuffer, start: number): string {
  let end = buffer.length;
  while (end > start && !buffer.getLine(end - 1)?.translateToString(true)) end--;
  const text = rowsOf(buffer, start, end);
  return buffer.baseY + buffer.cursorY < end ? text.replace(/\n$/, "") : text;
}
