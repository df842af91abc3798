import assert from "node:assert/strict";
import { awaited, useEditor } from "./harness";

const MARKUP = "<b>x</b> [a](command:b)\u202e";
const SETTINGS = ".vscode/settings.json";

describe("agents outside the editor", () => {
  const editor = useEditor({ chat: false });
  let codex;
  beforeEach(() => void (codex = editor.connectAgent("codex")));

  it("are named on cards and rows, as text, and can each be picked for a review", async () => {
    const stranger = editor.connectAgent(MARKUP);
    const shown = "<b>x</b> [a](command:b)U+202E";
    const replies = [codex.bash("touch one"), stranger.bash("touch two; sleep 600", { background: true })];
    await editor.card("touch one").getByText("codex").waitFor();
    await editor.card("touch two").getByText(shown).waitFor();
    await editor.screenshot("two agents ask");
    for (const command of ["touch one", "touch two"]) await editor.answer("Allow", editor.card(command));
    await awaited("the replies", Promise.all(replies));
    await editor.card("sleep 600").getByText(shown).waitFor();
    await editor.answer("Stop");
    await (await editor.openRow("touch one")).getByText("codex").waitFor();
    await (await editor.openRow("touch two")).getByText(shown).waitFor();
    await editor.screenshot("two agents' rows");
    assert.equal(await editor.panel.locator("b, a").count(), 0);

    await editor.palette("Bash MCP: Review Changes");
    await editor.page.locator(".quick-input-list .monaco-list-row", { hasText: "codex" }).click();
    await editor.page.locator(".multiDiffEntry", { hasText: "one" }).first().waitFor();
  });

  it("both go on after Always allow on one of two like cards", async () => {
    editor.workspace.write("one", "");
    const replies = [codex.bash("cp one a"), editor.agent.bash("cp one b")];
    await editor.card("cp one b").waitFor();
    await editor.answer(/^Always allow/, editor.card("cp one a"));
    await awaited("the replies", Promise.all(replies));
    assert.ok(editor.workspace.exists("a") && editor.workspace.exists("b"));
  });

  it("are refused by a deny that is added while the card waits", async () => {
    const reply = codex.bash("mkdir late");
    await editor.card("mkdir late").waitFor();
    editor.workspace.write(SETTINGS, '{ "bashMcp.rules": { "mkdir": "deny" } }');
    assert.match(await awaited("the refusal", reply), /^Denied/);
    await (await editor.openRow("mkdir late")).getByText("Denied by rule").waitFor();
    assert.deepEqual([await editor.card("mkdir late").count(), editor.workspace.exists("late")], [0, false]);
  });
});
