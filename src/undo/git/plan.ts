// Works out how to take back changes to one repository's refs and index, or what stands in the way. It writes nothing.
import { attempt } from "../../files/errors";
import type { ObstacleReason } from "../../protocol/undo";
import { lstat } from "../disk";
import { distinct } from "../lists";
import { parents, parentsOfAll } from "../paths";
import type { Checkout, GitChange, RepositoryChange } from "../store/record";
import { describeHead, isIndexEntry, labelOf, linesOf, stashesMissingFrom } from "./describe";
import type { Git } from "./run";
import { branchOf, checkoutOf, readIndex, readRefs } from "./state";

export const PUSH_CAVEAT = "A push is not taken back: the remote keeps what it got.";

/** The mode of a submodule in the index. Its commit is in another repository. */
const SUBMODULE_MODE = "160000";

export interface GitPlan {
  git: Git;
  /** `before` is the value now, and `after` is what the undo leaves. */
  steps: GitChange[];
  /** For the undo's own record: the steps, with those that an interrupted attempt has already taken. */
  change: RepositoryChange;
}

interface GitPlanOptions {
  /** The plan of an interrupted attempt at the same undo. */
  journal: RepositoryChange | undefined;
  /** For Rewind: what has happened since is no obstacle. */
  isForced: boolean;
  /** The branches of the worktrees that the undo removes. */
  freedBranches: string[];
}

/** Whether a change is to HEAD, to the branch that `head` names, or to the index. */
export const affectsCheckout = (change: GitChange, head: string): boolean =>
  change.name === "HEAD" || change.name === branchOf(head) || isIndexEntry(change);

const sameCheckout = (a: Checkout, b: Checkout): boolean => a.head === b.head && a.commit === b.commit;

/** An interrupted undo leaves the oldest few stashes of the list that it started from, or of the one that it wanted. */
const isHalfRestoredStash = ({ name, before, after }: GitChange, now: string): boolean =>
  name === "stash" && [before, after].some((list) => list.startsWith(now));

/** `changes` are those of a run of steps, newest first. */
export function planGit(git: Git, changes: RepositoryChange[], options: GitPlanOptions): GitPlan | ObstacleReason {
  const { values, elsewhere } = readRefs(git);
  const needsIndex = changes.some((change) => change.changes.some(isIndexEntry));
  const now = new Map([...Object.entries(values), ...(needsIndex ? readIndex(git) : [])]);

  // The state that the undo starts from. For an interrupted undo, that is the state before its first attempt.
  const start = new Map(now);
  for (const step of options.journal?.changes ?? []) {
    const value = now.get(step.name) ?? "";
    if (value === step.after || isHalfRestoredStash(step, value)) start.set(step.name, step.before);
  }
  const target = new Map(start);
  for (const change of changes) {
    const why = options.isForced ? undefined : whyNotTakenBack(change, target);
    if (why) return { why, isLaterWork: true };
    for (const one of change.changes)
      target.set(one.name, one.name === "stash" ? stashesWithout(one, target.get("stash") ?? "") : one.before);
  }

  const from = (origin: Map<string, string>): GitChange[] =>
    [...target]
      .map(([name, after]) => ({ name, before: origin.get(name) ?? "", after }))
      .filter(({ before, after }) => before !== after);
  const steps = from(now);
  const [before, after] = [checkoutOf((name) => start.get(name)), checkoutOf((name) => target.get(name))];
  const taken = elsewhere.filter((branch) => !options.freedBranches.includes(branch));
  const change = { top: git.repository.top, changes: from(start), before, after };
  const why = whyRefsCannotChange(steps, target, taken) ?? whyLocked(git, steps);
  return why ? { why, isLaterWork: false } : { git, steps, change };
}

/** The stash list `now` without what the change pushed, and with what it dropped. Later stashes stay. */
function stashesWithout({ before, after }: GitChange, now: string): string {
  if (now === after) return before;
  const pushed = stashesMissingFrom(before, after);
  const stays = linesOf(now).filter((line) => !pushed.includes(line));
  const dropped = stashesMissingFrom(after, before);
  const older = linesOf(before).filter((line) => dropped.includes(line) || stays.includes(line));
  return distinct([...older, ...stays]).join("\n");
}

