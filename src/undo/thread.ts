// Owns the worker thread. Requests queue on this side, so that a crash fails only the request in progress.
import { Worker } from "node:worker_threads";
import type { Engine, EngineOptions, News } from "./engine";
import { Lock } from "./store/lock";
import { newOwner } from "./store/owner";
import type { EngineSettings } from "./types";

/** Several times what the largest workspace needs. Under 2 GiB, V8 lets far less garbage pile up between collections. */
const HEAP_MIB = 1200;

type Operation = Exclude<keyof Engine, "prepare" | "takeNews">;
type Result<Name extends Operation> = Awaited<ReturnType<Engine[Name]>>;

export interface Request {
  operation: Operation;
  parameters: unknown[];
  settings: EngineSettings;
}

export type Reply = ({ value: unknown } | { error: string }) & { news?: News };

export class Thread {
  hasStarted = false;
  isStopped = false;
  private worker: Worker | undefined;
  private settle: ((reply: Reply) => void) | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly file: string,
    private readonly files: Omit<EngineOptions, "owner">,
    private readonly settings: () => EngineSettings,
    private readonly onNews: (news: News) => void,
  ) {}

  call<Name extends Operation>(operation: Name, parameters: Parameters<Engine[Name]>): Promise<Result<Name>> {
    this.hasStarted = true;
    const result = this.queue.then(async (): Promise<Result<Name>> => {
      const reply = await this.send({ operation, parameters, settings: this.settings() });
      if (reply.news) this.onNews(reply.news);
      if ("error" in reply) throw new Error(reply.error);
      return reply.value as Result<Name>;
    });
    this.queue = result.catch(() => undefined);
    return result;
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.worker?.terminate();
  }

  private async send(request: Request): Promise<Reply> {
    if (this.isStopped) return { error: "undo has been shut down" };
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
    const owner = newOwner();
    const worker = new Worker(this.file, {
      workerData: { ...this.files, owner },
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
    });
    let cause = "";
    worker.on("message", (reply: Reply) => this.settle?.(reply));
    worker.on("error", (error) => (cause = ` (${error.message})`));
    worker.on("exit", () => {
      this.worker = undefined;
      new Lock(this.files.storage, owner).abandon();
      this.settle?.({ error: `undo's worker thread stopped${cause}` });
    });
    return worker;
  }
}
