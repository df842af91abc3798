// The only code that writes to a repository. Refs are updated with their old value as a guard.
import { lstat } from "../disk";
import { parentsOfAll } from "../paths";
import type { GitChange } from "../store/record";
import { indexPath, isIndexEntry, linesOf } from "./describe";
import type { GitPlan } from "./plan";
import type { Git } from "./run";
import { branchOf, INDEX_FLAGS, readRefs } from "./state";

const REFLOG_MESSAGE = "bash-mcp: undo";

/** Puts back HEAD, the refs and the stash list. */
export function applyRefs({ git, steps }: GitPlan): void {
  const refs = steps.filter(({ name }) => name.startsWith("refs/"));
  const [removed, kept] = [refs.filter(({ after }) => !after), refs.filter(({ after }) => after)];
  // One transaction cannot both delete `a` and create `a/b`.
  const folders = parentsOfAll(refs.map(({ name }) => `/${name}`));
  const hasClash = refs.some(({ name }) => folders.has(`/${name}`));
  for (const batch of hasClash ? [removed, kept] : [refs]) updateRefs(git, batch);

  const [head, stash] = ["HEAD", "stash"].map((name) => steps.find((step) => step.name === name));
  if (!head && !stash) return;
  // Git has no guard for a symbolic ref or a reflog, so these are read again just before they are written.
  const { values } = readRefs(git);
  for (const step of [head, stash]) {
    if (step && (values[step.name] ?? "") !== step.before)
      throw new Error(`git's ${step.name} changed during the undo`);
  }
  if (head) setHead(git, head.after);
  if (stash) setStash(git, linesOf(stash.before), linesOf(stash.after));
}

function updateRefs(git: Git, steps: GitChange[]): void {
  const commands = steps.map(({ name, before, after }) => {
    if (!before) return `create ${name}\0${after}\0`;
    return after ? `update ${name}\0${after}\0${before}\0` : `delete ${name}\0${before}\0`;
  });
  if (commands.length > 0)
    git.write(["update-ref", "-m", REFLOG_MESSAGE, "--no-deref", "--stdin", "-z"], commands.join(""));
}

function setHead(git: Git, value: string): void {
  const branch = branchOf(value);
  if (branch) git.write(["symbolic-ref", "-m", REFLOG_MESSAGE, "--", "HEAD", branch]);
  else git.write(["update-ref", "-m", REFLOG_MESSAGE, "--no-deref", "--", "HEAD", value]);
}

/** The stash list is the reflog of `refs/stash`, which can only lose its newest entries and gain new ones. */
function setStash(git: Git, now: string[], wanted: string[]): void {
  const idOf = (line: string | undefined): string => line?.split(" ")[0] ?? "";
  let shared = 0;
  while (shared < now.length && now[shared] === wanted[shared]) shared++;
  if (shared === 0 && now.length > 0) {
    git.write(["update-ref", "-d", "refs/stash", idOf(now.at(-1))]);
  } else {
    for (let left = now.length; left > shared; left--)
      git.write(["reflog", "delete", "--updateref", "--rewrite", "refs/stash@{0}"]);
  }
  for (let index = shared; index < wanted.length; index++) {
    const line = wanted[index]!;
    const message = line.slice(line.indexOf(" ") + 1) || REFLOG_MESSAGE;
    git.write([
      "update-ref",
      "--create-reflog",
      "-m",
      message,
      "--",
      "refs/stash",
      idOf(line),
      idOf(wanted[index - 1]),
    ]);
  }
}

/** Puts back the index entries. Call it after the files are back, since `git add -N` needs its files. */
export function applyIndex({ git, steps }: GitPlan): void {
  const changes = steps.filter(isIndexEntry);
  if (changes.length === 0) return;
  // The repository's configuration may have gone back with the files.
  git.forgetConfiguration();
  const entries = changes.flatMap((change) =>
    linesOf(change.after).map((line) => {
      const flagsAt = line.lastIndexOf(" ");
      return { path: indexPath(change), entry: line.slice(0, flagsAt), flags: Number(line.slice(flagsAt)) };
    }),
  );
  const pathsWith = (flag: number): string[] => entries.filter(({ flags }) => flags & flag).map(({ path }) => path);
  const asInput = (lines: string[]): string => lines.map((line) => `${line}\0`).join("");

  // Mode 0 removes every stage of a path.
  const removals = changes
    .filter(({ before }) => before)
    .map((change) => `0 ${change.before.split(" ")[1]} 0\t${indexPath(change)}`);
  const additions = entries
    .filter(({ flags }) => !(flags & INDEX_FLAGS.intentToAdd))
    .map(({ entry, path }) => `${entry}\t${path}`);
  git.write(["update-index", "-z", "--index-info"], asInput([...removals, ...additions]));

  const intended = pathsWith(INDEX_FLAGS.intentToAdd).filter(
    (path) => lstat(`${git.repository.top}/${path}`)?.isDirectory() === false,
  );
  const withPaths = (args: string[], paths: string[]): void => {
    if (paths.length > 0) git.write(args, asInput(paths));
  };
  withPaths(["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"], intended);
  withPaths(["update-index", "--assume-unchanged", "-z", "--stdin"], pathsWith(INDEX_FLAGS.assumeUnchanged));
  withPaths(["update-index", "--skip-worktree", "-z", "--stdin"], pathsWith(INDEX_FLAGS.skipWorktree));
}
