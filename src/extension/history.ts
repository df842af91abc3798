// What has run in this workspace: one file of JSON lines a day, only ever appended to, so that two windows can share it.
import { createReadStream } from "node:fs";
import { appendFile, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as z from "zod";
import { Decided, Ended, LOG_VERSION } from "../protocol/events";

/** In memory, and so in the panel. */
const MAX_ENTRIES = 20_000;
const DAY_MS = 86_400_000;

/** How many files a command changed, or why that is not known. */
const Changed = z.object({
  type: z.literal("changed"),
  id: z.string(),
  at: z.iso.datetime(),
  files: z.number().optional(),
  why: z.string().optional(),
});
export type Changed = z.infer<typeof Changed>;

const Line = z.discriminatedUnion("type", [Decided, Ended, Changed]);
export type Line = z.infer<typeof Line>;
const Versioned = z.object({ v: z.number() });

export interface Entry {
  decided: Decided;
  ended?: Ended;
  changed?: Changed;
  /** The latest undo of it. */
  reversedBy?: Entry;
}

export function isUndone({ reversedBy }: Entry): boolean {
  return !!reversedBy && !isUndone(reversedBy);
}

function parse(text: string): { v?: number; line?: Line } {
  try {
    const json: unknown = JSON.parse(text);
    const { v } = Versioned.parse(json);
    return { v, line: v === LOG_VERSION ? Line.safeParse(json).data : undefined };
  } catch {
    return {};
  }
}

export class History {
  /** Oldest first. */
  #entries = new Map<string, Entry>();
  /** Reading, writing and clearing take turns. */
  #disk: Promise<void> = Promise.resolve();
  #unwritten: Line[] = [];

  constructor(
    private readonly folder: string,
    private readonly onChange: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  get size(): number {
    return this.#entries.size;
  }

  find(id: string): Entry | undefined {
    return this.#entries.get(id);
  }

  /** Newest first. Every word must be in the command, its description or its output. */
  search(query: string): Entry[] {
    const words = query
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => new RegExp(word.replace(/\W/g, "\\$&"), "i"));
    const has = ({ decided, ended }: Entry, word: RegExp): boolean =>
      word.test(decided.command) || word.test(decided.description ?? "") || word.test(ended?.output ?? "");
    return [...this.#entries.values()].filter((entry) => words.every((word) => has(entry, word))).reverse();
  }

  add(line: Line): void {
    take(this.#entries, line);
    this.onChange();
    if (this.#unwritten.push(line) === 1) void this.#inTurn(() => this.#write());
  }

  /** Reads the last `days`, and removes the files of earlier ones. A line that cannot be read costs only itself. */
  load(days: number): Promise<void> {
    return this.#inTurn(async () => {
      const entries = new Map<string, Entry>();
      const oldest = new Date(Math.max(0, Date.now() - days * DAY_MS)).toISOString().slice(0, 10);
      for (const name of await this.#files()) {
        const expired = name < oldest;
        let hasNewerFormat = false;
        for await (const text of createInterface({ input: createReadStream(join(this.folder, name)) })) {
          const { v = 0, line } = parse(text.trim());
          hasNewerFormat ||= v > LOG_VERSION;
          if (line && !expired) take(entries, line);
        }
        if (expired && !hasNewerFormat) await rm(join(this.folder, name), { force: true });
      }
      for (const line of this.#unwritten) take(entries, line);
      this.#entries = entries;
      this.onChange();
    });
  }

  clear(): Promise<void> {
    this.#unwritten = [];
    this.#entries.clear();
    return this.#inTurn(async () => {
      for (const name of await this.#files()) await rm(join(this.folder, name), { force: true });
    }).then(() => this.load(1));
  }

  flushed(): Promise<void> {
    return this.#disk;
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return (this.#disk = this.#disk.then(work).catch(this.onError));
  }

  async #files(): Promise<string[]> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    return (await readdir(this.folder)).filter((name) => /^\d{4}-\d\d-\d\d\.jsonl$/.test(name)).sort();
  }

  async #write(): Promise<void> {
    const lines = this.#unwritten.splice(0);
    if (lines.length === 0) return;
    // Each line begins with its newline, so that none is joined to a half-written one.
    const text = lines.map((line) => `\n${JSON.stringify({ v: LOG_VERSION, ...line })}`).join("");
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await appendFile(join(this.folder, `${new Date().toISOString().slice(0, 10)}.jsonl`), text, { mode: 0o600 });
  }
}

function take(entries: Map<string, Entry>, line: Line): void {
  const known = entries.get(line.id);
  if (line.type === "ended" && known) known.ended = line;
  if (line.type === "changed" && known) known.changed = line;
  if (line.type !== "decided" || known) return;
  const entry = { decided: line };
  const reversed = entries.get(line.reverses ?? "");
  if (reversed) reversed.reversedBy = entry;
  entries.set(line.id, entry);
  for (const id of entries.keys()) if (entries.size <= MAX_ENTRIES || !entries.delete(id)) break;
}
