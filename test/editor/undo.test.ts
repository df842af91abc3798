import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { awaited, eventually, useEditor } from "./harness";

const MANY = Array.from({ length: 30 }, (_, n) => `src/f${n}.txt`);
const TEXT = "old name\n1\n2\n3\n4\n5\nlast\n";
const SUBTLE_CHANGES = String.raw`printf 'one\ntwo\n' >endings.txt; chmod +x mode.sh; printf '\0\1\2' >picture.bin`;
const NOTEBOOK = JSON.stringify({ nbformat: 4, nbformat_minor: 5, metadata: {}, cells: [] });

const GIT = "git -c user.name=t -c user.email=t@example.com";

const factsOf = (row) => row.locator(".facts");

describe("undo and review", () => {
  const editor = useEditor({
    chat: false,
    files: {
      ...Object.fromEntries(MANY.map((name) => [name, TEXT])),
      ...{ "tab.txt": "text\n", "book.ipynb": NOTEBOOK, "before.txt": "renamed\n", "doomed.txt": "deleted\n" },
      ...{ "endings.txt": "one\r\ntwo\r\n", "mode.sh": "true\n", "picture.bin": "\0\x01", "old.txt": "old\n" },
    },
    settings: {
      "bashMcp.unlisted": "allow",
      "files.autoSave": "off",
      "files.enableTrash": false,
      "explorer.confirmDelete": false,
      // Otherwise the Explorer's selection follows the tabs, and can move just after a test has set it.
      "explorer.autoReveal": false,
    },
  });
  const bash = (command) => editor.agent.bash(command);
  async function changeInThreeSteps() {
    await bash(SUBTLE_CHANGES);
    await bash("echo first >plan.txt; echo gone >passing.txt");
    await bash("echo second >>plan.txt; rm passing.txt old.txt");
  }
  const git = (line) =>
    execFileSync("sh", ["-ec", `git() { command ${GIT} --no-optional-locks "$@"; }; git ${line}`], {
      cwd: editor.workspace.root,
      encoding: "utf8",
    });
  const texts = () => MANY.map((name) => editor.workspace.exists(name) && editor.workspace.read(name));
  const existing = (...names) => names.filter((name) => editor.workspace.exists(name));

  it("undoes rm -rf src, tells the model, and redoes it", async () => {
    assert.match(await bash("rm -rf src"), /\[\w+ removed 30 files in src\/\]/);
    const row = await editor.openRow(/^rm -rf src/);
    await editor.answer("Undo", row);
    await eventually("the files", () => texts().every((text) => text === TEXT));
    await factsOf(row).getByText("undone", { exact: true }).waitFor();
    assert.match(await bash("true"), /the user undid `rm -rf src`/);
    await editor.answer("Redo", await editor.openRow(/Undid.*rm -rf src/));
    await eventually("their removal", () => !editor.workspace.exists("src"));
    await factsOf(row).getByText("redone", { exact: true }).waitFor();
    await editor.answer("Undo", await editor.openRow(/Redid.*rm -rf src/));
    await eventually("the files", () => texts().every((text) => text === TEXT));
    await factsOf(row).getByText("undone", { exact: true }).waitFor();
  });

  it("undoes sed -i around a later edit, refuses a conflict whole, and shows a diff", async () => {
    await bash("sed -i.bak s/old/new/ src/*.txt && rm src/*.bak");
    editor.workspace.write(MANY[0], TEXT.replace("old", "new").replace("last", "mine"));
    editor.workspace.write(MANY[1], TEXT.replace("old", "clash"));
    const row = await editor.openRow(/^sed -i/);
    await editor.answer(/more files$/, row);
    await editor.answer(MANY[2], row);
    await editor.page
      .locator(".monaco-diff-editor .modified .view-lines", { hasText: /new.name/ })
      .first()
      .waitFor();

    await editor.answer("Undo", row);
    await row.getByRole("alert").filter({ hasText: MANY[1] }).waitFor();
    await editor.screenshot("an undo is refused");
    assert.match(texts()[2], /^new/);
    await editor.answer("Untick this file", row);
    await editor.answer("Undo", row);
    await factsOf(row).getByText("partly undone").waitFor();
    assert.deepEqual(texts(), [
      TEXT.replace("last", "mine"),
      TEXT.replace("old", "clash"),
      ...MANY.slice(2).map(() => TEXT),
    ]);
  });

  it("gives what the user did in the editor while a command ran to a row of edits", async () => {
    const { page, workspace } = editor;
    const gate = editor.gate();
    const reply = editor.agent.bash(`touch theirs; ${gate.wait}`, { timeout_ms: 600_000 });
    await eventually("the command to start", () => workspace.exists("theirs"));

    await editor.openFile("tab.txt");
    await editor.command("workbench.action.splitEditor");
    await page.locator(".editor-group-container.active .view-lines").click();
    await page.keyboard.type("mine");
    await editor.command("workbench.action.files.save");
    await eventually("the save", () => workspace.read("tab.txt").includes("mine"));

    await editor.openFile("book.ipynb");
    // The command does nothing until the notebook has loaded.
    await eventually("a new cell", async () => {
      await editor.command("notebook.cell.insertCodeCellAtTop");
      return page.locator(".tab.dirty", { hasText: "book.ipynb" }).isVisible();
    });
    await editor.command("workbench.action.files.save");
    await eventually("the notebook's save", () => workspace.read("book.ipynb").includes("cell_type"));

    await editor.command("workbench.view.explorer");
    const explorer = page.locator(".explorer-folders-view");
    const frontTab = (name) => page.locator(".editor-group-container.active .tab.active", { hasText: name });
    // A click can land on another row while the Explorer is still being laid out.
    const select = (name) =>
      eventually(`${name} to be selected`, async () => {
        await explorer.getByRole("treeitem", { name }).click();
        await frontTab(name).waitFor({ timeout: 3000 });
        return explorer.getByRole("treeitem", { name, selected: true }).isVisible();
      });
    const enterName = async (name) => {
      await explorer.locator("input").fill(name);
      await page.keyboard.press("Enter");
      await frontTab(name).waitFor();
      await explorer.getByRole("treeitem", { name }).waitFor();
    };
    await select("before.txt");
    await editor.command("renameFile");
    await enterName("after.txt");
    await select("doomed.txt");
    await editor.command("deleteFile");
    await eventually("the removal", () => !workspace.exists("doomed.txt"));
    await select("tab.txt");
    await editor.command("explorer.newFile");
    await enterName("new.txt");

    gate.open();
    await awaited("the reply", reply);
    await editor.command("workbench.action.closeAllEditors");
    await editor.showPanel();
    const row = await editor.openRow("touch theirs");
    await row.getByRole("checkbox", { name: "theirs", checked: true }).waitFor();
    const namesIn = (one) => one.getByRole("checkbox").evaluateAll((all) => all.map((box) => box.ariaLabel));
    assert.deepEqual(await namesIn(row), ["theirs"]);
    const edits = await editor.openRow("Edits between commands");
    await edits.getByRole("checkbox", { name: "new.txt" }).waitFor();
    assert.deepEqual((await namesIn(edits)).sort(), [
      "after.txt",
      "before.txt",
      "book.ipynb",
      "doomed.txt",
      "new.txt",
      "tab.txt",
    ]);
    await editor.screenshot("the user's changes are a row of their own");
    await editor.answer("Undo", row);
    await eventually("the command's file to go", () => !workspace.exists("theirs"));
    assert.deepEqual(existing("after.txt", "before.txt", "doomed.txt", "new.txt"), ["after.txt", "new.txt"]);
    assert.ok(workspace.read("tab.txt").includes("mine") && workspace.read("book.ipynb").includes("cell_type"));
  });

  it("says what changed where a diff would look empty", async () => {
    await bash(SUBTLE_CHANGES);
    const row = await editor.openRow("chmod +x");
    for (const [name, says] of [
      ["endings.txt", /CRLF/],
      ["mode.sh", /755/],
      ["picture.bin", /binary/i],
    ]) {
      await editor.answer(name, row);
      await editor.page.locator(".monaco-diff-editor:visible", { hasText: says }).first().waitFor();
      await editor.screenshot(`the diff of ${name}`);
    }
  });

  it("reviews all that has changed since a chat began, in one multi-file diff that follows an Undo", async () => {
    git("init -q; git add -A; git commit -qm first; git branch old");
    await editor.connectAgent("other").bash("echo other >>tab.txt");
    await bash("echo first >plan.txt; echo gone >passing.txt; git branch -D old");
    editor.workspace.write("before.txt", "edited\n");
    await bash("echo second >>plan.txt; rm passing.txt old.txt");
    const row = await editor.openRow("echo second");
    await editor.answer("Review changes");
    const review = editor.page.locator(".multiDiffEditor:visible");
    const names = async () =>
      (await review.locator(".multiDiffEntry .title.modified .label-name:visible").allInnerTexts()).sort().join(" | ");
    await review.locator(".view-lines", { hasText: /branch.old.deleted/ }).waitFor();
    await review.locator(".view-lines", { hasText: /first.*second/s }).waitFor();
    await editor.screenshot("review changes");
    assert.equal(await names(), "Git, and what Undo cannot bring back | before.txt | old.txt | plan.txt");
    await editor.answer("Undo", row);
    await eventually("the review to follow", async () =>
      (await names()).endsWith("before.txt | passing.txt | plan.txt"),
    );
    await eventually(
      "one tab",
      async () => (await editor.page.locator(".tab", { hasText: "Changes since" }).count()) === 1,
    );
  });

  it("rewinds a turn of edits, commands and commits once its list has been seen, and redoes it", async () => {
    const { workspace } = editor;
    git("init -q; git add -A; git commit -qm first");
    const state = () => git("log --format=%s; git status --short; git branch");
    const before = state();
    await bash("mkdir lib; mv old.txt lib");
    workspace.write("feature.js", "export const feature = 1;\n");
    workspace.write(MANY[0], "rewritten\n");
    await bash(`git switch -qc feature; git add -A; ${GIT} commit -qm 'Add the feature'`);
    workspace.write("tab.txt", "a last edit\n");
    const after = state();

    const row = await editor.openRow("mkdir lib");
    await editor.answer("Rewind to here", row);
    const list = row.getByRole("group", { name: /^Rewind 5 files and git/ });
    await editor.answer("tab.txt", list);
    await editor.page
      .locator(".monaco-diff-editor .modified .view-lines", { hasText: /a.last.edit/ })
      .first()
      .waitFor();
    await editor.screenshot("the list of a rewind");
    assert.equal(state(), after);
    await editor.answer(/^Rewind$/, list);
    await eventually("the rewind", () => state() === before);
    const rewound = await editor.openRow(/Rewound to before/);
    await rewound.getByRole("checkbox", { name: "feature.js" }).waitFor();
    await editor.screenshot("after a rewind");
    assert.match(await bash("true"), /the user rewound the workspace to before `mkdir lib/);
    await editor.answer("Redo", await editor.openRow(/Rewound to before/));
    await eventually("the redo", () => state() === after);
  });

  it("keeps a rule that was saved while the undone command ran", async () => {
    const gate = editor.gate();
    await editor.setSettings({ "bashMcp.unlisted": "ask" });
    const slow = editor.agent.bash(`touch theirs; ${gate.wait}`, { timeout_ms: 600_000 });
    await editor.answer("Allow");
    await eventually("the command to start", () => editor.workspace.exists("theirs"));
    const other = editor.connectAgent("other").bash("true && uuidgen --version || true");
    await editor.answer(/^Always allow/);
    await awaited("the other reply", other);
    gate.open();
    await awaited("the reply", slow);
    await editor.answer("Undo", await editor.openRow("touch theirs"));
    await eventually("its file to go", () => !editor.workspace.exists("theirs"));
    assert.match(editor.workspace.read(".vscode/settings.json"), /uuidgen/);
  });

  it("takes back a command and its chat's later ones with Undo from here", async () => {
    await changeInThreeSteps();
    await editor.answer("Undo from here", await editor.openRow("echo first"));
    await factsOf(await editor.openRow(/^echo second/))
      .getByText("undone")
      .waitFor();
    await editor.screenshot("undo from here");
    assert.deepEqual(existing("plan.txt", "passing.txt", "old.txt"), ["old.txt"]);
    assert.equal(editor.workspace.read("endings.txt"), "one\ntwo\n");
  });

  it("clears the history, and the copies with it", async () => {
    const state = join(editor.home, ".local/state/bash-mcp");
    /** grep's status for the copy and for the command: 0 if it is found, and 1 if not. */
    const search = () => ["only copy", "rm precious"].map((text) => spawnSync("grep", ["-rq", text, state]).status);
    editor.workspace.write("precious", "only copy\n");
    await bash("rm precious");
    assert.deepEqual(search(), [0, 0]);
    await editor.answer("Clear history");
    await editor.dialog.getByRole("button", { name: "Clear" }).click();
    await editor.panel.getByText("No commands yet").waitFor();
    await eventually("no trace on the disk", () => search().every((status) => status === 1));
  });
});

describe("undo, in agent mode", () => {
  const editor = useEditor({ files: { "notes.txt": TEXT }, settings: { "bashMcp.unlisted": "allow" } });
  const bash = (command) => editor.chat.call("bash", { command });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: editor.workspace.root,
      encoding: "utf8",
    }).trim();

  it("lets the Bash agent see a diff unasked, and undo once the user has seen the files", async () => {
    await editor.chat.pickAgent("Bash");
    await bash("echo mistake >oops.txt");
    await editor.setSettings({ "bashMcp.unlisted": "ask" });
    assert.match(await editor.chat.call("undo", { diff: true }), /\+mistake/);
    const { reply } = await editor.chat.start("undo");
    const card = editor.panel.getByRole("article", { name: "Undo this command?" });
    await card.getByText("removes oops.txt").waitFor();
    await editor.screenshot("the undo tool asks");
    await editor.answer("Allow");
    assert.match(await awaited("the reply", reply), /Undid `echo mistake/);
    assert.ok(!editor.workspace.exists("oops.txt"));
    await editor.setSettings({ "bashMcp.unlisted": "allow" });
    await editor.answer("Redo", await editor.openRow(/Undid.*echo mistake/));
    await eventually("the file", () => editor.workspace.exists("oops.txt"));
  });

  it("undoes, after a reload, git reset --hard and the command that the reload cut short, and finds both", async () => {
    git("init", "-q");
    git("add", "-A");
    for (const message of ["first", "second"]) git("commit", "--allow-empty", "-qm", message);
    editor.workspace.write("notes.txt", "uncommitted\n");
    await bash("git reset --hard HEAD~");
    assert.deepEqual([editor.workspace.read("notes.txt"), git("log", "-1", "--format=%s")], [TEXT, "first"]);
    await editor.chat.start("bash", { command: "touch cut\\-short; sleep 600" });
    await eventually("the command to start", () => editor.workspace.exists("cut-short"));
    await editor.reload();
    await editor.showPanel();

    await editor.answer("Undo", await editor.openRow("sleep 600"));
    await eventually("its file to go", () => !editor.workspace.exists("cut-short"));
    // Only the name of the file has these words: the command has a backslash between them.
    await editor.panel.getByRole("searchbox").fill("cut-short");
    await editor.panel.locator(".row-head", { hasText: "git reset" }).first().waitFor({ state: "hidden" });
    await editor.openRow(/^touch cut/);
    await editor.panel.getByRole("searchbox").fill("reset --hard");
    await editor.panel.getByText("sleep 600").first().waitFor({ state: "hidden" });
    const row = await editor.openRow(/^git reset --hard/);
    await row.getByRole("checkbox", { name: "git" }).waitFor();
    await editor.screenshot("git's state");
    await editor.answer("Undo", row);
    await factsOf(row).getByText("undone").waitFor();
    assert.deepEqual(
      [editor.workspace.read("notes.txt"), git("log", "-1", "--format=%s")],
      ["uncommitted\n", "second"],
    );
  });
});
