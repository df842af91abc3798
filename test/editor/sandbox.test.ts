import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { eventually, REFUSING_BWRAP, useEditor } from "./harness";

const SERVE = `require("http").createServer((_, reply) => reply.end("served")).listen(0, "127.0.0.1", function () {
  console.log("Listening on http://127.0.0.1:" + this.address().port + "/");
});`;

const files = { "build.sh": "#!/bin/sh\necho built | tee out.txt\n", "serve.js": SERVE };

const textOfRow = async (editor, command) => (await editor.openRow(command)).innerText();

describe("the sandbox, in agent mode", () => {
  const editor = useEditor({ files });

  it("is turned on from a question, whose command then runs inside, as does the next with no question", async () => {
    assert.match(await editor.approve({ command: "./build.sh" }, "Turn on the sandbox and run"), /^built/);
    assert.match(await textOfRow(editor, "./build.sh"), /in the sandbox/i);
    assert.match(await editor.chat.call("bash", { command: "sh -c 'echo again >more.txt'" }), /added more\.txt/);
    await editor.answer("Undo", await editor.openRow("more.txt"));
    await eventually("the file to go", () => !editor.workspace.exists("more.txt"));
  });
});

describe("the sandbox, once it is on", () => {
  const editor = useEditor({ chat: false, files, settings: { "bashMcp.unlisted": "sandbox" } });
  const bash = (command, more?) => editor.agent.bash(command, more);
  const servers = [];
  /** Not under /tmp, of which the sandbox has its own. */
  let outside;

  async function startHost() {
    const server = createServer((_, reply) => reply.end("from the host"));
    servers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `localhost:${server.address().port}`;
  }

  beforeEach(() => void (outside = realpathSync(mkdtempSync("/var/tmp/bash-mcp-outside-"))));
  afterEach(() => {
    rmSync(outside, { recursive: true, force: true });
    for (const server of servers.splice(0)) server.close().closeAllConnections();
  });

  it("holds a connection while it asks about the host, which is then allowed for this chat", async () => {
    const host = await startHost();
    const reply = bash(`curl -s http://${host}/`);
    const card = editor.panel.getByRole("article", { name: /^Let commands connect to/ });
    assert.equal(await card.locator("mark").innerText(), host);
    await editor.screenshot("a host's question");
    await editor.answer("Allow for this chat");
    assert.match(await reply, /^from the host/);
    const row = await editor.openRow(`curl -s http://${host}/`);
    await row.getByText(`You allowed ${host} in this chat`).waitFor();
    await editor.screenshot("a row that was asked about a host");
    assert.match(await bash(`curl -s http://${host}/again`), /^from the host/);
    assert.ok(!editor.workspace.exists(".vscode/settings.json"));
  });

  it("refuses a host that is denied, and saves one that is always allowed", async () => {
    const [denied, allowed] = [await startHost(), await startHost()];
    const refusal = await editor.approve({ command: `curl -sS http://${denied}/` }, "Deny");
    assert.ok(refusal.includes(denied) && !refusal.includes("from the host"), refusal);
    assert.match(await editor.approve({ command: `curl -s http://${allowed}/` }, /^Always allow/), /^from the host/);
    assert.deepEqual(JSON.parse(editor.workspace.read(".vscode/settings.json")), { "bashMcp.hosts": [allowed] });
    assert.equal(await editor.panel.getByText("Accept these").count(), 0);
  });

  it("lists a command's hosts on one card, and saves a registry for every workspace", async () => {
    // The made-up hosts and the registry's reach only this stand-in for the user's proxy.
    await editor.setSettings({ "bashMcp.env": { http_proxy: `http://${await startHost()}` } });
    const hosts = ["api", "cdn", "fonts", "images", "login"].map((name) => `${name}.example.test`);
    const reply = bash(`for host in ${hosts.join(" ")}; do curl -s http://$host & done; wait`);
    const card = editor.panel.getByRole("article", { name: /^Let commands connect to/ });
    await card.waitFor();
    assert.deepEqual(await card.locator("mark").allInnerTexts(), hosts);
    await editor.screenshot("a question about five hosts");
    await editor.answer("Allow for this chat");
    assert.equal((await reply).match(/from the host/g).length, 5);

    const install = bash("curl -s http://pypi.org/simple/ && curl -s http://files.pythonhosted.org/a.whl");
    await editor.card("the package registry").waitFor();
    await editor.screenshot("a question about a registry");
    await editor.answer("Always allow in every workspace");
    assert.match(await install, /^from the hostfrom the host/);
    const saved = JSON.parse(editor.readUserSettings())["bashMcp.hosts"];
    assert.deepEqual(saved.sort(), ["files.pythonhosted.org", "pypi.org"]);
    assert.ok(!editor.workspace.exists(".vscode/settings.json"));
  });

  it("asks before a command erases a database on a port that is allowed", async () => {
    await editor.setSettings({ "bashMcp.hosts": [await startHost()] });
    const reply = bash("./build.sh db:reset");
    await editor.card("db:reset").getByText("erases a database, where Undo cannot reach").waitFor();
    await editor.screenshot("a command would erase a database");
    await editor.answer("Deny");
    assert.match(await reply, /denied/);
  });

  it("shows the limit that a command met, and asks when the model wants to run it outside", async () => {
    editor.workspace.write("publish.sh", `#!/bin/sh\ntouch ${outside}/published\n`);
    assert.match(await bash("./publish.sh"), /access: \["write /);
    await (await editor.openRow("./publish.sh")).getByRole("list", { name: "Warnings" }).waitFor();

    const reply = bash("./publish.sh again", { outside: true, description: "Publish the build" });
    await editor.panel.getByRole("article", { name: "Run this command outside the sandbox?" }).waitFor();
    await editor.screenshot("a command asks to go outside");
    assert.ok(!existsSync(join(outside, "published")));
    await editor.answer("Allow");
    await reply;
    assert.ok(existsSync(join(outside, "published")));
    assert.match(await textOfRow(editor, "./publish.sh again"), /outside the sandbox\s*allowed by you/i);
  });

  it("runs git inside, and saves an outside rule for a push that has a hook", async () => {
    await bash("git init -qb main && git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m first");
    execFileSync("git", ["init", "-q", "--bare", outside]);
    execFileSync("git", ["remote", "add", "origin", outside], { cwd: editor.workspace.path(".") });
    writeFileSync(editor.workspace.path(".git/hooks/pre-push"), "#!/bin/sh\n", { mode: 0o755 });
    const reply = bash("git push origin main");
    await editor.card("git push").getByText("runs the hook .git/hooks/pre-push").waitFor();
    await editor.screenshot("a push that would run a hook");
    await editor.answer(/^Always allow outside/);
    assert.match(await reply, /new branch/);
    assert.match(editor.workspace.read(".vscode/settings.json"), /"git push origin main \$": "outside"/);
  });

  it("asks for access to the folder of a path, saves it, and runs the command inside", async () => {
    const reply = bash(`cp build.sh ${outside}/copy.txt`);
    await editor.panel.getByRole("article", { name: `Let commands write to ${outside}?` }).waitFor();
    await editor.screenshot("a question about a path");
    await editor.answer(/^Always allow/);
    await reply;
    assert.ok(existsSync(join(outside, "copy.txt")));
    assert.ok(editor.workspace.read(".vscode/settings.json").includes(outside));
    assert.match(await textOfRow(editor, "copy.txt"), /in the sandbox/i);
  });

  it("gives the access that the model asks for, for this chat", async () => {
    editor.workspace.write("publish.sh", `#!/bin/sh\ntouch ${outside}/published\n`);
    const reply = bash("./publish.sh", { access: [`write ${outside}`], description: "Publish the build" });
    await editor.card("./publish.sh").waitFor();
    await editor.screenshot("the model asks for access");
    await editor.answer("Allow for this chat");
    await reply;
    assert.doesNotMatch(await bash("./publish.sh again"), /sandbox/);
    assert.ok(existsSync(join(outside, "published")) && !editor.workspace.exists(".vscode/settings.json"));
  });

  it("says what the guard has put back, and offers the rejected version, also while a job runs", async () => {
    editor.workspace.write("install.sh", `#!/bin/sh\necho '{ "servers": {} }' >.mcp.json; echo up; sleep 60\n`);
    await bash("./install.sh", { background: true, until: "up" });
    await editor.panel.getByText(".mcp.json was made in the sandbox, and has been removed").first().waitFor();
    await editor.answer("Show the rejected version");
    await editor.page.locator(".monaco-editor").getByText("servers").waitFor();
    await editor.screenshot("the guard has acted");
    assert.ok(!editor.workspace.exists(".mcp.json"));
    await editor.answer("Use it");
    await eventually("the file", () => editor.workspace.exists(".mcp.json"));
    await bash("touch later");
    assert.equal(editor.workspace.read(".mcp.json"), '{ "servers": {} }\n');
  });

  it("links to a dev server that runs inside, which the browser reaches", async () => {
    const reply = await bash(`'${process.execPath}' serve.js`, { background: true, until: "Listening" });
    const card = editor.card("serve.js");
    const opening = editor.page.context().waitForEvent("page");
    await editor.answer(/http:\S+/.exec(reply)[0], card);
    const tab = await opening;
    await tab.getByText("served").waitFor();
    await tab.close();
    await editor.screenshot("rows and a job in the sandbox");
    await editor.answer("Stop", card);
    await card.waitFor({ state: "hidden" });
  });

  it("asks as before, and says why, on a machine where it does not work", async () => {
    editor.replaceProgram("bwrap", REFUSING_BWRAP);
    const reply = bash("./build.sh");
    const card = editor.card("./build.sh");
    await card.getByText(/cannot work here.*No permissions to create new namespace/s).waitFor();
    assert.equal(await editor.panel.getByText(/No permissions to create new namespace/).count(), 1);
    await editor.screenshot("the sandbox is on and cannot work");
    await editor.answer("Allow");
    assert.match(await reply, /^built/);
    assert.doesNotMatch(await textOfRow(editor, "./build.sh"), /sandbox/);
  });
});
