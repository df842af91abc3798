import assert from "node:assert/strict";
import * as fs from "node:fs";
import { check, listed, picture, test } from "./workspace";

const coverage = (workspace, names, takesSnapshot) =>
  workspace.undo.coverage({ id: "id", folders: workspace.roots, paths: names.map(workspace.path), takesSnapshot });

describe("undo: what a line names outside the workspace", () => {
  for (const command of ["rm -rf ../photos", "mv ../photos here", "echo x >../photos/one"]) {
    test(`comes back after ${command}, and goes again with Redo`, async (workspace) => {
      workspace.sh("mkdir -p ../photos/old; cd ../photos; echo 1 >one; large old/big; repo");
      const state = () => [
        workspace.picture(),
        fs.existsSync(workspace.path("../photos")) && picture(workspace.path("../photos"), { git: true }),
      ];
      const before = state();
      const { id } = await workspace.run(command, { named: ["../photos"] });
      const after = state();
      const undo = await workspace.undone(id, { skip: null });
      assert.deepEqual(state(), before);
      await workspace.undone(undo.id, { skip: null });
      assert.deepEqual(state(), after);
    });
  }

  check({
    "a folder that holds the workspace": {
      given: "mkdir -p all/p; echo a | tee all/a all/p/a",
      roots: ["all/p"],
      named: ["all"],
      command: "rm -r all/p/a",
      files: ["-a"],
    },
  });

  test("is covered though another snapshot came between the verdict's and the command", async (workspace) => {
    workspace.sh("echo a >../notes");
    await coverage(workspace, ["../notes"], true);
    await workspace.run("true");
    await workspace.undone((await workspace.run("rm ../notes", { named: ["../notes"], hasSnapshot: true })).id);
    assert.equal(workspace.read("../notes"), "a\n");
  });

  test("is covered for that one command", async (workspace) => {
    workspace.sh("echo a >../notes");
    const { changes } = await workspace.run("echo b >../notes", { named: ["../notes"] });
    assert.deepEqual(listed(changes), [`~${workspace.path("../notes")}`]);
    assert.deepEqual([(await workspace.run("rm ../notes")).changes, await workspace.edits()], [undefined, []]);
  });

  test("a folder that is named in capitals comes back, on a disk that ignores case", async (workspace) => {
    workspace.sh("mkdir ../data; echo a >../data/a");
    // As on macOS: every call finds the folder, and realpath gives the name that it has on the disk.
    workspace.undo = workspace.open(`
      const ignoringCase = (call) => (path, ...rest) => call(String(path).replace("/DATA", "/data"), ...rest);
      fs.lstatSync = ignoringCase(fs.lstatSync);
      fs.realpathSync.native = ignoringCase(fs.realpathSync.native);`);
    await workspace.undone((await workspace.run("rm -r ../data", { named: ["../DATA"] })).id);
    assert.equal(workspace.read("../data/a"), "a\n");
  });

  test("what does not fit is told of beforehand, and nothing of it is copied for a question", async (workspace) => {
    workspace.sizeMiB = 8;
    workspace.sh("large big; large ../huge; echo private >../outside");
    const names = ["big", "../huge", "../outside", "missing"];
    for (const takesSnapshot of [false, true]) {
      const { uncovered } = await coverage(workspace, names, takesSnapshot);
      assert.deepEqual(uncovered, names.slice(0, 2).map(workspace.path));
      assert.equal(fs.existsSync(workspace.copyOf("private\n")), takesSnapshot);
    }
  });
});
