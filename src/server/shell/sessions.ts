import { Session, type Machine } from "./session";

const MAX_IDLE_SHELLS = 16;

/** One session for each chat. */
export class Sessions {
  /** Least recently used first. */
  readonly #byChat = new Map<string, Session>();

  constructor(private readonly machine: Machine) {}

  of(chat: string): Session {
    const session = this.#byChat.get(chat) ?? new Session(this.machine);
    this.#byChat.delete(chat);
    this.#byChat.set(chat, session);
    return session;
  }

  async resetAll(): Promise<void> {
    await Promise.all([...this.#byChat.values()].map((session) => session.reset()));
  }

  closeSpareShells(): void {
    if (this.#byChat.size <= MAX_IDLE_SHELLS) return;
    const idle = [...this.#byChat.values()].filter((session) => session.hasShell && session.queue.idle);
    const spare = idle.filter((session) => !session.hasChildren).slice(0, Math.max(0, idle.length - MAX_IDLE_SHELLS));
    for (const session of spare) session.closeShell();
  }
}
