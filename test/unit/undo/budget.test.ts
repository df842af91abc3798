import assert from "node:assert/strict";
import * as fs from "node:fs";
import { overBudget } from "../../../src/undo/snapshot/budget";
import { folderNode } from "../../../src/undo/snapshot/tree";
import { check, fault, listed, test } from "./workspace";

const MIB = 2 ** 20;
const random = (name, mib) => `head -c ${mib * MIB} /dev/urandom >${name}`;

const leftOut = async (workspace) => {
  const request = { id: "id", folders: workspace.roots, paths: [], takesSnapshot: true };
  return (await workspace.undo.coverage(request)).leftOut.map(({ name }) => name).sort();
};

/** A file with several names counts once. */
function storedMiB(workspace) {
  const sizes = new Map(
    workspace
      .stored("")
      .map((path) => fs.statSync(path))
      .map(({ ino, size }) => [ino, size]),
  );
  return [...sizes.values()].reduce((a, b) => a + b, 0) / MIB;
}

describe("undo: what is left out of a budget of 100 MiB", () => {
  /** A number is a file of that many MiB, and a pair is so many files of that size. */
  const nodes = (path, shape) => {
    if (typeof shape === "number") return [{ type: "file", path, stamp: { size: shape * MIB }, hash: "" }];
    if (Array.isArray(shape)) return Array.from({ length: shape[0] }, (_, n) => nodes(`${path}${n}`, shape[1])).flat();
    return [
      folderNode(
        path,
        {},
        Object.entries(shape).flatMap(([name, part]) => nodes(`${path}/${name}`, part)),
      ),
    ];
  };
  for (const [shape, expected] of [
    [{ a: 60, b: 40 }, []],
    [{ a: 41, d: { b: 60, small: 1 } }, ["/w/d/b"]],
    [{ d: { a: 90, b: 80, c: 70, small: 1 } }, ["/w/d/a", "/w/d/b"]],
    [{ videos: { v: [4, 30] }, one: 80 }, ["/w/one", "/w/videos/v0"]],
    [{ data: { notes: 0.1, raw: { image: [2000, 0.1] } }, src: { large: 0.5 } }, ["/w/data/raw"]],
    [{ image: [2000, 0.1] }, ["/w"]],
  ]) {
    it(`${JSON.stringify(shape)} loses ${expected.join(", ") || "nothing"}`, () =>
      assert.deepEqual(overBudget(nodes("/w", shape), 100 * MIB), expected));
  }
});

