import assert from "node:assert/strict";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { check, listed, test, until } from "./workspace";

const ENV = "echo .env >.gitignore; echo s >.env; repo";

describe("undo: what a snapshot covers", () => {
  check({
    ".env removed": { given: ENV, command: "rm .env", files: ["-.env"] },
    ".env moved": { given: ENV, command: "mv .env env.bak", files: ["-.env", "+env.bak"] },
    ".env un-ignored": { given: ENV, command: ": >.gitignore", files: ["~.gitignore"] },
    "a folder that the command ignores": {
      given: "mkdir d; echo a >d/a; echo b >d/b; repo",
      command: "echo d >.gitignore; echo c >d/a",
      files: ["+.gitignore", "~d/a"],
    },
    "a folder that the command makes and ignores": {
      command: "echo d >.gitignore; mkdir d; echo a >d/a",
      files: ["+.gitignore", "+d/a"],
    },
    "a folder that the command un-ignores": {
      given: "echo d >.gitignore; mkdir d; echo a >d/a; repo",
      command: "rm .gitignore",
      files: ["-.gitignore"],
    },
    "a large ignored folder": {
      given: "echo data >.gitignore; many data/raw/old; large data/big; repo",
      command: "rm data/raw/old/7; : >data/big",
      files: ["~data/big", "-data/raw/old/7"],
    },
    "a small ignored folder": {
      given: "echo notes >.gitignore; mkdir notes; echo a >notes/a; repo",
      command: "rm -r notes",
      files: ["-notes/a"],
    },
    "a workspace inside a repository that ignores everything": {
      given: "git init -q; echo '*' >.gitignore; mkdir -p p/src; echo a >p/src/a",
      roots: ["p"],
      command: "rm -r p/src",
      files: ["-src/a"],
    },
    "several roots": {
      given: "mkdir p q; echo a | tee p/a q/a",
      roots: ["p", "q", "missing"],
      command: "rm p/a q/a",
      files: ["-p/a", "-q/a"],
    },
    "nested roots, ignored ones too": {
      given: "echo out >.gitignore; mkdir -p p out/q p/out; echo a | tee p/a out/q/a p/out/a",
      roots: ["p", ".", "out/q", "p/out", "."],
      command: "rm p/a out/q/a p/out/a",
      files: ["-out/q/a", "-p/a", "-p/out/a"],
    },
    "a root that is a link": {
      given: "mkdir p; ln -s p l; echo a >p/a",
      roots: ["l"],
      command: "rm p/a",
      files: ["-a"],
    },
    "the root itself removed": { given: "mkdir p; echo a >p/a", roots: ["p"], command: "rm -r p", files: ["-a"] },
  });

  test("our own storage is not part of a workspace that holds it", async (workspace) => {
    workspace.roots = [workspace.top];
    assert.deepEqual(listed((await workspace.run("echo a >a")).changes), ["+work/a"]);
    assert.equal((await workspace.run("true")).changes, undefined);
  });

  test("home, / and no folder at all give a reason", async (workspace) => {
    const home = JSON.stringify(workspace.root);
    const undo = workspace.open(`require("node:os").homedir = () => ${home};`);
    for (const [roots, pattern] of [
      [[workspace.root], /home folder/],
      [[workspace.top], /home folder/],
      [[], /no folder is open/],
      [[workspace.path("missing")], /missing is not a folder/],
    ]) {
      const { why } = await undo.begin("id", roots);
      assert.match(why, pattern);
      assert.deepEqual(await undo.end("id"), {});
    }
    assert.match((await workspace.undo.begin("home", [homedir()])).why, /home folder/);
    assert.match((await workspace.undo.begin("top", ["/"])).why, /home folder/);
    assert.deepEqual(workspace.stored("copies"), []);
  });
});

