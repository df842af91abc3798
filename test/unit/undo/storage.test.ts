import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { listed, test } from "./workspace";

function age(paths, days) {
  const then = new Date(Date.now() - days * 24 * 60 * 60 * 1000);
  for (const path of paths) fs.utimesSync(path, then, then);
}

const rewrite = (path, change) => fs.writeFileSync(path, change(fs.readFileSync(path, "utf8")));

/** A step that alone names the copy of "a\n". */
async function removal(workspace) {
  workspace.sh("echo a >a");
  const { id } = await workspace.run("rm a");
  return { id, file: workspace.stored("records")[0], hasCopy: () => fs.existsSync(workspace.copyOf("a\n")) };
}

describe("undo: storage", () => {
  test("is private, and an id is never a path", async (workspace) => {
    fs.mkdirSync(workspace.storage, { mode: 0o755 });
    for (const id of ["../../work/x", "a\0b", "日本", "x".repeat(5000)]) {
      await workspace.undo.begin(id, workspace.roots);
      workspace.sh("echo a >>a");
      const { changes } = await workspace.undo.end(id);
      assert.deepEqual(await workspace.undo.changes(id), { changes });
    }
    assert.deepEqual(fs.readdirSync(workspace.root), ["a"]);
    assert.equal(fs.statSync(workspace.storage).mode & 0o777, 0o700);
    assert.deepEqual([...new Set(workspace.stored("").map((path) => fs.statSync(path).mode & 0o777))], [0o600]);
  });

  test("an undo's id is not used twice, and a path that did not change is refused", async (workspace) => {
    const { id } = await removal(workspace);
    await assert.rejects(workspace.reverse(id, { only: [workspace.path("b")] }), /not among/);
    const undo = await workspace.undone(id);
    await assert.rejects(workspace.undo.reverse({ ids: [undo.id] }, undo.id), /id is taken/);
  });

  for (const [title, harm] of Object.entries({
    "is damaged": (path) => fs.writeFileSync(path, fs.readFileSync(path, "latin1").replaceAll("[", "{")),
    "is missing": (path) => fs.rmSync(path),
  })) {
    test(`a head that ${title} costs no row, and nothing is rewound across the gap`, async (workspace) => {
      const { id } = await removal(workspace);
      harm(join(workspace.storage, "snapshots/head"));
      workspace.undo = workspace.open();
      const later = await workspace.run("touch b");
      await assert.rejects(workspace.rewind(id), /cannot go back that far/);
      await workspace.rewind(later.id);
      await workspace.undone(id);
      assert.deepEqual(fs.readdirSync(workspace.root), ["a"]);
    });
  }

  test("a head of a newer version is left untouched", async (workspace) => {
    await removal(workspace);
    const head = join(workspace.storage, "snapshots/head");
    fs.writeFileSync(head, '{"v":4}\n');
    assert.match((await workspace.undo.begin("id", workspace.roots)).why, /newer version/);
    await assert.rejects(workspace.undo.prune(0), /newer version/);
    assert.equal(fs.readFileSync(head, "utf8"), '{"v":4}\n');
  });

  for (const [title, change] of Object.entries({
    "cut short": (text) => text.slice(0, -20),
    "that leads out of the workspace": (text) => text.replace('/work/a"', '/work/../a"'),
  })) {
    test(`a record ${title} costs only itself`, async (workspace) => {
      const { id, file } = await removal(workspace);
      const other = await workspace.run("touch b");
      rewrite(file, change);
      await workspace.undo.prune(30);
      assert.match((await workspace.undo.changes(id)).why, /damaged/);
      await assert.rejects(workspace.reverse(id), /damaged/);
      assert.deepEqual(listed((await workspace.undone(other.id)).done), ["-b"]);
    });
  }

  for (const [title, change] of Object.entries({
    "like ours": (text) => text.replace('"v":3', '"v":4'),
    "that names no copy in a way that we know": () => '{"v":4,"packed":"AAAA"}',
  })) {
    test(`a newer record ${title} is left untouched, with its copies`, async (workspace) => {
      const { id, file, hasCopy } = await removal(workspace);
      rewrite(file, change);
      const text = fs.readFileSync(file, "utf8");
      age([file], 100);
      await workspace.undo.prune(30);
      assert.match((await workspace.undo.changes(id)).why, /newer version|no longer kept/);
      assert.deepEqual([fs.readFileSync(file, "utf8"), hasCopy()], [text, true]);
    });
  }

  describe("pruning", () => {
    test("keeps old copies that a record names, until the record goes", async (workspace) => {
      const { id, file, hasCopy } = await removal(workspace);
      age([file], 29);
      await workspace.run("touch later");
      await workspace.undo.prune(30);
      assert.ok(hasCopy());
      await assert.rejects(workspace.undo.prune(NaN), /number/);
      await workspace.undo.prune(28);
      assert.ok(!hasCopy());
      assert.match((await workspace.undo.changes(id)).why, /no longer kept/);
    });

    test("keeps what a running command needs, in this window or another", async (workspace) => {
      workspace.sh("echo a >a");
      const { id } = await workspace.run(async () => {
        workspace.sh("rm a");
        await workspace.run("true");
        await workspace.undo.prune(0);
        await workspace.open().prune(0);
      });
      await workspace.undone(id);
      assert.equal(workspace.read("a"), "a\n");
    });
  });

  describe("clearing", () => {
    test("removes everything, and every window's later snapshots work", async (workspace) => {
      const { id } = await removal(workspace);
      await workspace.save("keep", "keep\n");
      await workspace.open().clear();
      assert.deepEqual([workspace.stored(""), fs.existsSync(workspace.path("../saves"))], [[], false]);
      assert.match((await workspace.undo.changes(id)).why, /no longer kept/);
      await workspace.undone((await workspace.run("rm keep")).id);
      assert.equal(workspace.read("keep"), "keep\n");
    });

    test("leaves a running command its undo", async (workspace) => {
      workspace.sh("echo a >a");
      const { id } = await workspace.run(async () => {
        workspace.sh("rm a");
        await workspace.undo.clear();
      });
      await workspace.undone(id);
      assert.equal(workspace.read("a"), "a\n");
    });
  });

  // Each sample is what a release stored. Never regenerate one: add one for each new version.
  test("version 1, as saved, is opened, pruned and undone", async (workspace) => {
    fs.cpSync(join(__dirname, "fixtures/v1"), workspace.storage, { recursive: true });
    for (const file of workspace.stored("records"))
      rewrite(file, (text) => text.replaceAll("/workspace", workspace.root));
    age(workspace.stored("records"), 1);
    age(workspace.stored("snapshots"), 1);
    age(workspace.stored("copies"), 100);
    await workspace.undo.prune(30);

    // The undo in the sample was killed after it had removed `added`.
    workspace.sh("echo untouched >untouched; echo new >changed; ln -s changed link");
    const { changes } = await workspace.undo.changes("sample");
    assert.deepEqual(listed(changes), ["+added", "~changed", "~link", "-src/café"]);
    assert.match(changes.files[1].doubt, /saved in the editor/);
    assert.match(changes.caveats.join(), /5 MiB/);
    const { done } = await workspace.undone("sample");
    assert.deepEqual(listed(done), ["-added", "~changed", "~link", "+src/café"]);
    workspace.sh('holds changed old; holds src/café gone; test -x src/café; test "$(readlink link)" = untouched');
  });

  test("version 3, as saved, is opened, undone and rewound", async (workspace) => {
    fs.cpSync(join(__dirname, "fixtures/v3"), workspace.storage, { recursive: true });
    for (const file of ["records", "undone", "snapshots"].flatMap((part) => workspace.stored(part)))
      rewrite(file, (text) => text.replaceAll('"/workspace', `"${workspace.root}`));
    // In the sample, `first` changed a file and removed one, an edit followed, and an undo brought the removed one back.
    workspace.sh("echo new >changed; echo gone >removed; echo mine >edited");
    const rows = await workspace.undo.catchUp();
    assert.deepEqual(
      rows.map(({ id, edits }) => (edits ? "edits" : id)),
      ["first", "edits", "undo"],
    );
    assert.equal((await workspace.undo.changes("first")).changes.status, "partlyUndone");
    await workspace.undone("undo");
    assert.deepEqual(fs.readdirSync(workspace.root), ["changed", "edited"]);
    await workspace.rewind("first");
    workspace.sh("holds changed old; holds removed gone; test ! -e edited");
  });

  test("version 2, as saved, is opened, recovered and undone", async (workspace) => {
    fs.cpSync(join(__dirname, "fixtures/v2"), workspace.storage, { recursive: true });
    for (const file of ["records", "undone", "running", "snapshots"].flatMap((part) => workspace.stored(part)))
      rewrite(file, (text) => text.replaceAll('"/workspace', `"${workspace.root}`));
    // Fixed dates give the commit the id that the sample names. The command that was interrupted removed `untouched`.
    workspace.sh(`export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
      echo old >changed; echo untouched >untouched; repo; echo new >changed; rm untouched`);
    const [{ id }] = await workspace.undo.catchUp();
    assert.deepEqual([id, listed((await workspace.undo.changes(id)).changes)], ["interrupted", ["-untouched"]]);
    await assert.rejects(workspace.rewind("sample"), /cannot go back that far/);
    assert.equal((await workspace.undo.changes("sample")).changes.status, "partlyUndone");
    await workspace.undone(["sample", "interrupted"]);
    workspace.sh("holds changed old; holds untouched untouched; git rev-parse side");
  });
});
