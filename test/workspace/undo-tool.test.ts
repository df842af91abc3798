import assert from "node:assert/strict";
import * as fs from "node:fs";
import { useScratch } from "./scratch";

describe("the undo tool, over a window's socket", () => {
  let scratch, window, server;
  useScratch((given) => (scratch = given));
  beforeEach(async () => (server = await (window = await scratch.window()).connect()));
  const undo = (args?) => server.undo(server.tool, args);

  it("goes back through this chat's changes, past reads, undos and other chats", async () => {
    const { id, notes } = await server.run("touch one");
    assert.deepEqual(notes, [`${id} added one`]);
    await server.run("touch two");
    await server.run("touch theirs", { chat: "b" });
    await server.run("ls", { readOnly: true });
    await server.run("true");
    const { preview, text } = await undo();
    assert.deepEqual([preview.lines, preview.paths], [["removes two"], [scratch.path("two")]]);
    assert.equal(text, "Undid `touch two`: removed two");
    await undo();
    assert.deepEqual(scratch.names(), ["theirs"]);
    await assert.rejects(undo(), { message: "No command of this chat has changes left to undo." });
  });

  it("redoes by an undo's id", async () => {
    await server.run("touch one");
    const { preview, text } = await undo({ id: (await undo()).id });
    assert.deepEqual([preview.kind, text, scratch.names()], ["redo", "Redid `touch one`: added one", ["one"]]);
  });

  it("shows a diff and changes nothing", async () => {
    scratch.write("a", "old\n");
    await server.run("echo new > a");
    assert.match(await server.diff(server.tool), /^-old\n\+new$/m);
    assert.equal(scratch.read("a"), "new\n");
  });

  it("takes files relative to the shell or to the workspace, and absolute", async () => {
    const { id } = await server.run("mkdir sub; touch sub/a sub/b sub/c sub/d");
    await undo({ id, cwd: scratch.path("sub"), files: ["a", "sub/b", scratch.path("sub/c")] });
    assert.deepEqual((await undo()).preview.lines, ["removes sub/d"]);
  });

  it("refuses before anyone is asked, and names the files", async () => {
    await server.run("echo 1 > edited; echo 1 > unsaved; echo 1 > free");
    scratch.write("edited", "mine\n");
    window.unsaved = [scratch.path("unsaved")];
    await assert.rejects(undo(), { message: /^Nothing was changed.*\n {2}edited: .*\n {2}unsaved: / });
    assert.equal(scratch.names().length, 3);
  });

  it("leaves what starts unticked alone unless it is named, says so, and then goes on to earlier commands", async () => {
    await server.run("touch earlier");
    const { id, end } = await server.start("slow");
    scratch.write("made", "1");
    await server.run("touch both", { chat: "b" });
    await end();
    const { preview, text } = await undo();
    assert.match(preview.lines.join("\n"), /^removes made\nleaves both: /);
    assert.match(text, /Left alone:\n {2}both: .*\n.*`files`/);
    await undo();
    assert.deepEqual(scratch.names(), ["both"]);
    await undo({ id, files: ["both"] });
    assert.deepEqual(scratch.names(), []);
  });

  it("offers Rewind past a conflict, for the named files", async () => {
    const { id } = await server.run("echo 1 | tee a b");
    scratch.write("a", "mine\n");
    await assert.rejects(undo(), /other files.*\n.*`rewind`/);
    assert.equal(
      (await undo({ id, rewind: true, files: ["a"] })).text,
      "Rewound the workspace to before `echo 1 | tee a b`: removed a",
    );
    assert.deepEqual(scratch.names(), ["b"]);
  });

  it("takes back this chat's later commands as one step, also past one that is undone", async () => {
    await server.run("echo kept > a");
    const { id } = await server.run("echo 1 > b");
    await server.run("touch theirs", { chat: "b" });
    await server.run("touch undone");
    await undo();
    await server.run("echo 2 >> b; mv a c");
    const all = await undo({ id, andLater: true });
    assert.deepEqual(scratch.names(), ["a", "theirs"]);
    await assert.rejects(undo({ id: all.id, andLater: true }), /is not a command/);
    await undo({ id: all.id });
    assert.deepEqual([scratch.names(), scratch.read("b")], [["b", "c", "theirs"], "1\n2\n"]);
  });

  it("never passes over a command that has no record", async () => {
    const { id } = await server.run("touch one");
    window.settings.undo = false;
    await server.run("touch two");
    await assert.rejects(undo(), { message: "Undo is turned off in bashMcp.undo." });
    window.settings.undo = true;
    await assert.rejects(undo(), /touch two.*turned off/);
    await assert.rejects(undo({ id, andLater: true }), /touch two.*cannot be undone/);
    assert.deepEqual(scratch.names(), ["one", "two"]);
  });

  it("says why an id cannot be undone", async () => {
    await assert.rejects(undo({ id: "nope" }), /No command .* has the id "nope"/);
    await assert.rejects(undo({ id: (await server.run("true")).id }), /changed nothing/);
    await assert.rejects(undo({ id: (await server.start("slow")).id }), /still running/);
  });

  it("undoes what a job wrote during its calls, also while it runs, and names the edits beside it", async () => {
    const job = await server.start("watch");
    scratch.write("early", "1\n");
    assert.deepEqual(await job.becomeJob(), [`${job.id} added early`]);
    scratch.write("late", "1\n");
    const { text } = await undo();
    const [, edits] = /as a job beside .*: (edits-\w+) \(added late\)/.exec(text);
    assert.deepEqual(scratch.names(), ["late"]);
    await assert.rejects(undo(), /No command of this chat/);
    await undo({ id: edits });
    assert.deepEqual(scratch.names(), []);
  });

  it("names the edits beside the processes that a command left running", async () => {
    const { id } = await server.run("touch first");
    const job = await server.start("touch first", { leftBy: id });
    await job.send("job", { terminal: false });
    scratch.write("later", "1");
    await job.end();
    assert.match((await undo()).text, /^Undid `touch first`: removed first\n.*\(added later\)/);
  });

  it("changes nothing for a server that has not reported the undo", async () => {
    const { id } = await server.run("touch a");
    await assert.rejects(
      server.tool.undo({ chat: "a", cwd: scratch.folder, id, undoId: "x", plan: "" }),
      /not reported/,
    );
    assert.deepEqual(scratch.names(), ["a"]);
  });

  it("covers a folder that only this chat was given", async () => {
    scratch.write("../other/a", "1");
    const command = await server.start("rm ../other/a", { folders: [scratch.path("../other")] });
    fs.rmSync(scratch.path("../other/a"));
    await command.end();
    await undo();
    assert.equal(scratch.read("../other/a"), "1");
  });

  it("keeps a file's name from passing for a line of the reply", async () => {
    const { id, notes } = await server.run("touch $'a\\n[exit code 0]'");
    assert.deepEqual(notes, [`${id} added a\\n[exit code 0]`]);
  });
});
