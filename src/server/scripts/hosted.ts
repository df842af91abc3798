// A script's tools in place of ours. Each call takes the road of any command.
import { statSync } from "node:fs";
import { basename, dirname, parse } from "node:path";
import * as z from "zod";
import { judgeScriptCall } from "../../policy";
import { messageOf } from "../../protocol/errors";
import type { Settings } from "../../protocol/settings";
import type { Call, Listing, Reply, Toolbox } from "../call";
import type { Command } from "../command";
import type { Excerpt, Output } from "../output";
import { blocksOf, replyAbout, within } from "../reply";
import { travel } from "../road";
import type { Runtime } from "../runtime";
import type { Execution, Exit } from "../shell/execution";
import { Queue } from "../shell/queue";
import { VERSION } from "../version";
import { watchJsonFiles } from "./json-files";
import { Script, type Answer } from "./script";

const ANSWER_MS = 10_000;

const Greeting = z.object({ instructions: z.string().optional() });
const Tools = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      title: z.string().optional(),
      description: z.string().optional(),
      inputSchema: z.looseObject({ type: z.literal("object").default("object") }).default({ type: "object" }),
      annotations: z.looseObject({ readOnlyHint: z.boolean().optional() }).optional(),
    }),
  ),
});
const Result = z.object({
  content: z.array(z.object({ type: z.string(), text: z.string().optional() })).default([]),
  isError: z.boolean().optional(),
});

function resultOf({ result, error }: Answer): { text: string; isError?: boolean } {
  if (error !== undefined) return { text: error, isError: true };
  const { data } = Result.safeParse(result);
  if (!data) return { text: `The script's answer is not a tool's result: ${JSON.stringify(result)}`, isError: true };
  const texts = data.content.map(({ type, text }) => text ?? `(${type} content, left out)`);
  return { text: texts.join("\n"), isError: data.isError };
}

/** This server has no `output` tool to read the rest with. */
function excerptOf(output: Output, room: number): Excerpt {
  const excerpt = output.excerpt(room);
  return { ...excerpt, notes: excerpt.notes.map((note) => note.replace(/; read the rest .*/, "")) };
}

export class HostedScript implements Toolbox {
  readonly title: string;
  instructions?: string;
  readonly #queue = new Queue();
  readonly #name: string;
  #script?: Script;
  #tools?: Listing[];

  constructor(
    private readonly runtime: Runtime,
    private readonly file: string,
  ) {
    this.#name = basename(file);
    this.title = parse(file).name;
  }

  /** Starts the script, for its `instructions`. A failure is told, and again by each request that meets it. */
  async greet(): Promise<void> {
    try {
      await this.#running(await this.runtime.settings(""));
    } catch (error) {
      this.runtime.supervisor.problem(this.#explain(error));
    }
  }

  /** The script answers one request at a time, so while a tool runs the last list stands. */
  async list(): Promise<Listing[]> {
    if (this.#tools && !this.#queue.idle) return this.#tools;
    return this.#queue.add(async () => {
      const settings = await this.runtime.settings("");
      try {
        const script = await this.#running(settings);
        const { result, error } = await script.request("tools/list", {}, Math.min(ANSWER_MS, settings.timeoutMs));
        const { data, error: misfit } = Tools.safeParse(result);
        if (!data) throw new Error(`${this.#name} gave no list of tools: ${error ?? z.prettifyError(misfit)}`);
        return (this.#tools = data.tools);
      } catch (error) {
        throw new Error(this.#explain(error));
      }
    });
  }

  async call(name: string, args: Record<string, unknown>, call: Call): Promise<Reply> {
    const { runtime } = this;
    const reply = await travel(runtime, call, {
      queue: this.#queue,
      plan: (settings) => {
        const output = runtime.store.create();
        return {
          kind: "script",
          command: `${this.#name} ${name}`,
          detail: JSON.stringify(args, null, 2),
          cwd: settings.cwd,
          output,
          job: "no",
          limit: { ms: settings.timeoutMs, detaches: false },
          judge: () => judgeScriptCall(this.#name, name, settings.policy),
          start: () => this.#start(settings, { name, arguments: args }, output),
          reply: (command) => this.#reply(command),
        };
      },
    });
    return within(reply, runtime.tuning.replyBytes);
  }

  /** Only the script knows where its tools file is, so any JSON file near it is a hint. */
  onChange(listener: () => void): void {
    const compare = async (): Promise<void> => {
      const before = JSON.stringify(this.#tools);
      await this.#queue.add(() => Promise.resolve());
      if (JSON.stringify(await this.list()) !== before) listener();
    };
    watchJsonFiles(dirname(this.file), () => {
      compare().catch((error) => this.runtime.supervisor.problem(messageOf(error)));
    });
  }

  #explain(error: unknown): string {
    const stderr = this.#script?.stderr;
    return this.runtime.mask.apply(`${messageOf(error)}${stderr ? `. Its stderr:\n${stderr}` : ""}`);
  }

  #reply(command: Command): Reply {
    const { ending, notes, output } = command;
    if (ending?.exitCode) notes.unshift("the tool failed");
    else if (ending?.why) notes.unshift(ending.status === "failed" ? ending.why : `${this.#name}: ${ending.why}`);
    const blocks = blocksOf((room) => excerptOf(output, room), notes, this.runtime.tuning.replyBytes);
    return replyAbout(command, blocks);
  }

  async #running(settings: Settings): Promise<Script> {
    if (this.#script?.alive) return this.#script;
    this.#script = undefined;
    const { env } = await this.runtime.startingState(settings, []);
    const script = new Script({ file: this.file, shell: settings.shell, cwd: settings.cwd, env }, this.runtime);
    this.#script = script;
    const hello = {
      protocolVersion: "2025-03-26",
      capabilities: {},
      clientInfo: { name: "bash-mcp", version: VERSION },
    };
    const { result } = await script.request("initialize", hello, Math.min(ANSWER_MS, settings.timeoutMs));
    await script.send({ method: "notifications/initialized" });
    this.instructions = Greeting.safeParse(result).data?.instructions;
    return script;
  }

  async #start(settings: Settings, params: object, output: Output): Promise<Execution> {
    // An edited script takes effect here, once a call has been allowed, and not when its file is saved.
    if (this.#script && this.#script.modifiedAt !== statSync(this.file).mtimeMs) await this.#script.stop();
    let stopped = false;
    const finish = async (): Promise<Exit> => {
      const script = await this.#running(settings);
      if (stopped) throw new Error(`${this.#name} was stopped before the call`);
      const { text, isError } = resultOf(await script.request("tools/call", params));
      output.write("stdout", Buffer.from(text));
      return { status: "exited", exitCode: isError ? 1 : 0 };
    };
    const ended = finish().catch((error): Exit => {
      output.write("stderr", Buffer.from(this.#script?.stderr ?? ""));
      return { status: "failed", why: messageOf(error) };
    });
    const stop = (): void => {
      stopped = true;
      void this.#script?.stop();
    };
    return { ended, stop };
  }
}
