// Serves a script's tools in place of ours. Each call goes through `runCommand`, like any command.
import { readdirSync, statSync, watch } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, parse } from "node:path";
import { attempt, messageOf } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import type { Excerpt, Output } from "../../output";
import { judgeScriptCall } from "../../policy";
import { SCRIPT_CORE } from "../../protocol/scripts";
import type { Settings } from "../../settings/table";
import type { Execution, Exit, Place } from "../../shell/execution";
import { Queue } from "../../shell/session";
import type { Call, Reply, ToolListing, ToolSet } from "../call";
import type { Command } from "../commands/command";
import { cutToFit, outputBlocks, replyAbout } from "../commands/reply";
import { runCommand } from "../commands/run-command";
import type { Runtime } from "../runtime";
import { ScriptClient } from "./script-client";
import { SilentScriptError } from "./script-process";

/** How long a script may take to start or to list its tools. */
const ANSWER_MS = 10_000;
/** An editor saves a file in several steps, so changes are taken together until there has been none for this long. */
const QUIET_MS = 200;

export class HostedScript implements ToolSet {
  readonly title: string;
  readonly #name: string;
  /** The script answers one request at a time. */
  readonly #queue = new Queue();
  #client?: ScriptClient;
  /** What `#client` was started from: see `#versionOf`. */
  #version?: string;
  #isStarting = false;
  /** The last list that the script gave. */
  #tools?: ToolListing[];
  /** Why the script did not start or list its tools, the last time that it was asked to. */
  #problem?: { text: string; wasSilent: boolean };
  #onToolsChange?: () => void;
  #refreshTimer?: NodeJS.Timeout;

  constructor(
    private readonly runtime: Runtime,
    private readonly file: string,
  ) {
    this.#name = basename(file);
    this.title = parse(file).name;
  }

  get instructions(): string | undefined {
    return this.#client?.instructions;
  }

