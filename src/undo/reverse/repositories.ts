// Works out how one repository goes back: through git's plumbing, or as files where git could not compare its states.
import { dirname, resolve } from "node:path";
import { isWithin } from "../../files/path-names";
import type { ObstacleReason } from "../../protocol/undo";
import { lstat } from "../disk";
import { labelOf } from "../git/describe";
import { OPERATIONS } from "../git/files";
import { readGitFile, repositoryAt } from "../git/locate";
import { affectsCheckout, lacksObjectFor, planGit, type GitPlan } from "../git/plan";
import { Git } from "../git/run";
import { branchOf } from "../git/state";
import { sentence } from "../paths";
import { wholeChange, type PathChange, type RepositoryChange } from "../store/record";
import type { ChosenRepository } from "./selection";

export interface RepositoryPlan {
  /** Those of its own files that go back as files, each with its changes, oldest first. */
  files: Map<string, PathChange[]>;
  plumbing?: GitPlan;
  /** For the undo's own record. */
  change: RepositoryChange;
  caveats?: string[];
}

export interface RepositoryContext {
  roots: string[];
  isRewind: boolean;
  /** The plan of an interrupted attempt at the same undo. */
  journal: RepositoryChange | undefined;
  /** The tops of the repositories that this undo removes whole. */
  removedRepositories: string[];
  /** For each path, its change from before the undone rows up to now, whoever made it. */
  changesSince(): PathChange[];
  /** Every change since then, one by one. An object that came and went is among these. */
  eachChangeSince(): PathChange[];
}

const filtered = (files: ChosenRepository["files"], test: (first: PathChange) => boolean): ChosenRepository["files"] =>
  new Map([...files].filter(([, changes]) => test(changes[0]!)));

/** Undo never removes an object from a repository that stays. */
const isAddedObject = ({ git, before }: PathChange): boolean => git?.role === "object" && before.type === "absent";

export function planRepository(
  top: string,
  chosen: ChosenRepository,
  context: RepositoryContext,
): RepositoryPlan | ObstacleReason {
  return (chosen.changes.some(({ whole }) => whole) ? asFiles : byPlumbing)(top, chosen, context);
}

function asFiles(
  top: string,
  { changes, files }: ChosenRepository,
  context: RepositoryContext,
): RepositoryPlan | ObstacleReason {
  const [wasThere, isThere] = [changes.at(-1)?.whole !== "added", changes[0]?.whole !== "removed"];
  const later = context.changesSince().filter(({ path, git }) => git?.top === top && !files.has(path));
  const isRefFile = ({ git, before, after }: PathChange): boolean =>
    git?.role === "ref" && (before.type === "file" || after.type === "file");
  if (!context.isRewind && later.some(isRefFile))
    return { why: "Since then, its refs have changed again.", isLaterWork: true };
  const whole = wasThere === isThere ? "changed" : wasThere ? "added" : "removed";
  // Git's folder was moved here from elsewhere, and its objects go back there.
  const wasPointer = files.get(`${top}/.git`)?.[0]?.before.type === "file";
  return {
    files: wasThere
      ? filtered(files, (first) => !isAddedObject(first) || (wasPointer && isWithin(first.path, `${top}/.git`)))
      : new Map([...files, ...later.map((change): [string, PathChange[]] => [change.path, [change]])]),
    change: wholeChange(top, whole),
  };
}

function byPlumbing(
  top: string,
  chosen: ChosenRepository,
  context: RepositoryContext,
): RepositoryPlan | ObstacleReason {
  const repository = repositoryAt(top);
  if (!lstat(`${repository.gitDir}/HEAD`)) return { why: "The repository is no longer there.", isLaterWork: true };
  const files = filtered(
    chosen.files,
    (first) => first.git?.role === "state" || (first.git?.role === "object" && !isAddedObject(first)),
  );
  // A worktree outside the workspace may hold work that no snapshot has, and would break without its record.
  const added = [...files].flatMap(([path, [first]]) =>
    /\/worktrees\/[^/]+$/.test(path) && first?.before.type === "absent" ? path : [],
  );
  const staying = added.filter(worktreeOf);
  for (const path of files.keys()) if (staying.some((folder) => isWithin(path, folder))) files.delete(path);
  const keptBranches = staying.map(branchCheckedOutIn);
  const changes = chosen.changes.map((one) => ({
    ...one,
    changes: one.changes.filter(({ name }) => !keptBranches.includes(name)),
  }));
  const removed = context.removedRepositories.map(repositoryAt).filter((one) => one.commonDir === repository.commonDir);
  const freedBranches = [...added, ...removed.map(({ gitDir }) => gitDir)].flatMap(
    (one) => branchCheckedOutIn(one) ?? [],
  );

  const options = { journal: context.journal, isForced: context.isRewind, freedBranches };
  const plumbing = planGit(new Git(repository, context.roots), changes, options);
  if ("why" in plumbing) return plumbing;

  const isBegunSince = (name: string): boolean =>
    !!lstat(`${repository.gitDir}/${name}`) &&
    !files.has(`${repository.gitDir}/${name}`) &&
    context
      .changesSince()
      .some(({ path, before }) => path === `${repository.gitDir}/${name}` && before.type === "absent");
  const movesCheckout = plumbing.steps.some((step) => affectsCheckout(step, plumbing.change.before.head));
  const [, operation] = (movesCheckout && Object.entries(OPERATIONS).find(([name]) => isBegunSince(name))) || [];
  if (operation) return { why: `Since then, a ${operation} has begun, and is half done.`, isLaterWork: true };

  const lacking = lacksObjectFor(plumbing);
  if (lacking) {
    // Git has pruned them since. Each file of objects that went comes back, as there is no telling which one had them.
    const isPruned = ({ path, git, before, after }: PathChange): boolean =>
      git?.role === "object" &&
      path.startsWith(repository.commonDir) &&
      before.type === "file" &&
      after.type === "absent";
    const pruned = context.eachChangeSince().filter((change) => isPruned(change) && !change.path.includes("/info/"));
    for (const change of pruned) files.set(change.path, [change]);
    if (![...files.values()].some(([first]) => first?.git?.role === "object"))
      return { why: `Git has pruned the objects that ${labelOf(lacking)} needs.` };
  }
  const worktrees = staying.flatMap((folder) => worktreeOf(folder) ?? []);
  const caveats = sentence(
    "These worktrees are outside the workspace, and stay with their branches",
    worktrees,
    context.roots,
  );
  return { files, plumbing, change: plumbing.change, caveats };
}

const branchCheckedOutIn = (gitDir: string): string | undefined => branchOf(readGitFile(`${gitDir}/HEAD`).trim());

/** The folder of the linked worktree that `gitDir` is the record of, if it is still there. */
function worktreeOf(gitDir: string): string | undefined {
  const pointer = resolve(gitDir, readGitFile(`${gitDir}/gitdir`).trim());
  return pointer !== gitDir && lstat(pointer) ? dirname(pointer) : undefined;
}
