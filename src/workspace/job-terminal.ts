// Connects one terminal to a job, and connects it again when the job returns from another window.
import type { Order } from "../protocol/bridge";
import { Emitter, type Subscription } from "./emitter";
import type { Peer } from "./peer";
import type { Workspace } from "./workspace";

interface Size {
  columns: number;
  rows: number;
}

const RESET = "\x1bc";
const MOVED = "\r\n[The job has moved to a newer window. It returns here when that one closes.]\r\n";
const ENDED = "\r\n[The job has ended.]\r\n";

export class JobTerminal {
  readonly #data = new Emitter<string>();
  /** Gives what the terminal should show. */
  readonly onData = this.#data.event;
  #subscriptions: Subscription[] = [];
  /** The job's server, while the job is in this window. */
  #peer?: Peer;
  #size?: Size;
  /** What the terminal last said of the job's absence. */
  #note?: string;

  constructor(
    private readonly id: string,
    private readonly workspace: Pick<Workspace, "commands" | "history">,
  ) {}

  open(size?: Size): void {
    const { commands, history } = this.workspace;
    this.#size = size;
    this.#subscriptions = [commands.onChange(() => this.#follow()), history.onChange(() => this.#follow())];
    this.#follow();
  }

  type(data: string): void {
    this.#order({ type: "input", id: this.id, data });
  }

  resize(size: Size): void {
    this.#size = size;
    this.#order({ type: "resize", id: this.id, ...size });
  }

  /** Leaves the job running. */
  close(): void {
    for (const one of this.#subscriptions) one.dispose();
    this.#order({ type: "detach", id: this.id });
    this.#peer?.terminals.delete(this.id);
  }

  #follow(): void {
    const { commands, history } = this.workspace;
    const peer = commands.find(this.id)?.peer;
    if (peer) return peer === this.#peer ? undefined : this.#attach(peer);
    const note = history.find(this.id)?.ended?.moved ? MOVED : ENDED;
    if (note !== this.#note && this.#note !== ENDED) this.#data.fire((this.#note = note));
    this.#peer?.terminals.delete(this.id);
    this.#peer = undefined;
  }

  #attach(peer: Peer): void {
    // The server replays the job's recent output, part of which is on the screen already.
    if (this.#note) this.#data.fire(RESET);
    [this.#peer, this.#note] = [peer, undefined];
    peer.terminals.set(this.id, (data) => this.#data.fire(data));
    this.#order({ type: "attach", id: this.id });
    if (this.#size) this.resize(this.#size);
  }

  /** An order fails if the job has just ended or moved. The terminal says so already. */
  #order(order: Order): void {
    this.#peer?.order(order).catch(() => {});
  }
}
