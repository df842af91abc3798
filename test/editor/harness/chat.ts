// What a test can make the model do, in either of VS Code's harnesses.
import { shortName, type ScriptedModel, type ToolCall, type Turn } from "./model";
import { awaited } from "./waiting";

export abstract class Chat {
  #turn?: Turn;

  constructor(private readonly model: ScriptedModel) {}

  /** Sends the turn's prompt, once the chat is free. */
  protected abstract send(turn: Turn): Promise<void>;
  protected abstract cancel(): Promise<void>;

  async #take(calls: ToolCall[]) {
    const turn = this.model.plan(calls);
    await this.send(turn);
    this.#turn = turn;
    const offer = await awaited("the prompt to reach the model", turn.offer.promise);
    return { ...offer, replies: turn.calls.map(({ reply }) => reply.promise) };
  }

  /** Makes the model call several tools in one turn. It reads all the `replies` together, after the last has come. */
  async startAll(...calls: ToolCall[]) {
    const { replies } = await this.#take(calls);
    return { replies };
  }

  /** Makes the model call a tool, and returns as soon as it has. `reply` is what the model then reads. */
  async start(...call: ToolCall) {
    const { replies } = await this.#take([call]);
    return { reply: replies[0] };
  }

  /** What the model reads after a call that needs no answer in the panel. */
  async call(...call: ToolCall) {
    const { reply } = await this.start(...call);
    return awaited(`the reply of ${call[0]}`, reply);
  }

  /** What a prompt offers the model now: all `tools`, the short names of `ours`, and the `system` prompt. */
  async offer() {
    const { tools, system } = await this.#take([]);
    return { tools, system, ours: tools.flatMap(({ name }) => shortName(name) ?? []).sort() };
  }

  /** Stop in Chat. The model never reads the replies that were due, so they reject. */
  async stop() {
    await this.cancel();
    this.#turn?.abandon("The turn was stopped.");
  }
}
