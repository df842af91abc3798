import assert from "node:assert/strict";
import * as fs from "node:fs";
import { check, doubted, gitDetails, test } from "./workspace";

const ONE = "echo a >a; repo";
const TWO = `${ONE}; echo b >a; commit`;
const SIDE = `${ONE}; git checkout -qb side; echo b >b; commit; git checkout -q main`;
const CONFLICT = `${ONE}; git checkout -qb side; echo s >a; commit; git checkout -q main; echo m >a; commit`;
const STASHES = `${ONE}; for n in 1 2 3; do echo $n >a; git stash -qm "number $n"; done`;
const SUBMODULE = `mkdir ../lib; (cd ../lib; echo l >l; repo); ${ONE}
  git -c protocol.file.allow=always submodule add -q ../lib lib; commit`;

const MAIN_MOVED = "git: branch main moved from # to #";
const INDEX_A = "git: index changed for a";
const MERGE_FILES = "git: MERGE_HEAD, MERGE_MODE, MERGE_MSG changed";
const PUSHED = `${ONE}; git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main`;
const COMMIT = { given: `${ONE}; echo b >a`, command: "commit", git: [MAIN_MOVED, INDEX_A] };

describe("undo: git's state", () => {
  check({
    "a commit": COMMIT,
    "the first commit": {
      given: "git init -q -b main; echo a >a",
      command: "commit",
      git: ["git: branch main created at #", INDEX_A],
    },
    "an amended commit": { given: ONE, command: "git commit -q --amend -m other", git: [MAIN_MOVED] },
    "git reset --hard over uncommitted work": {
      given: `${ONE}; echo mine >a; echo staged >b; git add b`,
      command: "git reset -q --hard",
      files: ["~a", "-b"],
      git: ["git: index changed for b"],
    },
    "git reset --hard to an earlier commit, from packed refs": {
      given: `${TWO}; git pack-refs --all`,
      command: "git reset -q --hard HEAD~",
      files: ["~a"],
      git: [MAIN_MOVED, INDEX_A],
    },
    "packing refs and refreshing the index change nothing": { given: ONE, command: "touch a; git status; git gc -q" },
    "a switch of branch": {
      given: SIDE,
      command: "git checkout -q side",
      files: ["+b"],
      git: ["git: HEAD moved from main to side", "git: index changed for b"],
    },
    "a detached HEAD": { given: ONE, command: "git checkout -q --detach", git: ["git: HEAD moved from main to #"] },
    "the current branch renamed into a folder of its own name": {
      given: ONE,
      command: "git branch -m main main/é",
      git: [
        "git: HEAD moved from main to main/é",
        "git: branch main deleted (was #)",
        "git: branch main/é created at #",
      ],
    },
    "a branch and an annotated tag deleted, and a tag made": {
      given: `${SIDE}; git tag -am one v1; git pack-refs --all`,
      command: "git branch -D side; git tag -d v1; git tag v2",
      git: ["git: branch side deleted (was #)", "git: tag v1 deleted (was #)", "git: tag v2 created at #"],
    },
    "a stash dropped from the middle": {
      given: STASHES,
      command: "git stash drop -q 1",
      git: ['git: stash "On main: number 2" dropped'],
    },
    "the stash list cleared": {
      given: STASHES,
      command: "git stash clear",
      git: [1, 2, 3].map((number) => `git: stash "On main: number ${number}" dropped`),
    },
    "a stash popped": {
      given: STASHES,
      command: "git stash pop -q",
      files: ["~a"],
      git: ['git: stash "On main: number 3" dropped'],
    },
    "the first stash, with an untracked file": {
      given: `${ONE}; echo n >n`,
      command: "git stash -qum mine",
      files: ["-n"],
      git: ['git: stash "On main: mine" added'],
    },
    "the flags of index entries": {
      given:
        "touch a b; repo; echo n >n; git add -N n; git update-index --assume-unchanged a; git update-index --skip-worktree b",
      command: "rm .git/index",
      git: ["git: index changed for a, b, n"],
    },
    "a split index": { ...COMMIT, given: `${COMMIT.given}; git update-index --split-index` },
    "git checkout of a file": { given: `${ONE}; echo b >a`, command: "git checkout -q a", files: ["~a"] },
    "git clean -fdx": {
      given:
        "printf '.env\\ndist/\\n' >.gitignore; echo {} >package.json; repo; echo s >.env; mkdir dist new; echo d >dist/d; echo n >new/n",
      command: "git clean -qfdx",
      files: ["-.env", "-new/n"],
      verify: "holds .env s; holds new/n n; test ! -e dist",
    },
    "a merge that stops at a conflict": {
      given: CONFLICT,
      command: "git merge side || true",
      files: ["~a"],
      git: [INDEX_A, MERGE_FILES],
    },
    "a rebase that stops at a conflict": {
      given: CONFLICT,
      command: "git rebase side || true",
      files: ["~a"],
      git: ["git: HEAD moved from main to #", INDEX_A, "git: MERGE_MSG, REBASE_HEAD, rebase-merge changed"],
    },
    "an aborted merge gets its conflict back": {
      given: `${CONFLICT}; git merge side || echo resolved >a`,
      command: "git merge --abort 2>/dev/null || git reset -q --hard",
      files: ["~a"],
      git: [INDEX_A, MERGE_FILES],
    },
    "a side that was picked during a merge, which goes on": {
      given: `${CONFLICT}; git merge side || true`,
      command: "git checkout -q --theirs a",
      files: ["~a"],
    },
    "a deleted branch gets its upstream back": {
      given: `${SIDE}; git branch -qu main side`,
      command: "git branch -D side",
      git: ["git: branch side deleted (was #)", "git: config changed"],
    },
    "a remote that was removed gets its branches back": {
      given: `${PUSHED}; git branch -qu origin/main`,
      command: "git remote remove origin",
      git: ["git: refs/remotes/origin/main deleted (was #)", "git: config changed"],
    },
    "a sparse set that grows": {
      given: "mkdir api web; echo a | tee api/a web/a; repo; git sparse-checkout set api",
      command: "git sparse-checkout add web",
      files: ["+web/a"],
      git: ["git: index changed for web/a", "git: info/sparse-checkout changed"],
    },
    "a sparse set that is made, with a sparse index": {
      given: "mkdir api web; echo a | tee api/a web/a; repo",
      command: "git sparse-checkout set --sparse-index api",
      files: ["-web/a"],
      git: ["git: index changed for web/a", "git: config, config.worktree, info/sparse-checkout changed"],
    },
    "a hook": { given: ONE, command: "echo x >.git/hooks/pre-commit", git: ["git: hooks/pre-commit changed"] },
    "a branch deleted and its objects pruned": {
      given: SIDE,
      command: "git branch -D side; git reflog expire --expire=now --all; git gc -q --prune=now",
      git: ["git: branch side deleted (was #)"],
      verify: "git fsck --full; git cat-file -e side:b",
    },
    "a push leaves the remote-tracking branch": {
      given: `${ONE}; git init -q --bare ../remote; git remote add origin ../remote; echo b >a`,
      command: "commit; git push -q origin main",
      git: COMMIT.git,
      verify: 'test "$(git rev-parse origin/main~)" = "$(git rev-parse main)"',
    },
  });

  test("a commit that was pushed later is undone with a warning", async (workspace) => {
    workspace.sh(`${COMMIT.given}; git init -q --bare ../remote; git remote add origin ../remote`);
    const { id } = await workspace.run("commit");
    workspace.sh("git push -q origin main");
    assert.match((await workspace.undone(id)).done.caveats.join(), /push is not taken back/);
  });

  test("the redo of a local merge on top of a pushed commit has no such warning", async (workspace) => {
    workspace.sh(`${PUSHED}; git checkout -qb side; echo b >b; commit; git checkout -q main`);
    const undo = await workspace.undone((await workspace.run("git merge -q --no-ff --no-edit side")).id);
    assert.deepEqual([undo.done.caveats, (await workspace.undone(undo.id)).done.caveats], [[], []]);
  });

  for (const [title, harm] of Object.entries({
    "every object is emptied": "find .git/objects -type f -exec sh -c 'chmod u+w $0; : >$0' {} ';'",
    "every object is removed": "rm -rf .git/objects/??",
    "every file is emptied": "find .git -type f -exec sh -c 'chmod u+w $0; : >$0' {} ';'",
    "a ref is emptied": ": >.git/refs/heads/main",
    "HEAD is removed": "rm .git/HEAD",
    "the index is emptied": ": >.git/index",
  })) {
    test(`history comes back after ${title}`, async (workspace) => {
      workspace.sh(`${STASHES}; echo b >b`);
      const before = workspace.gitState();
      await workspace.undone((await workspace.run(`git add b; ${harm}`, { writesGit: false })).id);
      assert.deepEqual([workspace.gitState(), workspace.sh("git show HEAD:a stash@{2}:a")], [before, "a\n1\n"]);
    });
  }

  test("an undo removes no object", async (workspace) => {
    workspace.sh(COMMIT.given);
    const { id } = await workspace.run("commit");
    const commit = workspace.sh("git rev-parse HEAD").trim();
    await workspace.undone(id);
    assert.equal(workspace.sh(`git show ${commit}:a`), "b\n");
  });

  test("no hook, monitor or filter runs, and no inherited GIT_ variable counts", async (workspace) => {
    workspace.sh(`${ONE}; git init -q ../other; echo b >a; echo n >n; git add -N n`);
    const before = workspace.gitState();
    workspace.undo = workspace.open(`
      process.env.GIT_DIR = ${JSON.stringify(workspace.path("../other/.git"))};
      process.env.GIT_INDEX_FILE = process.env.GIT_DIR + "/index";`);
    const { id } =
      await workspace.run(`commit; printf '#!/bin/sh\\ntouch "%s/ran"; cat' "$HOME" >../mark; chmod +x ../mark
      for hook in reference-transaction post-index-change; do ln -s ~/mark .git/hooks/$hook; done
      echo '* filter=mark' >.git/info/attributes;
      git config core.fsmonitor ~/mark; git config filter.mark.clean ~/mark`);
    await workspace.undone(id);
    assert.ok(!fs.existsSync(workspace.path("../ran")));
    assert.equal(workspace.gitState(), before);
  });

  test("without git, a repository's own files go back as files", async (workspace) => {
    workspace.sh(ONE);
    const before = workspace.gitState();
    workspace.undo = workspace.open('process.env.PATH = "/nonexistent";');
    const { id, changes } = await workspace.run("echo b >a; commit");
    assert.deepEqual(gitDetails(changes), ["git: the repository's own files changed"]);
    await workspace.undone(id);
    assert.deepEqual([workspace.read("a"), workspace.gitState()], ["a\n", before]);
  });
});