  /** Starts the script, for its `instructions`. If that fails, the user is told, and the server starts all the same. */
  async start(): Promise<void> {
    watchScriptFiles(this.file, (kind) => {
      // A script that writes a JSON file as it starts, and then fails, must not be started over and over.
      if (kind === "json" ? !this.#isStarting : this.#problem || this.#isStarting) this.#refreshSoon();
    });
    this.runtime.onSettingsChange = () => this.#problem && this.#refreshSoon();
    const start = async (): Promise<void> => this.#unasked(await this.runtime.refreshSettings(), () => undefined);
    await this.#queue.add(start).catch(this.#reportProblem);
  }

  onChange(listener: () => void): void {
    this.#onToolsChange = listener;
  }

  async list(): Promise<ToolListing[]> {
    const wouldWaitLong = this.#problem?.wasSilent || (this.#tools && !this.#queue.idle);
    if (!wouldWaitLong) await this.#queue.add(() => this.#readTools());
    // After a failed `tools/list`, VS Code's chat waits for ever. There the panel shows the problem instead.
    if (this.#problem && !this.runtime.supervisor.usesWindow) throw new Error(this.#problem.text);
    return this.#tools ?? [];
  }

  async call(name: string, args: Record<string, unknown>, call: Call): Promise<Reply> {
    const { runtime } = this;
    const output = runtime.store.create();
    const reply = await runCommand(runtime, call, {
      output,
      queue: this.#queue,
      plan: (settings) => ({
        kind: "script",
        command: `${this.#name} ${name}`,
        detail: JSON.stringify(args, null, 2),
        cwd: settings.cwd,
        job: "never",
        limit: { ms: settings.timeoutMs, onTimeout: "kill" },
        judge: (_line, context) => judgeScriptCall(this.#name, name, context.settings),
        start: () => Promise.resolve(this.#startCall(name, args, settings, output)),
        reply: (command) => this.#reply(command),
      }),
    });
    return cutToFit(reply, runtime.limits.replyBytes);
  }

  #startCall(name: string, args: object, settings: Settings, output: Output): Execution {
    let stopped = false;
    const run = async (): Promise<Exit> => {
      await this.#stopIfChanged(settings);
      const client = await this.#connect(settings).catch((error: unknown) => {
        if (!stopped) this.#reportProblem(error);
        throw error;
      });
      if (this.#problem) this.#refreshSoon();
      if (stopped) throw new Error(`${this.#name} was stopped before the call`);
      const { text, isError } = await client.callTool(name, args);
      output.write("stdout", Buffer.from(text));
      return { status: "exited", exitCode: isError ? 1 : 0 };
    };
    const ended = run().catch((error): Exit => {
      output.write("stderr", Buffer.from(this.#client?.process.stderr ?? ""));
      return { status: "failed", why: messageOf(error) };
    });
    const stop = (): void => {
      stopped = true;
      void this.#client?.process.stop();
    };
    return { ended, stop };
  }

  #reply(command: Command): Reply {
    const { ending, notes, output } = command;
    if (ending?.exitCode) notes.unshift("the tool failed");
    else if (ending?.why) notes.unshift(ending.status === "failed" ? ending.why : `${this.#name}: ${ending.why}`);
    // This server has no `output` tool to read the rest with.
    const read = (room: number): Excerpt => output.excerpt(room, { offerRest: false });
    return replyAbout(command, outputBlocks(read, notes, this.runtime.limits.replyBytes));
  }

  /**
   * Uses the script though no call has been allowed. It may load any file that a sandboxed command has changed. So unless
   * it runs already, it is started inside the sandbox, and only for this.
   */
  async #unasked<T>(settings: Settings, use: (client: ScriptClient) => T | Promise<T>): Promise<T> {
    const isRunning = this.#client?.process.takesRequests;
    const folder = dirname(this.file);
    const paths = isWithin(homedir(), folder) ? [this.file, join(folder, SCRIPT_CORE)] : [folder];
    const place = isRunning ? undefined : await this.runtime.sandbox.placeUnasked(settings, paths);
    try {
      return await use(await this.#connect(settings, place));
    } finally {
      if (place) await this.#client?.process.stop();
      await place?.finish();
    }
  }

  /** The client of the running script. This starts the script if it is not running. */
  async #connect(settings: Settings, place?: Place): Promise<ScriptClient> {
    if (this.#client?.process.takesRequests) return this.#client;
    this.#client = undefined;
    const { env } = await this.runtime.startingState(settings, []);
    this.#version = this.#versionOf(settings);
    const launch = { file: this.file, shell: settings.shell, cwd: settings.cwd, env, place };
    const client = new ScriptClient(launch, this.runtime.launcher, Math.min(ANSWER_MS, settings.timeoutMs));
    this.#client = client;
    this.#isStarting = true;
    await client.connect().finally(() => (this.#isStarting = false));
    return client;
  }

  /** Text that changes when the script is edited, or would be started in another way. */
  #versionOf({ shell, cwd, setup, env }: Settings): string {
    return JSON.stringify([statSync(this.file, { throwIfNoEntry: false })?.mtimeMs, shell, cwd, setup, env]);
  }

  async #stopIfChanged(settings: Settings): Promise<void> {
    if (this.#version !== this.#versionOf(settings)) await this.#client?.process.stop();
  }

  async #readTools(): Promise<void> {
    try {
      const settings = await this.runtime.refreshSettings();
      // Saving a script that works runs nothing: the edit takes effect at the next call, once that has been allowed.
      if (this.#problem) await this.#stopIfChanged(settings);
      this.#tools = await this.#unasked(settings, (client) => client.listTools());
      this.#problem = undefined;
      this.runtime.supervisor.problem("", this.file);
    } catch (error) {
      this.#reportProblem(error);
    }
  }

  /** Reads the list of tools again, and tells the client if `list` would now answer otherwise. */
  #refreshSoon(): void {
    const refresh = async (): Promise<void> => {
      const listed = (): string => JSON.stringify([this.#tools, !this.#problem]);
      const before = listed();
      await this.#readTools();
      if (listed() !== before) this.#onToolsChange?.();
    };
    clearTimeout(this.#refreshTimer);
    this.#refreshTimer = setTimeout(() => void this.#queue.add(refresh), QUIET_MS).unref();
  }

  readonly #reportProblem = (error: unknown): void => {
    const stderr = this.#client?.process.stderr;
    const text = this.runtime.mask.apply(`${messageOf(error)}${stderr ? `. Its stderr:\n${stderr}` : ""}`);
    if (text !== this.#problem?.text) this.runtime.supervisor.problem(text, this.file);
    this.#problem = { text, wasSilent: error instanceof SilentScriptError };
  };
}

const MAX_SUBFOLDERS = 32;

/**
 * Tells when a script changes, or a shell or JSON file beside it or one folder down. Only the script itself knows which
 * of those it reads. The watchers keep no program alive.
 */
function watchScriptFiles(script: string, listener: (kind: "code" | "json") => void): void {
  const top = dirname(script);
  const subfolders = readdirSync(top, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  subfolders.sort((a, b) => Number(b.name === "assets") - Number(a.name === "assets"));
  const onFile = (_event: string, name: string | null): void => {
    if (name === basename(script) || name?.endsWith(".sh")) listener("code");
    else if (name?.endsWith(".json")) listener("json");
  };
  for (const folder of [top, ...subfolders.slice(0, MAX_SUBFOLDERS).map(({ name }) => join(top, name))]) {
    // A folder that cannot be read holds no file of the script's.
    attempt(() => watch(folder, { persistent: false }, onFile).on("error", () => {}));
  }
}
