// Each real client follows its recipe from "Connect Another Agent", and then works through the real panel.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { launcherPath } from "../../src/extension/connect/launcher";
import { agentRecipes } from "../../src/extension/connect/recipes";
import { useEditor } from "../../test/editor/harness";
import { CLIENTS } from "./clients.mjs";
import { installClient } from "./install.mjs";

const WRITE = "echo made-$((6 * 7)) | tee made.txt";
const JOB = "echo first-line; until [ -e go ]; do sleep 0.1; done; echo second-line";
const CALLS = [
  ["bash", { command: WRITE }],
  ["undo", {}],
  ["bash", { command: JOB, background: true, until: "first-line" }],
  ["output", { id: { from: 2 }, until: "second-line" }],
];

describe("other agents' real clients", () => {
  const folders = Object.values(CLIENTS).map(({ program }) => [`${program}/README.md`, ""]);
  const editor = useEditor({ chat: false, files: Object.fromEntries(folders) });

  /** Starts the client in a network namespace of its own. The editor's home is a scratch one, and so is the client's. */
  function startClient(name, steps) {
    const { program } = CLIENTS[name];
    const PATH = [installClient(program), dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter);
    const isolation = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];
    const session = [process.execPath, join(__dirname, "session.mjs"), JSON.stringify({ name, steps, calls: CALLS })];
    const options = { cwd: editor.workspace.path(program), env: { PATH, HOME: editor.home } };
    return promisify(execFile)("bwrap", [...isolation, ...session], options);
  }

  before("install the clients", () => {
    for (const { program } of Object.values(CLIENTS)) installClient(program);
  }).timeout(0);

  for (const [name, { program, shellTools }] of Object.entries(CLIENTS)) {
    it(`${name} lists our tools, runs an approved command, undoes it and follows a job`, async () => {
      await editor.showPanel();
      await editor.palette("Bash MCP: Connect Another Agent");
      await editor.page.locator(".quick-input-widget").getByText(name, { exact: true }).click();
      await editor.seeInEditor(`Connect ${name}`);
      const launcher = launcherPath(join(editor.profile, "data/User/globalStorage/bash-mcp.vscode-bash-mcp"));
      const { steps } = agentRecipes(launcher, editor.workspace.root).find((recipe) => recipe.name === name);

      const running = startClient(name, steps);
      const endedEarly = running.then(({ stdout }) => assert.fail(`${name} ended before it asked: ${stdout}`));
      async function allow(text, fileExists) {
        const card = editor.panel.getByRole("article").filter({ hasText: text });
        await Promise.race([card.getByRole("button", { name: "Allow", exact: true }).waitFor(), endedEarly]);
        await card
          .getByText(new RegExp(`${program}.`, "i"))
          .first()
          .waitFor();
        assert.equal(editor.workspace.exists(`${program}/made.txt`), fileExists);
        await editor.answer("Allow", card);
      }
      try {
        await allow("tee made.txt", false);
        await allow("Undo this command?", true);
        // The job goes on only once it is one, so its second line can reach the model only through `output`.
        await editor.panel.getByRole("button", { name: "Open in terminal" }).first().waitFor();
        editor.workspace.write(`${program}/go`, "");

        const { tools, results } = JSON.parse((await running).stdout);
        const ours = tools.flatMap((tool) => /bash.mcp[._]+(\w+)$/.exec(tool)?.[1] ?? []);
        assert.deepEqual(
          ["bash", "output", "job", "undo"].filter((tool) => !ours.includes(tool)),
          [],
        );
        assert.deepEqual(
          tools.filter((tool) => shellTools.includes(tool)),
          [],
        );
        const expected = [/made-42/, /made\.txt/, /first-line/, /second-line/];
        for (const [index, pattern] of expected.entries()) assert.match(results[index], pattern);
      } finally {
        running.child.kill();
      }
    });
  }
});
