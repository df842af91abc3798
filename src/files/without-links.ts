// Reaching a path in a folder that a sandboxed process can change at any moment. No link is followed on the way.
import { closeSync, constants, mkdirSync, openSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entryAt } from "./disk";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;

/**
 * Runs `use` with a path to `relative`, below `root`. On Linux it leads into the folder that is held open meanwhile, wherever
 * that is moved. macOS has no such paths. Throws if a link is in the way. `makeWith` is the mode of new folders.
 */
export function withoutLinks<T>(root: string, relative: string, use: (path: string) => T, makeWith?: number): T {
  let [descriptor, folder] = [openSync(root, O_RDONLY | O_DIRECTORY), root];
  const pathOf = (name: string): string =>
    process.platform === "linux" ? `/proc/self/fd/${descriptor}/${name}` : join(folder, name);
  try {
    for (const name of dirname(relative).split("/")) {
      if (makeWith !== undefined && !entryAt(pathOf(name))) mkdirSync(pathOf(name), makeWith);
      const inner = openSync(pathOf(name), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
      closeSync(descriptor);
      [descriptor, folder] = [inner, join(folder, name)];
    }
    return use(pathOf(basename(relative)));
  } finally {
    closeSync(descriptor);
  }
}
