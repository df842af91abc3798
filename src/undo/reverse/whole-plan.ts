// The whole plan of an undo or a Rewind: its files, its repositories, the record that it will have, and what it says.
import { attempt } from "../../files/errors";
import type { LeftAlone, Obstacle } from "../../protocol/undo";
import { explain, isDiskFull, list, lstatIfReadable } from "../disk";
import { repositoryName } from "../git/describe";
import { dropsPushedCommit, PUSH_CAVEAT } from "../git/plan";
import { distinct, groupBy } from "../lists";
import { isInGitFolder, keyOf, linkAndTarget, nameOf, sentence, sortByPath } from "../paths";
import { nodesOf, skippedIn } from "../snapshot/tree";
import { netChanges, NO_RECORD, type ChangeRecord, type PathChange } from "../store/record";
import type { Store } from "../store/store";
import { UndoneItems } from "../store/undone";
import { repositoryItem, rootsOf, type Rows } from "../timeline/rows";
import type { Timeline } from "../timeline/timeline";
import type { ReverseOptions, Target } from "../types";
import { FILES_SHOWN } from "../view/summary";
import { markReversed } from "./mark-reversed";
import { FilePlan } from "./plan";
import { planRepository, type RepositoryContext, type RepositoryPlan } from "./repositories";
import { choose, type Chosen } from "./selection";

/** How many names in a folder that a build makes again are looked at, to see whether it was built since. */
const MAX_BUILT_NAMES = 200;

export interface WholePlan {
  files: FilePlan;
  repositories: RepositoryPlan[];
  /** The record that the undo will have. */
  record: ChangeRecord;
  /** The paths and the repositories' items that it changes. */
  written: Set<string>;
  /** With this undo's effects, not yet saved. */
  undoneItems: UndoneItems;
  obstacles: Obstacle[];
  leftAlone: LeftAlone[];
}

export interface PlanSources {
  store: Store;
  timeline: Timeline;
  rows: Rows;
}

function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= make());
}

