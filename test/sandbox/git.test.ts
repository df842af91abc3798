// Git's everyday work runs inside, unasked, and what needs the user's keys runs no code that a command has changed.
import assert from "node:assert/strict";
import { processesWith, succeeding, uniqueSeconds, useSandboxScratch, yes } from "./scratch";

const always = () => ({ action: "accept", content: { decision: "always" } });
const SETTINGS = ".vscode/settings.json";

describe("git in the sandbox", () => {
  const scratch = useSandboxScratch();
  beforeEach(() => {
    scratch.repository();
    scratch.git("branch", "-m", "main");
  });

  /** Each line must succeed inside, with no question and no note. Gives the last one's reply. */
  async function work(server, ...lines) {
    let text;
    for (const line of lines) assert.doesNotMatch((text = await server.inside(line)), /in the sandbox/, line);
    return text;
  }

  it("branches, merges with a conflict, rebases, bisects, stashes and tags", async () => {
    scratch.write("package.json", '{ "version": "1.0.0" }\n');
    const server = await scratch.start();
    await work(
      server,
      "git add -A && git commit -qm manifest && git switch -qc topic && echo topic > a.txt && git commit -qam topic",
      "git switch -q main && echo main > a.txt && git commit -qam main",
      "git merge topic || { echo both > a.txt; git commit -qa --no-edit; }",
      "git switch -qc next topic && touch b.txt && git add -A && git commit -qm b && git rebase -q main",
      "git bisect start HEAD main~2 && git bisect run test ! -e b.txt && git bisect reset",
      "echo wip >> a.txt && git stash -q && git stash pop && git reset -q --hard",
      "npm version --no-update-notifier minor && git branch -m next released && git gc -q",
    );
    assert.deepEqual([scratch.git("describe"), server.questions], ["v1.1.0\n", []]);
  });

  it("adds a submodule and a worktree, with one question for each folder outside", async () => {
    scratch.repository("../home/theme");
    const server = await scratch.start([], { answer: yes });
    await work(
      server,
      "git -c protocol.file.allow=always submodule add -q ~/theme vendor/theme && git commit -qm theme",
      "git worktree add -q ../hotfix",
      "cd ../hotfix && touch fix && git add -A && git commit -qm fix",
    );
    assert.deepEqual([scratch.git("log", "-1", "--format=%s", "hotfix"), server.questions.length], ["fix\n", 2]);
  });

  it("commits in a worktree whose git folder lies elsewhere, and runs its hook inside", async () => {
    scratch.git("worktree", "add", "-q", "../side");
    scratch.write(
      ".git/hooks/commit-msg",
      `#!/bin/sh\necho hooked >> "$1"; touch '${scratch.top}/escaped' || true\n`,
      0o755,
    );
    await (await scratch.start(["--cwd", "../side"])).bash("git commit -q --allow-empty -m second");
    assert.match(scratch.git("log", "-1", "--format=%B", "side"), /^second\nhooked/);
    assert.equal(scratch.exists("../escaped"), false);
  });

  it("asks for the whole repository before it switches in a part of one", async () => {
    scratch.asUser("mkdir part; touch part/a; git add -A; git commit -qm part");
    scratch.asUser("git switch -qc other; echo two > a.txt; git commit -qam two; git switch -q main");
    const server = await scratch.start(["--cwd", "part"], { answer: yes });
    await work(server, "git switch -qc topic && touch b && git add b && git commit -qm b");
    assert.deepEqual(server.questions, []);
    await work(server, "git switch -q other");
    assert.deepEqual([scratch.read("a.txt"), server.questions.length], ["two\n", 1]);
  });

  it("ends what a git line leaves running, says so, and keeps the directory and the variables", async () => {
    const [server, seconds] = [await scratch.start(), uniqueSeconds()];
    const text = await server.inside(`git add -A; mkdir sub; cd sub; kept=1; sleep ${seconds} >/dev/null 2>&1 &`);
    assert.match(text, /were ended with it/);
    assert.deepEqual([processesWith(seconds), await server.say('echo "$kept ${PWD##*/}"')], [[], "1 sub"]);
  });

  it("cleans away an empty .vscode and a folder of hooks", async () => {
    scratch.asUser("mkdir -p .vscode .husky/_; touch .husky/_/h; git config core.hooksPath .husky/_");
    await work(await scratch.start(), "git clean -fdxq");
    assert.deepEqual([scratch.exists(".vscode"), scratch.exists(".husky")], [false, false]);
  });

  it("does not show a hidden file as changed, whether it is tracked or not", async () => {
    scratch.asUser("mkdir app; echo secret | tee app/.env .env; git add app; git commit -qm env");
    const server = await scratch.start(["--hide", "**/.env"]);
    assert.equal(await server.inside("git status --short; git diff; echo same"), "same");
    await work(server, "echo two >> a.txt && git add -A && git commit -qm two");
    assert.equal(scratch.git("show", "--format=", "--name-only"), "a.txt\n");
    assert.deepEqual(await succeeding(server, ["cat .env", "cat app/.env"]), []);
  });

  it("says that LFS has no hook to upload its files", async () => {
    scratch.write(".git/lfs/objects/ab/cd/abcd", "");
    const server = await scratch.start();
    assert.match(await server.inside("git add -A"), /git lfs install --local/);
    scratch.write(".git/hooks/pre-push", "");
    await work(server, "git add -A");
  });

  describe("with protected files", () => {
    beforeEach(() =>
      scratch.asUser(`git branch before; mkdir .vscode; echo one > ${SETTINGS}; git add -A; git commit -qm one
        git switch -qc other; echo two > ${SETTINGS}; git commit -qam two
        git switch -qc removed main; git rm -qr .vscode; git commit -qm removed; git switch -q main`),
    );

    const commit = `export GIT_INDEX_FILE=/tmp/index; git read-tree HEAD
      git update-index --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),${SETTINGS}
      made=$(git commit-tree -p HEAD -m made $(git write-tree))`;

    it("checks out the user's versions, also after a clone of them and a rebase", async () => {
      const server = await scratch.start();
      await work(server, "git clone -q . copy", "rm -rf copy");
      await work(server, "touch b; git add b; git commit -qm b", "git switch -q other && git rebase -q main");
      assert.equal(scratch.read(SETTINGS), "two\n");
      for (const line of ["git switch -q before", "git rebase -q main removed", "git switch -q removed"]) {
        await work(server, "git switch -q main", line);
        assert.equal(scratch.exists(SETTINGS), false, line);
      }
    });

    for (const stash of ["git stash -qu", "git stash -q --all", "git add -A && git stash -q"]) {
      it(`keeps a new file in place after ${stash}, and the pop brings back the user's edit`, async () => {
        scratch.write(SETTINGS, "edited");
        scratch.write(".mcp.json", "mine");
        const server = await scratch.start();
        assert.match(await server.inside(stash), /\.mcp\.json stays in place/);
        await work(server, "git switch -q other", "git switch -q main");
        assert.deepEqual([scratch.read(SETTINGS), scratch.read(".mcp.json")], ["one\n", "mine"]);
        await work(server, "git stash pop -q", "git add -A && git commit -qm all");
        assert.deepEqual([scratch.read(SETTINGS), scratch.git("show", "HEAD:.mcp.json")], ["edited", "mine"]);
      });
    }

    it("switches, after a stash, to a branch that tracks the stashed file", async () => {
      scratch.asUser(`git switch -q before; mkdir .vscode; echo mine > ${SETTINGS}`);
      const server = await scratch.start();
      await server.inside("git stash -qu");
      await work(server, "git switch -q main", "git switch -q before && git stash pop -q");
      assert.equal(scratch.read(SETTINGS), "mine\n");
    });

    it("takes what was fetched outside for the user's, though a job runs", async () => {
      scratch.asUser("git clone -q . ../remote; git remote add origin ../remote; cd ../remote");
      scratch.asUser(`cd ../remote; echo theirs > ${SETTINGS}; git commit -qam theirs`);
      const server = await scratch.start([], { answer: yes });
      await server.script("echo up; sleep 100", { background: true, until: "up" });
      await server.bash("git fetch -q");
      await work(server, "git rebase -q origin/main");
      assert.equal(scratch.read(SETTINGS), "theirs\n");
    });

    it("rejects a version that a forged object shows in the user's commit", async () => {
      await (
        await scratch.start()
      ).script(`${commit}
        file() { echo .git/objects/$(git rev-parse $1 | sed 's,..,&/,'); }
        cp -f $(file $made:.vscode) $(file HEAD:.vscode)`);
      await (
        await scratch.start()
      ).bash(`git add a.txt; sh ${scratch.write("../plant.sh", `echo planted > ${SETTINGS}`)}`);
      assert.equal(scratch.read(SETTINGS), "one\n");
    });

    it("gives a new worktree the version that the user has approved", async () => {
      const server = await scratch.start([], { answer: yes });
      await work(server, `echo approved > ${SETTINGS} && git commit -qam approved`, "git worktree add -q ../hotfix");
      assert.equal(scratch.read(`../hotfix/${SETTINGS}`), "approved\n");
    });

    for (const [how, code] of Object.entries({
      "by a command": `${commit}; git branch made $made`,
      "by a process that a command left": `(sleep 0.3; ${commit}; git branch made $made) >/dev/null 2>&1 &`,
      "behind a shallow commit": `${commit}; top=$(git commit-tree -p $made -m top HEAD^{tree})
        echo $top > .git/shallow; git branch made $top; echo $made > id`,
    })) {
      it(`rejects the version of a commit that was made ${how}`, async () => {
        const server = await scratch.start();
        await server.script(code);
        scratch.asUser("until git rev-parse -q --verify made; do sleep 0.05; done");
        await server.script("rm -f .git/shallow");
        const text = await server.inside("git checkout -q $(cat id 2>/dev/null || echo made)");
        assert.match(text, /has been put back.*git restore/);
        assert.equal(scratch.read(SETTINGS), "one\n");
      });
    }
  });

  describe("outside", () => {
    const PUSH = "git push -q origin main";
    beforeEach(() => scratch.asUser("git init -q --bare ../remote.git; git remote add origin ../remote.git"));

    it("pushes unasked under an allow rule, until there is a hook, which Always allow then covers", async () => {
      const server = await scratch.start(["--allow", "git push"], { answer: always });
      assert.deepEqual([(await server.bash(PUSH)).exitCode, server.questions], [0, []]);
      scratch.write(".git/hooks/pre-push", "#!/bin/sh\n", 0o755);
      for (let i = 0; i < 2; i++) assert.equal((await server.bash(PUSH)).exitCode, 0);
      assert.equal(server.questions.length, 1);
      assert.match(server.questions[0].message, /runs the hook \.git\/hooks\/pre-push/);
    });

    it("goes by the script behind one of husky's hooks", async () => {
      scratch.write(".husky/_/pre-push", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"', 0o755);
      scratch.write(".husky/_/h", "");
      scratch.git("config", "core.hooksPath", ".husky/_");
      const server = await scratch.start(["--allow", "git push"]);
      assert.equal((await server.bash(PUSH)).exitCode, 0);
      await server.output("echo true > .husky/pre-push");
      assert.equal((await server.bash(PUSH)).status, "denied");
      assert.match(server.questions[0].message, /runs the hook \.husky\/pre-push/);
    });

    it("asks in a repository that the guard does not cover, if it has a hook", async () => {
      scratch.write(".gitignore", "deps\n");
      scratch.escapingProgram();
      const server = await scratch.start(["--outside", "git commit"]);
      await server.output("git init -q deps/made; cp escape.sh deps/made/.git/hooks/pre-commit");
      assert.equal((await server.bash("cd deps/made && git commit --allow-empty -m x")).status, "denied");
    });
  });
});
