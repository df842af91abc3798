// The bundled panel in real Chromium, under a strict CSP, with a clock that the test moves.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, delimiter, join } from "node:path";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import themes from "./fixtures/themes.json";
import { NOW, state } from "./states";

const CSP = "default-src 'none'; script-src 'nonce-panel'; style-src 'self'; font-src 'self'";
const TYPES = { js: "text/javascript", css: "text/css", ttf: "font/ttf", html: "text/html; charset=utf-8" };
const HTML = `<!doctype html><html lang="en"><head><meta http-equiv="Content-Security-Policy" content="${CSP}">
<link rel="stylesheet" href="defaults.css"><link rel="stylesheet" href="main.css"></head>
<body><div id="root"></div><script nonce="panel" src="main.js"></script></body></html>`;

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  assert.ok(found, `The panel's tests need one of ${names.join(", ")} on PATH.`);
  return found;
}

async function serve() {
  const { outputFiles } = await build({
    entryPoints: [join(__dirname, "../../src/webview/main.tsx")],
    bundle: true,
    write: false,
    outdir: "out",
    loader: { ".ttf": "file" },
  });
  const files = {
    ...Object.fromEntries(outputFiles.map(({ path, contents }) => [basename(path), contents])),
    "defaults.css": readFileSync(join(__dirname, "fixtures/defaults.css")),
    "index.html": HTML,
  };
  const server = createServer((request, response) => {
    const name = basename(request.url.split("?")[0]);
    response.writeHead(200, { "content-type": TYPES[name.split(".").at(-1)] ?? "text/plain" }).end(files[name]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

function drive(page) {
  const deliver = (data) => page.evaluate((data) => dispatchEvent(new MessageEvent("message", { data })), data);
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  return {
    page,
    button,
    deliver,
    send: (parts) => deliver({ type: "state", state: parts }),
    pass: (ms) => page.clock.runFor(ms),
    text: (selector = "main") => page.locator(selector).first().innerText(),
    /** The intents posted since the last look. */
    intents: () => page.evaluate("posted.splice(0)"),
    focused: () => page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent"),
    /** Clicks a button once it is no longer inert. */
    async click(name) {
      await page.clock.runFor(600);
      await button(name).click();
    },
    /** A person's click, which does not wait for the button to be ready. */
    async clickAt(locator) {
      const { x, y, width, height } = await locator.boundingBox();
      await page.mouse.click(x + width / 2, y + height / 2);
    },
    setTheme: (name) =>
      page.evaluate(({ bodyClass, variables }) => {
        document.body.className = bodyClass;
        document.documentElement.removeAttribute("style");
        for (const entry of Object.entries(variables)) document.documentElement.style.setProperty(...entry);
      }, themes[name]),
  };
}

/** Call it in a `describe`. Gives `open`, which loads the panel afresh. An error or a CSP report in the page fails the test. */
export function usePanel() {
  let server, browser, page, problems;
  before(async function () {
    this.timeout(120_000);
    server = await serve();
    browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] });
    page = await browser.newPage({ reducedMotion: "reduce" });
    page.setDefaultTimeout(15_000);
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    await page.addInitScript(
      "posted = []; acquireVsCodeApi = () => ({ postMessage: (intent) => posted.push(intent) })",
    );
    // Far from the states' `now`, as the clock of a remote window may be.
    await page.clock.pauseAt(NOW + 86_400_000);
  });
  beforeEach(() => void (problems = []));
  afterEach(() => assert.deepEqual(problems, []));
  after(async () => {
    await browser?.close();
    server?.close();
  });

  return async function open(parts, { width = 320, height = 900, settled = true } = {}) {
    const panel = drive(page);
    await page.setViewportSize({ width, height });
    await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
    await panel.setTheme("Dark 2026");
    await page.evaluate("document.fonts.load('16px codicon')");
    assert.deepEqual(await panel.intents(), [{ type: "ready" }]);
    if (parts) await panel.send(state(parts));
    if (parts && settled) await panel.pass(600);
    return panel;
  };
}
