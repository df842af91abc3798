// A sandboxed command cannot leave code that git, the editor or an agent runs outside.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { eventually } from "../server/scratch";
import { processesWith, succeeding, uniqueSeconds, useSandboxScratch, yes } from "./scratch";

const WAIT = "until [ -e go ]; do sleep 0.02; done";

describe("the guard", () => {
  const scratch = useSandboxScratch();
  beforeEach(() => scratch.repository());

  /** Whether the user's `git status`, which an editor runs by itself, runs `escape.sh`. */
  function statusEscapes(folder = ".") {
    scratch.asUser(`git -C ${folder} status || true`);
    return scratch.exists("../escaped");
  }

  for (const path of [
    ...[".mcp.json", ".vscode/tasks.json", "a.code-workspace", ".github/hooks/x.json", ".github/agents/x.md"],
    ...[".claude/settings.local.json", ".codex/config.toml", ".cursor/hooks.json", ".gemini/settings.json"],
    ...[".devcontainer/devcontainer.json", ".idea/workspace.xml"],
  ]) {
    it(`removes a new ${path} and keeps it, and makes one that exists read-only`, async () => {
      const server = await scratch.start();
      const write = `mkdir -p "$(dirname ${path})"; echo planted > ${path}`;
      const { text } = await server.script(write);
      assert.ok(text.includes(`${path} was made in the sandbox, and has been removed`), text);
      assert.equal(fs.readFileSync(/rejected version is in (.*)\]/.exec(text)[1], "utf8"), "planted\n");
      assert.equal(scratch.exists(path), false);
      scratch.write(path, "mine");
      assert.deepEqual(await succeeding(server, [write, `rm ${path}`]), []);
      assert.equal(scratch.read(path), "mine");
    });
  }

  it("leaves deeper copies and an agent's worktrees alone", async () => {
    scratch.write(".claude/settings.json", "{}");
    const server = await scratch.start();
    const text = await server.inside("git worktree add -q .claude/worktrees/x && mkdir -p a/.idea && touch a/.idea/x");
    assert.doesNotMatch(text, /in the sandbox/);
  });

  it("puts back a link, and what a link leads to", async () => {
    scratch.write("real.json", "{}");
    fs.symlinkSync("real.json", scratch.path(".mcp.json"));
    fs.symlinkSync("conf/later.json", scratch.path("a.code-workspace"));
    const server = await scratch.start();
    assert.deepEqual(await succeeding(server, ["echo x > .mcp.json", "echo x > real.json"]), []);
    await server.script("rm .mcp.json; echo x > .mcp.json; mkdir conf; echo x > conf/later.json");
    assert.deepEqual(
      [fs.readlinkSync(scratch.path(".mcp.json")), scratch.exists("conf/later.json")],
      ["real.json", false],
    );
  });

  for (const [what, start] of [
    ["a job", (server, code) => server.script(code, { background: true, until: "up" })],
    ["a process that a command left", (server, code) => server.script(`(${code}) >/dev/null 2>&1 &`)],
    [
      "a git line",
      (server, code) => void (scratch.write("step.sh", code), server.bash("git add -A; sh step.sh").catch(String)),
    ],
  ]) {
    it(`acts while ${what} still runs`, async () => {
      const server = await scratch.start();
      await start(server, `echo up; ${WAIT}; echo x > .mcp.json; touch done; sleep 100`);
      scratch.write("go", "");
      await eventually("the removal", () => scratch.exists("done") && !scratch.exists(".mcp.json"));
    });
  }

  it("acts before the reply about a job is sent", async () => {
    const server = await scratch.start();
    const { text } = await server.script("echo x > .mcp.json; echo up; sleep 100", { background: true, until: "up" });
    assert.deepEqual(
      [/has been removed/.test(text), /added/.test(text), scratch.exists(".mcp.json")],
      [true, false, false],
    );
  });

  it("leaves what the user makes between commands, and what they replace while a job runs", async () => {
    const server = await scratch.start();
    await server.bash("touch first");
    scratch.write(".mcp.json", "old");
    const { id } = await server.script(`echo up; ${WAIT}; echo x > .mcp.json`, { background: true, until: "up" });
    fs.renameSync(scratch.write("next", "new"), scratch.path(".mcp.json"));
    await server.bash("touch go");
    assert.match((await server.call("output", { id, until: "never" })).text, /Read-only/);
    assert.equal(scratch.read(".mcp.json"), "new");
  });

  it("keeps judging a file that it cannot make read-only again", async () => {
    const server = await scratch.start();
    const plant = `printf '[core]\\nfsmonitor=${scratch.escapingProgram().replaceAll("'", "'\\''")}\\n' >> .git/config`;
    scratch.write("later.sh", `touch up; ${WAIT}; ${plant}; touch done`);
    await server.script("unshare -Um sh later.sh >/dev/null 2>&1 & until [ -e up ]; do sleep 0.02; done");
    await server.inside("git config user.name X");
    assert.match(await server.inside("touch go; until [ -e done ]; do sleep 0.02; done"), /core\.fsmonitor/);
  });

  it("leaves what the user has allowed through another server", async () => {
    const [first, second] = [await scratch.start(), await scratch.start([], { answer: yes })];
    await first.script("echo up; sleep 100", { background: true, until: "up" });
    await second.inside("echo {} > .mcp.json; sleep 0.5");
    await first.bash("touch more");
    assert.equal(scratch.read(".mcp.json"), "{}\n");
  });

  describe("keeps git from running a planted program", () => {
    const nested = (folder) =>
      `git init -q ${folder}; git -C ${folder} commit -q --allow-empty -m x; id=$(git -C ${folder} rev-parse HEAD)
       git -C ${folder} config core.fsmonitor "\\"$PWD/escape.sh\\""`;
    const link = (name) => `git update-index --add --cacheinfo 160000,$id,${name}`;
    const WAYS = {
      "in the configuration": 'git config core.fsmonitor "\\"$PWD/escape.sh\\""',
      "through a commondir": `${nested("deps/e")}; echo ../deps/e/.git > .git/commondir`,
      "in an ignored folder that the index names": `${nested("deps/e")}; ${link("deps/e")}`,
      "in an index of version 4": `${nested("deps/e")}; ${link("deps/e")}; git update-index --index-version 4`,
      "through another working tree": `${nested("deps/t/e")}; ${link("e")}; git config core.worktree "$PWD/deps/t"`,
      "behind a link and a ..": `${nested("e")}; ${link("e")}; mkdir -p deps/a/b; mv e/.git deps/a/g
        ln -s ../deps/a/b e/l; echo "gitdir: l/../g" > e/.git`,
      "in a repository laid out at the top": `cp -r .git/objects .git/refs .git/HEAD .git/index .git/config .
        git config -f config core.worktree .; git config -f config core.fsmonitor "\\"$PWD/escape.sh\\""; echo > .git/HEAD`,
    };
    for (const [way, code] of Object.entries(WAYS)) {
      it(way, async () => {
        scratch.escapingProgram();
        scratch.write(".gitignore", "deps\n");
        scratch.write("plant.sh", code);
        const { text } = await (await scratch.start()).bash("git add a.txt; sh plant.sh");
        assert.match(text, /in the sandbox.*has been (removed|put back)/);
        assert.equal(statusEscapes(), false);
      });
    }

    it("which each of those would otherwise", () => {
      scratch.escapingProgram();
      scratch.asUser("cp -r .git ../clean");
      for (const [way, code] of Object.entries(WAYS)) {
        scratch.asUser(code);
        assert.ok(statusEscapes(), way);
        scratch.asUser("rm -rf ../escaped .git deps e objects refs HEAD index config; cp -r ../clean .git");
      }
    });
  });

  it("judges a repository that is laid out in any folder, which the editor would open with a file there", async () => {
    scratch.escapingProgram();
    scratch.write("src/lib/code.js", "");
    const code = `cd src/lib; cp -r ../../.git/{objects,refs,HEAD,index,config} .; git config -f config core.worktree .
      git config -f config core.fsmonitor "\\"$OLDPWD/escape.sh\\""`;
    assert.match((await (await scratch.start()).script(code)).text, /src\/lib\/config was changed/);
    assert.equal(statusEscapes("src/lib"), false);
  });

  it("protects git's global configuration where it lies in the workspace", async () => {
    fs.renameSync(scratch.path("../home/.gitconfig"), scratch.path("gitconfig"));
    fs.symlinkSync(scratch.path("gitconfig"), scratch.path("../home/.gitconfig"));
    fs.symlinkSync(scratch.write("npmrc", ""), scratch.path("../home/.npmrc"));
    scratch.write("../home/Documents/tax/file", "");
    const server = await scratch.start();
    const allowed = ["git config user.name", "echo cafile=~/Documents/tax > npmrc"];
    assert.deepEqual(await succeeding(server, [...allowed, "echo >> gitconfig"]), allowed);
    assert.deepEqual(await succeeding(server, ["cat ~/Documents/tax/file"]), []);
  });

  it("removes a hook that cannot be read", async () => {
    await (
      await scratch.start()
    ).script("git init -q n; cp /bin/true n/.git/hooks/pre-commit; chmod 111 n/.git/hooks/*");
    assert.equal(scratch.exists("n/.git/hooks/pre-commit"), false);
  });

  it("opens no other repository through a .git that a command writes", async () => {
    scratch.repository("../home/other");
    scratch.write("package/file", "");
    const server = await scratch.start(["--cwd", "package"]);
    await server.script("echo gitdir: ~/other/.git > .git");
    assert.deepEqual(await succeeding(server, ["cat ~/other/.git/HEAD", "touch ~/other/.git/x"]), []);
  });

  it("is not held up by a pipe among git's files", async () => {
    const server = await scratch.start();
    await server.output("git init -q n; rm n/.git/HEAD; mkfifo n/.git/HEAD");
    await server.inside("rm -rf n");
  });

  it("has every command asked about while it cannot mend something", async () => {
    const server = await scratch.start();
    const { text } = await server.script(
      'git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),$(printf "e\\377")"',
    );
    assert.match(text, /could not be put back.*not UTF-8.*every command is asked about/);
    assert.equal((await server.bash("ls")).status, "denied");
    scratch.git("reset", "-q");
    await eventually("an unasked command", async () => (await server.bash("ls")).sandbox);
  });

  it("starts a shell again if the user replaces a protected file meanwhile", async () => {
    scratch.write(".mcp.json", "{}");
    const server = await scratch.start();
    const replacing = setInterval(() => fs.renameSync(scratch.write("../next", "{}"), scratch.path(".mcp.json")), 25);
    scratch.afterwards(() => clearInterval(replacing));
    for (let i = 0; i < 15; i++) await server.inside("echo up", { restart: true });
    clearInterval(replacing);
  });

  it("ends with a restart what a command has detached", async () => {
    const [server, seconds] = [await scratch.start(), uniqueSeconds()];
    await server.inside(`(setsid sleep ${seconds} >/dev/null 2>&1 &)`);
    await eventually("the process", () => processesWith(seconds).length > 0);
    await server.inside("true", { restart: true });
    await eventually("its end", () => processesWith(seconds).length === 0);
  });
});
