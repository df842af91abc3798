// One call of a tool and its reply, with nothing of the protocol that carries them.
import type { Answer, Question, Status } from "../protocol/events";

/** The chat of a client that names none. A server gives a workspace a name that is unique to that server instead. */
export const ONLY_CHAT = "default";

export interface Call {
  chat: string;
  /** The name that the client gave itself. Untrusted text. */
  client?: string;
  signal: AbortSignal;
  /** When the call must have been answered, in milliseconds since the epoch. Set only with `--window`. */
  deadline?: number;
  /** Set with `deadline`. It is told of the command that the call runs, whose id a late reply is kept under. */
  onCommand?: (output: { id: string } | Promise<{ id: string }>) => void;
  /** Absent unless the client asked for progress. */
  progress?: (message: string) => void;
  /** Absent unless the client can put a question to its user. */
  elicit?: (question: Question, signal: AbortSignal) => Promise<Answer>;
}

/** What a reply holds in `_meta["bash-mcp/result"]`. */
export interface ResultMeta {
  id: string;
  status: Status;
  exitCode?: number;
  signal?: string;
  cwd: string;
  sandbox?: true;
}

export interface Reply {
  blocks: string[];
  isError: boolean;
  meta?: ResultMeta;
}

/** A tool as `tools/list` gives it. */
export interface ToolListing {
  name: string;
  title?: string;
  description?: string;
  inputSchema: { type: "object"; [key: string]: unknown };
  annotations?: { readOnlyHint?: boolean };
}

/** The tools that a server offers: our own, or a hosted script's. A call that throws is answered with the error. */
export interface ToolSet {
  /** VS Code puts it before the name of each tool. */
  title: string;
  instructions?: string;
  list(): Promise<ToolListing[]>;
  call(name: string, args: Record<string, unknown>, call: Call): Promise<Reply>;
  /** Present where the list can change. */
  onChange?: ((listener: () => void) => void) | undefined;
}

export function toolResult({ blocks, isError, meta }: Reply): {
  content: { type: "text"; text: string }[];
  isError: boolean;
  _meta?: { "bash-mcp/result": ResultMeta };
} {
  // Some clients join the blocks with nothing between them.
  const content = blocks.map((text, index) => ({ type: "text" as const, text: index ? `\n${text}` : text }));
  return { content, isError, ...(meta && { _meta: { "bash-mcp/result": meta } }) };
}
