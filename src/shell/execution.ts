// A running command as its caller sees it, whether it runs in a session, a one-shot shell or a job.
import type { Stream } from "../output";

export type Exit =
  { status: "exited"; exitCode: number } | { status: "killed"; signal: string } | { status: "failed"; why: string };

export interface OutputSink {
  /** The chunk's memory is reused after the call, so a sink copies what it keeps. */
  write(stream: Stream, chunk: Uint8Array): void;
}

export interface Terminal {
  type(data: string): void;
  resize(columns: number, rows: number): void;
  /** Sends the listener recent output and all that follows. It replaces an earlier listener. */
  watch(listener: ((data: string) => void) | undefined): void;
}

export interface Execution<Result = Exit> {
  /** Never rejects. When it resolves, all of the command's output is in the sink. */
  ended: Promise<Result>;
  /** Ends the command's processes. `ended` resolves once they are gone. */
  stop(): void;
  /** Lets the command run on, and frees its session for the next command. */
  detach?(): void;
  terminal?: Terminal;
}
