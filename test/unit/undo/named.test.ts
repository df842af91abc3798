import assert from "node:assert/strict";
import { check, test } from "./workspace";

const DATA = "echo data >.gitignore; many data; large data/big; repo";

describe("undo: what a line names for removal or overwriting", () => {
  check({
    "a large file, removed": { given: "large big", named: ["big"], command: "rm big", files: ["-big"] },
    "a large file, overwritten": { given: "large big", named: ["big"], command: ": >big", files: ["~big"] },
    "a large file, compressed": { given: "large big", named: ["big"], command: "gzip big", files: ["-big", "+big.gz"] },
    "a large file, renamed": { given: "large big", named: ["big"], command: "mv big old", files: ["-big", "+old"] },
    "large files, by a pattern": {
      given: "large a.log; large b.log",
      named: ["*.log"],
      command: "rm ./*.log",
      files: ["-a.log", "-b.log"],
    },
    "a file in an ignored folder": { given: DATA, named: ["data/7"], command: "rm data/7", files: ["-data/7"] },
    "a large file that was not named leaves what was made from it unticked": {
      given: "large big",
      command: "gzip big",
      files: ["+big.gz"],
      unticked: ["big.gz"],
      caveats: [/5 MiB.*: big\./],
      verify: "test ! -e big.gz",
    },
  });

  test("an ignored folder comes back whole", async (workspace) => {
    workspace.sh(DATA);
    const before = workspace.picture();
    const { id, changes } = await workspace.run("rm -r data", { named: ["data"] });
    assert.deepEqual([changes.total, changes.caveats], [1002, []]);
    await workspace.undone(id);
    assert.deepEqual(workspace.picture(), before);
  });

  test("a folder that is named in capitals comes back, on a disk that ignores case", async (workspace) => {
    workspace.sh("echo data >.gitignore; mkdir data; large data/big; repo");
    // As on macOS: every call finds the folder, and realpath gives the name that it has on the disk.
    workspace.undo = workspace.open(`
      const ignoringCase = (call) => (path, ...rest) => call(String(path).replace("/DATA", "/data"), ...rest);
      fs.lstatSync = ignoringCase(fs.lstatSync);
      fs.realpathSync.native = ignoringCase(fs.realpathSync.native);`);
    const before = workspace.picture();
    await workspace.undone((await workspace.run("rm -r data", { named: ["DATA"] })).id);
    assert.deepEqual(workspace.picture(), before);
  });

  test("what is over 1 GiB, or outside the workspace, is told of beforehand", async (workspace) => {
    workspace.sh("large big; dd of=huge bs=1 count=0 seek=1073741825; echo a >../outside");
    const named = ["big", "huge", "../outside", "missing"].map(workspace.path);
    const { uncovered } = await workspace.undo.coverage(workspace.roots, named);
    assert.deepEqual(
      uncovered.map(({ path }) => path),
      named.slice(1, 3),
    );
  });
});
