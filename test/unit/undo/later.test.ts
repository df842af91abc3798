import assert from "node:assert/strict";
import { check, listed, test } from "./workspace";

const lines = { given: "seq 9 >a", command: "edit s/2/two/ a", files: ["~a"] };
const BLOCK = String.raw`if x\n  one\nend\n\n`;

describe("undo: later work", () => {
  check({
    "a far line is kept": { ...lines, later: "edit s/8/eight/ a", verify: "seq 9 | sed s/8/eight/ | cmp - a" },
    "the same line refuses the whole undo": {
      given: "seq 9 | tee a b",
      command: "edit s/2/two/ a; rm b",
      later: "edit s/two/TWO/ a",
      files: ["~a", "-b"],
      refused: { a: /same lines/ },
    },
    "unticking the conflict undoes the rest": {
      given: "echo 1 | tee a b",
      command: "echo 2 >a; rm b",
      later: "echo 3 >a",
      files: ["~a", "-b"],
      skip: ["a"],
      verify: "holds a 3; holds b 1",
    },
    "of identical blocks, the command's own goes back": {
      given: `printf '${BLOCK.repeat(3)}' >a; cp a ../was`,
      command: "edit 6s/one/two/ a",
      later: "edit 10s/one/two/ a",
      files: ["~a"],
      verify: "sed 10s/one/two/ ../was | cmp - a",
    },
    "identical blocks that leave its place in doubt refuse the undo": {
      given: `printf '${BLOCK.repeat(3)}' >a`,
      command: "edit 10s/one/two/ a",
      later: `cp a ../t; { printf '${BLOCK}'; cat ../t; } >a`,
      files: ["~a"],
      refused: { a: /same lines/ },
    },
    "a merge keeps CRLF and a missing last newline, whatever git is set to": {
      ...lines,
      given: String.raw`printf '1\r\n2\r\n3\r\n4\r\n5\r\n6' >a; echo '* text merge=union' >.gitattributes; repo`,
      command: String.raw`printf '1\r\ntwo\r\n3\r\n4\r\n5\r\n6' >a`,
      later: "printf x >>a",
      verify: String.raw`printf '1\r\n2\r\n3\r\n4\r\n5\r\n6x' | cmp - a`,
    },
    "a binary file is not merged": {
      ...lines,
      command: String.raw`printf '\0' >>a`,
      later: "echo x >>a",
      refused: { a: /as text/ },
    },
    "a later chmod is kept": { ...lines, later: "chmod +x a", verify: "seq 9 | cmp - a; test -x a" },
    "an edit is kept when a chmod is undone": {
      ...lines,
      command: "chmod +x a",
      later: "echo b >a",
      verify: "holds a b; test ! -x a",
    },
    "already put back": { ...lines, later: "seq 9 >a" },
    "removed since": { ...lines, later: "rm a", refused: { a: /removed since/ } },
    "grown past the bound since": { ...lines, later: "large a", refused: { a: /too large to merge/ } },
    "a FIFO since": { ...lines, later: "rm a; mkfifo a", refused: { a: /pipe/ } },
    "an added file, edited since": {
      command: "echo a >a",
      later: "echo b >>a",
      files: ["+a"],
      refused: { a: /changed/ },
    },
    "a removed file, written anew": {
      ...lines,
      command: "rm a",
      later: "echo b >a",
      files: ["-a"],
      refused: { a: /put there/ },
    },
    "a later file keeps the added folder": {
      command: "mkdir -p d/e; echo a >d/e/a",
      later: "echo mine >d/mine",
      files: ["+d/e/a"],
      verify: "test ! -e d/e; holds d/mine mine",
    },
    "a later file in a folder that was a file": {
      given: "echo a >d",
      command: "rm d; mkdir d",
      later: "echo mine >d/mine",
      files: ["~d"],
      refused: { d: /files in it/ },
    },
    "the folder removed since is made again": {
      given: "mkdir -p d/e; echo a >d/e/a",
      command: "rm d/e/a",
      later: "rm -r d",
      files: ["-d/e/a"],
    },
    "the folder has become a link since": {
      given: "mkdir d; echo a >d/a",
      command: "rm d/a; echo b >d/b",
      later: "mv d ../moved; ln -s ../moved d",
      files: ["-d/a", "+d/b"],
      refused: { "d/a": /no longer a folder/ },
    },
    "the workspace has moved since": {
      given: "mkdir p; echo a >p/a",
      roots: ["p"],
      command: "rm p/a",
      later: "mv p q",
      files: ["-a"],
      refused: { a: /gone/ },
    },
    "a skipped added file keeps its folders": {
      command: "mkdir -p d/e d/f; echo a | tee d/e/a d/f/a",
      files: ["+d/e/a", "+d/f/a"],
      skip: ["d/e/a"],
      verify: "holds d/e/a a; test ! -e d/f",
    },
    "a skipped removed file brings no folder back": {
      given: "mkdir -p d/e d/f; echo a | tee d/e/a d/f/a",
      command: "rm -r d",
      files: ["-d/e/a", "-d/f/a"],
      skip: ["d/e/a"],
      verify: "holds d/f/a a; test ! -e d/e",
    },
  });

  test("commands are undone and redone in any order", async (workspace) => {
    workspace.sh("seq 9 >a");
    const ids = [];
    for (const line of [1, 5, 9]) ids.push((await workspace.run(`edit s/${line}/x/ a`)).id);
    const text = () => workspace.read("a").replaceAll("\n", "");
    const middle = await workspace.undone(ids[1]);
    assert.deepEqual(listed(middle.done), ["~a"]);
    assert.equal(text(), "x2345678x");
    await workspace.undone(ids[0]);
    await workspace.undone(middle.id);
    assert.equal(text(), "1234x678x");
  });

  test("an unsaved editor refuses the undo, by whichever path it was opened", async (workspace) => {
    workspace.sh("echo a >é; echo b >b; ln -s work ../alias");
    const { id } = await workspace.run("echo c >é; rm b");
    const unsaved = ["../alias/é", "../alias/b", "other"].map(workspace.path);
    const { obstacles } = await workspace.reverse(id, { unsaved });
    assert.deepEqual(
      obstacles.map(({ name }) => name),
      ["b", "é"],
    );
    assert.match(obstacles[0].why, /unsaved/);
    assert.equal(workspace.read("é"), "c\n");
  });

  test("without git, a merge is refused with the reason", async (workspace) => {
    workspace.undo = workspace.open('process.env.PATH = "/nonexistent";');
    workspace.sh(lines.given);
    const { id } = await workspace.run(lines.command);
    workspace.sh("echo 10 >>a");
    assert.match((await workspace.reverse(id)).obstacles[0].why, /needs git/);
  });
});

