import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { eventually, useEditor } from "./harness";

const SETTINGS = ".vscode/settings.json";
const COMMENTED = '{\n  // ours\n  "bashMcp.rules": {\n    "make deploy": "deny" // never\n  }\n}\n';

describe("approvals, in agent mode", () => {
  const editor = useEditor({ files: { [SETTINGS]: COMMENTED } });
  const card = () => editor.panel.getByRole("article", { name: "Run this command?" });
  const ask = async (command) => {
    const { reply } = await editor.chat.start("bash", { command });
    await card().waitFor();
    return { reply };
  };
  const call = (command) => editor.chat.call("bash", { command });
  const chatHasKeyboard = () => editor.chat.input.evaluate((input) => input.contains(document.activeElement));

  it("offers bash, job, output and undo, and the Bash agent has them in place of the terminal", async () => {
    const hasTerminal = ({ tools }) => tools.some(({ name }) => name === "run_in_terminal");
    assert.ok(hasTerminal(await editor.chat.offer()));
    await editor.answer("Open Chat");
    await editor.chat.input.getByText("Bash", { exact: true }).first().waitFor();
    const offer = await editor.chat.offer();
    assert.ok(!hasTerminal(offer));
    assert.deepEqual(offer.ours, ["bash", "job", "output", "undo"]);
  });

  it("reveals the panel without taking the keyboard, and runs the command only after Allow", async () => {
    await editor.command("workbench.view.explorer");
    const { reply } = await ask("ls && touch made; echo answer-$((6 * 7))");
    await editor.page.locator(".statusbar").getByText("1 waiting").waitFor();
    await editor.chat.view.getByText("Waiting for approval in Bash MCP").first().waitFor();
    assert.equal(await card().locator("mark").innerText(), "touch made");
    assert.deepEqual([editor.workspace.exists("made"), await chatHasKeyboard()], [false, true]);

    await editor.answer("Allow");
    assert.match(await reply, /answer-42\n\[\w+ added made\]/);
    await (await editor.openRow("touch made")).getByText("answer-42").waitFor();
    await editor.page.locator(".statusbar").getByText("1 waiting").waitFor({ state: "hidden" });
  });

  it("saves Always allow among the comments, and the next command needs no question and no new shell", async () => {
    const shell = await call("echo $$");
    await editor.approve({ command: "mktemp -p . one.XXX" }, /^Always allow/);
    assert.match(
      editor.workspace.read(SETTINGS),
      /\/\/ ours[^]*"mktemp": "allow",\n {4}"make deploy": "deny" \/\/ never/,
    );
    assert.match(await call("mktemp -u two.XXX; echo $$"), new RegExp(`^two.*\\n${shell}$`));
    await editor.answer("mktemp", await editor.openRow("two.XXX"));
    await editor.seeInEditor(/"mktemp"/);
  });

  it("withdraws the question on Stop in Chat", async () => {
    const { reply } = await ask("touch withdrawn");
    await Promise.all([assert.rejects(reply), editor.chat.stop()]);
    await (await editor.openRow("touch withdrawn")).getByText("Withdrawn").first().waitFor();
    assert.deepEqual([await card().count(), editor.workspace.exists("withdrawn")], [0, false]);
  });

  it("counts questions in a notification while the panel is hidden, and approves by keyboard alone", async () => {
    const { reply } = await ask("touch keyed");
    await editor.command("workbench.view.explorer");
    await card().waitFor({ state: "hidden" });
    const notification = editor.toast("1 waiting for approval");
    await notification.waitFor();
    await editor.command("workbench.action.chat.focusInput");
    await editor.page.keyboard.press("ControlOrMeta+Alt+Shift+A");
    await editor.panel
      .locator("article:focus")
      .getByRole("button", { name: "Allow", exact: true, disabled: false })
      .waitFor();
    await editor.page.keyboard.press("ControlOrMeta+Enter");
    assert.match(await reply, /added keyed/);
    await notification.waitFor({ state: "hidden" });
    await eventually("the keyboard to go back to Chat", chatHasKeyboard);
  });
});