describe("undo: git's state after later work", () => {
  check({
    "a branch that has moved refuses the files too": {
      ...COMMIT,
      command: "touch new; git commit -qam two",
      files: ["+new"],
      later: "commit",
      refused: { git: /branch main has changed again/ },
    },
    "unticking git undoes the files alone": {
      ...COMMIT,
      command: "touch new; git commit -qam two",
      files: ["+new"],
      later: "git commit -q --allow-empty -m three",
      skip: ["git"],
      verify: 'test ! -e new; test "$(git rev-list --count main)" = 3',
    },
    "another branch checked out": {
      ...COMMIT,
      later: "git checkout -qb side",
      refused: { git: /side has been checked out/ },
    },
    "an index entry staged again": { ...COMMIT, later: "echo c >a; git add a", refused: { git: /index entry of a/ } },
    "other files staged, and other branches made": {
      ...COMMIT,
      later: "echo n >n; git add n; git branch keep",
      verify: "test \"$(git status -s | tr -d '\\n')\" = ' M aA  n'; git rev-parse keep~",
    },
    "pruned objects": {
      given: SIDE,
      command: "git branch -D side",
      git: ["git: branch side deleted (was #)"],
      later: "git reflog expire --expire=now --all; git gc -q --prune=now",
      verify: "git fsck --full; git cat-file -e side:b",
    },
    "a new stash stays beside the dropped one that comes back": {
      given: STASHES,
      command: "git stash drop -q",
      git: ['git: stash "On main: number 3" dropped'],
      later: "echo 4 >a; git stash -qm later",
      verify: `test "$(git stash list --format=%gs | tr -d '\\n' | sed 's/On main://g')" = ' later number 3 number 2 number 1'`,
    },
    "a later setting stays beside the upstream that comes back": {
      given: `${SIDE}; git branch -qu main side`,
      command: "git branch -D side",
      git: ["git: branch side deleted (was #)", "git: config changed"],
      later: "git config later.kept yes",
      verify: "git config later.kept; git rev-parse side@{upstream}",
    },
    "a setting that was added goes, beside a later one": {
      given: ONE,
      command: "git config added.key 1",
      git: ["git: config changed"],
      later: "git config later.kept yes",
      verify: 'git config later.kept; test -z "$(git config added.key)"',
    },
    "a setting that has been changed again": {
      given: ONE,
      command: "git config added.key 1",
      git: ["git: config changed"],
      later: "git config added.key 2",
      refused: { git: /added\.key has been changed since/ },
    },
    "a merge that has begun since": {
      given: `${SIDE}; echo c >c`,
      command: "commit",
      git: [MAIN_MOVED, "git: index changed for c"],
      later: "git merge -q --no-commit --no-ff side",
      refused: { git: /merge has begun/ },
    },
    "a lock that git left": { ...COMMIT, later: "touch .git/index.lock", refused: { git: /index\.lock/ } },
    "a branch that another worktree has checked out": {
      given: ONE,
      command: "git branch side",
      git: ["git: branch side created at #"],
      later: "git worktree add -q ../other side",
      refused: { git: /Another worktree has branch side/ },
    },
  });
});

