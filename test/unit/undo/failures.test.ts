import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Undo } from "../../../src/undo";
import { doubted, fault, inWorkspace, KILL, killedIn, listed, script, test, until } from "./workspace";

const NOBODY = 65534;
const FULL = 'throw Object.assign(new Error("ENOSPC"), { code: "ENOSPC" })';

/** Root can read and write anything, so it takes another identity for as long as `body` runs. */
async function unprivileged(workspace, body) {
  if (process.geteuid() !== 0) return body();
  spawnSync("chown", ["-R", `${NOBODY}`, workspace.top]);
  process.seteuid(NOBODY);
  try {
    await body();
  } finally {
    process.seteuid(0);
  }
}

describe("undo: when things go wrong", () => {
  test("a kill during a snapshot leaves nothing in the way of the next", async (workspace) => {
    workspace.sh("for n in 1 2 3 4; do echo $n >$n; done");
    const before = workspace.picture();
    assert.ok(killedIn(workspace, fault(["renameSync"], "++n === 6", KILL), 'await undo.begin("id", ["."])'));
    await workspace.undone((await workspace.run("rm ./*")).id);
    assert.deepEqual(workspace.picture(), before);
  });

  it("after a kill at any write of an undo, running it again finishes it, and Redo is whole", () =>
    inWorkspace(async (workspace) => {
      workspace.sh(
        "mkdir -p gone y; echo g >gone/g; echo x >x; echo y >y/y; seq 9 >text; ln -s x link; chmod 750 gone",
      );
      workspace.sh("edit s/8/eight/ text");
      const undone = workspace.picture();
      workspace.sh("seq 9 >text");
      const { id } = await workspace.run(
        "rm -r gone link; mv x t; mv y x; mv t y; edit s/2/two/ text; mkdir n; touch n/n",
      );
      workspace.sh("edit s/8/eight/ text");
      const found = workspace.picture();

      const writes = ["renameSync", "unlinkSync", "rmdirSync", "mkdirSync", "fchmodSync"];
      let step = 1;
      for (; ; step++) {
        const code = fault(writes, `!String(args[0]).includes("/storage/") && ++n === ${step}`, KILL);
        if (!killedIn(workspace, code, `await undo.reverse({ ids: ["${id}"] }, "killed ${step}")`)) break;
        const undo = await workspace.undone(id);
        assert.deepEqual(workspace.picture(), undone, `killed at write ${step}`);
        await workspace.undone(undo.id);
        assert.deepEqual(workspace.picture(), found, `killed at write ${step}`);
      }
      assert.ok(step > 15, `only ${step} writes`);
    })).timeout(120_000);

  test("an edit made while the undo runs is not overwritten", async (workspace) => {
    workspace.sh("echo 1 | tee a b");
    const { id } = await workspace.run("echo 2 | tee a b");
    const edit = `fs.writeFileSync(${JSON.stringify(workspace.path("b"))}, "mine")`;
    const racing = workspace.open(fault(["renameSync"], 'args[1].endsWith("/work/a")', edit));
    await assert.rejects(racing.reverse({ ids: [id] }, "undo"), /b: it changed during the undo/);
    assert.deepEqual([fs.readdirSync(workspace.root), workspace.read("b")], [["a", "b"], "mine"]);
  });

  test("a crashed worker costs one operation", async (workspace) => {
    const undo = workspace.open(fault(["lstatSync"], 'String(args[0]).endsWith("/crash")', "process.exit(1)"));
    workspace.sh("mkdir p q; touch p/crash");
    const [first, second] = await Promise.all(["p", "q"].map((name) => undo.begin(name, [workspace.path(name)])));
    assert.match(first.why, /worker thread stopped/);
    assert.deepEqual(second, {});
    workspace.sh("touch q/a");
    assert.deepEqual(listed((await undo.end("q")).changes), ["+a"]);
  });

  test("a worker that crashes at a command's end does not leave that command active", async (workspace) => {
    const undo = (workspace.undo = workspace.open(
      fault(["lstatSync"], 'String(args[0]).endsWith("/crash")', "process.exit(1)"),
    ));
    const id = await workspace.begin();
    workspace.sh("touch a crash");
    assert.match((await undo.end(id)).why, /worker thread stopped/);
    workspace.sh("rm crash");
    assert.deepEqual(doubted((await workspace.run("touch b")).changes), []);
    assert.deepEqual(listed((await undo.changes(id)).changes), ["+a"]);
  });

  test("a worker that cannot start, or was closed, gives reasons", async ({ top, roots, files, undo }) => {
    const broken = new Undo({ ...files(""), worker: join(top, "missing.js"), settings: () => ({}) });
    broken.warm(roots);
    assert.match((await broken.begin("id", roots)).why, /missing\.js/);
    assert.match((await broken.changes("id")).why, /missing\.js/);
    await Promise.all([broken.close(), undo.close()]);
    assert.match((await undo.begin("id", roots)).why, /shut down/);
    assert.match((await undo.end("id")).why, /shut down/);
  });

  test("a command waits for a slow snapshot only so long in all, and its changes then start unticked", async (workspace) => {
    const gate = join(workspace.top, "gate");
    const wait = `while (!fs.existsSync(${JSON.stringify(gate)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)`;
    const undo = (workspace.undo = workspace.open(fault(["lstatSync"], "true", wait), { beginMs: 1500 }));
    const request = { id: "slow", folders: workspace.roots, paths: [], takesSnapshot: true };
    assert.match((await undo.coverage(request)).noSnapshot, /not ready/);
    const first = await Promise.race([undo.begin("slow", workspace.roots), pause(1400)]);
    assert.match(first.why, /within 1.5 seconds/);
    workspace.sh("touch a ../gate");
    await undo.changes("queued behind the slow snapshot");
    workspace.sh("touch b");
    assert.deepEqual(doubted((await undo.end("slow")).changes), ["b"]);
    assert.deepEqual(doubted((await workspace.run("touch c")).changes), []);
  });

  describe("a full disk", () => {
    const whileFull = (workspace, where) =>
      workspace.open(
        fault(
          ["writeFileSync", "appendFileSync", "copyFileSync"],
          `fs.existsSync(${JSON.stringify(join(workspace.top, "full"))}) && ${where}`,
          FULL,
        ),
      );

    test("loses nothing: the next snapshot that works records the step", async (workspace) => {
      const undo = (workspace.undo = whileFull(workspace, "true"));
      workspace.sh("echo a >a; touch ../full");
      assert.match((await undo.begin("one", workspace.roots)).why, /disk is full/);
      await undo.end("one");
      workspace.sh("rm ../full");
      const id = await workspace.begin();
      workspace.sh("rm a; echo b >b; touch ../full");
      assert.match((await undo.end(id)).why, /disk is full/);
      await pause(30);
      workspace.sh("rm ../full; echo mine >later");
      await workspace.undone(id, { skip: null });
      assert.deepEqual([fs.readdirSync(workspace.root), workspace.read("a")], [["a", "later"], "a\n"]);
    });

    test("has its row recorded by itself once there is room", async (workspace) => {
      workspace.undo = whileFull(workspace, "true");
      const id = await workspace.begin();
      workspace.sh("touch a ../full");
      await workspace.undo.end(id);
      await pause(2500);
      workspace.sh("rm ../full");
      await until(() => workspace.rows.length > 0);
      assert.equal(workspace.rows[0].id, id);
    });

    for (const [title, where, message] of [
      ["under the store stops an undo before it starts", "true", /Nothing was .*disk is full/],
      [
        "under the workspace leaves files whole",
        'call === "writeFileSync" && typeof args[0] === "number"',
        /disk is full.*Run it again/,
      ],
    ]) {
      test(title, async (workspace) => {
        workspace.undo = whileFull(workspace, where);
        workspace.sh("echo a >a");
        const { id } = await workspace.run("echo b >a");
        const found = workspace.picture();
        workspace.sh("touch ../full");
        await assert.rejects(workspace.reverse(id), message);
        assert.deepEqual(workspace.picture(), found);
        workspace.sh("rm ../full");
        await workspace.undone(id);
        assert.equal(workspace.read("a"), "a\n");
      });
    }
  });

  test("what cannot be read is taken neither for removed nor for added", async (workspace) => {
    workspace.sh("mkdir closes opens shut; echo a | tee closes/a opens/a secret; chmod 0 opens shut secret");
    await unprivileged(workspace, async () => {
      const { id, changes } = await workspace.run(() => {
        fs.chmodSync(workspace.path("closes"), 0);
        fs.chmodSync(workspace.path("opens"), 0o755);
        fs.writeFileSync(workspace.path("new"), "");
      });
      assert.deepEqual(listed(changes), ["+new"]);
      assert.match(changes.caveats.join("\n"), /could not be read.*: closes, opens\./);
      const { leftOut } = await workspace.undo.coverage({
        id,
        folders: workspace.roots,
        paths: [],
        takesSnapshot: true,
      });
      assert.deepEqual(leftOut.map(({ name }) => name).sort(), ["closes", "secret", "shut"]);
      await workspace.undone(id);
      assert.equal(workspace.read("opens/a"), "a\n");
    });
  });

  test("a folder that cannot be written to refuses the undo", async (workspace) => {
    workspace.sh("mkdir d; echo a | tee a d/a");
    const { id, changes } = await workspace.run("rm a d/a");
    workspace.sh("chmod a-w d");
    // The check goes by the real user, which a process cannot change and get back.
    const user = process.getuid() === 0 ? { uid: NOBODY } : {};
    if (user.uid) spawnSync("chown", ["-R", `${NOBODY}`, workspace.top]);
    const body = `return (await undo.reverse({ ids: ["${id}"] }, "undo")).obstacles.map(({ key, why }) => [key, why])`;
    const { stdout } = spawnSync(process.execPath, script(workspace, "", body), user);
    assert.deepEqual(JSON.parse(stdout), [[changes.files[1].key, "The folder d is not writable."]]);
  });

  test("read-only folders come and go", async (workspace) => {
    workspace.sh("mkdir -p d/e; echo a >d/e/a; chmod -R a-w d");
    const before = workspace.picture();
    const { id } = await workspace.run("chmod u+w d; mv d moved; chmod u-w moved");
    await unprivileged(workspace, () => workspace.undone(id));
    assert.deepEqual(workspace.picture(), before);
  });

  for (const [title, harm] of [
    ["missing", (path) => fs.rmSync(path)],
    ["damaged", (path) => fs.writeFileSync(path, "x\n")],
  ]) {
    test(`a ${title} copy refuses the undo, and is made again for the next command`, async (workspace) => {
      workspace.sh("echo a | tee a twin; echo b >b; seq 50 | xargs touch");
      const { id, changes } = await workspace.run("rm a b");
      harm(workspace.copyOf("a\n"));
      const { obstacles } = await workspace.reverse(id);
      assert.deepEqual(
        obstacles.map(({ key, why }) => [key, why]),
        [[changes.files[0].key, "Its saved copy is missing or damaged."]],
      );
      assert.ok(!fs.existsSync(workspace.path("b")));
      await assert.rejects(workspace.undo.fileVersions(id, obstacles[0].key), /copy of a is missing/);
      await workspace.undone((await workspace.run("rm twin")).id);
      assert.equal(workspace.read("twin"), "a\n");
    });

    test(`a file whose copy is ${title} is copied again before it is removed`, async (workspace) => {
      const { id } = await workspace.run("echo a >a");
      harm(workspace.copyOf("a\n"));
      await workspace.undone((await workspace.undone(id)).id);
      assert.equal(workspace.read("a"), "a\n");
    });
  }

  test("a copy that is gone by the end of the command is a caveat", async (workspace) => {
    workspace.sh("echo a >a");
    const { changes } = await workspace.run(`rm a '${workspace.copyOf("a\n")}'`);
    assert.match(changes.caveats.join(), /copies of these are missing: a\./);
  });
});
