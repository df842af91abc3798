// The JSON-RPC methods between a server and the editor's window.
//
// From the server:
//   requests       `settings`, `ask`, `report`, and those of `UndoService` in undo.ts
//   notifications  `report` (where the server does not wait for notes), `resume`, `problem`, `terminal`, and
//                  `moving`, on which the window lets the server go to another window by closing the connection
// From the window:
//   requests       `order`, `readOutput`, `tryPermissions`
//   notifications  `settingsChanged`, on which the server judges its waiting questions again
// From another window of the workspace:
//   requests       `readOutput`, for the output that this window's servers hold
//
// No method answers a question or changes a setting: an answer is only ever the response to an `ask`.
import * as z from "zod";
import { Decided, Event } from "./events";
import { Permission } from "./verdict";

/** Changes whenever a server of one release could misunderstand a window of another. */
export const BRIDGE_VERSION = 6;
export const OTHER_VERSION = "this server and its window are of different versions. A new chat starts a new server";

export const SettingsRequest = z.object({
  /** The server's `BRIDGE_VERSION`. A server can outlive an update of the extension. */
  v: z.number().optional(),
  /** A server that hosts a script names it, and gets that script's `env` in its settings. */
  script: z.string().optional(),
  /** The settings then hold what the user has permitted for this chat alone. */
  chat: z.string().optional(),
  /** The settings then hold `windowEnv`. */
  withEnvironment: z.boolean().optional(),
});
export type SettingsRequest = z.infer<typeof SettingsRequest>;

/** What `report` returns: notes for the reply. */
export const Notes = z.array(z.string());

/** A command that was live before this connection, as the events that made it so. */
export const Resume = z.object({ decided: Decided, events: z.array(Event) });
export type Resume = z.infer<typeof Resume>;

/** A protected file that the sandbox's guard has put back, and the file in which it keeps what a command wrote there. */
export const RejectedVersion = z.object({ path: z.string(), keptAt: z.string() });
export type RejectedVersion = z.infer<typeof RejectedVersion>;

/** A fault that is about no one command. It replaces the earlier one with its `key`; an empty `text` withdraws that one. */
export const ServerProblem = z.object({
  key: z.string().optional(),
  text: z.string(),
  rejected: RejectedVersion.optional(),
});

/** What a job's terminal printed, for a window that attached to it. */
export const TerminalData = z.object({ id: z.string(), data: z.string() });

const id = z.string();
const size = z.int().positive().max(2000);

/** What the user does to a command in the panel, or in a job's terminal. */
export const Order = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["stop", "background", "attach", "detach"]), id }),
  z.object({ type: z.literal("input"), id, data: z.string() }),
  z.object({ type: z.literal("resize"), id, columns: size, rows: size }),
]);
export type Order = z.infer<typeof Order>;

/** Asks for a command's cleaned and masked output, both streams in the order that they came. `from` is 0 or a `next`. */
export const OutputRequest = z.object({
  id,
  from: z.number(),
  /** Only to open a job's link, which may hold a secret. */
  unmasked: z.boolean().optional(),
});
export type OutputRequest = z.infer<typeof OutputRequest>;

/** `text` is final, and `pending` is what may still change after it, such as a job's screen. `ended`: no more comes. */
export const OutputPart = z.object({ text: z.string(), pending: z.string(), next: z.number(), ended: z.boolean() });
export type OutputPart = z.infer<typeof OutputPart>;

/** Asks whether these would settle the waiting question `id`. The response is null if they would, and else says why not. */
export const PermissionTrial = z.object({ id, permissions: z.array(Permission) });
export type PermissionTrial = z.infer<typeof PermissionTrial>;

/** What `--doctor` sends to a window that has forked it: the text that it prints, and why the sandbox cannot work. */
export const DoctorReport = z.object({ text: z.string(), problem: z.string().optional() });
export type DoctorReport = z.infer<typeof DoctorReport>;
