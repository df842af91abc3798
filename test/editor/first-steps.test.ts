import assert from "node:assert/strict";
import { eventually, REFUSING_BWRAP, useEditor } from "./harness";

const STEPS = ["Try it", "Turn on the sandbox", "Open Chat", "Stop Chat asking twice", "Edit rules"];

const walkthroughStep = (editor, name) => editor.page.locator(".getting-started-step", { hasText: name }).first();

function untilDone({ panel }, ...names) {
  const done = panel.locator(".steps li", { has: panel.getByRole("img", { name: "Done" }) }).locator("button");
  return eventually(`only ${names} to be ticked`, async () => String(await done.allInnerTexts()) === String(names));
}

async function turnOnSandboxInWalkthrough(editor) {
  await editor.command("workbench.action.openWalkthrough", {
    category: "bash-mcp.vscode-bash-mcp#start",
    step: "sandbox",
  });
  const step = walkthroughStep(editor, "Turn on the sandbox");
  await step.getByRole("button", { name: "Turn on the sandbox" }).last().click();
}

async function tryIt(editor, command?: string) {
  await editor.palette("Bash MCP: Try It");
  const input = editor.page.locator(".quick-input-widget", { hasText: "as an agent would" }).locator("input");
  if (command) await input.fill(command);
  await input.press("Enter");
  await editor.dialog.getByRole("button", { name: "Yes" }).click();
}

describe("the first steps, with no model", () => {
  const editor = useEditor({ chat: false });

  it("finds the same steps in the empty panel and in the walkthrough", async () => {
    assert.deepEqual(await editor.panel.locator(".steps li > .stack > button").allInnerTexts(), STEPS);
    await editor.command("workbench.action.openWalkthrough", "bash-mcp.vscode-bash-mcp#start");
    await walkthroughStep(editor, "Edit rules").waitFor();
    assert.deepEqual(await editor.page.locator(".getting-started-step .step-title").allInnerTexts(), STEPS);
    await editor.screenshot("welcome and walkthrough");
  });

  it("Try It sends a command in the user's environment", async () => {
    await editor.setSettings({
      "bashMcp.unlisted": "allow",
      "bashMcp.env": { FROM_ENV: "e" },
      "terminal.integrated.env.linux": { FROM_TERMINAL: "t" },
      "terminal.integrated.env.osx": { FROM_TERMINAL: "t" },
    });
    await tryIt(editor, "echo $FROM_ENV$FROM_TERMINAL-$((1 + 1)) | tee tried");
    await (await editor.openRow("tee tried")).getByText("et-2").waitFor();
  });

  it("Try It has the .venv as soon as its setup is used", async () => {
    editor.workspace.write(".venv/bin/activate", "export VIRTUAL_ENV=$PWD/.venv");
    await editor.setSettings({ "bashMcp.unlisted": "allow" });
    const saved = (name) => eventually(name, () => editor.workspace.exists(name) && editor.workspace.read(name));
    await tryIt(editor, 'KEPT=kept; echo "<$VIRTUAL_ENV>" >before');
    assert.equal(await saved("before"), "<>\n");
    await editor.answer("Use this setup");
    await editor.panel.getByRole("button", { name: "Use this setup" }).waitFor({ state: "hidden" });
    await tryIt(editor, 'echo "$KEPT $VIRTUAL_ENV" >after');
    assert.match(await saved("after"), /^kept .*\.venv\n$/);
  });

  describe("where the sandbox cannot work", () => {
    let restoreBwrap;
    beforeEach(() => void (restoreBwrap = editor.replaceProgram("bwrap", REFUSING_BWRAP)));
    // The window shows the problem until an attempt works.
    afterEach(() => (restoreBwrap(), editor.command("bashMcp.turnOnSandbox")));

    it("the empty panel says why, and Check Set-up has the whole report", async () => {
      await editor.answer("Turn on the sandbox");
      const problem = await editor.panel.getByRole("alert").filter({ hasText: "cannot work here" }).innerText();
      assert.match(problem, /No permissions to create new namespace.*AppArmor/s);
      assert.doesNotMatch(problem, /Git|FAIL/);
      await editor.answer("Check Set-up");
      await editor.seeInEditor(/ok\s+Shell.*FAIL\s+Sandbox/s);
      await editor.screenshot("sandbox cannot work, in the empty panel");
    });

    it("the walkthrough says why, and changes no setting", async () => {
      await turnOnSandboxInWalkthrough(editor);
      await editor.dialog.getByText(/No permissions to create new namespace/).waitFor();
      await editor.screenshot("sandbox cannot work, in the walkthrough");
      await editor.dialog.getByRole("button", { name: "Cancel" }).click();
      assert.doesNotMatch(editor.readUserSettings(), /unlisted/);
    });

    it("a question says why, and goes on waiting", async () => {
      await tryIt(editor, "touch waits");
      await editor.answer("Turn on the sandbox and run");
      await editor
        .card("touch waits")
        .getByText(/No permissions to create new namespace/)
        .waitFor();
      await editor.screenshot("sandbox cannot work, on a question");
      await editor.answer("Deny");
      await editor.openRow("touch waits");
      assert.deepEqual(
        [editor.workspace.exists("waits"), editor.readUserSettings().includes("unlisted")],
        [false, false],
      );
    });
  });
});