describe("undo: what a build makes again", () => {
  const IGNORED = (name) => `echo ${name} >.gitignore; repo`;
  for (const [folder, isCovered, given] of [
    ["node_modules", false, ""],
    ["p/node_modules", false, IGNORED("node_modules")],
    ["node_modules", true, IGNORED("other")],
    ["dist", false, "echo {} >package.json"],
    ["dist", true, ""],
    ["target", false, `touch Cargo.toml; ${IGNORED("/target")}`],
    ["data/target", true, `touch Cargo.toml; ${IGNORED("data")}`],
    ["env", false, `${IGNORED("env")}; touch env/pyvenv.cfg`],
    [
      "cache",
      false,
      `${IGNORED("other")}; git rm -qr --cached cache; echo '*' >cache/.gitignore; touch cache/CACHEDIR.TAG`,
    ],
    ["build", true, `echo {} >package.json; ${IGNORED("build")}; touch build/tracked; git add -f build/tracked`],
    ["p/build", true, `echo {} >p/package.json; echo '!build' >p/.gitignore; git init -q; echo build >.gitignore`],
    ["n/dist", true, `echo {} >n/package.json; git init -q; echo dist >.gitignore; git init -q n`],
    [
      "é/dist",
      false,
      String.raw`echo {} >é/package.json; git init -q; printf '\357\273\277é/dist/\r\n\r\n# x\r\n[z-a\r\n(\\\r\n' >.gitignore`,
    ],
  ]) {
    test(`${folder} is ${isCovered ? "data" : "not covered"} after: ${given}`, async (workspace) => {
      workspace.sh(`mkdir -p ${folder}; echo a >${folder}/a; ${given}`);
      const { changes } = await workspace.run(`echo b >${folder}/a`);
      assert.deepEqual([listed(changes), changes?.caveats ?? []], [isCovered ? [`~${folder}/a`] : [], []]);
    });
  }

  for (const [title, earlier, path] of [
    ["a marker appears in it", "touch data/CACHEDIR.TAG", "data/a"],
    ["it is given a build's name", "mv data dist", "dist/a"],
    ["it is moved into a build's folder", "mv data node_modules/dep/lib", "node_modules/dep/lib/data/a"],
    ["its file is moved into a build's folder", "mv data/a node_modules", "node_modules/a"],
  ]) {
    test(`data stays data when ${title}, also after a restart`, async (workspace) => {
      workspace.sh("mkdir -p data node_modules/dep/lib; echo mine >data/a; echo {} >package.json");
      const before = workspace.picture();
      const first = await workspace.run(earlier);
      workspace.undo = workspace.open();
      const { id } = await workspace.run(`echo lost >${path}`);
      await workspace.undone([first.id, id], { skip: null });
      assert.deepEqual(workspace.picture(), before);
    });
  }

  test("so do many files that are moved there one by one", async (workspace) => {
    workspace.sh("many data 30; mkdir node_modules; echo mine >data/7");
    await workspace.run("mv data/* node_modules");
    await workspace.undone((await workspace.run("rm node_modules/7")).id);
    assert.equal(workspace.read("node_modules/7"), "mine\n");
  });

  test("a folder is data from when a file in it is tracked, and node_modules is not from when it is ignored", async (workspace) => {
    workspace.sh(`echo {} >package.json; ${IGNORED("dist")}; mkdir dist node_modules; touch dist/a node_modules/a`);
    await workspace.run("git add -f dist; echo node_modules >>.gitignore");
    assert.deepEqual(listed((await workspace.run("echo b | tee dist/a node_modules/a")).changes), ["~dist/a"]);
  });

  for (const [output, files] of [
    ["dist", ["~a"]],
    ["lib", ["~a", "~lib/a", "~x.tsbuildinfo"]],
  ]) {
    test(`a build's record goes with its output in ${output}`, async (workspace) => {
      workspace.sh(`mkdir ${output}; echo {} >package.json; touch a ${output}/a x.tsbuildinfo`);
      assert.deepEqual(listed((await workspace.run(`echo new | tee a ${output}/a x.tsbuildinfo`)).changes), files);
    });
  }

  test("is mentioned only after an undo, or if its removal is all that happened", async (workspace) => {
    workspace.sh("mkdir dist node_modules; echo {} >package.json; touch a dist/a");
    await until(() => Date.now() - fs.statSync(workspace.path("dist/a")).ctimeMs > 30);
    const { id, changes } = await workspace.run("sleep 0.03; echo new | tee a dist/a");
    assert.deepEqual(changes.caveats, []);
    assert.match((await workspace.undone(id)).done.caveats.join(), /out of date: dist\.$/);
    assert.match((await workspace.run("rm -r dist")).changes.onlyRebuilt, /dist/);
  });
});
