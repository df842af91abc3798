import type { Order, Resume } from "../../protocol/bridge";
import type { Answer, Event, Question } from "../../protocol/events";
import type { Settings } from "../../protocol/settings";
import type { Call } from "../call";

/** How a server reaches people. */
export interface Supervisor {
  /** Whether anyone hears `report`. If not, events need not be made. */
  readonly listens: boolean;
  /** Whether anyone watches output as it comes. */
  readonly watches: boolean;
  /** As they are at this moment. Rejects with `Unsupervised` where there is no one to have them from. */
  settings(): Promise<Settings>;
  ask(question: Question, call: Call): Promise<Answer>;
  /** Resolves to notes for the reply, and never rejects. */
  report(event: Event): Promise<string[]>;
  /** A fault that is about no one command. */
  problem(text: string): void;
  close(): void;
}

/** What a supervisor may have of the server. */
export interface Subordinate {
  obey(order: Order, show: (data: string) => void): Promise<string | null>;
  live(): Resume[];
}

export class Unsupervised extends Error {}
