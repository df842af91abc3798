// Agent mode in the window's own Chat view: VS Code's Local harness.
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { Chat } from "./chat";
import type { Driver } from "./driver";
import { MODEL, type ScriptedModel, type Turn } from "./model";
import { eventually } from "./waiting";

export class LocalChat extends Chat {
  readonly view;
  readonly input;
  readonly #stopButton;
  #isOn = false;
  /** Whether a test has used the chat that is shown. */
  #isUsed = false;

  constructor(
    model: ScriptedModel,
    private readonly page: Page,
    private readonly driver: Driver,
  ) {
    super(model);
    this.view = page.locator(".interactive-session");
    this.input = this.view.locator(".interactive-input-part");
    this.#stopButton = this.input.locator(".codicon-stop-circle");
  }

  /** In a new profile Copilot Chat stays off until the list of models has been opened. That needs no sign-in. */
  async turnOn() {
    this.#isUsed = true;
    if (this.#isOn) return;
    // If VS Code first looks for walkthroughs after an extension was turned on, it finds only that extension's.
    await this.driver.command("workbench.action.openWalkthrough");
    await eventually("the command that lists models", async () => {
      await this.driver.command("workbench.action.chat.manage");
      await this.page.locator(".models-widget").waitFor({ timeout: 5000 });
      return true;
    });
    await this.page.locator(".models-widget").getByText(MODEL.name).first().waitFor({ timeout: 120_000 });
    await this.driver.command("workbench.action.closeAllEditors");
    this.#isOn = true;
  }

  /** Leaves an empty chat in Agent mode, and no tool that VS Code would run without asking. */
  async reset() {
    if (!this.#isUsed) return;
    if (await this.isBusy()) await this.stop();
    await this.newChat();
    await this.pickAgent("Agent");
    await this.driver.command("workbench.action.chat.resetTrustedTools");
    this.#isUsed = false;
  }

  /** For a new window, which has no chat to reset. */
  forget({ isOff = false }) {
    this.#isUsed = false;
    if (isOff) this.#isOn = false;
  }

  /** Opens a new chat, which has a conversation id, and so a shell, of its own. The earlier chat goes on unseen. */
  async newChat() {
    await this.driver.command("workbench.action.chat.newChat");
    await this.view.locator(".interactive-request").first().waitFor({ state: "hidden" });
  }

  /** The title of the chat that is shown, for as long as its first prompt is in view. */
  async title() {
    return /Take step \d+\./.exec(await this.view.locator(".interactive-request").first().innerText())![0];
  }

  /** Opens a chat from the list that Chat shows after a reload. Only one that was left before is sure to be there. */
  async reopen(title: string) {
    await this.page.locator(".agent-sessions-viewer .agent-session-item", { hasText: title }).click();
    await this.view.locator(".interactive-request").first().waitFor();
  }

  /** Picks a mode or a contributed agent by the name that the picker shows. */
  async pickAgent(name: string) {
    await eventually(`Chat to offer the agent "${name}"`, async () => {
      // The built-in modes go by lower-case names, and a name that matches nothing is ignored.
      for (const mode of [name.toLowerCase(), name]) await this.driver.command("workbench.action.chat.open", { mode });
      await this.input.getByText(name, { exact: true }).first().waitFor({ timeout: 2000 });
      return true;
    });
  }

  isBusy() {
    return this.#stopButton.isVisible();
  }

  protected async send(turn: Turn) {
    if (!(await this.input.isVisible())) await this.driver.command("workbench.action.chat.open");
    await this.input.getByText(MODEL.name).first().waitFor({ state: "attached" });
    await this.#stopButton.waitFor({ state: "hidden" });
    await this.driver.command("workbench.action.chat.open", { query: turn.prompt });
    void this.#confirmDuring(turn);
  }

  // A dispatched click, since notifications cover this corner of the window.
  protected async cancel() {
    await this.#stopButton.dispatchEvent("click");
    await this.#stopButton.waitFor({ state: "hidden" });
  }

  /** A dispatched click leaves the keyboard where it is, which some tests look at. */
  async #confirmDuring(turn: Turn) {
    const over = Promise.allSettled(turn.calls.map(({ reply }) => reply.promise)).then(() => true);
    const allow = this.view.locator(".monaco-button:visible", { hasText: "Allow in this Session" }).first();
    while (!(await Promise.race([over, sleep(100, false)]))) {
      // It fails while the window reloads.
      await allow.evaluateAll(([button]) => (button as HTMLElement | undefined)?.click()).catch(() => {});
    }
  }
}
