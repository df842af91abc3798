// What each of git's own files is for, which decides how it goes back.
//
// - An `object` comes back if it was removed or damaged, and is never removed.
// - A `ref` goes back through git's plumbing.
// - A `note` is something that git or another tool keeps for itself, and stays as it is.
// - All else is `state`, such as the configuration or a half-done merge, and goes back like any file.
import { isWithin } from "../../files/path-names";
import { isInGitFolder } from "../paths";
import type { GitRole, PathChange } from "../store/record";
import type { Repository } from "./locate";

const OBJECT = /(^|\/)objects(\/|$)/;
const REF = /^(HEAD|packed-refs|refs|reftable)(\/|$)|^logs\/refs\/stash$/;
const NOTE =
  /^(index|sharedindex\..*|logs|(FETCH|ORIG)_HEAD|AUTO_MERGE|\w+_EDITMSG|MERGE_RR|rr-cache|gc\..*|fsmonitor.*|info\/refs|lfs)(\/|$)|\.lock$/;
/** In the folder that worktrees share, these are the main worktree's alone. It may lie outside the workspace. */
const OF_ONE_WORKTREE = /^([A-Z_]+|rebase-\w+|sequencer|config\.worktree|info\/sparse-checkout)(\/|$)/;
/** The folder of a submodule or a worktree, which has files of all kinds. */
const INNER_REPOSITORY = /^(modules|worktrees)\/[^/]+/;

/** Files in git's folder that show an operation to be half done. */
export const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** Whether it is one of the folders in which git keeps a file for each object. */
export const isLooseObjects = (folder: string): boolean =>
  /\/objects\/[0-9a-f]{2}$/.test(folder) && isInGitFolder(folder);

/** Without these a repository's state cannot be read, so they are copied even if their folder is left out. */
export const isNeededByGit = (path: string): boolean =>
  isInGitFolder(path) && !OBJECT.test(path.slice(path.lastIndexOf("/.git/")));

/** Whether objects were lost, and not only packed. */
export function isDamage(entries: PathChange[]): boolean {
  const objects = entries.filter(({ git, path }) => git?.role === "object" && !path.includes("/objects/info/"));
  const isRepacked = objects.some(({ path, before }) => before.type === "absent" && path.endsWith(".pack"));
  return objects.some(({ before, after }) => before.type === "file" && (after.type !== "absent" || !isRepacked));
}

/** Whether the changes to one repository's own files are worth an undo, whatever became of its refs and its index. */
export const needsFilesBack = (entries: PathChange[]): boolean =>
  entries.some(({ git }) => git?.role === "state") || isDamage(entries);

/** Tells whose each of git's files is. */
export class GitFolders {
  /** Each folder with the top of its repository, innermost first. */
  private readonly folders: [folder: string, top: string][];
  private readonly gitDirs: Set<string>;

  constructor(repositories: Repository[]) {
    this.gitDirs = new Set(repositories.flatMap(({ gitDir, top }) => [gitDir, `${top}/.git`]));
    // Worktrees share a folder. It counts as the main worktree's, or else as the first one's.
    const shared = repositories.toReversed().map(({ commonDir, top }) => [commonDir, top] as const);
    const own = repositories.flatMap(({ gitDir, top }) => [[gitDir, top] as const, [`${top}/.git`, top] as const]);
    this.folders = [...new Map([...shared, ...own])].sort(([a], [b]) => b.length - a.length);
  }

  /** Sets `git` on each entry that is one of git's files. */
  label(entries: PathChange[]): void {
    const cameOrWent = new Set(
      entries.flatMap(({ path, before, after }) => (before.type !== after.type && path) || []),
    );
    for (const entry of entries) {
      const [folder, top] = this.folders.find(([folder]) => isWithin(entry.path, folder)) ?? [];
      if (folder === undefined || top === undefined) continue;
      const name = entry.path.slice(folder.length + 1);
      const inner = INNER_REPOSITORY.exec(name)?.[0];
      const isMainWorktrees = !this.gitDirs.has(folder) && OF_ONE_WORKTREE.test(name);
      entry.git = { top, role: isMainWorktrees ? "note" : roleOf(name, inner, cameOrWent.has(`${folder}/${inner}`)) };
    }
  }
}

function roleOf(name: string, inner: string | undefined, hasInnerComeOrGone: boolean): GitRole {
  if (REF.test(name)) return "ref";
  if (!name.startsWith("logs/") && OBJECT.test(name)) return "object";
  // What happens in a worktree outside the workspace is not ours to take back. Only the list of worktrees is.
  if (inner) return hasInnerComeOrGone || /\/(locked|gitdir)$/.test(name) ? "state" : "note";
  return NOTE.test(name) ? "note" : "state";
}
