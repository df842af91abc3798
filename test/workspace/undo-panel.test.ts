import assert from "node:assert/strict";
import { Undo } from "../../src/undo";
import { History } from "../../src/workspace/history";
import { UndoRecorder, UserChanges } from "../../src/workspace/undo-recorder";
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

  it("undoes from here, and leaves what starts unticked in a later command", async () => {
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
    assert.equal(window.rows[0].decided.why, "together with 1 later command");
  });

  it("unticks what the user changed meanwhile, in this window or another, and not what they changed before", async () => {
    const other = await scratch.window();
    const save = ({ workspace }, name) => (scratch.write(name, "mine"), workspace.userChanged([scratch.path(name)]));
    save(other, "before");
    const { id, end } = await server.start("slow");
    scratch.write("before", "the command's");
    save(window, "here");
    save(other, "there");
    await end();
    const unticked = (await filesOf(id)).map(({ name, doubt }) => [name, !!doubt]);
    assert.deepEqual(Object.fromEntries(unticked), { before: false, here: true, there: true });
  });

  it("reviews a chat's files from before its first command to now, across a reload", async () => {
    scratch.write("a", "0\n");
    await server.run("echo 1 > a; touch passing");
    await server.run("touch theirs", { chat: "b" });
    await window.close();
    await open();
    await server.run("echo 2 > a; rm passing");
    const { chats } = window.workspace.historyView.read();
    assert.deepEqual(
      chats.map(({ chat, commands }) => `${chat}: ${commands}`),
      ["Chat 1: 2", "Chat 2: 1"],
    );
    const files = await window.workspace.undoRows.review(chats[0].id);
    assert.deepEqual(
      files.map(({ name }) => name),
      ["a"],
    );
    const { beforeText, afterText } = await window.workspace.undoRows.reviewVersions(chats[0].id, files[0].key);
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
    const engine = new Undo({ worker: undoWorker, storage: `${scratch.top}/undo`, limits: { endMs: 0 } });
    scratch.open.push(engine);
    const history = new History({ folder: `${scratch.top}/history`, days: () => 1, onError: assert.ifError });
    const userChanges = new UserChanges(`${scratch.top}/user-changes`, assert.ifError);
    const recorder = new UndoRecorder(engine, history, userChanges, () => ({
      workspace: [scratch.folder],
      undo: true,
    }));
    const { decided } = await server.start("slow");
    history.add(decided);
    await recorder.begin(decided, {}, () => {});
    for (let count = 0; count < 500; count++) scratch.write(`file-${count}`, `${count}`);
    assert.deepEqual(await recorder.end(decided.id), []);
    await until(() => history.find(decided.id).changed?.files === 500);
  });
});
