// Tells the user's commits from those that sandboxed commands made. The sandbox lets git check out a protected file only
// from the user's, since a command could put anything into a commit of its own.
import { createHash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import { writeAtomically } from "../../files/whole-files";
import type { ProtectedChange } from "../../protocol/undo";
import { distinct } from "../lists";
import { fromText } from "../paths";
import type { Store } from "../store/store";
import { Git } from "./run";
import type { GitState, Refs } from "./state";

/** The name holds the format's version. It has a commit's id on each line, the latest last. */
const FILE = "sandboxed-commits-v1";
const MAX_COMMITS = 100_000;

const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);

/** The ids that a file with this content may have in git. A checkout may have turned its line ends into CRLF. */
function blobIdsOf(base64: string): string[] {
  const text = Buffer.from(base64, "base64").toString("latin1");
  return [text, text.replaceAll("\r\n", "\n")].flatMap((content) =>
    ["sha1", "sha256"].map((hash) =>
      createHash(hash).update(`blob ${content.length}\0${content}`, "latin1").digest("hex"),
    ),
  );
}

export class UsersCommits {
  private readonly file: string;

  constructor(private readonly store: Store) {
    // Beside the store, so that it outlasts Clear History.
    this.file = join(store.folder, "..", FILE);
  }

  /** Call it for a snapshot during which something ran in the sandbox. The commits that are new in it are not the user's. */
  noteSandboxed(before: GitState[], after: GitState[], roots: string[]): void {
    const earlier = new Set(before.map(({ refs }) => refs?.hash));
    for (const state of after.filter(({ refs }) => refs && !earlier.has(refs.hash))) {
      const known = before.filter(({ repository }) => repository.commonDir === state.repository.commonDir);
      const oldTips = new Set(known.flatMap((one) => this.tipsOf(one)));
      const newTips = this.tipsOf(state).filter((tip) => !oldTips.has(tip));
      if (newTips.length === 0) continue;
      const input = [...newTips, ...[...oldTips].map((tip) => `^${tip}`), ""].join("\n");
      const args = ["rev-list", "--ignore-missing", `--max-count=${MAX_COMMITS}`, "--stdin"];
      const made = attempt(() => new Git(state.repository, roots).read(args, { input })) ?? `${newTips.join("\n")}\n`;
      appendFileSync(this.file, made, { mode: 0o600 });
    }
  }

  trim(): void {
    const ids = [...this.sandboxed()];
    if (ids.length > MAX_COMMITS)
      writeAtomically(this.file, `${ids.slice(-MAX_COMMITS).join("\n")}\n`, { mode: 0o600 });
  }

  /**
   * Whether a commit of the user's has had this content at this path. For a removal: whether the file was tracked, and
   * what is checked out now rests on a commit of the user's that lacks it.
   */
  explains({ path, content, isRemoval }: ProtectedChange, states: GitState[], roots: string[]): boolean {
    const whole = fromText(path);
    const state = states.findLast(({ repository }) => isWithin(whole, repository.top));
    if (!state || content === undefined) return false;
    const git = new Git(state.repository, roots);
    const name = whole.slice(state.repository.top.length + 1);
    const sandboxed = this.sandboxed();
    // The user's own stash counts for a content. A file that is only in a stash was not tracked.
    const tips = isRemoval
      ? [...this.tipsOf(state, { withStash: false }), "HEAD@{1}", "ORIG_HEAD"]
      : this.tipsOf(state);
    const history = ["log", "--ignore-missing", "--stdin", "--full-history", "--root", "-m", "--no-renames"];
    const listing = git.read([...history, "--raw", "--no-abbrev", "--format=%x00%H", "--", name], {
      input: `${tips.join("\n")}\n`,
    });
    const ids = blobIdsOf(content);
    const having = listing.split("\0").flatMap((entry) => {
      const [, commit = "", blob = ""] = /^(\w+)\n+:\d+ \d+ \w+ (\w+) /.exec(entry) ?? [];
      return ids.includes(blob) ? commit : [];
    });
    if (!isRemoval) return having.some((commit) => !sandboxed.has(commit));
    const lacks = (commit: string): boolean => git.read(["ls-tree", commit, "--", name]) === "";
    return having.length > 0 && lacks("HEAD") && usersBasesOfHead(git, sandboxed).some(lacks);
  }

  private sandboxed(): Set<string> {
    return new Set(linesOf(attempt(() => readFileSync(this.file, "latin1")) ?? ""));
  }

  private tipsOf({ refs }: GitState, { withStash = true } = {}): string[] {
    const json = refs && this.store.get(refs);
    const { stash = "", ...values } = json ? (JSON.parse(json.toString()) as Refs).values : {};
    const text = [...Object.values(values), withStash ? stash : ""].join("\n");
    return distinct(text.match(/^[0-9a-f]{40,}/gm) ?? []);
  }
}

/** HEAD if it is the user's commit, or else the user's commits on which the sandboxed ones were made. */
function usersBasesOfHead(git: Git, sandboxed: Set<string>): string[] {
  const rows = linesOf(git.read(["rev-list", "--parents", "--max-count=10000", "HEAD"])).map((row) => row.split(" "));
  const parents = new Map(rows.map(([commit = "", ...ids]) => [commit, ids]));
  const reached = new Set(rows[0]?.slice(0, 1));
  for (const commit of reached) if (sandboxed.has(commit)) for (const id of parents.get(commit) ?? []) reached.add(id);
  return [...reached].filter((commit) => !sandboxed.has(commit));
}
