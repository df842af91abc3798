import { check } from "./workspace";

const HEAD = /HEAD moved.*: work\./;
const SUBMODULE = `mkdir ../lib; (cd ../lib; echo l >l; repo); echo a >a; repo
  git -c protocol.file.allow=always submodule add -q ../lib lib; commit`;

describe("undo: repositories", () => {
  check({
    "git reset --hard over uncommitted work": {
      given: "echo a >a; repo; echo mine >a; echo staged >b; git add b",
      command: "git reset -q --hard",
      files: ["~a", "-b"],
    },
    "git reset --hard to an earlier commit, from packed refs": {
      given: "echo a >a; repo; echo b >a; commit; git pack-refs --all",
      command: "git reset -q --hard HEAD~",
      files: ["~a"],
      caveats: [HEAD],
    },
    "packing refs does not move HEAD": {
      given: "echo a >a; repo",
      command: "git pack-refs --all; rm a",
      files: ["-a"],
    },
    "git clean -fdx": {
      given: "printf '.env\\ndist/\\n' >.gitignore; repo; echo s >.env; mkdir dist new; echo d >dist/d; echo n >new/n",
      command: "git clean -qfdx",
      files: ["-.env", "-new/n"],
      caveats: [/Ignored folders that were removed.*: dist\./],
      verify: "holds .env s; holds new/n n; test ! -e dist",
    },
    "git checkout of a branch": {
      given: "echo a >a; repo; git checkout -qb other; echo b >b; commit",
      command: "git checkout -q main",
      files: ["-b"],
      caveats: [HEAD],
    },
    "git checkout of a file": { given: "echo a >a; repo; echo b >a", command: "git checkout -q a", files: ["~a"] },
    "git commit alone changes nothing": { given: "echo a >a; repo; echo b >a", command: "commit", files: [] },
    "an edit and its commit": {
      given: "echo a >a; repo",
      command: "echo b >a; commit",
      files: ["~a"],
      caveats: [HEAD],
    },
    "a nested repository, edited": {
      given: "echo a >a; repo; mkdir n; cd n; echo b >b; repo",
      command: "cd n; echo c >b; commit",
      files: ["~n/b"],
      caveats: [/HEAD moved.*: n\./],
    },
    "a nested repository with no commit": {
      given: "echo a >a; repo; git init -q n; echo b >n/b",
      command: "rm n/b",
      files: ["-n/b"],
    },
    "a nested repository, removed": {
      given: "mkdir n; cd n; echo b >b; repo",
      command: "rm -rf n",
      files: ["-n/b"],
      caveats: [/Git's own data was removed.*: n\/\.git\./],
    },
    "a nested repository, added": {
      command: "mkdir n; cd n; echo b >b; repo",
      files: ["+n/b"],
      caveats: [/Git's own data was added.*: n\/\.git\./],
      verify: "test ! -e n/b; git -C n checkout -q b; rm n/b",
    },
    "a submodule": {
      given: SUBMODULE,
      command: "cd lib; echo m >l; commit",
      files: ["~lib/l"],
      caveats: [/HEAD moved.*: lib\./],
    },
    "a worktree, with the main repository's info/exclude": {
      given: `mkdir ../main; cd ../main; echo a >a; repo; echo out >>.git/info/exclude; git worktree add -q ../work
        mkdir ../work/out; echo o >../work/out/o`,
      command: "echo b >a; echo p >out/o; commit",
      files: ["~a"],
      caveats: [HEAD],
      verify: "holds a a; holds out/o p",
    },
    "a subfolder of a repository, with the rules from above": {
      given: "echo out/ >.gitignore; mkdir -p p/q/out; echo a >p/q/a; echo o >p/q/out/o; echo t >top; repo",
      roots: ["p/q"],
      command: "echo b | tee p/q/a p/q/out/o top; commit",
      files: ["~a"],
      caveats: [/HEAD moved.*: q\./],
      verify: "holds p/q/a a; holds p/q/out/o b; holds top b",
    },
  });
});
