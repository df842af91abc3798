// Each kind of card as the real server words it, in a side bar 300 px wide.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { eventually, useEditor } from "./harness";

const WIDTH = 300;
const TALLEST = 260;
const THEMES = { light: "Light Modern", contrast: "Default High Contrast", dark: "Dark Modern" };

async function setPanelWidth(editor, width) {
  const bar = editor.page.locator(".part.sidebar");
  await eventually(`the panel to be ${width} px wide`, async () => {
    const now = await editor.panel.locator("body").evaluate(() => innerWidth);
    if (now === width) return true;
    const box = await bar.boundingBox();
    const [x, y] = [box.x + box.width + 1, box.y + box.height / 2];
    await editor.page.mouse.move(x, y);
    await editor.page.mouse.down();
    await editor.page.mouse.move(x + width - now, y, { steps: 4 });
    await editor.page.mouse.up();
  });
}

/** With BASH_MCP_TEST_SCREENSHOTS, saves a picture of the whole panel in each theme. */
async function photograph(editor, name) {
  if (!process.env.BASH_MCP_TEST_SCREENSHOTS) return;
  const size = editor.page.viewportSize();
  const height = await editor.panel.getByRole("main").evaluate((main) => main.scrollHeight);
  await editor.page.setViewportSize({ width: size.width, height: Math.max(height + 140, 500) });
  for (const [kind, theme] of Object.entries(THEMES)) {
    await editor.setSettings({ "workbench.colorTheme": theme });
    await editor.panel.locator(`body.vscode-${kind === "contrast" ? "high-contrast" : kind}`).waitFor();
    await editor.panel.locator("button.primary.inert").first().waitFor({ state: "hidden" });
    await editor.page.locator(".part.sidebar").screenshot({ path: `test-results/${name}-${kind}.png` });
  }
  await editor.page.setViewportSize(size);
}

/** Each agent has a queue of its own, so that all the cards wait together. */
function useCards(editor) {
  beforeEach(() => setPanelWidth(editor, WIDTH));
  return async function check(call, stake, agent = editor.connectAgent("codex")) {
    const cards = editor.panel.locator(".question");
    const card = cards.nth(await cards.count());
    const { tool = "bash", ...args } = typeof call === "string" ? { command: call } : call;
    void agent.call(tool, args);
    await card.waitFor();
    const said = (await card.locator(".stake").allTextContents()).join().trim();
    assert.equal(said, stake);
    const { height } = await card.boundingBox();
    assert.ok(height <= TALLEST, `the card for ${JSON.stringify(call)} is ${height} px high`);
    return card;
  };
}

describe("cards, with the sandbox off", () => {
  const editor = useEditor({ chat: false, files: { "src/a.txt": "a\n", "notes.txt": "mine\n" } });
  const check = useCards(editor);

  it("say what a command puts at stake", async () => {
    await photograph(editor, "empty");
    const commit = { command: 'git commit -m "Add discounts to the cart"', description: "Commit the cart's changes" };
    await check(commit, "Changes the git repository.");
    await check(
      "npm test -- --coverage > report.txt",
      "Writes to report.txt. It can also change other files and use the network.",
    );
    await check("python3 report.py --port=8080 --no-color", "It can change your files and use the network.");
    await check("rm -r src && mkdir -p src/new", "Deletes src and all in it. Writes to src/new.");
    const push = await check(
      "git push --force-with-lease origin main",
      "Overwrites history on the remote. Undo cannot take back a push.",
    );
    await editor.answer("Rule options", push);
    await push.getByText("git push --force-with-lease origin main, and nothing more").waitFor();
    await editor.answer("Details", push);
    await photograph(editor, "commands");
  });

  it("say what an undo, a rewind and typed input would do", async () => {
    const [undoer, rewinder, typist] = ["codex", "gemini-cli", "claude-code"].map((name) => editor.connectAgent(name));
    await editor.setSettings({ "bashMcp.rules": { rm: "allow", touch: "allow", read: "allow" } });
    await undoer.bash("rm notes.txt");
    await rewinder.bash("touch part{1..40}.txt");
    const started = await typist.bash("read -p 'Name: ' name", { background: true, until: "Name" });
    await check({ tool: "undo" }, "", undoer);
    await check({ tool: "undo", rewind: true }, "Takes back all changes since then, whoever made them.", rewinder);
    const id = /\bjob (\w+)/.exec(started)[1];
    const typed = await check({ tool: "job", id, input: "shop\n" }, "", typist);
    await photograph(editor, "undo");
    await editor.answer("Allow", typed);
    await editor.panel.locator(".facts", { hasText: "into read -p 'Name: ' name" }).waitFor();
  });
});

