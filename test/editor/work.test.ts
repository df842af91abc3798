import assert from "node:assert/strict";
import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { awaited, eventually, isRunning, useEditor } from "./harness";

const SERVE = `require("http").createServer((_, reply) => reply.end("served")).listen(0, "127.0.0.1", function () {
  console.log("Listening on http://127.0.0.1:" + this.address().port + "/");
});`;
const OPTIONS = {
  files: { "serve.js": SERVE },
  settings: { "bashMcp.unlisted": "allow", "terminal.integrated.gpuAcceleration": "off" },
};

const SHOP = `#!/bin/bash
source "\${0%/*}/mcpserver_core.sh"
tool_sell() { echo sold; }
run_mcp_server
`;

const idIn = (reply) => /job (\w+) is running/.exec(reply)[1];

describe("a day's work", () => {
  const editor = useEditor({ ...OPTIONS, chat: false });
  const bash = (command, more?) => editor.agent.bash(command, more);
  const live = (text) => editor.panel.getByRole("article", { name: text });

  it("gives a server that was started with & a card, from which it is stopped", async () => {
    await bash(`'${process.execPath}' serve.js & echo $! >pid`);
    await live("serve.js &")
      .getByRole("button", { name: /^http:/ })
      .waitFor();
    await editor.screenshot("a server started with an ampersand");
    await editor.answer("Stop", live("serve.js &"));
    await live("serve.js &").waitFor({ state: "hidden" });
    await eventually("the server to end", () => !isRunning(Number(editor.workspace.read("pid"))));
  });

  it("follows a running command in Open output, with both streams in the order that they came", async () => {
    const [a, b, c] = [editor.gate(), editor.gate(), editor.gate()];
    const reply = bash(`echo one; ${a.wait}; echo two >&2; ${b.wait}; echo three; ${c.wait}; seq 200; echo end >&2`);
    await editor.answer("Open output", live("echo one"));
    for (const [shown, next] of [
      [/^one$/, a],
      [/^onetwo$/, b],
      [/^onetwothree$/, c],
    ]) {
      await editor.seeInEditor(shown);
      if (next === c) await editor.screenshot("open output follows");
      next.open();
    }
    await editor.seeInEditor("end");
    await awaited("the reply", reply);
  });

  it("lets the model answer one prompt, and the user another in a terminal, unrecorded", async () => {
    const id = idIn(
      await bash('read -p "Go on? " a; read -sp "Password: " b; echo; echo "$a ${#b}"', {
        background: true,
        until: "Go on",
      }),
    );
    assert.match(await editor.agent.call("job", { id, input: "y\n", until: "Password" }), /Password:/);
    await editor.answer("Open in terminal");
    await editor.page.locator(".xterm-rows", { hasText: "Password:" }).waitFor();
    await editor.page.locator(".xterm:visible").first().click();
    await editor.page.keyboard.type("hunter2\n");
    const end = await editor.agent.call("output", { id, wait_ms: 30_000 });
    assert.match(end, /y 7\n.*exit code 0/);
    assert.doesNotMatch(end + (await editor.panel.locator("body").innerText()), /hunter2/);
  });

  it("shows a flood as it comes, and stays quick enough to stop it", async () => {
    const reply = bash("yes fl''ood");
    await live("yes").getByText("flood").first().waitFor();
    await editor.answer("Stop", live("yes"));
    assert.match(await awaited("the reply", reply), /\[stopped by the user\]/);
  });

  it("continues a command in the background, by a click or at the timeout", async () => {
    const reply = bash("sleep 600");
    await editor.answer("Continue in background");
    assert.match(await awaited("the reply", reply), /job \w+ is running[^]*user sent it to the background/);
    await editor.setSettings({ "bashMcp.timeoutMs": 500 });
    assert.match(await bash("sleep 601"), /job \w+ is running[^]*still running after 0.5 s/);
    for (const text of ["sleep 600", "sleep 601"]) await editor.answer("Stop", live(text));
    await editor.page
      .locator(".statusbar")
      .getByText(/\d jobs?/)
      .waitFor({ state: "hidden" });
  });
});

