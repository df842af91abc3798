// "Connect Another Agent", and an agent that uses the window. `npm run clients` does the same with real agents.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { launcherPath } from "../../src/extension/connect/launcher";
import { eventually, useEditor } from "./harness";

describe("another agent", () => {
  const editor = useEditor({ chat: false, settings: { "bashMcp.rules": { uname: "deny", mkdir: "allow" } } });
  const launcher = () => launcherPath(editor.storage);
  const choices = () => editor.page.locator(".quick-input-widget .monaco-list-row");

  it("is shown its steps, and gets a launcher that needs no Node on PATH", async () => {
    await editor.palette("Bash MCP: Connect Another Agent");
    const rows = choices();
    await rows.getByText("Claude Desktop").waitFor();
    assert.deepEqual(await rows.allInnerTexts(), ["Claude Code", "Codex", "Gemini CLI", "Cursor", "Claude Desktop"]);
    assert.ok(!existsSync(launcher()));
    await rows.getByText("Codex").click();
    await editor.seeInEditor(/bin\/bash-mcp/);
    await editor.seeInEditor(/codex\sfeatures\sdisable\sshell_tool/);
    await editor.screenshot("connect");

    assert.deepEqual(readdirSync(editor.workspace.root, { recursive: true }), [".vscode"]);
    assert.ok(!existsSync(join(editor.home, ".codex")));
    const { stdout } = spawnSync(launcher(), ["--version"], { env: { PATH: "/nowhere" }, encoding: "utf8" });
    assert.ok(stdout.includes(version), stdout);
  });

  it("keeps only the user's deny while the window is closed, and goes on in the next, which renews the launcher", async () => {
    await Promise.all([editor.command("bashMcp.connectAgent"), choices().getByText("Codex").click()]);
    const current = readFileSync(launcher(), "utf8");
    writeFileSync(launcher(), current.replaceAll(version, "0.0.1"));
    await editor.agent.bash("mkdir a");
    assert.ok(editor.workspace.exists("a"));

    await editor.closeWindow();
    assert.match(await editor.agent.bash("uname"), /^Denied, and no part[^]*No VS Code window/);
    assert.match(await editor.agent.bash("mkdir c"), /needs the user's approval/);

    await editor.reload();
    await eventually("the launcher to be written again", () => readFileSync(launcher(), "utf8") === current);
    await editor.showPanel();
    assert.match(await editor.approve({ command: "touch b" }), /added b/);
  });
});
