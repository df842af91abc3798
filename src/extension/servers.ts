// The window as the supervisor of its servers: what each asks and reports goes to the part that it concerns.
import type { Socket } from "node:net";
import type { CancellationToken } from "vscode-jsonrpc/node";
import type * as vscode from "vscode";
import type { Resume } from "../protocol/bridge";
import { ONLY_CHAT, type Answer, type Decided, type Event, type Question } from "../protocol/events";
import type { Settings } from "../protocol/settings";
import type { Activity, Live } from "./activity";
import type { History } from "./history";
import type { Notices } from "./notices";
import { Peer, type PeerHandlers } from "./peer";
import type { Questions } from "./questions";
import type { WindowSettings } from "./settings/window";
import type { Undoing } from "./undoing";

interface Parts {
  settings: WindowSettings;
  questions: Questions;
  activity: Activity;
  history: History;
  undoing: Undoing;
  notices: Notices;
  log: vscode.LogOutputChannel;
}

export class Servers implements PeerHandlers {
  readonly #peers = new Set<Peer>();
  /** A server that names no chat is one chat. */
  readonly #chatNames = new Map<string | Peer, string>();
  #chats = 0;
  /** Those that have asked for their settings, and so are servers and no mere probe. */
  readonly #known = new WeakSet<Peer>();

  constructor(private readonly parts: Parts) {}

  accept(socket: Socket): void {
    this.#peers.add(new Peer(socket, this));
  }

  /** The path of a file with a command's whole output, if its server is still there. */
  async saveOutput(id: string): Promise<string | undefined> {
    const saves = [...this.#peers].map((peer) => peer.order({ type: "save", id }));
    return (await Promise.any(saves).catch(() => undefined)) ?? undefined;
  }

  settings(peer: Peer, script: string | undefined): Settings {
    const { settings, scripts } = this.parts.settings.refresh();
    this.parts.settings.forgetRemovedGrants();
    if (!this.#known.has(peer)) this.parts.undoing.warm();
    this.#known.add(peer);
    if (script === undefined) return settings;
    const listed = scripts.find(({ file }) => file === script);
    if (!listed) throw new Error(`${script} is not among the accepted bashMcp.scripts`);
    return { ...settings, env: { ...settings.env, ...listed.env } };
  }

  ask(peer: Peer, question: Question, withdrawal: CancellationToken): Promise<Answer> {
    return this.parts.questions.ask(peer, this.#named(peer, question), withdrawal);
  }

  async report(peer: Peer, event: Event): Promise<string[]> {
    const { activity, history, undoing } = this.parts;
    if (event.type === "decided") return (this.#decided(peer, event), []);
    const live = activity.find(event.id);
    if (live?.peer !== peer) return [];
    // The card stays until the changes are known, so that its row does not change under the pointer.
    const notes = event.type === "ended" || event.type === "job" ? await undoing.after(event.id) : [];
    if (event.type === "ended") history.add(event);
    activity.update(live, event);
    return event.type === "started" ? undoing.before(live.decided) : notes;
  }

  resume(peer: Peer, { decided, events }: Resume): void {
    this.#decided(peer, decided);
    const live = this.parts.activity.find(decided.id);
    if (live?.peer === peer) for (const event of events) this.parts.activity.update(live, event);
  }

  problem(text: string): void {
    this.parts.notices.show("server", "warning", text);
  }

  closed(peer: Peer, fault?: string): void {
    const { questions, activity, notices } = this.parts;
    this.#peers.delete(peer);
    this.#chatNames.delete(peer);
    const [waiting, running] = [questions.dropAllOf(peer), activity.allOf(peer)];
    for (const live of running) void this.report(peer, lost(live));
    if (fault) {
      notices.show(
        "peer",
        "warning",
        `A program on Bash MCP's socket was cut off: ${fault}. If you have just updated Bash MCP, start a new chat.`,
      );
    } else if (waiting > 0 || running.length > 0) {
      const what = [
        waiting > 0 && "What waited for approval did not run.",
        running.length > 0 && "What was running has been ended.",
      ];
      notices.show(
        "peer",
        "warning",
        `A Bash MCP server ended. ${what.filter(Boolean).join(" ")} The next call starts another.`,
      );
    }
  }

  dispose(): void {
    for (const peer of this.#peers) peer.close();
  }

  #decided(peer: Peer, reported: Decided): void {
    const { activity, history, log } = this.parts;
    const decided = { ...this.#named(peer, reported), reverses: undefined };
    if (activity.find(decided.id)) return;
    log.info(`${decided.id}: ${decided.verdict} by ${decided.by}`);
    if (decided.verdict === "allow") activity.add(peer, decided);
    history.add(decided);
  }

  #named<T extends { chat: string }>(peer: Peer, about: T): T {
    const key = about.chat === ONLY_CHAT ? peer : about.chat;
    if (!this.#chatNames.has(key)) this.#chatNames.set(key, `Chat ${++this.#chats}`);
    return { ...about, chat: this.#chatNames.get(key) };
  }
}

function lost({ decided: { id }, startedAt, lines }: Live): Event {
  const why = "its server or its window ended";
  return {
    type: "ended",
    id,
    at: new Date().toISOString(),
    status: "killed",
    why,
    durationMs: Date.now() - startedAt,
    output: lines.join("\n"),
  };
}
