import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { awaited, eventually, isRunning, useEditor } from "./harness";

const SETTINGS = { "bashMcp.rules": { sleep: "allow", "> *.pid": "allow" } };
const sleeper = (name) => `sleep 600 & echo $! >${name}.pid; echo up; sleep 600`;

const pidOf = (editor, name) => eventually(`${name}.pid`, () => Number(editor.workspace.read(`${name}.pid`)));
const gone = (pid) => eventually(`process ${pid} to end`, () => !isRunning(pid));

describe("faults, in the Local harness", () => {
  const editor = useEditor({ settings: SETTINGS });
  // VS Code ends the turn when a server dies, and tells the model nothing.
  const turnEnds = () => eventually("the turn to end", async () => !(await editor.chat.isBusy()));
  const works = async () => assert.equal(await editor.chat.call("bash", { command: "echo fine" }), "fine");

  it("the server is killed while a question waits", async () => {
    await editor.chat.start("bash", { command: "touch never" });
    await editor.card("touch never").waitFor();
    process.kill(editor.serverPids()[0], "SIGKILL");
    await turnEnds();
    await editor.panel.getByText("What waited for approval did not run").waitFor();
    await works();
    assert.deepEqual([await editor.card("touch never").count(), editor.workspace.exists("never")], [0, false]);
  });

  it("the server is killed while a command runs", async () => {
    await editor.chat.start("bash", { command: sleeper("a") });
    const pid = await pidOf(editor, "a");
    process.kill(editor.serverPids()[0], "SIGKILL");
    await Promise.all([turnEnds(), gone(pid)]);
    await (await editor.openRow("a.pid")).getByText("own server ended").waitFor();
    await works();
  });

  it("the temporary folder is emptied", async () => {
    await works();
    const scratch = dirname(editor.profile);
    for (const name of readdirSync(scratch))
      if (name.startsWith("bash-mcp-")) rmSync(join(scratch, name), { recursive: true });
    await works();
    const [server] = editor.serverPids();
    process.kill(server, "SIGKILL");
    await gone(server);
    assert.match(await editor.approve({ command: "touch after" }), /added after/);
  });

  it("the window reloads while a question waits and a job runs, and a chat's rule stays with that chat", async () => {
    const { reply } = await editor.chat.start("bash", { command: "mkdir d" });
    await editor.answer("Rule options");
    await editor.answer("Edit the pattern");
    await editor.panel.getByRole("textbox", { name: "Pattern" }).fill("mkdir");
    await editor.panel.getByRole("radio", { name: "This chat only" }).check();
    await editor.answer(/^Always allow/);
    await awaited("the reply", reply);
    const chatWithRule = await editor.chat.title();
    await turnEnds();
    await editor.chat.newChat();
    await editor.untilChatIsStored(chatWithRule);
    await editor.chat.call("bash", { command: sleeper("b"), background: true, until: "up" });
    const pid = await pidOf(editor, "b");
    await editor.chat.start("bash", { command: "touch reloaded" });
    await editor.card("touch reloaded").waitFor();

    await editor.reload();
    await gone(pid);
    await editor.showPanel();
    await (
      await editor.openRow("b.pid")
    )
      .getByText(/Stopped/)
      .first()
      .waitFor();
    await (await editor.openRow("touch reloaded")).getByText("Withdrawn").first().waitFor();
    await editor.screenshot("withdrawn by a reload");
    await editor.chat.reopen(chatWithRule);
    assert.match(await editor.chat.call("bash", { command: "mkdir kept; echo made" }), /^made/);
    await editor.chat.newChat();
    assert.match(await editor.approve({ command: "mkdir f" }, "Deny"), /denied/);
    assert.ok(!editor.workspace.exists("reloaded"));
  });

  it("the extension host is killed while a question waits and a job runs", async () => {
    await editor.chat.call("bash", { command: sleeper("c"), background: true, until: "up" });
    await editor.chat.start("bash", { command: "touch never" });
    await editor.card("touch never").waitFor();
    const doomed = [await pidOf(editor, "c"), ...editor.serverPids()];
    process.kill(await editor.extensionHostPid(), "SIGKILL");
    await Promise.all(doomed.map(gone));
    await editor.reload();
    await editor.showPanel();
    await (await editor.openRow("c.pid")).getByText("End not known").first().waitFor();
    assert.ok(!editor.workspace.exists("never"));
  });
});

describe("the Copilot harness, whose servers outlive the window", () => {
  const editor = useEditor({ copilot: true, files: { "notes.txt": "" }, settings: SETTINGS });
  const openTwoChats = async () => [await editor.openCopilotChat(), await editor.openCopilotChat()];

  it("brings the questions of two servers to the panel at once, and keeps their answers apart", async () => {
    const [one, two] = await openTwoChats();
    const first = await one.start("bash", { command: "touch one" });
    const second = await two.start("bash", { command: "touch two" });
    await editor.page.locator(".statusbar").getByText("2 waiting").waitFor();
    assert.equal(editor.serverPids().length, 2);
    await editor.answer("Allow", editor.card("touch two"));
    assert.match(await awaited("the second reply", second.reply), /added two/);
    await editor.answer("Deny", editor.card("touch one"));
    assert.match(await awaited("the first reply", first.reply), /user denied/);
    assert.ok(!editor.workspace.exists("one"));
  });

  it("shows a job again after a reload, and can stop it", async () => {
    const chat = await editor.openCopilotChat();
    await chat.call("bash", { command: sleeper("a"), background: true, until: "up" });
    await editor.reload();
    await editor.showPanel();
    await editor.answer("Stop", editor.card("a.pid"));
    await gone(await pidOf(editor, "a"));
  });

  it("finishes only the running command when the extension host is killed, and runs no other until a window opens", async () => {
    const [one, two] = await openTwoChats();
    const running = await one.start("bash", { command: "until [ -e go ]; do sleep 0.05; done; echo finished" });
    await editor.card("until").waitFor();
    const waiting = await two.start("bash", { command: "touch never" });
    await editor.card("touch never").waitFor();
    process.kill(await editor.extensionHostPid(), "SIGKILL");
    assert.match(await awaited("the refusal", waiting.reply), /window closed before the user answered/);
    editor.workspace.write("go", "");
    assert.match(await awaited("the end", running.reply), /^finished/);
    assert.ok(!editor.workspace.exists("never"));

    await editor.closeWindow();
    assert.match(await two.call("bash", { command: "ls" }), /no VS Code window/);
    await editor.reload();
    await editor.showPanel();
    assert.match(await two.call("bash", { command: "ls" }), /notes\.txt/);
  });
});
