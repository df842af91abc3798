// Real VS Code with the packaged VSIX in it, used as a person uses it.
import { randomUUID } from "node:crypto";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { seedProfile } from "../../../scripts/editor/profile.mjs";
import { root } from "../../../scripts/project.mjs";
import { BrowserEdition } from "./browser-edition";
import { COPILOT_SETTINGS, forwardedDefinition, startCopilotRuntime } from "./copilot-chat";
import { Driver } from "./driver";
import { LocalChat } from "./local-chat";
import { ScriptedModel } from "./model";
import { OtherAgent } from "./other-agent";
import { descendantsOf, isRunning } from "./processes";
import { Profile } from "./profile";
import { closeEverything, emptyPanel, stopServer } from "./reset";
import { awaited, eventually } from "./waiting";
import { emptyFolder, Workspace, type WorkspaceOptions } from "./workspace";

/** With `folders`, `extensions`, `restricted` or `newUser`, each test gets a new window, which takes some seconds. */
export interface EditorOptions extends WorkspaceOptions {
  /** User settings. */
  settings?: Record<string, unknown>;
  /** The files of more extensions, by their paths in the extensions folder. */
  extensions?: Record<string, string>;
  /** Turns Workspace Trust on, so that the workspace opens in Restricted Mode. Chat is off there. */
  restricted?: boolean;
  /** The editor remembers nothing, as just after the install. The panel has never been shown. */
  newUser?: boolean;
  /** `false` for tests that do not use Chat. They call tools through `agent`, which is much quicker. */
  chat?: boolean;
  /** Chats are those of `openCopilotChat()`, in place of `chat`. */
  copilot?: boolean;
}

/** Whether the window differs from others in a way that only loading a new one changes. */
const isSpecial = ({ folders, extensions, restricted }: EditorOptions) => !!(folders || extensions || restricted);

const usesChat = ({ restricted, chat = !restricted }: EditorOptions) => chat;

/** Suites that share a window run in a row. Those with no Chat run first, while a window loads in half the time. */
export function runningOrder(options: EditorOptions) {
  const sharesWindow = !isSpecial(options) && !options.newUser && !options.copilot;
  if (usesChat(options)) return sharesWindow ? 2 : 3;
  return sharesWindow ? 1 : 0;
}

const userSettingsOf = ({ restricted, copilot, settings }: EditorOptions) => ({
  ...(restricted && { "security.workspace.trust.enabled": true }),
  ...(copilot && COPILOT_SETTINGS),
  ...settings,
});

const resultPath = (name: string) => join(root, "test-results", name.replace(/[^\w.]+/g, "-").slice(-150));

/** Its fields are there once `prepare()` has ended. */
export class Editor {
  page!: Page;
  /** The page inside the Bash MCP view. */
  panel!: FrameLocator;
  workspace!: Workspace;
  driver!: Driver;

  readonly #model = new ScriptedModel();
  #edition!: BrowserEdition;
  #profile!: Profile;
  #started?: Promise<void>;
  #options: EditorOptions = {};
  #needsNewWindow = true;
  #chat!: LocalChat;
  #agent?: OtherAgent;
  #secondPage?: Page;
  readonly #agents: OtherAgent[] = [];
  #copilot?: Awaited<ReturnType<typeof startCopilotRuntime>>;

  /** Holds `data/User/settings.json`, the extensions' storage and the logs. */
  get profile() {
    return this.#edition.profile;
  }

  /** The home folder of the editor and of its commands. */
  get home() {
    return this.#edition.home;
  }

  /** Bash MCP's own folder in the profile. */
  get storage() {
    return join(this.profile, "data/User/globalStorage/bash-mcp.vscode-bash-mcp");
  }

  get #usesChat() {
    return usesChat(this.#options);
  }