describe("undo: what holds a file's other copy", () => {
  check({
    "a moved file stays if its old name does not come back": {
      given: "mkdir src; echo a >src/a; echo b >src/b",
      command: "mv src lib; echo more >>lib/a",
      files: ["+lib/a", "+lib/b", "-src/a", "-src/b"],
      skip: ["src/a"],
      verify: "holds lib/a 'a\\nmore'; holds src/b b; test ! -e lib/b",
    },
    "so does a copy": {
      given: "echo a >a",
      command: "cp a b; rm a; touch c",
      files: ["-a", "+b", "+c"],
      skip: ["a"],
      verify: "holds b a; test ! -e c",
    },
    "a stash stays if its file does": {
      given: "echo a | tee a b; repo; echo mine | tee a b",
      command: "git stash -qm kept",
      files: ["~a", "~b"],
      git: ['git: stash "On main: kept" added'],
      skip: ["a"],
      verify: 'holds b mine; test "$(git show stash:a)" = mine',
    },
    "but a file comes back while the stash stays": {
      given: "echo a >a; repo; echo mine >a",
      command: "git stash -qm kept",
      files: ["~a"],
      git: ['git: stash "On main: kept" added'],
      skip: ["git"],
      verify: "holds a mine; git rev-parse stash",
    },
  });
});

describe("undo: an item reads as undone", () => {
  test("only if this undo changed it", async (workspace) => {
    workspace.sh("echo a >a; repo; git branch other");
    const { id } = await workspace.run("echo b >a");
    workspace.sh("commit; git checkout -q other");
    assert.equal((await workspace.undone(id)).done.summary, "");
    assert.equal((await workspace.undo.changes(id)).changes.status, undefined);
    workspace.sh("git checkout -q main");
    await workspace.undone(id);
    assert.deepEqual([workspace.read("a"), (await workspace.undo.changes(id)).changes.status], ["a\n", "undone"]);
  });

  test("or if the undone rows cancel out for it", async (workspace) => {
    const ids = [(await workspace.run("touch passing kept")).id, (await workspace.run("rm passing")).id];
    const statuses = () => Promise.all(ids.map(async (id) => (await workspace.undo.changes(id)).changes.status));
    const undo = await workspace.undone(ids);
    assert.deepEqual(await statuses(), ["undone", "undone"]);
    await workspace.undone(undo.id);
    assert.deepEqual(await statuses(), ["redone", "redone"]);
  });

  test("in the row whose tick it had", async (workspace) => {
    workspace.sh("seq 9 >a");
    const ids = [(await workspace.run("edit s/1/one/ a")).id, (await workspace.run("edit s/9/nine/ a")).id];
    await workspace.undone(ids, { skip: ["a"] });
    assert.equal(workspace.read("a").replaceAll("\n", ""), "one23456789");
    assert.equal((await workspace.undo.changes(ids[0])).changes.status, undefined);
  });
});
