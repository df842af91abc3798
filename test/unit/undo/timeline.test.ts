// Whose each change is, and Rewind.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { doubted, KILL, killedIn, listed, test } from "./workspace";

const changesOf = async (workspace, id) => (await workspace.undo.changes(id)).changes;
const editsOf = async (workspace) =>
  Promise.all((await workspace.edits()).map(async (id) => listed(await changesOf(workspace, id))));
const byDefault = { skip: null };

/** The disk's times lag the clock by a few milliseconds. */
const TICK_MS = 25;

async function startJob(workspace) {
  const id = await workspace.begin();
  await workspace.undo.setState(id, "idle");
  return id;
}

describe("undo: the timeline", () => {
  test("edits between commands are a row, which names the jobs and can be undone", async (workspace) => {
    const job = await startJob(workspace);
    workspace.sh("echo mine >a");
    await workspace.run("touch b");
    const [{ id, edits }] = workspace.rows;
    assert.deepEqual([edits.jobs, listed(await changesOf(workspace, id))], [[job], ["+a"]]);
    await workspace.undone(id);
    assert.deepEqual(fs.readdirSync(workspace.root), ["b"]);
  });

  test("a dev server owns only what changes during its calls", async (workspace) => {
    workspace.sh("echo a >a; repo");
    const job = await workspace.begin();
    workspace.sh("touch started");
    await workspace.undo.setState(job, "idle");
    workspace.sh("echo mine >a; git commit -qam mine");
    await workspace.undo.setState(job, "waiting");
    workspace.sh("touch during-a-wait");
    await workspace.undo.setState(job, "idle");
    await workspace.undo.setState(job, "active");
    workspace.sh("touch typed");
    await workspace.undo.setState(job, "waiting");
    workspace.sh("touch last");
    assert.deepEqual(listed((await workspace.undo.end(job)).changes), ["+last", "+started", "+typed"]);
    await workspace.undone(job, byDefault);
    assert.equal(workspace.sh("git log -1 --format=%s; git status -s"), "mine\n?? during-a-wait\n");
  });

  test("a job that is stopped during a wait does not own that wait", async (workspace) => {
    const job = await startJob(workspace);
    await workspace.undo.setState(job, "waiting");
    workspace.sh("touch mine");
    assert.deepEqual([await workspace.undo.end(job, { byItself: false }), await editsOf(workspace)], [{}, [["+mine"]]]);
  });

  test("a step with two active commands shows in both rows, unticked, also across windows", async (workspace) => {
    const { undo, roots } = workspace;
    const other = workspace.open();
    await undo.begin("first", roots);
    workspace.sh("touch early");
    await other.begin("second", roots);
    workspace.sh("touch both");
    const first = await undo.end("first");
    workspace.sh("touch late");
    const second = await other.end("second");
    assert.deepEqual([listed(first.changes), doubted(first.changes)], [["+both", "+early"], ["both"]]);
    assert.deepEqual([listed(second.changes), doubted(second.changes)], [["+both", "+late"], ["both"]]);
    await workspace.undone(["first", "second"]);
    assert.deepEqual(fs.readdirSync(workspace.root), []);
  });

  test("what starts unticked is listed, however long the list", async (workspace) => {
    workspace.sh("echo z >../z");
    await pause(TICK_MS * 2);
    const { id, changes } = await workspace.run("seq 400 | xargs touch; mv ../z z");
    assert.deepEqual([changes.total, changes.files.length, doubted(changes)], [401, 301, ["z"]]);
    assert.deepEqual(await workspace.open().changes(id), { changes });
  });

  test("an undo during a command is not that command's", async (workspace) => {
    const { id } = await workspace.run("touch a");
    const { changes } = await workspace.run(async () => {
      await workspace.undone(id);
      workspace.sh("touch b");
    });
    assert.deepEqual(listed(changes), ["+b"]);
  });

  test("a killed server's command keeps what it changed up to then, and later edits are nobody's", async (workspace) => {
    workspace.sh("echo a >a");
    assert.ok(
      killedIn(workspace, "", `await undo.begin("cut", ["."]); fs.rmSync("a"); fs.writeFileSync("b", ""); ${KILL}`),
    );
    workspace.sh("touch mine");
    // As if a minute had passed.
    workspace.undo = workspace.open(`
      const { lstatSync } = fs;
      fs.lstatSync = (path, ...rest) => {
        const stats = lstatSync(path, ...rest);
        if (stats && String(path).endsWith("/mine")) stats.ctimeMs += 60000;
        return stats;
      };`);
    assert.deepEqual(
      [await editsOf(workspace), listed(await changesOf(workspace, "cut"))],
      [[["+mine"]], ["-a", "+b"]],
    );
  });

  test("of three windows that undo one command at once, one does it, exactly", async (workspace) => {
    workspace.sh("many d/e 50; chmod 755 d d/e");
    const before = workspace.picture();
    const { id } = await workspace.run("rm -r d");
    const results = await Promise.all([1, 2, 3].map((n) => workspace.open().reverse({ ids: [id] }, `undo ${n}`)));
    assert.deepEqual([results.map(({ changes }) => changes.total).sort(), workspace.picture()], [[0, 0, 50], before]);
  });
});