  get chat() {
    // An earlier test may have turned Chat on, and this one would then pass only after it.
    if (!this.#usesChat) throw new Error("This suite has no Chat. Use `agent`, or leave out `chat: false`.");
    return this.#chat;
  }

  /** An agent outside the editor, which is started at its first use in a test. */
  get agent() {
    return (this.#agent ??= this.connectAgent("test"));
  }

  /** Puts the editor in the state in which every test starts: only these files and settings, and an empty panel. */
  async prepare(options: EditorOptions) {
    await (this.#started ??= this.#start());
    const earlier = this.#options;
    const isSameKind = !isSpecial(earlier) && !isSpecial(options) && !earlier.copilot === !options.copilot;
    const keepsWindow = isSameKind && !options.newUser && !this.#needsNewWindow && this.driver.hasHost;
    this.#options = options;
    // It stays true if a step below fails.
    this.#needsNewWindow = true;
    await this.#closeClients();
    emptyFolder(this.#edition.programs);
    if (keepsWindow) await this.#resetWindow();
    else await this.#openNewWindow();
    if (this.#usesChat) await this.#chat.turnOn();
    if (!options.newUser && !options.restricted) await this.showPanel();
    this.#needsNewWindow = false;
  }

  /** Gives the next test a new window, since a failed test may leave a state that a reset does not undo. */
  discardWindow() {
    this.#needsNewWindow = true;
  }

  async #start() {
    const edition = (this.#edition = new BrowserEdition());
    this.#profile = new Profile(edition.profile);
    await this.#model.listen();
    seedProfile(edition.profile, "chatLanguageModels.json", [this.#model.provider]);
    this.driver = new Driver(edition.profile);
    await edition.start();
    this.page = edition.page;
    this.panel = this.page
      .frameLocator('iframe.webview.ready[src*="purpose=webviewView"]')
      .frameLocator("#active-frame");
    this.#chat = new LocalChat(this.#model, this.page, this.driver);
  }

  async #closeClients() {
    await Promise.all([...this.#agents.splice(0).map((agent) => agent.close()), this.#copilot?.stop()]);
    await this.#secondPage?.close();
    this.#agent = this.#copilot = this.#secondPage = undefined;
  }

  async #resetWindow() {
    await this.#chat.reset();
    await stopServer(this);
    await closeEverything(this);
    this.workspace.reset(this.#options.files);
    this.#forgetAnswers();
    if (this.#profile.writeSettings(userSettingsOf(this.#options))) await this.driver.rereadSettings();
    // A script's server ends only now, with its setting.
    await eventually("the servers to end", () => this.serverPids().length === 0);
    await emptyPanel(this);
  }

  async #openNewWindow() {
    const { newUser, folders, extensions = {} } = this.#options;
    await this.#edition.unload();
    if (newUser) await this.#edition.forgetState();
    this.#chat.forget({ isOff: newUser });
    rmSync(join(this.home, ".local/state/bash-mcp"), { recursive: true, force: true, maxRetries: 5 });
    this.#forgetAnswers();
    // VS Code remembers a folder's tabs, views and chats, so this is one that it has never had open.
    this.workspace = new Workspace(mkdtempSync(join(this.#edition.scratch, "workspace-")), this.#options);
    this.#profile.writeSettings(userSettingsOf(this.#options));
    this.#profile.replaceExtensions(extensions);
    await this.reload();
    // The first time that the browser edition opens a workspace file, it can miss the folders. It then remembers them.
    if (folders?.length && !(await this.driver.host()).hasFolders) await this.reload();
  }

  /** Removes the accepted settings, the answered offers and the launcher. The extension reads them anew at each use. */
  #forgetAnswers() {
    for (const name of ["workspaces", "bin"]) rmSync(join(this.storage, name), { recursive: true, force: true });
  }

  /** Loads the window anew, also after `closeWindow()`, and waits for its extension host. */
  async reload() {
    this.driver.forgetHost();
    await this.#edition.load(this.workspace.query);
    await this.driver.host();
  }

  /** Reloads as the user does. Unlike `reload()`, this lets VS Code store its tabs first. */
  async reloadWithTabs() {
    const pid = await this.extensionHostPid();
    // The command gets no response, since its extension host ends.
    this.command("workbench.action.reloadWindow").catch(() => {});
    await eventually("a new extension host", async () => (await this.extensionHostPid()) !== pid);
  }

  /** Opens the workspace in a second window. `panel`, `command` and the others stay with the first. */
  async openSecondWindow() {
    const pid = await this.driver.otherHost(async () => {
      this.#secondPage = await this.#edition.loadAnother(this.workspace.query);
    });
    const page = this.#secondPage!;
    const close = async () => {
      await page.goto("about:blank");
      await page.close();
      await eventually("the second window's extension host to end", () => !isRunning(pid));
    };
    return { page, close };
  }

  /** VS Code stores a chat some time after it was left. A reload before that can lose it. */
  async untilChatIsStored(title: string) {
    const storage = join(this.#edition.profile, "data/User/workspaceStorage");
    await eventually(`the chat "${title}" to be stored`, () =>
      readdirSync(storage, { recursive: true, encoding: "utf8" }).some(
        (path) => /\/chatSessions\/.+/.test(path) && readFileSync(join(storage, path), "utf8").includes(title),
      ),
    );
  }

  /** Closes the window, and returns once its extension host has ended. */
  async closeWindow() {
    await this.#edition.unload();
    await eventually("the extension host to disconnect", () => !this.driver.hasHost);
  }

  /** Runs a command from the Command Palette by its title, and does not wait for its end. */
  async palette(title: string) {
    const box = this.page.locator(".quick-input-widget");
    const row = box.locator(".monaco-list-row").filter({ has: this.page.getByText(title, { exact: true }) });
    // The palette lists only the commands that were there when it opened.
    await eventually(`"${title}" in the Command Palette`, async () => {
      await this.command("workbench.action.closeQuickOpen");
      await this.command("workbench.action.quickOpen", `>${title}`);
      await row.first().waitFor({ timeout: 3000 });
      return true;
    });
    await row.first().click();
  }

  /** Runs a command by its id, and returns its result. One that asks something ends only once that is answered. */
  command(id: string, ...args: unknown[]) {
    return this.driver.command(id, ...args);
  }

  async showPanel() {
    await this.command("bashMcp.showPanel");
    // The page is blank until it has been sent its state, also each time that the view is shown again.
    await this.panel.getByRole("main").waitFor();
  }

  /** The waiting, running and job cards that have this text. */
  card(text: string | RegExp) {
    return this.panel.getByRole("article").filter({ hasText: text });
  }

  /** VS Code's notifications that have this text. */
  toast(text: string) {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** VS Code's modal dialog. */
  get dialog() {
    return this.page.locator(".monaco-dialog-box");
  }

  /** Opens a file of the workspace in a tab, as Go to File does. */
  async openFile(name: string) {
    await this.command("workbench.action.quickOpen", this.workspace.path(name));
    await this.page
      .locator(".quick-input-list .monaco-list-row", { hasText: basename(name) })
      .first()
      .click();
    await this.page
      .locator(".tab.active", { hasText: basename(name) })
      .first()
      .waitFor();
  }

  /**
   * Clicks the first button of that name in the panel, or `within` a part of it, once it is no longer inert.
   * An answered card stays for a moment after its reply, so an answer that follows another at once must name its card.
   */
  async answer(name: string | RegExp, within: Locator | FrameLocator = this.panel) {
    const button = within.getByRole("button", { name, exact: true }).first();
    // Playwright's click would wait too, but it scrolls between its tries, which makes the button inert again.
    const isReady = async (element: Element) => {
      element.scrollIntoView({ block: "nearest" });
      do await new Promise((done) => setTimeout(done, 120));
      while (element.ariaDisabled === "true" && element.isConnected);
      return element.isConnected;
    };
    // The button found first may belong to an answered card that is about to go.
    await eventually(`the button ${name}`, () => button.evaluate(isReady));
    await button.click();
  }

  /** Calls `bash` from Chat, or from `agent` in a suite with no Chat. Clicks `button` on the card, and gives the reply. */
  async approve(args: object, button: string | RegExp = "Allow") {
    const { reply } = this.#usesChat ? await this.chat.start("bash", args) : { reply: this.agent.call("bash", args) };
    await this.answer(button);
    return awaited("the reply", reply);
  }

  /** The newest row of the history that has this text, opened. */
  async openRow(text: string | RegExp) {
    const row = this.panel.locator("li.row", { has: this.panel.locator(".row-head", { hasText: text }) }).first();
    if ((await row.locator(".row-head").getAttribute("aria-expanded")) === "false")
      await row.locator(".row-head").click();
    return row;
  }

  /** Waits for the editor tab in front to show this text. */
  async seeInEditor(text: string | RegExp) {
    await this.page.locator(".editor-instance .view-lines", { hasText: text }).first().waitFor();
  }

  /** Changes user settings, and returns once the extension host has them. `undefined` removes one. */
  async setSettings(settings: Record<string, unknown>) {
    for (const [key, value] of Object.entries(settings)) await this.driver.setting(key, value);
  }

  readUserSettings() {
    return readFileSync(this.#profile.settingsFile, "utf8");
  }

  /** Changes the file as another program does, so that VS Code does not know of it. */
  editUserSettings(from: string, to: string) {
    writeFileSync(this.#profile.settingsFile, this.readUserSettings().replace(from, to));
  }

  /** A chat in the Copilot harness. Each starts a server of its own, from the definition that VS Code forwarded. */
  async openCopilotChat() {
    const definition = await forwardedDefinition(this.profile, this.workspace.root);
    this.#copilot ??= await startCopilotRuntime(this.#edition.folder, this.#edition.env);
    return this.#copilot.openChat(this.#model, definition, this.workspace.root);
  }

  /** An agent outside the editor, which starts the installed server with `--window` and gives `name` as its own. */
  connectAgent(name: string) {
    const { installedExtension, env } = this.#edition;
    const server = join(installedExtension, "dist/server.js");
    const agent = new OtherAgent(name, server, this.workspace.root, { HOME: env.HOME, PATH: env.PATH });
    this.#agents.push(agent);
    return agent;
  }

  /** Puts a shell script in front of the program of that name on the editor's PATH. Returns what removes it early. */
  replaceProgram(name: string, script: string) {
    const file = join(this.#edition.programs, name);
    writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return () => rmSync(file);
  }

  /** Lets a test decide when a command goes on: `wait` is shell code that ends once `open()` has been called. */
  gate() {
    const file = join(this.home, `gate-${randomUUID().slice(0, 8)}`);
    return { wait: `until [ -e ${file} ]; do sleep 0.05; done`, open: () => writeFileSync(file, "") };
  }

  async extensionHostPid() {
    return (await this.driver.host()).pid;
  }

  /** The servers under this editor and under its Copilot chats. */
  serverPids() {
    const processes = [...this.#edition.processes, ...(this.#copilot ? descendantsOf(this.#copilot.pid) : [])];
    const servers = processes.filter(({ command }) => command.includes("/dist/server.js"));
    // A server's child has the server's command line until it has started its own program.
    return servers.filter(({ parent }) => !servers.some(({ pid }) => pid === parent)).map(({ pid }) => pid);
  }

  /** Saves a picture of the window in test-results/, if BASH_MCP_TEST_SCREENSHOTS is set. Pictures take time. */
  async screenshot(name: string) {
    if (process.env.BASH_MCP_TEST_SCREENSHOTS) await this.page.screenshot({ path: resultPath(`${name}.png`) });
  }

  /** Saves what helps to explain a failure: the window's picture, the panel by role and name, and the logs. */
  async saveEvidence(name: string) {
    const picture = resultPath(`${name}.png`);
    await this.page.screenshot({ path: picture });
    const panel = await this.panel
      .locator("body")
      .ariaSnapshot({ timeout: 5000 })
      .catch(() => "(The panel is not open.)");
    writeFileSync(resultPath(`${name}.panel.txt`), `${panel}\n`);
    cpSync(join(this.profile, "data/logs"), resultPath(`${name}.logs`), { recursive: true });
    return `The window: ${picture}\nThe panel:\n${panel}`;
  }

  async close() {
    await this.#closeClients();
    this.#model.close();
    this.driver?.close();
    await this.#edition?.stop();
  }
}
