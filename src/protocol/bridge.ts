// The JSON-RPC methods between a server and the editor's window.
//
// A server sends the requests `settings`, `ask` and `report` (a notification where it does not wait for notes), and the
// notifications `resume`, `problem` and `terminal`. The window sends the request `order`. No method answers a question
// or changes a setting: an answer is only ever the response to an `ask`.
import * as z from "zod";
import { Decided, Event } from "./events";

/** A server that hosts a script names it, and gets that script's `env` in its settings. */
export const SettingsRequest = z.object({ script: z.string().optional() });

/** What `report` returns: notes for the reply. */
export const Notes = z.array(z.string());

/** A command that was live before this connection, as the events that made it so. */
export const Resume = z.object({ decided: Decided, events: z.array(Event) });
export type Resume = z.infer<typeof Resume>;

export const ServerProblem = z.object({ text: z.string() });

/** What a job's terminal printed, for a window that attached to it. */
export const TerminalData = z.object({ id: z.string(), data: z.string() });

const id = z.string();
const size = z.int().positive().max(2000);

/** `save` returns the path of a file with the whole output. The others return nothing. */
export const Order = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["stop", "background", "save", "attach", "detach"]), id }),
  z.object({ type: z.literal("input"), id, data: z.string() }),
  z.object({ type: z.literal("resize"), id, columns: size, rows: size }),
]);
export type Order = z.infer<typeof Order>;

/** Whether a folder is one that only this user can enter. Whoever else could listen in it could approve commands. */
export function isPrivate(folder: { isDirectory(): boolean; uid: number; mode: number }, uid?: number): boolean {
  return folder.isDirectory() && folder.uid === uid && (folder.mode & 0o077) === 0;
}
