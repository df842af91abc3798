// The entry of the worker thread.
import { parentPort, workerData } from "node:worker_threads";
import { explain } from "./disk";
import { Engine, type EngineOptions } from "./engine";
import { setGitSearch } from "./git/run";
import type { Reply, Request } from "./thread";

// Electron's `fs` shows a file named `*.asar` as a folder. This switches that off, for this thread only.
Object.assign(process, { noAsar: true });

const engine = new Engine(workerData as EngineOptions);

async function answer({ operation, parameters, settings }: Request): Promise<Reply> {
  setGitSearch(settings.gitSearch);
  engine.prepare(settings.sizeGB);
  try {
    const perform = engine[operation].bind(engine) as (...parameters: unknown[]) => unknown;
    return { value: await perform(...parameters), news: engine.takeNews() };
  } catch (error) {
    return { error: explain(error), news: engine.takeNews() };
  }
}

parentPort?.on("message", (request: Request) => void answer(request).then((reply) => parentPort?.postMessage(reply)));