/** `journal` is the plan of an interrupted attempt at the same undo. */
export function makePlan(
  sources: PlanSources,
  target: Target,
  options: ReverseOptions,
  journal?: ChangeRecord,
): WholePlan {
  const { store, timeline } = sources;
  const rewound = "rewindTo" in target ? sources.rows.since(target.rewindTo) : undefined;
  const rows = rewound?.rows ?? sources.rows.findAll("ids" in target ? target.ids : []);
  if (!rewound && rows.length === 0) throw new Error(NO_RECORD);
  const parts = rewound?.all.parts ?? distinct(rows.flatMap((row) => row.parts));
  const [roots, outside] = [rootsOf(parts), distinct(parts.flatMap((part) => part.outside ?? []))];
  const undoneItems = new UndoneItems(store);
  const chosen = rewound ? choose([rewound.all], options, undefined) : choose(rows, options, undoneItems);

  const beganAt = Math.min(...parts.map((part) => part.beganAt));
  const partsSince = once(() => sources.rows.partsSince(beganAt));
  const entriesSince = (): PathChange[][] => partsSince().map(({ entries }) => entries);
  const shared = { roots, isRewind: !!rewound, changesSince: once(() => netChanges(entriesSince())) };
  const removedRepositories = [...chosen.repositories].flatMap(([top, { changes }]) =>
    changes.at(-1)?.whole === "added" ? top : [],
  );
  const context = { ...shared, removedRepositories, eachChangeSince: () => entriesSince().flat() };
  const { repositories, obstacles } = planRepositories(chosen, context, journal);
  const wanted =
    repositories.length > 0 ? new Map([chosen, ...repositories].flatMap(({ files }) => [...files])) : chosen.files;
  const files = new FilePlan(store, {
    ...shared,
    files: wanted,
    folders: chosen.folders,
    covered: [...roots, ...outside],
    unsaved: new Set(options.unsaved?.flatMap(linkAndTarget)),
    jobs: options.jobs,
    journal: journal?.entries ?? [],
    leftOutSince: once(() => new Set(partsSince().flatMap(({ leftOut = [] }) => leftOut))),
    maxBytes: timeline.halfBudget,
  });
  for (const [path, obstacle] of [...files.obstacles].slice(0, FILES_SHOWN)) {
    const git = wanted.get(path)?.[0]?.git;
    const [key, name] = git
      ? [keyOf(repositoryItem(git)), repositoryName(git, roots)]
      : [keyOf(path), nameOf(path, roots)];
    const why = git ? `${nameOf(path, roots)}: ${obstacle.why}` : obstacle.why;
    if (!obstacles.some((known) => known.key === key))
      obstacles.push({ ...obstacle, key, name, why, isRepository: !!git });
  }

  const entries = sortByPath(
    files.taken.size > 0 ? new Map([...files.steps, ...files.taken]).values() : files.steps.values(),
  );
  const topsWithFiles = new Set(entries.map(({ git }) => git?.top));
  const changes = repositories
    .map(({ change }) => change)
    .filter((one) => one.changes.length > 0 || topsWithFiles.has(one.top));
  changes.push(...(journal?.repositories.filter(({ top }) => !chosen.repositories.has(top)) ?? []));
  const written = new Set([...entries.map(({ path }) => path), ...changes.map(repositoryItem)]);
  if (written.size > 0) markReversed(rows, rewound?.all, chosen, written, undoneItems);

  const uncopied = entries.flatMap(({ path, before }) => (before.type === "leftOut" ? path : []));
  const caveats = distinct([
    ...rows.flatMap((row) => (row.effects ? [] : row.parts.flatMap((part) => part.caveats))),
    ...(repositories.some(({ plumbing }) => plumbing && dropsPushedCommit(plumbing)) ? [PUSH_CAVEAT] : []),
    ...repositories.flatMap(({ caveats = [] }) => caveats),
    ...sentence(
      "Folders that hold other files stay",
      files.kept.filter((path) => !isInGitFolder(path)).reverse(),
      roots,
    ),
    ...sentence("These are too large to copy, so Redo cannot bring back what they hold now", uncopied, roots),
    ...sentence(
      "A build makes these, and they may now be out of date",
      entries.some(({ git }) => !git) ? builtSince(beganAt, parts, timeline) : [],
      roots,
    ),
  ]);
  const record = {
    roots,
    outside,
    beganAt: timeline.head?.at ?? Date.now(),
    entries,
    repositories: changes,
    caveats,
    effects: undoneItems.effects(),
  };
  const leftAlone = [
    ...chosen.leftAlone,
    ...[...files.leftAlone].map(([path, why]) => ({ name: nameOf(path, roots), why })),
  ];
  return { files, repositories, record, written, undoneItems, obstacles, leftAlone };
}

function planRepositories(
  chosen: Chosen,
  context: Omit<RepositoryContext, "journal">,
  journal: ChangeRecord | undefined,
): Pick<WholePlan, "repositories" | "obstacles"> {
  const [repositories, obstacles]: [RepositoryPlan[], Obstacle[]] = [[], []];
  for (const [top, repository] of chosen.repositories) {
    let plan: ReturnType<typeof planRepository>;
    try {
      plan = planRepository(top, repository, {
        ...context,
        journal: journal?.repositories.find((one) => one.top === top),
      });
    } catch (error) {
      if (isDiskFull(error)) throw error;
      plan = { why: `Its state cannot be read: ${explain(error)}.` };
    }
    if ("change" in plan) repositories.push(plan);
    else {
      const items = groupBy(repository.changes, repositoryItem);
      for (const [item, [change]] of items)
        obstacles.push({ ...plan, isRepository: true, key: keyOf(item), name: repositoryName(change!, context.roots) });
    }
  }
  return { repositories, obstacles };
}

/** The folders that a build makes again, and that were removed or built since a time. */
function builtSince(since: number, parts: ChangeRecord[], { head }: Timeline): string[] {
  const hasChanged = (path: string): boolean => (lstatIfReadable(path)?.ctimeMs ?? 0) >= since;
  const namesIn = (folder: string): string[] => attempt(() => list(folder).slice(0, MAX_BUILT_NAMES)) ?? [];
  const built = skippedIn(head ? nodesOf(head.trees) : [], "rebuilt")
    .map(({ path }) => path)
    .filter((path) => hasChanged(path) || namesIn(path).some((name) => hasChanged(`${path}/${name}`)));
  // Python notices by itself.
  return distinct([...parts.flatMap(({ rebuilt = [] }) => rebuilt), ...built]).filter(
    (path) => !path.endsWith("/__pycache__"),
  );
}
