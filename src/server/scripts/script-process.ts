// A script as a child process that answers JSON-RPC requests, one at a time.
import { basename } from "node:path";
import { PassThrough } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { messageOf } from "../../files/errors";
import { parseJson } from "../../files/whole-files";
import type { Place } from "../../shell/execution";
import type { Launcher } from "../../shell/launcher";
import { startProgram, type ProgramExecution } from "../../shell/one-shot";
import { readScript } from "../../shell/script-file";
import { describeEnding } from "../commands/reply";
import { readLines, type TooLongLine } from "../input";

const MAX_ANSWER_MIB = 128;
const KEPT_STDERR = 2000;

const Response = z.object({
  id: z.union([z.number(), z.string()]).nullish(),
  method: z.never().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
});
const HasMessage = z.object({ message: z.string() });

export type ScriptAnswer = { result: unknown; error?: undefined } | { result?: undefined; error: string };

export interface ScriptLaunch {
  file: string;
  shell: string;
  cwd: string;
  env: Record<string, string>;
  /** Present if it runs inside the sandbox. */
  place?: Place;
}

/** The script did not answer within its time limit. */
export class SilentScriptError extends Error {}

export class ScriptProcess {
  /** False once it has ended, or has been told to end. */
  takesRequests = true;
  readonly name: string;
  readonly #started: Promise<ProgramExecution>;
  /** Resolves to how it ended, once all that it printed has been read. */
  readonly #ended: Promise<string>;
  #stderr = "";
  #lastId = 0;
  #onAnswer?: (answer: ScriptAnswer) => void;

  constructor({ file, shell, cwd, env, place }: ScriptLaunch, launcher: Launcher) {
    this.name = basename(file);
    const { isExecutable } = readScript(file, this.name);
    const streams = { stdout: new PassThrough(), stderr: new PassThrough({ encoding: "utf8" }) };
    streams.stderr.on("data", (text: string) => this.#keepAsStderr(text));
    const allRead = readLines(streams.stdout, (line) => this.#receive(line), MAX_ANSWER_MIB << 20);
    // The shell runs a file that has no #! line, and says what is wrong with a bad one.
    const args = isExecutable ? ["-c", 'exec "$0"', file] : [file];
    this.#started = startProgram(
      launcher,
      { program: shell, args, cwd, env, place, stdin: "pipe" },
      // A child that the script left behind may print after the script has ended.
      { write: (name, chunk) => void (streams[name].writable && streams[name].write(Buffer.from(chunk))) },
    );
    this.#ended = this.#started
      .then(({ ended }) => ended)
      .then(describeEnding, messageOf)
      .finally(() => {
        this.takesRequests = false;
        streams.stdout.end();
        return allRead;
      });
  }

  /** The last lines of its stderr, and of what it printed that was no answer. */
  get stderr(): string {
    // The rest of a cut word could be the end of a secret, which masking would not recognise.
    const whole = this.#stderr.length < KEPT_STDERR ? this.#stderr : this.#stderr.replace(/^\S*/, "");
    return stripVTControlCharacters(whole).trim();
  }

  /** Rejects if the script ends before it answers. If `limitMs` passes first, the script is stopped. */
  async request(method: string, params: object, limitMs?: number): Promise<ScriptAnswer> {
    let timedOut = false;
    const stopAtLimit = (): void => {
      timedOut = true;
      void this.stop();
    };
    const answered = new Promise<ScriptAnswer>((done) => (this.#onAnswer = done));
    await this.send({ id: ++this.#lastId, method, params });
    const timer = limitMs && setTimeout(stopAtLimit, limitMs);
    const answerOrEnding = await Promise.race([answered, this.#ended]).finally(() => clearTimeout(timer));
    if (typeof answerOrEnding !== "string") return answerOrEnding;
    const failure = `${this.name} did not answer ${method}`;
    if (timedOut) throw new SilentScriptError(`${failure} (silent for ${limitMs} ms)`);
    throw new Error(`${failure} (${answerOrEnding})`);
  }

  async send(message: object): Promise<void> {
    const script = await this.#started;
    script.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    script.expectOutput();
  }

  /** Closes its stdin. It can still answer what it was sent. */
  endInput(): void {
    this.takesRequests = false;
    this.#started.then(({ stdin }) => stdin?.end()).catch(() => {});
  }

  async stop(): Promise<void> {
    this.takesRequests = false;
    await this.#started.then((execution) => execution.stop()).catch(() => {});
    await this.#ended;
  }

  /** A line that is no answer is kept for error messages and otherwise ignored, since scripts print banners. */
  #receive(line: string | TooLongLine): void {
    if (typeof line !== "string")
      return this.#onAnswer?.({ error: `The script's answer is over ${MAX_ANSWER_MIB} MiB` });
    const answer = answerIn(line, this.#lastId);
    if (answer) this.#onAnswer?.(answer);
    else this.#keepAsStderr(`${line}\n`);
  }

  #keepAsStderr(text: string): void {
    this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
  }
}

/** The answer to the request `id`, if `line` is one. An error may have no id: the script could not read the request. */
function answerIn(line: string, id: number): ScriptAnswer | undefined {
  if (!line.startsWith("{")) return undefined;
  const json = parseJson(line);
  if (!json && line.includes('"jsonrpc"')) return { error: `The script's answer is not valid JSON: ${line}` };
  const { data } = Response.safeParse(json);
  if (!data || String(data.id ?? (data.error ? id : "")) !== String(id)) return undefined;
  if (!data.error) return { result: data.result };
  return { error: HasMessage.safeParse(data.error).data?.message ?? JSON.stringify(data.error) };
}
