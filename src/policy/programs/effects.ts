// What does a command change or destroy? A question about it says so, in these words.
import type { CommandAction } from "../action";
import { names } from "../arg";
import { describeUse, namedPaths } from "../named-paths";
import type { PathResolver } from "../path-resolver";
import { changesFiles, isStream, type PathUse, table } from "./program";

const MAX_NAMED = 3;
const DISCARDS = "discards uncommitted changes";

/** For git's subcommands. Each pattern is tested on the words after the subcommand, each with a blank before it. */
const GIT_EFFECTS = table<[RegExp, string][]>({
  reset: [[/ --(hard|merge)\b/, DISCARDS]],
  checkout: [[/ (--|\.|-f|--force)( |$)/, DISCARDS]],
  switch: [[/ (-f|--force|--discard-changes)( |$)/, DISCARDS]],
  restore: [[/^(?!.* (--staged|-S)\b)| (--worktree|-\w*W)/, DISCARDS]],
  clean: [
    [/^(?!.* (-\w*n|--dry-run)).* -\w*[xX]/, "deletes untracked files, ignored ones too"],
    [/^(?!.* (-\w*n|--dry-run))/, "deletes untracked files"],
  ],
  stash: [[/^ (drop|clear)\b/, "deletes stashed changes"]],
  branch: [[/ (-\w*[dD]|--delete)/, "deletes a branch"]],
  tag: [[/ (-d|--delete)\b/, "deletes a tag"]],
  worktree: [[/^ remove\b/, "deletes a worktree's folder"]],
  rebase: [[/^(?!.* --(abort|continue|quit))/, "rewrites commits"]],
  "filter-branch filter-repo": [[/^/, "rewrites the repository's history"]],
  push: [
    [/ (-\w*f\b|--force|--mirror|\+)/, "overwrites history on the remote"],
    [/ (-d\b|--delete|--prune|:)/, "deletes a branch or tag on the remote"],
  ],
});

/** For other programs. Each pattern is tested on all the arguments, written the same way. */
const EFFECTS = table<[RegExp, string][]>({
  "kill pkill killall": [[/^(?! -[0l]\b)/, "stops processes"]],
  "docker podman docker-compose": [[/ (rmi?|prune)( |$)| down.* (-v|--volumes)/, "deletes containers or their data"]],
  kubectl: [[/ delete /, "deletes resources in a cluster"]],
  "terraform tofu": [[/ -?destroy\b/, "destroys infrastructure"]],
  dropdb: [[/^/, "deletes a database"]],
  rsync: [[/ --del/, "deletes the files that the source lacks"]],
});

/** A clause that says what the command destroys, if it is known to. */
export function destructiveEffect(command: CommandAction, resolver: PathResolver): string | undefined {
  const existing = namedPaths(command, resolver).filter(({ use, real }) => use.arg.found ?? resolver.isFile(real));
  const { name, args, usage } = command;
  const { subcommand, paths } = usage;
  const [effects, words] =
    name === "git" && subcommand
      ? [GIT_EFFECTS.get(subcommand.name), subcommand.args]
      : [EFFECTS.get(name), args.slice(1)];
  const text = words.map((word) => ` ${word.text}`).join("");
  const known = effects?.find(([pattern]) => pattern.test(text))?.[1];
  if (known) return known;

  const list = (uses: PathUse[]): string => listUses(uses, command, resolver);
  const using = (access: PathUse["access"]): PathUse[] => paths.filter((use) => use.access === access);
  const [trees, files, moved] = [using("deleteTree"), using("delete"), using("move")];
  if (name === "find" && (trees.length || files.length))
    return `deletes what it finds in ${list([...trees, ...files])}`;
  if (trees.length) return `deletes ${list(trees)} and all in ${trees.length > 1 ? "them" : "it"}`;
  if (files.length) return `deletes ${list(files)}`;
  const overwritten = existing.map(({ use }) => use).filter(({ access }) => access === "overwrite");
  const overwrites = overwritten.length ? `overwrites ${list(overwritten)}` : undefined;
  return moved.length ? `moves ${list(moved)}${overwrites ? ` and ${overwrites}` : ""}` : overwrites;
}

const GIT_CHANGES = names("init add commit merge cherry-pick revert stash tag branch switch checkout reset");
const ONLY_WRITE_FILES = names("mkdir rmdir touch cp ln tee");
const CHANGE_PERMISSIONS = names("chmod chown chgrp");

/** A clause that says what a command changes that destroys nothing, if it is a program that the tables know. */
export function ordinaryEffect(command: CommandAction, resolver: PathResolver): string | undefined {
  const { name, args, usage } = command;
  // `./touch` may be any program.
  if (args[0]?.text !== name) return undefined;
  if (name === "git") return GIT_CHANGES.has(usage.subcommand?.name ?? "") ? "changes the git repository" : undefined;
  const written = usage.paths.filter((use) => changesFiles(use) && use.access !== "guess" && !isStream(use));
  const verb = CHANGE_PERMISSIONS.has(name) ? "changes the permissions of" : ONLY_WRITE_FILES.has(name) && "writes to";
  return verb && written.length > 0 ? `${verb} ${listUses(written, command, resolver)}` : undefined;
}

function listUses(uses: PathUse[], command: CommandAction, resolver: PathResolver): string {
  const all = [...new Set(uses.map((use) => describeUse(use, command, resolver)))];
  const more = all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : "";
  return all.slice(0, MAX_NAMED).join(", ") + more;
}
