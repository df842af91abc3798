// Tells the user's commits from those that sandboxed commands made. The sandbox lets git check out a protected file only
// from the user's, since a command could put anything into a commit of its own.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import { writeAtomically } from "../../files/whole-files";
import type { ProtectedChange } from "../../protocol/undo";
import { distinct, groupBy } from "../lists";
import { fromText } from "../paths";
import type { Store } from "../store/store";
import { isGenuine, objectIdOf, textOf } from "./genuine";
import { Git } from "./run";
import type { GitState, Refs } from "./state";

/**
 * The name holds the format's version. A line is the id of a sandboxed commit, or `was` and the id of a commit of the
 * user's that a sandboxed command has moved a ref away from. The latest come last.
 */
const FILE = "sandboxed-commits-v1";
const WAS = "was ";
const MAX_LINES = 100_000;

const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);

/** The ids that a file with this content may have in git. A checkout may have turned its line ends into CRLF. */
function blobIdsOf(base64: string): string[] {
  const text = Buffer.from(base64, "base64").toString("latin1");
  return [text, text.replaceAll("\r\n", "\n")].flatMap((content) =>
    ["sha1", "sha256"].map((hash) => objectIdOf(hash, "blob", content)),
  );
}

export class UsersCommits {
  private readonly file: string;

  constructor(private readonly store: Store) {
    // Beside the store, so that it outlasts Clear History.
    this.file = join(store.folder, "..", FILE);
  }

