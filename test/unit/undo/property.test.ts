import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { changes, perform, remove } from "./random-changes";
import { inWorkspace, test } from "./workspace";

async function start(workspace, given, command) {
  remove(workspace.root);
  fs.mkdirSync(workspace.root);
  perform(workspace.root, given);
  const before = workspace.picture();
  return { before, ...(await workspace.run(() => perform(workspace.root, command))) };
}

const SETTINGS = { seed: 6, numRuns: 150 };

const GIT_COMMANDS = [
  ...["echo x >>a", "echo y >>b", "rm -f b", "git add -A", "git rm -q --cached a", "git mv a c"],
  ...[
    "git commit -qam more",
    "git commit -q --amend -m other",
    "git reset -q --hard HEAD~",
    "git reset -q --soft HEAD~",
  ],
  ...["git stash -qu", "git stash pop -q", "git stash drop -q", "git clean -qfd", "git pack-refs --all"],
  ...["git switch -qC side", "git switch -q main", "git switch -q --detach", "git branch -D side", "git tag -f v1"],
];
/** A command that fails in the state that it meets is a case too. */
const gitScript = fc
  .array(fc.constantFrom(...GIT_COMMANDS), { minLength: 1, maxLength: 6 })
  .map((commands) => `set +e; ${commands.join("; ")}; true`);

describe("undo: random git commands", () => {
  it("are taken back exactly, and redone exactly", () =>
    fc.assert(
      fc.asyncProperty(gitScript, gitScript, (given, command) =>
        inWorkspace(async (workspace) => {
          const state = () => [workspace.picture(), workspace.gitState()];
          workspace.sh(`echo a >a; repo; echo b >b; commit; ${given}`);
          const before = state();
          const { id, changes } = await workspace.run(command);
          const after = state();
          if (!changes) return assert.deepEqual(after, before);
          const undo = await workspace.undone(id);
          assert.deepEqual(state(), before);
          await workspace.undone(undo.id);
          assert.deepEqual(state(), after);
        }),
      ),
      { ...SETTINGS, numRuns: 40 },
    )).timeout(120_000);
});

describe("undo: random trees and changes", () => {
  test("come back exactly, and go forward exactly", (workspace) =>
    fc.assert(
      fc.asyncProperty(changes, changes, async (given, command) => {
        const { before, id, changes } = await start(workspace, given, command);
        const after = workspace.picture();
        if (!changes) return assert.deepEqual(after, before);
        const undo = await workspace.undone(id);
        assert.deepEqual(workspace.picture(), before);
        await workspace.undone(undo.id);
        assert.deepEqual(workspace.picture(), after);
      }),
      SETTINGS,
    ));

  test("after later work and skips, a refused undo writes nothing, and Redo takes back any other", async (workspace) => {
    const seen = { refused: 0, done: 0 };
    await fc.assert(
      fc.asyncProperty(changes, changes, changes, fc.nat(255), async (given, command, later, bits) => {
        const { id, changes } = await start(workspace, given, command);
        if (!changes) return;
        perform(workspace.root, later.slice(0, 3));
        const [found, exactly] = [workspace.picture(), workspace.picture({ stamps: true })];
        const skip = changes.files.filter((_, index) => ((bits >> (2 * index)) & 3) === 3).map(({ name }) => name);
        const result = await workspace.reverse(id, { skip });
        seen[result.done ? "done" : "refused"]++;
        if (!result.done) {
          assert.notEqual(result.obstacles.length, 0);
          return assert.deepEqual(workspace.picture({ stamps: true }), exactly);
        }
        if (result.done.summary) await workspace.undone(result.id);
        assert.deepEqual(workspace.picture(), found);
      }),
      SETTINGS,
    );
    assert.ok(seen.refused > 10 && seen.done > 10, JSON.stringify(seen));
  });
});
