// What every way of running a command looks like to its caller.
import { codeOf, messageOf } from "../../protocol/errors";
import type { Stream } from "../output";

export type Exit =
  { status: "exited"; exitCode: number } | { status: "killed"; signal: string } | { status: "failed"; why: string };

export interface Sink {
  /** The chunk's memory is used again after the call. */
  write(stream: Stream, chunk: Uint8Array): void;
}

export interface Terminal {
  type(data: string): void;
  resize(columns: number, rows: number): void;
  /** Sends the listener recent output and all that follows, in place of an earlier listener. */
  watch(listener: ((data: string) => void) | undefined): void;
}

export interface Execution {
  /** Never rejects. By then all of its output is in the sink. */
  ended: Promise<Exit>;
  /** Ends its processes. `ended` settles once they are gone. */
  stop(): void;
  /** Frees its session for the next command, and lets it run on. */
  detach?(): void;
  terminal?: Terminal;
}

export function exitOf(code: number | null, signal: string | null): Exit {
  return code === null ? { status: "killed", signal: signal ?? "unknown" } : { status: "exited", exitCode: code };
}

export function launchFailure(shell: string, error: unknown): Exit {
  const hint = codeOf(error) === "ENOENT" ? " (is it installed? BASH_MCP_SHELL or bashMcp.shell names the shell)" : "";
  return { status: "failed", why: `failed to launch shell "${shell}": ${messageOf(error)}${hint}` };
}

export function withoutComments(code: string): string {
  return code.replace(/^ *#.*\n|^ +/gm, "");
}

export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