  /**
   * Call it for a snapshot during which something ran in the sandbox. The commits that are new in it are not the user's,
   * unless `hasFetched` says that git ran outside meanwhile, and a remote's branch leads to them.
   */
  noteSandboxed(before: GitState[], after: GitState[], roots: string[], hasFetched: boolean): void {
    const earlier = new Set(before.map(({ refs }) => refs?.hash));
    for (const state of after.filter(({ refs }) => refs && !earlier.has(refs.hash))) {
      const known = before.filter(({ repository }) => repository.commonDir === state.repository.commonDir);
      const [oldTips, tips] = [new Set(known.flatMap((one) => this.tipsOf(one))), new Set(this.tipsOf(state))];
      const newTips = [...tips].filter((tip) => !oldTips.has(tip));
      // A repository that is new here may be a clone of another, or have been moved.
      const others = known.length > 0 ? [] : before.flatMap((one) => this.tipsOf(one));
      const fetched = hasFetched ? this.tipsOf(state, /^refs\/remotes\//) : [];
      const { sandboxed, usersAmong } = this.read();
      const input = textOf([...newTips, ...usersAmong([...oldTips, ...others, ...fetched]).map((tip) => `^${tip}`)]);
      const args = ["rev-list", "--ignore-missing", `--max-count=${MAX_LINES}`, "--stdin"];
      const list = (): string[] => linesOf(new Git(state.repository, roots).read(args, { input }));
      const made = newTips.length > 0 ? (attempt(list) ?? newTips) : [];
      const left = [...oldTips].filter((tip) => !tips.has(tip) && !sandboxed.has(tip));
      const lines = [...left.map((tip) => WAS + tip), ...made].filter((line) => !sandboxed.has(line));
      appendFileSync(this.file, textOf(lines), { mode: 0o600 });
    }
  }

  trim(): void {
    const lines = this.lines();
    if (lines.length > MAX_LINES) writeAtomically(this.file, textOf(lines.slice(-MAX_LINES)), { mode: 0o600 });
  }

  /** The changes that bring a path to what a commit of the user's has there. */
  explained(changes: ProtectedChange[], states: GitState[], roots: string[]): ProtectedChange[] {
    const stateOf = ({ path }: ProtectedChange): GitState | undefined =>
      states.findLast(({ repository }) => isWithin(fromText(path), repository.top));
    return [...groupBy(changes, stateOf)].flatMap(
      ([state, own]) => (state && attempt(() => this.explainedIn(state, own, new Git(state.repository, roots)))) ?? [],
    );
  }

  private explainedIn(state: GitState, changes: ProtectedChange[], git: Git): ProtectedChange[] {
    const nameOf = ({ path }: ProtectedChange): string => fromText(path).slice(state.repository.top.length + 1);
    const folders = distinct(changes.map((change) => nameOf(change).replace(/\/.*/s, "")));
    const { sandboxed, usersAmong } = this.read();
    const tips = usersAmong(this.tipsOf(state));
    const users = historyOf(git, tips, folders).filter(({ commit }) => !sandboxed.has(commit));
    const sourceIn = (history: Version[]): ((change: ProtectedChange) => string | undefined) => {
      const latest = new Map(history.toReversed().map(({ commit, name, blob }) => [`${blob} ${name}`, commit]));
      return (change) =>
        blobIdsOf(change.content ?? "")
          .map((blob) => latest.get(`${blob} ${nameOf(change)}`))
          .find(Boolean);
    };
    const byCommit = groupBy(
      changes.filter(({ isRemoval }) => !isRemoval),
      sourceIn(users),
    );
    const written = [...byCommit].flatMap(([commit, own]) =>
      commit && isGenuine(git, tips, commit, own.map(nameOf)) ? own : [],
    );
    if (!changes.some(({ isRemoval }) => isRemoval)) return written;

    // A removed file must have been tracked, which one that is only in a stash was not. What is checked out now must lack
    // it, and must rest on a commit of the user's that does, unless the user has removed it themselves.
    const tracked = historyOf(git, [...this.tipsOf(state, /^(?!stash$)/), "HEAD@{1}", "ORIG_HEAD"], folders);
    const trackedIn = sourceIn(tracked);
    const namesIn = (commit: string): Set<string> =>
      new Set(git.read(["ls-tree", "-r", "-z", "--name-only", commit, "--", ...folders]).split("\0"));
    const [inHead, inBases] = [namesIn("HEAD"), usersBasesOfHead(git, sandboxed).map(namesIn)];
    const removedByUser = new Set(users.flatMap(({ name, blob }) => (/^0+$/.test(blob) ? name : [])));
    const mayBeGone = (name: string): boolean =>
      !inHead.has(name) && (removedByUser.has(name) || inBases.some((names) => !names.has(name)));
    const removed = changes.filter((one) => one.isRemoval && trackedIn(one) && mayBeGone(nameOf(one)));
    return [...written, ...removed];
  }

  /**
   * `usersAmong` gives the user's tips: those of these, and the earlier ones. A sandboxed commit can hide its parents for
   * a while, so what one leads to proves nothing.
   */
  private read(): { sandboxed: Set<string>; usersAmong: (tips: string[]) => string[] } {
    const lines = this.lines();
    const sandboxed = new Set(lines);
    const earlier = lines.flatMap((line) => (line.startsWith(WAS) ? line.slice(WAS.length) : []));
    return { sandboxed, usersAmong: (tips) => [...tips.filter((tip) => !sandboxed.has(tip)), ...earlier] };
  }

  private lines(): string[] {
    return distinct(linesOf(attempt(() => readFileSync(this.file, "latin1")) ?? ""));
  }

  private tipsOf({ refs }: GitState, names = /./): string[] {
    const json = refs && this.store.get(refs);
    const values = json ? (JSON.parse(json.toString()) as Refs).values : {};
    const text = Object.entries(values)
      .flatMap(([name, value]) => (names.test(name) ? value : []))
      .join("\n");
    return distinct(text.match(/^[0-9a-f]{40,}/gm) ?? []);
  }
}

/** What a commit has put at a name. A removal's blob is all zeros. */
type Version = Record<"commit" | "name" | "blob", string>;

/** The versions below `folders` in the commits that the tips lead to, the latest first. */
function historyOf(git: Git, tips: string[], folders: string[]): Version[] {
  if (tips.length === 0) return [];
  const history = ["log", "--ignore-missing", "--stdin", "--full-history", "--root", "-m", "--no-renames"];
  const args = [...history, "--raw", "-z", "--no-abbrev", "--format=%H", "--", ...folders];
  const entries = git.read(args, { input: textOf(tips) }).matchAll(/\n?:\d+ \d+ \w+ (\w+) \w+\0([^\0]*)\0|(\w+)\0/g);
  let commit = "";
  return [...entries].flatMap(([, blob, name = "", id]) => {
    commit = id ?? commit;
    return blob ? { commit, name, blob } : [];
  });
}

/** HEAD if it is the user's commit, or else the user's commits on which the sandboxed ones were made. */
function usersBasesOfHead(git: Git, sandboxed: Set<string>): string[] {
  const rows = linesOf(git.read(["rev-list", "--parents", "--max-count=10000", "HEAD"])).map((row) => row.split(" "));
  const parents = new Map(rows.map(([commit = "", ...ids]) => [commit, ids]));
  const reached = new Set(rows[0]?.slice(0, 1));
  for (const commit of reached) if (sandboxed.has(commit)) for (const id of parents.get(commit) ?? []) reached.add(id);
  return [...reached].filter((commit) => !sandboxed.has(commit));
}
