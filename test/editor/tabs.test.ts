import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { eventually, useEditor } from "./harness";

/** The cursor's position, device attributes, colours, a mode, the size, the version, a setting, keys and the focus. */
const QUERIES = String.raw`\033[6n\033[c\033[>c\033]11;?\007\033]4;1;?\033\\\033[?25$p\033[18t\033[14t\033[>q\033P$qm\033\\\033[?u\033[?996n\033[?1004h\033[?1004l`;
const FILES = {
  // The terminal answers in order, so the answer to the status query is the last one.
  "ask.sh": `#!/bin/bash
    stty -echo
    ask() { printf '${QUERIES}\\033[5n'; answers=; until [[ $answers == *'[0n' ]]; do IFS= read -rn1 c; answers+=$c; done; }
    ask; read -rp "Password: " first; echo
    ask; read -rp "Again: " second; echo
    printf 'got %q %q, %s position\\n' "$first" "$second" "$(grep -o ';[0-9]*R' <<<"$answers" | grep -c .)"`,
  "echo.sh": '#!/bin/bash\necho up; while read -r line; do echo "got $line"; done',
  "notes.txt": "old text\n",
};
const SETTINGS = { "bashMcp.unlisted": "allow", "terminal.integrated.gpuAcceleration": "off" };

const idIn = (reply) => /job (\w+) is running/.exec(reply)[1];

describe("terminals and tabs", () => {
  const editor = useEditor({ chat: false, files: FILES, settings: SETTINGS });
  const startJob = async (command, until) => idIn(await editor.agent.bash(command, { background: true, until }));
  const terminalShows = (text) => editor.page.locator(".xterm-rows", { hasText: text }).waitFor();
  const tab = (text) => editor.page.locator(".tabs-container .tab", { hasText: text });
  async function type(text) {
    await editor.page.locator(".xterm:visible").first().click();
    await editor.page.keyboard.type(text);
  }
  /** Starts a command that prints what `print` is given, and opens its output. */
  async function followOutput() {
    editor.workspace.write("log", "first\n");
    void editor.agent.bash("tail -f log $(true)");
    await editor.answer("Open output");
    await editor.seeInEditor("first");
    await editor.answer("Continue in background");
    return (line) => appendFileSync(editor.workspace.path("log"), `${line}\n`);
  }
  async function reload() {
    await editor.command("workbench.action.keepEditor");
    await editor.reloadWithTabs();
    await editor.showPanel();
  }

  it("gives a job only what is typed, after queries that were replayed and that came live", async () => {
    const id = await startJob("./ask.sh", "Password");
    await editor.answer("Open in terminal");
    await terminalShows("Password:");
    await type("abc\n");
    await terminalShows("Again:");
    await type("def\n");
    assert.match(await editor.agent.call("output", { id, wait_ms: 30_000 }), /got abc def, 1 position/);
  });

  it("says that a job has moved to a second window, and has its terminal and its output when it returns", async () => {
    const print = await followOutput();
    const id = await startJob("./echo.sh", "up");
    await editor.answer("Open in terminal");
    await terminalShows("up");

    const second = await editor.openSecondWindow();
    await second.page.locator(".statusbar").getByText("2 jobs").waitFor();
    await editor.page.bringToFront();
    await terminalShows("The job has moved");
    await (await editor.openRow("echo.sh")).getByText(/Moved/).first().waitFor();
    await editor.agent.call("job", { id, input: "away\n", until: "got away" });
    print("away");
    await editor.seeInEditor(/^firstaway$/);
    await editor.screenshot("a job has moved");
    assert.equal(await editor.panel.getByText("Stopped").count(), 0);

    await second.close();
    await terminalShows("got away");
    await type("back\n");
    await terminalShows("got back");
    print("back");
    await editor.seeInEditor(/^firstawayback$/);
    await editor.screenshot("a job has returned");
    await editor.answer("Stop", editor.card("echo.sh"));
    await terminalShows("The job has ended");
  });

  it("names an output tab for its command, keeps it from being edited, and follows on after a reload", async () => {
    const print = await followOutput();
    await editor.page.locator(".editor-instance .view-lines").click();
    await editor.page.keyboard.type("x");
    await editor.page.locator(".monaco-editor-overlaymessage", { hasText: "read-only" }).waitFor();
    await editor.screenshot("an output tab");

    await reload();
    await tab("Output: tail -f log $ (true)").waitFor();
    await editor.seeInEditor(/^first$/);
    print("more");
    await editor.seeInEditor(/^firstmore$/);
  });

  it("has all the output of an idle agent after a reload, and the excerpt once the agent has quit", async () => {
    await editor.agent.bash("seq 5000; false");
    await reload();
    await editor.answer("Open output", await editor.openRow("seq 5000"));
    await editor.seeInEditor(/^123/);
    await editor.command("cursorBottom");
    await editor.page.locator(".statusbar").getByText("Ln 5001").waitFor();
    await editor.command("cursorTop");

    await editor.agent.close();
    await reload();
    await editor.seeInEditor(/excerpt.in.the.history\.\]123/);
  });

  it("opens 40 MB of output", async () => {
    await editor.agent.bash("seq -f 'line %070g' 525000; false");
    const row = await editor.openRow("seq -f");
    await editor.answer("Open output", row);
    await editor.seeInEditor(/line.0+/);
    await eventually("its last line", async () => {
      await editor.command("cursorBottom");
      return editor.page.locator(".statusbar").getByText("Ln 525001").isVisible();
    });
  });

  it("shows a review again after a reload, and leaves no tab of a diff or a report", async () => {
    await editor.agent.bash("echo new text >notes.txt");
    await (
      await editor.openRow("notes.txt")
    )
      .getByRole("button", { name: /notes.txt/ })
      .last()
      .click();
    await editor.seeInEditor(/new.text/);
    await editor.command("workbench.action.keepEditor");
    await editor.command("bashMcp.checkSetup");
    await editor.command("workbench.action.keepEditor");
    await editor.answer("Review changes");
    const before = editor.page.locator(".multiDiffEntry", { hasText: /old.text/ }).first();
    await before.waitFor();
    await reload();
    await before.waitFor();
    assert.equal(await tab("").count(), 1);
  });
});
