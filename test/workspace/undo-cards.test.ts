import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { useScratch } from "./scratch";

describe("what a finished command's card says", () => {
  let scratch, window, server;
  useScratch((given) => (scratch = given));
  const prepare = (line) => execFileSync("bash", ["-ec", line], { cwd: scratch.folder, encoding: "utf8" });
  beforeEach(async () => {
    scratch.write("../home/.gitconfig", "[user]\nname = T\nemail = t@example.com\n");
    prepare(`git init -qb main; echo node_modules > .gitignore; echo 1 > a; git add -A; git commit -qm first
      mkdir -p node_modules/lib/deep; touch node_modules/lib/deep/file`);
  });
  /** The window opens after the workspace is prepared, as a user's does. */
  async function run(command, more?) {
    server = await (window = await scratch.window()).connect();
    const { id, notes } = await server.run(command, more);
    return { id, notes: notes.join("\n"), changes: (await window.row(id)).undo.changes };
  }
  const click = (id, skip = []) => window.workspace.undoRows.undo(id, { skip });

  it("names a change to HEAD alone, and takes it back", async () => {
    const { id, notes, changes } = await run("git checkout -qb side");
    assert.equal(changes.total, 0);
    for (const text of [notes, changes.repositories[0].details.join()]) assert.match(text, /side/);
    await click(id);
    assert.equal(prepare("git branch"), "* main\n");
    await window.row(id, ({ undo }) => undo.state === "undone");
  });

  it("says nothing of what a build makes again, but does not pass over its removal", async () => {
    const { id } = await run("touch b node_modules/new");
    assert.deepEqual((await server.run("rm -r node_modules")).notes, []);
    await assert.rejects(
      server.undo(server.tool),
      ({ message }) => /node_modules/.test(message) && !message.includes(id),
    );
  });

  it("warns in the panel too when the undone commit has been pushed", async () => {
    prepare("git init -q --bare ../remote; git remote add origin ../remote; echo 2 > a");
    const { id } = await run("git commit -qam second");
    prepare("git push -q origin main");
    await click(id);
    assert.match((await window.row(window.rows[0].decided.id)).undo.changes.caveats.join(), /push is not taken back/);
  });

  it("reviews a commit and a deleted branch, also when no file differs", async () => {
    prepare("git branch old; echo 2 > a");
    const { id } = await run("git commit -qam second; git branch -D old");
    const { files, git } = await window.workspace.undoRows.review(id);
    assert.deepEqual(
      [files, git.map((line) => line.replace(/ (from|\(was).*/, ""))],
      [[], ["git: branch main moved", "git: branch old deleted", "git: index changed for a"]],
    );
    assert.equal(window.workspace.historyView.read().chats.length, 1);
  });

  it("gives no advice that would undo half of a command, or end a merge", async () => {
    prepare("echo 2 > a");
    await run("touch b; git commit -qam second");
    prepare("git commit -q --allow-empty -m mine");
    await assert.rejects(
      server.undo(server.tool),
      ({ message }) => /`rewind`/.test(message) && !/other files/.test(message),
    );
  });

  it("says that a push is not taken back", async () => {
    prepare("git init -q --bare ../remote");
    const { changes } = await run("git push -q ../remote main", { pushes: true });
    assert.match(changes.caveats.join(), /push/);
  });

  it("brings back the stash that was popped", async () => {
    prepare("echo 2 > a; git stash -q");
    await click((await run("git stash pop -q")).id);
    assert.deepEqual([scratch.read("a"), prepare("git show stash:a")], ["1\n", "2\n"]);
  });

  it("lists what is left out, and unticks what may be the only copy of that", async () => {
    scratch.write("big.log", Buffer.alloc(6 << 20, "x"));
    window = await scratch.window();
    window.settings.undoSizeGB = 8 / 1024;
    server = await window.connect();
    await server.run("true");
    assert.deepEqual(
      window.workspace.historyView.read().leftOut.paths.map(({ name }) => name),
      ["big.log"],
    );
    const { id } = await server.run("gzip big.log");
    assert.match((await window.row(id)).undo.changes.files[0].doubt, /only copy/);
    assert.equal(window.workspace.historyView.read().leftOut, undefined);
    await assert.rejects(server.undo(server.tool), /Left alone:\n {2}big\.log\.gz/);
  });

  for (const [command, difference] of [
    ["printf '1\\r\\n' > a", /CRLF/],
    ["chmod 755 a", /755/],
    ["printf '\\0\\1' > a", /binary/i],
  ]) {
    it(`shows a diff that is not empty for ${command}`, async () => {
      const { id, changes } = await run(command);
      const { undoRows } = window.workspace;
      const [{ key, diffable }] = changes.files;
      const [[reviewed], { afterText }] = [(await undoRows.review(id)).files, await undoRows.versions(id, key)];
      assert.ok(diffable);
      for (const text of [afterText, reviewed.note, await server.diff(server.tool)]) assert.match(text, difference);
    });
  }
});
