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

/** One entry of a call's `access`. A path is absolute. */
export interface AccessRequest {
  kind: "read" | "write" | "variable";
  value: string;
  /** As the model wrote it. */
  text: string;
}

/** A repository and the submodules in it, as they are now. */
export interface RepositoryView {
  /** Whether its configuration has git sign these. */
  signs(kind: "commit" | "tag"): boolean;
  /** The hooks that git would run, by their paths. */
  hooks(): string[];
  /** A setting that names a file which sandboxed commands can write to, such as a filter's program or a remote. */
  settingWithWritablePath(): string | undefined;
  /** A hook or a setting that runs code, in a repository whose files the sandbox does not protect. */
  unprotectedCode(): string | undefined;
}

/** What the policy needs to know of a sandbox that works. All paths are absolute. */
export interface SandboxView {
  /** The model passed `outside: true`. For input to a job: the job runs outside. */
  outside?: boolean;
  access?: readonly AccessRequest[];
  /** The variables that were changed inside, less those whose value the user has since approved. */
  changedVariables?: readonly SandboxVariable[];
  /** The user's secret variables that commands do not get. */
  withheld?: readonly string[];
  /** If undefined, the table has only the rows that follow from the settings. */
  paths?: PathTable;
  /** Whether commands have put something of their own at this path of the private home folder. */
  isInPrivateHome?: (path: string) => boolean;
  /** Whether no sandboxed command made the entry of /tmp that has this name. If undefined, that holds for all that exist. */
  isUsersInTmp?: (name: string) => boolean;
  /** Commands reach every port of the user's unasked, as on macOS. */
  sharesLoopback?: boolean;
  /** The repository of a `.git` folder or file. */
  repository?: (dotGit: string) => RepositoryView;
  /** A clause that says why nothing may run unasked: a protected file could not be put back. */
  whyAllAsk?: string;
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
