// Serves a script's tools in place of ours. Each call goes through `runCommand`, like any command.
import { watch, type FSWatcher } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, parse } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { entriesOf, statOf } from "../../files/disk";
import { attempt, messageOf } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import type { Excerpt, Output } from "../../output";
import { judgeScriptCall } from "../../policy";
import { SCRIPT_CORE } from "../../protocol/scripts";
import type { Settings } from "../../settings/table";
import type { Execution, Exit, Place } from "../../shell/execution";
import { readScript, scriptProblem, watchScript } from "../../shell/script-file";
import { Queue } from "../../shell/session";
import type { Call, Reply, ToolListing, ToolSet } from "../call";
import type { Command } from "../commands/command";
import { cutToFit, outputBlocks, replyAbout } from "../commands/reply";
import { runCommand } from "../commands/run-command";
import type { Runtime } from "../runtime";
import { NoWindowError } from "../supervisors/supervisor";
import { ScriptClient } from "./script-client";
import { SilentScriptError } from "./script-process";

/** How long a script may take to start or to list its tools, and how long the first list waits for a window. */
const ANSWER_MS = 10_000;
/** An editor saves a file in several steps, so changes are taken together until there has been none for this long. */
const QUIET_MS = 200;
const WINDOW_RETRY_MS = 1000;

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
  /** What the supervisor was last told of a problem. */
  #reported = "";
  /** No window answered when the script was last needed, and it is being tried again. */
  #awaitsWindow = false;
  #folderWatchers: FSWatcher[] = [];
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
    this.#watchFolders();
    watchScript(this.file, () => {
      // The script's folder may be a new one, which the earlier watchers do not see.
      this.#watchFolders();
      this.#onFileChange("code");
      if (!this.runtime.supervisor.usesWindow) void this.#reportFileProblem();
    });
    this.runtime.onSettingsChange = () => (this.#problem || !this.#tools) && this.#refreshSoon();
    await this.#queue.add(() => this.#tryUnasked(() => undefined));
  }

  onChange(listener: () => void): void {
    this.#onToolsChange = listener;
  }

  async list(): Promise<ToolListing[]> {
    const wouldWaitLong = this.#problem?.wasSilent || (this.#tools && !this.#queue.idle);
    if (!wouldWaitLong) await this.#queue.add(() => this.#readTools());
    // A server can start before its window listens, and a client may keep the first list that it gets.
    const deadline = Date.now() + ANSWER_MS;
    while (this.#awaitsWindow && !this.#tools && Date.now() < deadline) await sleep(QUIET_MS);
    // After a failed `tools/list`, VS Code's chat waits for ever. There the panel shows the problem instead.
    if (this.#problem && !this.runtime.supervisor.usesWindow) throw new Error(this.#problem.text);
    return this.#tools ?? [];
  }

  async call(name: string, args: Record<string, unknown>, call: Call): Promise<Reply> {
    const { runtime } = this;
    // This throws if the file is gone or unusable. The user is not asked about a call that cannot run.
    readScript(this.file, this.#name);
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
      const client = await this.#connect(settings).catch(async (error: unknown) => {
        // A fault in the file is known already. As a `#problem`, it would have the script run when it is next saved.
        if (!stopped && !(await this.#fileProblem(settings))) this.#setProblem(error);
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
    return JSON.stringify([statOf(this.file)?.mtimeMs, shell, cwd, setup, env]);
  }

  async #stopIfChanged(settings: Settings): Promise<void> {
    if (this.#version !== this.#versionOf(settings)) await this.#client?.process.stop();
  }

  #readTools(): Promise<void> {
    return this.#tryUnasked(async (client) => void (this.#tools = await client.listTools()));
  }

  /** As `#unasked`, but it never rejects: it records and reports what went wrong. */
  async #tryUnasked(use: (client: ScriptClient) => void | Promise<void>): Promise<void> {
    let settings: Settings;
    try {
      settings = await this.runtime.refreshSettings();
    } catch (error) {
      // That is no fault of the script's. A window that no longer lists the script says when its settings change.
      this.#report("");
      this.#awaitsWindow = error instanceof NoWindowError;
      if (this.#awaitsWindow) this.#refreshSoon(WINDOW_RETRY_MS);
      return;
    }
    try {
      // Saving a script that works runs nothing: the edit takes effect at the next call, once that has been allowed.
      if (this.#problem) await this.#stopIfChanged(settings);
      await this.#unasked(settings, use);
      this.#problem = undefined;
      this.#report("");
    } catch (error) {
      this.#setProblem(error, await this.#fileProblem(settings));
    }
    this.#awaitsWindow = false;
  }

  #watchFolders(): void {
    for (const watcher of this.#folderWatchers) watcher.close();
    this.#folderWatchers = watchFilesBeside(this.file, (kind) => this.#onFileChange(kind));
  }

  #onFileChange(kind: FileKind): void {
    // A script that writes a JSON file as it starts, and then fails, must not be started over and over.
    if (kind === "json" ? !this.#isStarting : this.#problem || this.#isStarting) this.#refreshSoon();
  }

  /** Reads the list of tools again, and tells the client if `list` would now answer otherwise. */
  #refreshSoon(delayMs = QUIET_MS): void {
    const refresh = async (): Promise<void> => {
      const listed = (): string => JSON.stringify([this.#tools, !this.#problem]);
      const before = listed();
      await this.#readTools();
      if (listed() !== before) this.#onToolsChange?.();
    };
    clearTimeout(this.#refreshTimer);
    this.#refreshTimer = setTimeout(() => void this.#queue.add(refresh), delayMs).unref();
  }

  #fileProblem(settings: Settings): Promise<string | undefined> {
    return scriptProblem(this.file, this.#name, settings);
  }

  async #reportFileProblem(): Promise<void> {
    const settings = await this.runtime.refreshSettings().catch(() => undefined);
    if (settings) this.#report(this.runtime.mask.apply((await this.#fileProblem(settings)) ?? ""));
  }

  /** `fileProblem` is the plainer cause of `error`, if there is one. A window finds and shows that by itself. */
  #setProblem(error: unknown, fileProblem?: string): void {
    const { mask, supervisor } = this.runtime;
    const stderr = this.#client?.process.stderr;
    const text = mask.apply(fileProblem ?? `${messageOf(error)}${stderr ? `. Its stderr:\n${stderr}` : ""}`);
    this.#problem = { text, wasSilent: error instanceof SilentScriptError };
    this.#report(fileProblem && supervisor.usesWindow ? "" : text);
  }

  /** A problem is told once. "" is always sent, since it also withdraws what an earlier server of this script said. */
  #report(text: string): void {
    if (!text || text !== this.#reported) this.runtime.supervisor.problem(text, this.file);
    this.#reported = text;
  }
}

type FileKind = "code" | "json";

const MAX_SUBFOLDERS = 32;

/**
 * Tells when another shell file or a JSON file changes, beside the script or one folder down. Only the script itself
 * knows which of those it reads. The watchers keep no program alive.
 */
function watchFilesBeside(script: string, listener: (kind: FileKind) => void): FSWatcher[] {
  const top = dirname(script);
  const subfolders = entriesOf(top).filter((entry) => entry.isDirectory());
  subfolders.sort((a, b) => Number(b.name === "assets") - Number(a.name === "assets"));
  const onFile = (_event: string, name: string | null): void => {
    if (name?.endsWith(".sh") && name !== basename(script)) listener("code");
    else if (name?.endsWith(".json")) listener("json");
  };
  const folders = [top, ...subfolders.slice(0, MAX_SUBFOLDERS).map(({ name }) => join(top, name))];
  // A folder that cannot be read holds no file of the script's.
  return folders.flatMap(
    (folder) => attempt(() => watch(folder, { persistent: false }, onFile).on("error", () => {})) ?? [],
  );
}