describe("a day's work, in agent mode", () => {
  const editor = useEditor(OPTIONS);
  const bash = (command, more?) => editor.chat.call("bash", { command, ...more });

  it("starts a dev server from the installed VSIX, waits for its port, links to it and stops it", async () => {
    const reply = await bash(`echo $$ >pid; '${process.execPath}' serve.js`, { background: true, until: "Listening" });
    const url = /http:\S+/.exec(reply)[0];
    assert.equal(await (await fetch(url)).text(), "served");
    const opening = editor.page.context().waitForEvent("page");
    await editor.answer(url, editor.card("serve.js"));
    const tab = await opening;
    await tab.getByText("served").waitFor();
    assert.equal(tab.url(), url);
    await tab.close();
    await editor.page.locator(".statusbar").getByText("1 job").waitFor();
    assert.match(await editor.chat.call("job", { id: idIn(reply), stop: true }), /ended: stopped/);
    assert.ok(!isRunning(Number(editor.workspace.read("pid"))));
  });

  it("gives the failure in a test run of 50,000 lines within one reply, and Open output has it all", async () => {
    const reply = await bash(
      "seq -f 'ok %g' 25000; echo 'FAIL sum.test.js: expected 3'; seq -f 'ok %g' 25001 50000; false",
    );
    assert.ok(Buffer.byteLength(reply) <= 8000);
    assert.match(reply, /^ok 1\n[^]*FAIL sum\.test\.js[^]*ok 50000\n\[exit code 1\]/);
    const id = /id "(\w+)"/.exec(reply)[1];
    assert.match(await editor.chat.call("output", { id, grep: "FAIL", context: 1 }), /ok 25000\n.*FAIL.*\n.*ok 25001/);
    await editor.answer("Open output", await editor.openRow("seq -f"));
    await editor.seeInEditor(/ok.20/);
  });

  it("makes a new script whose tool the Bash agent has at once, still with no terminal, and Agent mode too", async () => {
    await editor.setSettings({ "bashMcp.unlisted": "ask" });
    await editor.chat.pickAgent("Bash");
    await editor.palette("Bash MCP: New Script");
    await editor.page
      .locator(".quick-input-widget", { hasText: "A name for the script" })
      .locator("input")
      .fill("Notes");
    await editor.page.keyboard.press("Enter");
    await editor.seeInEditor("tool_greet");
    const toast = editor.toast("Notes is ready");
    await toast.getByRole("button", { name: "Try It in Chat" }).click();
    await editor.chat.input.getByText("Greet me with the Notes tool.").waitFor();
    assert.ok(editor.workspace.read(".vscode/settings.json").includes("tools/Notes.sh"));

    const names = (await editor.chat.offer()).tools.map(({ name }) => name);
    assert.ok(names.includes("mcp_notes_greet") && !names.includes("run_in_terminal"), names.join(" "));
    const { reply } = await editor.chat.start("mcp_notes_greet", { name: "Ada" });
    await editor.card("Notes.sh greet").getByText('"name": "Ada"').waitFor();
    await editor.answer(/^Always allow/);
    assert.match(await awaited("the reply", reply), /^Hello, Ada!/);
    await editor.screenshot("new-script");

    await editor.chat.pickAgent("Agent");
    assert.match(await editor.chat.call("mcp_notes_greet", { name: "again" }), /^Hello, again!/);
    assert.equal(await editor.panel.getByText("Accept these").count(), 0);
    assert.deepEqual(readdirSync(editor.workspace.path("tools")).sort(), ["Notes.sh", "assets", "mcpserver_core.sh"]);
  });

  const hostShop = (script) => {
    editor.workspace.write("t/mcpserver_core.sh", readFileSync(join(__dirname, "../../sdk/mcpserver_core.sh"), "utf8"));
    editor.workspace.write("t/assets/mcpserverconfig.json", "{}");
    editor.workspace.write("t/assets/tools_list.json", '{ "tools": [{ "name": "sell", "description": "Sells." }] }');
    editor.workspace.write("t/shop.sh", script);
    return editor.setSettings({ "bashMcp.scripts": [{ path: "t/shop.sh" }] });
  };
  const offersSell = async () => (await editor.chat.offer()).tools.some(({ name }) => name === "mcp_shop_sell");

  it("offers a script's tools after a reload, though VS Code remembers that it had none", async () => {
    await hostShop("#!/bin/bash\nexit 1\n");
    assert.equal(await offersSell(), false);
    await editor.panel.getByText("shop.sh did not answer").waitFor();
    // With its server stopped, nothing tells VS Code that the script is mended.
    await editor.command("workbench.mcp.stopServer", "bash-mcp.vscode-bash-mcp/shop");
    editor.workspace.write("t/shop.sh", SHOP);
    await untilToolsAreStored("bash-mcp.vscode-bash-mcp/shop");
    await editor.reload();
    await editor.showPanel();
    for (const agent of ["Bash", "Agent"]) {
      await editor.chat.pickAgent(agent);
      assert.ok(await offersSell(), agent);
    }
    assert.match(await editor.chat.call("mcp_shop_sell", {}), /^sold/);
  });

  /** The browser edition keeps a workspace's state in IndexedDB, and writes it every few seconds. */
  function untilToolsAreStored(serverId) {
    const readCaches = async () => {
      const caches = [];
      for (const { name } of await indexedDB.databases()) {
        if (!name.startsWith("vscode-web-state-db")) continue;
        const opening = indexedDB.open(name);
        await new Promise((done) => (opening.onsuccess = done));
        const reading = opening.result.transaction("ItemTable").objectStore("ItemTable").get("mcpToolCache");
        await new Promise((done) => (reading.onsuccess = done));
        opening.result.close();
        caches.push(reading.result);
      }
      return caches.join();
    };
    return eventually("VS Code to store the tools", async () =>
      (await editor.page.evaluate(readCaches)).includes(serverId),
    );
  }

  it("names a script that is saved with an error or is missing, until it is mended or no longer listed", async () => {
    await hostShop(SHOP);
    const [error, missing] = [/t\/shop\.sh has an error on line 3/, /The script is missing: t\/shop\.sh/];
    editor.workspace.write("t/shop.sh", SHOP.replace("echo sold", "fi"));
    await editor.panel.getByText(error).waitFor();
    await editor.screenshot("a script with an error");
    editor.workspace.write("t/shop.sh", SHOP);
    await editor.panel.getByText(error).waitFor({ state: "hidden" });
    assert.ok(await offersSell());

    renameSync(editor.workspace.path("t/shop.sh"), editor.workspace.path("t/away.sh"));
    await editor.panel.getByText(missing).waitFor();
    assert.match(await editor.chat.call("mcp_shop_sell", {}), /The script is missing/);
    await editor.screenshot("a missing script");
    await editor.setSettings({ "bashMcp.scripts": undefined });
    await editor.panel.getByText(missing).waitFor({ state: "hidden" });
    await eventually("the script's server to end", () => editor.serverPids().length <= 1);
    assert.equal(await editor.panel.getByText(/no VS Code window|ENOENT/).count(), 0);
  });
});
