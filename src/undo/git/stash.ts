// What a new stash holds that no copy does. Undo must not drop such a stash.
import { attempt } from "../../files/errors";
import { distinct } from "../lists";
import type { PathChange, RepositoryChange } from "../store/record";
import { newStashes } from "./describe";
import { repositoryAt } from "./locate";
import { Git } from "./run";

/**
 * The paths that the change's new stashes hold, and that have no copy from before among the step's `entries`: they are
 * outside the workspace, are left out, or were edited after the step began.
 */
export function onlyInStash(change: RepositoryChange, entries: PathChange[], roots: string[]): string[] {
  const { top } = change;
  const namesFrom = (...args: string[]): string[] =>
    (attempt(() => new Git(repositoryAt(top), roots).read(args)) ?? "").split("\0").slice(0, -1);
  const names = newStashes(change).flatMap((line) => {
    const [id = ""] = line.split(" ");
    const tracked = namesFrom(
      "diff-tree",
      "-r",
      "-z",
      "--name-only",
      "--diff-filter=d",
      "--ignore-submodules",
      `${id}^`,
      id,
    );
    // A stash's third parent has its untracked files.
    return [...tracked, ...namesFrom("ls-tree", "-r", "-z", "--name-only", `${id}^3`)];
  });
  const copied = new Set(
    names.length > 0 ? entries.flatMap(({ path, before }) => (before.type === "absent" ? [] : path)) : [],
  );
  return distinct(names.map((name) => `${top}/${name}`)).filter((path) => !copied.has(path));
}
