// Tells the user what is wrong with the files of the hosted scripts.
// The window does this and not a script's server, which runs only once a chat has needed it.
import { scriptNoticeId, serverNoticeId } from "../protocol/notice-ids";
import { shortPath } from "../protocol/permissions";
import type { Settings } from "../settings/table";
import { scriptProblem, watchScript } from "../shell/script-file";
import type { Subscription } from "./emitter";

interface FollowedSettings {
  current(): Settings;
  onChange(listener: () => void): Subscription;
}

export class ScriptNotices implements Subscription {
  /** By the script's path. */
  readonly #watches = new Map<string, Subscription>();
  readonly #subscription: Subscription;

  constructor(
    private readonly settings: FollowedSettings,
    private readonly onProblem: (key: string, text: string) => void,
  ) {
    this.#subscription = settings.onChange(() => this.#followSettings());
    this.#followSettings();
  }

  dispose(): void {
    for (const one of [this.#subscription, ...this.#watches.values()]) one.dispose();
  }

  #followSettings(): void {
    const files = this.settings.current().scripts.map(({ path }) => path);
    for (const [file, watch] of this.#watches) {
      if (files.includes(file)) continue;
      watch.dispose();
      this.#watches.delete(file);
      // Its server may have ended, and then cannot withdraw what it has said.
      for (const id of [scriptNoticeId(file), serverNoticeId(file)]) this.onProblem(id, "");
    }
    for (const file of files) if (!this.#watches.has(file)) this.#watches.set(file, this.#watch(file));
  }

  #watch(file: string): Subscription {
    let latest: Promise<string | undefined> | undefined;
    const check = async (): Promise<void> => {
      const settings = this.settings.current();
      const checking = (latest = scriptProblem(file, shortPath(file, settings.cwd), settings));
      const problem = await checking;
      if (checking === latest) this.onProblem(scriptNoticeId(file), problem ?? "");
    };
    const watch = watchScript(file, () => void check());
    void check();
    return {
      dispose() {
        watch.dispose();
        latest = undefined;
      },
    };
  }
}
