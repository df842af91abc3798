// What servers report of their commands. Each event goes to the command's card, to the history and to Undo's snapshots.
import type { Resume } from "../protocol/bridge";
import { Ended, type Decided, type Event } from "../protocol/events";
import type { Chats } from "./chats";
import type { History, HistoryEntry } from "./history";
import type { DecidedLine } from "./history-files";
import type { LiveCommand, LiveCommands } from "./live-commands";
import type { Peer } from "./peer";
import type { UndoRecorder } from "./undo-recorder";
import { describeUndo } from "./undo-text";

export class Reports {
  readonly #undoNotes: UndoNotes;
  /** The commands whose end is in the history, and whose card stays until their changes are known. */
  readonly #ending = new WeakSet<LiveCommand>();

  constructor(
    private readonly commands: LiveCommands,
    private readonly history: History,
    private readonly chats: Chats,
    private readonly recorder: UndoRecorder,
  ) {
    this.#undoNotes = new UndoNotes(history);
  }

  /** Records an event of the server `peer`, or of the server in this process. Resolves to notes for the model. */
  async add(event: Event, peer?: Peer): Promise<string[]> {
    // Another process may have named a new chat, undone a command or cleared the history.
    if (event.type !== "output") this.history.refresh();
    if (event.type === "decided") this.#decided(event, peer);
    if (event.type === "answered") this.history.add(event);
    if (event.type === "decided" || event.type === "answered") return [];
    const live = this.commands.find(event.id);
    // It ended while its server had no window.
    if (!live && event.type === "ended" && this.history.find(event.id)) this.history.add(Ended.parse(event));
    if (!live || live.peer !== peer) return [];
    if (event.type === "call") return this.recorder.setState(live.decided, event.state);
    if (event.type === "ended") return this.#ended(live, event);
    this.commands.apply(live, event);
    // The job that stands for processes left running with `&` has no call, and so no reply to carry a note.
    if (event.type === "job" && !live.decided.leftBy) return this.#undoNotes.take(live.decided);
    if (event.type === "started") await this.#takeSnapshotBefore(live, event);
    return [];
  }

  /** Takes over a command that began before its server connected to this window. */
  resume({ decided, events }: Resume, peer: Peer): void {
    this.history.refresh();
    this.#decided(decided, peer);
    const live = this.commands.find(decided.id);
    if (live?.peer !== peer) return;
    for (const event of events) this.commands.apply(live, event);
    if (this.commands.find(decided.id)) this.recorder.resume(live.decided, events);
  }

  /** Records the end of the commands of a server that has gone. Returns how many there were. */
  endAllOf(peer: Peer): number {
    const lost = this.#runningOn(peer);
    this.history.refresh();
    for (const live of lost) void this.#ended(live, endOfLostCommand(live));
    return lost.length;
  }

  /** Records that the commands of a server go on in another window. Returns how many there were. */
  handOverAllOf(peer: Peer): number {
    const leaving = this.#runningOn(peer);
    for (const live of leaving) {
      const moved: Ended = { ...endOfLostCommand(live), moved: true, why: "it runs on in a newer window" };
      void this.#ended(live, moved);
      // The card goes at once, since the command may be back before its changes are known.
      this.commands.apply(live, moved);
    }
    return leaving.length;
  }

  /**
   * For a workspace that closes. The commands may go on writing, so their undo records are left to the next start.
   * With `hasOtherWindow`, those that have moved here move back.
   */
  abandonAll(hasOtherWindow: boolean): void {
    for (const live of this.commands.all) {
      const ended = endOfLostCommand(live);
      const movesBack = hasOtherWindow && this.history.find(ended.id)?.ended?.moved;
      if (!movesBack && !this.#ending.has(live)) this.history.add(ended);
      this.commands.apply(live, ended);
    }
  }

  #runningOn(peer: Peer): LiveCommand[] {
    return this.commands.all.filter((live) => live.peer === peer && !this.#ending.has(live));
  }

  #decided(event: Decided, peer?: Peer): void {
    if (this.commands.find(event.id)) return;
    const decided = { ...event, chat: this.chats.assignName(event.chat), chatId: event.chat };
    if (decided.verdict === "allow") this.commands.add(decided, peer);
    this.history.add(decided);
  }

  async #takeSnapshotBefore(live: LiveCommand, event: Event & { type: "started" }): Promise<void> {
    const onSlow = (): void => this.commands.change(live, { awaitsSnapshot: true });
    await this.recorder.begin(live.decided, event, onSlow);
    if (live.awaitsSnapshot) this.commands.change(live, { awaitsSnapshot: undefined, startedAt: Date.now() });
  }

  async #ended(live: LiveCommand, { hasSnapshot, ...event }: Event & { type: "ended" }): Promise<string[]> {
    this.#ending.add(live);
    this.history.add(event);
    const notes = await this.recorder.end(live.decided, event, hasSnapshot);
    // The card stays until the changes are known, so that its row does not change under the pointer.
    this.commands.apply(live, event);
    // The model may never read of a job's end, and a call that was cancelled gets no reply.
    const mayHaveNoReply = live.job ?? event.status === "killed";
    return mayHaveNoReply ? notes : [...this.#undoNotes.take(live.decided), ...notes];
  }
}

/** The `ended` event that a server could not send, since it or the window went first. */
function endOfLostCommand({ decided: { id }, startedAt, lines }: LiveCommand): Ended {
  return {
    type: "ended",
    id,
    at: new Date().toISOString(),
    status: "killed",
    why: "the window was reloaded or closed, or Bash MCP's own server ended",
    durationMs: Date.now() - startedAt,
    output: lines.join("\n"),
  };
}

const MAX_NOTES = 3;

/** Tells each chat's model, once, what the user has undone or redone since that chat's last reply. */
class UndoNotes {
  /** For each chat, the time of the latest undo that it needs no note about. */
  readonly #toldUntil = new Map<string | undefined, string>();

  constructor(private readonly history: History) {}

  /** The notes for the reply to `command`. They are not given again. */
  take(command: DecidedLine): string[] {
    const { lastReversalAt } = this.history;
    const since = this.#toldUntil.get(command.chatId) ?? this.#previousCommandAt(command);
    this.#toldUntil.set(command.chatId, lastReversalAt > since ? lastReversalAt : since);
    if (lastReversalAt <= since) return [];
    const untold = this.history.newestFirst().filter(({ decided, changed }) => {
      return decided.manual && changed && changed.at > since;
    });
    const latest = untold.slice(0, MAX_NOTES).reverse().map(noteOf);
    if (untold.length === latest.length) return latest;
    return [`the user used Undo or Redo ${untold.length} times, of which the last ${MAX_NOTES} follow`, ...latest];
  }

  /**
   * For a chat's first reply from this process. What was undone before its previous command has been told, and what
   * was undone before its first command is nothing to it.
   */
  #previousCommandAt({ id, chatId, at }: DecidedLine): string {
    const ofChat = this.history.newestFirst().filter(({ decided }) => decided.chatId === chatId && decided.id !== id);
    const replied = ofChat.find(({ decided }) => decided.verdict === "allow" && !decided.manual && !decided.leftBy);
    return replied?.decided.at ?? at;
  }
}

function noteOf({ decided, changed }: HistoryEntry): string {
  return `before this, the user ${describeUndo(decided).replace(/^./, (first) => first.toLowerCase())}: ${changed?.summary}`;
}
