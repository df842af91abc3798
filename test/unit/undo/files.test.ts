import assert from "node:assert/strict";
import * as fs from "node:fs";
import { check, doubted, listed, test, until } from "./workspace";

describe("undo: kinds of file", () => {
  check({
    "nothing changed": { given: "echo a >a", command: "cat a; touch a", files: [] },
    "added, changed and removed, with no repository": {
      given: "echo a >a; echo b >b",
      command: "rm a; echo B >b; echo c >c",
      files: ["-a", "~b", "+c"],
    },
    "folders that come and go with their files are not listed": {
      given: "mkdir -p src/deep; echo a >src/deep/a; chmod 750 src",
      command: "rm -r src; mkdir -p out/deep; echo b >out/deep/b",
      files: ["+out/deep/b", "-src/deep/a"],
    },
    "CRLF and a BOM, whatever .gitattributes says": {
      given: String.raw`echo '* text=auto eol=lf ident' >.gitattributes; printf '\357\273\277a\r\n$Id: x $\r\n' >a; repo`,
      command: "echo b >a",
      files: ["~a"],
    },
    "0600 and the exec bit": {
      given: "echo a >key; chmod 600 key; echo b >run; chmod 755 run; echo c >plain",
      command: "rm key; chmod -x run; chmod +x plain",
      files: ["-key", "~plain", "~run"],
    },
    "a folder's mode": { given: "mkdir d; echo a >d/a", command: "chmod 700 d", files: ["~d/"] },
    "links, dangling and looping ones too": {
      given: "echo a >a; ln -s a one; ln -s nowhere two; ln -s . loop",
      command: "rm two loop one; ln -s two one; ln -s a three",
      files: ["-loop", "~one", "+three", "-two"],
    },
    "a file replaced by a link is not written through it": {
      given: "echo a >a; echo theirs >../outside",
      command: "ln -sf ../outside a",
      files: ["~a"],
      verify: "test ! -L a; holds a a; holds ../outside theirs",
    },
    "a folder replaced by a link is not written through it": {
      given: "mkdir d ../outside; echo a >d/a; echo theirs >../outside/a",
      command: "rm -r d; ln -s ../outside d",
      files: ["~d", "-d/a"],
      verify: "test ! -L d; holds d/a a; holds ../outside/a theirs",
    },
    "a file swapped with a folder": {
      given: "echo a >x; mkdir -p y/z; echo b >y/z/b",
      command: "mv x t; mv y x; mv t y",
      files: ["~x", "+x/z/b", "~y", "-y/z/b"],
    },
    "empty folders": { given: "mkdir -p a/b", command: "rm -r a; mkdir -p c/d", files: ["-a/b/", "+c/d/"] },
    "a FIFO is never opened": { given: "mkfifo pipe .gitignore; echo a >a", command: "rm a", files: ["-a"] },
    "a new FIFO stays, and so does its folder": {
      command: "mkdir d; mkfifo d/pipe; echo a >d/a",
      files: ["+d/a"],
      caveats: [/Pipes.*: d\/pipe\./],
      verify: "test -p d/pipe; test ! -e d/a",
    },
    "large files, removed, overwritten and added": {
      given: "large gone; large shrinks; echo a >grows",
      command: "rm gone; echo a >shrinks; large grows; large new",
      files: ["-gone", "~grows", "+new", "~shrinks"],
    },
    "a large file that was only added to": { given: "large log", command: "echo more >>log", files: ["~log"] },
    "names with a newline, a dash, or an accent": {
      given: String.raw`echo a >$'x\ny'; echo b >./-rf; mkdir é; echo c >é/ü`,
      command: "rm -r ./*",
      files: ["--rf", "-x\ny", "-é/ü"],
    },
    "a rename that changes only the case": { given: "echo a >a", command: "mv a A", files: ["+A", "-a"] },
    "a hard link's other name is left alone": {
      given: "echo a >a; ln a ../other",
      command: "echo b >a",
      files: ["~a"],
      verify: "holds a a; holds ../other b",
    },
  });

  // macOS refuses to make such names.
  if (process.platform === "linux") {
    check({
      "names that are not UTF-8": {
        given: String.raw`mkdir $'\xfd'; echo a >$'\xfd/\xff'; echo b >$'\xfd/\xfe'; ln -s $'\xff' link`,
        command: "rm -r ./*",
        files: ["-link", "-\ufffd/\ufffd", "-\ufffd/\ufffd"],
      },
    });
  }

  const sameSizeAndTime = "cp -p a ../time; echo two >a; touch -r ../time a";
  check({
    "an edit in the same second, with the same size and mtime": {
      given: "echo one >a",
      command: sameSizeAndTime,
      files: ["~a"],
    },
  });

  test("an edit within one tick of a coarse clock", async (workspace) => {
    workspace.undo = workspace.open(`
      const { lstatSync } = fs, now = Date.now() + 60000;
      fs.lstatSync = (...args) => { const s = lstatSync(...args); return s && Object.assign(s, { ctimeMs: now, mtimeMs: now }); };`);
    workspace.sh("echo one >a");
    assert.deepEqual(listed((await workspace.run("echo two >a")).changes), ["~a"]);
  });

  test("settled files are not read again, and changes among them are still found", async (workspace) => {
    const log = `${workspace.top}/opened`;
    workspace.undo = workspace.open(`
      const { openSync } = fs;
      fs.openSync = (path, ...rest) => {
        if (String(path).endsWith("/still")) fs.appendFileSync(${JSON.stringify(log)}, "x");
        return openSync(path, ...rest);
      };`);
    workspace.sh("mkdir -p d/e f; echo one >d/e/a; echo b >d/still; echo c >f/c");
    await until(() => Date.now() - fs.statSync(workspace.path("f/c")).ctimeMs > 2050);
    const before = workspace.picture();
    await workspace.run("true");
    const { id, changes } = await workspace.run("cp -p d/e/a ../t; echo two >d/e/a; touch -r ../t d/e/a; mv f/c f/d");
    assert.deepEqual(listed(changes), ["~d/e/a", "-f/c", "+f/d"]);
    assert.equal(fs.readFileSync(log, "utf8"), "x");
    await workspace.undone(id);
    assert.deepEqual(workspace.picture(), before);
  });

  test("a file moved in from outside starts unticked, and Redo returns it", async (workspace) => {
    workspace.sh("echo inside >a; echo precious >../outside");
    await until(() => Date.now() - fs.statSync(workspace.path("../outside")).ctimeMs > 50);
    const { id, changes } = await workspace.run("mv ../outside here; mv a b; echo more >>b");
    assert.deepEqual(doubted(changes), ["here"]);
    const undo = await workspace.undone(id);
    assert.deepEqual(fs.readdirSync(workspace.root), ["a"]);
    await workspace.undone(undo.id);
    assert.equal(workspace.read("here"), "precious\n");
  });

  test("a removed file comes back with its time, and a replaced one gets the present time", async (workspace) => {
    workspace.sh("echo a | tee gone changed; touch -t 200101010000 gone changed");
    const timeOf = (name) => fs.statSync(workspace.path(name)).mtimeMs;
    const [old, began] = [timeOf("gone"), Date.now()];
    await workspace.undone((await workspace.run("rm gone; echo b >changed")).id);
    assert.deepEqual([timeOf("gone"), timeOf("changed") >= began], [old, true]);
  });

  test("a .git that leads nowhere is a file like any other", async (workspace) => {
    workspace.sh("mkdir d; echo 'gitdir: /gone' >d/.git");
    const { id, changes } = await workspace.run("mv d e");
    await workspace.undone(id);
    assert.deepEqual([listed(changes), fs.readdirSync(workspace.root)], [["-d/.git", "+e/.git"], ["d"]]);
  });

  test("many changes are counted by folder", async (workspace) => {
    workspace.sh("many old/deep 9");
    const { changes } = await workspace.run("rm -r old; many gen/a 30; many gen/b 10; touch zebra");
    assert.equal(changes.summary, "added 40 files in gen/, zebra; removed 9 files in old/deep/");
  });

  test("gives the sides of what can be compared", async (workspace) => {
    workspace.sh("echo one >a; echo b >b; echo m >mode; ln -s x link");
    const { id, changes } = await workspace.run("echo two >a; rm b link; ln -s y link; chmod +x mode; mkdir d");
    const sides = [];
    for (const { key } of changes.files.filter(({ diffable }) => diffable)) {
      const { name, beforeText, afterText, note } = await workspace.undo.fileVersions(id, key);
      sides.push(note ? [name, note, afterText.includes(note)] : [name, beforeText, afterText]);
    }
    assert.deepEqual(sides, [
      ["a", "one\n", "two\n"],
      ["b", "b\n", ""],
      ["link", "the link's target changed", true],
      ["mode", "mode changed from 644 to 755", true],
    ]);
    await assert.rejects(workspace.undo.fileVersions(id, "length"), /not among/);
  });
});