function whyNotTakenBack({ changes, before, after }: RepositoryChange, state: Map<string, string>): string | undefined {
  const pending = changes.filter(({ name, before }) => name !== "stash" && (state.get(name) ?? "") !== before);
  const moved = pending.find((change) => (state.get(change.name) ?? "") !== change.after);
  const checkout = checkoutOf((name) => state.get(name));
  if (moved && !isIndexEntry(moved)) return `Since then, ${labelOf(moved.name)} has changed again.`;
  // The index and the files go with a commit. Under another commit, putting them back would make up new changes.
  const isOnOtherCommit = !sameCheckout(checkout, after) && !sameCheckout(checkout, before);
  if (
    isOnOtherCommit &&
    pending.some((change) => [after, checkout].some(({ head }) => affectsCheckout(change, head)))
  ) {
    const head = describeHead(checkout.head);
    return checkout.head === after.head
      ? `Since then, ${head} has moved.`
      : `Since then, ${head} has been checked out.`;
  }
  return moved && `Since then, ${labelOf(moved.name)} has changed again.`;
}

function whyRefsCannotChange(steps: GitChange[], target: Map<string, string>, elsewhere: string[]): string | undefined {
  const refs = new Set([...target].flatMap(([name, value]) => (value && name.startsWith("refs/") ? `/${name}` : [])));
  const folders = parentsOfAll(refs);
  for (const { name, before, after } of steps) {
    const branch = name === "HEAD" ? branchOf(after) : name;
    if (branch && elsewhere.includes(branch)) return `Another worktree has ${labelOf(branch)} checked out.`;
    if (before || !name.startsWith("refs/")) continue;
    const clash = folders.has(`/${name}`)
      ? [...refs].find((other) => other.startsWith(`/${name}/`))
      : [...parents(`/${name}`)].find((other) => refs.has(other));
    if (clash) return `Git cannot have ${labelOf(name)} beside ${labelOf(clash.slice(1))}.`;
  }
  return undefined;
}

function whyLocked({ repository: { gitDir, commonDir } }: Git, steps: GitChange[]): string | undefined {
  const locksOf = (step: GitChange): string[] => {
    if (isIndexEntry(step)) return [`${gitDir}/index.lock`];
    if (step.name === "HEAD") return [`${gitDir}/HEAD.lock`];
    const ref = step.name === "stash" ? "refs/stash" : step.name;
    return [`${commonDir}/${ref}.lock`, `${commonDir}/packed-refs.lock`, `${gitDir}/HEAD.lock`];
  };
  const lock = distinct(steps.flatMap(locksOf)).find((path) => lstat(path));
  return lock && `Git is busy, or has left a lock behind: ${lock}.`;
}

function objectsNeededBy(step: GitChange): string[] {
  if (isIndexEntry(step)) {
    const entries = linesOf(step.after).map((line) => line.split(" "));
    // An entry made by `git add -N` names the empty file, which git need not have stored.
    return entries.flatMap(([mode, id = "", , flags]) => (mode === SUBMODULE_MODE || flags !== "0" ? [] : [id]));
  }
  return branchOf(step.after) ? [] : linesOf(step.after).map((line) => line.split(" ")[0] ?? "");
}

/** The name of a piece of the plan whose object git no longer has. */
export function lacksObjectFor({ git, steps }: GitPlan): string | undefined {
  const needed = steps.flatMap((step) => objectsNeededBy(step).map((id) => ({ id, step })));
  if (needed.length === 0) return undefined;
  const input = needed.map(({ id }) => `${id}\n`).join("");
  const answers = git.read(["cat-file", "--batch-check=%(objectname)"], { input }).split("\n");
  return needed.find(({ id }, index) => answers[index] !== id)?.step.name;
}

/** Whether the plan takes a commit off a branch though a remote has it. */
export function dropsPushedCommit({ git, steps }: GitPlan): boolean {
  const moved = steps.filter(({ name, before, after }) => name.startsWith("refs/heads/") && before && after);
  if (moved.length === 0) return false;
  const input = moved.map(({ before, after }) => `${before}\n^${after}\n`).join("");
  const count = (...more: string[]): string | undefined =>
    attempt(() => git.read(["rev-list", "--count", "--stdin", ...more], { input }));
  return count() !== count("--not", "--remotes");
}