describe("undo: kinds of repository", () => {
  const inNested = (name, file) => [
    `git in ${name}: branch main moved from # to #`,
    `git in ${name}: index changed for ${file}`,
  ];
  check({
    "a nested repository": {
      given: `${ONE}; mkdir n; cd n; echo b >b; repo`,
      command: "cd n; echo c >b; commit",
      files: ["~n/b"],
      git: inNested("n", "b"),
    },
    "a nested repository with no commit": {
      given: `${ONE}; git init -q n; echo b >n/b`,
      command: "rm n/b",
      files: ["-n/b"],
    },
    "a nested repository, removed": {
      given: "mkdir n; cd n; echo b >b; repo",
      command: "rm -rf n",
      files: ["-n/b"],
      git: ["git in n: the repository was removed"],
    },
    "a nested repository, added and looked at": {
      command: "mkdir n; cd n; echo b >b; repo",
      files: ["+n/b"],
      git: ["git in n: the repository was made"],
      later: "cd n; touch b; git status; git fetch . main",
    },
    "a nested repository, added and committed to": {
      command: "mkdir n; cd n; echo b >b; repo",
      files: ["+n/b"],
      git: ["git in n: the repository was made"],
      later: "cd n; git commit -q --allow-empty -m mine",
      refused: { "git in n": /since/ },
    },
    "a submodule that is taken out": {
      given: SUBMODULE,
      command: "git submodule -q deinit -f lib",
      files: ["-lib/l"],
      git: ["git: config changed", "git in lib: the repository was removed"],
    },
    "a worktree that is merged and removed, with its branch": {
      given: `${ONE}; echo tree >.gitignore; commit; git worktree add -q tree; cd tree; echo b >b; commit`,
      command: "git merge -q tree; git worktree remove tree; git branch -qd tree",
      files: ["+b", "-tree/.gitignore", "-tree/a", "-tree/b"],
      git: [
        MAIN_MOVED,
        "git: branch tree deleted (was #)",
        "git: index changed for b",
        "git: worktrees changed",
        "git in tree: the repository was removed",
      ],
    },
    "the same for a worktree outside the workspace": {
      given: `${ONE}; git worktree add -q ../tree; cd ../tree; echo b >b; commit`,
      command: "git merge -q tree; git worktree remove ../tree; git branch -qd tree",
      files: ["+b"],
      git: [MAIN_MOVED, "git: branch tree deleted (was #)", "git: index changed for b", "git: worktrees changed"],
      verify: "git cat-file -e tree:b; test ! -e b; git worktree list | grep -q tree",
    },
    "a new branch in a worktree": {
      given: `${ONE}; echo tree >.gitignore; commit; git worktree add -q tree`,
      command: "git -C tree switch -qc next",
      git: ["git in tree: HEAD moved from tree to next", "git in tree: branch next created at #"],
    },
    "a new branch in a workspace that is a worktree": {
      given: `mkdir ../main; cd ../main; ${ONE}; git worktree add -q ../work`,
      command: "git switch -qc next; cd ../main; git checkout -q --detach",
      git: ["git: HEAD moved from work to next", "git: branch next created at #"],
      verify: 'test "$(git branch --show-current)" = work; test -z "$(git branch --list next)"',
    },
    "a worktree that is added outside the workspace stays whole": {
      given: ONE,
      command: "git worktree add -q ../tree; git tag v1",
      git: ["git: branch tree created at #", "git: tag v1 created at #", "git: worktrees changed"],
      verify: 'git -C ../tree log; test -z "$(git tag)"',
    },
    "a submodule whose folder git takes in": {
      given: `mkdir lib; (cd lib; echo l >l; repo); ${ONE}; git config -f .gitmodules submodule.lib.path lib; commit`,
      command: "git submodule -q absorbgitdirs",
      git: ["git: modules changed", "git in lib: the repository's own files changed"],
    },
    "a stash that holds a file outside the workspace starts unticked": {
      given: "mkdir p; echo a | tee top p/a; repo; echo b | tee top p/a",
      roots: ["p"],
      command: "git stash -qm kept",
      files: ["~a"],
      git: ['git: stash "On main: kept" added'],
      unticked: ["git"],
      skip: ["git"],
      verify: "holds p/a b; git rev-parse stash",
    },
    "a worktree that is added, with its branch": {
      given: ONE,
      command: "git worktree add -q tree",
      files: ["+tree/a"],
      git: ["git: branch tree created at #", "git: worktrees changed", "git in tree: the repository was made"],
    },
    "a submodule": {
      given: SUBMODULE,
      command: "cd lib; echo m >l; commit",
      files: ["~lib/l"],
      git: inNested("lib", "l"),
    },
    "a worktree, with the main repository's info/exclude": {
      given: `mkdir ../main; cd ../main; ${ONE}; echo dist >>.git/info/exclude; echo {} >package.json; commit; git worktree add -q ../work
        mkdir ../work/dist; echo o >../work/dist/o`,
      command: "echo b >a; echo p >dist/o; commit",
      files: ["~a"],
      git: ["git: branch work moved from # to #", INDEX_A],
      verify: 'holds a a; holds dist/o p; test -z "$(git status -s)"',
    },
    "a subfolder of a repository, with the rules from above": {
      given:
        "echo dist/ >.gitignore; mkdir -p p/q/dist; echo {} >p/q/package.json; echo a >p/q/a; echo o >p/q/dist/o; echo t >top; repo",
      roots: ["p/q"],
      command: "echo b | tee p/q/a p/q/dist/o top; commit",
      files: ["~a"],
      git: [MAIN_MOVED, "git: index changed for p/q/a, top"],
      caveats: [/reaches beyond the workspace/],
      verify: 'holds p/q/a a; holds p/q/dist/o b; holds top b; test "$(git status -s)" = " M top"',
    },
  });

  for (const command of ["rm -rf n", "mv n moved", "rm -rf .git", "rm -rf .git; git init -q"]) {
    test(`a repository comes back whole after ${command}`, async (workspace) => {
      workspace.sh(`${STASHES}; mkdir n; cd n; ${SIDE}`);
      const before = workspace.picture({ git: true });
      await workspace.undone((await workspace.run(command)).id);
      assert.deepEqual(workspace.picture({ git: true }), before);
    });
  }
});

