// The commands and jobs that are running, on whichever server.
import * as vscode from "vscode";
import type { Decided, Event } from "../protocol/events";
import type { JobCard, RunningCard } from "../protocol/panel";
import type { Peer } from "./peer";

const LOCAL_URL =
  /https?:\/\/(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::\d{1,5})?(?:\/[\w\-./?=&%#~+]*)?(?![\w@:-]|\.\w)/;

export interface Live {
  peer: Peer;
  decided: Decided;
  startedAt: number;
  lastOutputAt: number;
  lines: string[];
  detachable: boolean;
  /** Present once it is a job. */
  job?: { terminal: boolean };
  url?: string;
}

function cardOf({ decided: { id, command, cwd, chat }, startedAt }: Live): Omit<JobCard, "lastLine" | "terminal"> {
  return { id, command, cwd, chat, startedAt };
}

export class Activity {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange = this.#changed.event;
  readonly #ended = new vscode.EventEmitter<string>();
  /** Gives the id. */
  readonly onEnd = this.#ended.event;
  readonly #byId = new Map<string, Live>();

  get running(): RunningCard[] {
    return [...this.#byId.values()].flatMap((live) => {
      const { lastOutputAt, lines, detachable, job } = live;
      return job ? [] : { ...cardOf(live), lastOutputAt, lines, detachable };
    });
  }

  get jobs(): JobCard[] {
    return [...this.#byId.values()].flatMap((live) => {
      const lastLine = live.lines.findLast((line) => line.trim()) ?? "";
      return live.job ? { ...cardOf(live), lastLine, url: live.url, terminal: live.job.terminal } : [];
    });
  }

  find(id: string): Live | undefined {
    return this.#byId.get(id);
  }

  allOf(peer: Peer): Live[] {
    return [...this.#byId.values()].filter((live) => live.peer === peer);
  }

  add(peer: Peer, decided: Decided): void {
    const now = Date.now();
    this.#byId.set(decided.id, { peer, decided, startedAt: now, lastOutputAt: now, lines: [], detachable: false });
    this.#changed.fire();
  }

  update(live: Live, event: Event): void {
    const at = Date.parse(event.at);
    if (event.type === "started")
      Object.assign(live, { startedAt: at, lastOutputAt: at, detachable: event.detachable });
    if (event.type === "job") live.job = { terminal: event.terminal };
    if (event.type === "output") {
      Object.assign(live, { lines: event.lines, lastOutputAt: at });
      live.url ??= LOCAL_URL.exec(event.lines.join("\n"))?.[0].replace(/0\.0\.0\.0|\[::\]/, "localhost");
    }
    if (event.type === "ended") {
      this.#byId.delete(event.id);
      this.#ended.fire(event.id);
    }
    this.#changed.fire();
  }
}
