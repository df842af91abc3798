// Decides whose each change of a snapshot is. Two snapshots do not show that, so it goes by who was active.
import { CLOCK_TICK_MS } from "../../files/disk";
import { isAtOrBelowAny } from "../paths";
import type { Call } from "./calls";

/** Whose a group of changes is. With neither `calls` nor `undoId`, they are edits between commands. */
export interface Author {
  calls: Call[];
  undoId?: string;
  /** Whether the editor reported them. */
  isReported?: boolean;
  /** For changes that the watcher missed: when the step that they belong to began. */
  beganAt?: number;
}

/** A step with active commands whose snapshot relied on the watcher. */
export interface UncheckedStep {
  beganAt: number;
  endedAt: number;
  calls: Call[];
}

export interface Evidence {
  /** The calls that are active, or that were until a time. */
  calls: Call[];
  /** The call for whose end this snapshot is taken, and at once. */
  endedNow: string | undefined;
  /** The undo that has just been made, and the paths and the tops of the repositories that it wrote. */
  undo: { id: string; paths: ReadonlySet<string> } | undefined;
  isReported(path: string, changedAt: number): boolean;
  /** Set for a walk that checks the watcher: the steps to check, and the paths that it has reported since. */
  check: { steps: UncheckedStep[]; reported: ReadonlySet<string> } | undefined;
}

export interface Suspect {
  /** The path that changed, or the top of the repository. */
  path: string;
  at: number;
  kind: "removal" | "inPlace" | "other";
}

/** Returns a function that gives the same object for changes that go into the same step. */
export function authorsBy(evidence: Evidence): (change: Suspect) => Author {
  const authors = new Map<string, Author>();
  return (change) => {
    const author = authorOf(change, evidence);
    const key = `${author.undoId} ${author.isReported} ${author.beganAt} ${author.calls.map(({ id }) => id).join()}`;
    if (!authors.has(key)) authors.set(key, author);
    return authors.get(key)!;
  };
}

function authorOf({ path, at, kind }: Suspect, { calls, endedNow, undo, check, ...evidence }: Evidence): Author {
  if (undo?.paths.has(path)) return { calls: [], undoId: undo.id };
  if (evidence.isReported(path, at)) return { calls: [], isReported: true };
  if (check && kind === "inPlace" && !isAtOrBelowAny(path, check.reported)) {
    const step = check.steps.findLast(({ beganAt, endedAt }) => at > beganAt - CLOCK_TICK_MS && at < endedAt);
    if (step) return { calls: step.calls, beganAt: step.beganAt };
  }
  // A removal's time is its folder's, which any later change there moves on. Bringing a file back loses nothing.
  const wasActive = ({ id, state, activeUntil = Infinity }: Call): boolean =>
    state === "active" || id === endedNow || at < activeUntil + 1 || kind === "removal";
  return { calls: calls.filter(wasActive) };
}
