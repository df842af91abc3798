// A command's time limit, which stands still while the command waits for the user.
import { MAX_DELAY_MS } from "../../settings/table";

export class PausableTimer {
  #remainingMs: number;
  #resumedAt = 0;
  /** Absent while it is paused. */
  #timer?: NodeJS.Timeout;

  /** It starts paused. */
  constructor(
    ms: number,
    private readonly onEnd: () => void,
  ) {
    this.#remainingMs = Math.min(ms, MAX_DELAY_MS);
  }

  resume(): void {
    if (this.#timer) return;
    this.#resumedAt = performance.now();
    this.#timer = setTimeout(this.onEnd, Math.max(0, this.#remainingMs));
  }

  pause(): void {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#remainingMs -= performance.now() - this.#resumedAt;
  }
}
