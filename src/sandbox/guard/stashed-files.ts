// `git stash` takes an untracked protected file away, and the guard puts it back. `git stash pop` would then fail on it,
// and so would a switch to a branch that has it. So it is taken away again for each line that checks files out.
import { entryAt } from "../../files/disk";
import { attempt } from "../../files/errors";
import type { GuardedCommand, GuardedFile } from "./guarded-file";
import type { GuardEvent } from "./review";
import { putBack } from "./versions";

export class StashedFiles {
  /** By path: the change time of the copy that was put back. One that has been written since is no longer that copy. */
  readonly #copies = new Map<string, number | undefined>();
  readonly #takenFor = new WeakMap<GuardedCommand, Set<string>>();

  /** Call it before a git line that may write to `guarded` starts. */
  takeAway(guarded: GuardedFile, command: GuardedCommand): void {
    for (const path of command.checksOut ? guarded.copy.versions.keys() : []) {
      if (!this.#copies.has(path) || this.#copies.get(path) !== entryAt(path)?.ctimeMs) continue;
      attempt(() => putBack(path, undefined, guarded.root));
      this.#takenFor.set(command, (this.#takenFor.get(command) ?? new Set<string>()).add(path));
    }
  }

  /** The event as it is to be told, or undefined if there is nothing new in it. */
  note(event: GuardEvent, writers: Iterable<GuardedCommand>): GuardEvent | undefined {
    if (event.type !== "rejected" || event.change !== "removed") return event;
    const { path } = event;
    const wasTaken = [...writers].some((command) => this.#takenFor.get(command)?.has(path));
    if (!wasTaken && ![...writers].some(({ checksOut }) => checksOut === "withStash")) return event;
    this.#copies.set(path, entryAt(path)?.ctimeMs);
    return wasTaken ? undefined : { type: "stashed", path };
  }
}
