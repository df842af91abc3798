import type { Launcher } from "./launcher";
import { Session } from "./session";

const MAX_IDLE_SHELLS = 16;

/** One session for each chat. */
export class Sessions {
  /** Least recently used first. */
  readonly #byChat = new Map<string, Session>();

  constructor(private readonly launcher: Launcher) {}

  has(chat: string): boolean {
    return this.#byChat.has(chat);
  }

  of(chat: string): Session {
    const session = this.#byChat.get(chat) ?? new Session(this.launcher);
    this.#byChat.delete(chat);
    this.#byChat.set(chat, session);
    return session;
  }

  async resetAll(): Promise<void> {
    await Promise.all([...this.#byChat.values()].map((session) => session.reset()));
  }

  /** Ends the oldest idle shells that have no live child, when there are too many. Their sessions keep their state. */
  closeSpareShells(): void {
    if (this.#byChat.size <= MAX_IDLE_SHELLS) return;
    const idle = [...this.#byChat.values()].filter((session) => session.hasShell && session.queue.idle);
    let tooMany = idle.length - MAX_IDLE_SHELLS;
    for (const session of idle) {
      if (tooMany <= 0) break;
      if (session.hasChildren) continue;
      session.closeShell();
      tooMany--;
    }
  }
}
