import type { Terminal } from "@xterm/headless";
import type { Excerpt } from "./excerpt";
import type { Mask } from "./mask/mask";
import { byteLength } from "./measure";
import { Output } from "./output";
import type { Recording } from "./recording";
import { endLine, Screen } from "./screen";
import { CopyLost } from "./spool";
import type { Stream } from "./transcript";

/** The output of a job on a pseudo-terminal: lines that scrolled off or were cleared, then what the screen shows. */
export class TerminalOutput extends Output {
  /** Until the job ends. */
  #live?: { terminal: Terminal; screen: Screen };
  #backlog = 0;
  #waiting: { bytes: number; resolve: () => void }[] = [];
  #changed = false;
  #missedScreen = false;

  constructor(id: string, recording: Recording, mask: Mask, terminal: Terminal) {
    super(id, recording, mask);
    const screen: Screen = new Screen(terminal, {
      scrolled: (text) => this.#keep(text),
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
    try {
      this.#live.terminal.write(Buffer.from(chunk), () => this.#drew(length));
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
      this.#keep(screen.text());
      this.#live = undefined;
      terminal.dispose();
      this.#drew(this.#backlog);
    }
    super.end();
  }

  override takeNew(maxBytes: number): Excerpt {
    this.refresh();
    if (!this.#missedScreen) return super.takeNew(maxBytes);
    this.#missedScreen = false;
    const note = "the screen was cleared; output with from or grep reads what it showed before";
    const result = super.takeNew(Math.max(0, maxBytes - byteLength(note)));
    if (maxBytes >= byteLength(note)) result.notes.push(note);
    return result;
  }

  protected override refresh(): void {
    if (!this.#live || !this.#changed) return;
    this.#live.screen.flush();
    this.recording.stdout.draft = Buffer.from(this.#live.screen.text());
    this.#changed = false;
  }

  #drew(bytes: number): void {
    this.#changed = true;
    this.#backlog = Math.max(0, this.#backlog - bytes);
    while (this.#waiting[0] && this.#waiting[0].bytes <= this.written - this.#backlog) this.#waiting.shift()?.resolve();
  }

  #keep(text: string): void {
    if (!this.#live) return;
    const { stdout } = this.recording;
    stdout.draft = Buffer.alloc(0);
    this.recording.append(stdout, Buffer.from(text));
    this.#changed = true;
  }

  #clear(screen: Screen, alternate: boolean): void {
    if (!this.#live) return;
    const { stdout } = this.recording;
    const [news] = this.news;
    const start = stdout.length;
    const text = endLine(screen.normalText());
    this.#changed = true;
    try {
      if (alternate) {
        stdout.draft = Buffer.from(text);
        news.renew(stdout.size);
      } else {
        this.#keep(text);
        if (news.skipScreen(start, stdout.length)) this.#missedScreen = true;
        news.renew(stdout.length);
      }
    } catch (error) {
      // This runs inside the terminal's parser. The next reply tells of the loss.
      if (!(error instanceof CopyLost)) throw error;
    }
  }
}