describe("cards, with the sandbox on", () => {
  const editor = useEditor({
    chat: false,
    files: { "publish.sh": "#!/bin/sh\n", "src/a.txt": "a\n" },
    settings: { "bashMcp.unlisted": "sandbox" },
  });
  const check = useCards(editor);
  let outside, server;

  beforeEach(async () => {
    outside = realpathSync(mkdtempSync("/var/tmp/cards-"));
    server = createServer((_, reply) => reply.end("ok"));
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  afterEach(() => {
    rmSync(outside, { recursive: true, force: true });
    server.close().closeAllConnections();
  });

  it("say why a command leaves the sandbox, and what access it wants", async () => {
    execFileSync("git", ["init", "-q"], { cwd: editor.workspace.root });
    const push = "Runs outside the sandbox, since git push needs your credentials. Undo cannot take back a push.";
    await check("git push origin main", push);
    await check(
      "./publish.sh && git push",
      push.replace(" Undo", " There it can reach your files, your keys and the network. Undo"),
    );
    await check(
      { command: "./publish.sh", outside: true, description: "Publish the build" },
      "Runs outside the sandbox, since the agent asks for that. There it can reach your files, your keys and the network.",
    );
    const wants = `Wants to write to ${outside}. That is outside the workspace.`;
    await check({ command: "./publish.sh", access: [`write ${outside}`], description: "Publish the build" }, wants);
    await check(`cp publish.sh ${outside}/copy.sh`, wants);
    await photograph(editor, "sandbox");
  });

  it("name each host once", async () => {
    const local = `localhost:${server.address().port}`;
    // The made-up hosts and the registry's reach only this stand-in for the user's proxy.
    await editor.setSettings({ "bashMcp.env": { http_proxy: `http://${local}` } });
    const hosts = ["api", "cdn", "fonts", "images", "login"].map((name) => `${name}.example.test`);
    editor.workspace.write(
      "crawl.sh",
      `#!/bin/sh\nfor host in ${hosts.join(" ")}; do curl -s http://$host & done; wait`,
    );
    await check("./crawl.sh", `Wants to connect to ${hosts.slice(0, -1).join(", ")} and ${hosts.at(-1)}.`);
    await check(
      "curl -s http://pypi.org/simple/",
      "Wants to connect to the package registry at pypi.org and files.pythonhosted.org.",
    );
    await check(
      `curl -s http://${local}/`,
      `Wants to connect to ${local}. Undo cannot take back what commands change there, such as a database's data.`,
    );
    await photograph(editor, "hosts");
  });

  it("say that a workspace turns the sandbox off", async () => {
    editor.workspace.write(".venv/bin/activate", "");
    await editor.setSettings({ "bashMcp.rules": { make: "allow" } });
    editor.workspace.write(".vscode/settings.json", '{ "bashMcp.unlisted": "ask" }');
    const card = editor.card("turns the sandbox off");
    assert.ok((await card.boundingBox()).height <= TALLEST);
    await photograph(editor, "settings");
  });

  it("keep the guard's notice, a row and the list of a rewind short", async () => {
    const bash = (command) => editor.agent.bash(command);
    await bash("touch part{1..40}.txt");
    await bash("node --version");
    await bash("rm -r src");
    editor.workspace.write("install.sh", "#!/bin/sh\necho '{}' >.mcp.json\n");
    await bash("./install.sh");
    const notice = editor.panel.locator(".notice", { hasText: ".mcp.json" });
    assert.ok((await notice.boundingBox()).height <= TALLEST);
    const row = await editor.openRow("touch part");
    await row.getByRole("button", { name: "34 more files" }).waitFor();
    await editor.answer("Rewind to here", row);
    await row.getByRole("button", { name: "Rewind", exact: true }).waitFor();
    await photograph(editor, "rows");
    assert.equal(await editor.panel.locator("li.row", { hasText: "node --version" }).locator(".facts").count(), 0);
    assert.doesNotMatch(await editor.panel.getByRole("main").innerText(), /`|access:/);
  });
});
