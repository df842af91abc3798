import type { IBuffer, IMarker, Terminal } from "@xterm/headless";

/** Rows that have scrolled off go to the listener in batches, well before the terminal would forget them. */
const BATCH = 64;
const SCROLLBACK = 2 * BATCH;
const ALTERNATE_SCREEN = [47, 1047, 1049];

export interface ScreenListener {
  /** Text that can no longer change. It may end in the middle of a wrapped line. */
  scrolled(text: string): void;
  /** The screen is about to be cleared. The alternate one, of full-screen programs, leaves no history. */
  clearing(alternate: boolean): void;
}

/** A headless terminal as text: what has scrolled off, and what it shows, with wrapped lines joined. */
export class Screen {
  readonly #terminal: Terminal;
  readonly #listener: ScreenListener;
  /** The last row that the listener was given. The terminal moves this marker as rows scroll. */
  #lastGiven?: IMarker;

  constructor(terminal: Terminal, listener: ScreenListener) {
    this.#terminal = terminal;
    this.#listener = listener;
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
    this.#lastGiven = this.#terminal.registerMarker(-cursorY - 1);
    this.#listener.scrolled(text);
  }

  /** The text that the listener has not been given, without a full-screen program's screen. */
  normalText(): string {
    return textOf(this.#normal, this.#firstRow);
  }

  text(): string {
    const normal = this.normalText();
    return this.#alternate ? endLine(normal) + textOf(this.#terminal.buffer.active, 0) : normal;
  }

  resize(columns: number, rows: number): void {
    const { options } = this.#terminal;
    this.flush();
    // Rows that the listener has must not come back into view, and those that reflowing pushes out must not be lost.
    options.scrollback = 0;
    options.scrollback = this.#terminal.rows * this.#terminal.cols;
    this.#terminal.resize(columns, rows);
    this.flush();
    options.scrollback = Math.max(SCROLLBACK, this.#normal.baseY - this.#firstRow + BATCH);
  }

  /** Not kept in a field, since resetting the terminal replaces the buffer. */
  get #normal(): IBuffer {
    return this.#terminal.buffer.normal;
  }

  get #firstRow(): number {
    return this.#lastGiven && !this.#lastGiven.isDisposed ? this.#lastGiven.line + 1 : 0;
  }

  get #alternate(): boolean {
    return this.#terminal.buffer.active.type === "alternate";
  }
}

export function endLine(text: string): string {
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
