// The entry of the worker thread.
import { parentPort, workerData } from "node:worker_threads";
import { explain } from "./disk";
import { Engine } from "./engine";
import type { Reply, Request } from "./thread";

const engine = new Engine(workerData as string);

function answer({ operation, parameters }: Request): Reply {
  try {
    const perform = engine[operation].bind(engine) as (...parameters: unknown[]) => unknown;
    return { value: perform(...parameters) };
  } catch (error) {
    return { error: explain(error) };
  }
}

parentPort?.on("message", (request: Request) => parentPort?.postMessage(answer(request)));
