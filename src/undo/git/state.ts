// Reads the state of a repository that Undo covers: HEAD, branches, tags, the stash list and the index.
import { homedir } from "node:os";
import * as z from "zod";
import { messageOf } from "../../files/errors";
import { sha256 } from "../../files/hashes";
import { isWithin } from "../../files/path-names";
import { isDiskFull, list, lstat, readFile } from "../disk";
import { fromCaller } from "../paths";
import { SETTLE_MS, skippedIn, type Trees } from "../snapshot/tree";
import type { Checkout } from "../store/record";
import { touch, type Store } from "../store/store";
import { foldersAbove, repositoryAt, type Repository } from "./locate";
import { Git } from "./run";

const MAX_INDEX_BYTES = 2 ** 28;

/** Files in git's folder that show an operation to be half done. */
const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

const Refs = z.object({
  /**
   * By name: `HEAD` is "ref: " and a ref's name, or an object id. A branch or a tag is an object id. `stash` has a
   * line for each stash, oldest first: an object id, a space and the message.
   */
  values: z.record(z.string(), z.string()),
  /** The branches that are checked out in other worktrees. */
  elsewhere: z.array(z.string()),
  /** Differs whenever a remote-tracking ref does. */
  remotes: z.string(),
});
type Refs = z.infer<typeof Refs>;

export const GitState = z.object({
  repository: z.object({ top: z.string(), gitDir: z.string(), commonDir: z.string() }),
  /** Differs if the repository is replaced by another. Empty if that is not known. */
  identity: z.string(),
  /** The stamps of the files that hold the refs, and of the index. While they are the same, so is the state. */
  stamps: z.object({ refs: z.string(), index: z.string() }),
  /** When the refs, and the index, last changed. */
  times: z.object({ refs: z.number(), index: z.number() }),
  /** The merge, rebase or the like that is half done. */
  operation: z.string().optional(),
  /** Absent, with an `error`, if git could not read the repository. */
  refs: Refs.optional(),
  error: z.string().optional(),
  /** The hash of a copy of the index file. Absent if there is no such file. */
  index: z.string().optional(),
});
export type GitState = z.infer<typeof GitState>;

export const branchOf = (head: string): string | undefined => (head.startsWith("ref: ") ? head.slice(5) : undefined);

export function checkoutOf(valueOf: (name: string) => string | undefined): Checkout {
  const head = valueOf("HEAD") ?? "";
  const branch = branchOf(head);
  return { head, commit: branch === undefined ? head : (valueOf(branch) ?? "") };
}

export const operationIn = ({ gitDir }: Repository): string | undefined =>
  Object.entries(OPERATIONS).find(([name]) => lstat(`${gitDir}/${name}`))?.[1];

