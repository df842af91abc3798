// Version 2 had no timeline. For each running command it kept the snapshot from before it, and it finished that
// command's record at the next start. Here that snapshot becomes the first head, so the first step is that record.
import * as fs from "node:fs";
import * as z from "zod";
import { attempt } from "../../files/errors";
import { readJson } from "../../files/whole-files";
import { GitState } from "../git/state";
import { copyOf, MARK, nodesOf, visitMarked } from "../snapshot/tree";
import { isAlive } from "../store/owner";
import type { Store } from "../store/store";
import type { Call } from "./calls";
import { TreeReader, type Head } from "./head";

const { COPYFILE_FICLONE } = fs.constants;
/** For this long after the file was last touched, version 2 took changes for the command's. */
const GRACE_MS = 5000;
const Strings = z.array(z.string());

const RunningFile = z.object({
  v: z.literal(2),
  id: z.string(),
  /** "recovered" means that its record is finished. */
  owner: z.string(),
  beganAt: z.number(),
  isJob: z.boolean(),
  roots: Strings,
  /** Where the trees are in the snapshot file. */
  lines: z.object({ workspace: z.number(), named: z.number().optional() }),
  git: z.array(GitState.extend({ refs: z.looseObject({}).optional(), index: z.string().optional() })),
});

/** Gives `save` the head, if a command of version 2 was cut short. */
export function migrateVersion2(store: Store, save: (head: Head) => void): void {
  const running = store
    .list("running")
    .map((name) => store.path("running", name))
    .flatMap((path) => {
      const file = path.endsWith(".json") && RunningFile.safeParse(readJson(path)).data;
      return file && file.owner !== "recovered" && !isAlive(file.owner) ? { ...file, path } : [];
    })
    .sort((a, b) => a.beganAt - b.beganAt);
  // A job's record is up to date as of its last call, and its snapshot may be hours older than a command's.
  const commands = running.filter(({ isJob }) => !isJob);
  const unfinished = commands.length > 0 ? commands : running.slice(-1);
  const [first] = unfinished;
  const trees = first && attempt(() => treesOf(first.path.replace(/\.json$/, ".snapshot"), first.lines));
  if (!first || !trees) return;

  // Version 2 kept large copies among the others, where its records still look for them.
  visitMarked(nodesOf(trees), MARK.unwatched, (node) => {
    const copy = copyOf(node);
    if (!copy || store.has(copy)) return;
    const path = store.copyPath(copy);
    attempt(() =>
      store.withFolder(path, () => fs.copyFileSync(store.copyPath({ hash: copy.hash }), path, COPYFILE_FICLONE)),
    );
  });

  const { roots, beganAt: at } = first;
  const calls = unfinished.map(({ id, owner, path }): Call => {
    const activeUntil = fs.statSync(path).mtimeMs + GRACE_MS;
    return { id, owner, beganAt: at, state: "ended", activeUntil, roots, named: [], writesGit: true };
  });
  const git = first.git.map(({ refs, index, ...state }) => ({
    ...state,
    refs: refs && store.put(Buffer.from(JSON.stringify(refs))),
    index: index === undefined ? undefined : { hash: index },
  }));
  const times = { at, fullAt: at, startedAt: Date.now() };
  save({ ...times, lastStep: 0, roots, movedData: [], namedTops: [], git, calls, storedBytes: 0, trees });
  for (const { path } of running) fs.rmSync(path, { force: true });
}

function treesOf(path: string, { workspace, named }: { workspace: number; named?: number }): Head["trees"] {
  const lines = fs.readFileSync(path, "latin1").split("\n");
  const read = (line: number): Head["trees"] =>
    new TreeReader(lines).trees(Object.values(JSON.parse(lines[line] ?? "") as object)[0]);
  return new Map([...read(workspace), ...(named === undefined ? [] : read(named))]);
}
