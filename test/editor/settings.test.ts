// What the settings need a real editor for. The rest is tested in test/unit/settings.
import assert from "node:assert/strict";
import { awaited, eventually, useEditor } from "./harness";

const SETTINGS = ".vscode/settings.json";

describe("settings in the editor", () => {
  const editor = useEditor({ chat: false, files: { [SETTINGS]: "{}" } });
  const addUserRules = (rules) => editor.editUserSettings("{", `{\n  "bashMcp.rules": {\n${rules}\n  },`);

  it("offers a setup, which runs only after its click", async () => {
    editor.workspace.write(".nvmrc", "22\n");
    await editor.setSettings({ "bashMcp.env": { NVM_DIR: editor.workspace.path("nvm") } });
    editor.workspace.write("nvm/nvm.sh", 'nvm() { export PICKED="node-$(cat .nvmrc)"; }');
    const picked = () => editor.agent.bash('echo "<$PICKED>"');
    assert.match(await picked(), /<>/);
    await editor.screenshot("setup-offer");
    await editor.answer("Use this setup");
    await editor.panel.getByRole("button", { name: "Use this setup" }).waitFor({ state: "hidden" });
    assert.match(await picked(), /<node-22>/);
  });

  it("keeps the user's comments, and another program's new deny, when a rule is saved there", async () => {
    const reply = editor.agent.bash("mktemp -u one.XXX");
    await editor.answer("Rule options");
    await editor.panel.getByRole("radio", { name: "User settings" }).check();
    addUserRules('    // never\n    "uname": "deny",\n    "mkdir": "ask"');
    await editor.answer(/^Always allow/);
    await awaited("the reply", reply);

    assert.match(editor.readUserSettings(), /"mktemp": "allow",\s+\/\/ never\s+"uname": "deny"/);
    assert.match(await editor.agent.bash("mktemp -u two.XXX"), /^two/);
    assert.match(await editor.agent.bash("uname"), /Denied/);
    assert.equal(await editor.page.locator(".tab", { hasText: "settings.json" }).count(), 0);
  });

  it("refuses a waiting command that another program has just denied in the user's settings", async () => {
    editor.workspace.write("original", "");
    const reply = editor.agent.bash("cp original copy");
    await editor.card("cp original").waitFor();
    addUserRules('    "cp": "deny"');
    const before = editor.readUserSettings();
    // The card goes by itself if VS Code notices the change first. A click that still waited could hit a later test's card.
    const allow = editor.card("cp original").getByRole("button", { name: "Allow", exact: true });
    await eventually("the card to go", () =>
      allow.evaluateAll((buttons: HTMLElement[]) => buttons.map((button) => button.click()).length === 0),
    );
    assert.match(await awaited("the reply", reply), /^Denied/);
    assert.deepEqual([editor.workspace.exists("copy"), editor.readUserSettings()], [false, before]);
  });

  it("names a mistyped key of the user's, and asks even about a read until it is mended", async () => {
    editor.editUserSettings("{", '{\n  "bashMCP.unlisted": "deny",');
    await editor.driver.rereadSettings();
    const notice = editor.panel.getByText(/"bashMCP.unlisted" is not a setting \(did you mean "bashMcp.unlisted"/);
    await notice.first().waitFor();
    const reply = editor.agent.bash("echo asked");
    await editor.card("echo asked").waitFor();
    await editor.screenshot("mistyped-key");
    await editor.answer("Allow");
    assert.equal(await awaited("the reply", reply), "asked");

    editor.editUserSettings("bashMCP", "bashMcp");
    await editor.driver.rereadSettings();
    await notice.first().waitFor({ state: "hidden" });
    assert.match(await editor.agent.bash("touch refused"), /^Denied/);
  });

  it("saves no pattern that would not cover the command, and says why", async () => {
    await editor.setSettings({ "bashMcp.rules": { mkdir: "ask" } });
    const reply = editor.agent.bash("mkdir made && ln -s made link");
    await editor.card("ln -s").waitFor();
    await editor.screenshot("under-ask-rule");
    await editor.answer("Deny");
    await reply;

    const mistyped = editor.agent.bash("npm run build");
    const card = editor.card("npm run");
    await editor.answer("Rule options", card);
    await editor.answer("Edit the pattern");
    await card.getByRole("textbox", { name: "Pattern" }).fill("npm run biuld");
    await editor.answer(/^Always allow/, card);
    await card
      .getByRole("alert")
      .filter({ hasText: /would not/ })
      .waitFor();
    await editor.screenshot("mistyped-pattern");
    await editor.answer("Deny", card);
    assert.match(await mistyped, /user denied/);
    assert.equal(editor.workspace.read(SETTINGS), "{}");
  });

  it("asks again for an accepted rule that was removed and came back, with no command between", async () => {
    const allow = '{ "bashMcp.rules": { "make": "allow" } }';
    editor.workspace.write(SETTINGS, allow);
    await editor.answer("Accept");
    await editor.panel.getByText("Accept these").waitFor({ state: "hidden" });
    editor.workspace.write(SETTINGS, '{ "bashMcp.mask": false }');
    await editor.panel.getByText("bashMcp.mask").waitFor();
    editor.workspace.write(SETTINGS, allow);
    await editor.panel.getByText('"make":"allow"').waitFor();
  });

  it("shows a question beside settings that wait, counts both in the badge, and has a way back from Not now", async () => {
    editor.workspace.write(SETTINGS, '{ "bashMcp.rules": { "touch": "allow" } }');
    const settings = editor.panel.getByRole("article", { name: /Accept these/ });
    await settings.getByText('"touch":"allow"').waitFor();
    const badge = editor.page.locator(".activitybar .action-item", { has: editor.page.getByLabel(/^Bash MCP/) });
    const seeBadge = (count) => badge.locator(".badge-content").getByText(String(count), { exact: true }).waitFor();
    await seeBadge(1);
    const reply = editor.agent.bash("touch waited");
    await seeBadge(2);
    await editor.panel.getByRole("article", { name: "Run this command?" }).waitFor();
    await editor.panel.getByRole("button", { name: "Allow", exact: true }).waitFor();
    for (const name of ["Allow", "Accept"]) {
      const { y, height } = await editor.panel.getByRole("button", { name, exact: true }).boundingBox();
      assert.ok(y > 0 && y + height < editor.page.viewportSize().height, `${name} is at ${y}`);
    }
    await editor.screenshot("settings-and-question");

    await editor.answer("Not now");
    await settings.waitFor({ state: "hidden" });
    await seeBadge(2);
    await editor.screenshot("settings-postponed");
    assert.ok(!editor.workspace.exists("waited"));
    await editor.answer("Review settings");
    await editor.answer("Accept");
    await awaited("the accepted rule to answer the question", reply);
    assert.ok(editor.workspace.exists("waited"));
    await badge.locator(".badge").waitFor({ state: "hidden" });
  });

  for (const [form, text, line] of [
    ["flat", '{\n  "a": 1,\n  "bashMcp.rules": { "x": "deny" }\n}\n', 3],
    ["nested", '{\n  "a": 1,\n  "bashMcp": {\n    "rules": { "y": "deny" }\n  }\n}\n', 4],
    ["missing", '{\n  "b": 2\n}\n', 1],
  ]) {
    it(`leaves the file unchanged when Edit Rules opens ${form} rules`, async () => {
      editor.workspace.write(SETTINGS, text);
      await editor.command("bashMcp.editRules");
      await editor.page.locator(".statusbar", { hasText: `Ln ${line}, Col` }).waitFor();
      if (form === "missing") await editor.toast("no Bash MCP rules yet").waitFor();
      await editor.screenshot(`edit-${form}-rules`);
      assert.equal(await editor.page.locator(".tab.dirty").count(), 0);
      assert.equal(editor.workspace.read(SETTINGS), text);
    });
  }
});