export function readRefs(git: Git): Refs {
  const branch = git.read(["symbolic-ref", "--quiet", "HEAD"], { noneCode: 1 }).slice(0, -1);
  const head = branch ? `ref: ${branch}` : git.read(["rev-parse", "--verify", "HEAD"]).trim();
  const refs: Refs = { values: { HEAD: head }, elsewhere: [], remotes: "" };
  const format = "--format=%(refname)%00%(objectname)%00%(symref)%00%(worktreepath)%00";
  const listing = git.read(["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes", "refs/stash"]);
  for (const line of listing.split("\0\n").slice(0, -1)) {
    const [name = "", id = "", symref, worktree] = line.split("\0");
    if (name === "refs/stash") refs.values.stash = readStash(git);
    else if (name.startsWith("refs/remotes/")) refs.remotes += `${name} ${id}\n`;
    else if (!symref) refs.values[name] = id;
    if (worktree && name !== branch) refs.elsewhere.push(name);
  }
  return { ...refs, remotes: sha256(refs.remotes).slice(0, 32) };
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

/** The stamps of these paths and of all below them as one text, and the time of the latest change. */
function stampFiles(paths: string[]): { text: string; time: number } {
  const found = { text: "", time: 0 };
  const visit = (path: string): void => {
    const stats = lstat(path);
    if (!stats) return;
    found.text += `${path} ${stats.ino} ${stats.size} ${stats.ctimeMs}\n`;
    found.time = Math.max(found.time, stats.ctimeMs);
    if (stats.isDirectory()) for (const name of list(path)) visit(`${path}/${name}`);
  };
  paths.forEach(visit);
  return { text: sha256(found.text).slice(0, 32), time: found.time };
}

/** The tops of the repositories in the trees, and of those that hold a workspace folder. Never the home folder. */
export function repositoryTops(trees: Trees): string[] {
  const home = fromCaller(homedir());
  const inside = [...trees.values()].flatMap((tree) => [...skippedIn(tree)]).filter(({ reason }) => reason === "git");
  const above = [...trees.keys()].flatMap((root) => foldersAbove(root).slice(0, 1));
  const tops = new Set([...above, ...inside.map(({ path }) => path.slice(0, -"/.git".length))]);
  return [...tops].filter((top) => !isWithin(home, top)).sort();
}

/** Starts git only for a repository whose files have changed since it was last read. It writes to no repository. */
export class GitStates {
  private readonly latest = new Map<string, { state: GitState; readAt: number }>();

  constructor(private readonly store: Store) {}

  /** Undefined if there is no repository at `top`. */
  read(top: string, roots: string[]): GitState | undefined {
    const readAt = Date.now();
    const state = this.readStamps(top);
    if (!state) return undefined;
    const known = this.latest.get(top);
    const isKnown = (part: "refs" | "index"): boolean =>
      known?.state.stamps[part] === state.stamps[part] && state.times[part] < known.readAt - SETTLE_MS;
    try {
      state.index = (isKnown("index") && this.keepCopy(known?.state.index)) || this.copyIndex(state.repository);
      state.refs = (isKnown("refs") && known?.state.refs) || readRefs(new Git(state.repository, roots));
    } catch (error) {
      if (isDiskFull(error)) throw error;
      state.error = messageOf(error);
    }
    this.latest.set(top, { state, readAt });
    return state;
  }

  private readStamps(top: string): GitState | undefined {
    const repository = repositoryAt(top);
    const { gitDir, commonDir } = repository;
    try {
      const folder = lstat(gitDir);
      if (!folder || !lstat(`${gitDir}/HEAD`)) return undefined;
      const shared = ["refs", "packed-refs", "logs/refs/stash", "reftable"].map((name) => `${commonDir}/${name}`);
      const worktrees = lstat(`${commonDir}/worktrees`) ? list(`${commonDir}/worktrees`) : [];
      const heads = [gitDir, commonDir, ...worktrees.map((name) => `${commonDir}/worktrees/${name}`)];
      const refs = stampFiles([...shared, `${gitDir}/reftable`, ...heads.map((folder) => `${folder}/HEAD`)]);
      const index = stampFiles([`${gitDir}/index`]);
      return {
        repository,
        identity: `${folder.ino} ${folder.birthtimeMs}`,
        stamps: { refs: refs.text, index: index.text },
        times: { refs: refs.time, index: index.time },
        operation: operationIn(repository),
      };
    } catch {
      // Such as a ref that was removed just as it was listed. With no stamps, nothing that is known is reused.
      const times = { refs: Date.now(), index: Date.now() };
      return { repository, identity: "", stamps: { refs: "", index: "" }, times };
    }
  }

  private keepCopy(hash: string | undefined): string | undefined {
    if (hash === undefined || this.store.sizeOf(hash) === undefined) return undefined;
    touch(this.store.copyPath(hash));
    return hash;
  }

  private copyIndex({ gitDir }: Repository): string | undefined {
    return lstat(`${gitDir}/index`) && this.store.put(readFile(`${gitDir}/index`, MAX_INDEX_BYTES));
  }
}
