// What callers give to Undo and get back. Paths here are ordinary absolute paths.
import type { ChangedFile, Changes, Obstacle } from "../protocol/undo";

/** What was recorded of a command, or why nothing could be. With neither field, the command changed nothing. */
export interface RecordResult {
  changes?: Changes;
  why?: string;
}

export interface EndResult extends RecordResult {
  /** Set, alone, if the snapshot is taking over 10 seconds. It resolves to the result, and never rejects. */
  late?: Promise<RecordResult>;
}

export interface BeginOptions {
  /**
   * Paths that the line names for removal or overwriting. They are covered even if they are ignored or large. A path
   * that does not exist and holds `*`, `?` or `[` is taken as a shell pattern.
   */
  named?: string[];
  /** Whether the line runs `git push`. Its record then says that a push is not taken back. */
  pushes?: boolean;
  /** Called once if the snapshot takes over a second, so that the caller can show progress. */
  onSlow?: () => void;
  /** Stops the wait. The command then has no snapshot. */
  signal?: AbortSignal;
}

/** Where git is looked for. */
export interface GitSearch {
  /** The PATH that sessions start with. By default it is this process's own. */
  searchPath?: string;
  /** The folders that sandboxed commands can write. A git in one of them is passed over. */
  writable: string[];
}

/** A file or folder that the user changed in an editor, and when, in milliseconds since 1970. */
export interface UserChange {
  path: string;
  at: number;
}

/** Which of the changes to take back. With neither field: all but those that start unticked. */
export interface Selection {
  /** From the panel: the keys of all unticked items. Everything else goes back, also what started unticked. */
  skip?: string[];
  /** From the tool: only these files, and the files in these folders, ticked or not. Git's state stays. */
  only?: string[];
}

export interface ReverseOptions extends Selection {
  /** The files that have unsaved changes in an editor. */
  unsaved?: string[];
}

/** An item that started unticked, and that the selection therefore left alone. */
export interface LeftAlone {
  name: string;
  why: string;
}

/**
 * `done` is what the undo itself changed: a file that it removes is "removed". `paths` are all the files and folders
 * that it wrote or removed. An obstacle means that nothing changed.
 */
export type Reversal = { done: Changes; leftAlone: LeftAlone[]; paths: string[] } | { obstacles: Obstacle[] };

/** A file before and after, for a diff editor. */
export interface FileVersions {
  name: string;
  /**
   * The text to show on each side: empty for an absent file, the target for a link. With a `note`, each starts with a
   * line in brackets, and the second has the note in it. A binary or very large file is only that line.
   */
  beforeText: string;
  afterText: string;
  /** What changed that a diff does not show, such as "line endings changed from CRLF to LF". */
  note?: string;
}

/** A file that differs now from what it was before the first of a run of commands that changed it. */
export interface ReviewedFile extends Pick<ChangedFile, "key" | "name" | "change"> {
  path: string;
  /** As in `FileVersions`. Without it, the file on disk can serve as the right side of the diff. */
  note?: string;
}
