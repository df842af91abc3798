// The commands and jobs that are running, on whichever server.
import type { Event } from "../protocol/events";
import type { JobCard, RunningCard } from "../protocol/panel";
import { Emitter } from "./emitter";
import type { DecidedLine } from "./history-files";
import type { Peer } from "./peer";

export interface LiveCommand {
  /** The server that runs it. Absent if that is this process. */
  peer?: Peer;
  decided: DecidedLine;
  startedAt: number;
  lastOutputAt: number;
  lines: string[];
  detachable: boolean;
  awaitsSnapshot?: boolean;
  /** Present once it is a job. */
  job?: { terminal: boolean; leader?: number };
  /** An address on this machine that it printed, and at which something listens. */
  url?: string;
}

function cardOf({ decided, startedAt }: LiveCommand): Omit<JobCard, "lastLine" | "terminal"> {
  const { id, command, cwd, chat, client, sandbox, leftSandbox } = decided;
  return { id, command, cwd, chat, client, sandbox, leftSandbox, startedAt };
}

export class LiveCommands {
  readonly #changed = new Emitter<LiveCommand>();
  readonly onChange = this.#changed.event;
  readonly #ended = new Emitter<string>();
  /** Gives the id of the command that ended. */
  readonly onEnd = this.#ended.event;
  readonly #byId = new Map<string, LiveCommand>();

  get all(): LiveCommand[] {
    return [...this.#byId.values()];
  }

  get running(): RunningCard[] {
    return this.all.flatMap((live) => {
      const { lastOutputAt, lines, detachable, awaitsSnapshot, job } = live;
      return job ? [] : { ...cardOf(live), lastOutputAt, lines, detachable, awaitsSnapshot };
    });
  }

  get jobs(): JobCard[] {
    return this.all.flatMap((live) => {
      const { job, url, lines, decided } = live;
      const lastLine = lines.findLast((line) => line.trim()) ?? "";
      return job ? { ...cardOf(live), lastLine, url, terminal: job.terminal, leftBy: decided.leftBy } : [];
    });
  }

  find(id: string): LiveCommand | undefined {
    return this.#byId.get(id);
  }

  add(decided: DecidedLine, peer?: Peer): void {
    const now = Date.now();
    const live = { peer, decided, startedAt: now, lastOutputAt: now, lines: [], detachable: false };
    this.#byId.set(decided.id, live);
    this.#changed.fire(live);
  }

  change(live: LiveCommand, fields: Partial<LiveCommand>): void {
    this.#changed.fire(Object.assign(live, fields));
  }

  apply(live: LiveCommand, event: Event): void {
    const at = Date.parse(event.at);
    if (event.type === "started") this.change(live, { startedAt: at, lastOutputAt: at, detachable: event.detachable });
    if (event.type === "job") this.change(live, { job: { terminal: event.terminal, leader: event.leader } });
    if (event.type === "output") this.change(live, { lines: event.lines, lastOutputAt: at });
    if (event.type === "ended" && this.find(event.id) === live) {
      this.#byId.delete(event.id);
      this.#changed.fire(live);
      this.#ended.fire(event.id);
    }
  }
}
