// What a snapshot would leave out, worked out from a scan alone. It copies nothing and writes nothing.
import { messageOf } from "../files/errors";
import { stateFolder } from "../files/own-folders";
import { pathsOverlap } from "../files/path-names";
import type { Coverage, LeftOut } from "../protocol/undo";
import { toText } from "./paths";
import { budgetOf, BYTES_IN_GB, leftOutOf } from "./snapshot/budget";
import { coveredRoots, resolveNamed, scanScope, tooLargeIn, type Scope } from "./snapshot/scope";
import type { Trees } from "./snapshot/tree";
import { changedPaths } from "./snapshot/watcher";

/** `named` are a caller's paths. */
export function coverageOf(leftOut: LeftOut[], named: string[]): Coverage {
  const touches = (path: string): boolean => leftOut.some((one) => pathsOverlap(one.path, path));
  return { leftOut, uncovered: named.filter((path) => touches(toText(resolveNamed(path)))) };
}

/** What is left out of the named paths outside the workspace. Of the `earlier` trees, only the tops are looked at. */
export function leftOutOfNamed(scope: Scope, earlier: Trees, storage: string, halfBudget: number): LeftOut[] {
  const scanned = scanScope(scope, earlier, { storage, changes: { ...changedPaths(new Set()), isOnly: true } });
  const named: Trees = new Map(scanned.namedTops.map((top) => [top, scanned.trees.get(top)]));
  return leftOutOf(named, tooLargeIn(scanned, halfBudget), scope.roots, false);
}

/** For `--check` and `--doctor`, which have no store. Its scan of the workspace is made once, when first needed. */
export class Estimate {
  private scanned: { trees: Trees; leftOut: LeftOut[] } | undefined;

  constructor(readonly settings: { workspace: string[]; undoSizeGB: number }) {}

  /** Throws if no snapshot could be taken. */
  coverage(named: string[]): Coverage {
    const storage = stateFolder();
    const halfBudget = budgetOf(this.settings.undoSizeGB * BYTES_IN_GB, storage, 0) / 2;
    const scope = { roots: coveredRoots(this.settings.workspace), movedData: [], named: [] };
    if (!this.scanned) {
      const scanned = scanScope(scope, new Map(), { storage });
      this.scanned = {
        ...scanned,
        leftOut: leftOutOf(scanned.trees, tooLargeIn(scanned, halfBudget), scope.roots, false),
      };
    }
    const outside = leftOutOfNamed(
      { ...scope, named: named.map(resolveNamed) },
      this.scanned.trees,
      storage,
      halfBudget,
    );
    return coverageOf([...this.scanned.leftOut, ...outside], named);
  }
}

/** Lines for `--doctor`. */
export function describeCoverage(settings: Estimate["settings"]): string[] {
  try {
    const { leftOut } = new Estimate(settings).coverage([]);
    if (leftOut.length === 0)
      return ["ok    Undo: it covers every file of the workspace, but for what a build makes again."];
    const lines = leftOut.map(({ name, why }) => `      ${JSON.stringify(name)} ${why}.`);
    return ["note  Undo: it leaves these out, and cannot bring them back.", ...lines];
  } catch (error) {
    return [`note  Undo: ${messageOf(error)}.`];
  }
}
