// The history and Undo of a process with no window: a server with --undo, and the flags --history, --revert and --rewind.
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Settings } from "../settings/table";
import type { StandaloneOptions, StandaloneWorkspace } from "../workspace/standalone";

export function printProblem(text: string): void {
  process.stderr.write(`bash-mcp: ${text}\n`);
}

function optionsOf({ workspace, historyDays, undoSizeGB }: Settings): StandaloneOptions {
  const undoWorker = join(__dirname, "undo-worker.js");
  return { folders: workspace, historyDays, undoSizeGB, undoWorker, onProblem: printProblem };
}

export async function openLocalWorkspace(settings: Settings, folders: string[]): Promise<StandaloneWorkspace> {
  const { openStandalone } = await import("../workspace/standalone");
  return openStandalone({ ...optionsOf(settings), folders });
}

/** Resolves to the exit code. */
export async function printHistory(settings: Settings): Promise<number> {
  const { listHistory } = await import("../workspace/standalone");
  const lines = await listHistory(optionsOf(settings));
  if (lines.length === 0) printProblem(`no command has been recorded in ${settings.cwd}. A server records with --undo`);
  for (const line of lines) process.stdout.write(`${line}\n`);
  return 0;
}

/** Shows the list, and reads the answer from standard input. The end of the input is a no. */
async function confirm(list: string): Promise<boolean> {
  process.stdout.write(`${list}\nRewind? [y/N] `);
  for await (const answer of createInterface({ input: process.stdin })) return /^y(es)?$/i.test(answer.trim());
  return false;
}

/** Resolves to the exit code, which is 1 if nothing was undone. */
export async function revertCommand(settings: Settings, id: string, { isRewind = false } = {}): Promise<number> {
  const { revert, rewind } = await import("../workspace/standalone");
  const { done, text } = await (isRewind ? rewind(optionsOf(settings), id, confirm) : revert(optionsOf(settings), id));
  (done ? process.stdout : process.stderr).write(`${text}\n`);
  return done ? 0 : 1;
}