describe("undo: a workspace that does not fit", () => {
  check({
    "a left-out file that did not change is not mentioned": {
      sizeMiB: 8,
      given: "large big",
      command: "touch a",
      files: ["+a"],
    },
    "what was made from a left-out file starts unticked": {
      sizeMiB: 8,
      given: "large big",
      command: "gzip big",
      files: ["+big.gz"],
      unticked: ["big.gz"],
      caveats: [/left out.*: big\./],
      verify: "test ! -e big.gz",
    },
    "a new file that does not fit stays": {
      sizeMiB: 8,
      command: "large big; touch a",
      files: ["+a"],
      caveats: [/left out.*: big\./],
      verify: "test ! -e a; test -e big",
    },
  });

  test("a file that grows past any limit comes back, unless it has changed again", async (workspace) => {
    workspace.sh("echo mine | tee a b");
    const { id, changes } = await workspace.run(() =>
      ["a", "b"].forEach((name) => fs.truncateSync(workspace.path(name), 2 ** 36)),
    );
    fs.truncateSync(workspace.path("b"), 2 ** 37);
    const { done, leftAlone } = await workspace.undone(id, { skip: null });
    assert.deepEqual(
      [listed(changes), workspace.read("a"), leftAlone.map(({ name }) => name)],
      [["~a", "~b"], "mine\n", ["b"]],
    );
    assert.match(done.caveats.join(), /Redo cannot bring back.*: a\./);
  });

  test("a left-out file that is moved over a small one is not removed for it", async (workspace) => {
    workspace.sizeMiB = 8;
    workspace.sh("large big; echo a >a");
    await workspace.undone((await workspace.run("mv big a")).id);
    assert.ok(fs.statSync(workspace.path("a")).size > MIB);
  });

  for (const [command, kept] of [
    ["mv big a", "a"],
    ["gzip big", "big.gz"],
    ["mv p/.git old", "old/HEAD"],
    ["cd p; mv ../big .; git stash -qu", "p/.git/refs/stash"],
    ["mv p q", "q/.git/HEAD"],
  ]) {
    test(`Rewind leaves the only copy of what was left out, after ${command}`, async (workspace) => {
      workspace.sizeMiB = 8;
      workspace.sh(`large big; mkdir p; cd p; ${random("x", 5)}; repo; rm x`);
      const { id } = await workspace.run("echo a >a");
      await workspace.run(command);
      assert.match((await workspace.rewind(id)).leftAlone[0].why, /only copy/);
      assert.ok(fs.existsSync(workspace.path(kept)));
    });
  }

  test("the largest is left out before it is copied, and is covered once there is room", async (workspace) => {
    workspace.sizeMiB = 10;
    workspace.sh(`${random("a", 3)}; ${random("b", 4)}`);
    assert.deepEqual([await leftOut(workspace), storedMiB(workspace) < 4], [["b"], true]);
    await workspace.run("rm a");
    assert.deepEqual(await leftOut(workspace), []);
  });

  test("a quarter of the free disk is the limit, whatever the setting says", async (workspace) => {
    workspace.undo = workspace.open(`fs.statfsSync = () => ({ bavail: 32, bsize: ${MIB} });`);
    workspace.sh(`${random("a", 3)}; ${random("b", 5)}`);
    assert.deepEqual(await leftOut(workspace), ["b"]);
  });

  test("a large file that there is no time for is left out until it is copied", async (workspace) => {
    workspace.sh("large big");
    const slow = fault(
      ["lstatSync"],
      'String(args[0]).endsWith("/big") && n++ === 0',
      "for (const end = Date.now() + 2500; Date.now() < end; );",
    );
    workspace.undo = workspace.open(slow, { beginMs: 3000 });
    const request = { id: "id", folders: workspace.roots, paths: [], takesSnapshot: true };
    const first = await workspace.undo.coverage(request);
    assert.ok(first.noSnapshot || /not been copied/.test(first.leftOut[0].why));
    assert.deepEqual(listed((await workspace.run("rm big")).changes), ["-big"]);
  });
});

describe("undo: a store that is full", () => {
  test("loses its oldest rows, each one whole", async (workspace) => {
    workspace.sizeMiB = 12;
    workspace.sh(random("a", 2));
    const job = await workspace.begin();
    workspace.sh("touch early");
    await workspace.undo.setState(job, "idle");
    const ids = [];
    for (let round = 0; round < 8; round++) {
      ids.push((await workspace.run(random("a", 2))).id);
      assert.ok(storedMiB(workspace) <= 12, `${storedMiB(workspace)} MiB`);
    }
    await workspace.undo.setState(job, "active");
    workspace.sh("touch late");
    await workspace.undo.end(job);

    const areKept = await Promise.all([job, ...ids].map(async (id) => "changes" in (await workspace.undo.changes(id))));
    const firstKept = areKept.indexOf(true);
    assert.deepEqual([firstKept > 2, areKept.slice(firstKept).every(Boolean)], [true, true]);
    await assert.rejects(workspace.rewind(ids[0], { at: 0 }), /cannot go back that far/);
    await workspace.rewind(ids[firstKept - 1]);
  });

  test("loses old rows of edits too, and keeps the latest command", async (workspace) => {
    workspace.sizeMiB = 12;
    const { id } = await workspace.run("touch made");
    for (let round = 0; round < 10; round++) {
      workspace.sh(random("a", 2));
      await workspace.run("true");
    }
    assert.ok(storedMiB(workspace) <= 12, `${storedMiB(workspace)} MiB`);
    assert.deepEqual(listed((await workspace.undone(id)).done), ["-made"]);
  });

  test("is not filled by a large log that grows, and every length of that comes back", async (workspace) => {
    workspace.sh(random("log", 2));
    const rows = [];
    for (let round = 0; round < 5; round++)
      rows.push({ before: workspace.picture(), ...(await workspace.run("date >>log")) });
    assert.ok(storedMiB(workspace) < 2.5, `${storedMiB(workspace)} MiB`);
    for (const { id, before } of [rows[3], rows[0], rows[4]]) {
      await workspace.rewind(id);
      assert.deepEqual(workspace.picture(), before);
    }
  });
});
