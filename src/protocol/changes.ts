// What a command changed, as the panel shows it.
import * as z from "zod";

export const ChangedFile = z.object({
  /** Names the file in a request to diff or skip it. A path will not do: a name need not be UTF-8. */
  key: z.string(),
  /** For display, relative to the workspace. */
  name: z.string(),
  change: z.enum(["added", "changed", "removed"]),
  /** False for what has no text to compare, such as a folder. */
  diffable: z.boolean(),
  /** Why it starts unticked: it was saved in the editor meanwhile, or an overlapping command shares it. */
  doubt: z.string().optional(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const Changes = z.object({
  /** The first few hundred. Every file in doubt is among them. */
  files: z.array(ChangedFile),
  total: z.number(),
  /** Sentences about this command: what its undo leaves as it is, and a moved HEAD. */
  caveats: z.array(z.string()),
});
export type Changes = z.infer<typeof Changes>;

/** A file that keeps an undo from going ahead. */
export const Obstacle = z.object({ key: z.string(), name: z.string(), why: z.string() });
export type Obstacle = z.infer<typeof Obstacle>;