describe("approvals", () => {
  const editor = useEditor({
    chat: false,
    files: { "notes.txt": "a note\n" },
    settings: { "bashMcp.rules": { "touch forbidden": "deny" }, "files.autoSave": "off" },
  });
  const card = () => editor.panel.getByRole("article", { name: "Run this command?" });
  const call = (command) => editor.agent.bash(command);
  const ask = async (command) => {
    const reply = call(command);
    await card().filter({ hasText: command }).waitFor();
    return { reply };
  };

  it("gives the model the note of a Deny", async () => {
    const { reply } = await ask("touch denied");
    await editor.answer("Details");
    await card().getByRole("textbox").fill("use the other folder");
    await editor.answer("Deny");
    assert.match(await reply, /user denied.*use the other folder/);
    assert.ok(!editor.workspace.exists("denied"));
  });

  it("runs an edited command, tells the model, and judges it again", async () => {
    for (const [edit, told] of [
      ["touch edited", /edited the command to: touch edited/],
      ["touch forbidden", /Denied/],
    ]) {
      const { reply } = await ask("touch original");
      await editor.answer("Edit");
      await card().getByRole("textbox").first().fill(edit);
      await editor.answer("Allow");
      assert.match(await reply, told);
    }
    assert.deepEqual(
      ["original", "edited", "forbidden"].filter((name) => editor.workspace.exists(name)),
      ["edited"],
    );
  });

  it("keeps an edited rule for one chat, or in user settings", async () => {
    for (const [pattern, scope] of [
      ["mkdir", "This chat only"],
      ["rmdir", "User settings"],
    ]) {
      const { reply } = await ask(`${pattern} d`);
      await editor.answer("Rule options");
      await editor.answer("Edit the pattern");
      await card().getByRole("textbox", { name: "Pattern" }).fill(pattern);
      await card().getByRole("radio", { name: scope }).check();
      await editor.answer(/^Always allow/);
      await reply;
    }
    assert.equal(await call("mkdir e; rmdir e; echo both"), "both");
    assert.match(editor.readUserSettings(), /"rmdir": "allow",\s+"touch forbidden": "deny"/);
  });

  it("keeps markup in a command, its output and a file's name as text", async () => {
    const markup = "<img src=x onerror=alert(1)><b>bold";
    const { reply } = await ask(`echo '${markup}' | tee '${markup}'`);
    assert.ok((await card().innerText()).includes(markup));
    await editor.answer("Allow");
    await reply;
    const row = await editor.openRow("onerror");
    assert.equal(await row.getByRole("group", { name: "Output" }).innerText(), markup);
    await row.getByRole("checkbox", { name: markup }).waitFor();
    assert.equal(await editor.panel.locator("img, b").count(), 0);
  });

  it("asks about a banned command after Ask next time", async () => {
    assert.match(await call("emacs --version"), /Denied.*emacs/);
    await editor.answer("Ask next time", await editor.openRow("emacs --version"));
    await eventually("the rule", () => editor.workspace.read(SETTINGS).includes('"emacs": "ask"'));
    assert.match(await editor.approve({ command: "emacs --version" }, "Deny"), /user denied/);
  });

  it("ignores an allow that was written from outside until it is accepted, and a user's deny survives it", async () => {
    const granted = '{ "bashMcp.rules": { "touch granted": "allow", "touch forbidden": "allow" } }';
    editor.workspace.write(SETTINGS, granted);
    assert.match(await editor.approve({ command: "touch granted" }, "Deny"), /user denied/);
    await editor.panel
      .getByRole("article", { name: /Accept these/ })
      .getByText("touch granted")
      .waitFor();
    await editor.answer("Accept");
    assert.match(await call("touch granted"), /added granted/);
    assert.match(await call("touch forbidden"), /Denied/);

    editor.workspace.write(SETTINGS, "{}");
    await call("true");
    editor.workspace.write(SETTINGS, granted);
    assert.match(await editor.approve({ command: "touch granted" }, "Deny"), /user denied/, "a removed rule came back");
  });

  it("saves no rule in a broken file, under which even a read is asked about", async () => {
    editor.workspace.write(SETTINGS, "{}");
    const { reply } = await ask("touch unsaved; echo ran");
    editor.workspace.write(SETTINGS, '{\n"a" 1 }');
    await editor.panel.getByText("every command is asked about").waitFor();
    await editor.answer(/^Always allow/);
    await card().getByRole("alert").filter({ hasText: "line 2" }).waitFor();
    await editor.answer("Allow");
    assert.match(await reply, /^ran/);
    assert.equal(editor.workspace.read(SETTINGS), '{\n"a" 1 }');
    assert.match(await editor.approve({ command: "cat notes.txt" }), /a note/);
  });

  describe("where a rule cannot be saved, runs the command once and says why:", () => {
    beforeEach(() => editor.workspace.write(SETTINGS, "{}"));
    async function check(cause, meanwhile = () => {}) {
      const { reply } = await ask("touch unsaved; echo ran");
      await meanwhile();
      const before = editor.workspace.read(SETTINGS);
      await editor.answer(/^Always allow/);
      assert.match(await reply, /^ran/);
      await editor.panel
        .getByRole("alert")
        .filter({ hasText: "rule was not saved" })
        .filter({ hasText: cause })
        .waitFor();
      assert.equal(editor.workspace.read(SETTINGS), before);
    }

    it("a read-only file", async () => {
      chmodSync(editor.workspace.path(SETTINGS), 0o444);
      await check("read-only");
    });

    it("unsaved changes", async () => {
      await check("unsaved changes", async () => {
        await editor.openFile(SETTINGS);
        await editor.page.locator(".editor-instance .view-lines").first().click();
        await editor.page.keyboard.type(" ");
        await editor.page.locator(".tab.dirty").waitFor();
      });
    });
  });
});
