// What the policy is given beside the line. It does no I/O of its own.
import type { Settings } from "../settings/table";
import type { PathTable } from "./sandbox/path-table";

/** All that the policy needs of the disk. No method throws. */
export interface Disk {
  /** As `lstat` sees it. A "program" is an executable file. */
  kind(path: string): "file" | "program" | "folder" | "link" | "other" | undefined;
  readLink(path: string): string | undefined;
  list(folder: string): string[];
}

/** The state that the line will run in. */
export interface ShellView {
  /** Absolute and logical, as `$PWD` is: it may hold links. */
  cwd: string;
  /** The scalar variables: HOME, PATH, OLDPWD, CDPATH… */
  variables: ReadonlyMap<string, string>;
  /** The names that the session made functions or aliases. */
  functions: ReadonlySet<string>;
  /** The `shopt` and `set -o` options that are on. Empty in a fresh shell. */
  options: ReadonlySet<string>;
  /** The variables that are read-only, integers, references or change their case. An assignment may not give them its value. */
  variablesWithAttributes?: ReadonlySet<string>;
}

/** A variable that a command set or unset inside the sandbox. */
export interface SandboxVariable {
  name: string;
  /** Undefined if it was unset. */
  value: string | undefined;
  /** For one that was unset, whether it was exported before. */
  exported: boolean;
}

/** What the policy needs to know of a sandbox that works. All paths are absolute. */
export interface SandboxView {
  /** The model passed `outside: true`. For input to a job: the job runs outside. */
  outside?: boolean;
  /** The variables that were changed inside, less those whose value the user has since approved. */
  changedVariables?: readonly SandboxVariable[];
  /**
   * Finds the `.git` folders and files that were read-only before any sandboxed command could write to them. Git runs
   * outside unasked only in those repositories. If undefined, as for `--check`, every `.git` that exists counts.
   */
  trustedRepositories?: () => readonly string[];
  /** If undefined, as for `--check`, the table has only the rows that follow from the settings. */
  paths?: PathTable;
}

/** What Undo can do for the line. It matters only to a line that would run unasked in the sandbox. */
export interface UndoView {
  /** Those of the judgement's `removedOrOverwritten` that Undo could not bring back. */
  uncovered?: readonly string[];
  /** Undo is on, but has no snapshot of the workspace. */
  noSnapshot?: boolean;
}

export interface Context {
  settings: Settings;
  shell: ShellView;
  disk: Disk;
  /** Given only if the sandbox works here. It is used if `settings.unlisted` is "sandbox", which otherwise asks. */
  sandbox?: SandboxView | undefined;
  undo?: UndoView | undefined;
}
