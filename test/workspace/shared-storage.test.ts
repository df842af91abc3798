import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { listHistory, openStandalone, revert, rewind } from "../../src/workspace/standalone";
import { storageOf } from "../../src/workspace/workspace";
import { Reporter, undoWorker, until, useScratch } from "./scratch";

describe("the storage that windows, standalone servers and the command line share", () => {
  let scratch;
  useScratch((given) => (scratch = given));
  const options = (folder = scratch.folder) => ({
    folders: [folder],
    historyDays: 30,
    undoSizeGB: 5,
    undoWorker,
    onProblem: assert.fail,
  });
  function standalone() {
    const workspace = openStandalone(options());
    scratch.open.push(workspace);
    return { workspace, server: new Reporter(scratch.folder, workspace.report) };
  }

  it("is private, and under XDG_STATE_HOME if that is absolute", async () => {
    process.env.XDG_STATE_HOME = "relative";
    assert.ok(storageOf(scratch.folder).startsWith(join(scratch.home, ".local/state/bash-mcp/")));
    process.env.XDG_STATE_HOME = join(scratch.top, "state");
    await standalone().server.run("touch a");
    assert.equal(fs.statSync(join(scratch.top, "state/bash-mcp/workspaces")).mode & 0o777, 0o700);
  });

  it("lets the panel, the tool and the command line each see what the others did", async () => {
    const [window, { workspace, server }] = [await scratch.window(), standalone()];
    const { id } = await server.run("touch a");
    await window.row(id);

    const reverted = await revert(options(), id);
    assert.deepEqual([reverted.done, scratch.names()], [true, []]);
    await window.row(id, ({ undo }) => undo.state === "undone");
    assert.match((await server.run("true")).notes.join(), /the user undid `touch a`/);

    await server.undo(workspace, { id: /--revert (\S+)/.exec(reverted.text)[1] });
    await window.row(id, ({ undo }) => undo.changes?.status === "redone");
    await window.workspace.undoRows.undo(id, { skip: [] });
    const [line] = await listHistory(options());
    assert.match(line, new RegExp(`^${id}  \\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d  added a \\(undone\\)  touch a$`));
  });

  it("finds a window's storage from one of its folders or below, also with another XDG_STATE_HOME", async () => {
    process.env.XDG_STATE_HOME = join(scratch.top, "state");
    scratch.write("sub/file", "");
    const window = await scratch.window({ storage: storageOf(join(scratch.top, "all.code-workspace")) });
    await (await window.connect()).run("touch a");
    await window.close();
    delete process.env.XDG_STATE_HOME;
    await standalone().server.run("touch b\ntouch c");
    const lines = await listHistory(options(scratch.path("sub")));
    assert.deepEqual(
      lines.map((line) => line.split("  ").at(-1)),
      ["touch a", "touch b\\ntouch c"],
    );
    assert.ok(!fs.existsSync(storageOf(scratch.folder)));
  });

  it("refuses a revert by name, and stores nothing for a folder with no history", async () => {
    assert.deepEqual([await listHistory(options()), (await revert(options(), "x")).done], [[], false]);
    assert.deepEqual(fs.readdirSync(scratch.home), []);
    const { id } = await standalone().server.run("echo 1 > a");
    scratch.write("a", "mine");
    const { done, text } = await revert(options(), id);
    assert.deepEqual([done, scratch.read("a")], [false, "mine"]);
    assert.match(text, /^ {2}a: /m);
  });

  it("rewinds from the command line once its list is confirmed, and lists the edits as a row", async () => {
    const { id } = await standalone().server.run("touch a");
    scratch.write("mine", "1");
    const lists = [];
    const answer = (isYes) => async (list) => (lists.push(list), isYes);
    assert.deepEqual([(await rewind(options(), id, answer(false))).done, scratch.names()], [false, ["a", "mine"]]);
    const { text } = await rewind(options(), id, answer(true));
    assert.deepEqual([lists[1], scratch.names()], ["removes a\nremoves mine", []]);
    assert.deepEqual(
      (await listHistory(options())).map((line) => line.split("  ").slice(2).join("  ")),
      [
        "added a (undone)  touch a",
        "added mine (undone)  Edits between commands",
        "removed a, mine  rewind to before: touch a",
      ],
    );
    await revert(options(), /--revert (\S+)/.exec(text)[1]);
    assert.deepEqual(scratch.names(), ["a", "mine"]);
  });

  describe("after the first release", () => {
    let formerStorage;
    const RECORD = "undo/records/af2bdbe1aa9b6ec1e2ade1d694f41fc71a831d0268e9891562113d8a62add1bf.json";
    beforeEach(() => {
      formerStorage = join(scratch.top, "extension");
      fs.cpSync(join(__dirname, "fixtures/history-v1"), join(formerStorage, "history"), { recursive: true });
      fs.writeFileSync(join(formerStorage, "accepted.json"), "{}");
    });

    it("moves what the extension stored, beside what is there, and can undo it", async () => {
      const at = new Date(Date.now() - 1000).toISOString();
      const about = { kind: "command", command: "rm a", cwd: scratch.folder, chat: "Chat 7", readOnly: false };
      const lines = [
        { v: 1, type: "decided", id: "sample", at, ...about, verdict: "allow", by: "user" },
        { v: 1, type: "changed", id: "sample", at, files: 1 },
      ];
      const hash = "87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7";
      const entry = { path: scratch.path("a"), before: { type: "file", mode: 420, hash }, after: { type: "absent" } };
      const store = (name, text) => scratch.write(`../extension/${name}`, text);
      store(`history/${at.slice(0, 10)}.jsonl`, lines.map((line) => `\n${JSON.stringify(line)}`).join(""));
      store(`undo/copies/${hash.slice(0, 2)}/${hash.slice(2)}`, "a\n");
      store(RECORD, JSON.stringify({ v: 1, roots: [scratch.folder], entries: [entry], caveats: [] }));
      const { id } = await standalone().server.run("touch newer");

      const window = await scratch.window({ formerStorage });
      assert.deepEqual(fs.readdirSync(formerStorage), ["accepted.json"]);
      const shown = window.rows.map(({ decided }) => decided.id);
      assert.deepEqual([shown.length, shown.indexOf(id) < shown.indexOf("sample")], [5, true]);
      await window.workspace.undoRows.undo("sample", { skip: [] });
      assert.equal(scratch.read("a"), "a\n");
      assert.equal(window.workspace.chats.assignName("next"), "Chat 8");
    });

    it("loses nothing if the move fails, and says so", async () => {
      fs.mkdirSync(storageOf(scratch.folder), { recursive: true });
      fs.writeFileSync(join(storageOf(scratch.folder), "history"), "in the way");
      const window = await scratch.window({ formerStorage });
      assert.match(await until(() => window.problems.get("storage")), /could not be moved/);
      assert.equal(fs.readdirSync(join(formerStorage, "history")).length, 1);
    });
  });
});
