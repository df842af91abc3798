// Takes one snapshot: scans, leaves out what does not fit, copies, and compares with the head. It stores only copies.
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { CLOCK_TICK_MS } from "../../files/disk";
import { isWithin } from "../../files/path-names";
import type { LeftOut } from "../../protocol/undo";
import { GitComparer } from "../git/compare";
import { GitFolders, isDamage } from "../git/files";
import { readGitState, type GitState } from "../git/state";
import { distinct } from "../lists";
import { leftOutOf } from "../snapshot/budget";
import { Difference } from "../snapshot/compare";
import { Copier, type CopyLimits } from "../snapshot/copy";
import { findMovedData } from "../snapshot/moved-data";
import { affectsIgnoring } from "../snapshot/rebuilt";
import { Scan } from "../snapshot/scan";
import { scanScope, tooLargeIn, type Scanned, type Scope } from "../snapshot/scope";
import { copyOf, findNode, MARK, nodesOf, visitMarked, type Trees } from "../snapshot/tree";
import type { ChangedPaths } from "../snapshot/watcher";
import type { PathChange, RepositoryChange } from "../store/record";
import type { Store } from "../store/store";
import type { Head } from "./head";

/** With more moved paths than this, the folders that they are in are covered instead, from the next snapshot on. */
const MAX_MOVED = 20;

export interface SnapshotRequest extends Omit<CopyLimits, "tooLarge"> {
  scope: Scope;
  /** The paths to look at. Without it, all are. */
  changes: ChangedPaths | undefined;
  /** The room for the workspace's files. */
  halfBudget: number;
  isAfterCommand: boolean;
}

export interface Snapshot extends Pick<Head, "trees" | "namedTops" | "movedData" | "git" | "rechecksIgnoring"> {
  difference: Difference;
  repositories: RepositoryChange[];
  leftOut: LeftOut[];
  /** Whether a large file was not copied for lack of time. */
  hasLeftOver: boolean;
}

export class SnapshotTaker {
  private readonly gitComparer: GitComparer;

  constructor(private readonly store: Store) {
    this.gitComparer = new GitComparer(store);
  }

  take(head: Head, { scope, changes, halfBudget, isAfterCommand, ...limits }: SnapshotRequest): Snapshot {
    const { store } = this;
    const { roots } = scope;
    const isPartial = !!changes?.isOnly;
    const rechecksIgnoring = head.rechecksIgnoring && !isPartial;
    const options = { storage: store.folder, changes, rechecksIgnoring, trustsObjects: !isAfterCommand };
    const scanned = scanScope(scope, head.trees, options);
    const { trees, namedTops } = scanned;

    const tooLarge = tooLargeIn(scanned, halfBudget);
    store.hasLostCopy ||= !this.hasSampleCopy(head.trees);
    const copier = new Copier(store, { ...limits, tooLarge });
    for (const [top, tree] of trees) trees.set(top, tree && copier.copy(tree, findNode(head.trees, top)));
    const { hasLostCopy } = store;
    store.hasLostCopy = false;

    const difference = new Difference(head.trees, trees);
    const moved = findMovedData(difference.departed, nodesOf(trees), head.fullAt - CLOCK_TICK_MS);
    const isMany = moved.length > MAX_MOVED;
    const movedIn = isMany ? [] : moved.filter((path) => !trees.get(path));
    const scan = new Scan({ roots, excluded: new Set() });
    for (const path of movedIn) trees.set(path, scan.tree(path, undefined));
    if (movedIn.length > 0) {
      const movedCopier = new Copier(store, { ...limits, tooLarge: tooLargeIn(scanned, halfBudget) });
      for (const path of movedIn) {
        const found = trees.get(path);
        trees.set(path, found && movedCopier.copy(found, undefined));
        difference.add(path, undefined, trees.get(path));
      }
    }
    difference.noteMoves();

    const entries = difference.changes.map(({ entry }) => entry);
    new GitFolders([...head.git.map(({ repository }) => repository), ...scanned.repositories]).label(entries);
    const ofGit = entries.filter(({ git }) => git);
    const states = this.gitStates(scanned, hasLostCopy ? { ...head, git: [] } : head, ofGit, roots);
    const git = isDeepStrictEqual(states, head.git) ? head.git : states;
    const isGitAsBefore = ofGit.length === 0 && git === head.git;
    return {
      trees,
      namedTops,
      movedData: [
        ...[...scope.movedData, ...movedIn].filter((path) => trees.get(path)),
        ...(isMany ? distinct(moved.map(dirname)) : []),
      ],
      git,
      rechecksIgnoring: (isPartial && head.rechecksIgnoring) || entries.some(({ path }) => affectsIgnoring(path)),
      difference,
      repositories: isGitAsBefore ? [] : this.gitComparer.compare(head.git, git, ofGit, roots),
      leftOut: leftOutOf(trees, tooLarge, roots, true),
      hasLeftOver: copier.hasLeftOver,
    };
  }

  /** Starts git only for a repository whose refs may have changed. */
  private gitStates({ repositories, trees }: Scanned, head: Head, entries: PathChange[], roots: string[]): GitState[] {
    // Without its objects, git may no longer be able to read them.
    const mayMoveRefs = isDamage(entries)
      ? entries
      : entries.filter(({ path, git }) => git?.role === "ref" || path.endsWith("/HEAD"));
    const byTop = new Map(head.git.map((state) => [state.repository.top, state]));
    return repositories.flatMap((repository) => {
      const { top, gitDir, commonDir } = repository;
      const [earlier, folder] = [byTop.get(top), findNode(head.trees, gitDir)];
      const wasCovered = earlier?.repository.gitDir === gitDir && folder?.type === "folder";
      const isSame = wasCovered && !mayMoveRefs.some(({ path }) => isWithin(path, commonDir));
      if (isSame && earlier.refs && folder === findNode(trees, gitDir)) return earlier;
      return readGitState(repository, isSame ? earlier : undefined, { trees, roots, store: this.store }) ?? [];
    });
  }

  /** One copy stands for all: this notices that someone has removed the copies and left the head. */
  private hasSampleCopy(trees: Trees): boolean {
    let isThere: boolean | undefined;
    visitMarked(nodesOf(trees), MARK.copied, (node) => {
      const copy = isThere === undefined && copyOf(node);
      if (copy) isThere = this.store.has(copy);
      return isThere === undefined;
    });
    return isThere ?? true;
  }
}
