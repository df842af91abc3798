// Editors that are built on VS Code and have an agent of their own. None of them can be run here, so another extension
// changes the API that Bash MCP is given, to be as their documents and their users' reports describe it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { toolCall } from "../server/scratch";
import { awaited, eventually, useEditor } from "./harness";

/** `changes` is code for the parts of the API to replace. It can use `vscode`, and the list `added`. */
const otherEditor = (changes) => ({
  chat: false,
  newUser: true,
  extensions: {
    "test.other-editor-1.0.0/package.json": JSON.stringify({
      ...{ publisher: "test", name: "other-editor", version: "1.0.0", engines: { vscode: "^1.105.0" } },
      ...{ main: "extension.js", activationEvents: ["*"] },
    }),
    "test.other-editor-1.0.0/extension.js": `
      const Module = require("node:module");
      let added = [];
      require("vscode").commands.registerCommand("test.addedServers", () => added);
      const original = Module.prototype.require;
      Module.prototype.require = function (name) {
        const vscode = original.call(this, name);
        return name === "vscode" && this.filename.includes("/bash-mcp.") ? { ...vscode, ...(${changes}) } : vscode;
      };`,
  },
});

const choices = (editor) => editor.page.locator(".quick-input-widget .monaco-list-row");

/** Starts a server as an agent would, and allows its one command in the panel. Returns the reply. */
async function runThrough(editor, { command, args, env }, line) {
  const server = spawn(command, args, { cwd: "/", env: { HOME: editor.home, PATH: process.env.PATH, ...env } });
  try {
    const reply = once(createInterface(server.stdout), "line");
    server.stdin.write(toolCall(1, "bash", { command: line }));
    await editor.answer("Allow", editor.card(line));
    return (await awaited("the reply", reply))[0];
  } finally {
    server.stdin.end();
  }
}

describe("an editor with no API for MCP servers", () => {
  const editor = useEditor(
    otherEditor(`{ lm: undefined, McpStdioServerDefinition: undefined, env: { appName: "Kiro" } }`),
  );

  it("leads to an entry that works, has no steps about Chat, and can Try It", async () => {
    const offer = editor.toast("Kiro may not give Bash MCP to its agent");
    await offer.waitFor();
    await editor.showPanel();
    await editor.command("workbench.action.openWalkthrough", "bash-mcp.vscode-bash-mcp#start");
    const steps = ["Try it", "Turn on the sandbox", "Connect your agent", "Edit rules"];
    const titles = editor.page.locator(".getting-started-step .step-title");
    await titles.getByText("Connect your agent").waitFor();
    assert.deepEqual(await titles.allInnerTexts(), steps);
    assert.deepEqual(await editor.panel.locator(".steps li > .stack > button").allInnerTexts(), steps);
    await editor.screenshot("an editor with no Chat");

    await offer.getByRole("button", { name: "Connect Your Agent" }).click();
    await choices(editor).first().getByText("Kiro").click();
    await editor.seeInEditor(/Connect\sKiro/);
    await editor.screenshot("connecting that editor's agent");
    await editor.command("editor.action.selectAll");
    await editor.command("editor.action.clipboardCopyAction");
    const page = await editor.page.evaluate(() => navigator.clipboard.readText());
    const entry = JSON.parse(page.split("```")[1]).mcpServers["bash-mcp"];
    assert.match(await runThrough(editor, entry, "touch made"), /added made/);

    await editor.palette("Bash MCP: Try It");
    await editor.page.locator(".quick-input-widget", { hasText: "as an agent would" }).locator("input").press("Enter");
    await editor.answer("Allow", editor.card("hello.txt"));
    await (await editor.openRow("hello.txt")).getByRole("checkbox", { name: "hello.txt" }).waitFor();
    await eventually("the servers to end", () => editor.serverPids().length === 0);
    assert.equal(await editor.panel.getByText("did not work").count(), 0);
  });
});

describe("an editor whose API for MCP servers does nothing", () => {
  const editor = useEditor(otherEditor("{ lm: { registerMcpServerDefinitionProvider: () => ({ dispose() {} }) } }"));

  it("is noticed, and Open Chat leads to connecting an agent", async () => {
    await editor.toast("may not give Bash MCP to its agent").waitFor();
    await editor.showPanel();
    await editor.panel.getByRole("button", { name: "Connect your agent" }).waitFor();
    await editor.palette("Bash MCP: Open Chat");
    await choices(editor).getByText("Claude Code").waitFor();
  });
});

describe("Cursor", () => {
  const editor = useEditor(
    otherEditor(`{
      env: { appName: "Cursor" },
      cursor: { mcp: {
        registerServer: (server) => void added.push(server),
        unregisterServer: (name) => void (added = added.filter((server) => server.name !== name)),
      } },
    }`),
  );
  const added = (count) =>
    eventually(`${count} servers`, async () => {
      const servers = await editor.command("test.addedServers");
      return servers.length === count && servers;
    });

  it("is given a server that works, and each script for as long as it is listed", async () => {
    const [{ name, server }] = await added(1);
    assert.match(name, /^bash-mcp-\w{4}$/);
    await editor.toast("among Cursor's MCP servers").getByRole("button", { name: "Connect Your Agent" }).click();
    await choices(editor).first().getByText("Cursor").click();
    await editor.seeInEditor(/1\.\sTurn\soff\sits\sown\sshell/);
    await editor.screenshot("connecting Cursor");
    assert.match(await runThrough(editor, server, "touch made"), /added made/);

    editor.workspace.write("notes.sh", "#!/bin/sh\n");
    await editor.setSettings({ "bashMcp.scripts": [{ path: "notes.sh" }] });
    const [, script] = await added(2);
    assert.deepEqual(
      [script.name.split("-")[0], script.server.args.at(-1)],
      ["notes", editor.workspace.path("notes.sh")],
    );
    await editor.setSettings({ "bashMcp.scripts": undefined });
    assert.equal((await added(1))[0].name, name);
  });
});
