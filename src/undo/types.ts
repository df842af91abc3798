// What callers give to Undo and get back. Paths here are ordinary absolute paths, and times are milliseconds since 1970.
import type { ChangedFile, Changes, LeftAlone, Obstacle } from "../protocol/undo";

/** What was recorded of a row, or why nothing could be. With neither field, it changed nothing. */
export interface RecordResult {
  changes?: Changes;
  why?: string;
}

export interface EndResult extends RecordResult {
  /** Set, alone, if the snapshot is taking over 10 seconds. It resolves to the result, and never rejects. */
  late?: Promise<RecordResult>;
}

/**
 * A command is `active` during a call that started it or typed into it. A job is `waiting` during a call that waits
 * for it, and otherwise `idle`.
 */
export type CallState = "active" | "waiting" | "idle";

/** What is known of a command from its line. */
export interface CommandFacts {
  /** The paths that it names for removal or overwriting. They are covered even outside the workspace. */
  named?: string[];
  /** Whether it names a git command that writes. If not, new commits may be the user's. */
  writesGit?: boolean;
  /** Whether it runs `git push`. Its row then says that a push is not taken back. */
  pushes?: boolean;
  /** Whether it runs in the sandbox. The commits that appear meanwhile are then not the user's. */
  sandbox?: boolean;
}

export interface BeginOptions extends CommandFacts {
  /** Its verdict has only just had a snapshot taken, by `coverage`. */
  hasSnapshot?: boolean;
  /** Called once if the snapshot takes over a second, so that the caller can show progress. */
  onSlow?: () => void;
  /** By default `active`. */
  state?: CallState;
}

/** The settings as they are at each request. */
export interface EngineSettings {
  /** The most that the store may hold. */
  sizeGB: number;
  gitSearch: GitSearch;
}

/** Where git is looked for. */
export interface GitSearch {
  /** The PATH that sessions start with. By default it is this process's own. */
  searchPath?: string;
  /** The folders that sandboxed commands can write. A git in one of them is passed over. */
  writable: string[];
}

/** A row that has changes in the timeline. */
export interface RowInfo {
  id: string;
  /** When its changes were last recorded. */
  recordedAt: number;
  /** Present for edits between commands: when they were made, and the jobs that ran meanwhile. */
  edits?: { at: number; jobs: string[] };
}

/** The moment before a row. `at` is a time at which it had changed nothing yet, and counts if it never did. */
export interface Moment {
  id: string;
  at: number;
}

/** Which of the changes to take back. With neither `skip` nor `only`: all but those that start unticked. */
export interface Selection {
  /** From the panel: the keys of the unticked items of the first row. All its other items go back. */
  skip?: string[];
  /** From the tool: only these files, and the files in these folders, ticked or not. Git's state stays. */
  only?: string[];
  /** The folders in which a relative path of `only` is looked for. */
  bases?: string[];
}

/** The rows to take back, oldest first, or the moment to put the whole workspace back to. */
export type Target = { ids: string[] } | { rewindTo: Moment };

export interface ReverseOptions extends Selection {
  /** The files that have unsaved changes in an editor. */
  unsaved?: string[];
  /** The running jobs, each with the process that leads it. */
  jobs?: { id: string; leader: number }[];
  /** The `plan` of a preview. If the undo would now do anything else, it does nothing. */
  plan?: string;
}

export interface Reversal {
  /** What the undo itself changes: a file that it removes is "removed". */
  changes: Changes;
  leftAlone: LeftAlone[];
  /** All the files and folders that it writes or removes, apart from git's objects. Only a preview gives them. */
  paths: string[];
  /** With any of these, nothing was changed. */
  obstacles: Obstacle[];
  /** Nothing was changed, since the plan is no longer the one that was given. */
  hasOtherPlan?: boolean;
  /** Names the plan of a preview. */
  plan: string;
}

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

/** A file that differs now from what it was at an earlier moment. */
export interface ReviewedFile extends Pick<ChangedFile, "key" | "name" | "change"> {
  path: string;
  /** As in `FileVersions`. Without it, the file on disk can serve as the right side of the diff. */
  note?: string;
}

/** What a review starts from. `ids` are the commands since then, of which earlier releases kept a record each. */
export interface ReviewStart extends Moment {
  ids: string[];
}

export interface Review {
  files: ReviewedFile[];
  /** A line for each change to git's state. */
  git: string[];
  /** Sentences on what Undo cannot bring back. */
  lost: string[];
}
