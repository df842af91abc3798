// A command's whole output in a file, which grows while the command runs. "Open output" shows that file.
import { rmSync } from "node:fs";
import { mkdir, open, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { History } from "./history";
import type { Servers } from "./servers";

const POLL_MS = 400;
/** A command may print faster than we copy, and that must not keep the file from being shown. */
const LONGEST_PASS_MS = 2000;
const SERVER_GONE = "[The server that held the whole output has ended.]\n";

export class OutputCopy {
  #isRemoved = false;
  /** Where the server's next part begins. */
  #next = 0;
  /** The file starts with this many bytes that will not change. `#pending` follows them. */
  #finalBytes = 0;
  #pending = "";

  constructor(
    private readonly commandId: string,
    private readonly file: string,
    private readonly servers: Servers,
    private readonly history: History,
  ) {}

  /** Writes the output so far. Resolves to whether more may come. */
  async start(): Promise<boolean> {
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
    await writeFile(this.file, "", { mode: 0o600 });
    return this.#appendNewOutput();
  }

  /** Appends new output until the command ends or the copy is removed. */
  async follow(): Promise<void> {
    do await sleep(POLL_MS);
    while (await this.#appendNewOutput());
  }

  remove(): void {
    this.#isRemoved = true;
    rmSync(this.file, { force: true });
  }

  /** Resolves to whether more may come. */
  async #appendNewOutput(): Promise<boolean> {
    const deadline = Date.now() + LONGEST_PASS_MS;
    while (Date.now() < deadline) {
      const part = await this.servers.readOutput({ id: this.commandId, from: this.#next });
      if (this.#isRemoved) return false;
      const text = part?.text ?? this.#textWithoutServer();
      await this.#write(text, part?.pending ?? "");
      if (!part || part.ended) return false;
      this.#next = part.next;
      if (!text) break;
    }
    return true;
  }

  /** Overwrites the earlier pending text in place, so that an editor never sees the file without it. */
  async #write(text: string, pending: string): Promise<void> {
    if (!text && pending === this.#pending) return;
    const bytes = Buffer.from(text + pending);
    const file = await open(this.file, "r+");
    try {
      await file.write(bytes, 0, bytes.length, this.#finalBytes);
      await file.truncate(this.#finalBytes + bytes.length);
    } finally {
      await file.close();
    }
    this.#finalBytes += Buffer.byteLength(text);
    this.#pending = pending;
  }

  #textWithoutServer(): string {
    if (this.#finalBytes > 0 || this.#pending) return `${this.#pending}\n${SERVER_GONE}`;
    const excerpt = this.history.find(this.commandId)?.ended?.output ?? "";
    return `${SERVER_GONE}[This is the excerpt in the history.]\n\n${excerpt}`;
  }
}
