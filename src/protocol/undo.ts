// What a command changed, as the panel and the `undo` tool show it, and what a server asks of a workspace about Undo.
// Over the socket, each method of `UndoService` is a request of its name.
import * as z from "zod";

/** What files and repositories have in common: each is one line with a tick box. */
const ChangedItem = z.object({
  /** Identifies the item in a request to show or skip it. It is the same in every command that changed the item. */
  key: z.string(),
  /** For display. A file's name is relative to the workspace. */
  name: z.string(),
  /** Why the item starts unticked, as a sentence. Absent if it starts ticked. */
  doubt: z.string().optional(),
  /** True if this change has been taken back, and not made again by a redo. */
  undone: z.boolean().optional(),
});

export const ChangedFile = ChangedItem.extend({
  change: z.enum(["added", "changed", "removed"]),
  /** False for a folder, which has nothing to show in a diff editor. */
  diffable: z.boolean(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** Git's state in one repository. It is undone as a whole. Its name is "git", or "git in lib" for a nested one. */
export const ChangedRepository = ChangedItem.extend({
  /** A phrase for each change, such as "branch main moved from 1a2b3c4 to 5d6e7f8" or "a stash was dropped". */
  details: z.array(z.string()),
});
export type ChangedRepository = z.infer<typeof ChangedRepository>;

/**
 * What undos and redos have made of a record. "redone" means that it was undone and is now wholly in effect again.
 * The record of an undo is itself "undone" once its command has been redone.
 */
export const UndoStatus = z.enum(["undone", "partlyUndone", "redone"]);
export type UndoStatus = z.infer<typeof UndoStatus>;

export const Changes = z.object({
  /** The first few hundred files, and every file that starts unticked. */
  files: z.array(ChangedFile),
  /** The number of changed files. It is 0 where only git's state changed, or only what Undo does not cover. */
  total: z.number(),
  /** Absent if git's state did not change. */
  repositories: z.array(ChangedRepository).optional(),
  /** Sentences that say what an undo of this command leaves as it is. */
  caveats: z.array(z.string()),
  /** Absent if the record was never reversed, or only by a release that did not store this. */
  status: UndoStatus.optional(),
});
export type Changes = z.infer<typeof Changes>;

/** Whether an undo has anything left to take back. */
export const isUndoable = ({ total, repositories, status }: Changes): boolean =>
  status !== "undone" && (total > 0 || repositories !== undefined);

/** A file or a repository that keeps an undo from going ahead. */
export const Obstacle = z.object({ key: z.string(), name: z.string(), why: z.string() });
export type Obstacle = z.infer<typeof Obstacle>;

/** A path that a command line names for removal or overwriting, and that Undo could not bring back. */
export const UncoveredPath = z.object({
  /** Absolute, as it was given. */
  path: z.string(),
  /** `regenerated` is what a build or an install makes again, such as `node_modules`. `git` is a `.git` folder. */
  reason: z.enum(["outside", "regenerated", "tooLarge", "unreadable", "git"]),
  /** A sentence for the user that names the path. */
  why: z.string(),
});
export type UncoveredPath = z.infer<typeof UncoveredPath>;

/** What can be said about undoing a command before it runs. */
export const Coverage = z.object({
  /** Why no snapshot can be taken at all, as a sentence. */
  noSnapshot: z.string().optional(),
  uncovered: z.array(UncoveredPath),
});
export type Coverage = z.infer<typeof Coverage>;

export const CoverageRequest = z.object({
  /** The absolute paths that a line names for removal or overwriting. */
  paths: z.array(z.string()),
});
export type CoverageRequest = z.infer<typeof CoverageRequest>;

/** The arguments of the undo tool. */
export const UndoRequest = z.object({
  chat: z.string(),
  /** The command to reverse. By default, the chat's latest that changed something. */
  id: z.string().optional(),
  /** Only these paths, as the model gave them: absolute, or relative to `cwd` or to the workspace. */
  files: z.array(z.string()).optional(),
  cwd: z.string(),
  /** Also the chat's later commands, as one step. */
  andLater: z.boolean().optional(),
});
export type UndoRequest = z.infer<typeof UndoRequest>;

export const UndoPreview = z.object({
  /** The command that the request means. */
  id: z.string(),
  /** Its text. For an undo's own id, the text of the command that was undone. */
  command: z.string(),
  kind: z.enum(["undo", "redo"]),
  /** What would change, a short line each, for the question. */
  lines: z.array(z.string()),
  /** The absolute paths that would be written or removed, for the policy. */
  paths: z.array(z.string()),
});
export type UndoPreview = z.infer<typeof UndoPreview>;

/** `undoId` is the id under which the server has reported this undo as `decided` and `started`, and will as `ended`. */
export const UndoOrder = UndoRequest.extend({ id: z.string(), undoId: z.string() });
export type UndoOrder = z.infer<typeof UndoOrder>;

/** `text` is for the model: what went back and what was left alone, or the files and refs that refused the undo. */
export const UndoResult = z.object({ done: z.boolean(), text: z.string() });
export type UndoResult = z.infer<typeof UndoResult>;

/** Each method rejects with a message for the model if the request names nothing that can be undone. */
export interface UndoService {
  /** Waits for the first snapshot as a command would. */
  undoCoverage(request: CoverageRequest): Promise<Coverage>;
  undoPreview(request: UndoRequest): Promise<UndoPreview>;
  /** The unified diff of what the commands changed. The server masks and cuts it. */
  undoDiff(request: UndoRequest): Promise<string>;
  undo(order: UndoOrder): Promise<UndoResult>;
}
