// Starts the system's sandbox and has it prove itself. One that has died, or could not start, is started again.
import { mkdirSync } from "node:fs";
import { messageOf } from "../files/errors";
import type { Backend, BackendOptions } from "./backend";
import { startLinux } from "./linux";
import { startMacOS } from "./macos";
import { SandboxError } from "./problems";

/** A sandbox that could not start is tried again after this long, so that mending the machine needs no restart. */
const RETRY_MS = 5000;
const BACKENDS: Partial<Record<NodeJS.Platform, (options: BackendOptions) => Promise<Backend>>> = {
  linux: startLinux,
  darwin: startMacOS,
};

export class Starter {
  /** Set only once it has proved itself. */
  backend?: Backend;
  isClosed = false;
  #starting?: Promise<string | undefined>;
  #failure?: { problem: string; at: number };

  constructor(private readonly options: BackendOptions) {}

  /** Quick once it works. Otherwise it resolves to sentences that say what is wrong and how to mend it. */
  async ensureWorking(prepare: () => void, prove: (backend: Backend) => Promise<void>): Promise<string | undefined> {
    if (this.backend?.alive) return undefined;
    if (this.#failure && performance.now() - this.#failure.at < RETRY_MS) return this.#failure.problem;
    return (this.#starting ??= this.#start(prepare, prove).finally(() => (this.#starting = undefined)));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.#starting;
    this.backend?.close();
  }

  async #start(prepare: () => void, prove: (backend: Backend) => Promise<void>): Promise<string | undefined> {
    this.backend?.close();
    this.backend = undefined;
    let backend: Backend | undefined;
    try {
      const startBackend = BACKENDS[process.platform];
      if (!startBackend) throw new SandboxError("The sandbox works only on Linux and macOS.");
      if (this.isClosed) throw new Error("the server is closing");
      prepare();
      mkdirSync(this.options.folders.shellFiles, { recursive: true, mode: 0o700 });
      backend = await startBackend(this.options);
      await prove(backend);
      this.backend = backend;
      return (this.#failure = undefined);
    } catch (error) {
      backend?.close();
      const problem =
        error instanceof SandboxError ? error.message : `The sandbox could not start (${messageOf(error)}).`;
      this.#failure = { problem, at: performance.now() };
      return problem;
    }
  }
}