describe("undo: a file that the user saves while a command runs", () => {
  for (const command of ["mv src lib", "git stash -q", "git checkout -- .", "rm -rf src"]) {
    test(`comes back as it was saved after ${command}`, async (workspace) => {
      workspace.sh("mkdir src; echo old >src/a; repo");
      const { id } = await workspace.run(async () => {
        await workspace.save("src/a", "saved\n");
        await pause(TICK_MS);
        workspace.sh(command);
      });
      await workspace.undone(id, byDefault);
      assert.deepEqual(
        [workspace.sh("git status -s; git stash list"), workspace.read("src/a")],
        [" M src/a\n", "saved\n"],
      );
    });
  }

  for (const [command, holder] of [
    ["mv src lib", "cat lib/a lib/new"],
    ["git stash -qu", "git show stash:src/a stash^3:src/new"],
  ]) {
    test(`is kept after ${command}, also if no editor reported it`, async (workspace) => {
      workspace.sh("mkdir src; echo old >src/a; repo");
      const { id } = await workspace.run(`echo saved | tee src/a src/new; sleep 0.4; ${command}`);
      await workspace.undone(id, byDefault);
      assert.equal(workspace.sh(holder), "saved\nsaved\n");
    });
  }

  test("belongs to no command, though the command ends before it is copied", async (workspace) => {
    const id = await workspace.begin();
    const other = workspace.open("for (const end = Date.now() + 500; Date.now() < end; );");
    workspace.sh("mkdir .vscode; echo rule >.vscode/settings.json; touch theirs");
    other.noteUserChanges([workspace.path(".vscode/settings.json")]);
    assert.deepEqual(listed((await workspace.undo.end(id)).changes), ["+theirs"]);
  });

  test("keeps apart what the command did to it before", async (workspace) => {
    workspace.sh("seq 9 >a");
    const { id } = await workspace.run(async () => {
      workspace.sh("edit s/1/one/ a");
      await pause(TICK_MS * 2);
      workspace.undo.noteUserChanges([workspace.path("a")], true);
      await workspace.undo.changes("queued behind the copy");
      await workspace.save("a", workspace.read("a").replace("9", "nine"));
    });
    await workspace.undone(id, byDefault);
    assert.equal(workspace.read("a").replaceAll("\n", ""), "12345678nine");
  });

  test("survives Undo from here, though a later command renames it", async (workspace) => {
    const first = await workspace.run(async () => {
      await workspace.save("mine", "saved\n");
      workspace.sh("touch theirs");
    });
    await pause(TICK_MS);
    await workspace.undone([first.id, (await workspace.run("mv mine renamed")).id]);
    assert.deepEqual(fs.readdirSync(workspace.root), ["mine"]);
  });

  test("makes one row of many saves, and another if a job then removes it", async (workspace) => {
    await startJob(workspace);
    for (const text of ["1", "2", "3"]) await workspace.save("a", text);
    await pause(TICK_MS);
    workspace.sh("rm a");
    await workspace.run("true");
    assert.deepEqual(await editsOf(workspace), [["+a"], ["-a"]]);
    await workspace.undone((await workspace.edits())[1]);
    assert.equal(workspace.read("a"), "3");
  });
});

describe("undo: Rewind", () => {
  test("takes back commands, edits and commits, marks their rows, and can be undone", async (workspace) => {
    workspace.sh("echo a >a; repo; echo staged >s; git add s");
    const state = () => [workspace.picture(), workspace.gitState()];
    const before = state();
    const first = await workspace.run("echo 1 >a");
    workspace.sh("echo 2 >a; echo new >new");
    const second = await workspace.run("commit; git switch -qc side");
    workspace.sh("rm new; git stash -q; touch last");
    const after = state();
    const statuses = async () =>
      Promise.all(
        [first.id, second.id, ...(await workspace.edits())].map(async (id) => (await changesOf(workspace, id)).status),
      );
    const { id } = await workspace.rewind(first.id);
    assert.deepEqual([state(), new Set(await statuses())], [before, new Set(["undone"])]);
    await workspace.undone(id);
    assert.deepEqual([state(), new Set(await statuses())], [after, new Set(["redone"])]);
  });

  test("takes back an undo too, so the undone command is in effect again", async (workspace) => {
    const [first, second] = [await workspace.run("touch a"), await workspace.run("touch b")];
    await workspace.undone(first.id);
    await workspace.rewind(second.id);
    assert.deepEqual(
      [fs.readdirSync(workspace.root), (await changesOf(workspace, first.id)).status],
      [["a"], "redone"],
    );
  });

  test("gets past a conflict for the named files alone", async (workspace) => {
    workspace.sh("echo 0 | tee a b");
    const { id } = await workspace.run("echo 1 | tee a b");
    workspace.sh("echo 2 | tee a b");
    assert.ok((await workspace.reverse(id)).obstacles.every(({ isLaterWork }) => isLaterWork));
    await workspace.rewind(id, { only: ["a"], bases: workspace.roots });
    assert.equal(workspace.read("a") + workspace.read("b"), "0\n2\n");
  });

  test("goes back to a command that changed nothing, or only read", async (workspace) => {
    await workspace.run("true");
    workspace.sh("touch before");
    await pause(TICK_MS);
    const at = Date.now();
    const { id } = await workspace.run("true");
    const readAt = Date.now();
    await pause(TICK_MS);
    workspace.sh("touch after");
    for (const moment of [
      { id, at },
      { id: "a read", at: readAt },
    ]) {
      const { changes } = await workspace.undo.preview({ rewindTo: moment });
      assert.deepEqual(listed(changes), ["-after"]);
    }
  });

  test("does only what its list showed", async (workspace) => {
    const { id } = await workspace.run("touch a b");
    const target = { rewindTo: { id, at: 0 } };
    for (const change of ["touch unseen", "echo edited >b"]) {
      const { plan, changes } = await workspace.undo.preview(target);
      workspace.sh(change);
      for (const skip of [undefined, [changes.files[0].key]])
        assert.ok((await workspace.takeBack(target, { plan, skip })).hasOtherPlan);
    }
    const { plan, changes } = await workspace.undo.preview(target);
    await workspace.takeBack(target, { plan, skip: [changes.files[0].key] });
    assert.deepEqual(fs.readdirSync(workspace.root), ["a"]);
  });
});
