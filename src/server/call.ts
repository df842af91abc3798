// One call of a tool, and its reply, apart from the protocol that carries them.
import type { Answer, Question, Status } from "../protocol/events";

export interface Call {
  chat: string;
  signal: AbortSignal;
  /** Absent unless the client asked for progress. */
  progress?: (message: string) => void;
  /** Absent unless the client can put a question to its user. */
  elicit?: (question: Question, signal: AbortSignal) => Promise<Answer>;
}

export interface Facts {
  id: string;
  status: Status;
  exitCode?: number;
  signal?: string;
  cwd: string;
}

export interface Reply {
  blocks: string[];
  isError: boolean;
  facts?: Facts;
}

export interface Listing {
  name: string;
  title?: string;
  description?: string;
  inputSchema: { type: "object"; [key: string]: unknown };
  annotations?: { readOnlyHint?: boolean };
}

/** What a server offers. A call that throws is answered with the error's message. */
export interface Toolbox {
  /** VS Code puts it before the name of each tool. */
  title: string;
  instructions?: string;
  list(): Promise<Listing[]>;
  call(name: string, args: Record<string, unknown>, call: Call): Promise<Reply>;
  /** Present where the list can change. */
  onChange?(listener: () => void): void;
}

export function toolResult({ blocks, isError, facts }: Reply): {
  content: { type: "text"; text: string }[];
  isError: boolean;
  _meta?: { "bash-mcp/result": Facts };
} {
  // Some clients join the blocks with nothing between them.
  const content = blocks.map((text, index) => ({ type: "text" as const, text: index ? `\n${text}` : text }));
  return { content, isError, ...(facts && { _meta: { "bash-mcp/result": facts } }) };
}
