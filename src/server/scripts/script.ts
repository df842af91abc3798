// A tool script as a child process, spoken to in MCP, one request at a time.
import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { describeEnding } from "../reply";
import { launch } from "../shell/one-shot";
import type { Machine } from "../shell/session";

const MAX_MESSAGE_CHARACTERS = 128 << 20;
const KEPT_STDERR = 2000;

const Response = z.object({
  id: z.union([z.number(), z.string()]).nullish(),
  method: z.never().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
});
const Explained = z.object({ message: z.string() });

export type Answer = { result: unknown; error?: undefined } | { result?: undefined; error: string };

/** What `line` says to the request `id`, if anything. A script that could not read a request cannot name it. */
function answerIn(line: string, id: number): Answer | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  try {
    const { data } = Response.safeParse(JSON.parse(line));
    if (!data || String(data.id ?? (data.error ? id : "")) !== String(id)) return undefined;
    if (!data.error) return { result: data.result };
    return { error: Explained.safeParse(data.error).data?.message ?? JSON.stringify(data.error) };
  } catch {
    return line.includes('"jsonrpc"') ? { error: `The script's answer is not valid JSON: ${line}` } : undefined;
  }
}

export interface ScriptLaunch {
  file: string;
  shell: string;
  cwd: string;
  env: Record<string, string>;
}

export class Script {
  /** Of the file as it was started. */
  readonly modifiedAt: number;
  alive = true;
  readonly #name: string;
  readonly #started: ReturnType<typeof launch>;
  /** How it ended. */
  readonly #gone: Promise<string>;
  readonly #decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  #line = "";
  #stderr = "";
  #lastId = 0;
  #pending?: { id: number; done: (answer: Answer) => void };

  constructor({ file, shell, cwd, env }: ScriptLaunch, machine: Machine) {
    const { mode, mtimeMs } = statSync(file);
    this.modifiedAt = mtimeMs;
    this.#name = basename(file);
    if (/^.*\r\n/.test(readFileSync(file, "latin1"))) {
      throw new Error(`${this.#name} has CRLF line ends, which a shell cannot run. Save it with LF`);
    }
    // The shell runs a file that has no #! line, and says what is wrong with a bad one.
    const args = mode & 0o111 ? ["-c", 'exec "$0"', file] : [file];
    this.#started = launch({ program: shell, args, cwd, env, stdin: "pipe" }, machine, {
      write: (stream, chunk) => {
        const text = this.#decoders[stream].write(Buffer.from(chunk));
        if (stream === "stdout") this.#read(text);
        else this.#keep(text);
      },
    });
    this.#gone = this.#started
      .then(({ ended, child }) => {
        child?.stdin?.on("error", () => {});
        return ended;
      })
      .then(describeEnding, String)
      .finally(() => {
        this.alive = false;
        this.#read("\n");
      });
  }

  /** The last lines of its stderr, and of what it printed that was no answer. */
  get stderr(): string {
    // The rest of a cut line could be the end of a secret, which no mask knows.
    const whole = this.#stderr.length < KEPT_STDERR ? this.#stderr : this.#stderr.replace(/^\S*/, "");
    return stripVTControlCharacters(whole).trim();
  }

  /** Rejects, naming the script, if it ends or `limitMs` passes first. */
  async request(method: string, params: object, limitMs?: number): Promise<Answer> {
    const id = ++this.#lastId;
    let late = false;
    const timer = limitMs && setTimeout(() => ((late = true), void this.stop()), limitMs);
    const answered = new Promise<Answer>((done) => (this.#pending = { id, done }));
    await this.send({ id, method, params });
    const outcome = await Promise.race([answered, this.#gone]).finally(() => clearTimeout(timer));
    if (typeof outcome !== "string") return outcome;
    throw new Error(`${this.#name} did not answer ${method} (${late ? `silent for ${limitMs} ms` : outcome})`);
  }

  async send(message: object): Promise<void> {
    (await this.#started).child?.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  async stop(): Promise<void> {
    this.alive = false;
    await this.#started.then((execution) => execution.stop()).catch(() => {});
    await this.#gone;
  }

  /** A line that is no answer to us is passed over: scripts print banners. */
  #read(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop() ?? "";
    if (this.#line.length > MAX_MESSAGE_CHARACTERS) {
      [this.#line, this.#stderr] = ["", "its answer was over the limit of 128 MiB"];
      void this.stop();
    }
    const pending = this.#pending;
    const strays = lines.filter((line) => {
      const answer = pending && answerIn(line, pending.id);
      if (answer) pending.done(answer);
      return line && !answer;
    });
    if (strays.length > 0) this.#keep(`${strays.join("\n")}\n`);
  }

  #keep(text: string): void {
    this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
  }
}
