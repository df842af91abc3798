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
  /** All of it in a few words, such as "added 300 files in gen/, a.txt". Empty if it has no file and no repository. */
  summary: z.string(),
  /** Sentences that say what an undo of this command leaves as it is. */
  caveats: z.array(z.string()),
  /** A sentence, if all that it did was to remove what a build makes again. */
  onlyRebuilt: z.string().optional(),
  /** Absent if the record was never reversed, or only by a release that did not store this. */
  status: UndoStatus.optional(),
});
export type Changes = z.infer<typeof Changes>;

/** Whether an undo has anything left to take back. */
export const isUndoable = ({ total, repositories, status }: Changes): boolean =>
  status !== "undone" && (total > 0 || repositories !== undefined);

/** A file or a repository that keeps an undo from going ahead. */
export interface Obstacle {
  key: string;
  name: string;
  why: string;
  isRepository?: boolean;
  /** True if it is only later work, which Rewind would take back too. */
  isLaterWork?: boolean;
}

/** An obstacle, as the planner of one file or one repository gives it. */
export type ObstacleReason = Pick<Obstacle, "why" | "isLaterWork">;

/** An item that an undo leaves as it is, though nothing refuses the undo. */
export interface LeftAlone {
  name: string;
  why: string;
  /** True for a file that only starts unticked, and goes back if it is named. */
  canBeNamed?: boolean;
}

/** A file or a folder that snapshots do not cover, though no build makes it again. */
export const LeftOut = z.object({
  path: z.string(),
  /** For display: relative to the workspace. */
  name: z.string(),
  /** Goes on from "It", such as "cannot be read". */
  why: z.string(),
});
export type LeftOut = z.infer<typeof LeftOut>;

/** What can be said about undoing a command before it runs. */
export const Coverage = z.object({
  /** Why no snapshot can be taken at all, as a sentence. */
  noSnapshot: z.string().optional(),
  /** All that is left out of the workspace, and of the named paths. */
  leftOut: z.array(LeftOut),
  /** Those of the named paths, as they were given, that are or hold any of that. */
  uncovered: z.array(z.string()),
  /** The files and the folders of installed packages that have hard links from outside the workspace. */
  hardLinked: z.array(z.string()).optional(),
  /** The top of each repository in the workspace that is not below an ignored folder. For a bare one, its HEAD. */
  repositories: z.array(z.string()).optional(),
});
export type Coverage = z.infer<typeof Coverage>;

export const CoverageRequest = z.object({
  /** The command's. */
  id: z.string(),
  /** The absolute paths that its line names for removal or overwriting. */
  paths: z.array(z.string()),
  /** All that counts as the workspace for it. */
  folders: z.array(z.string()),
  /** The verdict relies on the answer, so the command's snapshot is taken now. Otherwise nothing named is copied yet. */
  takesSnapshot: z.boolean(),
});
export type CoverageRequest = z.infer<typeof CoverageRequest>;

/** A protected file that has changed while something ran in the sandbox. */
export const ProtectedChange = z.object({
  path: z.string(),
  changedAt: z.number(),
  /** Whether it was removed. `content` is then what it held. */
  isRemoval: z.boolean(),
  /** In base64. Absent if no commit could hold it. */
  content: z.string().optional(),
});
export type ProtectedChange = z.infer<typeof ProtectedChange>;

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
  /** Everything since before that command, whoever changed it. */
  rewind: z.boolean().optional(),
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
  /** Sentences on what would not be taken back. */
  caveats: z.array(z.string()),
  /** Differs whenever what would change does. */
  plan: z.string(),
});
export type UndoPreview = z.infer<typeof UndoPreview>;

/** `undoId` is the id under which the server has reported this undo as `decided` and `started`, and will as `ended`. */
export const UndoOrder = UndoRequest.extend({ id: z.string(), undoId: z.string(), plan: z.string() });
export type UndoOrder = z.infer<typeof UndoOrder>;

/** `text` is for the model: what went back and what was left alone, or the files and refs that refused the undo. */
export const UndoResult = z.object({ done: z.boolean(), text: z.string() });
export type UndoResult = z.infer<typeof UndoResult>;

/** A piece of a unified diff. One with a `path` is about that file, whose name is `name`. */
export const DiffPart = z.object({ text: z.string(), path: z.string().optional(), name: z.string().optional() });
export type DiffPart = z.infer<typeof DiffPart>;

/** Each method rejects with a message for the model if the request names nothing that can be undone. */
export interface UndoService {
  /** Waits for the first snapshot as a command would. */
  undoCoverage(request: CoverageRequest): Promise<Coverage>;
  /** Takes the snapshot after the command `id`, which has ended. Gives `Coverage.repositories`, or null if it cannot. */
  repositoriesAfter(request: { id: string }): Promise<string[] | null>;
  /** The paths of the changes that the user saved in the editor, or that lead to what a commit of theirs holds. */
  usersChanges(request: { changes: ProtectedChange[] }): Promise<string[]>;
  undoPreview(request: UndoRequest): Promise<UndoPreview>;
  /** The unified diff of what the commands changed. The server leaves out, masks and cuts. */
  undoDiff(request: UndoRequest): Promise<DiffPart[]>;
  undo(order: UndoOrder): Promise<UndoResult>;
}

/** The schemas of each method's request and response. */
export const UNDO_METHODS = {
  undoCoverage: { request: CoverageRequest, response: Coverage },
  repositoriesAfter: { request: z.object({ id: z.string() }), response: z.array(z.string()).nullable() },
  usersChanges: { request: z.object({ changes: z.array(ProtectedChange) }), response: z.array(z.string()) },
  undoPreview: { request: UndoRequest, response: UndoPreview },
  undoDiff: { request: UndoRequest, response: z.array(DiffPart) },
  undo: { request: UndoOrder, response: UndoResult },
} satisfies Record<keyof UndoService, object>;

/** A service that passes each call on to `send`. */
export function forwardUndo(send: (method: keyof UndoService, request: never) => Promise<unknown>): UndoService {
  const names = Object.keys(UNDO_METHODS) as (keyof UndoService)[];
  const methods = names.map((name) => [name, (request: never) => send(name, request)]);
  return Object.fromEntries(methods) as UndoService;
}
