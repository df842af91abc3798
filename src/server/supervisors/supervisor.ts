// How a server reaches people: through the editor's window, or on its own.
import { newId } from "../../output";
import type { Order, OutputPart, OutputRequest, PermissionTrial, RejectedVersion, Resume } from "../../protocol/bridge";
import type { Answer, Event, Question } from "../../protocol/events";
import type { UndoService } from "../../protocol/undo";
import type { Settings } from "../../settings/table";
import { ONLY_CHAT, type Call } from "../call";

export interface Supervisor {
  /** Whether anything is done with what `report` gets. If not, events need not be made. */
  readonly wantsEvents: boolean;
  /** With a window, someone can watch output as it comes and stop a command, and the settings can change. */
  readonly usesWindow: boolean;
  /** Absent where nothing takes snapshots. */
  readonly undo?: UndoService | undefined;
  /** Called once, before any other method. */
  attach(server: SupervisedServer): void;
  /**
   * The settings at this moment, with what the user has permitted for `chat` alone. It may add `notes` for the reply.
   * Rejects with a `NoWindowError` if the window that has them does not answer.
   */
  fetchSettings(chat?: string, notes?: string[]): Promise<Settings>;
  /** Aborting the call's signal withdraws the question. */
  ask(question: Question, call: Call): Promise<Answer>;
  /** Resolves to notes for the reply, and never rejects. */
  report(event: Event): Promise<string[]>;
  /** A fault that is about no one command. It replaces the earlier one with that `key`, and "" withdraws that one. */
  problem(text: string, key?: string, rejected?: RejectedVersion): void;
  /** The client's input has ended. Present if the calls that it sent should still be answered. */
  endInput?(): void;
  close(): Promise<void>;
}

/** What a supervisor can ask of the server. */
export interface SupervisedServer {
  carryOut(order: Order, showTerminal: (data: string) => void): Promise<void>;
  readOutput(request: OutputRequest): OutputPart;
  tryPermissions(trial: PermissionTrial): Promise<string | null>;
  settingsChanged(): void;
  runningCommands(): Resume[];
}

export class NoWindowError extends Error {}

const THIS_CONNECTION = `connection-${newId()}`;

/** A workspace hears from many servers, so it must be able to tell apart the chats that have no name. */
export function withUniqueChat<T extends object>(message: T): T {
  return "chat" in message && message.chat === ONLY_CHAT ? { ...message, chat: THIS_CONNECTION } : message;
}
