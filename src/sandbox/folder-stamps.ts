// A quick test of whether any of many paths may have been made, removed or replaced: their folders' times tell.
import { dirname } from "node:path";
import { statOf } from "../files/disk";

/** The file system's clock is coarse, so a folder that changed this recently can change again and keep its time. */
const CLOCK_STEP_MS = 20;

const changeTimeOf = (folder: string): number | undefined => statOf(folder)?.ctimeMs;

export class FolderStamps {
  readonly #times = new Map<string, number | undefined>();
  readonly #isReliable: boolean;

  /** For what was read from `folders` from the time `readAt` on. A missing folder is watched through its parent. */
  constructor(folders: Iterable<string>, readAt: number) {
    for (let folder of new Set(folders)) {
      let time = changeTimeOf(folder);
      while (time === undefined && folder !== "/") time = changeTimeOf((folder = dirname(folder)));
      this.#times.set(folder, time);
    }
    this.#isReliable = [...this.#times.values()].every((time = 0) => time < readAt - CLOCK_STEP_MS);
  }

  get unchanged(): boolean {
    if (!this.#isReliable) return false;
    for (const [folder, time] of this.#times) if (changeTimeOf(folder) !== time) return false;
    return true;
  }
}
