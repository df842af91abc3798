// The commands and jobs that have begun and not ended. They are part of the head, so every process sees the same ones.
import * as z from "zod";
import { Lock } from "../store/lock";
import { isAlive } from "../store/owner";
import { statIfExists, type Store } from "../store/store";

export const HEARTBEAT_MS = 200;

/** A command may go on writing for a moment after its process last showed that it was alive. */
export const DEATH_GRACE_MS = 500;

export const Call = z.object({
  id: z.string(),
  owner: z.string(),
  /** The time of the snapshot before it. */
  beganAt: z.number(),
  /** An `ended` call stays until a snapshot has recorded what it did. */
  state: z.enum(["active", "waiting", "idle", "ended"]),
  /** Set if it was active until this time, and no snapshot has been taken since. */
  activeUntil: z.number().optional(),
  roots: z.array(z.string()),
  named: z.array(z.string()),
  writesGit: z.boolean().optional(),
  pushes: z.boolean().optional(),
  sandbox: z.boolean().optional(),
  /** Whether a step has changes of it. */
  hasSteps: z.boolean().optional(),
  /** Set if the snapshot before it failed or came late. */
  hadNoSnapshot: z.boolean().optional(),
});
export type Call = z.infer<typeof Call>;

/** Whether the changes that the next snapshot finds may be its own. */
export const isActive = ({ state, activeUntil }: Call): boolean => state === "active" || activeUntil !== undefined;

/** The call in another state from the time `at` on. */
export function withState(call: Call, state: Call["state"], at: number): Call {
  return { ...call, state, activeUntil: call.state === "active" && state !== "active" ? at : call.activeUntil };
}

/** The calls as they are once a snapshot has recorded all that they did. */
export const afterSnapshot = (calls: Call[]): Call[] =>
  calls
    .filter(({ state }) => state !== "ended")
    .map((call) => ({ ...call, activeUntil: undefined, hadNoSnapshot: undefined }));

/** An owner touches this while it has an active call. */
export const heartbeatPath = (store: Store, owner: string): string => store.path("locks", owner);

/** The call, ended if its process or its worker thread has died. */
export function endIfAbandoned(call: Call, store: Store): Call {
  if (call.state === "ended" || (isAlive(call.owner) && new Lock(store.folder, call.owner).isInUse)) return call;
  const aliveAt = Math.max(call.beganAt, statIfExists(heartbeatPath(store, call.owner))?.mtimeMs ?? 0);
  return withState(call, "ended", aliveAt + DEATH_GRACE_MS);
}
