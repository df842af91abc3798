// A command that meets a limit is told which `access` lifts it, and gets that and no more.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { succeeding, useSandboxScratch, yes } from "./scratch";

const accessIn = ({ text }) => JSON.parse(/access: (\[.*?"\])/.exec(text)?.[1] ?? "null");

describe("access", () => {
  const scratch = useSandboxScratch();
  const env = { NPM_TOKEN: "hush" };
  beforeEach(() => {
    scratch.repository();
    for (const name of ["../home/notes/a", "../other/a", ".vscode/settings.json"]) scratch.write(name, "text");
  });

  for (const [limit, code, lasts] of [
    ["a read in the home folder", "cat ~/notes/a", true],
    ["a write beside the workspace", "touch ../other/b", true],
    ["a mkdir that Node reports as ENOENT", `node -e 'fs.mkdirSync("../other/x/y", { recursive: true })'`, true],
    ["a withheld variable", ': "${NPM_TOKEN:?}"', true],
    ["a protected file", "echo more >> .vscode/settings.json", false],
    ["git's configuration", "git config core.hooksPath hooks", false],
  ]) {
    it(`is named after ${limit}, and lifts it ${lasts ? "for the chat" : "for one command"}`, async () => {
      const server = await scratch.start([], { answer: yes, env });
      const access = accessIn(await server.script(code));
      assert.equal((await server.script(code, { access })).exitCode, 0, JSON.stringify(access));
      assert.equal((await server.script(code)).exitCode === 0, lasts);
      assert.equal(server.questions.length, 1);
    });
  }

  it("is asked for by a line that names what it needs, which then succeeds inside", async () => {
    const server = await scratch.start([], { answer: yes, env });
    for (const line of ["cat ~/notes/a", "touch ../other/b", 'test -n "$NPM_TOKEN"'])
      for (let i = 0; i < 2; i++) await server.inside(line);
    const titles = server.questions.map(({ message }) => /^Let commands (\w+)/.exec(message)?.[1]);
    assert.deepEqual(titles, ["read", "write", "use"]);
  });

  it("is given by its whole path after a cd", async () => {
    scratch.write("sub/step.sh", "touch ../../other/b");
    const reply = await (await scratch.start()).bash("cd sub && sh step.sh");
    assert.deepEqual(accessIn(reply), [`write ${scratch.top}/other`]);
  });

  it("gives nothing if it is denied or cannot be understood", async () => {
    const server = await scratch.start();
    assert.equal((await server.bash("touch made", { access: ["read ~/notes"] })).status, "denied");
    for (const entry of ["delete x", "write", "variable NOT A NAME", "read \0"]) {
      const reply = await server.bash("touch made", { access: ["read ~/notes", entry] });
      assert.ok(reply.isError && reply.text.includes(JSON.stringify(entry)), reply.text);
    }
    assert.deepEqual([await succeeding(server, ["cat ~/notes/a"]), scratch.exists("made")], [[], false]);
  });

  it("is not offered for a file that is missing, nor after a success, but for a protected file that errors name", async () => {
    const server = await scratch.start();
    for (const code of [
      "cat missing",
      "cat .idea/missing",
      "sh ../other/missing",
      "echo ..; false",
      "cat ~/notes/a; true",
    ])
      assert.doesNotMatch((await server.script(code)).text, /sandbox/, code);
    const husky = "echo husky; git config core.hooksPath .husky/_; true";
    assert.deepEqual(accessIn(await server.script(husky)), ["write .git/config"]);
    scratch.asUser("mkdir -p .husky/_; touch .husky/_/h; git config core.hooksPath .husky/_");
    assert.equal(accessIn(await server.script(husky)), null);
  });

  it("lets husky install its hooks in a new worktree", async () => {
    scratch.asUser("mkdir -p .husky/_; touch .husky/_/h; git config core.hooksPath .husky/_");
    const server = await scratch.start([], { answer: yes });
    await server.inside("git worktree add -q ../side");
    await server.inside("cd ../side");
    const husky = "echo husky; git config core.hooksPath .husky/_ && mkdir -p .husky/_ && echo true > .husky/_/h; true";
    await server.script(husky, { access: accessIn(await server.script(husky)) });
    assert.equal(scratch.read("../side/.husky/_/h"), "true\n");
  });

  it("is not needed to be told that pgrep sees only the sandbox", async () => {
    assert.match((await (await scratch.start()).bash("pgrep no-such-program")).text, /only its own processes/);
  });

  it("is needed for a file that has a hard link from outside, as pnpm makes", async () => {
    scratch.write(".gitignore", "node_modules\n");
    scratch.write("package.json", "{}");
    fs.mkdirSync(scratch.path("node_modules/.pnpm/a"), { recursive: true });
    fs.linkSync(scratch.write("../home/store/a", "shared"), scratch.path("node_modules/.pnpm/a/index.js"));
    const server = await scratch.start();
    const access = accessIn(await server.script("echo changed > node_modules/.pnpm/a/index.js"));
    await server.bash("true", { access });
    assert.match(server.questions[0].message, /no Undo/);
    assert.equal(scratch.read("../home/store/a"), "shared");
  });

  it("is needed for what is beyond Undo's budget, wherever that is moved, unless Undo is off", async () => {
    scratch.write("data/large", Buffer.alloc(3 * 2 ** 20));
    const startWith = (values) =>
      scratch.start(["--settings", scratch.write("../settings.json", JSON.stringify(values))]);
    const server = await startWith({ "bashMcp.undoSizeGB": 0.002 });
    assert.deepEqual(await succeeding(server, [": > data/large", "rm data/large", "mv data moved"]), ["mv data moved"]);
    assert.deepEqual(await succeeding(server, [": > moved/large"]), []);
    await (await startWith({ "bashMcp.undo": false })).output(": > moved/large");
  });
});
