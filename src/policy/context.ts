// What the policy is given beside the line. It does no I/O of its own.
import type { Policy } from "../protocol/verdict";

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
}

export interface Context {
  policy: Policy;
  shell: ShellView;
  disk: Disk;
}
