// Reads the state of a repository that goes back through git's plumbing: HEAD, the refs, the stash list and the index.
import { constants } from "node:fs";
import * as z from "zod";
import { messageOf } from "../../files/errors";
import { isDiskFull } from "../disk";
import { toText } from "../paths";
import { copyOf, findNode, inodeOf, skippedIn, type Trees } from "../snapshot/tree";
import type { Checkout } from "../store/record";
import type { Store } from "../store/store";
import type { Repository } from "./locate";
import { Git } from "./run";

const { S_IFMT, S_IFIFO } = constants;

export interface Refs {
  /**
   * By name: `HEAD` is "ref: " and a ref's name, or an object id. Any other ref is an object id. `stash` has a line
   * for each stash, oldest first: an object id, a space and the message.
   */
  values: Record<string, string>;
  /** The branches that are checked out in other worktrees. */
  elsewhere: string[];
}

const Copy = z.object({ hash: z.string(), size: z.number().optional() });

export const GitState = z.object({
  repository: z.object({ top: z.string(), gitDir: z.string(), commonDir: z.string() }),
  /** Differs if the repository is replaced by another. */
  identity: z.string(),
  /** The `Refs` as JSON. Absent if git could not read them. */
  refs: Copy.optional(),
  /** What git said as it failed, or as it passed over broken refs. */
  problem: z.string().optional(),
  /** Absent if there is no index file. */
  index: Copy.optional(),
});
export type GitState = z.infer<typeof GitState>;

export const branchOf = (head: string): string | undefined => (head.startsWith("ref: ") ? head.slice(5) : undefined);

export function checkoutOf(valueOf: (name: string) => string | undefined): Checkout {
  const head = valueOf("HEAD") ?? "";
  const branch = branchOf(head);
  return { head, commit: branch === undefined ? head : (valueOf(branch) ?? "") };
}

export function readRefs(git: Git): Refs {
  const branch = git.read(["symbolic-ref", "--quiet", "HEAD"], { noneCode: 1 }).slice(0, -1);
  const head = branch ? `ref: ${branch}` : git.read(["rev-parse", "--verify", "HEAD"]).trim();
  const refs: Refs = { values: { HEAD: head }, elsewhere: [] };
  const listing = git.read(["for-each-ref", "--format=%(refname)%00%(objectname)%00%(symref)%00%(worktreepath)%00"]);
  for (const line of listing.split("\0\n").slice(0, -1)) {
    const [name = "", id = "", symref, worktree] = line.split("\0");
    if (name === "refs/stash") refs.values.stash = readStash(git);
    else if (!symref) refs.values[name] = id;
    if (worktree && name !== branch) refs.elsewhere.push(name);
  }
  return refs;
}

function readStash(git: Git): string {
  const lines = git.read(["log", "--walk-reflogs", "--no-patch", "--format=%H %gs", "refs/stash", "--"]).split("\n");
  return lines.filter(Boolean).reverse().join("\n");
}

/** The flags of an index entry that a user sets. `git ls-files --debug` prints them. */
export const INDEX_FLAGS = { assumeUnchanged: 0x8000, intentToAdd: 0x20000000, skipWorktree: 0x40000000 };
const USER_FLAGS = INDEX_FLAGS.assumeUnchanged | INDEX_FLAGS.intentToAdd | INDEX_FLAGS.skipWorktree;

/** The index by `index:` and path. A value has a line for each stage: the mode, object id, stage and flags. */
export function readIndex(git: Git, indexFile?: string): Map<string, string> {
  const entries = new Map<string, string>();
  const listing = git.read(["ls-files", "--stage", "--debug", "-z"], { indexFile });
  const pattern = /(\d{6} [0-9a-f]+ \d)\t([^\0]+)\0[^\0]*?flags: ([0-9a-f]+)\n/g;
  for (const [, entry, path, flags = ""] of listing.matchAll(pattern)) {
    const [name, line] = [`index:${path}`, `${entry} ${parseInt(flags, 16) & USER_FLAGS}`];
    const otherStages = entries.get(name);
    entries.set(name, otherStages ? `${otherStages}\n${line}` : line);
  }
  if (listing && entries.size === 0) throw new Error("git lists the index in a form that is not known");
  return entries;
}

/** The state of a repository whose files are in the trees. Git is not started if `sameRefs` is an earlier state. */
export function readGitState(
  repository: Repository,
  sameRefs: GitState | undefined,
  { trees, roots, store }: { trees: Trees; roots: string[]; store: Store },
): GitState | undefined {
  const folder = findNode(trees, repository.gitDir);
  if (folder?.type !== "folder") return undefined;
  const index = copyOf(findNode(trees, `${repository.gitDir}/index`));
  const state = { repository, identity: inodeOf(folder.stamp), index };
  if (sameRefs?.refs && store.has(sameRefs.refs)) return { ...sameRefs, ...state };
  // Git would wait for ever to open one.
  const pipe = skippedIn([folder], "special").find(({ stamp }) => (stamp.mode & S_IFMT) === S_IFIFO);
  if (pipe) return { ...state, problem: `${toText(pipe.path)} is a named pipe` };
  try {
    const git = new Git(repository, roots);
    const refs = store.put(Buffer.from(JSON.stringify(readRefs(git))));
    return { ...state, refs, problem: git.warnings || undefined };
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return { ...state, problem: messageOf(error) };
  }
}
