// The package's exports. Its types name nothing else of ours, or of the SDK's, so its declaration file stands alone.
import { constants } from "node:os";
import { defaultSettings, MAX_DELAY_MS } from "../settings/table";
import type { Exit } from "../shell/execution";
import { Launcher } from "../shell/launcher";
import { Session } from "../shell/session";
import { SessionState } from "../shell/session-state";
import { freshState } from "../shell/state";
import { ONLY_CHAT, toolResult, type ToolSet } from "./call";
import { Endpoint, replyTo } from "./mcp/endpoint";
import { limitsOf } from "./options/limits";
import { readCommandLine, standaloneSettings } from "./options/settings";
import { Runtime } from "./runtime";
import { StandaloneSupervisor } from "./supervisors/standalone";
import { builtInTools, SESSION_TOOLS } from "./tools";
import { Line } from "./tools/tool";

/** Of each stream of a `BashSession`, which is held in memory. */
const MAX_RESULT_BYTES = 100 << 20;
const DEFAULTS = defaultSettings("standalone");

export interface BashSessionOptions {
  /** The shell. `/bin/bash` if left out. */
  command?: string;
  /** For each line, in milliseconds. 120,000 if left out. */
  timeout?: number;
  /** Accepted, and not needed. */
  output_delay?: number;
  /** Accepted, and not needed. */
  sentinel?: string;
}

export interface BashSessionResult {
  output: string;
  errorOutput: string;
  exitCode: number;
}

function exitCodeOf(exit: Exit): number {
  if (exit.status === "failed") throw new Error(exit.why);
  if (exit.status === "exited") return exit.exitCode;
  return 128 + (constants.signals[exit.signal as NodeJS.Signals] ?? 0);
}

/** A persistent shell, with no policy and no masking. */
export class BashSession {
  readonly #program: string;
  readonly #timeout: number;
  #started?: { launcher: Launcher; session: Session; cwd: string };

  constructor({ command, timeout }: BashSessionOptions = {}) {
    this.#program = command ?? DEFAULTS.shell;
    this.#timeout = Math.min(timeout ?? DEFAULTS.timeoutMs, MAX_DELAY_MS);
  }

  /** Rejects if the shell cannot be started. */
  async start(): Promise<void> {
    if (this.#started) return;
    const launcher = new Launcher();
    this.#started = { launcher, session: new Session(launcher), cwd: process.cwd() };
    await this.#run(":", DEFAULTS.timeoutMs).catch(async (error: unknown) => {
      await this.stop();
      throw error;
    });
  }

  /** Ends the shell and all that it started. */
  async stop(): Promise<void> {
    const started = this.#started;
    this.#started = undefined;
    await started?.launcher.close();
  }

  /** Lines run in order. Rejects before `start`, and on a timeout, after which the session still works. */
  run(line: string): Promise<BashSessionResult> {
    return this.#run(line, this.#timeout);
  }

  async #run(command: string, timeout: number): Promise<BashSessionResult> {
    const started = this.#started;
    if (!started) throw new Error("Session has not started. Call start() first");
    const problem = Line.safeParse(command).error?.issues[0]?.message;
    if (problem) throw new Error(`The line ${problem}`);
    const { session, cwd: home } = started;

    return session.queue.add(async () => {
      if (this.#started !== started) throw new Error("Session was stopped before this line ran");
      const state = session.state ?? new SessionState(freshState(home));
      state.leaveLostDirectory(home);
      const got = { stdout: { chunks: [] as Buffer[], bytes: 0 }, stderr: { chunks: [] as Buffer[], bytes: 0 } };
      let failure: string | undefined;
      let collecting = true;
      const fail = (why: string): void => {
        failure ??= why;
        execution.stop();
      };
      const execution = await session.start(
        { shell: this.#program, command, initialState: state, cwd: state.cwd, mayChangeState: true },
        {
          write(stream, chunk) {
            if (!collecting) return;
            got[stream].bytes += chunk.length;
            if (got[stream].bytes > MAX_RESULT_BYTES) fail(`its ${stream} passed the limit of 100 MiB`);
            else got[stream].chunks.push(Buffer.from(chunk));
          },
        },
      );
      const timer = setTimeout(() => fail(`timed out after ${timeout} ms`), timeout);
      const { exit } = await execution.ended.finally(() => clearTimeout(timer));
      collecting = false;
      if (failure) throw new Error(`The line was killed: ${failure}`);
      const text = ({ chunks }: { chunks: Buffer[] }): string => Buffer.concat(chunks).toString().trimEnd();
      return { output: text(got.stdout), errorOutput: text(got.stderr), exitCode: exitCodeOf(exit) };
    });
  }
}

export interface BashArguments {
  command?: string;
  description?: string;
  cwd?: string;
  timeout_ms?: number;
  background?: boolean;
  until?: string;
  restart?: boolean;
  stop?: boolean;
}

export interface BashResult {
  content: { type: "text"; text: string }[];
  isError: boolean;
  _meta?: {
    "bash-mcp/result": {
      id: string;
      status: "exited" | "killed" | "timeout" | "running" | "denied" | "failed";
      exitCode?: number;
      signal?: string;
      cwd: string;
    };
  };
}

/** Any transport of the MCP SDK. */
export interface BashTransport {
  start(): Promise<void>;
  send(message: never): Promise<void>;
  close(): Promise<void>;
}

/** The tools `bash`, `output` and `job`, under the standalone policy. */
export class BashServer {
  readonly #runtime: Runtime;
  readonly #tools: ToolSet;
  readonly #endpoint: Endpoint;

  /** Of `options` it reads `instructions`. `bans` are more banned programs. */
  constructor(
    info?: { name: string; version: string; title?: string },
    options: { instructions?: string; [other: string]: unknown } = {},
    bans: string[] = [],
  ) {
    const supervisor = new StandaloneSupervisor(standaloneSettings(readCommandLine({}, bans)));
    const runtime = (this.#runtime = new Runtime(supervisor, limitsOf("standalone")));
    this.#tools = builtInTools(runtime, SESSION_TOOLS);
    const onClose = (): void => void runtime.endSessions();
    this.#endpoint = new Endpoint(this.#tools, {
      ...runtime.limits,
      info,
      instructions: options.instructions,
      onClose,
    });
  }

  connect(transport: BashTransport): Promise<void> {
    return this.#endpoint.connect(transport);
  }

  /** Closes the transport, and ends every shell and job. */
  async close(): Promise<void> {
    await Promise.all([this.#runtime.close(), this.#endpoint.close()]);
  }

  /** The `bash` tool, with no transport. */
  async bash(args: BashArguments): Promise<BashResult> {
    const call = { chat: ONLY_CHAT, signal: new AbortController().signal };
    // The status `waiting` is only for calls with a deadline, and this one has none.
    return toolResult(await replyTo(this.#tools, "bash", { ...args }, call)) as BashResult;
  }
}
