// Takes one command's edit out of a file that has been edited again since.
import { spawnSync } from "node:child_process";
import { codeOf } from "../protocol/errors";
import { MAX_FILE_BYTES } from "./disk";
import type { Store } from "./store";

const TIMEOUT_MS = 10_000;

/** Git's exit code is the number of conflicts up to this, and an error above it. */
const MAX_CONFLICTS = 127;

/** The three are names of copies that the caller has found sound. */
export function merge(store: Store, current: string, after: string, before: string): Buffer | { why: string } {
  const files = [current, after, before].map((hash) => store.copyPath(hash));
  const { error, status, stdout } = spawnSync("git", ["merge-file", "--stdout", "--quiet", ...files], {
    cwd: "/",
    // No repository and no configuration, so nothing of the user's has a say in the result.
    env: { PATH: process.env.PATH, GIT_DIR: "/dev/null", GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" },
    maxBuffer: MAX_FILE_BYTES,
    timeout: TIMEOUT_MS,
  });
  if (error && codeOf(error) === "ENOENT")
    return { why: "It has been edited since, and merging needs git on the PATH." };
  if (error || status === null) return { why: "It has been edited since, and is too large to merge." };
  if (status > MAX_CONFLICTS) return { why: "It has been changed since, and git cannot merge it as text." };
  return status === 0 ? stdout : { why: "It has been edited since, at or next to the same lines." };
}
