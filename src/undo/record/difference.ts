// What changed in the files since a command began: in the workspace's trees, and in what those trees leave out.
import { isWithin } from "../../files/path-names";
import { isInGitFolder, isWithinAny } from "../paths";
import { Difference, type Gap } from "../snapshot/compare";
import { changeSince } from "../snapshot/left-out";
import { stampOnly } from "../snapshot/named";
import type { Snapshots } from "../snapshot/snapshots";
import { filesIn, sameInode, totalOf, type SkipReason, type TreeNode, type Trees } from "../snapshot/tree";
import type { RunningCommand } from "./running";

/** What a snapshot skips for these reasons can still be copied for a command that names it. */
const COPYABLE: SkipReason[] = ["large", "ignored", "new", "overLimit", "git"];

export interface FileDifference {
  difference: Difference;
  /** The `.git` folders that the command removed, added or replaced whole, and whose content is recorded. */
  gitFolders: string[];
}

export function fileDifference(command: RunningCommand, after: Trees, snapshots: Snapshots): FileDifference {
  const difference = new Difference(command.before.trees, after);
  const pairs = scanAgain(command, difference, snapshots);
  for (const [path, [before, after]] of pairs) difference.add(path, before, after);

  const isReplaced = ([before, after]: Pair): boolean => !before || !after || !sameInode(before.stamp, after.stamp);
  const replaced = [...pairs].filter(([, pair]) => isReplaced(pair)).map(([path]) => path);
  const cameOrWent = [...difference.entries.values()]
    .filter(({ before, after }) => before.type !== after.type)
    .map(({ path }) => path);
  const gitFolders = [...new Set([...replaced, ...cameOrWent])].filter(
    (path) => path.endsWith("/.git") && !difference.gaps.has(path),
  );
  // In a repository that is still there, only git itself may change git's files.
  for (const path of difference.entries.keys()) {
    if (isInGitFolder(path) && !gitFolders.some((folder) => isWithin(path, folder))) difference.entries.delete(path);
  }

  for (const survey of command.surveys) {
    const gap = difference.gaps.get(survey.top);
    if (gap?.before && gap.after) gap.change = changeSince(survey, difference.entries);
  }
  return { difference, gitFolders };
}

type Pair = [before: TreeNode | undefined, after: TreeNode | undefined];

/** Scans and copies the named paths as they are now, and what the command seems to have made of them. */
function scanAgain(command: RunningCommand, difference: Difference, snapshots: Snapshots): Map<string, Pair> {
  const { namedTrees, roots } = command;
  const named = new Set(command.named);
  // `mv data old` and `gzip big.log` do not name what they make.
  const hasNamedCopies = totalOf(namedTrees, filesIn) > 0;
  const isWorthCopying = ({ path, reason, before }: Gap): boolean =>
    COPYABLE.includes(reason) &&
    before?.type !== "skipped" &&
    (isWithinAny(path, named) || (hasNamedCopies && !before));
  const gaps = [...difference.gaps.values()].filter(isWorthCopying);
  const before: Trees = new Map([...namedTrees, ...gaps.map((gap) => [gap.path, gap.before] as const)]);

  const scan = snapshots.namedScan(roots);
  const after: Trees = new Map();
  for (const [path, node] of before) {
    after.set(path, node?.type === "skipped" ? stampOnly(path, node.reason) : scan.tree(path, node));
  }
  snapshots.copyNamed(after);
  return new Map([...before].map(([path, node]) => [path, [node, after.get(path)]]));
}
