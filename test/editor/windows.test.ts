import assert from "node:assert/strict";
import { useEditor } from "./harness";

/** Has the part of the Python extension's API that Bash MCP uses, and a command that selects an environment. */
const PYTHON_STAND_IN = {
  "ms-python.python-1.0.0/package.json": JSON.stringify({
    ...{ publisher: "ms-python", name: "python", version: "1.0.0", engines: { vscode: "^1.106.0" } },
    ...{ main: "extension.js", activationEvents: ["onCommand:python.select"] },
  }),
  "ms-python.python-1.0.0/extension.js": `
    const vscode = require("vscode");
    exports.activate = () => {
      const changed = new vscode.EventEmitter();
      let folder = "first";
      vscode.commands.registerCommand("python.select", (name) => changed.fire((folder = name)));
      const getActiveEnvironmentPath = (resource) => ({ path: resource.fsPath + "/" + folder + "/bin/python" });
      const environments = { getActiveEnvironmentPath, onDidChangeActiveEnvironmentPath: changed.event };
      return { ready: Promise.resolve(), environments };
    };`,
};

describe("a window with no folder", () => {
  const editor = useEditor({ folders: [], chat: false, newUser: true });

  it("says why Bash MCP is off, has the walkthrough, and is on once the panel's button has opened a folder", async () => {
    await editor.palette("Bash MCP: Show Panel");
    await editor.panel.getByText("Open a folder to turn it on").waitFor();
    await editor.palette("Bash MCP: Try It");
    await editor.toast("Open a folder to turn it on").waitFor();

    await editor.command("workbench.action.openWalkthrough", "bash-mcp.vscode-bash-mcp#start");
    await editor.page.getByText("Send a command as an agent would").first().waitFor();

    await editor.screenshot("no folder");
    await editor.answer("Open Folder");
    const picker = editor.page.locator(".quick-input-widget", { hasText: "Open Folder" });
    await picker.locator(".monaco-list-row").first().waitFor();
    await picker.locator("input[type=text]").fill(`${editor.workspace.root}/`);
    await picker.getByRole("button", { name: "OK" }).click();
    await editor.page.waitForURL(/folder=/);
    await editor.palette("Bash MCP: Show Panel");
    await editor.panel.getByText(editor.workspace.root).waitFor();
  });
});

describe("a workspace that is not trusted", () => {
  const editor = useEditor({ restricted: true });

  it("has no Bash MCP, and the extension's page says why", async () => {
    await assert.rejects(editor.command("bashMcp.showPanel"), /not found/);
    await editor.command("extension.open", "bash-mcp.vscode-bash-mcp");
    await editor.page.getByText("it is off until you trust the workspace").first().waitFor();
  });
});

describe("a multi-root window", () => {
  const editor = useEditor({
    folders: ["a", "b"],
    files: { "a/.vscode/settings.json": '{ "bashMcp.rules": { "cat": "deny" } }', "b/file": "in b\n" },
  });

  it("goes by the rules of the folder that a command runs in, and saves a rule there", async () => {
    assert.match(await editor.chat.call("bash", { command: "cat ../b/file" }), /Denied/);
    assert.match(await editor.chat.call("bash", { command: "cd ../b && cat file" }), /^in b/);
    await editor.approve({ command: "git init -q" }, /^Always allow/);
    assert.match(editor.workspace.read("b/.vscode/settings.json"), /"git init": "allow"/);
    assert.match(await editor.approve({ command: "cd ../a && git init -q" }, /^Always allow/), /now in/);
    assert.match(editor.workspace.read("a/.vscode/settings.json"), /"git init": "allow"/);
  });
});

describe("a window with the Python extension", () => {
  const editor = useEditor({
    chat: false,
    extensions: PYTHON_STAND_IN,
    files: {
      ...{ "first/pyvenv.cfg": "", "first/bin/python": "#!/bin/sh\n" },
      ...{ "second/pyvenv.cfg": "", "second/bin/python": "#!/bin/sh\n" },
    },
  });

  it("runs even the first command with the selected Python, and the next command with the next one", async () => {
    const line = "which python; echo $VIRTUAL_ENV";
    assert.match(await editor.agent.bash(line), /first\/bin\/python\n.*\/first$/);
    await editor.command("python.select", "second");
    assert.match(await editor.agent.bash(line), /second\/bin\/python\n.*\/second$/);
  });
});