describe("undo: a line that names no git write", () => {
  const NEW = "git, new refs";
  const byDefault = { skip: null };

  test("leaves a commit that was made meanwhile, with its new file", async (workspace) => {
    workspace.sh(ONE);
    const { id, changes } = await workspace.run("echo mine >mine; commit mine; touch built", { writesGit: false });
    assert.deepEqual(doubted(changes), ["mine", NEW]);
    await workspace.undone(id, byDefault);
    assert.equal(workspace.sh("git log -1 --format=%s; git status -s; ls"), "mine\na\nmine\n");
    await workspace.undone(id);
    assert.equal(workspace.sh("git log -1 --format=%s; git status -s; ls"), "files\na\n");
  });

  test("brings back the branch and the stash that it removed, and leaves the new ones", async (workspace) => {
    workspace.sh(`${STASHES}; git branch old`);
    const line = "git branch -D old; git stash drop -q; git branch new; echo 4 >a; git stash -qm new";
    const { id, changes } = await workspace.run(line, { writesGit: false });
    assert.deepEqual(doubted(changes), [NEW]);
    await workspace.undone(id, byDefault);
    assert.equal(
      workspace.sh("git branch --format='%(refname:short)'; git stash list | wc -l").replaceAll(" ", ""),
      "main\nnew\nold\n4\n",
    );
  });

  test("brings back the commit that it reset away", async (workspace) => {
    workspace.sh(TWO);
    const before = workspace.gitState();
    await workspace.undone((await workspace.run("git reset -q --hard HEAD~", { writesGit: false })).id, byDefault);
    assert.equal(workspace.gitState(), before);
  });
});
