// A workspace of 1,000 files is watched, so that a snapshot need not look at every path. No change may be missed for it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { listed, until, Workspace } from "./workspace";

const REPLACE = "rm -r src; mkdir src; echo d >src/a";
/** `earlier` is run and undone first. `given` then runs outside any command. */
const CHANGES = {
  "an edit just before the command, in a new folder": {
    given: "mkdir -p new/er; echo a >new/er/a",
    command: "rm new/er/a",
  },
  "an edit in a folder that was renamed": { given: "mv src/deep src/moved", command: "echo c >src/moved/a" },
  "a folder that is replaced": { command: REPLACE },
  "an edit in a folder that was replaced": { earlier: REPLACE, command: "echo e >src/a" },
  "a file with its folder's name": { command: "echo f >src/src" },
  "an edit through a new hard link": { command: "ln src/a ~/link; echo g >~/link; rm ~/link; touch src/b" },
  "an edit after more events than the kernel queues": {
    given: "mkdir new",
    command: "for n in $(seq 9000); do : >src/x; : >src/y; done; echo h >new/h",
  },
};

describe("undo: a workspace that is watched", function () {
  this.timeout(120_000);
  let workspace;
  /** How often the file `still/1`, which no test changes, has been looked at. */
  const looks = () => fs.statSync(workspace.path("../looks")).size;

  // So many files are slow to make, so the tests share the workspace, and each has a folder of its own in it.
  before(async () => {
    workspace = new Workspace();
    workspace.sh("many still 1000");
    for (const folder of [...Object.keys(CHANGES).keys(), "one"])
      workspace.sh(`mkdir -p ${folder}/src/deep; cd ${folder}; echo a | tee src/a src/deep/a`);
    workspace.undo = workspace.open(`
      const { lstatSync } = fs;
      fs.lstatSync = (path, ...rest) => {
        if (String(path).endsWith("/still/1")) fs.appendFileSync(${JSON.stringify(workspace.path("../looks"))}, "x");
        return lstatSync(path, ...rest);
      };`);
    await until(() => Date.now() - fs.statSync(workspace.path("one/src/deep/a")).ctimeMs > 2050);
  });
  // The watcher is relied on only from its second round, both at first and after its queue has overflowed.
  beforeEach(async () => {
    for (let round = 0; round < 2; round++) await workspace.run("true");
  });
  after(() => workspace.close());

  it("is not walked for a command that changes one file", async () => {
    const earlier = looks();
    const { id, changes } = await workspace.run("echo b >one/src/deep/a");
    // Only Linux has a watcher whose events can be relied on.
    assert.deepEqual([listed(changes), looks() === earlier], [["~one/src/deep/a"], process.platform === "linux"]);
    await workspace.undone(id);
  });

  for (const [folder, [title, { earlier, given = ":", command }]] of Object.entries(CHANGES).entries()) {
    it(`finds ${title}`, async () => {
      const runAndUndo = async (line) => workspace.undone((await workspace.run(`cd ${folder}; ${line}`)).id);
      if (earlier) await runAndUndo(earlier);
      workspace.sh(`cd ${folder}; ${given}`);
      const before = workspace.picture();
      await runAndUndo(command);
      assert.deepEqual(workspace.picture(), before);
    });
  }
});
