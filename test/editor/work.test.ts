import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { awaited, eventually, isRunning, useEditor } from "./harness";

const SERVE = `require("http").createServer((_, reply) => reply.end("served")).listen(0, "127.0.0.1", function () {
  console.log("Listening on http://127.0.0.1:" + this.address().port + "/");
});`;
const MANY = Array.from({ length: 30 }, (_, n) => `src/f${n}.txt`);
const TEXT = "old name\n1\n2\n3\n4\n5\nlast\n";

describe("a day's work, in agent mode", () => {
  const editor = useEditor({
    files: { "serve.js": SERVE, ...Object.fromEntries(MANY.map((name) => [name, TEXT])) },
    settings: {
      "bashMcp.unlisted": "allow",
      "bashMcp.env": { FROM_ENV: "e" },
      "terminal.integrated.env.linux": { FROM_TERMINAL: "t" },
      "terminal.integrated.env.osx": { FROM_TERMINAL: "t" },
      "terminal.integrated.gpuAcceleration": "off",
    },
  });
  const bash = (command, more?) => editor.chat.call("bash", { command, ...more });
  const idIn = (reply) => /job (\w+) is running/.exec(reply)[1];
  const live = (text) => editor.panel.getByRole("article", { name: text });
  const texts = () => MANY.map((name) => editor.workspace.exists(name) && editor.workspace.read(name));

  it("Try It sends a command with no model, in the user's environment", async () => {
    await editor.palette("Bash MCP: Try It");
    await editor.page
      .locator(".quick-input-widget", { hasText: "as an agent would" })
      .locator("input")
      .fill("echo $FROM_ENV$FROM_TERMINAL-$((1 + 1)) | tee tried");
    await editor.page.keyboard.press("Enter");
    await editor.page.locator(".monaco-dialog-box").getByRole("button", { name: "Yes" }).click();
    await (await editor.openRow("tee tried")).getByText("et-2").waitFor();
  });

  it("starts a dev server from the installed VSIX, waits for its port, links to it and stops it", async () => {
    const reply = await bash(`echo $$ >pid; '${process.execPath}' serve.js`, { background: true, until: "Listening" });
    const url = /http:\S+/.exec(reply)[0];
    assert.equal(await (await fetch(url)).text(), "served");
    await live("serve.js").getByRole("button", { name: url }).waitFor();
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

  it("lets the model answer one prompt, and the user another in a terminal, unrecorded", async () => {
    const id = idIn(
      await bash('read -p "Go on? " a; read -sp "Password: " b; echo; echo "$a ${#b}"', {
        background: true,
        until: "Go on",
      }),
    );
    assert.match(await editor.chat.call("job", { id, input: "y\n", until: "Password" }), /Password:/);
    await editor.answer("Open in terminal");
    await editor.page.locator(".xterm-rows", { hasText: "Password:" }).waitFor();
    await editor.page.locator(".xterm:visible").first().click();
    await editor.page.keyboard.type("hunter2\n");
    const end = await editor.chat.call("output", { id, wait_ms: 30_000 });
    assert.match(end, /y 7\n.*exit code 0/);
    assert.doesNotMatch(end + (await editor.panel.locator("body").innerText()), /hunter2/);
    await editor.command("workbench.action.closePanel");
  });

  it("shows a flood as it comes, and stays quick enough to stop it", async () => {
    const { reply } = await editor.chat.start("bash", { command: "yes fl''ood" });
    await live("yes").getByText("flood").first().waitFor();
    await editor.answer("Stop", live("yes"));
    assert.match(await awaited("the reply", reply), /\[stopped by the user\]/);
  });

  it("continues a command in the background, by a click or at the timeout", async () => {
    const { reply } = await editor.chat.start("bash", { command: "sleep 600" });
    await editor.answer("Continue in background");
    assert.match(await awaited("the reply", reply), /job \w+ is running[^]*user sent it to the background/);
    await editor.setSettings({ "bashMcp.timeoutMs": 500 });
    assert.match(await bash("sleep 601"), /job \w+ is running[^]*still running after 0.5 s/);
    await editor.setSettings({ "bashMcp.timeoutMs": undefined });
    for (const text of ["sleep 600", "sleep 601"]) await editor.answer("Stop", live(text));
    await editor.page
      .locator(".statusbar")
      .getByText(/\d jobs?/)
      .waitFor({ state: "hidden" });
  });

  it("undoes rm -rf src, tells the model, and redoes it", async () => {
    assert.match(await bash("rm -rf src"), /files: removed src\/f0\.txt.*and 2\d more/);
    await editor.answer("Undo", await editor.openRow("rm -rf src"));
    await eventually("the files", () => texts().every((text) => text === TEXT));
    assert.match(await bash("true"), /the user undid `rm -rf src`/);
    await editor.answer("Redo", await editor.openRow(/Undid.*rm -rf src/));
    await eventually("their removal", () => !editor.workspace.exists("src"));
    await editor.answer("Undo", await editor.openRow(/Redid.*rm -rf src/));
    await eventually("the files", () => texts().every((text) => text === TEXT));
  });

  it("undoes sed -i around a later edit, refuses a conflict whole, and shows a diff", async () => {
    await bash("sed -i.bak s/old/new/ src/*.txt && rm src/*.bak");
    editor.workspace.write(MANY[0], TEXT.replace("old", "new").replace("last", "mine"));
    editor.workspace.write(MANY[1], TEXT.replace("old", "clash"));
    const row = await editor.openRow("sed -i");
    await editor.answer(MANY[2], row);
    await editor.page
      .locator(".monaco-diff-editor .modified .view-lines", { hasText: /new.name/ })
      .first()
      .waitFor();

    await editor.answer("Undo", row);
    await row.getByRole("alert").filter({ hasText: MANY[1] }).waitFor();
    assert.match(texts()[2], /^new/);
    await editor.answer("Untick this file", row);
    await editor.answer("Undo", row);
    await editor.openRow(/Undid.*sed -i/);
    assert.deepEqual(texts(), [
      TEXT.replace("last", "mine"),
      TEXT.replace("old", "clash"),
      ...MANY.slice(2).map(() => TEXT),
    ]);
  });

  it("keeps the history over a reload, and undoes git reset --hard from before it", async () => {
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        cwd: editor.workspace.root,
      });
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
      ["commit", "-qm", "first"],
    ])
      git(...args);
    editor.workspace.write(MANY[3], "uncommitted\n");
    await bash("git reset --hard");
    assert.equal(texts()[3], TEXT);
    await editor.reload();
    await editor.showPanel();
    await editor.panel.getByRole("searchbox").fill("reset --hard");
    await editor.panel.getByText("rm -rf src").first().waitFor({ state: "hidden" });
    await editor.answer("Undo", await editor.openRow("git reset --hard"));
    await eventually("the uncommitted work", () => texts()[3] === "uncommitted\n");
  });

  it("clears the history, and the copies with it", async () => {
    const stored = () =>
      execFileSync("grep", [
        "-rl",
        "-e",
        "clash name",
        "-e",
        "rm -rf src",
        `${editor.profile}/data/User/globalStorage/bash-mcp.vscode-bash-mcp`,
      ]);
    await bash("rm src/f1.txt");
    assert.ok(stored().length > 0);
    await editor.answer("Clear history");
    await editor.page.locator(".monaco-dialog-box").getByRole("button", { name: "Clear" }).click();
    await editor.panel.getByText("No commands yet").waitFor();
    await eventually("no trace on the disk", () => (assert.throws(stored, { status: 1 }), true));
  });

  it("makes a new script whose tool the model calls, once the panel has allowed it", async () => {
    await editor.setSettings({ "bashMcp.unlisted": "ask" });
    await editor.palette("Bash MCP: New Script");
    await editor.page
      .locator(".quick-input-widget", { hasText: "A name for the script" })
      .locator("input")
      .fill("notes");
    await editor.page.keyboard.press("Enter");
    await editor.seeInEditor("tool_greet");
    await eventually("its tool", async () =>
      (await editor.chat.offer()).tools.some(({ name }) => name === "mcp_notes_greet"),
    );

    const { reply } = await editor.chat.start("mcp_notes_greet", { name: "Ada" });
    await editor.panel.getByRole("article").filter({ hasText: "notes.sh greet" }).getByText('"name": "Ada"').waitFor();
    await editor.answer(/^Always allow/);
    assert.match(await awaited("the reply", reply), /^Hello, Ada!/);
    assert.match(await editor.chat.call("mcp_notes_greet", { name: "again" }), /^Hello, again!/);
    assert.equal(await editor.panel.getByText("Accept these").count(), 0);
  });
});
