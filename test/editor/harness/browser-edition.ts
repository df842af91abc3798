// The processes behind the editor: code-server with the packaged VSIX in a scratch profile, and Chromium.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, type BrowserContext, type Page } from "playwright-core";
import { signalIfAlive, startBrowserEdition } from "../../../scripts/editor/browser.mjs";
import { installBrowserEdition } from "../../../scripts/editor/install.mjs";
import { findProgram, requirePrograms } from "../../../scripts/programs.mjs";
import { findVsix } from "../../../scripts/project.mjs";
import { descendantsOf, killTree } from "./processes";
import { awaited, eventually, PATIENCE_MS } from "./waiting";

const OFFLINE_BROWSER = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"];
/** A window lives for seconds, which is too short for optimized code or a small heap to pay. */
const QUICK_START = ["--js-flags=--max-opt=1 --min-semi-space-size=64 --initial-old-space-size=1024"];
/** The other built-in extensions are left out: each window would load them, and many start a process of their own. */
const BUILT_IN = ["copilot", "github-authentication", "ipynb", "json", "prompt-basics", "theme-defaults"];
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export class BrowserEdition {
  /** Not in /tmp, which the sandbox replaces with its own. The path is short, since a socket's has about 100 bytes at most. */
  readonly scratch = realpathSync(mkdtempSync("/var/tmp/editor-"));
  readonly home = join(this.scratch, "home");
  readonly profile = join(this.scratch, "profile");
  /** First on the editor's PATH. */
  readonly programs = join(this.scratch, "bin");
  readonly env = {
    ...{ PATH: `${this.programs}:${process.env.PATH}`, LANG: "C.UTF-8", SHELL: "/bin/bash" },
    ...{ HOME: this.home, TMPDIR: this.scratch, EXTENSIONS_GALLERY: "{}", COPILOT_OFFLINE: "true" },
  };
  /** Where code-server is installed. */
  folder!: string;
  /** The tab of the window that tests use. */
  page!: Page;
  #address!: string;
  #pid?: number;
  #browser?: BrowserContext;

  constructor() {
    process.on("exit", this.#destroy);
    for (const signal of SIGNALS) process.on(signal, this.#exit);
    for (const folder of [this.home, this.programs]) mkdirSync(folder);
    // VS Code takes its PATH from a login shell, and Debian's /etc/profile replaces the one that it is given.
    writeFileSync(join(this.home, ".profile"), `PATH='${this.env.PATH}'\n`);
  }

  async start() {
    requirePrograms(["chromium", "ps"], "the editor tests");
    const [vsix, edition] = [findVsix(), installBrowserEdition()];
    this.folder = edition.folder;
    const flags = [`--builtin-extensions-dir=${this.#linkBuiltInExtensions()}`];
    const { child, password, address } = startBrowserEdition({
      edition,
      profile: this.profile,
      vsix,
      flags,
      env: this.env,
    });
    this.#pid = child.pid;
    await this.#openTab();
    this.#address = await awaited("code-server to listen", address);
    await this.page.request.post(`${this.#address}login`, { form: { password }, maxRedirects: 0 });
  }

  #linkBuiltInExtensions() {
    const folder = join(this.scratch, "built-in");
    mkdirSync(folder);
    for (const name of BUILT_IN) symlinkSync(join(this.folder, "lib/vscode/extensions", name), join(folder, name));
    return folder;
  }

  async #openTab() {
    // With a profile on disk, Chromium keeps VS Code's compiled scripts from one window to the next.
    this.#browser = await chromium.launchPersistentContext(join(this.scratch, "chromium"), {
      executablePath: findProgram("chromium"),
      args: [...OFFLINE_BROWSER, ...QUICK_START],
      viewport: { width: 1400, height: 900 },
      locale: "en-US",
      reducedMotion: "reduce",
      permissions: ["clipboard-read", "clipboard-write"],
    });
    [this.page] = this.#browser.pages();
    this.page.setDefaultTimeout(PATIENCE_MS);
    // "Leave this page?", which Playwright would answer with no.
    this.page.on("dialog", (dialog) => void dialog.accept());
  }

  /** The folder into which the VSIX was installed. */
  get installedExtension() {
    const extensions = join(this.profile, "extensions");
    return join(
      extensions,
      readdirSync(extensions).find((name) => name.startsWith("bash-mcp."))!,
    );
  }

  /** Every process under code-server. */
  get processes() {
    return this.#pid ? descendantsOf(this.#pid) : [];
  }

  async load(query: string) {
    await this.page.goto(`${this.#address}?${query}`);
  }

  /** Opens one more window, in a tab of its own. */
  async loadAnother(query: string) {
    const page = await this.#browser!.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("dialog", (dialog) => void dialog.accept());
    await page.goto(`${this.#address}?${query}`);
    return page;
  }

  /** Closes the window and ends its extension hosts, which the browser edition may keep for hours in case it comes back. */
  async unload() {
    await this.page.goto("about:blank");
    await eventually("the extension hosts to end", () => {
      const hosts = this.processes.filter(({ command }) => command.includes("--type=extensionHost"));
      for (const { pid } of hosts) signalIfAlive(pid, "SIGKILL");
      return hosts.length === 0;
    });
  }

  /** The browser edition keeps its own state, and that of extensions, in the browser. No window may be open. */
  async forgetState() {
    const session = await this.#browser!.newCDPSession(this.page);
    const { origin } = new URL(this.#address);
    await session.send("Storage.clearDataForOrigin", { origin, storageTypes: "indexeddb,local_storage" });
    await session.detach();
  }

  async stop() {
    await this.#browser?.close();
    this.#destroy();
  }

  /** A signal would skip the "exit" listeners, and leave the editor running in its own process group. */
  readonly #exit = () => void this.stop().finally(() => process.exit(1));

  readonly #destroy = () => {
    process.off("exit", this.#destroy);
    for (const signal of SIGNALS) process.off(signal, this.#exit);
    if (this.#pid) {
      killTree(this.#pid);
      // The group still holds those whose parent a test has killed.
      signalIfAlive(-this.#pid, "SIGKILL");
    }
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  };
}
