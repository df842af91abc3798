import { deepEqual, equal, match } from "node:assert/strict";
import { join } from "node:path";
import { type Context, judge, PathTable, rowsOf, type SandboxView } from "../../../src/policy";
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
      rm -rf lib ¦ echo a >/tmp/a ¦ curl -s https://example.com ¦ git log ¦ git stash list ¦ cat /etc/os-release
      source .env.local ¦ python3 x.py tls.pem ¦ echo A=1 >.env.test
      git clone https://example.com/a /tmp/a ¦ docker --version`,
    ));

  it("keeps refusing rules and the other bans", () => {
    check("deny", "make deploy ¦ sudo ls ¦ vim a", { deny: ["make deploy"] });
    check("ask inside", "make release", { ask: ["make release"] });
  });

  it("asks about a named secret, and a read of the user's other files", () =>
    check("ask inside", "cat .env.local ¦ cat ~/.cache/a ¦ cat plain ¦ cat ~/file ¦ cd ~ && make"));

  it("asks about a loss that Undo cannot cover, and about any write while it has no snapshot", () => {
    const paths = new PathTable([...rowsOf("workspace", [root]), ...rowsOf("noUndo", [join(root, "lib/deep")])]);
    check("ask inside", "rm -r lib ¦ : >lib/deep/two.js", { sandbox: { paths } });
    check("allow inside", "rm notes.md ¦ cat lib/deep/two.js ¦ mv lib moved", { sandbox: { paths } });
    check("ask inside", "make ¦ touch a", { undo: { noSnapshot: true } });
    check("allow inside", "cat notes.md", { undo: { noSnapshot: true } });
  });

  it("runs git's local work inside, and asks about what destroys history or changes a setting that matters", () => {
    check(
      "allow inside",
      `git add . && git commit -m a ¦ git stash ¦ git switch -c a ¦ git reset --hard ¦ git clean -fdx ¦ git init sub
      git config user.name A ¦ git gc ¦ git rebase main && npm test`,
    );
    check(
      "ask inside",
      `git gc --prune=now ¦ git reflog expire --all ¦ git filter-branch ¦ git config core.fsmonitor ./a
      git remote set-url origin ../a ¦ rm -rf .git`,
    );
  });

  it("asks before a command erases a database, if one can be reached", () => {
    const erasing = `npx prisma migrate reset --force ¦ pnpm prisma db push --force-reset ¦ supabase db reset ¦ dropdb app
      bin/rails db:drop ¦ npm run db:reset ¦ php artisan migrate:fresh --seed ¦ python manage.py flush ¦ mix ecto.reset
      psql -c 'DROP  DATABASE app' ¦ echo 'drop schema public cascade' | psql ¦ mysql <<<'truncate users'
      redis-cli -n 1 FLUSHALL ¦ mongosh --eval 'db.dropDatabase()' ¦ sh -c 'timeout 5 dropdb app' ¦ mysqladmin -f drop app
      mysql -e'DROP DATABASE app' ¦ pg_restore -cC a ¦ flyway -url=a clean ¦ make db-reset ¦ make reset-db ¦ /usr/bin/dropdb a
      psql -c 'DELETE FROM users' ¦ npx prisma db execute --stdin <<<'drop schema public' ¦ rails db:schema:load`;
    for (const host of ["localhost:5432", "127.0.0.1", "db.example.com:5432", "*"])
      check("ask inside", erasing, { hosts: [host] });
    check("ask inside", erasing, { sandbox: { sharesLoopback: true } });
    check("allow inside", erasing, { hosts: ["example.com", "example.org:443"] });
    check(
      "allow inside",
      `npx prisma migrate dev ¦ psql -c 'select 1' ¦ grep -r 'drop database' lib ¦ git commit -m 'db reset' ¦ echo dropdb
      python3 x.py --title 'migrate reset' ¦ truncate -s 0 a; psql -c 'select 1' ¦ mvn flyway:migrate clean
      dropdb --help ¦ pytest -k dropdb ¦ psql -c '\\dt' | grep 'drop table' ¦ psql -c 'delete from a where b = 1'`,
      { hosts: ["localhost:5432"] },
    );
  });

  it("finds the entries of /tmp that a line names", () => {
    const { inTmp } = judgeLine(
      `cd /tmp && sh "a b/c" --out=/tmp/d/e file:///tmp/f /var/tmp/no ./tmp/no; X=/tmp; cat $X/g /tmp/h-$$; mktemp /tmp/i.XXXX`,
    );
    deepEqual(
      ["a b", "d", "f", "g", "no"].filter((name) => inTmp.names.includes(name)),
      ["a b", "d", "f", "g"],
    );
    deepEqual(inTmp.prefixes, ["h-", "i."]);
  });

  it("asks for access where that will do, and for the outside where it will not", () => {
    check(
      "ask inside",
      "touch ../beyond/new ¦ echo a >exit/file ¦ touch .vscode/tasks.json ¦ cp notes.md ../beyond/new ¦ mv lib ../beyond/a/b",
    );
    check(
      "ask outside",
      `git push ¦ git commit -S -m a ¦ docker ps ¦ ssh host ls ¦ gh pr list ¦ npm i -g a ¦ apt-get install a
      cat ~/.ssh/key ¦ timeout 5 docker ps ¦ echo a >>~/.bashrc`,
    );
  });

  it("lets a line outside unasked only if each part is a read, or needs the outside and is allowed", () => {
    const allow = ["git add", "git fetch", "npm test", "./docker", "cat", "grep"];
    check("allow outside", "git add . && git fetch && git status", { allow });
    check(
      "ask outside",
      `npm test && git fetch ¦ git fetch "$(./remote.sh)" ¦ ./docker ps ¦ cat ~/.ssh/key
      git fetch && grep -r key ~ ¦ git -c core.hooksPath=lib fetch ¦ git --git-dir=mirror fetch`,
      { allow },
    );
  });

  it("runs a command outside by its rule, and asks if the model wants anything else there", () => {
    const rules = [{ pattern: "npm run e2e", verdict: "outside", origin: "user" } as const];
    for (const outside of [false, true]) check("allow outside", "npm run e2e", { rules, sandbox: { outside } });
    check("ask outside", "npm run e2e; make", { rules });
    check("ask outside", "ls ¦ make", { allow: ["make"], sandbox: { outside: true } });
  });

  it("asks before git runs a hook outside, and offers an outside rule for it", () => {
    const repository = () => ({
      ...{ signs: () => false, unprotectedCode: () => undefined, settingWithWritablePath: () => undefined },
      hooks: () => [join(root, ".git/hooks/pre-push")],
    });
    const options = { allow: ["git push", "git fetch"], sandbox: { repository } };
    check("allow outside", "git fetch", options);
    const { verdict, reasons, suggestsOutside } = judgeLine("git push", options);
    deepEqual([verdict, suggestsOutside], ["ask", true]);
    match(reasons[0].why, /runs the hook \.git\/hooks\/pre-push/);
  });

  it("shows a variable from inside that could change an outside line", () => {
    const withVariable = (name, exported) => ({
      allow: ["git fetch"],
      sandbox: { changedVariables: [{ name, value: "planted", exported }] },
    });
    check("allow outside", "git fetch", withVariable("unused", false));
    check("allow outside", "git fetch", withVariable("CI", true));
    check("allow inside", "make", withVariable("GIT_DIR", true));
    for (const [name, exported] of [
      ["AWS_PROFILE", true],
      ["IFS", false],
      ["title", false],
    ]) {
      match(judgeLine('git fetch "$title"', withVariable(name, exported)).reasons[0].why, RegExp(`${name}=planted`));
    }
    check("ask outside", `eval 'git fetch "$ti''tle"'`, withVariable("title", false));
  });

  it("offers to add the folder of a path, but never the home folder", () => {
    deepEqual(judgeLine("touch ../beyond/new").reasons[0].settledBy, [{ kind: "folder", value: join(top, "beyond") }]);
    equal(judgeLine("touch ~/new").reasons[0].settledBy, undefined);
  });

  it("keeps what a command destroys in the caution that goes with a folder", () => {
    equal(judgeLine("touch ../beyond/new").reasons[0].caution, "That is outside the workspace.");
    match(judgeLine("rm -r ../beyond/old").reasons[0].caution, /^It deletes .*old and all in it\. That is outside/);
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