describe("a new user, with no model", () => {
  const editor = useEditor({ chat: false, newUser: true });

  it("Try It works as the first act, its row starts open, Undo takes its file back, and the other steps stay", async () => {
    await tryIt(editor);
    await editor.card("hello.txt").getByRole("button", { name: "Turn on the sandbox and run" }).waitFor();
    await editor.screenshot("try it asks");
    await editor.answer("Allow");
    const output = await editor.panel.getByRole("group", { name: "Output" }).innerText();
    assert.equal(output, editor.workspace.read("hello.txt").trim());
    await editor.panel.getByRole("checkbox", { name: "hello.txt" }).waitFor();
    await editor.screenshot("try it ran");
    await untilDone(editor, "Try it");
    assert.deepEqual(await editor.panel.locator(".steps li > .stack > button").allInnerTexts(), STEPS);
    await editor.answer("Undo");
    await eventually("the file to go", () => !editor.workspace.exists("hello.txt"));

    await editor.answer("Stop Chat asking twice");
    const dialog = editor.dialog.filter({ hasText: "Always Allow Tools from Bash MCP" });
    await dialog.getByRole("button", { name: "Open Tool Approvals" }).click();
    await editor.page.locator(".quick-input-widget").getByText("Bash MCP").first().waitFor();
    await editor.page.keyboard.press("Escape");
    await untilDone(editor, "Try it", "Stop Chat asking twice");
    await editor.answer("Hide the first steps");
    await editor.panel.locator(".steps").waitFor({ state: "hidden" });
  });

  it("Stop Chat asking twice opens the tool approvals before any command has run", async () => {
    await editor.showPanel();
    await editor.answer("Stop Chat asking twice");
    await editor.dialog.getByRole("button", { name: "Open Tool Approvals" }).click();
    await editor.page.locator(".quick-input-widget").getByText("Bash MCP").first().waitFor();
    await editor.screenshot("tool approvals");
    await editor.page.keyboard.press("Escape");
  });

  it("is not told that the sandbox is on in a folder where it cannot work", async () => {
    await editor.setSettings({ "bashMcp.unlisted": "sandbox", "bashMcp.cwd": editor.home });
    await editor.showPanel();
    await editor.panel.getByText(/The sandbox cannot work here.*holds the home folder/).waitFor();
    assert.equal(await editor.panel.getByText("The sandbox is on").count(), 0);
    await editor.screenshot("the home folder");
  });

  it("is shown the error of the walkthrough's sandbox step until it works, and Try It then runs unasked", async () => {
    editor.workspace.write(".vscode/settings.json", '{ "bashMcp.unlisted": "deny" }');
    await turnOnSandboxInWalkthrough(editor);
    const error = editor.panel.getByRole("alert").filter({ hasText: 'sets bashMcp.unlisted to "deny"' });
    await error.waitFor();
    editor.workspace.write(".vscode/settings.json", "{}");
    await turnOnSandboxInWalkthrough(editor);
    await editor.toast("The sandbox is on").waitFor();
    assert.equal(await error.count(), 0);

    assert.match(editor.readUserSettings(), /"bashMcp.unlisted": "sandbox"/);
    // A window's first change to the user's settings opens their file, to learn where it is.
    assert.equal(await editor.page.locator(".tab", { hasText: "settings.json" }).count(), 0);
    await walkthroughStep(editor, "Turn on the sandbox").locator(".complete").waitFor();
    await tryIt(editor, "touch unasked");
    await (await editor.openRow("touch unasked")).getByText("in the sandbox").waitFor();
    assert.equal(await editor.panel.getByRole("list", { name: "Warnings" }).count(), 0);
    assert.ok(editor.workspace.exists("unasked"));
    await editor.screenshot("sandbox turned on in the walkthrough");
  });
});
