// Owns the worker thread. Requests queue on this side, so that a crash fails only the request in progress.
import { Worker } from "node:worker_threads";
import type { Engine } from "./engine";
import type { GitSearch } from "./types";

type Operation = keyof Engine;
type Result<Name extends Operation> = Awaited<ReturnType<Engine[Name]>>;

export interface Request {
  operation: Operation;
  parameters: unknown[];
  gitSearch: GitSearch;
}

export type Reply = { value: unknown } | { error: string };

export class Thread {
  private worker: Worker | undefined;
  private settle: ((reply: Reply) => void) | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly file: string,
    private readonly storage: string,
    private readonly gitSearch: () => GitSearch,
  ) {}

  /** A request whose `signal` has aborted by its turn is not sent. */
  call<Name extends Operation>(
    operation: Name,
    parameters: Parameters<Engine[Name]>,
    signal?: AbortSignal,
  ): Promise<Result<Name>> {
    const result = this.queue.then(async (): Promise<Result<Name>> => {
      signal?.throwIfAborted();
      const reply = await this.send({ operation, parameters, gitSearch: this.gitSearch() });
      if ("error" in reply) throw new Error(reply.error);
      return reply.value as Result<Name>;
    });
    this.queue = result.catch(() => undefined);
    return result;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.worker?.terminate();
  }

  private async send(request: Request): Promise<Reply> {
    if (this.stopped) return { error: "undo has been shut down" };
    const worker = (this.worker ??= this.start());
    worker.ref();
    try {
      return await new Promise<Reply>((resolve) => {
        this.settle = resolve;
        worker.postMessage(request);
      });
    } finally {
      this.settle = undefined;
      worker.unref();
    }
  }

  private start(): Worker {
    const worker = new Worker(this.file, { workerData: this.storage });
    let cause = "";
    worker.on("message", (reply: Reply) => this.settle?.(reply));
    worker.on("error", (error) => (cause = ` (${error.message})`));
    worker.on("exit", () => {
      this.worker = undefined;
      this.settle?.({ error: `undo's worker thread stopped${cause}` });
    });
    return worker;
  }
}
