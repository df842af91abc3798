// Takes one command's edit out of a file that has been edited again since.
import { MAX_TEXT_BYTES } from "../disk";
import { GitNotFound, runPlainGit } from "../git/run";
import type { Copy, Store } from "../store/store";

/** Git's exit code is the number of conflicts up to this, and an error above it. */
const MAX_CONFLICTS = 127;

const TOO_LARGE = { why: "It has been edited since, and is too large to merge." };

export function merge(
  store: Store,
  { now, after, before }: Record<"now" | "after" | "before", Copy>,
  roots: string[],
): Buffer | { why: string } {
  if ([now, after, before].some((copy) => store.sizeOf(copy) > MAX_TEXT_BYTES)) return TOO_LARGE;
  const mergeFiles = (...files: string[]): ReturnType<typeof runPlainGit> =>
    runPlainGit(roots, ["merge-file", "--stdout", "--quiet", ...files], MAX_TEXT_BYTES);
  let result: ReturnType<typeof runPlainGit>;
  try {
    result = store.withFileOf(now, (ours) =>
      store.withFileOf(after, (base) => store.withFileOf(before, (theirs) => mergeFiles(ours, base, theirs))),
    );
  } catch (error) {
    if (error instanceof GitNotFound) return { why: "It has been edited since, and merging needs git on the PATH." };
    throw error;
  }
  const { error, status, stdout } = result;
  if (error || status === null) return TOO_LARGE;
  if (status > MAX_CONFLICTS) return { why: "It has been changed since, and git cannot merge it as text." };
  return status === 0 ? stdout : { why: "It has been edited since, at or next to the same lines." };
}
