// A tool script as a child process, spoken to in MCP, one request at a time.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { StringDecoder } from "node:string_decoder";
import * as z from "zod";
import { describeEnding } from "../reply";
import { launch } from "../shell/one-shot";
import type { Machine } from "../shell/session";

const MAX_MESSAGE_CHARACTERS = 128 << 20;
const KEPT_STDERR = 2000;

const Response = z.object({
  id: z.number(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});
export type Response = z.infer<typeof Response>;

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
  #pending?: { id: number; done: (response: Response) => void };

  constructor({ file, shell, cwd, env }: ScriptLaunch, machine: Machine) {
    const { mode, mtimeMs } = statSync(file);
    this.modifiedAt = mtimeMs;
    this.#name = basename(file);
    const [program, args] = mode & 0o111 ? [file, []] : [shell, [file]];
    this.#started = launch({ program, args, cwd, env, stdin: "pipe" }, machine, {
      write: (stream, chunk) => {
        const text = this.#decoders[stream].write(Buffer.from(chunk));
        if (stream === "stdout") this.#read(text);
        else this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
      },
    });
    this.#gone = this.#started
      .then(({ ended, child }) => {
        child?.stdin?.on("error", () => {});
        return ended;
      })
      .then(describeEnding, String)
      .finally(() => (this.alive = false));
  }

  /** Rejects, naming the script, if it ends or `limitMs` passes first. */
  async request(method: string, params: object, limitMs?: number): Promise<Response> {
    const id = ++this.#lastId;
    let late = false;
    const timer = limitMs && setTimeout(() => ((late = true), void this.stop()), limitMs);
    const answered = new Promise<Response>((done) => (this.#pending = { id, done }));
    await this.send({ id, method, params });
    const outcome = await Promise.race([answered, this.#gone]).finally(() => clearTimeout(timer));
    if (typeof outcome !== "string") return outcome;
    const stderr = this.#stderr.trim() ? `Its stderr:\n${this.#stderr.trim()}` : "Its stderr was empty.";
    throw new Error(
      `${this.#name} did not answer ${method} (${late ? `silent for ${limitMs} ms` : outcome}). ${stderr}`,
    );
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
    for (const line of lines) {
      try {
        const response = Response.parse(JSON.parse(line));
        if (response.id === this.#pending?.id) this.#pending.done(response);
      } catch {
        this.#stderr = `${this.#stderr}${line}\n`.slice(-KEPT_STDERR);
      }
    }
  }
}
