import { deepEqual, equal, match } from "node:assert/strict";
import { join } from "node:path";
import { type Context, judge, type SandboxView } from "../../../src/policy";
import { scratch, type Setup } from "./scratch";

describe("policy: with the sandbox on", () => {
  // What is under /tmp is writable in the sandbox, so the paths beside the workspace must lie elsewhere.
  const { root, top, context } = scratch("/var/tmp", ".git/HEAD nested/.git/HEAD ../home/.ssh/key ../home/.cache/a");

  type Options = Setup & { sandbox?: SandboxView; undo?: Context["undo"] };
  const judgeLine = (line: string, { sandbox = {}, undo, ...setup }: Options = {}) =>
    judge(line, { ...context({ unlisted: "sandbox", ...setup }), sandbox, undo });

  /** `expected` is a verdict and a place, such as "allow inside". */
  function check(expected: string, rows: string, options?: Options) {
    const wrong = rows.split(/\s*\n\s*| ¦ /).flatMap((line) => {
      const { verdict, sandbox, reasons } = judgeLine(line, options);
      const got = verdict === "deny" ? verdict : `${verdict} ${sandbox ? "inside" : "outside"}`;
      return got === expected ? [] : `${line} → ${got}: ${reasons[0].why}`;
    });
    deepEqual(wrong, []);
  }

  it("runs unknown programs, words and variables inside, unasked", () =>
    check(
      "allow inside",
      `python3 x.py ¦ npm install && npm test ¦ $TOOL "$@" ¦ f() { make; }; f ¦ export A=1 ¦ PATH=bin:$PATH make
      rm -rf lib ¦ echo a >/tmp/a ¦ curl -s https://example.com ¦ git log ¦ git stash list ¦ cat /etc/os-release ~/.cache/a
      git clone https://example.com/a /tmp/a ¦ docker --version`,
    ));

  it("keeps refusing rules and the other bans", () => {
    check("deny", "make deploy ¦ sudo ls ¦ vim a", { deny: ["make deploy"] });
    check("ask inside", "npm publish", { ask: ["npm publish"] });
  });

  it("asks about a named secret, and a read of the user's other files", () =>
    check("ask inside", "cat .env.local ¦ python3 x.py tls.pem ¦ cat plain ¦ cat ~/file ¦ cd ~ && make"));

  it("asks about a loss that Undo cannot cover, and about any write while it has no snapshot", () => {
    const uncovered = [join(root, "lib/deep")];
    check("ask inside", "rm -r lib ¦ : >lib/deep/two.js", { undo: { uncovered } });
    check("allow inside", "rm notes.md ¦ cat lib/deep/two.js", { undo: { uncovered } });
    check("ask inside", "make ¦ touch a", { undo: { noSnapshot: true } });
    check("allow inside", "cat notes.md", { undo: { noSnapshot: true } });
  });

  it("asks first about what cannot work inside", () =>
    check(
      "ask outside",
      `git commit -m a ¦ git push ¦ git stash ¦ docker ps ¦ ssh host ls ¦ gh pr list ¦ npm i -g a ¦ apt-get install a
      touch ../beyond/new ¦ echo a >exit/file ¦ touch .vscode/tasks.json ¦ rm -rf .git ¦ cat ~/.ssh/key ¦ timeout 5 docker ps`,
    ));

  it("lets a line outside unasked only if each part is a read, or needs the outside and is allowed", () => {
    const allow = ["git add", "git commit", "npm test", "./docker", "touch", "cat", "grep"];
    check("allow outside", "git add . && git commit -m a && git status", { allow });
    check(
      "ask outside",
      `npm test && git commit -m a ¦ git commit -m "$(./title.sh)" ¦ ./docker ps ¦ touch ../beyond/new ¦ cat ~/.ssh/key
      git add . && grep -r key ~ ¦ git -c core.hooksPath=lib commit -m a ¦ git --git-dir=mirror commit -m a`,
      { allow },
    );
  });

  it("runs a command outside by its rule, and asks if the model wants anything else there", () => {
    const rules = [{ pattern: "npm run e2e", verdict: "outside", origin: "user" } as const];
    for (const outside of [false, true]) check("allow outside", "npm run e2e", { rules, sandbox: { outside } });
    check("ask outside", "npm run e2e; make", { rules });
    check("ask outside", "ls ¦ make", { allow: ["make"], sandbox: { outside: true } });
  });

  it("asks before git runs outside in a repository that was not protected in time, and names it", () => {
    const options = { allow: ["git commit"], sandbox: { trustedRepositories: () => [join(root, ".git")] } };
    check("allow outside", "git commit -m a ¦ git -C lib commit -m a", options);
    check("ask outside", "git -C nested commit -m a ¦ cd nested && git commit -m a", options);
    deepEqual(judgeLine("git -C nested push", options).untrustedRepositories, [join(root, "nested/.git")]);
  });

  it("shows a variable from inside that could change an outside line", () => {
    const withVariable = (name, exported) => ({
      allow: ["git commit"],
      sandbox: { changedVariables: [{ name, value: "planted", exported }] },
    });
    check("allow outside", "git commit -m a", withVariable("unused", false));
    check("allow outside", "git commit -m a", withVariable("CI", true));
    check("allow inside", "make", withVariable("GIT_DIR", true));
    for (const [name, exported] of [
      ["AWS_PROFILE", true],
      ["IFS", false],
      ["title", false],
    ]) {
      match(
        judgeLine('git commit -m "$title"', withVariable(name, exported)).reasons[0].why,
        RegExp(`${name}=planted`),
      );
    }
    check("ask outside", `eval 'git commit -m "$ti''tle"'`, withVariable("title", false));
  });

  it("offers to add the folder of a path, but never the home folder", () => {
    deepEqual(judgeLine("touch ../beyond/new").reasons[0].settledBy, { kind: "folder", value: join(top, "beyond") });
    equal(judgeLine("touch ~/new").reasons[0].settledBy, undefined);
  });

  it("asks as before where it does not work, and says where it would spare a question", () => {
    const { verdict, sandbox } = judge("make", context({ unlisted: "sandbox" }));
    deepEqual([verdict, sandbox], ["ask", undefined]);
    deepEqual(
      ["make", "docker ps"].map((line) => !!judge(line, context()).sandboxWouldAllow),
      [true, false],
    );
  });
});
