// The limits on calls and replies. They follow from the kind of client and from the environment, never from settings.
import { MAX_DELAY_MS } from "../../settings/table";

/** Safely below the 60 s after which many clients give up on a call. */
export const USUAL_WAIT_MS = 48_000;

export interface CallLimits {
  heartbeatMs: number;
  replyBytes: number;
  /** Whether `replyBytes` holds for the `run` tool too. */
  boundsRun: boolean;
  maxWaitMs: number;
  /** If set, every call is answered within this time, even if its command has not started. */
  answerWithinMs?: number;
}

/** `editor` is a server that the extension defined, and `window` one that another client started with `--window`. */
export type ServerMode = "standalone" | "editor" | "window";

/** The variable lets tests shorten the wait. It is not public. */
function windowDeadlineMs(): number {
  return Math.min(numberVariable("BASH_MCP_TEST_DEADLINE_MS") ?? Infinity, USUAL_WAIT_MS);
}

export function limitsOf(mode: ServerMode): CallLimits {
  const replyBytes = numberVariable("BASH_MCP_REPLY_BYTES", 200);
  return {
    heartbeatMs: numberVariable("BASH_MCP_HEARTBEAT_MS") ?? 10_000,
    // VS Code hands a model only the path of a longer reply.
    replyBytes: replyBytes ?? (mode === "editor" ? 8000 : 30_000),
    boundsRun: replyBytes !== undefined,
    maxWaitMs: mode === "editor" ? 600_000 : USUAL_WAIT_MS,
    answerWithinMs: mode === "window" ? windowDeadlineMs() : undefined,
  };
}

/** One that is blank counts as not set. */
export function textVariable(name: string): string | undefined {
  return process.env[name]?.trim() ? process.env[name] : undefined;
}

export function numberVariable(name: string, least = 1): number | undefined {
  const text = textVariable(name)?.trim();
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least) return Math.min(Number(text), MAX_DELAY_MS);
  throw new Error(`${name} must be a whole number of ${least} or more, not ${JSON.stringify(text)}`);
}
