// A command's whole output, copied from its server while the command runs. "Open output" shows it.
import { setTimeout as sleep } from "node:timers/promises";
import type { OutputPart } from "../protocol/bridge";
import { Emitter } from "./emitter";
import type { History } from "./history";
import type { Servers } from "./servers";

const POLL_MS = 400;
/** An editor reads the whole text again at each change, so a large one changes less often. */
const BYTES_PER_MS_OF_PAUSE = 20_000;
/** A command may print faster than we copy, and that must not keep the text from being shown. */
const LONGEST_PASS_MS = 2000;
/** A server needs up to 3 s to find a window that has reloaded, or the one that is left when another closes. */
const RETURN_MS = 4000;
const SERVER_GONE = "[The server that held the whole output has ended.]\n";

export class OutputCopy {
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.event;
  /** Resolves, to whether more may come, when the output so far has been copied. */
  readonly ready: Promise<boolean>;
  /** The text that will not change. `#pending` follows it, and then `#note`. */
  #final: Buffer[] = [];
  #pending = "";
  #note = "";
  /** Where the server's next part begins. */
  #next = 0;
  /** Since when no server has had the output. */
  #missingSince?: number;
  #isDisposed = false;

  constructor(
    private readonly commandId: string,
    private readonly servers: Servers,
    private readonly history: History,
  ) {
    this.#missingSince = servers.startedAt;
    this.ready = this.#start();
  }

  get bytes(): Buffer {
    return Buffer.concat([...this.#final, Buffer.from(this.#pending + this.#note)]);
  }

  get size(): number {
    return this.#final.reduce((sum, { length }) => sum + length, Buffer.byteLength(this.#pending + this.#note));
  }

  dispose(): void {
    this.#isDisposed = true;
  }

  async #start(): Promise<boolean> {
    let isComplete = await this.#copyNewOutput();
    while (this.#missingSince !== undefined && !this.#note && !this.#isDisposed) {
      await sleep(POLL_MS);
      isComplete = await this.#copyNewOutput();
    }
    if (!isComplete) void this.#follow();
    return !isComplete && !this.#note;
  }

  /** It goes on while the server seems gone, since one that was only suspended or cut off may come back. */
  async #follow(): Promise<void> {
    do await sleep(this.#note ? RETURN_MS : POLL_MS + this.size / BYTES_PER_MS_OF_PAUSE, undefined, { ref: false });
    while (!this.#isDisposed && !(await this.#copyNewOutput()));
  }

  /** Resolves to whether the copy is complete. */
  async #copyNewOutput(): Promise<boolean> {
    const state = (): string => JSON.stringify([this.#next, this.#pending, this.#note]);
    const [before, deadline] = [state(), Date.now() + LONGEST_PASS_MS];
    let part: OutputPart | undefined;
    do part = await this.#copyPart();
    while (part?.text && !part.ended && Date.now() < deadline);
    if (state() !== before) this.#changed.fire();
    return !!part?.ended;
  }

  async #copyPart(): Promise<OutputPart | undefined> {
    const read = (from: number): Promise<OutputPart | undefined> =>
      this.servers.readOutput({ id: this.commandId, from });
    let part = await read(this.#next);
    if (!part && this.#next > 0) {
      // A server remembers only the latest positions that it gave out, and others read from it too.
      part = await read(0);
      if (part) this.#final = [];
    }
    if (!part) {
      this.#missingSince ??= Date.now();
      if (Date.now() - this.#missingSince >= RETURN_MS) this.#note = this.#noteWithoutServer();
      return undefined;
    }
    if (part.text) this.#final.push(Buffer.from(part.text));
    [this.#next, this.#pending, this.#note, this.#missingSince] = [part.next, part.pending, "", undefined];
    return part;
  }

  #noteWithoutServer(): string {
    if (this.#final.length > 0 || this.#pending) return `\n${SERVER_GONE}`;
    const excerpt = this.history.find(this.commandId)?.ended?.output;
    if (excerpt === undefined) return `${SERVER_GONE}[The history has no excerpt of it.]\n`;
    return `${SERVER_GONE}[This is the excerpt in the history.]\n\n${excerpt}`;
  }
}
