import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Undo } from "../../src/undo";
import { History } from "../../src/workspace/history";
import { UndoRecorder } from "../../src/workspace/undo-recorder";
import { undoWorker, until, useScratch } from "./scratch";

describe("undo in the panel", () => {
  let scratch, window, server;
  useScratch((given) => (scratch = given));
  const open = async () => (server = await (window = await scratch.window()).connect());
  beforeEach(open);
  const click = (id, options?) => window.workspace.undoRows.undo(id, { skip: [], ...options });
  const latest = () => window.rows[0].decided.id;
  const statusIs = (id, status) => window.row(id, ({ undo }) => undo.changes?.status === status);
  const filesOf = async (id) => (await window.row(id)).undo.changes.files;

  it("shows what is true of each row through partial undos and redos", async () => {
    const { id } = await server.run("touch a b");
    await click(id, { skip: [(await filesOf(id))[1].key] });
    const first = latest();
    const { undo } = await statusIs(id, "partlyUndone");
    assert.deepEqual([undo.state, undo.changes.files.map(({ undone }) => !!undone)], ["ready", [true, false]]);
    await click(id);
    const second = latest();
    assert.equal((await statusIs(id, "undone")).undo.state, "undone");
    await click(first);
    await statusIs(id, "partlyUndone");
    await click(second);
    await Promise.all([statusIs(id, "redone"), statusIs(first, "undone"), statusIs(second, "undone")]);
    assert.deepEqual(
      window.rows.map(({ decided }) => decided.kind),
      ["redo", "redo", "undo", "undo", "command"],
    );
    assert.deepEqual(scratch.names(), ["a", "b"]);
  });

  it("shows what refused an undo, until something else is undone", async () => {
    const [first, second] = [await server.run("echo 1 > a"), await server.run("echo 2 > a")];
    await click(first.id);
    assert.deepEqual(
      (await window.row(first.id)).undo.obstacles.map(({ name }) => name),
      ["a"],
    );
    assert.equal(window.rows.length, 2);
    await click(second.id);
    assert.deepEqual((await window.row(first.id)).undo.obstacles, []);
  });

  it("undoes once for two clicks, and tells each chat's model once, also after a reload", async () => {
    await server.run("true", { chat: "b" });
    const { id } = await server.run("touch a");
    await Promise.all([click(id), click(id)]);
    const note = ["before this, the user undid `touch a`: removed a"];
    assert.deepEqual([(await server.run("true")).notes, (await server.run("true")).notes], [note, []]);
    await window.close();
    await open();
    assert.deepEqual([(await server.run("true", { chat: "b" })).notes, (await server.run("true")).notes], [note, []]);
  });

  it("tells a new chat nothing of earlier undos", async () => {
    await click((await server.run("touch a")).id);
    await pause(2);
    assert.deepEqual((await server.run("true", { chat: "new" })).notes, []);
  });

  it("lists what Rewind would do, shows a new list if that changes, and carries out what is ticked", async () => {
    const { undoRows } = window.workspace;
    const { id } = await server.run("touch a");
    const list = async () => (await window.row(id, ({ rewind }) => rewind && !rewind.isWorking)).rewind;
    scratch.write("mine", "1");
    await undoRows.planRewind(id);
    scratch.write("unseen", "1");
    await undoRows.rewind(id, { skip: [], plan: (await list()).planned.plan });
    const { error, planned } = await list();
    assert.deepEqual(
      [/new list/.test(error), planned.changes.files.map(({ name }) => name), scratch.names().length],
      [true, ["a", "mine", "unseen"], 3],
    );

    await undoRows.rewind(id, { skip: [planned.changes.files[1].key], plan: planned.plan });
    assert.deepEqual(
      [scratch.names(), window.rows[0].decided.rewind, window.rows.some(({ rewind }) => rewind)],
      [["mine"], true, false],
    );
    assert.deepEqual((await server.run("true")).notes, [
      "before this, the user rewound the workspace to before `touch a`: removed a, unseen",
    ]);
  });

  it("rewinds a turn that began with a read, and keeps what the user saved before it", async () => {
    await server.run("true");
    await window.close();
    await open();
    scratch.write("mine", "1");
    window.workspace.userChanged([scratch.path("mine")]);
    await pause(25);
    const { id } = await server.run("ls", { readOnly: true });
    await window.workspace.undoActions.catchUp();
    scratch.write("theirs", "1");
    await window.workspace.undoRows.planRewind(id);
    assert.equal((await window.row(id, ({ rewind }) => rewind)).rewind.planned.changes.summary, "removed theirs");
  });

  it("rewinds a file that another program made before a save in the editor", async () => {
    const { id } = await server.run("touch first");
    scratch.write("made", "1");
    // Longer than a tick of the disk's clock, so that the file is older than the save's snapshot.
    await pause(100);
    scratch.write("saved", "1");
    window.workspace.userChanged([scratch.path("saved")]);
    await until(() => window.rows.some(({ decided }) => decided.kind === "edits"));
    await server.run("touch last");
    await window.workspace.undoRows.planRewind(id);
    const { changes, leftAlone } = (await window.row(id, ({ rewind }) => rewind?.planned)).rewind.planned;
    assert.deepEqual([changes.files.map(({ name }) => name), leftAlone], [["first", "last", "made", "saved"], []]);
  });

  it("undoes from here, and leaves the edits and the other chats' commands", async () => {
    await server.run("touch kept");
    const { id } = await server.run("touch one");
    await server.run("touch theirs", { chat: "b" });
    const slow = await server.start("slow");
    for (const name of ["two", "mine"]) scratch.write(name, "1");
    window.workspace.userChanged([scratch.path("mine")]);
    await slow.end();
    await window.row(id, ({ laterChanges }) => laterChanges === 1);
    await click(id, { andLater: true });
    assert.deepEqual(scratch.names(), ["kept", "mine", "theirs"]);
    const { decided, undo } = await window.row(latest());
    assert.deepEqual([decided.why, undo.changes.summary], ["together with 1 later command", "removed one, two"]);
  });

  it("gives what the user saved meanwhile, in this window or another, to a row of edits", async () => {
    const other = await scratch.window();
    const save = ({ workspace }, name) => (scratch.write(name, "mine"), workspace.userChanged([scratch.path(name)]));
    const { id, end } = await server.start("slow");
    scratch.write("theirs", "1");
    save(window, "here");
    save(other, "there");
    await end();
    assert.deepEqual(
      (await filesOf(id)).map(({ name }) => name),
      ["theirs"],
    );
    await until(() => {
      const edits = window.rows.filter(({ decided }) => decided.kind === "edits");
      return (
        edits
          .flatMap(({ undo }) => undo.changes?.files.map(({ name }) => name) ?? [])
          .sort()
          .join() === "here,there"
      );
    });
  });

  it("reviews all that has changed since a chat's first command, across a reload", async () => {
    scratch.write("a", "0\n");
    await server.run("touch earlier", { chat: "b" });
    await server.run("echo 1 > a; touch passing");
    scratch.write("edited", "1");
    await window.close();
    await open();
    await server.run("echo 2 > a; rm passing");
    const { historyView, undoRows } = window.workspace;
    const { chats } = historyView.read();
    assert.deepEqual(
      chats.map(({ chat, commands }) => `${chat}: ${commands}`),
      ["Chat 2: 2", "Chat 1: 1"],
    );
    const first = undoRows.firstOfChat(chats[0].id);
    const { files, lost } = await undoRows.review(first);
    assert.deepEqual([files.map(({ name }) => name), lost], [["a", "edited"], []]);
    const { beforeText, afterText } = await undoRows.reviewVersions(first, files[0].key);
    assert.deepEqual([beforeText, afterText], ["0\n", "2\n"]);
  });

  it("finds a command by its words and by the name of a file that it changed", async () => {
    const { id } = await server.run("touch Re{port,st}.txt", { description: "Set (up)" });
    await server.run("touch other");
    const { historyView } = window.workspace;
    for (const query of ["(UP", "report.txt", "touch rest.txt report"]) {
      historyView.search(query);
      await until(() => window.rows.length === 1 && latest() === id);
    }
    assert.deepEqual([historyView.read().matches, historyView.read().total], [1, 2]);
  });

  it("keeps a command that runs while the history is cleared, here or in another window", async () => {
    for (const clearer of [window, await scratch.window()]) {
      await server.run("touch earlier; rm -f later");
      const { id, end } = await server.start("slow");
      await clearer.workspace.clearHistory();
      scratch.write("later", "1");
      await end();
      assert.deepEqual(
        window.rows.map(({ decided }) => decided.id),
        [id],
      );
      await click(id);
      assert.deepEqual(scratch.names(), ["earlier"]);
    }
  });

  it("leaves no row of edits that were just being recorded when the history was cleared", async () => {
    for (const turns of [0, 1, 2, 4, 8, 12, 16, 24, 32]) {
      await server.run("touch earlier");
      scratch.write("edited", String(turns));
      const next = server.start("slow");
      for (let turn = 0; turn < turns; turn++) await pause(1);
      await window.workspace.clearHistory();
      await (await next).end();
      assert.deepEqual(
        window.rows.map(({ decided }) => decided.command),
        ["slow"],
      );
    }
  });

  it("clears the history even if the copies cannot be removed, and says so", async () => {
    await server.run("touch a");
    const store = join(window.workspace.options.storage, "undo");
    rmSync(store, { recursive: true });
    writeFileSync(store, "");
    await assert.rejects(window.workspace.clearHistory());
    assert.deepEqual(window.rows, []);
  });

  it("has the undo of a command during which the window reloaded", async () => {
    const { id } = await server.start("slow");
    scratch.write("before", "1");
    await window.close();
    await open();
    assert.equal((await window.row(id)).ended.status, "killed");
    await click(id);
    assert.deepEqual(scratch.names(), []);
  });

  it("goes on recording a command whose server outlives the reload", async () => {
    const { id, decided } = await server.start("slow");
    scratch.write("before", "1");
    await window.close();
    await open();
    await server.request("resume", { decided, events: [] });
    scratch.write("after", "1");
    await server.report({
      type: "ended",
      id,
      at: decided.at,
      status: "exited",
      exitCode: 0,
      durationMs: 1,
      output: "",
    });
    await window.row(id, ({ undo }) => undo.changes?.total === 2);
  });

  it("has the undo of a command whose server died", async () => {
    const { id } = await server.start("slow");
    scratch.write("a", "1");
    server.socket.destroy();
    assert.deepEqual(
      (await filesOf(id)).map(({ name }) => name),
      ["a"],
    );
  });

  it("records a snapshot that ends after its command has returned", async () => {
    const files = { worker: undoWorker, storage: `${scratch.top}/undo`, userChangesFile: `${scratch.top}/saves` };
    const engine = new Undo({
      ...files,
      settings: () => ({ sizeGB: 5, gitSearch: { writable: [] } }),
      limits: { endMs: 0 },
    });
    scratch.open.push(engine);
    const history = new History({ folder: `${scratch.top}/history`, days: () => 1, onError: assert.ifError });
    const recorder = new UndoRecorder(engine, history, () => ({ workspace: [scratch.folder], undo: true }));
    const { decided } = await server.start("slow");
    history.add(decided);
    await recorder.begin(decided, {}, () => {});
    for (let count = 0; count < 500; count++) scratch.write(`file-${count}`, `${count}`);
    assert.deepEqual(await recorder.end(decided, { status: "exited" }), []);
    await until(() => history.find(decided.id).changed?.files === 500);
  });
});
